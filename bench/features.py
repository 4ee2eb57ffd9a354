"""Each feature through each interface, on a small and a large input, beside a peer or a floor.

Every cell is a process of its own, so that its peak memory is known. The command is timed from
outside. Any other program gets the path of a request in JSON, which holds

    action      "fit", "read" (a fit that takes the file's path, not a table) or "theory"
    model       a built-in model's name, or a header's path
    file        the data in CSV, or the study
    outcome, covariates, options    of a fit: two lists of columns, and `cluster` or `bootstrap`
    rounds      how many calls to time, after one that warms up

and prints {"seconds": [...], "estimates": [...]}.
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bench.command import Advest
from bench.record import Record
from bench.report import Figure, Table
from bench.samples import EXAMPLES, Example
from bench.workload import Workload

Request = dict[str, Any]
IN_PYTHON = (sys.executable, "-m", "bench.in_python")
IN_R = Path(__file__).with_name("in_r.R")


@dataclass(frozen=True)
class Feature:
    name: str
    action: str
    size: int  # Of the small input. The large one has ten times as many.
    unit: str
    peer: str  # A key of PEERS in in_python.py.
    example: Example = EXAMPLES["g-and-k"]
    options: Mapping[str, str] = field(default_factory=dict)
    gap_max: float = 6  # Between the peer's estimates and ours, in our standard errors.


REGRESSION, CLUSTERED = EXAMPLES["regression"], {"cluster": "group"}
FEATURES = (
    Feature("One outcome", "fit", 10_000, "rows", "optimagic"),
    Feature("Covariates", "fit", 3000, "rows", "JAX", REGRESSION, gap_max=0.5),
    Feature("Several outcomes", "fit", 2000, "rows", "optimagic", EXAMPLES["panel"]),
    Feature("Jumps", "fit", 4000, "rows", "optimagic", EXAMPLES["probit"]),
    Feature("A series", "fit", 2500, "periods", "optimagic", EXAMPLES["garch"]),
    Feature("Clusters", "fit", 3000, "rows", "JAX", REGRESSION, CLUSTERED, gap_max=0.5),
    Feature("The bootstrap", "fit", 20, "resamples", "JAX", REGRESSION, gap_max=0.5),
    Feature("Theory", "theory", 10, "cells", "SciPy"),
    Feature("A report", "report", 10_000, "fits", "floor: pandas reads the fits"),
    Feature("Reading data", "read", 50_000, "rows", "pandas, then advest", EXAMPLES["normal"]),
)


def prepare(advest: Advest, feature: Feature, size: int, folder: Path) -> Request:
    """Writes the input."""
    example, options = feature.example, dict[str, Any](feature.options)
    file = folder / f"{feature.action}-{size}"
    if feature.action in ("theory", "report"):
        study = Workload("gaussian2", 100, 1).study("newton")
        # Both sizes span the same range, since a cell with a large lambda takes longer.
        lambdas = [1 + 10 * i / size for i in range(size)] if feature.action == "theory" else 1
        file = file.with_suffix(".toml")
        file.write_text(study.replace("lambda = 1", f"lambda = {lambdas}"))
        if feature.action == "report":
            advest.call("run", file, f"--out={folder / file.stem}", f"--replications={size}")
            file = folder / file.stem
    else:
        if feature.unit == "resamples":
            options["bootstrap"], size = size, 1000
        others = 9 if feature.action == "read" else 0
        example.write(advest, size, file, other_columns=others, groups="cluster" in options)
    columns = {"outcome": example.outcomes, "covariates": example.covariates}
    return columns | {
        "action": feature.action,
        "model": str(example.model),
        "file": str(file),
        "options": options,
    }


def run(command: Sequence[object]) -> tuple[str, float, float]:
    """What it prints, its seconds, and its peak memory in MiB. Linux starts a child's peak at its
    parent's size, so GNU time stands between."""
    began = time.perf_counter()
    words = [str(word) for word in ("time", "--format=%M", *command)]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - began
    if result.returncode != 0:
        raise SystemExit(result.stderr + result.stdout)
    return result.stdout, seconds, int(result.stderr.split()[-1]) / 1024


