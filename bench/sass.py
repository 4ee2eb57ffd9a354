"""Reads the fused kernels' sm_90 machine code: their spills, and the length of their hot loops."""

import importlib.util
import os
import re
import subprocess
from collections import defaultdict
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
    spills: list[int]  # The instructions that spill a register or fill it again.


@cache
def fused_functions(program: Path) -> list[Function]:
    """Each kernel is listed too, without a name."""
    # A build may have machine code for several cards.
    elf = cuobjdump("--dump-elf", "--gpu-architecture", "sm_90", program)
    spills: dict[str, list[int]] = defaultdict(list)
    symbols = []
    section = ""
    for line in elf.splitlines():
        if line.startswith("."):
            section = line
        elif "SpillRefill" in line:
            spills[section.removeprefix(".nv.info.")].append(int(line.split()[-1], 16))
        elif " FUNC " in line and re.search("(fit|adapt)_replications", line):
            symbols.append(line.split())
    functions = []
    for _, begin, size, *_, symbol in symbols:
        kernel, _, name = symbol.removeprefix("$").partition("$")
        addresses = range(int(begin, 16), int(begin, 16) + int(size, 16))
        functions.append(
            Function(kernel, name, addresses, [at for at in spills[kernel] if at in addresses])
        )
    return functions


def spills_of_kernel(program: Path, model: str) -> dict[str, int]:
    """By function, in the one kernel that simulates tiles or blocks of a model of this type."""
    functions = fused_functions(program)
    (kernel,) = {
        each.kernel for each in functions if re.search(rf"simulate_point\w*{model}", each.name)
    }
    return {
        each.name: len(each.spills) for each in functions if each.kernel == kernel and each.spills
    }


@cache
def kernel_code(program: Path, features: str) -> Code:
    """The single-precision sums of `normal-scale` with these features."""
    kind = ["linear", "quadratic", "abs-quadratic"].index(features)
    pattern = rf"sum_in_registers\w*11NormalScaleELNS_8FeaturesE{kind}EEEf"
    (function,) = (each for each in fused_functions(program) if re.search(pattern, each.name))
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
