"""A fitted model with some of its parameters or covariates changed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from advest.call import as_number, as_plain
from advest.columns import as_names
from advest.derived import Theta
from advest.fit_data import aligned
from advest.simulator import Array

if TYPE_CHECKING:
    from advest.results import FitResults

Rows = NDArray[np.intp]


def new_value(change: Any, present: Any, whole: Callable[[], Any]) -> Any:
    """A function takes the present value, or else the whole frame or all of theta."""
    if not callable(change):
        return change
    try:
        return change(present)
    except (AttributeError, LookupError):
        return change(whole())


def chosen_rows(count: int, weights: Array | None, n: int, seed: int) -> Rows:
    """Systematic sampling: each row comes within one copy of its share of the n."""
    if weights is None and n % count == 0:
        return np.arange(n) % count
    generator = np.random.default_rng(seed)
    order = generator.permutation(count)  # Or the choice could keep step with a pattern.
    ends = np.cumsum(np.ones(count) if weights is None else weights[order])
    places = (np.arange(n) + generator.uniform(0.001, 0.999)) * (ends[-1] / n)
    return np.sort(order[np.searchsorted(ends, places).clip(max=count - 1)])


class Scenario:
    """`changes` are by the name of a parameter or of a variable. `keep` names further columns."""

    def __init__(
        self, results: FitResults, changes: Mapping[str, Any] | None, keep: Sequence[str] = ()
    ) -> None:
        self.fitted, self._layout = results.fitted, results.layout
        self._draw = self.fitted.sampler()
        self._parameters: dict[str, Any] = {}
        self.variables, self.x = self.fitted.variables.copy(deep=False), self.fitted.x
        for name in as_names(keep):
            if self.fitted.frame is None or name not in self.fitted.frame:
                raise ValueError(f"keep: {name!r} is not a column of a frame that was fitted")
            if name not in [*self.variables, *self.fitted.outcomes]:
                self.variables[name] = self.fitted.frame[name].array[self.fitted.rows]
        if changes is not None and not hasattr(changes, "items"):
            raise ValueError('set must be a dict, such as {"s": 1, "educ": lambda educ: educ + 1}')
        columns = {}
        for key, change in dict({} if changes is None else changes).items():
            name, is_parameter = self._meaning(str(key))
            if is_parameter:
                self._parameters[name] = change
            else:
                columns[name] = self._column(name, change)
        if columns:
            self.variables = self.variables.assign(**columns)
            self.x = self.covariates(self.variables)

    def _meaning(self, key: str) -> tuple[str, bool]:
        parameters = list(dict.fromkeys([*self._layout.places, *self._layout.names]))
        variables = list(self.fitted.variables.columns)
        if key in parameters and key in variables:
            raise ValueError(f'set: {key} has two meanings, so write "theta.{key}" or "x.{key}"')
        if key in variables or (key.startswith("x.") and key[2:] in variables):
            return (key if key in variables else key[2:]), False
        if (name := key.removeprefix("theta.")) in parameters:
            return name, True
        raise ValueError(
            f"set: {key!r} is not among the parameters ({', '.join(parameters)})"
            + (f" or the covariates ({', '.join(variables)})" if variables else "")
        )

    def _column(self, name: str, change: Any) -> Any:
        frame, index = self.fitted.frame, self.variables.index
        value = new_value(change, self.variables[name].copy(), self.variables.copy)
        if np.ndim(value) == 0:
            return value
        # Values for all the data's rows serve too, though some were dropped.
        if frame is not None and len(value) == len(frame) != len(index):
            return aligned(f"set: {name}", value, frame.index).array[self.fitted.rows]
        return aligned(f"set: {name}", value, index).array

    def covariates(self, variables: pd.DataFrame) -> Array:
        is_missing = variables[list(self.fitted.variables)].isna().any()
        if is_missing.any():
            raise ValueError(f"set: {is_missing.idxmax()} must not have a missing value")
        try:
            x = self.fitted.covariates_from(variables)
        except (TypeError, ValueError) as error:
            raise ValueError(f"set: {error}") from None
        if not (is_finite := np.isfinite(x).all(axis=0)).all():
            name = self.fitted.covariates[is_finite.argmin()]
            raise ValueError(f"with this change, {name} is not a finite number in every row")
        return x

    def parameters(self, theta: Array) -> Array:
        layout, present, theta = self._layout, Theta(self._layout, theta), theta.copy()
        changes = {
            name: as_plain(new_value(change, present[name], lambda: present))
            for name, change in self._parameters.items()
        }
        for name, value in layout.spread(changes).items():
            theta[layout.place_of(name)] = as_number(f"set: {name}", value)
        for name, value, (low, high) in zip(layout.names, theta, self.fitted.bounds, strict=False):
            if np.isnan(value):
                raise ValueError(f"{name} has no estimate, so give it a value with set={{...}}")
            if not low < value < high:
                raise ValueError(
                    f"set: {name} must lie strictly between {low:g} and {high:g}, unlike {value:g}"
                )
        return theta

    def rows(self, n: int, seed: int) -> Rows:
        count = len(self.x)
        if self.fitted.is_series:
            return np.arange(n) % count
        return chosen_rows(count, self.fitted.weights, n, seed)

    def outcomes(self, theta: Array, x: Array, seed: int) -> Array:
        """`theta` is yet to be changed. Pandas would pass over a failure's NaN in silence."""
        fitted, theta = self.fitted, self.parameters(theta)
        y = self._draw(theta, x, len(x), seed)
        failed = np.isinf(y) | (np.isnan(y) & ~fitted.may_be_unobserved)
        if failed.any():
            count, c = failed.sum(axis=0).max(), failed.sum(axis=0).argmax()
            values = ", ".join(map("{} = {:.6g}".format, self._layout.names, theta))
            raise ValueError(
                f"the simulated {fitted.outcomes[c]} is not a finite number in {count:,} of "
                f"{len(y):,} rows, with {values}"
            )
        return y

    def sample(self, y: Array, variables: pd.DataFrame) -> pd.DataFrame:
        outcomes = pd.DataFrame(y, variables.index, self.fitted.outcomes, copy=False)
        return pd.concat([outcomes, variables], axis=1)
