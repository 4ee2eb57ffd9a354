"""Simulates from a fit, and measures how a statistic of the simulations depends on the estimates.

Every value of the parameters gets the same draws. Slopes are secants, so a model may jump.
"""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from advest.columns import as_names
from advest.derived import Uncertainty
from advest.estimates import Estimate, Reading
from advest.scenarios import Rows, Scenario
from advest.simulator import Array

if TYPE_CHECKING:
    from advest.results import FitResults

Statistic = Callable[[pd.DataFrame], Any]
# From a sample's rows and seed to its statistic as a function of the parameters.
Measure = Callable[[Rows, int], Callable[[Array], Array]]

SAMPLE_COUNT, PATH_COUNT = 8, 64
# With 12 copies of a row in each sample, simulation adds about 1% to the variance of a mean.
COPY_COUNT = 12
SAMPLE_SIZE_MIN, SAMPLE_SIZE_MAX = 2**15, 2**19
# A marginal effect is a secant over this share of a variable's scale, on each side.
MARGINAL_STEP = 0.1


def whole_number(name: str, value: Any, default: int, least: int, most: int) -> int:
    if value is None:
        return default
    is_whole = isinstance(value, numbers.Real) and float(value).is_integer()
    if not (is_whole and least <= value <= most):
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return int(value)


def checked_seed(seed: int | None) -> int:
    """The default differs from that of `advest.simulate`, which may have made the data."""
    return whole_number("seed", seed, 2**32, 0, 2**63)


def simulate(
    results: FitResults, scenario: Scenario, n: int | None, seed: int | None
) -> pd.DataFrame:
    seed = checked_seed(seed)
    rows = scenario.rows(whole_number("n", n, results.nobs, 1, 10**7), seed)
    variables = scenario.variables.take(rows)
    if not np.array_equal(rows, np.arange(len(scenario.x))):
        variables = variables.reset_index(drop=True)
    y = scenario.outcomes(results.params.to_numpy(float), scenario.x[rows], seed)
    return scenario.sample(y, variables)


