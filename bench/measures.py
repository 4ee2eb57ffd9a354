"""What the benchmark measures. Each function returns its tables."""

import platform
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from bench import emulated, sass
from bench.command import Advest
from bench.draws import Floats, samples
from bench.peers.numpy_peer import NumpyPeer
from bench.record import Record
from bench.report import Figure, Table, interleave
from bench.workload import WORKLOADS, Solver, Workload, exactly

SOLVERS: tuple[Solver, ...] = ("descent", "newton")


class Peer(Protocol):
    def rate(self) -> float: ...
    def fit(self, x: Floats, z: Floats) -> Floats: ...


def replications(advest: Advest, workload: Workload, solver: Solver) -> int:
    """Up to a second's work for advest, without compression."""
    budget = (4e6 if solver == "descent" else 6e7) / len(workload.parameters) ** 2
    count = int(budget / (workload.n + workload.m))
    # On a GPU, enough to fill the card several times, but not so many that writing them dominates.
    return max(count, 2) if advest.backend == "cpu" else min(max(200 * count, 2112), 400_000)


def rate(advest: Advest, workload: Workload, count: int, threads: int = 1) -> float:
    return advest.time(workload.study("newton"), count, threads).rate


def check_agreement(advest: Advest, workload: Workload, solver: Solver, peer: Peer) -> None:
    """On the same samples, to a hundredth of a standard error."""
    p = len(workload.parameters)
    errors = advest.fits(workload, "newton", 2)[:, p:]
    for replication, ours in enumerate(advest.fits(workload, solver, 2)):
        theirs = peer.fit(*samples(workload, 1, replication))
        gaps = (theirs - ours).reshape(2, p)[: 2 if solver == "newton" else 1]
        if not np.all(np.abs(gaps) <= 0.01 * errors[replication]):
            raise SystemExit(f"{workload}, {solver}: {ours}, but a peer has {theirs}")


