"""Draws idea.svg: the default method's three steps, for y = theta + a Gumbel draw."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

DATA, MODEL, FAINT = "#555555", "#0072b2", "#c8c8c8"
TRUTH, GUESS = 1.0, 0.0

noise = -np.log(-np.log((np.arange(20_000) + 0.5) / 20_000))
data = TRUTH + np.random.default_rng(1).gumbel(size=400)
centres = TRUTH + np.quantile(noise, [0.02, 0.15, 0.5, 0.85, 0.98])


def features(y):
    u = y[:, None] - centres
    return u / np.sqrt(1 + u * u)


def means(theta):
    return features(theta + noise).mean(axis=0)


slopes = (means(TRUTH + 0.01) - means(TRUTH - 0.01)) / 0.02
weights = np.linalg.solve(np.cov(features(TRUTH + noise).T), slopes)
thetas = np.linspace(-0.2, 1.8, 81)
gaps = [(features(data).mean(axis=0) - means(theta)) @ weights for theta in thetas]
estimate = np.interp(0, np.negative(gaps), thetas)

plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 11}
plt.rcParams |= {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}
figure, (first, second, third) = plt.subplots(1, 3, figsize=(10, 3.2), layout="constrained")

bins = np.linspace(-2, 7, 28)
first.hist(data, bins, density=True, color=FAINT, label="the data")
style = {"density": True, "histtype": "step", "color": MODEL, "linewidth": 2}
first.hist(GUESS + noise, bins, label="simulated at θ = 0", **style)
first.set(title="1. Simulate at a guess", xlabel="outcome y", yticks=[], ylim=(0, 0.52))
first.legend(loc="upper right")

y = np.linspace(-0.5, 6, 100)
second.plot(y, features(y), color=FAINT)[0].set_label("features")
second.plot(y, (features(y) - means(TRUTH)) @ weights, color=MODEL, lw=2, label="their best mix")
second.plot(y, 1 - np.exp(TRUTH - y), "--", color=DATA, label="the true score")
second.set(title="2. Mix features into a score", xlabel="outcome y", yticks=[0])
second.legend(loc="lower right")

third.axhline(0, color=FAINT)
third.plot(thetas, gaps, color=MODEL, lw=2)
third.plot(estimate, 0, "o", color=DATA)
third.annotate("the estimate", (estimate, 0), (6, 8), textcoords="offset points")
third.set(title="3. Move θ until the means agree", xlabel="parameter θ", yticks=[0])
third.set_ylabel("data's mean less model's")

figure.savefig(Path(__file__).with_name("idea.svg"), metadata={"Date": None, "Creator": None})
