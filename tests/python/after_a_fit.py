"""Models and data for the tests of what follows a fit, and their answers in closed form."""

import numpy as np
import pandas as pd
from scipy.stats import norm

import advest

COEFFICIENTS = {"a": advest.real(), "b": advest.real("covariates")}
SCALED = COEFFICIENTS | {"s": advest.positive()}


@advest.model(SCALED, 1)
def linear(theta, z, x):
    return theta.a + x @ theta.b + theta.s * z[:, 0]


@advest.model(SCALED, 1)
def tobit(theta, z, x):
    return np.maximum(theta.a + x @ theta.b + theta.s * z[:, 0], 0)


@advest.model(COEFFICIENTS, 1)
def probit(theta, z, x):
    return theta.a + x @ theta.b + z[:, 0] > 0


def people(n, seed):
    """`wage` is linear in the others, and `works` and `hours` are its sign and positive part."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "educ": rng.normal(0, 1, n),
            "age": rng.integers(20, 60, n).astype("int8"),
            "region": rng.choice(["east", "north", "west"], n),
            "town": rng.integers(0, 20, n),
        },
        index=rng.permutation(n) + 1000,
    )
    wage = 1 + 0.5 * frame.educ - 0.02 * frame.age + 0.4 * (frame.region == "west")
    wage += rng.normal(0, 1, n)
    return frame.assign(wage=wage, works=wage > 0, hours=wage.clip(lower=0))


def censored_mean(index, s):
    return norm.cdf(index / s) * index + s * norm.pdf(index / s)


def delta(results, function):
    """A smooth function of the vector of estimates, and its errors by the delta method."""
    theta, steps = results.params.to_numpy(), np.diag(1e-4 * results.bse)
    slopes = [(function(theta + h) - function(theta - h)) / (2 * h.sum()) for h in steps]
    slopes = np.array(slopes).reshape(len(theta), -1)
    errors = np.sqrt(np.diag(slopes.T @ results.cov_params().to_numpy() @ slopes))
    return np.atleast_1d(function(theta)), errors
