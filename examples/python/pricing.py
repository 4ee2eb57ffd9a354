"""A monopolist's price under logit demand, which is the root of a first-order condition."""

import numpy as np
import pandas as pd

import advest


@advest.model(
    parameters={"cost": advest.real(), "sd": advest.positive(), "alpha": advest.positive()},
    latents=1,
)
def pricing(theta, z, x):
    cost, quality = np.exp(theta.cost + theta.sd * z[:, 0]), x[:, 0]

    # The best markup m has alpha m = 1 + exp(quality - alpha (cost + m)).
    def condition(m):
        return theta.alpha * m - 1 - np.exp(quality - theta.alpha * (cost + m))

    return {"price": cost + advest.solve(condition, 0, (2 + np.abs(quality)) / theta.alpha)}


truth = {"cost": 0, "sd": 0.3, "alpha": 1.2}
markets = pd.DataFrame({"quality": np.random.default_rng(1).normal(3, 1, 500)})
frame = advest.simulate(pricing, truth, covariates=markets)

results = advest.fit(frame, pricing, covariates="quality")
print(results.summary())
