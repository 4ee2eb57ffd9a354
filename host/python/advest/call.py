"""Passes keywords to the compiled library, and calls it while Python stays free to take Ctrl-C."""

from __future__ import annotations

import difflib
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from advest import _core
from advest.frames import as_source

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


def as_plain(value: Any) -> Any:
    """The value with Python's own types in place of paths, ranges and NumPy's types."""
    if hasattr(value, "items"):
        return {key: as_plain(each) for key, each in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [as_plain(each) for each in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def as_argument(value: Any) -> object:
    value = as_plain(value)
    if isinstance(value, dict):  # It may have been the `params` of an earlier fit.
        return [(str(name), float(number)) for name, number in value.items()]
    if isinstance(value, list):
        return [str(item) for item in value]
    return value if isinstance(value, int | float) else str(value)


def call(
    function: str,
    options: Mapping[str, object],
    progress: bool | None,
    work: Callable[[_core.Call], Result],
) -> Result:
    """Sets the options, and then does `work` in another thread. Messages go to sys.stderr."""
    if progress is None:
        progress = sys.stderr.isatty() or "ipykernel" in sys.modules
    core = _core.Call(function, bool(progress))
    keywords = core.keywords()
    known = [name for name, *_ in keywords]
    arguments = {}  # This keeps any table alive until the work is done.
    for typed, value in options.items():
        name = "lambda_" if typed == "lambda" else typed
        if name not in known:
            advice = "".join(
                f"; did you mean {n}?" for n in difflib.get_close_matches(name, known, 1)
            )
            raise UnknownKeywordError(f"{function}() has no keyword {name}{advice}")
        if value is not None and value is not False:
            position = known.index(name)
            *_, takes_table = keywords[position]
            arguments[name] = as_source(value) if takes_table else as_argument(value)
            core.set(position, arguments[name])

    def pass_on_messages() -> None:
        print(core.take_messages(), end="", file=sys.stderr, flush=True)

    with ThreadPoolExecutor(1) as executor:
        try:
            result = executor.submit(work, core)
            while not wait([result], timeout=0.1).done:
                pass_on_messages()
        finally:
            core.stop()
    pass_on_messages()
    return result.result()
