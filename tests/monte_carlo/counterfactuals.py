"""How often the intervals of counterfactuals and of a ratio hold the truth.

usage: counterfactuals.py [REPLICATIONS]

Each replication has fresh covariates, and its truth is the closed form at those. The exit status is
1 if a coverage is outside 92% to 97%, which fewer than 500 replications may well be by chance.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

sys.path.insert(0, str(Path(__file__).parent.parent / "python"))
from after_a_fit import censored_mean, probit, tobit

import advest

N, A, B_EDUC, B_AGE = 500, 0.2, 0.5, -0.6


def replicate(seed):
    """Each quantity's estimate and its truth."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"educ": rng.normal(size=N), "age": rng.normal(size=N)})
    index = A + B_EDUC * frame.educ + B_AGE * frame.age
    latent = index + rng.normal(size=N)
    for model, y, expected in (
        (tobit, latent.clip(lower=0), lambda index: censored_mean(index, 1)),
        (probit, latent > 0, norm.cdf),
    ):
        results = advest.fit(frame.assign(y=y), model, formula="y ~ educ + age", seed=seed)
        if not results.converged:
            continue
        before, after = (
            results.counterfactual(lambda sample: sample.y.mean(), set=change, seed=seed)
            for change in ({}, {"educ": lambda educ: educ + 1})
        )
        level = expected(index + B_EDUC).mean()
        yield model.name, "mean with educ + 1", after, level
        yield model.name, "its change", after - before, level - expected(index).mean()
        yield model.name, "b_educ / b_age", results.derived("b_educ / b_age"), B_EDUC / B_AGE


def main(replications=500):
    rows = []
    for seed in range(int(replications)):
        for model, quantity, found, truth in replicate(seed):
            low, high = found.conf_int()
            rows.append((model, quantity, found.estimate - truth, found.se, low <= truth <= high))
    fits = pd.DataFrame(rows, columns=["model", "quantity", "error", "se", "covered"])
    table = fits.groupby(["model", "quantity"], sort=False).agg(
        fits=("error", "size"),
        bias=("error", "mean"),
        sd=("error", "std"),
        mean_se=("se", "mean"),
        coverage=("covered", "mean"),
    )
    print(table.round(4).to_string())
    return 0 if table.coverage.between(0.92, 0.97).all() else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
