"""The Roy model: each worker picks the sector that pays more, and only that wage is seen."""

import numpy as np
import pandas as pd

import advest

parameters = {
    "mean": advest.real(2),
    "slope": advest.real(2),
    "sd": advest.positive(2),
    "rho": advest.between(-1, 1),
}


@advest.model(parameters, latents=2)
def roy(theta, z, x):
    correlation = np.array([[1, theta.rho], [theta.rho, 1]])
    skills = theta.sd * (z @ np.linalg.cholesky(correlation).T)
    offers = theta.mean + theta.slope * x + skills  # Each sector rewards its own covariate.
    return {"sector": offers.argmax(axis=1), "log_wage": offers.max(axis=1)}


truth = {"mean_0": 2, "mean_1": 1.8, "slope_0": 0.5, "slope_1": 0.8}
truth |= {"sd_0": 0.6, "sd_1": 0.9, "rho": 0.4}
scores = pd.DataFrame(np.random.default_rng(1).normal(size=(1500, 2)), columns=["manual", "verbal"])
frame = advest.simulate(roy, truth, covariates=scores)

results = advest.fit(frame, roy, covariates=["manual", "verbal"])
print(results.summary())
