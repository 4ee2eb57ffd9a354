"""Log income over five years: a random walk, plus shocks that pass and have heavy tails.

A row is one person's whole history, so the rows are independent and this is no time series.
"""

import numpy as np

import advest

YEARS = 5
parameters = {
    "sd_first": advest.positive(),
    "sd_permanent": advest.positive(),
    "sd_transitory": advest.positive(),
    "tail": advest.between(0, 0.9),
}


@advest.model(parameters, latents=2 * YEARS)
def income(theta, z):
    steps, shocks = z[:, :YEARS] * theta.sd_permanent, z[:, YEARS:]
    steps[:, 0] = theta.sd_first * z[:, 0]
    transitory = theta.sd_transitory * shocks * np.exp(theta.tail * shocks**2 / 2)
    return np.cumsum(steps, axis=1) + transitory


truth = {"sd_first": 0.35, "sd_permanent": 0.1, "sd_transitory": 0.08, "tail": 0.25}
frame = advest.simulate(income, truth, n=800)

results = advest.fit(frame, income)
print(results.summary())
