"""Models that cannot be traced. They are in a module of their own so that workers can import it."""

import os
import threading

import numpy as np
from scipy import optimize, stats

import advest
from advest import between, positive, real

NORMAL = {"mean": real(), "sd": positive()}
AUTOREGRESSION = {"rho": between(-1, 1), "sd": positive()}
NEAR_THE_EDGE = {"mean": 3.49}  # A start for `bracketed`, from which the first probes fail.
SHIFT = 0  # A worker does not see a change to it.


@advest.model({"shape": positive(), "scale": positive()}, latents=["uniform"])
def gamma(theta, z):
    return stats.gengamma.ppf(z[:, 0], theta.shape, 1, scale=theta.scale)


@advest.model(NORMAL, latents=1, trace=False)
def normal(theta, z):
    if folder := os.environ.get("WITNESS"):
        open(f"{folder}/{os.getpid()}-{threading.get_ident()}", "w").close()
    return SHIFT + theta.mean + theta.sd * z


@advest.model(NORMAL, latents=1)
def bracketed(theta, z):
    """The root is the mean, so brentq raises for a mean outside its bracket."""
    return optimize.brentq(lambda root: root - theta.mean, -1, 3.5) + theta.sd * z


@advest.model(AUTOREGRESSION, latents="rng", series=True, burn=50)
def whole_path(theta, rng, size):
    y = theta.sd * rng.normal(size=size)
    for k in 2 ** np.arange(8):
        y[k:] = y[k:] + theta.rho**k * y[:-k]
    return y
