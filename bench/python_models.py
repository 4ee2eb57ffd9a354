"""Simulators in Python, fitted by advest and by optimagic to the same samples from one start."""

import dataclasses
import functools
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import advest
from bench.peers import optimagic_msm
from bench.report import Figure, Table
from bench.simulators import COPIES, PROBLEMS, Array, Problem

SAMPLES_PER_ROUND = 40
PEER = "optimagic with DFO-LS"
Method = Callable[[Problem, Array, Array, int], tuple[Array, Array]]


def fit(problem: Problem, y: Array, x: Array, seed: int, *, trace: bool) -> tuple[Array, Array]:
    """The estimates and their standard errors, which are NaN unless the fit converged."""
    results = advest.fit(
        np.column_stack([y, x]),
        advest.model(problem.parameters, problem.latents, trace=trace)(problem.simulate),
        start=dict(zip(problem.parameters, problem.start, strict=True)),
        unobserved=0 if problem.may_be_unobserved else None,
        lambda_=COPIES,
        seed=seed,
        progress=False,
    )
    if results.details["simulator"] != ("traced" if trace else "black-box"):
        raise RuntimeError(f"{problem.name} took the wrong route: {results.notes}")
    return np.array(results.params, float), np.array(results.bse, float)


METHODS: dict[str, Method] = {
    PEER: functools.partial(optimagic_msm.fit, tuned=False),
    "the same, tuned to stop early": functools.partial(optimagic_msm.fit, tuned=True),
    "advest, black box": functools.partial(fit, trace=False),
    "advest, traced": functools.partial(fit, trace=True),
}


@dataclasses.dataclass(frozen=True)
class Measurement:
    seconds: float
    calls: int  # Of the function in Python, whatever they were for.
    points: int
    errors: Array
    standard_errors: Array


def measure(method: Method, problem: Problem, seed: int) -> Measurement:
    sizes = []

    def counted(theta: Any, z: Array, x: Array) -> Any:
        sizes.append(len(z))
        return simulate(theta, z, x)

    simulate = problem.simulate
    y, x = problem.draw(np.random.default_rng([0, seed]))
    began = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        estimates, errors = method(dataclasses.replace(problem, simulate=counted), y, x, seed)
    seconds = time.perf_counter() - began
    return Measurement(seconds, len(sizes), sum(sizes), estimates - problem.truth, errors)


def milliseconds(fits: list[Measurement]) -> Figure:
    by_round = np.reshape([fit.seconds for fit in fits], (-1, SAMPLES_PER_ROUND))
    return Figure((1000 * np.median(by_round, axis=1)).tolist())


def row_of(fits: list[Measurement], peers: list[Measurement]) -> dict[str, Figure | str]:
    errors = np.array([fit.errors for fit in fits])
    standard_errors = np.array([fit.standard_errors for fit in fits])
    # A fit that failed is a miss in the coverage, and its sample is left out of both errors.
    both = np.array([np.mean(errors**2, axis=1), [np.mean(fit.errors**2) for fit in peers]])
    squares, peers_squares = both[:, np.isfinite(both).all(axis=0)]
    ratio = np.sqrt(squares.mean() / peers_squares.mean())
    # By the delta method, on pairs of fits to the same sample.
    relative = squares / squares.mean() - peers_squares / peers_squares.mean()
    noise = ratio * relative.std() / 2 / np.sqrt(len(squares))
    return {
        "calls": f"{np.median([fit.calls for fit in fits]):.0f}",
        "points": f"{np.median([fit.points for fit in fits]):,.0f}",
        "ms": milliseconds(fits),
        "time / optimagic's": milliseconds(fits) / milliseconds(peers),
        "RMS error": f"{np.sqrt(squares.mean()):.4f}",
        "error / optimagic's": f"{ratio:.2f} ± {noise:.2f}",
        "coverage": f"{np.mean(abs(errors) < 1.96 * standard_errors):.1%}",
        "failed": str(np.isnan(standard_errors).any(axis=1).sum()),
    }


def against_optimagic(rounds: int) -> list[Table]:
    """Calls, points and times are a median fit's. The error is over all the parameters."""
    tables = []
    for problem in PROBLEMS:
        for method in METHODS.values():  # The first call imports and warms up.
            measure(method, problem, 0)
        seeds = range(1, 1 + rounds * SAMPLES_PER_ROUND)
        by_seed = [[measure(each, problem, seed) for each in METHODS.values()] for seed in seeds]
        fits = {name: [row[i] for row in by_seed] for i, name in enumerate(METHODS)}
        rows = {name: row_of(own, fits[PEER]) for name, own in fits.items()}
        tables.append(Table(f"{problem.name}, {len(seeds)} samples, λ = {COPIES}", rows))
    return tables
