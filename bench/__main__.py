"""Times advest beside its peers. Each figure is a median, ± half the range of the rounds."""

import argparse
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

# The fastest settings found for XLA on a CPU. Without fast maths it does not vectorise the sums.
XLA_CPU_FLAGS = (
    "--xla_cpu_enable_fast_math=true --xla_cpu_fast_math_honor_nans=true"
    " --xla_cpu_fast_math_honor_infs=true --xla_cpu_prefer_vector_width=512"
    " --xla_cpu_multi_thread_eigen=false"
)
PARTS = ("studies", "scaling", "ranks", "fit", "wide", "network", "ceilings", "peers", "python")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--advest", type=Path, required=True, help="the program")
    parser.add_argument("--baseline", type=Path, help="an earlier build, to time beside it")
    parser.add_argument("--floor", type=Path, help="bench/floor.cpp, built for this machine")
    parser.add_argument("--product", type=Path, help="bench/product.cpp, likewise")
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS)
    )
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--json", type=Path, help="write every round's figures here")
    parser.add_argument("--markdown", type=Path, help="write the tables here too")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    processors = frozenset(os.sched_getaffinity(0))
    on_cpu = arguments.backend == "cpu"
    if on_cpu:  # One core each. NumPy and JAX size their thread pools when they are imported.
        os.sched_setaffinity(0, {min(processors)})
        os.environ.setdefault("XLA_FLAGS", XLA_CPU_FLAGS)
    os.environ["JAX_PLATFORMS"] = arguments.backend
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # advest shares the card.

    from bench import measures, network, studies, wide
    from bench.command import Advest
    from bench.report import Table
    from bench.workload import WORKLOADS

    advest = Advest(arguments.advest, arguments.backend, processors)
    hardware = advest.time(WORKLOADS[0].study("newton"), 1).hardware
    tables: list[Table] = []

    def show(new: list[Table]) -> None:
        tables.extend(new)
        print(*(table.markdown() for table in new), sep="\n", flush=True)
        if arguments.markdown:
            arguments.markdown.write_text("\n".join(table.markdown() for table in tables))
        if arguments.json:
            figures = {table.title: table.json() for table in tables}
            arguments.json.write_text(json.dumps({"hardware": hardware, **figures}, indent=1))

    print(f"On {hardware}. Medians of {arguments.rounds} rounds, ± half their range.\n", flush=True)
    rounds = arguments.rounds
    plugins = on_cpu or importlib.util.find_spec("jax_plugins") is not None
    with_jax = plugins and importlib.util.find_spec("jax") is not None
    if not with_jax:
        print(
            f"JAX for {arguments.backend} is not installed, so it is left out.\n", file=sys.stderr
        )
    if "studies" in arguments.only and on_cpu:
        baseline = arguments.baseline and Advest(arguments.baseline, "cpu", processors)
        show(studies.against_baseline(advest, baseline, rounds))
    if "scaling" in arguments.only:
        show(
            measures.cpu_scaling(advest, arguments.floor, rounds)
            if on_cpu
            else measures.one_huge_fit(advest, rounds)
        )
    if "ranks" in arguments.only and on_cpu and shutil.which("mpirun"):
        show(measures.two_ranks(advest, rounds))
    if "fit" in arguments.only and on_cpu:
        show(measures.single_fits(advest, rounds))
    if "wide" in arguments.only and on_cpu:
        show(wide.many_features(advest, arguments.product, rounds))
        show(wide.accumulators(advest, rounds))
    if "network" in arguments.only:
        show(network.batched_fits(advest, rounds, with_jax=with_jax))
    try:
        if "ceilings" in arguments.only:
            show(measures.gpu_ceilings(advest, rounds))
    except (FileNotFoundError, subprocess.CalledProcessError):
        print(
            "No instruction counts: they need cuobjdump and a build with CUDA.\n", file=sys.stderr
        )
    if "peers" in arguments.only:
        show(measures.against_peers(advest, rounds, with_jax=with_jax))
    if "python" in arguments.only and on_cpu:
        from bench import python_models

        show(python_models.against_optimagic(rounds))


if __name__ == "__main__":
    main()