def by_command(advest: Advest, request: Request) -> dict[str, Any]:
    words = [request["action"], request["file"]]
    if fits := request["action"] in ("fit", "read"):
        columns = {key: ",".join(request[key]) for key in ("outcome", "covariates") if request[key]}
        options = {"model": request["model"], "threads": 1} | columns | request["options"]
        words = ["fit", request["file"], "--json", *(f"--{k}={v}" for k, v in options.items())]
    runs = [run([advest.program, *words]) for _ in range(1 + request["rounds"])][1:]
    text, _, peak = runs[-1]
    found: dict[str, Any] = {"seconds": [seconds for _, seconds, _ in runs], "peak": peak}
    if fits:
        parameters = json.loads(text)["parameters"]
        found["estimates"] = [each["estimate"] for each in parameters]
        found["errors"] = [each["sandwich_se"] for each in parameters]
    elif request["action"] == "theory":
        found["estimates"] = [float(row["n_variance"]) for row in csv.DictReader(text.splitlines())]
        found["errors"] = [1e-5 * value for value in found["estimates"]]
    return found


def by_program(program: Sequence[object], request: Request) -> dict[str, Any]:
    path = Path(request["file"]).with_name("request.json")
    path.write_text(json.dumps(request))
    text, _, peak = run([*program, path])
    return {**json.loads(text), "peak": peak}


def measure(
    advest: Advest,
    interfaces: Mapping[str, Sequence[object]],
    feature: Feature,
    request: Request,
    record: Record,
) -> dict[str, dict[str, Any]]:
    """A program that fails, or disagrees with the command, is left out."""
    found = {"command": (ours := by_command(advest, request))}
    programs = {} if feature.action == "report" else dict(interfaces)  # Only the command has it.
    for name, program in (programs | {"peer": (*IN_PYTHON, feature.peer)}).items():
        with record.surviving(f"{feature.name} by {name}"):
            theirs = by_program(program, request)
            if "errors" in ours:
                gaps = np.subtract(theirs["estimates"], ours["estimates"]) / ours["errors"]
                if not np.all(abs(gaps) <= (feature.gap_max if name == "peer" else 0.5)):
                    raise SystemExit(f"it has {theirs['estimates']}, not {ours['estimates']}")
            found[name] = theirs
    return found


def every_feature(advest: Advest, library: Path, rounds: int, record: Record) -> Iterator[Table]:
    """Yields its tables again after each feature."""
    interfaces: dict[str, Sequence[object]] = {
        "Python": (*IN_PYTHON, "advest"),
        "R": ("env", f"ADVEST_COMMAND={advest.program}", "Rscript", IN_R),
        "library": (library,),
    }
    times = Table("Milliseconds, on one core")
    growth = Table("The large input: its time over the small one's, and its peak memory")
    for feature in FEATURES:
        with record.surviving(feature.name), tempfile.TemporaryDirectory() as folder:
            by_size = []
            for size in (feature.size, 10 * feature.size):
                request = prepare(advest, feature, size, Path(folder)) | {"rounds": rounds}
                found = measure(advest, interfaces, feature, request, record)
                by_size.append({name: Figure(each["seconds"]) for name, each in found.items()})
                row: dict[str, Figure | str] = dict.fromkeys(("command", *interfaces, "peer"), "")
                row |= {name: seconds.times(1000) for name, seconds in by_size[-1].items()}
                times.rows[f"{feature.name}, {size:,} {feature.unit}"] = row
                row["which is"] = feature.peer
            small, large = by_size
            growth.rows[feature.name] = {
                name: f"{large[name] / small[name]}; {each['peak']:,.0f} MiB"
                for name, each in found.items()
                if name in small
            }
        yield from (times, growth)
