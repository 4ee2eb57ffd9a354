"""How often a fit's test rejects right and wrong models, and whether it names the real cause.

Usage: misfit.py [REPLICATIONS [CASE ...]]
"""

import math
import re
import sys
import warnings

import numpy as np

import advest
from advest import between, positive, real

LINEAR = {"a": real(), "b": real("covariates")}


@advest.model(LINEAR | {"s": positive()}, latents=1)
def regression(theta, z, x):
    return theta.a + x @ theta.b + theta.s * z[:, 0]


@advest.model(LINEAR, latents=1)
def probit(theta, z, x):
    return theta.a + x @ theta.b + z[:, 0] > 0


@advest.model(LINEAR | {"s": positive()}, latents=1)
def tobit(theta, z, x):
    return np.maximum(theta.a + x @ theta.b + theta.s * z[:, 0], 0)


@advest.model({"mean": real(2), "sd": positive(2)}, latents=2)
def unrelated(theta, z):
    return theta.mean + theta.sd * z


@advest.model({"chance": between(0, 1)}, latents=["uniform"] * 4)
def binomial(theta, z):
    return (z < theta.chance).sum(axis=1)


@advest.series({"a": real(), "s": positive()}, latents=1, state={"y": 0.0})
def white_noise(theta, state, z):
    y = theta.a + theta.s * z[:, 0]
    return y, {"y": y}


@advest.series({"rho": between(-1, 1), "s": positive()}, latents=1, state={"y": 0.0}, burn=50)
def ar1(theta, state, z):
    y = theta.rho * state.y + theta.s * z[:, 0]
    return y, {"y": y}


@advest.series({"rho": between(-1, 1), "b": real(1), "s": positive()}, 1, state={"y": 0.0})
def arx(theta, state, z, x):
    y = theta.rho * state.y + x @ theta.b + theta.s * z[:, 0]
    return y, {"y": y}


def recursion(shocks, first, second=0.0):
    y = [0.0, 0.0]
    for shock in shocks:
        y.append(first * y[-1] + second * y[-2] + shock)
    return np.array(y[2:])


def garch(shocks):
    h, y = 1.0, []
    for shock in shocks:
        y.append(math.sqrt(h) * shock)
        h = 0.1 + 0.25 * y[-1] ** 2 + 0.65 * h
    return np.array(y)


class Draws:
    """Correlated covariates u and v, a skewed one w, a rare dummy d, a trend t, and errors."""

    def __init__(self, seed, n):
        self.rng, self.n = np.random.default_rng(seed), n
        self.u, other, self.e, self.f = self.rng.normal(size=(4, n))
        self.v = 0.4 * self.u + other
        self.w = self.rng.lognormal(size=n)
        self.d = 1.0 * (np.arange(n) % 25 == 7)
        self.t = np.linspace(-1, 1, n)

    def gamma(self, shape):
        return self.rng.gamma(shape, size=self.n)

    def binomial(self, chance):
        return self.rng.binomial(4, chance, self.n)


