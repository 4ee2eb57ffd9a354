"""A quantity that comes from a fit, with its error. Arithmetic carries the error along."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from advest import _core
from advest.results import check_alpha
from advest.simulator import Array
from advest.tables import Summary, estimates_table

# In standard errors: the step that measures the slope of a smooth function.
SMALL_STEP = 1e-3


class Reading:
    """Reads what a user's function returns, always under the labels of its first result."""

    def __init__(self) -> None:
        self.labels: pd.Index[Any] | None = None  # There are none for one number.
        self._is_first = True

    def __call__(self, result: Any) -> Array:
        if isinstance(result, pd.DataFrame):
            labels = pd.MultiIndex.from_product([list(result.index), list(result.columns)])
            result = pd.Series(result.to_numpy().ravel(), labels)
        elif isinstance(result, Mapping):
            result = pd.Series(dict(result))
        is_labelled = isinstance(result, pd.Series)
        if is_labelled and self.labels is not None and not result.index.equals(self.labels):
            result = result.reindex(self.labels)
        try:
            values = np.array(result, float) if result is not None else None
        except (TypeError, ValueError):
            values = None
        if values is None:
            raise ValueError(
                "the function must return a number, or a list, dict or series of numbers, not "
                f"{result!r:.100}"
            )
        if self._is_first and values.ndim:
            grid = values.ndim > 1 and pd.MultiIndex.from_product(list(map(range, values.shape)))
            self.labels = result.index if is_labelled else pd.RangeIndex(values.size)
            self.labels = self.labels if grid is False else grid
        self._is_first = False
        if values.size != (1 if self.labels is None else len(self.labels)):
            raise ValueError("the function must return as many numbers every time")
        return values.ravel()


