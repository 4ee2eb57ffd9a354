"""Each folder includes only those that come before it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from conftest import ROOT

# Folders on one line may not include each other.
ORDER = [
    ["engine/math"],
    ["engine/model"],
    ["engine/features"],
    ["engine/pass"],
    ["engine/solve"],
    ["engine/adapted"],
    ["kernels"],
    ["kernels/cpu", "kernels/cuda"],
    ["host/types"],
    ["host/base"],
    ["host/data"],
    ["host/model"],
    ["host/request"],
    ["host/run"],
    ["host/check"],
    ["host/fit"],
    ["host/study"],
    ["host/advest"],
    ["host/report"],
    ["host/cli", "host/python"],
]
RANKS = {folder: rank for rank, folders in enumerate(ORDER) for folder in folders}
SUFFIXES = {".hpp", ".cpp", ".cuh", ".cu", ".h", ".in"}


def offences(root: Path, top: str) -> Iterator[str]:
    for path in sorted((root / top).rglob("*")):
        if path.suffix not in SUFFIXES:
            continue
        name = path.relative_to(root)
        own = str(name.parent)
        if own not in RANKS:
            yield f"{name} is in a folder that has no place in the order"
            continue
        for included in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.M):
            # The compiler looks beside the file, and then in these two folders.
            places = [start / included for start in (path.parent, root, root / "host")]
            found = next((place for place in places if place.is_file()), None)
            other = os.path.relpath(found.parent, root) if found else own
            if other != own and RANKS.get(other, len(ORDER)) >= RANKS[own]:
                yield f"{name} includes {included}, from {other}"


@pytest.mark.parametrize("top", ["engine", "kernels", "host"])
def test_no_include_runs_against_the_order(top: str) -> None:
    found = list(offences(ROOT, top))
    assert not found, "\n".join(found)


def test_each_way_of_breaking_the_order_is_found(tmp_path: Path) -> None:
    files = {
        "host/advest/api.hpp": '#include "host/base/a.hpp"\n#include <vector>',
        "host/base/a.hpp": "#include <advest/api.hpp>",
        "host/cli/b.hpp": '#include "../python/c.hpp"',
        "host/new/d.hpp": "",
        "host/python/c.hpp": '#include "host/cli/b.hpp"',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert [line.split()[0] for line in offences(tmp_path, "host")] == list(files)[1:]