# The model, n, the covariates, the outcomes, and what the first difference must say.
CASES = {
    "normal": ("normal", 300, "", lambda s: s.e, None),
    "small regression": (regression, 30, "ut", lambda s: s.u + s.t + s.e, None),
    "regression": (regression, 400, "uvwd", lambda s: s.u - s.v + s.w + s.d + s.e, None),
    "rounded": (regression, 400, "uv", lambda s: np.round(2 * s.u + 2 * s.e), None),
    "sorted": ("normal", 300, "", lambda s: np.sort(s.e), None),
    "probit": (probit, 500, "uvw", lambda s: s.u - 0.3 * s.w + s.e > 0.5, None),
    "tobit": (tobit, 400, "uv", lambda s: np.maximum(s.u - s.v + s.e, 0), None),
    "two outcomes": (unrelated, 300, "", lambda s: (s.e, s.f), None),
    "binomial": (binomial, 300, "", lambda s: s.binomial(0.3), None),
    "series": (arx, 300, "u", lambda s: recursion(s.u + s.e, 0.6), None),
    "gamma": ("normal", 300, "", lambda s: s.gamma(3), "skewed to the right"),
    "log-normal": ("normal", 300, "", lambda s: s.w, "upper tail of y is heavier.* skewed"),
    "skewed errors": (regression, 400, "uv", lambda s: s.u - s.gamma(3), "skewed to the left"),
    "Student's t": (
        "normal",
        500,
        "",
        lambda s: s.rng.standard_t(3, s.n),
        "tails? of y .* heavier",
    ),
    "square": (regression, 400, "uvw", lambda s: s.u + 0.25 * s.v**2 + s.e, "upward.* square of v"),
    "strong square": (regression, 400, "uv", lambda s: s.u - 2 * s.v**2 + s.e, "square of v"),
    "interaction": (
        regression,
        400,
        "uvw",
        lambda s: s.u + 0.3 * s.u * s.v + s.e,
        "rises.* interaction of u and v",
    ),
    "strong interaction": (
        regression,
        400,
        "uv",
        lambda s: s.u - 2 * s.u * s.v + s.e,
        "falls.* interaction of u and v",
    ),
    "probit, interaction": (
        probit,
        1000,
        "uv",
        lambda s: 0.5 * s.u + 0.4 * s.u * s.v + s.e > 0,
        "interaction of u and v",
    ),
    "heteroskedastic": (
        regression,
        400,
        "uv",
        lambda s: s.u + np.exp(0.3 * s.v) * s.e,
        "spread of y rises with v",
    ),
    "extra zeros": (
        binomial,
        500,
        "",
        lambda s: s.binomial(0.6) * (s.f < 1.2),
        "y is 0 more often",
    ),
    "heap": ("normal", 400, "", lambda s: np.where(s.f > 1, 0.5, s.e), "y is 0.5 more often"),
    "correlated": (
        unrelated,
        300,
        "",
        lambda s: (s.e, 0.3 * s.e + s.f),
        "correlation of y and y2 is higher",
    ),
    "curved pair": (
        unrelated,
        300,
        "",
        lambda s: (s.e, 0.5 * s.e**2 + s.f),
        "y2 is higher at both ends of y",
    ),
    "ordered rows": (
        regression,
        300,
        "ut",
        lambda s: s.u + recursion(s.e, 0.4),
        "more alike in neighbouring rows.* autocorrelated.* order",
    ),
    "AR(1) as noise": (
        white_noise,
        300,
        "",
        lambda s: recursion(s.e, 0.4),
        "autocorrelation of y at lag 1 is higher",
    ),
    "AR(2) as AR(1)": (
        ar1,
        400,
        "",
        lambda s: recursion(s.e, 0.6, -0.35),
        "autocorrelation of y at lag 2 is lower",
    ),
    "GARCH as noise": (white_noise, 1000, "", lambda s: garch(s.e), "swings of y cluster more"),
    "series, square": (
        arx,
        300,
        "u",
        lambda s: recursion(s.u**2 / 2 - 0.5 + s.e, 0.5),
        "square of u",
    ),
}


def fit(case, seed, **options):
    model, n, covariates, make, _ = CASES[case]
    draws = Draws(seed, n)
    outcomes = dict(zip(["y", "y2"], np.atleast_2d(make(draws)).astype(float), strict=False))
    data = outcomes | {name: getattr(draws, name) for name in covariates}
    options |= {"outcome": list(outcomes), "covariates": list(covariates) or None, "threads": 1}
    return advest.fit(data, model, **options)


def tally(case, replications):
    """The numbers of fits that were tested, rejected, and rejected for the real cause."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", advest.ConvergenceWarning)
        tests = [fit(case, seed).details["test"] for seed in range(replications)]
    tests = [test for test in tests if test]
    rejected = [test["differences"] for test in tests if test["p_value"] < 0.05]
    assert all(rejected)
    assert sum(bool(test["differences"]) for test in tests) == len(rejected)
    cause = CASES[case][-1]
    named = sum(bool(cause and re.search(cause, each[0])) for each in rejected)
    alone = sum(test["chi_squared_p_value"] < 0.05 for test in tests)
    return len(tests), alone, len(rejected), named


def main(replications="200", *cases):
    print("| Case | n | Fits | Rejected by the χ² alone | Rejected | Real cause named first |")
    print("|---|---|---|---|---|---|")
    missed = False
    for case in cases or CASES:
        count, alone, rejected, named = tally(case, int(replications))
        _, n, *_, cause = CASES[case]
        share = f"{named / max(rejected, 1):.0%}" if cause else ""
        print(
            f"| {case} | {n} | {count} | {alone / count:.1%} | {rejected / count:.1%} | {share} |",
            flush=True,
        )
        if cause:
            missed |= named < 0.8 * rejected or rejected < 0.5 * count
        else:
            missed |= rejected > 0.05 * count + 3 * math.sqrt(0.05 * 0.95 * count)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
