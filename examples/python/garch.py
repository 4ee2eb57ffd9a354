"""GARCH(1, 1): a time series, written as one step of many paths at once."""

import numpy as np

import advest

parameters = {
    "omega": advest.positive(),
    "alpha": advest.between(0, 1),
    "beta": advest.between(0, 1),
}


@advest.series(parameters, latents=1, state={"h": 1.0}, burn=200)
def garch(theta, state, z):
    y = np.sqrt(state.h) * z[:, 0]
    return y, {"h": theta.omega + theta.alpha * y**2 + theta.beta * state.h}


truth = {"omega": 0.05, "alpha": 0.1, "beta": 0.85}
returns = advest.simulate(garch, truth, n=2000)

results = advest.fit(returns, garch)
print(results.summary())
