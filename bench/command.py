"""Runs the advest command on a workload, as a user would."""

import csv
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.draws import Floats
from bench.workload import Solver, Workload


@dataclass(frozen=True)
class Timing:
    replications: int
    seconds: float  # Drawing and fitting.
    wall_seconds: float
    hardware: str

    @property
    def rate(self) -> float:
        return self.replications / self.seconds


@dataclass(frozen=True)
class Advest:
    program: Path
    backend: str
    processors: frozenset[int]  # That this process could use before it was pinned to one.

    def time(self, study: str, count: int, threads: int = 1) -> Timing:
        return self.run(study, count, threads)[0]

    def timer(self, study: str, count: int = 8) -> Callable[[], float]:
        """Measures fits a second on `count` fits or, on a CPU, on enough to last half a second."""
        if self.backend == "cpu":
            for seconds in (0.1, 0.5):
                count = max(count, int(seconds * self.time(study, count).rate))
        return lambda: self.time(study, count).rate

    def time_passes(self, study: str, count: int) -> tuple[float, int]:
        """The seconds of drawing and fitting, and the passes that all the fits made."""
        timing, table = self.run(study, count)
        return timing.seconds, sum(int(row["passes"]) for row in csv.DictReader(table.splitlines()))

    def fits(self, workload: Workload, solver: Solver, count: int) -> Floats:
        """A row for each replication of seed 1: the estimates, and then their errors."""
        names = workload.parameters
        columns = [*names, *(f"{name}_se" for name in names)]
        _, table = self.run(workload.study(solver), count)
        rows = csv.DictReader(table.splitlines())
        return np.array([[float(row[c] or "nan") for c in columns] for row in rows])

    def run(self, study: str, count: int, threads: int = 1, ranks: int = 1) -> tuple[Timing, str]:
        """Also returns the text of replications.csv."""
        with tempfile.TemporaryDirectory() as name:
            path, out = Path(name) / "study.toml", Path(name) / "out"
            path.write_text(study)
            words = [
                "run",
                path,
                f"--out={out}",
                f"--backend={self.backend}",
                f"--replications={count}",
            ]
            _, wall_seconds = self.call(*words, f"--threads={threads}", cores=threads, ranks=ranks)
            run = json.loads((out / "run.json").read_text())
            hardware = f"{run['device']} ({run['instruction_set']})"
            timing = Timing(count, run["seconds"], wall_seconds, hardware)
            return timing, (out / "replications.csv").read_text()

    def call(self, *words: object, cores: int = 1, ranks: int = 1) -> tuple[str, float]:
        """What a command prints, and the seconds from its start to its end."""
        launcher = ["mpirun", "--allow-run-as-root", "-n", ranks] if ranks > 1 else []
        command = [str(word) for word in (*launcher, self.program, *words)]
        pinned = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(self.processors)[: cores * ranks])
        began = time.perf_counter()
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        wall_seconds = time.perf_counter() - began
        os.sched_setaffinity(0, pinned)
        if result.returncode != 0:
            raise SystemExit(result.stderr)
        return result.stdout, wall_seconds
