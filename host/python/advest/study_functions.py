"""The functions of the parameters that a study follows, as the library's threads call them."""

from __future__ import annotations

import contextlib
import hashlib
import inspect
import math
import numbers
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from advest.black_boxes import code_text
from advest.call import Call, as_number
from advest.derived import Theta
from advest.parameters import Layout

Function = Callable[[Theta], Any]


def version_of(function: Function) -> str:
    """It changes with the function's code, and with any plain number that the code names."""
    if not inspect.isfunction(function):
        return type(function).__name__
    outside = inspect.getclosurevars(function)
    values = [
        *outside.nonlocals.values(),
        *outside.globals.values(),
        *(function.__defaults__ or ()),
    ]
    constants = [float(each) for each in values if isinstance(each, numbers.Real)]
    text = repr((code_text(function.__code__), constants))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class StudyFunctions:
    """An exception cannot pass through the library, so it stops the call and is raised after."""

    def __init__(self, call: Call, layouts: Iterable[Layout]) -> None:
        self._call = call
        self._layouts = {tuple(layout.names): layout for layout in layouts}
        self._errors: list[Exception] = []

    def for_library(self, name: str, function: Function) -> Callable[[Any], float]:
        def value_at(named: list[tuple[str, float]]) -> float:
            names, values = zip(*named, strict=True)
            if names not in self._layouts:
                self._layouts[names] = Layout("Theta", dict.fromkeys(names))
            try:
                with np.errstate(all="ignore"):
                    result = function(Theta(self._layouts[names], np.array(values)))
                return as_number(f"derived.{name}", result)
            except Exception as error:
                if all(map(math.isfinite, values)):  # A target that is unknown is NaN.
                    self._errors.append(error)
                    self._call.core.stop()
                return math.nan

        return value_at

    @contextlib.contextmanager
    def raising(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self._errors:
                del self._errors[1:]  # Their tracebacks would keep the library's study alive.
                raise self._errors.pop() from None
