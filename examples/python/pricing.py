"""A monopolist's price under logit demand. A root-finder cannot be traced, so it is a black box."""

import numpy as np
import pandas as pd
from scipy.optimize import newton

import advest


@advest.model(
    parameters={"cost": advest.real(), "sd": advest.positive(), "alpha": advest.positive()},
    latents=1,
)
def pricing(theta, z, x):
    cost, quality = np.exp(theta.cost + theta.sd * z[:, 0]), x[:, 0]

    # The best price p has alpha (p - cost) = 1 + exp(quality - alpha p). Call that 1 + exp(u).
    def condition(u):
        return u + np.exp(u) + 1 + theta.alpha * cost - quality

    u = newton(condition, np.log1p(np.abs(quality)), lambda u: 1 + np.exp(u), tol=1e-10)
    return {"price": cost + (1 + np.exp(u)) / theta.alpha}


truth = {"cost": 0, "sd": 0.3, "alpha": 1.2}
markets = pd.DataFrame({"quality": np.random.default_rng(1).normal(3, 1, 500)})
frame = advest.simulate(pricing, truth, covariates=markets)

results = advest.fit(frame, pricing, covariates="quality")
print(results.summary())
