"""Random NumPy functions give NumPy's values in the engine, and slopes that match differences."""

import numpy as np
import pytest
from scipy import special
from traced_values import engine_slopes, engine_values, route_of

import advest

PARAMETERS = {"b": advest.real(3), "s": advest.positive()}
# Each takes three matrices of three columns, and keeps its result within a moderate range.
OPERATIONS = [
    lambda a, b, c: a + b,
    lambda a, b, c: a - 0.5 * b,
    lambda a, b, c: np.tanh(a) * b,
    lambda a, b, c: a / (1 + b**2),
    lambda a, b, c: (1 + abs(a)) ** np.sin(b),
    lambda a, b, c: np.arctan(a) ** 3 - np.cos(b),
    lambda a, b, c: np.exp(-np.square(a)) + np.expm1(np.tanh(b)),
    lambda a, b, c: np.log(2 + np.sin(a)) + np.log1p(b * b),
    lambda a, b, c: np.where(a > 0.1, np.sqrt(a), b),
    lambda a, b, c: np.where((a < b + 0.01) | (c >= 0.3), a, -c),
    lambda a, b, c: np.maximum(a, b) - np.minimum(b, c),
    lambda a, b, c: np.clip(a, -0.7, 0.9) + np.sign(b + 0.01),
    lambda a, b, c: np.floor(a + 0.123) / 2 + np.rint(b + 0.321) / 2,
    lambda a, b, c: special.ndtri(0.05 + 0.9 * special.ndtr(a)),
    lambda a, b, c: special.erf(a) * special.erfc(b) + special.expit(c),
    lambda a, b, c: np.logaddexp(a, b) - special.log_ndtr(np.tanh(c)),
    lambda a, b, c: np.arcsinh(a) + special.gammaln(1.5 + np.cos(b)),
    lambda a, b, c: np.cumsum(a, axis=1) / 2,
    lambda a, b, c: a - b.mean(axis=1, keepdims=True) + c.max(axis=1)[:, None] / 2,
    lambda a, b, c: np.einsum("ij,ik,ik->ij", np.tanh(a), np.sin(b), c) / 2,
    lambda a, b, c: a @ np.array([[0.5, 0.1, 0], [-0.2, 0.4, 0.3], [0, 0.3, -0.6]]),
    lambda a, b, c: np.column_stack([a[:, 2], b[:, 0], special.logsumexp(c, axis=1)]),
    lambda a, b, c: np.sort(a, axis=1) + np.interp(b, [-1.1, 0.2, 1.3], [0.5, -0.5, 1]),
]


def random_function(generator):
    steps = [
        (OPERATIONS[generator.integers(len(OPERATIONS))], generator.integers(-4, 0, 3))
        for _ in range(generator.integers(3, 13))
    ]

    def function(theta, z, x):
        values = [z, x * theta.b, theta.s * z[:, ::-1], theta.b + z]
        for operation, operands in steps:
            values.append(operation(*(values[i] for i in operands)))
        return values[-1] + values[-2]

    return function


@pytest.mark.parametrize("seed", range(100))
def test_values_and_slopes(seed):
    generator = np.random.default_rng(seed)
    function = random_function(generator)
    z, x = generator.normal(size=(2, 64, 3))
    theta = generator.uniform([-1, -1, -1, 0.5], 1.5)
    route = route_of(function, PARAMETERS, 3, 3)
    assert route.obstacle is None

    @np.errstate(invalid="ignore")
    def plain(at):
        return function(route.simulator.theta.record(at), z, x)

    np.testing.assert_allclose(engine_values(route, theta, z, x), plain(theta), 1e-11, 1e-11)
    slopes, step = engine_slopes(route, theta, z, x), 1e-6
    for j, move in enumerate(step * np.eye(4)):
        ahead = (plain(theta + move) - plain(theta)) / step
        behind = (plain(theta) - plain(theta - move)) / step
        # A difference says nothing across a jump or a kink, where its two sides disagree.
        smooth = abs(ahead - behind) < 1e-4 * (1 + abs(ahead))
        assert smooth.mean() > 0.95
        np.testing.assert_allclose(slopes[..., j][smooth], (ahead + behind)[smooth] / 2, 1e-6, 1e-6)
