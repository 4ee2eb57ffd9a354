"""Prints the licences of the libraries that are compiled into advest, from the copies installed."""

import argparse
import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

PREFACE = """\
advest is under the MIT licence. This build holds code from the libraries below,
under their own terms. It also holds parts of the compiler's runtime libraries,
which GCC's Runtime Library Exception covers.
"""


def output_of(*command: str | Path, given: str = "") -> str:
    if not shutil.which(command[0]):
        return ""
    return subprocess.run(command, input=given, capture_output=True, text=True, check=False).stdout


def text_of(files: Iterable[Path]) -> str:
    texts = [file.read_text("utf-8", "replace") for file in sorted(files) if file.is_file()]
    return "\n".join(dict.fromkeys(texts))


def locate(header: str, compiler: list[str]) -> Path:
    listing = output_of(*compiler, "-M", "-MG", "-x", "c++", "-", given=f"#include <{header}>\n")
    paths = (path.replace("\\ ", " ") for path in re.findall(r"(?:\\ |\S)+", listing))
    return Path(next((path for path in paths if path.endswith(f"/{header}")), header)).resolve()


def from_conda(file: Path) -> str:
    for prefix in file.parents:
        for record in prefix.glob("conda-meta/*.json"):
            package = json.loads(record.read_text("utf-8"))
            if str(file.relative_to(prefix)) in package["files"]:
                cached = package.get("extracted_package_dir")
                return text_of(Path(cached).glob("info/licenses/**/*")) if cached else ""
    return ""


def from_debian(file: Path) -> str:
    package = output_of("dpkg-query", "--search", file).partition(":")[0]
    text = text_of([Path("/usr/share/doc", package, "copyright")]) if package else ""
    # Debian keeps the commonest licences elsewhere. The GPL covers only its own packaging of these.
    shared = re.findall(r"/usr/share/common-licenses/(?:Apache-2.0|BSD)", text)
    return text + text_of(map(Path, shared))


def from_rpm(file: Path) -> str:
    return text_of(map(Path, output_of("rpm", "-qf", "--licensefiles", file).splitlines()))


def from_package(file: Path) -> str:
    return from_conda(file) or from_debian(file) or from_rpm(file)


def nanobind_notices() -> dict[str, str]:
    files = [Path(file.locate()) for file in importlib.metadata.files("nanobind") or []]
    (robin_map,) = (file for file in files if file.name == "robin_map.h")
    return {
        "nanobind": text_of(file for file in files if file.name == "LICENSE"),
        "robin-map": text_of([robin_map]).partition("#ifndef")[0],
    }


def cuda_notice(toolkit: Path) -> str:
    # NVIDIA's installer writes one agreement, and each of its Python packages has a licence.
    files = [toolkit / "EULA.txt"]
    for part in ("cuda_runtime", "cuda_cccl", "nvtx"):
        for folder in ("*", "../.."):
            files += toolkit.glob(f"{folder}/nvidia_{part}-*.dist-info/**/License.txt")
    return text_of(files) or from_package((toolkit / "bin/nvcc").resolve())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda-toolkit", type=Path)
    parser.add_argument("--nanobind", action="store_true")
    parser.add_argument("--include", default=".")
    parser.add_argument("--headers", nargs="+")
    parser.add_argument("compiler", nargs="+")
    given = parser.parse_args()

    compiler = [*given.compiler, "-std=c++20", f"-I{given.include}"]
    notices = {
        f"The library of <{header}>": from_package(locate(header, compiler))
        for header in given.headers
    }
    if given.nanobind:
        notices |= nanobind_notices()
    if given.cuda_toolkit:
        notices["The CUDA runtime, Thrust, CUB and NVTX"] = cuda_notice(given.cuda_toolkit)

    text = PREFACE
    for name, notice in notices.items():
        # A build for one's own use needs no notices, so it goes on.
        if not notice:
            print(f"{name}: no licence was found, so add it before you distribute", file=sys.stderr)
        text += f"\n{'=' * 80}\n{name}\n\n{notice or 'NO LICENCE WAS FOUND'}\n"
    sys.stdout.buffer.write(text.encode())


if __name__ == "__main__":
    main()
