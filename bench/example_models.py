"""The models of the table of features, in NumPy, with moments that suit each."""

import functools
from typing import Any

import numpy as np

import advest
from advest import above, between, positive, real
from bench.simulators import COPIES, Array, Problem, probit

GARCH = {"omega": positive(), "alpha": between(0, 1), "beta": between(0, 1)}
BURN = 200


def g_and_k(theta: Any, z: Array, x: Any = None) -> Any:
    a, b, g, k = theta
    return a + b * (1 + 0.8 * np.tanh(g * z[:, 0] / 2)) * z[:, 0] * (1 + z[:, 0] ** 2) ** k


def soft_steps(y: Array) -> Array:
    """They span the benchmark's sample."""
    u = y - np.array([1.5, 2.3, 2.7, 3, 4, 6, 10])[:, None]
    return np.asarray(u / np.sqrt(u * u + np.array([0.5, 0.1, 0.1, 0.2, 1, 4, 16])[:, None]))


def regression(theta: Any, z: Array, x: Array) -> Any:
    a, *b, s = theta
    return a + x @ np.array(b) + s * z[:, 0]


def panel(theta: Any, z: Array, x: Any = None) -> Any:
    mean, persistence, sd_effect, sd_shock = theta
    level = mean + sd_effect * z[:, 4]
    y = [level / (1 - persistence) + sd_shock * z[:, 0] / np.sqrt(1 - persistence**2)]
    for t in range(1, 4):
        y.append(level + persistence * y[-1] + sd_shock * z[:, t])
    return np.column_stack(y)


def means_and_products(y: Array) -> Array:
    return np.array([*y.T, *(y[:, s] * y[:, t] for t in range(4) for s in range(t + 1))])


def garch_step(theta: Any, state: Any, z: Array) -> Any:
    y = np.sqrt(state.h) * z[:, 0]
    return y, {"h": theta.omega + theta.alpha * y**2 + theta.beta * state.h}


def garch_paths(omega: float, alpha: float, beta: float, z: Array) -> Array:
    """Each path burns in on its own last draws."""
    y = np.empty_like(z)
    for path in range(len(z)):
        h = 1.0
        for t in range(-BURN, z.shape[1]):
            y[path, t] = np.sqrt(h) * z[path, t]
            h = min(omega + alpha * y[path, t] ** 2 + beta * h, 1e12)
    return y


@functools.cache
def compiled_garch() -> Any:
    import numba

    return numba.njit(garch_paths, fastmath=True)


def garch(theta: Any, z: Array, x: Any = None) -> Any:
    return compiled_garch()(*theta, z.reshape(COPIES, -1)).ravel()


def sizes_and_their_lags(y: Array) -> Array:
    size = abs(y) / (1 + abs(y) / 4)
    return np.array([size, *(size * np.roll(size, lag) for lag in (0, 1, 2, 4, 8, 16))])


# By the name of the built-in model or the header. The starts are optimagic's; advest gets none.
PROBLEMS = {
    problem.name: problem
    for problem in (
        Problem(
            "g-and-k",
            g_and_k,
            soft_steps,
            {"a": real(), "b": positive(), "g": real(), "k": above(-0.5)},
            latents=1,
            covariates=0,
            start=(3, 1.5, 1, 0.2),
        ),
        Problem(
            "regression",
            regression,
            lambda y: np.array([y, y * y]),
            dict.fromkeys(("intercept", "b1", "b2", "b3", "b4", "b5"), real()) | {"s": positive()},
            latents=1,
            covariates=5,
            start=(0, 0, 0, 0, 0, 0, 1),
        ),
        Problem(
            "panel",
            panel,
            means_and_products,
            {"mean": real(), "persistence": between(-1, 1)}
            | dict.fromkeys(("sd_effect", "sd_shock"), positive()),
            latents=5,
            covariates=0,
            start=(0, 0, 1, 1),
        ),
        Problem(
            "probit",
            probit,
            lambda y: y[None],
            dict.fromkeys(("a", "b1", "b2"), real()),
            latents=1,
            covariates=2,
            start=(0, 0, 0),
        ),
        Problem(
            "garch",
            garch,
            sizes_and_their_lags,
            GARCH,
            latents=1,
            covariates=0,
            start=(0.2, 0.2, 0.6),
            reach=0.05,
        ),
    )
}


def traced(name: str) -> advest.Model:
    if name == "garch":
        return advest.series(GARCH, latents=1, state={"h": 1.0}, burn=BURN)(garch_step)
    problem = PROBLEMS[name]
    function: Any = problem.simulate
    if not problem.covariates:
        function = lambda theta, z: problem.simulate(theta, z, np.empty(0))  # noqa: E731
    return advest.model(problem.parameters, problem.latents, trace=True)(function)
