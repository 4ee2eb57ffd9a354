"""Two simulators in NumPy, with the moments that a user of simulated moments would match."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from advest import Parameter, between, positive, real

Array = NDArray[np.float64]
ROWS = 750
COPIES = 10  # Lambda.


@dataclass(frozen=True)
class Problem:
    name: str
    simulate: Callable[[Any, Array, Array], Any]
    # The moments are the means of each of these terms, alone and times each covariate.
    terms: Callable[[Array], Array]
    parameters: dict[str, Parameter]
    latents: int
    covariates: int
    start: tuple[float, ...]
    truth: tuple[float, ...] = ()  # For `draw`.
    may_be_unobserved: bool = False
    reach: float = 0.5  # A long step in any parameter.

    def draw(self, generator: np.random.Generator) -> tuple[Array, Array]:
        """The covariates are a normal one, a correlated one, a binary one and a skewed one."""
        e = generator.standard_normal((4, ROWS))
        columns = [e[0], 0.5 * e[0] + 0.87 * e[1], e[2] > 0.25, np.exp(e[3] / 2) - 1]
        x = np.column_stack(columns[: self.covariates])
        return self.simulate(self.truth, generator.standard_normal((ROWS, self.latents)), x), x


def probit(theta: Any, z: Array, x: Array) -> Any:
    a, *b = theta
    return np.where(a + x @ np.array(b) + z[:, 0] > 0, 1.0, 0.0)


def heckman(theta: Any, z: Array, x: Array) -> Any:
    c, c0, c1, a, b0, b2, s, rho = theta
    wage = a + b0 * x[:, 0] + b2 * x[:, 2] + s * (rho * z[:, 0] + np.sqrt(1 - rho**2) * z[:, 1])
    return np.where(c + c0 * x[:, 0] + c1 * x[:, 1] + z[:, 0] > 0, wage, np.nan)


def heckman_terms(wage: Array) -> Array:
    """Whether a wage is seen, and if so that wage and its square."""
    seen = wage == wage
    level = np.where(seen, wage, 0)
    return np.array([seen, level, level * level])


PROBLEMS = (
    Problem(
        "probit",
        probit,
        lambda y: y[None],
        dict.fromkeys(("a", "b0", "b1", "b2", "b3"), real()),
        latents=1,
        covariates=4,
        truth=(0.3, 0.8, -0.5, 0.4, 0.6),
        start=(-1, -0.5, 0.5, -0.5, 0),
    ),
    Problem(
        "Heckman",
        heckman,
        heckman_terms,
        dict.fromkeys(("c", "c0", "c1", "a", "b0", "b2"), real())
        | {"s": positive(), "rho": between(-1, 1)},
        latents=2,
        covariates=3,
        truth=(0.3, 0.5, 0.8, 1, 0.7, -0.5, 1, 0.5),
        start=(0, 0, 0, 0, 0, 0, 2, 0),
        may_be_unobserved=True,
    ),
)