def operator(function: np.ufunc, reflected: bool = False) -> Callable[[Estimate, Any], Estimate]:
    return lambda own, other: combine(function, *((other, own) if reflected else (own, other)))


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """`estimate`, `se` and `pvalue` are numbers, or series if the function gave several.

    Those of one fit can be subtracted, divided and so on, and the result has its own error.
    """

    values: Array
    labels: pd.Index[Any] | None
    # Each row of these two is what one independent error of unit variance adds to the values.
    slopes: Array  # Of the parameters' estimates.
    noise: Array  # Of the simulations.
    resamples: Array | None  # The values at each of the bootstrap's estimates.
    degrees: float | None
    origin: bytes  # It tells fits apart.

    __pandas_priority__ = 5000  # A series leaves arithmetic to this class.

    def _shaped(self, values: Any) -> Any:
        return float(values[0]) if self.labels is None else pd.Series(values, self.labels, float)

    def _deviations(self) -> Array:
        if self.resamples is None:
            return np.concatenate([self.slopes, self.noise])
        centred: Array = self.resamples - self.resamples.mean(axis=0)
        return centred / math.sqrt(len(centred) - 1)

    def _errors(self) -> Array:
        return np.asarray(np.linalg.norm(self._deviations(), axis=0))

    def _p_values(self) -> list[float]:
        with np.errstate(all="ignore"):
            statistics = (self.values / self._errors()) ** 2
        return [_core.wald_p_value(each, 1, self.degrees) for each in statistics]

    def _intervals(self, alpha: float) -> list[tuple[float, float]]:
        check_alpha(alpha)
        if self.resamples is None:
            pairs = zip(self.values, self._errors(), strict=True)
            return [_core.symmetric_interval(*pair, self.degrees, alpha) for pair in pairs]
        return [
            _core.percentile_interval([] if np.isnan(each).any() else each.tolist(), alpha)
            for each in self.resamples.T
        ]

    @property
    def estimate(self) -> Any:
        return self._shaped(self.values)

    @property
    def se(self) -> Any:
        return self._shaped(self._errors())

    @property
    def simulation_se(self) -> Any:
        """The part of the error that more simulation would remove."""
        return self._shaped(np.linalg.norm(self.noise, axis=0))

    @property
    def pvalue(self) -> Any:
        """For the value 0."""
        return self._shaped(self._p_values())

    def cov(self) -> pd.DataFrame:
        deviations = self._deviations()
        return pd.DataFrame(deviations.T @ deviations, self.labels, self.labels)

    def conf_int(self, alpha: float = 0.05) -> Any:
        """The two ends at level 1 - alpha, or for several values a frame of them."""
        ends = self._intervals(alpha)
        return ends[0] if self.labels is None else pd.DataFrame(ends, self.labels)

    def table_rows(self) -> dict[str, list[float]]:
        labels = [""] if self.labels is None else self.labels
        names = [", ".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in labels]
        numbers: list[Any] = [self.values, self._errors(), self._p_values(), self._intervals(0.05)]
        return dict(zip(names, np.column_stack(numbers).tolist(), strict=True))

    def table_facts(self) -> dict[str, str]:
        return {}

    def summary(self) -> Summary:
        return Summary.of(estimates_table("", self.table_rows()))

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    def __float__(self) -> float:
        return float(self.estimate)

    def __getitem__(self, key: Any) -> Estimate:
        if self.labels is None:
            raise TypeError("this estimate is one number")
        chosen = pd.Series(range(len(self.labels)), self.labels).loc[key]
        places = np.atleast_1d(chosen)
        return dataclasses.replace(
            self,
            values=self.values[places],
            labels=chosen.index if isinstance(chosen, pd.Series) else None,
            slopes=self.slopes[:, places],
            noise=self.noise[:, places],
            resamples=None if self.resamples is None else self.resamples[:, places],
        )

    __iter__ = None  # Its keys are labels, and not positions.

    def __array_ufunc__(self, function: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return (
            combine(function, *inputs) if method == "__call__" and not options else NotImplemented
        )

    def __neg__(self) -> Estimate:
        return combine(np.negative, self)

    __add__, __radd__ = operator(np.add), operator(np.add, True)
    __sub__, __rsub__ = operator(np.subtract), operator(np.subtract, True)
    __mul__, __rmul__ = operator(np.multiply), operator(np.multiply, True)
    __truediv__, __rtruediv__ = operator(np.divide), operator(np.divide, True)
    __pow__, __rpow__ = operator(np.power), operator(np.power, True)


def combine(function: np.ufunc, *operands: Any) -> Estimate:
    """The delta method, for an elementwise function of estimates and plain numbers."""
    estimates = [each for each in operands if isinstance(each, Estimate)]
    if len({each.origin for each in estimates}) > 1:
        raise ValueError("these come from different fits, so their covariance is not known")
    labels = next((each.labels for each in estimates if each.labels is not None), None)

    def in_order(operand: Any) -> Any:
        own = operand.index if isinstance(operand, pd.Series) else getattr(operand, "labels", None)
        if own is not None and labels is not None and not own.equals(labels):
            if set(own) != set(labels):
                raise ValueError(f"the labels differ: {list(labels)} and {list(own)}")
            operand = operand[list(labels)]
        return operand if isinstance(operand, Estimate) else np.asarray(operand, float)

    given = [in_order(each) for each in operands]

    def at(part: Callable[[Estimate], Any]) -> Array:
        arguments = [part(each) if isinstance(each, Estimate) else each for each in given]
        return np.asarray(function(*arguments), float)

    def carried(errors: Callable[[Estimate], Array]) -> Array:
        count = max(len(errors(each)) for each in estimates)

        def step(each: Estimate) -> Array:
            return SMALL_STEP * np.pad(errors(each), ((0, count - len(errors(each))), (0, 0)))

        change = at(lambda e: e.values + step(e)) - at(lambda e: e.values - step(e))
        return change / (2 * SMALL_STEP)

    values = at(lambda each: each.values)
    if labels is None and values.size > 1:
        labels = pd.RangeIndex(values.size)
    has_resamples = all(each.resamples is not None for each in estimates)
    return dataclasses.replace(
        estimates[0],
        values=values,
        labels=labels,
        slopes=carried(lambda each: each.slopes),
        noise=carried(lambda each: each.noise),
        resamples=at(lambda each: each.resamples) if has_resamples else None,
    )
