"""A few small calls of a model's function, which show its mistakes and check its graph."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from advest import _core
from advest.outcomes import FATAL, ModelError
from advest.simulator import Array, Simulator, add_note
from advest.source_lines import line_of
from advest.tracing.graph import Untraceable

# No model has as many columns of any kind, so a result's axes cannot be mistaken for each other.
ROW_COUNT = 199
ROW_COUNT_MAX = 20_000
# Shares of an outcome's spread. An iterative solver stops a little sooner or later beside other
# rows, or from a warm start, so only larger changes than these two are mistakes.
MIXING_TOLERANCE = 1e-2
REPEAT_TOLERANCE = 1e-6
ROUNDING_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Case:
    theta: Array
    state: Array
    results: Array  # The outcomes, and then any next state.

    @functools.cached_property
    def spreads(self) -> Array:
        """Each column's middle range, or its whole range if most of its values are equal."""
        ordered = np.sort(np.where(np.isfinite(self.results), self.results, 0), axis=0)
        middle = ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4]
        return np.asarray(np.where(middle > 0, middle, ordered[-1] - ordered[0]))

    def matches(self, other: Array, tolerance: float, rows: Any = slice(None)) -> bool:
        own = self.results[rows]
        with np.errstate(all="ignore"):
            gap = abs(own - other) - ROUNDING_TOLERANCE * np.fmin(abs(own), abs(other))
            if gap.max() <= 0:
                return True
            same = (own == other) | (np.isnan(own) & np.isnan(other))
            # The engine may flush the smallest numbers to 0.
            return bool((same | (gap <= tolerance * self.spreads + 1e-300)).all())


@functools.lru_cache(4)
def trial_latents(families: tuple[str, ...], rows: int) -> Array:
    generator = np.random.default_rng(0)
    z = np.empty((rows, len(families)), order="F")
    for column, family in enumerate(families):
        z[:, column] = getattr(generator, family)(size=rows)
    return z


def trial_rows(x: Array, count: int) -> Array:
    """Rows from all over the data, among them those with each covariate's extremes."""
    columns = np.ascontiguousarray(x.T)
    extremes = np.concatenate([columns.argmin(axis=1), columns.argmax(axis=1)])[:128]
    spaced = np.arange(count - len(extremes)) * len(x) // (count - len(extremes))
    return columns.take(np.concatenate([spaced, extremes]), axis=1).T


def rows_to_cover(x: Array) -> int:
    """With this many, trial_rows leaves none out."""
    return len(x) + 2 * int(x.shape[1])


def call_once(
    simulator: Simulator, theta: Array, z: Array, x: Array, state: Array, invalid: Any = "ignore"
) -> Array:
    z, x, state = (np.array(each, order="F") for each in (z, x, state))
    with np.errstate(all="ignore", invalid=invalid):
        return np.array(simulator.rows(theta.copy(), simulator.draws(z, 0), x, state))


