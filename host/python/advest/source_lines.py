"""Finds the line of the user's code that an exception came from."""

from __future__ import annotations

import linecache
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path

LIBRARIES = {"advest", "numpy", "scipy", "pandas", "numba", "jax", "torch"} | set(
    sys.stdlib_module_names
)


def is_library(module_name: object) -> bool:
    return str(module_name).partition(".")[0] in LIBRARIES


@dataclass(frozen=True)
class SourceLine:
    file: str
    line: int
    code: str

    def __str__(self) -> str:
        place = f"line {self.line} of {Path(self.file).name}"
        return f"{place}, `{self.code}`" if self.code else place


def line_of(error: BaseException) -> SourceLine | None:
    """The innermost one. Of an installed package it is the outermost, if that is all there is."""
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not is_library(frame.f_globals.get("__name__"))
    ]
    own = [place for place in places if "-packages" not in place[0]] or places[:1]
    return SourceLine(*own[-1], linecache.getline(*own[-1]).strip()) if own else None
