"""The method of simulated moments, by optimagic's estimate_msm with the optimiser DFO-LS."""

import estimagic
import numpy as np
import optimagic

from bench.simulators import COPIES, Array, Problem


def fit(problem: Problem, y: Array, x: Array, seed: int, *, tuned: bool) -> tuple[Array, Array]:
    """The estimates and their standard errors."""
    n = len(y)
    z = np.random.default_rng([1, seed]).standard_normal((problem.latents, COPIES * n)).T
    copies = np.asfortranarray(np.tile(x, (COPIES, 1)))
    instruments = np.column_stack([np.ones(n), x])

    def simulate_moments(theta: Array) -> Array:
        terms = problem.terms(problem.simulate(theta, z, copies))
        by_row = terms.reshape(len(terms), COPIES, n).mean(axis=1)
        return np.asarray(by_row @ instruments / n).ravel()

    # This formula is far quicker than the bootstrap that estimagic offers. Both samples have the
    # same covariates, so what those explain is no part of the noise.
    terms = problem.terms(y)
    explained = instruments @ np.linalg.lstsq(instruments, terms.T, rcond=None)[0]
    noise = ((terms.T - explained)[:, :, None] * instruments[:, None, :]).reshape(n, -1)
    ranges = np.array([[each.lower, each.upper] for each in problem.parameters.values()])
    # By default DFO-LS goes on to a radius of 1e-8. These settings save calls and lose no accuracy.
    settings = {
        "trustregion_initial_radius": problem.reach,
        "convergence_minimal_trustregion_radius_tolerance": problem.reach / 500,
    }
    result = estimagic.estimate_msm(
        simulate_moments,
        (terms @ instruments / n).ravel(),
        np.cov(noise.T) * (1 + 1 / COPIES) / n,
        np.array(problem.start, dtype=float),
        {"algorithm": "nag_dfols", "algo_options": settings if tuned else {}},
        bounds=optimagic.Bounds(lower=ranges[:, 0] + 0.01, upper=ranges[:, 1] - 0.01),
        weights="optimal",  # The default, diagonal, makes Heckman's error a fifth larger.
        # A simulator that jumps has no derivative at the default step, which spoils the errors.
        jacobian_numdiff_options=optimagic.NumdiffOptions(step_size=problem.reach / 5),
    )
    return result.params, result.se()