class Trial:
    """The function at the start, where any exception reaches the user, and at values near it."""

    def __init__(
        self, simulator: Simulator, x: Array, start: Mapping[str, Any], rows: int = ROW_COUNT
    ) -> None:
        self.simulator, self._name = simulator, simulator.model.name
        self._given = x, start
        self._take_rows(rows)
        given = simulator.theta.spread(start)
        self.start = np.array(
            [
                given[name] if each.admits(given.get(name)) else each.neutral
                for name, each in zip(simulator.theta.names, simulator.parameters, strict=True)
            ],
            dtype=float,
        )
        try:
            self.cases = [self.case_at(self.start)]
        except FATAL:
            raise
        except Exception as error:
            self.explain(error, self.start)
            raise
        self.add_case(1)

    def _take_rows(self, rows: int) -> None:
        model, x = self.simulator.model, self._given[0]
        count = rows + ((model.burn or 0) if model.makes_paths else 0)
        self._z = trial_latents(tuple(model.latents), count)
        self._x = trial_rows(x, count) if x.size else np.empty((count, 0))

    @property
    def omits_rows(self) -> bool:
        return rows_to_cover(self._given[0]) > len(self._x)

    def on_every_row(self, rows: int) -> Trial:
        """It has at least that many, as far as the limit allows, and no cases yet."""
        whole = copy.copy(self)
        whole._take_rows(min(max(rows, rows_to_cover(self._given[0]), ROW_COUNT), ROW_COUNT_MAX))
        whole.cases = []
        return whole

    def enlarged(self) -> Trial:
        """For a mistake that only a few rows in a large sample show."""
        return Trial(self.simulator, *self._given, rows=ROW_COUNT_MAX)

    def inverted(self) -> Trial:
        """Of Simulator.inverted. It raises whatever the function does with that generator."""
        with np.errstate(all="ignore"):
            simulator = self.simulator.inverted(self.start, self._x, self.cases[0].state)
        return Trial(simulator, *self._given, rows=len(self._x))

    def explain(self, error: BaseException, theta: Array) -> None:
        add_note(error, f"advest called {self._name} with {self.simulator.describe(theta)}.")

    def _call(
        self, theta: Array, state: Array, rows: Any = slice(None), invalid: Any = "ignore"
    ) -> Array:
        return call_once(self.simulator, theta, self._z[rows], self._x[rows], state[rows], invalid)

    def case_at(self, theta: Array) -> Case:
        first = self.simulator.first_state
        state = first + np.zeros((len(self._z), 1))
        # A few steps give each row a state of its own.
        for _ in range(3 if first.size else 0):
            state = np.roll(self._call(theta, state)[:, -first.size :], 1, axis=0)
        return Case(theta, state, self._call(theta, state))

    def add_case(self, seed: int) -> None:
        """A start is often all zeros, which hide whole terms. The function may fail elsewhere."""
        try:
            self.cases.append(self.case_at(self._moved_start(seed)))
        except FATAL:
            raise
        except (Exception, Untraceable):
            return

    def _moved_start(self, seed: int) -> Array:
        simulator = self.simulator
        sizes = np.maximum(abs(self._x).mean(axis=0), 1).tolist()
        theta = self.start.tolist()
        for j, each in enumerate(simulator.parameters):
            move = math.sin(2.4 * j + 3.7 * seed)
            move = math.copysign(0.2, move) + 0.4 * move
            room = min(theta[j] - each.lower, each.upper - theta[j])
            # A coefficient moves little if its covariate may be large, so that nothing overflows.
            size = max(sizes, default=1)
            if each.size == "covariates":
                size = sizes[j - simulator.theta.owners.index(simulator.theta.owners[j])]
            theta[j] += move * (room if room < math.inf else abs(theta[j]) / 4 + 1 / size)
        return np.array(theta)

    def check_rows(self, tolerance: float = MIXING_TOLERANCE) -> None:
        """Refuses hidden randomness, and rows that depend on each other."""
        model = self.simulator.model
        # Leaving out the lowest quarter moves any mean, and reordering the rest moves any lag.
        covariates = np.argsort(np.argsort(self._x, axis=0), axis=0) / len(self._x)
        most = np.argsort(self._z.sum(axis=1) + 10 * covariates.sum(axis=1))[len(self._z) // 4 :]
        # Only a few rows from the middle are likely to move any maximum.
        few = most[len(most) // 3 :][:7]
        # A generator's draws do not stay with a row, and a path's rows are meant to mix.
        has_own_rows = bool(model.latents) and not model.makes_paths
        checks = [(case, most) for case in self.cases[:2]]
        for case, rows in checks + [(self.cases[-1], few)] * has_own_rows:
            others = self._call(case.theta, case.state, rows) if has_own_rows else None
            if others is not None and case.matches(others, ROUNDING_TOLERANCE, rows):
                continue
            if not case.matches(self._call(case.theta, case.state), REPEAT_TOLERANCE):
                raise ModelError(self._hidden_randomness())
            if others is not None and not case.matches(others, tolerance, rows):
                raise ModelError(self._mixed_rows())

    def check_elsewhere(self, run: Callable[[Callable[[], Array]], Array]) -> None:
        """A worker finds a function by its name, and has its own copy of the globals."""
        case = self.cases[-1]
        work = functools.partial(
            call_once, self.simulator, case.theta, self._z, self._x, case.state
        )
        if not case.matches(run(work), REPEAT_TOLERANCE):
            raise ModelError(
                f"{self._name} gives other results on the executor than here. A worker keeps the "
                "function and the globals that it began with, so make a new pool after a change, "
                'and set no global that it needs under `if __name__ == "__main__"`.'
            )

    def _hidden_randomness(self) -> str:
        advice = (
            'Take every draw from z, or declare latents="rng" and draw from that generator.'
            if self.simulator.model.latents
            else "Take every draw from the generator that it is given, or from one seeded by it."
        )
        return (
            f"{self._name} has hidden randomness: two calls with the same arguments gave different "
            f"results. {advice}"
        )

    def _mixed_rows(self) -> str:
        advice = (
            "Each row is a path of its own, so keep its past in the state."
            if self.simulator.model.state is not None
            else "Centre or scale covariates beforehand, and if the rows are periods, declare "
            "series=True."
        )
        return (
            f"{self._name} mixes rows: a row's result changed when other rows were left out or "
            "reordered. Look for a mean, a maximum or a lag that lacks axis=1, for a use of a "
            f"row's position, or for draws from a fixed seed. {advice}"
        )

    def check_observed(self, outcomes: Mapping[int, str]) -> None:
        """Refuses any of these, by position and name, that has NaN wherever it was tried."""
        counts = np.array([np.isnan(case.results).sum(axis=0) for case in self.cases])
        for c, column in outcomes.items():
            if not counts[:, c].all():
                continue
            first, origin = self.cases[0], ""
            try:
                self._call(first.theta, first.state, invalid="raise")
            except FloatingPointError as error:
                origin = f" NumPy reports an {error}, at {line_of(error)}."
            raise ModelError(
                f"{self._name} returned NaN for {column} in {counts[0, c]} of {len(self._z):,} "
                f"rows, with {self.simulator.describe(first.theta)}.{origin} If NaN means not "
                "observed, name that outcome in unobserved=[...]. If the model cannot be simulated "
                "at those values, bound its parameters or give start={...}."
            )

    def agrees(self, graph: _core.Model, case: Case) -> bool:
        z = np.concatenate([self._z, case.state], axis=1)
        return case.matches(graph.evaluate(case.theta, z, self._x, False), ROUNDING_TOLERANCE)