def contestants(
    advest: Advest, workload: Workload, solver: Solver, record: Record, *, with_jax: bool
) -> dict[str, Callable[[], float]]:
    """A peer that fails, or disagrees with advest, is left out."""
    count = replications(advest, workload, solver)
    study = workload.study(solver)
    measures = {f"advest {solver}": advest.timer(study, count)}
    if advest.backend == "cpu":
        measures[f"exact {solver}"] = advest.timer(exactly(study), count)

    def add(name: str, peer: Peer) -> None:
        check_agreement(advest, workload, solver, peer)
        measures[f"{name} {solver}"] = peer.rate

    if with_jax:
        with record.surviving(f"JAX's {solver} on {workload}"):
            from bench.peers.jax_peer import JaxPeer  # JAX is optional on a GPU machine.

            add("JAX", JaxPeer(workload, solver, max(count // 4, 2)))
    if solver == "descent" and advest.backend == "cpu" and workload.setting != "g-and-k":
        with record.surviving(f"NumPy on {workload}"):
            add("NumPy", NumpyPeer(workload, max(count // 100, 1)))
    return measures


def against_peers(
    advest: Advest, rounds: int, record: Record, *, with_jax: bool
) -> Iterator[Table]:
    """Yields its tables again after each workload."""
    rates, ratios = Table("Replications a second"), Table("Times as fast as JAX")
    for workload in WORKLOADS:
        with record.surviving(str(workload)):
            measures: dict[str, Callable[[], float]] = {}
            for solver in SOLVERS:
                measures |= contestants(advest, workload, solver, record, with_jax=with_jax)
            figures = interleave(measures, rounds)
            rates.rows[str(workload)] = dict(figures)
            row: dict[str, Figure | str] = {
                name: figure / jax
                for name, figure in figures.items()
                if name.startswith(("advest", "exact"))
                and (jax := figures.get(f"JAX {name.split()[1]}"))
            }
            if row:
                ratios.rows[str(workload)] = row
        yield from (table for table in (rates, ratios) if table.rows)


def samples_per_second(advest: Advest, workload: Workload) -> Callable[[], float]:
    """In exact descent, where all but three passes are gradient passes."""
    count = replications(advest, workload, "descent")
    study = exactly(workload.study("descent"))
    swept = advest.time_passes(study, count)[1] * (workload.n + workload.m)
    return lambda: swept / advest.time(study, count).seconds


def cpu_scaling(advest: Advest, floor: Path, rounds: int) -> list[Table]:
    base, huge = Workload("gaussian2", 1000, 10), Workload("gaussian2", 1000, 50_000)
    tiny = Workload("gaussian2", 100, 1)

    def outside_fitting() -> float:
        timing = advest.time(tiny.study("newton"), 10**6)
        return 1 - timing.seconds / timing.wall_seconds

    figures = interleave(
        {
            "floor": lambda: 1e9 / float(subprocess.check_output([floor])),
            "pass": samples_per_second(advest, base),
            "few": partial(rate, advest, base, 2000),
            "many": partial(rate, advest, base, 20_000),
            "two threads": partial(rate, advest, base, 20_000, 2),
            "m = 5e6": partial(rate, advest, Workload("gaussian2", 1000, 5000), 8),
            "m = 5e7": partial(rate, advest, huge, 8),
            "shared": partial(rate, advest, huge, 8, 2),
            "outside": outside_fitting,
        },
        rounds,
    )
    ones = Figure([1e9] * rounds)
    values = {
        "One gradient pass, ns a sample": ones / figures["pass"],
        "Its floor of 26 multiply-adds, ns": ones / figures["floor"],
        "The pass against its floor": figures["floor"] / figures["pass"],
        "Two threads against one": figures["two threads"] / figures["many"],
        "The same, sharing fits with m = 5e7": figures["shared"] / figures["m = 5e7"],
        "Time for ten times the replications": (figures["few"] / figures["many"]).times(10),
        "Time for ten times m": figures["m = 5e6"] / figures["m = 5e7"],
        "Share of a million small fits spent outside fitting": figures["outside"],
    }
    return [Table("On the CPU", {name: {"measured": value} for name, value in values.items()})]


def two_ranks(advest: Advest, rounds: int) -> list[Table]:
    """By the clock on the wall too, which counts mpirun's start and the writing of results."""
    study = Workload("gaussian2", 1000, 100).study("newton")
    pairs = [
        [advest.run(study, 30_000, ranks=ranks)[0] for ranks in (1, 2)]
        for _ in range(min(rounds, 3))
    ]
    row: dict[str, Figure | str] = {
        "fitting": Figure([one.seconds / two.seconds for one, two in pairs]),
        "whole command": Figure([one.wall_seconds / two.wall_seconds for one, two in pairs]),
    }
    return [Table("Under MPI", {"Two ranks against one, a thread each": row})]


def single_fits(advest: Advest, rounds: int) -> list[Table]:
    """g-and-k, on a sample like a currency's daily returns."""
    cases = {
        "1,866 rows": (1866, []),
        "The same, with 1,000 bootstrap fits": (1866, ["--bootstrap=1000"]),
        "100,000 rows": (10**5, []),
        "1,000,000 rows": (10**6, []),
    }
    table = Table("Seconds for advest fit, on two cores")
    with tempfile.TemporaryDirectory() as folder:

        def seconds(method: str, n: int, options: list[str]) -> Callable[[], float]:
            data = Path(folder) / f"{n}.csv"
            values = "--parameters=a=-8.5e-5,b=1.67e-3,g=0.02,k=0.344"
            data.write_text(advest.call("simulate", "--model=g-and-k", values, f"--n={n}")[0])
            command = ("fit", data, "--model=g-and-k", f"--method={method}", *options)
            return lambda: advest.call(*command, cores=2)[1]

        for name, case in cases.items():
            measures = {method: seconds(method, *case) for method in ("adapted", "age")}
            table.rows[name] = dict(interleave(measures, min(rounds, 3)))
    return [table]


def gpu_ceilings(advest: Advest, rounds: int) -> list[Table]:
    """Calculated from the machine code, and on a GPU also measured."""
    loops = sass.hot_loops(advest.program, "quadratic")
    counts = Table("sm_90 instructions a sample")
    for name, loop in loops.items():
        counts.rows[f"{name} pass"] = {
            "latents in shared memory": Figure([loop.stored]),
            "latents drawn again": Figure([loop.drawn]),
        }
    ceilings = Table("Gradient passes, samples a second")
    for lam, instructions in ((10, loops["gradient"].stored), (1000, loops["gradient"].drawn)):
        workload = Workload("gaussian2", 1000, lam)
        ceiling = sass.H100_INSTRUCTIONS_PER_SECOND / instructions
        row = ceilings.rows[str(workload)] = {"H100 ceiling, calculated": Figure([ceiling])}
        if advest.backend == "cuda":
            measured = interleave({"pass": samples_per_second(advest, workload)}, rounds)["pass"]
            row |= {"measured": measured, "share of the ceiling": measured.times(1 / ceiling)}
    # Only a whole build has the emulator, which counts on x86-64 alone.
    emulator = advest.program.parent.parent / "tests/emulated_advest"
    counts_fits = emulator.exists() and platform.machine() == "x86_64"
    return [counts, ceilings, *([emulated.ceilings(emulator)] if counts_fits else [])]


def one_huge_fit(advest: Advest, rounds: int) -> list[Table]:
    workload = Workload("gaussian2", 1000, 50_000)
    figures = interleave({"measured": partial(rate, advest, workload, 100)}, rounds)
    return [Table("Fits a second, each on the whole card", {str(workload): dict(figures)})]
