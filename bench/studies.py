"""Studies at n = 1000, with compression and without it, beside an earlier build."""

from collections.abc import Mapping
from pathlib import Path

from bench.command import Advest
from bench.report import Table, interleave
from bench.workload import G_AND_K, Workload, exactly, inline_table


def by_age(model: str | Path, parameters: Mapping[str, float]) -> str:
    """AGE with soft steps, by newton, at lambda = 10."""
    return (
        f'n = 1000\n[truth]\nmodel = "{model}"\nparameters = {inline_table(parameters)}\n'
        f'[estimator]\nmodel = "{model}"\nmethod = "age"\n'
    )


STUDIES = {
    "normal": by_age("normal", {"mean": 1, "sd": 2}),
    "logistic": by_age("logistic", {"location": 1, "scale": 2}),
    "gev": by_age("gev", {"location": 0, "scale": 1, "shape": 0.2}),
    "g-and-k": by_age("g-and-k", G_AND_K),
    "Weibull, a header": by_age(
        Path(__file__).with_name("weibull.hpp"), {"scale": 2, "shape": 1.5}
    ),
    "normal-2d, two latents": by_age("normal-2d", {"mean": 1, "sd": 2}),
    "gaussian2, newton, λ = 10": Workload("gaussian2", 1000, 10).study("newton"),
    "gaussian2, newton, λ = 1000": Workload("gaussian2", 1000, 1000).study("newton"),
    "gaussian2, descent, λ = 10": Workload("gaussian2", 1000, 10).study("descent"),
    "gaussian2, descent, λ = 1000": Workload("gaussian2", 1000, 1000).study("descent"),
}


def against_baseline(advest: Advest, baseline: Advest | None, rounds: int) -> list[Table]:
    table = Table("Fits a second, at n = 1000")
    for name, study in STUDIES.items():
        measures = {"auto": advest.timer(study), "exact": advest.timer(exactly(study))}
        if baseline:
            measures["baseline"] = baseline.timer(study)
        figures = interleave(measures, rounds)
        row = table.rows[name] = dict(figures)
        if baseline:
            for path in ("auto", "exact"):
                row[f"{path} against baseline"] = figures[path] / figures["baseline"]
    return [table]
