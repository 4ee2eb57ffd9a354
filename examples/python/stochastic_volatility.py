"""Stochastic volatility: the log variance follows an autoregression that is never observed."""

import numpy as np

import advest

parameters = {
    "level": advest.real(),
    "persistence": advest.between(-1, 1),
    "sd": advest.positive(),
}


@advest.series(parameters, latents=2, state={"deviation": 0.0}, burn=200)
def volatility(theta, state, z):
    deviation = theta.persistence * state.deviation + theta.sd * z[:, 0]
    return np.exp((theta.level + deviation) / 2) * z[:, 1], {"deviation": deviation}


truth = {"level": -0.5, "persistence": 0.9, "sd": 0.4}
returns = advest.simulate(volatility, truth, n=2000)

results = advest.fit(returns, volatility)
print(results.summary())
