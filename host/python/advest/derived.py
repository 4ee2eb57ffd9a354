"""Functions of a fit's parameters, and Wald tests of them."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from advest import _core
from advest.estimates import SMALL_STEP, Estimate, Reading
from advest.parameters import Layout
from advest.simulator import Array

if TYPE_CHECKING:
    from advest.results import FitResults


class Theta:
    """The parameters as a model's function gets them. An element also has its name, as b_educ."""

    def __init__(self, layout: Layout, values: Array) -> None:
        self._layout, self._values = layout, values.copy()

    def __getitem__(self, key: str | int) -> Any:
        if not isinstance(key, str):
            return list(self)[key]
        return self._values[self._layout.place_of(key)]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __iter__(self) -> Iterator[Any]:
        return (self._values[place] for place in self._layout.places.values())

    def __len__(self) -> int:
        return len(self._layout.places)


class Uncertainty:
    """The estimates are off by the sum of `directions`, each times an error of unit variance.

    A parameter that is fixed or on its bound is taken as known.
    """

    def __init__(self, results: FitResults) -> None:
        details, covariance = results.details, results.cov_params().to_numpy()
        self.theta: Array = results.params.to_numpy(float)
        self._degrees, self._origin = details["degrees_of_freedom"], self.theta.tobytes()
        self._origin += covariance.tobytes()
        free = np.array([each["standing"] == "estimated" for each in details["parameters"]])
        covariance = covariance[np.ix_(free, free)]
        self.is_known = bool(np.isfinite(covariance).all())
        self.directions = np.zeros((len(covariance) * self.is_known, len(free)))
        if self.is_known:
            # The correlations keep their digits when the parameters' scales are far apart.
            errors = np.sqrt(np.diag(covariance))
            scales = np.where(errors > 0, errors, 1)
            variances, axes = np.linalg.eigh(covariance / np.outer(scales, scales))
            self.directions[:, free] = (axes * np.sqrt(variances.clip(0))).T * errors
        self.resamples: Array | None = None
        if self.is_known and details["bootstrap"]:
            columns = details["bootstrap"]["estimates"]
            count = max(map(len, columns))
            self.resamples = np.column_stack(
                [own or [held] * count for own, held in zip(columns, self.theta, strict=True)]
            )

    def steps(self, size: float, bounds: Array) -> Array:
        """For each direction: that size, or less if it would come near a bound."""
        theta, moves = self.theta[: len(bounds)], abs(self.directions[:, : len(bounds)])
        room = np.minimum(theta - bounds[:, 0], bounds[:, 1] - theta)
        reach = np.divide(room, moves, out=np.full(moves.shape, np.inf), where=moves > 0)
        return np.asarray(np.minimum(size, 0.8 * reach.min(axis=1)))

    def probes(self, steps: Array) -> Array:
        """The estimate, and then a step up each direction, and then a step down each."""
        moves = steps[:, None] * self.directions
        return np.concatenate([[self.theta], self.theta + moves, self.theta - moves])

    def estimate(self, values: Array, steps: Array, labels: Any) -> Estimate:
        """`values` has a row for each of the probes."""
        up, down = np.split(values[1:], 2)
        slopes = (up - down) / (2 * steps[:, None])
        slopes = slopes if self.is_known else np.full_like(values[:1], math.nan)
        return Estimate(values[0], labels, slopes, slopes[:0], None, self._degrees, self._origin)


def delta_method(results: FitResults, function: Callable[[Theta], Any], read: Reading) -> Estimate:
    uncertainty = Uncertainty(results)
    steps = np.full(len(uncertainty.directions), SMALL_STEP)
    values = [read(function(Theta(results.layout, each))) for each in uncertainty.probes(steps)]
    return uncertainty.estimate(np.array(values), steps, read.labels)


def as_function(text: str, layout: Layout) -> Callable[[Theta], float]:
    def element(match: re.Match[str]) -> str:
        place, j = layout.places.get(match[1]), int(match[2])
        names = layout.names[place] if isinstance(place, slice) else []
        return names[j] if j < len(names) else match[0]

    expression = _core.Expression(re.sub(r"\b(\w+)\[(\d+)\]", element, text), layout.names)
    return lambda theta: expression(theta._values)


def derive(results: FitResults, given: Callable[[Theta], Any] | str) -> Estimate:
    function = as_function(given, results.layout) if isinstance(given, str) else given
    read = Reading()
    found = delta_method(results, function, read)
    # As in the table, what depends only on parameters that are taken as known has no error.
    unknown = np.where(found.slopes.any(axis=0), 0, math.nan)
    if (thetas := Uncertainty(results).resamples) is not None:
        resamples = np.array([read(function(Theta(results.layout, each))) for each in thetas])
        found = dataclasses.replace(found, resamples=resamples + unknown)
    return dataclasses.replace(found, slopes=found.slopes + unknown)


@dataclasses.dataclass(frozen=True, repr=False)
class WaldTest:
    """`statistic` is chi-squared on `df`. With clusters, statistic / df is F on df and df_denom."""

    hypothesis: str
    statistic: float
    pvalue: float
    df: int
    df_denom: float | None

    def __repr__(self) -> str:
        law = f"chi-squared({self.df}) = {self.statistic:.2f}"
        if self.df_denom is not None:
            law = f"F({self.df}, {self.df_denom:g}) = {self.statistic / self.df:.2f}"
        return f"Wald test of {self.hypothesis}: {law}, p = {self.pvalue:.3g}"


def restrictions_in(hypothesis: str, layout: Layout) -> list[str]:
    """Expressions that are 0 under it. A vector on its own stands for each of its elements."""
    restrictions = []
    for equation in hypothesis.split(","):
        sides = []
        for side in equation.replace("==", "=").split("="):
            place = layout.places.get(side.strip())
            for text in layout.names[place] if isinstance(place, slice) else [side]:
                as_function(text, layout)  # A mistake is reported in the user's own text.
                sides.append(text)
        if "=" in equation:
            restrictions += [f"({side}) - ({sides[-1]})" for side in sides[:-1]]
        else:
            restrictions += sides
    return restrictions


def wald_test(results: FitResults, hypothesis: str | Sequence[str]) -> WaldTest:
    equations = [hypothesis] if isinstance(hypothesis, str) else list(hypothesis)
    if not equations or not all(isinstance(each, str) for each in equations):
        raise ValueError('wald_test takes equations as text, such as "b_educ = b_age, a = 0"')
    text, layout = ", ".join(equations), results.layout
    functions = [as_function(each, layout) for each in restrictions_in(text, layout)]
    gaps = delta_method(results, lambda theta: [each(theta) for each in functions], Reading())
    errors = np.linalg.norm(gaps.slopes, axis=0)
    if not (np.isfinite(gaps.values).all() and (errors > 0).all()):
        raise ValueError(
            f"{text} cannot be tested, since a restriction has no standard error; each needs a "
            "parameter that has one"
        )
    # W = r' V^-1 r, where V = S' S. The gaps r and their slopes S are in standard errors.
    _, sizes, axes = np.linalg.svd(gaps.slopes / errors, full_matrices=False)
    if len(sizes) < len(functions) or sizes[-1] < 1e-7:
        raise ValueError(f"in {text}, one restriction repeats or contradicts the others")
    statistic, count = float(np.sum((axes @ (gaps.values / errors) / sizes) ** 2)), len(functions)
    p_value = _core.wald_p_value(statistic, count, gaps.degrees)
    return WaldTest(text, statistic, p_value, count, gaps.degrees)
