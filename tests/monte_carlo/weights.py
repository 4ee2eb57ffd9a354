"""Fits a line to surveys that favour high outcomes, with and without their weights.

usage: weights.py [REPLICATIONS]
"""

import sys

import numpy as np
import pandas as pd

import advest

TRUTH = pd.Series({"a": 1.0, "b": 0.5, "s": 1.0})


@advest.model(
    parameters={"a": advest.real(), "b": advest.real(), "s": advest.positive()}, latents=1
)
def line(theta, z, x):
    return theta.a + theta.b * x[:, 0] + theta.s * z[:, 0]


def survey(rng, correlation):
    """About 900 of 2,000 people, whose errors are correlated within 100 villages."""
    village = np.repeat(np.arange(100), 20)
    x = rng.normal(size=village.size)
    shared, own = rng.normal(size=100)[village], rng.normal(size=village.size)
    error = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    y = TRUTH.a + TRUTH.b * x + TRUTH.s * error
    chance = 0.15 + 0.6 / (1 + np.exp(2 * (TRUTH.a - y)))
    people = pd.DataFrame({"y": y, "x": x, "weight": 1 / chance, "village": village})
    return people[rng.random(village.size) < chance]


def main():
    replications = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    print("| Clusters | Weights | Intercept's bias / sd | Coverage %: a, b, s |\n|---|---|---|---|")
    passed = True
    for cluster in (None, "village"):
        for weights in (None, "weight"):
            rng = np.random.default_rng(1)
            options = {"outcome": "y", "covariates": ["x"], "weights": weights, "cluster": cluster}
            fits = [
                advest.fit(survey(rng, 0.3 if cluster else 0), line, **options)
                for _ in range(replications)
            ]
            intercepts = np.array([fit.params.a for fit in fits])
            bias = (intercepts.mean() - TRUTH.a) / intercepts.std()
            ends = [fit.conf_int() for fit in fits]
            coverage = np.mean([(end[0] <= TRUTH) & (end[1] >= TRUTH) for end in ends], axis=0)
            passed &= all((coverage >= 0.92) & (coverage <= 0.97)) if weights else bias > 2
            shares = ", ".join(f"{100 * each:.1f}" for each in coverage)
            print(
                f"| {cluster or 'none'} | {weights or 'none'} | {bias:.2f} | {shares} |", flush=True
            )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
