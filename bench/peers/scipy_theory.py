"""The limits of AGE with KL on gaussian2, by SciPy's adaptive integrals and its root finder."""

import numpy as np
from scipy.integrate import cubature
from scipy.optimize import approx_fprime, root

from bench.draws import Floats


def limit(lam: float) -> tuple[float, float]:
    """The target of sd, and n times its variance. The unknowns are psi and then sd."""

    def terms(z: Floats, unknowns: Floats) -> Floats:
        """Those of (g, h), by point and then by side."""
        psi, sd = unknowns[:3], unknowns[3]
        x = np.stack([1 + z, sd * z], 1)
        features = x[..., None] ** np.arange(3)
        odds = np.exp(features @ psi)
        first = lam / (lam + odds) * np.where([True, False], -1, odds)
        h = -odds * (psi[1] + 2 * psi[2] * x) * z[:, None] * [0, 1]
        return np.concatenate([first[..., None] * features, h[..., None]], 2)

    def integral(unknowns: Floats, *, squared: bool = False) -> Floats:
        def integrand(points: Floats) -> Floats:
            values = terms(points[:, 0], unknowns)
            values = values[..., None] * values[..., None, :] if squared else values
            return np.asarray((values.T * np.exp(-(points[:, 0] ** 2) / 2)).T / np.sqrt(2 * np.pi))

        return np.asarray(cubature(integrand, [-12], [12], rtol=1e-7, atol=1e-9).estimate)

    def equations(unknowns: Floats) -> Floats:
        return np.asarray(integral(unknowns).sum(0))

    found = root(equations, [-0.2, 1, -0.2, 1.4], tol=1e-8).x  # It starts beside the root.
    means = integral(found)
    real, fake = integral(found, squared=True) - means[..., None] * means[..., None, :]
    influence = np.linalg.inv(approx_fprime(found, equations, 1e-6))[3]
    return float(found[3]), float(influence @ (real + fake / lam) @ influence)
