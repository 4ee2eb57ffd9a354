"""A model's parameters: how they are declared, named, and handed to its function."""

from __future__ import annotations

import collections
import functools
import math
import numbers
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Size = int | Literal["covariates"] | None


@dataclass(frozen=True)
class Parameter:
    """It lies strictly between its bounds. With a size, it is a vector."""

    lower: float
    upper: float
    size: Size

    def __post_init__(self) -> None:
        if not self.lower < self.upper:
            raise ValueError(f"no value lies between {self.lower} and {self.upper}")
        is_count = isinstance(self.size, numbers.Integral) and self.size > 0
        if not (is_count or self.size in (None, "covariates")):
            raise ValueError(f'a size is a whole number from 1, or "covariates", not {self.size!r}')

    def admits(self, value: object) -> bool:
        return isinstance(value, numbers.Real) and self.lower < float(value) < self.upper

    @property
    def neutral(self) -> float:
        """Where the engine starts if nothing is known."""
        if self.admits(0):
            return 0.0
        if self.upper == math.inf:
            return self.lower + 1
        return self.upper - 1 if self.lower == -math.inf else (self.lower + self.upper) / 2


def real(size: Size = None) -> Parameter:
    """Any number. A size of 2 gives b_0 and b_1, and "covariates" gives one for each of those."""
    return Parameter(-math.inf, math.inf, size)


def positive(size: Size = None) -> Parameter:
    """A number above 0, or a vector of them."""
    return Parameter(0.0, math.inf, size)


def above(lower: float, size: Size = None) -> Parameter:
    """A number above `lower`, or a vector of them."""
    return Parameter(float(lower), math.inf, size)


def between(lower: float, upper: float, size: Size = None) -> Parameter:
    """A number strictly between the two, or a vector of them."""
    return Parameter(float(lower), float(upper), size)


@functools.cache
def record_type(name: str, fields: tuple[str, ...]) -> Any:
    """A named tuple, so that it unpacks and numba takes it. A field's name also indexes it."""

    def get_item(record: Any, key: Any) -> Any:
        return getattr(record, key) if isinstance(key, str) else tuple.__getitem__(record, key)

    record = collections.namedtuple(name, fields)  # type: ignore[misc]
    record.__getitem__ = get_item  # type: ignore[method-assign]
    return record


def as_suffix(heading: str) -> str:
    letters = "".join(
        letter
        for letter in unicodedata.normalize("NFKD", heading)
        if not unicodedata.combining(letter)
    )
    return re.sub(r"[^A-Za-z0-9_]+", "_", letters).strip("_")


class Layout:
    """Where each of some named scalars and vectors lies in one flat vector."""

    def __init__(self, name: str, sizes: Mapping[str, Size], covariates: Sequence[str] = ()):
        self.name = name
        self.names: list[str] = []
        self.owners: list[str] = []
        self._labels: dict[str, list[str]] = {}  # A vector's covariates, or its positions.
        self.places: dict[str, int | slice] = {}
        scalars = [field for field, size in sizes.items() if size is None]
        for field, size in sizes.items():
            first = len(self.names)
            if size is None:
                self.names.append(field)
            else:
                headings = covariates if size == "covariates" else [""] * size
                self._labels[field] = [heading or str(j) for j, heading in enumerate(headings)]
                for j, heading in enumerate(headings):
                    self._add_element(f"{field}_{as_suffix(heading) or j}", j, scalars)
            self.places[field] = first if size is None else slice(first, len(self.names))
            self.owners += [field] * (len(self.names) - first)

    def _add_element(self, name: str, position: int, scalars: list[str]) -> None:
        # A study's results have a column NAME_se too.
        taken = {each + ending for each in self.names + scalars for ending in ("", "_se")}
        while taken & {name, f"{name}_se"}:
            name += f"_{position}"
        self.names.append(name)

    def place_of(self, name: str) -> int | slice:
        """Of a scalar, a vector, or one of a vector's elements."""
        if name in self.places:
            return self.places[name]
        if name in self.names:
            return self.names.index(name)
        raise KeyError(f"there is no parameter {name}, only {', '.join(self.names)}")

    def record(self, flat: Any) -> Any:
        """Splits up a vector, or the columns of a matrix."""
        parts = [
            flat[place] if flat.ndim == 1 else flat[:, place] for place in self.places.values()
        ]
        return record_type(self.name, tuple(self.places))(*parts)

    def spread(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Gives each element its own entry, where a list, dict or number is for a vector."""
        flat: dict[str, Any] = {}
        for field, value in values.items():
            if not isinstance(place := self.places.get(field), slice):
                flat[field] = value
                continue
            names = self.names[place]
            if isinstance(value, dict):
                flat = self._by_label(field, names, value) | flat
                continue
            elements = value if isinstance(value, list) else [value] * len(names)
            if len(elements) != len(names):
                raise ValueError(f"{field} needs a value for each of {names}, not {value}")
            flat = dict(zip(names, elements, strict=True)) | flat
        return flat

    def _by_label(self, field: str, names: list[str], values: dict[Any, Any]) -> dict[str, Any]:
        labels = self._labels[field]
        known = dict(zip(names + labels, names * 2, strict=True))
        if unknown := [key for key in values if str(key) not in known]:
            raise ValueError(f"{field} has values for {labels}, and none for {unknown[0]!r}")
        return {known[str(key)]: value for key, value in values.items()}
