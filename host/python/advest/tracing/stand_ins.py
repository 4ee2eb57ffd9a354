"""A copy of a function that sees stand-ins for NumPy, SciPy and math. Nothing shared is patched.

Most of NumPy hands a traced array to its rules unasked. Stand-ins are for the rest: arrays that
are made empty and then filled, lists of traced values, `math`, and SciPy's functions.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import math
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from advest.models import Model
from advest.source_lines import is_library
from advest.tracing.array import (
    UFUNCS,
    Traced,
    call_function,
    call_ufunc,
    is_symbolic,
    traced,
    writable,
)
from advest.tracing.distributions import distribution_for
from advest.tracing.graph import Untraceable
from advest.tracing.shapes import Joiner

WITH_STAND_INS = {"math", "numpy", "numpy.linalg", "scipy"} | {
    f"scipy.{part}" for part in ("linalg", "special", "stats")
}
# The functions of `math` that NumPy or SciPy names otherwise.
UFUNC_NAMES = {"pow": "power", "lgamma": "gammaln"} | {
    f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")
}


def call_math(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    name = UFUNC_NAMES.get(function.__name__, function.__name__)
    if name == "prod" or not is_symbolic(arguments):
        return function(*arguments, **options)
    if name == "fsum":
        return sum(*arguments)
    operands = [traced(each).astype(float) for each in arguments]
    if name == "log" and len(operands) == 2:
        return np.log(operands[0]) / np.log(operands[1])
    if name not in UFUNCS or name == "remainder":  # That one rounds, where NumPy's floors.
        raise Untraceable(f"calls math.{function.__name__}")
    ufunc = getattr(np, name, UFUNCS[name])
    return ufunc(*operands).astype(int) if name in ("floor", "ceil", "trunc") else ufunc(*operands)


def call_extreme(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Python's own max or min."""
    values = list(arguments[0] if len(arguments) == 1 else arguments)
    if options or not is_symbolic(values):
        return function(values, **options)
    beats = np.greater if function is max else np.less
    return functools.reduce(lambda best, other: np.where(beats(other, best), other, best), values)


class FloatType(type):
    def __call__(cls, value: Any = 0.0) -> Any:
        return value.item().astype(float) if is_symbolic(value) else float(value)

    def __instancecheck__(cls, value: Any) -> bool:
        is_scalar = isinstance(value, Traced) and value.ndim == 0 and value.dtype == float
        return is_scalar or isinstance(value, float)


class Float(metaclass=FloatType):
    """Python's own float, as a conversion, as a class and as a dtype."""

    dtype = np.dtype(float)


class Ufunc:
    def __init__(self, original: np.ufunc) -> None:
        self._original = original

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        return call_ufunc(self._original, "__call__", *inputs, **options)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._original, name)
        is_method = callable(attribute) and not name.startswith("_")
        return functools.partial(call_ufunc, self._original, name) if is_method else attribute


class Module:
    def __init__(self, original: types.ModuleType, stand_ins: StandIns) -> None:
        self._original, self._stand_ins = original, stand_ins

    def __getattr__(self, name: str) -> Any:
        return self._stand_ins.of(getattr(self._original, name))


class Namespace(dict[str, Any]):
    """A module's globals, each replaced when it is first looked up."""

    def __init__(self, original: dict[str, Any], stand_ins: StandIns) -> None:
        self._original, self._stand_ins = original, stand_ins

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, self._stand_ins.of(self._original[name]))


class StandIns:
    """Each object has one stand-in, so that functions which share a variable still share one."""

    def __init__(self) -> None:
        self._made: dict[int, tuple[Any, Any]] = {}  # The original is kept so that its id is too.
        self._builtins = vars(builtins) | {
            "__import__": lambda *arguments, **options: self.of(__import__(*arguments, **options)),
            "float": Float,
            "max": functools.partial(call_extreme, max),
            "min": functools.partial(call_extreme, min),
        }

    def of(self, value: Any) -> Any:
        if id(value) not in self._made:
            self._keep(value, self._make(value))
        return self._made[id(value)][1]

    def of_callable(self, value: Any) -> Any:
        """It may be an object with a method __call__."""
        replaced = self.of(value)
        is_object = replaced is value and isinstance(value.__call__, types.MethodType)
        return self.of(value.__call__) if is_object else replaced

    def _keep(self, value: Any, stand_in: Any) -> Any:
        self._made[id(value)] = value, stand_in
        return stand_in

    def _make(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType):
            is_plain = is_library(value.__name__) and value.__name__ not in WITH_STAND_INS
            return value if is_plain else Module(value, self)
        if isinstance(value, types.FunctionType) and not is_library(
            value.__globals__.get("__name__")
        ):
            return self._copy_function(value)
        if isinstance(value, Model):
            return self.of_callable(value.function)
        if isinstance(value, types.MethodType):
            if (owner := self.of(value.__self__)) is not value.__self__:
                return getattr(owner, value.__name__)
            return types.MethodType(self.of(value.__func__), owner)
        if type(value) is functools.partial:
            return functools.partial(
                self.of(value.func), *self.of(value.args), **self.of(value.keywords)
            )
        if type(value) in (list, tuple, dict) and len(value) <= 1000:
            return self._copy_container(value)
        if isinstance(value, np.ufunc):
            return Ufunc(value)
        if isinstance(value, np.ndarray):
            return writable(value)
        if value is np.r_ or value is np.c_:
            return Joiner(value)
        if type(value).__module__.startswith("scipy.stats"):
            return distribution_for(value) or value
        return self._library_function(value) if callable(value) else value

    def _library_function(self, function: Any) -> Any:
        if isinstance(function, type) or not hasattr(function, "__name__"):
            return function
        package = str(getattr(function, "__module__", "")).partition(".")[0]
        if package == math.__name__:
            return functools.partial(call_math, function)
        if package in ("numpy", "scipy"):
            # What np.empty happens to hold might differ from row to row.
            return functools.partial(call_function, np.zeros if function is np.empty else function)
        return function

    def _copy_container(self, value: Any) -> Any:
        """So a cache or a log of the user's never comes to hold a traced value."""
        if isinstance(value, tuple):
            return tuple(map(self.of, value))
        copy = self._keep(value, value.copy())
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            copy[key] = self.of(each)
        return copy

    def _copy_function(self, function: types.FunctionType) -> types.FunctionType:
        outer = function.__globals__
        if not isinstance(self._made.get(id(outer), (None, None))[1], Namespace):
            self._keep(outer, Namespace(outer, self)).update(
                __name__=outer.get("__name__"),
                __package__=outer.get("__package__"),
                __builtins__=self._builtins,
            )
        cells = function.__closure__ or ()
        new = [cell for cell in cells if id(cell) not in self._made]
        for cell in new:
            self._keep(cell, types.CellType())
        closure = tuple(map(self.of, cells))
        copy = types.FunctionType(function.__code__, self.of(outer), closure=closure)
        self._keep(function, copy)  # It may be in its own closure.
        for cell in new:
            with contextlib.suppress(ValueError):  # The variable has no value yet.
                self.of(cell).cell_contents = self.of(cell.cell_contents)
        copy.__defaults__ = self.of(function.__defaults__)
        copy.__kwdefaults__ = self.of(function.__kwdefaults__)
        vars(copy).update(vars(function))
        return copy
