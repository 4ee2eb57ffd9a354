"""Times advest beside its peers. Each figure is a median, ± half the range of the rounds."""

import argparse
import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

# The fastest settings found for XLA on a CPU. Without fast maths it does not vectorise the sums.
XLA_CPU_FLAGS = (
    "--xla_cpu_enable_fast_math=true --xla_cpu_fast_math_honor_nans=true"
    " --xla_cpu_fast_math_honor_infs=true --xla_cpu_prefer_vector_width=512"
    " --xla_cpu_multi_thread_eigen=false"
)
PARTS = tuple(
    "features releases studies scaling ranks fit wide network ceilings peers python".split()
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--advest", type=Path, required=True, help="the program")
    parser.add_argument("--baseline", type=Path, help="an earlier build, to time beside it")
    parser.add_argument("--floor", type=Path, help="bench/floor.cpp, built for this machine")
    parser.add_argument("--product", type=Path, help="bench/product.cpp, likewise")
    parser.add_argument("--library", type=Path, help="bench/library.cpp, likewise")
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS)
    )
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--json", type=Path, help="write every round's figures here")
    parser.add_argument("--markdown", type=Path, help="write the tables here too")
    parser.add_argument("--append", action="store_true", help="add to what those two files hold")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    processors = frozenset(os.sched_getaffinity(0))
    on_cpu = arguments.backend == "cpu"
    if on_cpu:  # One core each. NumPy and JAX size their thread pools when they are imported.
        os.sched_setaffinity(0, {min(processors)})
        os.environ.setdefault("XLA_FLAGS", XLA_CPU_FLAGS)
    else:  # On a card JAX would otherwise round its factors to TF32, which advest never does.
        os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = "highest"
    os.environ["JAX_PLATFORMS"] = arguments.backend
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # advest shares the card.

    from bench import features, measures, network, releases, studies, wide
    from bench.command import Advest
    from bench.record import Record
    from bench.report import Table
    from bench.workload import WORKLOADS

    advest = Advest(arguments.advest, arguments.backend, processors)
    hardware = advest.time(WORKLOADS[0].study("newton"), 1).hardware
    record = Record(hardware, arguments.json, arguments.markdown, append=arguments.append)
    print(f"On {hardware}. Medians of {arguments.rounds} rounds, ± half their range.\n", flush=True)
    rounds = arguments.rounds
    plugins = on_cpu or importlib.util.find_spec("jax_plugins") is not None
    with_jax = plugins and importlib.util.find_spec("jax") is not None
    if not with_jax:
        print(
            f"JAX for {arguments.backend} is not installed, so it is left out.\n", file=sys.stderr
        )

    def many_features() -> Iterator[Table]:
        yield from wide.many_features(advest, arguments.product, rounds)
        yield from wide.accumulators(advest, rounds)

    def ceilings() -> list[Table]:
        try:
            return measures.gpu_ceilings(advest, rounds)
        except (FileNotFoundError, subprocess.CalledProcessError):
            print(
                "No instruction counts: they need cuobjdump and a build with CUDA.\n",
                file=sys.stderr,
            )
            return []

    def python() -> list[Table]:
        from bench import python_models  # It needs the package, which a GPU's machine lacks.

        return python_models.against_optimagic(rounds)

    parts: dict[str, Callable[[], Iterable[Table]]] = {
        "scaling": lambda: measures.one_huge_fit(advest, rounds),
        "network": lambda: network.batched_fits(advest, rounds, record, with_jax=with_jax),
        "ceilings": ceilings,
        "peers": lambda: measures.against_peers(advest, rounds, record, with_jax=with_jax),
    }
    if on_cpu:
        baseline = arguments.baseline and Advest(arguments.baseline, "cpu", processors)
        if baseline:
            parts["releases"] = lambda: releases.against_baseline(advest, baseline, rounds, record)
        parts |= {
            "features": lambda: features.every_feature(advest, arguments.library, rounds, record),
            "studies": lambda: studies.against_baseline(advest, baseline, rounds),
            "scaling": lambda: measures.cpu_scaling(advest, arguments.floor, rounds),
            "ranks": lambda: measures.two_ranks(advest, rounds) if shutil.which("mpirun") else [],
            "fit": lambda: measures.single_fits(advest, rounds),
            "wide": many_features,
            "python": python,
        }
    for name in PARTS:
        if name in arguments.only and name in parts:
            with record.surviving(name):
                record.keep(parts[name]())
    if record.failures:
        raise SystemExit(f"These failed: {'; '.join(record.failures)}")


if __name__ == "__main__":
    main()
