"""Runs clang-tidy on C++ files: tidy.py FILE... -- CLANG-TIDY FLAG...

Most of its time goes on the headers that files share, so they are checked in groups: the build's
unity groups, and then each folder's other files. A group's text is joined, since some checks pass
over a file that is included. A file with a finding is checked again alone, and only that counts.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build")


def groups_of(files: list[Path]) -> list[list[Path]]:
    left = {file.resolve(): file for file in files}
    groups = []
    for unit in sorted(set(re.findall(r"\S+-unity\d+\.cpp\b(?!\.)", read(BUILD / "build.ninja")))):
        names = re.findall(r"<(.*)>", read(BUILD / unit))
        paths = [(BUILD / name).resolve() for name in names]
        groups.append([left.pop(path) for path in paths if path in left])
    others: dict[Path, list[Path]] = {}
    for file in left.values():
        # Programs would clash, and so would a file that includes other sources.
        is_alone = re.search(r'\bmain\(|LLVMFuzzer|WITH_MAIN|#include ".*\.(cpp|cu)"', read(file))
        others.setdefault(file if is_alone else file.parent, []).append(file)
    return sorted(filter(None, [*groups, *others.values()]), key=len, reverse=True)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def findings(file: Path, command: list[str]) -> str:
    ran = subprocess.run(
        [command[0], "--quiet", file, "--", *command[1:]],
        capture_output=True,
        text=True,
        check=False,
    )
    return "" if ran.returncode == 0 else f"{file} failed:\n{ran.stdout}{ran.stderr}"


def suspects(group: list[Path], command: list[str]) -> list[Path]:
    """Those of a group that may have findings. Joining them can make false ones."""
    joined = BUILD / "tidy" / "-".join(group[0].parts)
    joined.parent.mkdir(exist_ok=True)
    joined.write_text("".join(map(read, group)), encoding="utf-8")
    found = findings(joined, command + sorted({f"-iquote{file.parent}" for file in group}))
    if not found:
        return []
    places = re.findall(r"^(.*):(\d+):\d+: error: ", found, re.MULTILINE)
    if "clang-diagnostic-error" in found or {Path(name).name for name, _ in places} != {
        joined.name
    }:
        return group
    owners = [file for file in group for _ in range(read(file).count("\n"))]
    return sorted({owners[int(line) - 1] for _, line in places})


def check(group: list[Path], command: list[str]) -> str:
    files = suspects(group, command) if len(group) > 1 else group
    return "".join(findings(file, command) for file in files)


def main() -> int:
    divide = sys.argv.index("--")
    files, command = list(map(Path, sys.argv[1:divide])), sys.argv[divide + 1 :]
    status = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for found in filter(None, pool.map(lambda group: check(group, command), groups_of(files))):
            print(found, flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
