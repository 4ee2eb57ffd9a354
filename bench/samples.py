"""Data for single fits, simulated by the command."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.command import Advest
from bench.draws import Floats
from bench.workload import G_AND_K

HEADERS = Path(__file__).parent.parent / "examples/models"


def save(path: Path, names: list[str], columns: Floats) -> None:
    np.savetxt(path, columns, "%.9g", ",", header=",".join(names), comments="")


@dataclass(frozen=True)
class Example:
    model: str | Path
    truth: Mapping[str, float]
    covariate_count: int = 0
    outcomes: tuple[str, ...] = ("y",)

    @property
    def covariates(self) -> list[str]:
        return [f"x{j + 1}" for j in range(self.covariate_count)]

    def write_covariates(self, n: int, path: Path) -> None:
        """In turn they are normal, correlated with the one before, binary and skewed."""
        e = np.random.default_rng(n).standard_normal((self.covariate_count, n))
        e[1::4] = 0.5 * e[0::4][: len(e[1::4])] + 0.87 * e[1::4]
        e[2::4] = e[2::4] > 0.25
        e[3::4] = np.exp(e[3::4] / 2) - 1
        save(path, self.covariates, e.T)

    def write(
        self, advest: Advest, n: int, path: Path, *, other_columns: int = 0, groups: bool = False
    ) -> None:
        """With `groups`, the last column puts the rows in clusters of ten."""
        values = ",".join(f"{name}={value}" for name, value in self.truth.items())
        words = [f"--model={self.model}", f"--parameters={values}", f"--n={n}"]
        if self.covariates:
            self.write_covariates(n, path)
            words.append(f"--covariates={path}")
        text = advest.call("simulate", *words)[0]
        names = [*self.outcomes, *self.covariates, *(f"other{j}" for j in range(other_columns))]
        columns = [
            np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, ndmin=2),
            np.random.default_rng(1).standard_normal((n, other_columns)),
        ]
        if groups:
            names.append("group")
            columns.append(np.floor(np.arange(n)[:, None] / 10))
        save(path, names, np.hstack(columns))


def slopes(count: int, size: float) -> dict[str, float]:
    return {f"b{j + 1}": size * (-0.8) ** j for j in range(count)}


EXAMPLES = {
    "normal": Example("normal", {"mean": 1, "sd": 2}),
    "g-and-k": Example("g-and-k", G_AND_K),
    "returns": Example("g-and-k", {"a": -8.5e-5, "b": 1.67e-3, "g": 0.02, "k": 0.344}),
    "regression": Example(
        HEADERS / "regression.hpp", {"intercept": 2, **slopes(5, 1), "s": 1.5}, 5
    ),
    "durations": Example(
        Path(__file__).with_name("durations.hpp"), {"a": 1, **slopes(10, 0.4), "shape": 1.5}, 10
    ),
    "panel": Example(
        HEADERS / "panel.hpp",
        {"mean": 0.5, "persistence": 0.6, "sd_effect": 0.4, "sd_shock": 0.8},
        outcomes=("y1", "y2", "y3", "y4"),
    ),
    "probit": Example(HEADERS / "probit.hpp", {"a": 0.3, **slopes(2, 0.8)}, 2),
    "garch": Example(HEADERS / "garch.hpp", {"omega": 0.05, "alpha": 0.1, "beta": 0.85}),
}
