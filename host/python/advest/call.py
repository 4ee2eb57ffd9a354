"""Passes keywords to the compiled library, and calls it while Python stays free to take Ctrl-C."""

from __future__ import annotations

import difflib
import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

from advest import _core
from advest.frames import as_source
from advest.progress import Display

if TYPE_CHECKING:
    from advest.black_boxes import Server

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")


class UnknownKeywordError(TypeError, ValueError):
    """It is a TypeError, as for any function, and a ValueError, as is all bad input."""


def with_options(function: Function) -> Function:
    """Shows the options that `**options` stands for in the function's signature and its help."""
    signature = inspect.signature(function)
    *parameters, _ = signature.parameters.values()
    text = f"{inspect.getdoc(function)}\n\nOptions:\n"
    for name, default, description, _ in _core.Call(function.__name__, False).keywords():
        if name not in signature.parameters:
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, kind, default=default))
            text += f"    {name}: {description}\n"
    vars(function)["__signature__"] = signature.replace(parameters=parameters)
    function.__doc__ = text
    return function


@functools.cache
def keywords_of(function: str) -> dict[str, tuple[int, bool]]:
    """Each keyword's position, and whether it takes a table."""
    keywords = _core.Call(function, False).keywords()
    return {name: (i, takes_table) for i, (name, *_, takes_table) in enumerate(keywords)}


def as_plain(value: Any) -> Any:
    """The value with Python's own types in place of paths, ranges and NumPy's types."""
    if hasattr(value, "items"):
        return {key: as_plain(each) for key, each in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [as_plain(each) for each in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def as_number(name: object, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be one number, not {value!r}") from None


def as_argument(value: Any) -> object:
    value = as_plain(value)
    if isinstance(value, dict):  # It may have been the `params` of an earlier fit.
        return [(str(name), as_number(name, number)) for name, number in value.items()]
    if isinstance(value, list):
        return [str(item) for item in value]
    return value if isinstance(value, int | float) else str(value)


def refuse_executor(executor: object) -> None:
    if executor is not None:
        raise ValueError("executor needs a model written in Python; any other runs on `threads`")


class Call:
    """One call of the library. Its messages go to sys.stderr."""

    def __init__(self, function: str, progress: bool | None = False) -> None:
        if progress is None:
            progress = sys.stderr.isatty() or "ipykernel" in sys.modules
        self.core = _core.Call(function, bool(progress))
        self.queue = _core.BlackBoxes()
        self._function, self._display = function, Display(bool(progress))
        self._arguments: dict[str, object] = {}  # This keeps any table alive.

    def set(self, options: Mapping[str, object]) -> None:
        known = keywords_of(self._function)
        for typed, value in options.items():
            name = "lambda_" if typed == "lambda" else typed
            if name not in known:
                advice = "".join(
                    f"; did you mean {n}?" for n in difflib.get_close_matches(name, known, 1)
                )
                raise UnknownKeywordError(f"{self._function}() has no keyword {name}{advice}")
            if value is not None and value is not False:
                position, takes_table = known[name]
                self._arguments[name] = as_source(value) if takes_table else as_argument(value)
                self.core.set(position, self._arguments[name])

    def run(self, work: Callable[[_core.Call], Result], server: Server | None = None) -> Result:
        """Does `work` in another thread, while this one runs any black box and takes Ctrl-C."""

        def show_progress() -> None:
            if self._display.is_due():
                self._display.show(self.core.take_messages(), server.call_count if server else 0)

        try:
            with ThreadPoolExecutor(1) as executor:
                try:
                    result = executor.submit(work, self.core)
                    result.add_done_callback(lambda _: self.queue.wake())
                    while not result.done():
                        request = self.queue.take(0.1)
                        if server:
                            server.serve(request, show_progress)
                        show_progress()
                except BaseException:
                    self.core.stop()
                    self.queue.shut()
                    if server:
                        server.cancel()
                    raise
        finally:
            self._display.show(self.core.take_messages())
        return result.result()
