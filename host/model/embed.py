"""Writes a C++ table of every header that compiling a model needs, so the program carries them.

usage: embed.py ROOT OUTPUT DEPFILE COMPILER...
"""

import hashlib
import re
import subprocess
import sys
from pathlib import Path


def xsimd_folder(compiler: list[str]) -> Path:
    command = [*compiler, "-E", "-x", "c++", "-"]
    text = subprocess.check_output(command, input="#include <xsimd/xsimd.hpp>", text=True)
    return Path(re.findall(r'"(.*)/xsimd\.hpp"', text)[0])


def main(root: Path, output: Path, depfile: Path, compiler: list[str]) -> None:
    folders = {
        "advest": root / "host/advest",
        "advest/host/types": root / "host/types",
        "advest/engine": root / "engine",
        "advest/kernels": root / "kernels",
        "xsimd": xsimd_folder(compiler),
    }
    headers = {
        f"{prefix}/{path.relative_to(folder)}": path
        for prefix, folder in folders.items()
        for path in sorted(folder.rglob("*"))
        if path.suffix in {".hpp", ".cuh"}
    }
    rows = "".join(
        f'{{"{name}", R"embedded({path.read_text(encoding="utf-8")})embedded"}},\n'
        for name, path in headers.items()
    )
    output.write_text(
        '#include "host/model/cache.hpp"\n'
        "namespace advest {\n"
        f"static const EmbeddedHeader header_table[] = {{{rows}}};\n"
        "std::span<const EmbeddedHeader> embedded_headers() { return header_table; }\n"
        "std::string_view embedded_headers_digest() {\n"
        f'  return "{hashlib.sha256(rows.encode()).hexdigest()[:32]}";\n'
        "}\n}\n",
        encoding="utf-8",
    )
    paths = " ".join(str(path).replace(" ", r"\ ") for path in headers.values())
    depfile.write_text(f"{output}: {paths}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
