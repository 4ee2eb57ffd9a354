"""Sums by matrix products: their rate with many features, and beside sums in registers."""

import subprocess
from collections.abc import Callable
from pathlib import Path

from bench.command import Advest
from bench.report import Figure, Table, interleave
from bench.studies import STUDIES
from bench.workload import exactly


def location_study(header: Path, size: int, n: int, keys: str) -> str:
    means = ", ".join(f"m{i + 1} = 1" for i in range(size))
    return (
        f'n = {n}\n[truth]\nmodel = "{header}"\nparameters = {{ {means} }}\n'
        f'[estimator]\nmodel = "{header}"\nmethod = "age"\nfeatures = "quadratic"\n{keys}\n'
    )


def many_features(advest: Advest, product: Path, rounds: int) -> list[Table]:
    from bench.peers.jax_wide import WidePass

    header = Path(__file__).parent.parent / "examples/models/location_20.hpp"

    def ours() -> float:
        """All but three of descent's passes are gradient passes. Draws and the solver count too."""
        seconds, passes = advest.time_passes(
            location_study(header, 20, 5000, 'solver = "descent"\nsteps = 20'), 1
        )
        return 1e9 * seconds / (passes * 55_000)

    measures: dict[str, Callable[[], float]] = {
        "advest's gradient pass": ours,
        "a whole symmetric product alone": lambda: float(subprocess.check_output([product])),
        "JAX's gradient pass": WidePass(20, 5000, 10).nanoseconds,
    }
    figures = interleave(measures, rounds)
    base = figures["advest's gradient pass"]
    rows: dict[str, dict[str, Figure | str]] = {
        name: {"ns a sample": value, "advest's rate against it": value / base}
        for name, value in figures.items()
    }
    return [Table("With 231 features", rows)]


def accumulators(advest: Advest, rounds: int) -> list[Table]:
    table = Table("Exact fits a second, at n = 1000")
    for name in ("gaussian2, newton, λ = 10", "normal", "g-and-k"):
        measures = {
            "registers": advest.timer(exactly(STUDIES[name])),
            "products": advest.timer(f'{STUDIES[name]}\npath = "wide"'),
        }
        figures = interleave(measures, rounds)
        table.rows[name] = {**figures, "ratio": figures["registers"] / figures["products"]}
    return [table]