@dataclasses.dataclass(frozen=True)
class Simulations:
    """A statistic is averaged over `count` samples of `n` rows, or paths of `n` periods."""

    results: FitResults
    n: int
    count: int
    seed: int

    @classmethod
    def of(
        cls, results: FitResults, n: int | None, count: int | None, seed: int | None
    ) -> Simulations:
        fitted, rows = results.fitted, results.nobs
        size = min(max(COPY_COUNT * rows, SAMPLE_SIZE_MIN), SAMPLE_SIZE_MAX)
        size = min(size, results.details["m"]) if fitted.is_slow else size
        size = rows if fitted.is_series else -(-size // rows) * rows
        usual_count = PATH_COUNT if fitted.is_series else SAMPLE_COUNT
        return cls(
            results,
            whole_number("n", n, size, 1, 10**8),
            whole_number("samples", count, usual_count, 2, 10**6),
            checked_seed(seed),
        )

    def average(self, scenario: Scenario, measure: Measure, read: Reading) -> Estimate:
        uncertainty = Uncertainty(self.results)
        steps = uncertainty.steps(1, scenario.fitted.bounds)
        total, centres = np.zeros(1), []
        for seed in np.random.SeedSequence(self.seed).generate_state(self.count).tolist():
            statistic = measure(scenario.rows(self.n, seed), seed)
            values = np.array([statistic(theta) for theta in uncertainty.probes(steps)])
            total = total + values
            centres.append(values[0])
        found = uncertainty.estimate(total / self.count, steps, read.labels)
        noise = (np.array(centres) - found.values) / math.sqrt(self.count * (self.count - 1))
        return dataclasses.replace(found, noise=noise)


def counterfactual(simulations: Simulations, scenario: Scenario, statistic: Statistic) -> Estimate:
    if not callable(statistic):
        raise ValueError("counterfactual takes a function, such as lambda sample: sample.y.mean()")
    fitted, read, pairs = scenario.fitted, Reading(), []

    def measure(rows: Rows, seed: int) -> Callable[[Array], Array]:
        x = np.asfortranarray(scenario.x[rows])
        variables = scenario.variables.take(rows).reset_index(drop=True)
        is_first = not fitted.is_series

        def at(theta: Array) -> Array:
            nonlocal is_first
            sample = scenario.sample(scenario.outcomes(theta, x, seed), variables)
            twice = pd.concat([sample, sample], ignore_index=True) if is_first else None
            values, is_first = read(statistic(sample)), False
            if twice is not None:
                if values.size == len(rows) > 1:
                    raise ValueError("the function must summarise the sample, as .mean() does")
                pairs.append((values, read(statistic(twice))))
            return values

        return at

    found = simulations.average(scenario, measure, read)
    if fitted.is_series:
        return found
    # What doubles with the sample is a total, which is wanted for the data's rows or their weights.
    once, twice = np.swapaxes(pairs, 0, 1)
    is_total = (np.isclose(twice, 2 * once, rtol=1e-9, atol=0) & (once != 0)).any(axis=0)
    changes = abs((twice - once).mean(axis=0))
    if (~is_total & (changes > np.maximum(np.ravel(found.se), abs(found.values) / 100))).any():
        raise ValueError(
            "the function depends on the number of simulated rows, but is no plain total; write "
            "it with means, or apply the rest of it to the counterfactual of the total"
        )
    size = len(fitted.x) if fitted.weights is None else fitted.weights.sum()
    return found * np.where(is_total, size / simulations.n, 1) if is_total.any() else found


def contrasts(scenario: Scenario, name: str) -> dict[str, tuple[Any, Any, Any]]:
    """For each effect of a variable: two values of it, and the distance between them."""
    formula, column = scenario.fitted.formula, scenario.variables[name]
    levels = list(pd.Categorical(column).remove_unused_categories().categories)
    if not pd.api.types.is_numeric_dtype(column) or (formula and name in formula.categories):
        return {
            f"{name}[{f'{level:g}' if isinstance(level, float) else level}]": (levels[0], level, 1)
            for level in levels[1:]
        }
    if len(levels) == 2:
        return {name: (levels[0], levels[1], float(levels[1]) - float(levels[0]))}
    values = column.to_numpy(float)
    # A positive variable stays so, since the model may take its logarithm.
    scale = np.minimum(values, values.std()) if values.min() > 0 else values.std()
    step = MARGINAL_STEP * scale
    # A spline, for one, may have no value beyond the data's range.
    low, high = np.maximum(values - step, values.min()), np.minimum(values + step, values.max())
    return {name: (low, high, high - low)}


def marginal_effects(
    simulations: Simulations, outcome: Statistic | str | None, variables: Sequence[str] | None
) -> Estimate:
    scenario = Scenario(simulations.results, None)
    fitted, read = scenario.fitted, Reading()
    known = list(fitted.variables.columns)
    if fitted.is_series or not known:
        raise ValueError(
            "marginal effects need covariates and independent rows; for a series, take the "
            "difference of two counterfactuals"
        )
    if unknown := [name for name in as_names(variables) if name not in known]:
        raise ValueError(f"variables: {unknown[0]!r} is not among {', '.join(known)}")
    if not (outcome is None or callable(outcome) or outcome in fitted.outcomes):
        raise ValueError(f"outcome: {outcome!r} is not among {', '.join(fitted.outcomes)}")
    columns = fitted.outcomes if outcome is None else [outcome]
    effects = {
        label: (name, *contrast)
        for name in as_names(variables) or known
        for label, contrast in contrasts(scenario, name).items()
    }
    labels = [(c, label) if len(columns) > 1 else label for label in effects for c in columns]
    read(pd.Series(0, pd.Index(labels)))

    def by_row(y: Array, frame: pd.DataFrame) -> Array:
        if not callable(outcome):
            return y if outcome is None else y[:, [fitted.outcomes.index(outcome)]]
        values = np.asarray(outcome(scenario.sample(y, frame)), float)
        if values.shape != (len(y),):
            raise ValueError("outcome must give a value for each row, as sample.hours > 0 does")
        return values[:, None]

    def effect(name: str, low: Any, high: Any, distance: Any) -> Estimate:
        frames = [scenario.variables.assign(**{name: value}) for value in (low, high)]
        sides = [(scenario.covariates(frame), frame) for frame in frames]

        def measure(rows: Rows, seed: int) -> Callable[[Array], Array]:
            shares = 1 / (np.broadcast_to(distance, len(scenario.x))[rows] * len(rows))
            chosen = [
                (np.asfortranarray(x[rows]), frame.take(rows).reset_index(drop=True))
                for x, frame in sides
            ]

            def at(theta: Array) -> Array:
                below, above = (by_row(scenario.outcomes(theta, x, seed), f) for x, f in chosen)
                return np.asarray(shares @ (above - below))

            return at

        return simulations.average(scenario, measure, read)

    # One effect at a time, so that only two sets of covariates are in memory.
    found = [effect(*each) for each in effects.values()]
    return dataclasses.replace(
        found[0],
        values=np.hstack([each.values for each in found]),
        slopes=np.hstack([each.slopes for each in found]),
        noise=np.hstack([each.noise for each in found]),
    )
