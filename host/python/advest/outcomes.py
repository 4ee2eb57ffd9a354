"""Reads what a model's function returns, as a matrix with a column for each outcome."""

from __future__ import annotations

import bdb
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from advest import _core

OUTCOME_COUNT_MAX = 64


class ModelError(ValueError):
    """A model's function breaks one of the rules for such functions."""


# These end a fit wherever they are raised. Any other exception may be a probe's fault.
FATAL = (ModelError, bdb.BdbQuit)


def as_floats(value: Any) -> Any:
    """A masked value is one that was not observed."""
    if type(value) is np.ndarray and value.dtype == float:
        return value
    array = np.asarray(value)
    if value is None or array.dtype.kind not in "biufO":
        raise TypeError(value if value is None else f"an array of {array.dtype}")
    array = array.astype(float)
    return np.where(value.mask, np.nan, array) if np.ma.isMaskedArray(value) else array


def has_names(result: Any) -> bool:
    """Whether it is a dict or a frame, with text for keys."""
    is_table = hasattr(result, "keys") and getattr(result, "ndim", 2) == 2
    return is_table and (isinstance(result, dict) or all(isinstance(key, str) for key in result))


def keys_called(name: str, keys: Sequence[Any]) -> list[Any]:
    """The first key that is that name, by the library's rules for headings, if there is one."""
    alike = [key for key in keys if _core.same_heading(str(key), name)]
    return [name] if name in keys else alike[:1]


@dataclass(frozen=True)
class Outcomes:
    """The form that the function's first result had, and that all others must have."""

    source: str  # The function's name.
    keys: tuple[Any, ...] = ()
    is_list_of_columns: bool = False
    count: int | None = None

    @classmethod
    def of(cls, source: str, result: Any, rows: int, wanted: Sequence[str]) -> Outcomes:
        """If the result has every name that is `wanted`, then those are taken, in that order."""
        keys = tuple(result) if has_names(result) else ()
        chosen = tuple(dict.fromkeys(key for name in wanted for key in keys_called(name, keys)))
        if wanted and len(chosen) == len(wanted):
            keys = chosen
        form = cls(source, keys, isinstance(result, list | tuple) and len(result) != rows)
        return replace(form, count=form.read(result, rows).shape[1])

    @property
    def names(self) -> list[str]:
        return [str(key) for key in self.keys]

    def read(self, result: Any, rows: int, convert: Callable[[Any], Any] = as_floats) -> Any:
        if self.keys:
            if not (has_names(result) and all(key in result for key in self.keys)):
                raise ModelError(f"{self.source} must return {self.names} every time")
            parts = [self.block(result[key], rows, convert, f" for {key}", 1) for key in self.keys]
        elif self.is_list_of_columns and len(result) > 0:
            parts = [self.block(part, rows, convert) for part in result]
        else:
            parts = [self.block(result, rows, convert)]
        matrix = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        if self.count not in (None, matrix.shape[1]):
            raise ModelError(
                f"{self.source} returned {matrix.shape[1]} outcomes, after {self.count} at first"
            )
        return matrix

    def block(
        self,
        value: Any,
        rows: int,
        convert: Callable[[Any], Any],
        label: str = "",
        columns_max: int = OUTCOME_COUNT_MAX,
    ) -> Any:
        try:
            array = convert(value)
        except (TypeError, ValueError) as error:
            raise ModelError(
                f"{self.source} must return numbers{label}, with a row for each point, and not "
                f"this {type(value).__name__}: {error}"
                if value is not None
                else f"{self.source} returned None{label}; does it lack a `return`?"
            ) from None
        shape = array.shape
        if shape == (rows,):
            return array[:, None]
        if len(shape) == 2 and shape[0] == rows and 1 <= shape[1] <= columns_max:
            return array
        advice = ""
        if shape == (rows, rows):
            advice = " Adding a column such as z to a vector makes a square, so write z[:, 0]."
        elif len(shape) == 2 and shape[1] == rows:
            advice = " Put the outcomes side by side, as np.column_stack does."
        more = f", or ({rows}, k) for up to {columns_max} outcomes" if columns_max > 1 else ""
        raise ModelError(
            f"{self.source} returned the shape {shape}{label} when it was given {rows} rows, but "
            f"it must be ({rows},){more}.{advice}"
        )
