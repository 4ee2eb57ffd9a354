"""The studies that are timed: G = theta z on the paper's two wrong-model truths, and g-and-k."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Solver = Literal["descent", "newton"]

STEPS = 100
RATE = 0.5
START = 0.5  # Of descent. Newton's method starts from the data.
LAPLACE_SCALE = 1.5
G_AND_K = {"a": 3, "b": 1, "g": 2, "k": 0.5}
G_AND_K_RATE = 0.05
G_AND_K_START = {"a": 2.9, "b": 1.1, "g": 1.9, "k": 0.45}


def inline_table(values: Mapping[str, float]) -> str:
    return "{ " + ", ".join(f"{name} = {value}" for name, value in values.items()) + " }"


def exactly(study: str) -> str:
    """The same study without compression. Its last table must be [estimator]."""
    return f'{study}\npath = "exact"\n'


@dataclass(frozen=True)
class Workload:
    """gaussian2 runs AGE with KL, laplace-gaussian f-GAN with JS, and g-and-k AGE's defaults."""

    setting: Literal["gaussian2", "laplace-gaussian", "g-and-k"]
    n: int
    lam: int

    @property
    def m(self) -> int:
        return self.n * self.lam

    @property
    def gaussian(self) -> bool:
        return self.setting == "gaussian2"

    @property
    def parameters(self) -> list[str]:
        return list(G_AND_K) if self.setting == "g-and-k" else ["sd"]

    def __str__(self) -> str:
        return f"{self.setting} ({self.n}, {self.lam})"

    def study(self, solver: Solver) -> str:
        if self.setting == "g-and-k":
            descent = (
                f"steps = {STEPS}\nrate = {G_AND_K_RATE}\nstart = {inline_table(G_AND_K_START)}"
            )
            return (
                f"n = {self.n}\nlambda = {self.lam}\n"
                f'[truth]\nmodel = "g-and-k"\nparameters = {inline_table(G_AND_K)}\n'
                f'[estimator]\nmodel = "g-and-k"\nmethod = "age"\nsolver = "{solver}"\n'
            ) + (descent if solver == "descent" else "")
        if self.gaussian:
            truth = 'model = "normal"\nparameters = { mean = 1, sd = 1 }'
            estimator = 'features = "quadratic"\nmethod = "age"\ndivergence = "kl"'
        else:
            truth = f'model = "laplace"\nparameters = {{ location = 0, scale = {LAPLACE_SCALE} }}'
            estimator = 'features = "abs-quadratic"\nmethod = "fgan"\ndivergence = "js"'
        if solver == "descent":
            estimator += f"\nsteps = {STEPS}\nrate = {RATE}\nstart = {{ sd = {START} }}"
        return (
            f"n = {self.n}\nlambda = {self.lam}\n[truth]\n{truth}\n"
            f'[estimator]\nmodel = "normal-scale"\nsolver = "{solver}"\n{estimator}\n'
        )


WORKLOADS = (
    Workload("gaussian2", 100, 10),
    Workload("gaussian2", 1000, 10),
    Workload("gaussian2", 1000, 1000),
    Workload("laplace-gaussian", 1000, 100),
    Workload("g-and-k", 1000, 10),
)
