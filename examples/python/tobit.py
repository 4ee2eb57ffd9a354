"""Hours of work, which cannot fall below zero. The function is traced, and runs in the engine."""

import numpy as np
import pandas as pd

import advest


@advest.model(
    parameters={"a": advest.real(), "b": advest.real("covariates"), "s": advest.positive()},
    latents=1,
)
def tobit(theta, z, x):
    return np.maximum(theta.a + x @ theta.b + theta.s * z[:, 0], 0)


# A sample whose answer is known, in place of your own data.
truth = {"a": 500, "b_educ": 80, "b_age": -30, "s": 1000}
rng = np.random.default_rng(1)
frame = pd.DataFrame({"educ": rng.integers(8, 18, 1000), "age": rng.integers(25, 60, 1000)})
frame["hours"] = advest.simulate(tobit, truth, covariates=frame)["y"]

results = advest.fit(frame, tobit, outcome="hours", covariates=["educ", "age"])
print(results.summary())
