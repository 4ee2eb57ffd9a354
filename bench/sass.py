"""Reads the fused kernels' sm_90 machine code: their spills, and the length of their hot loops."""

import importlib.util
import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SAMPLES_PER_ROUND = 4
# An H100 SXM: 132 multiprocessors, each issuing 4 warp instructions a cycle, at 1.98 GHz.
H100_WARP_INSTRUCTIONS_PER_SECOND = 132 * 4 * 1.98e9
H100_INSTRUCTIONS_PER_SECOND = 32 * H100_WARP_INSTRUCTIONS_PER_SECOND

Code = dict[int, str]


def cuobjdump(*arguments: str | Path) -> str:
    """Runs the toolkit's copy, or the one that pip installed."""
    package = importlib.util.find_spec("nvidia")
    roots = package.submodule_search_locations if package else None
    folders = [str(folder) for root in roots or [] for folder in Path(root).glob("*/bin")]
    environment = {**os.environ, "PATH": os.pathsep.join([os.environ["PATH"], *folders])}
    command = ["cuobjdump", *arguments]
    return subprocess.run(command, env=environment, check=True, capture_output=True).stdout.decode()


@dataclass(frozen=True)
class Function:
    """One that a fused kernel calls. It lies within the kernel's code."""

    kernel: str
    name: str
    addresses: range
    spills: int  # Instructions that spill a register or fill it again.


@cache
def quick_functions(program: Path) -> list[Function]:
    """Those of the built-in models' kernels, but for the flow's. Each kernel is listed too."""
    # A build may have machine code for several cards.
    elf = cuobjdump("--dump-elf", "--gpu-architecture", "sm_90", program)
    symbols = re.findall(
        r"(\w+) +(0x\w+) +FUNC .* \$?(\w*fit_replications\w*5GAndK\w*)\$?(\w*)$", elf, re.MULTILINE
    )
    functions = []
    for begin, size, kernel, name in symbols:
        notes = elf.partition(f"\n.nv.info.{kernel}\n")[2].partition("\n.")[0]
        spills = [int(at, 16) for at in re.findall(r"SpillRefill\W+Offset\W+(\w+)", notes)]
        addresses = range(int(begin, 16), int(begin, 16) + int(size, 16))
        functions.append(Function(kernel, name, addresses, sum(at in addresses for at in spills)))
    return functions


@cache
def kernel_code(program: Path, features: str) -> Code:
    """The single-precision sums of `normal-scale` with these features."""
    kind = ["linear", "quadratic", "abs-quadratic"].index(features)
    pattern = rf"sum_in_registers\w*11NormalScaleELNS_8FeaturesE{kind}EEEf"
    (function,) = (each for each in quick_functions(program) if re.search(pattern, each.name))
    text = cuobjdump(
        "--dump-sass", "--gpu-architecture", "sm_90", "--function", function.kernel, program
    )
    lines = re.findall(r"/\*([0-9a-f]{4,})\*/\s+(.*?) *;", text)
    return {int(at, 16): op for at, op in lines if int(at, 16) in function.addresses}


def branch_target(instruction: str) -> int | None:
    found = re.search(r"\bBRA\b.*0x([0-9a-f]+)", instruction)
    return int(found[1], 16) if found else None


def rounds(code: Code, at: int, end: int) -> Iterator[list[str]]:
    """Every way from `at` to the branch that closes the loop at `end`."""
    path = []
    while at <= end:
        path.append(code[at])
        target = branch_target(code[at])
        if target is not None and at < target <= end:
            yield from (path + rest for rest in rounds(code, target, end))
            if not re.match(r"@|BRA !?U?P", code[at]):
                return
        at += 16
    yield path


def count(path: list[str], opcode: str) -> int:
    return sum(opcode in instruction for instruction in path)


@dataclass(frozen=True)
class HotLoop:
    """Instructions a generated sample, away from the sample's ragged end."""

    stored: float  # With latents in shared memory.
    drawn: float  # With latents drawn again.


def hot_loops(program: Path, features: str) -> dict[str, HotLoop]:
    """For a loss with one exponential and one division a sample: AGE with KL, or f-GAN with JS."""
    code = kernel_code(program, features)
    loops = []
    for end, instruction in code.items():
        begin = branch_target(instruction)
        if begin is None or begin >= end:
            continue
        body = [code[at] for at in range(begin, end, 16)]
        # The innermost loops that both draw and weigh.
        if not count(body, "MUFU.SIN") or not count(body, "MUFU.EX2") or count(body, "SHFL"):
            continue
        paths = [
            path
            for path in rounds(code, begin, end)
            if count(path, "MUFU.EX2") == count(path, "MUFU.RCP") == SAMPLES_PER_ROUND
        ]
        stored, drawn = (
            min(len(path) for path in paths if bool(count(path, "MUFU.SIN")) == draws)
            for draws in (False, True)
        )
        loops.append(HotLoop(stored / SAMPLES_PER_ROUND, drawn / SAMPLES_PER_ROUND))
    by_length = sorted(loops, key=lambda loop: loop.stored)
    return dict(zip(("gradient", "variance", "jacobian"), by_length, strict=True))
