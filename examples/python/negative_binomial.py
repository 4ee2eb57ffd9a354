"""Counts of visits to a doctor, from code that draws its own numbers."""

import numpy as np
import pandas as pd

import advest


@advest.model(
    parameters={"a": advest.real(), "b": advest.real("covariates"), "alpha": advest.positive()},
    latents="rng",
)
def visits(theta, rng, x):
    frailty = rng.gamma(1 / theta.alpha, theta.alpha, len(x))
    return {"visits": rng.poisson(frailty * np.exp(theta.a + x @ theta.b))}


truth = {"a": 1, "b_illness": 0.6, "b_insured": 0.3, "alpha": 0.5}
rng = np.random.default_rng(1)
people = pd.DataFrame({"illness": rng.normal(size=1000), "insured": rng.integers(0, 2, 1000)})
frame = advest.simulate(visits, truth, covariates=people)

results = advest.fit(frame, visits, covariates=["illness", "insured"])
print(results.summary())
