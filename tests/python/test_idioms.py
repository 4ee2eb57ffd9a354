"""What users commonly write is traced, and the engine then gives NumPy's values."""

import functools
import math
from collections import Counter
from math import exp
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
from scipy import optimize, special, stats
from scipy.special import logsumexp, ndtr
from scipy.stats import norm
from traced_values import engine_values, route_of

import advest

PARAMETERS = {"a": advest.real(), "b": advest.real(3), "s": advest.positive()}
WEIGHTS = np.array([0.2, 0.3, 0.5])
FROZEN = stats.logistic(1, scale=2)
PHI = stats.norm.cdf


def correlation(t):
    rho = np.tanh(t.a)
    return np.array([[1, rho, 0], [rho, t.s + 1, 0.1], [0, 0.1, 2]])


def filled_by_a_loop(t, z, x):
    y = np.empty((len(z), 3))
    y[:, 0] = z[:, 0]
    for k in range(1, 3):
        y[:, k] = t.a * y[:, k - 1] + t.s * z[:, k]
    return y


def masked(t, z, x):
    y = t.a + z[:, 0]
    y[y < 0] = 0
    return y


def masked_on_both_sides(t, z, x):
    y, works = np.full(z.shape[0], np.nan), z[:, 0] > t.a
    y[works] = np.exp(x[works] @ t.b + z[works, 1])
    y[works & (x[:, 0] > 0)] *= 2
    y[~works] = np.minimum(z[:, 2], 1)[~works]
    return y


def masked_matrix(t, z, x):
    y = z * t.b
    y[y > 0.3] = y[y > 0.3] ** 2
    y[z[:, 0] < 0, 1] = t.s
    y[z[:, 1] < -1] = [1, 2, 3]
    return y


def by_positions(t, z, x):
    y = z[:, 0] + t.a
    low = np.where(y < 0)[0]
    y[low] = -t.s * y[low]
    return y


def in_place_through_another_name(t, z, x):
    y = t.a + z
    same, column = y, y[:, 1]
    same += 1
    column *= t.s
    z *= 2
    return y + z


def scalars_are_not_changed_in_place(t, z, x):
    total = t.a
    total += t.s
    return total * z[:, 0] + t.a


def whole_numbers(t, z, x):
    count = np.zeros(len(z), dtype=int)
    for cut in (-1, 0, 1):
        count += z[:, 0] + t.a > cut
    count[:] = count * 1.5
    return np.column_stack([count, count // 2, count % 2, (3 * z[:, 1]).astype(int)])


def newton(t, z, x):
    y = z[:, 0]
    for _ in range(8):
        y = y - (y + np.tanh(y) / (1 + t.s) - z[:, 0]) / (1 + (1 - np.tanh(y) ** 2) / (1 + t.s))
    return y


def filled_matrix(t, z, x):
    covariance = np.eye(3)
    covariance[0, 1] = covariance[1, 0] = math.tanh(t.a)
    np.fill_diagonal(covariance, [1, 1, t.s])
    return z @ scipy.linalg.cholesky(covariance)


def one_hot(t, z, x):
    chosen = np.zeros((len(z), 3))
    chosen[np.arange(len(z)), np.argmax(z + t.b, axis=1)] = 1
    return chosen


def imports_inside(t, z, x):
    import math as m

    from scipy.special import softmax

    return m.sqrt(t.s) * softmax(z + t.b, axis=1)


def swallows_exceptions(t, z, x):
    try:
        return z[:, 0] if t.a < 100 else z[:, 1]
    except Exception:
        return z[:, 0]


def helper(value, scale=2, root=math.sqrt):
    return np.array([root(scale), exp(value)]).sum()


def with_closure():
    from math import log1p

    def factorial(k):
        return 1 if k == 0 else k * factorial(k - 1)

    return lambda t, z, x: log1p(t.s) * factorial(3) * z[:, 0]


class Scaled:
    def __call__(self, t, z, x):
        return math.exp(t.a) * z[:, 0]


HELPERS = ModuleType("helpers")
HELPERS.helper = helper
INNER = advest.model(PARAMETERS, 3)(filled_by_a_loop)

IDIOMS = {
    "where": lambda t, z, x: np.where((z[:, 0] > 0) & ~(x[:, 0] < t.a) | (z[:, 2] > 1), t.s, 0),
    "where with NaN": lambda t, z, x: np.where(z[:, 0] > 0, np.sqrt(t.s * z[:, 0]), np.nan),
    "maximum and clip": lambda t, z, x: np.clip(np.maximum(z, t.a), None, 1) + z.clip(-1, t.s),
    "products": lambda t, z, x: x @ t.b + z.dot(WEIGHTS) + np.inner(z, t.b) + WEIGHTS @ z.T,
    "outer": lambda t, z, x: np.outer(z[:, 0], t.b) + np.add.outer(x[:, 0], WEIGHTS),
    "einsum": lambda t, z, x: np.einsum("ij,j->i", x, t.b) + np.einsum("ij,ij->i", x, z),
    "einsum, implicit": lambda t, z, x: np.einsum("...j,kj", z, correlation(t)),
    "einsum, diagonal": lambda t, z, x: np.einsum("ii,ni->n", correlation(t), z),
    "tensordot": lambda t, z, x: np.tensordot(z, correlation(t), axes=1),
    "column_stack": lambda t, z, x: np.column_stack([z[:, 0] * t.a, z[:, 1:], np.ones(len(z))]),
    "other stacks": lambda t, z, x: np.hstack([np.stack([z[:, 0], x[:, 0]], 1), np.vstack(z.T).T]),
    "array of columns": lambda t, z, x: np.array([t.a + z[:, 0], z[:, 1]]).T,
    "r_ and c_": lambda t, z, x: np.c_[np.ones(len(x)), x] @ np.r_[t.a, t.b],
    "append and pad": lambda t, z, x: np.pad(z, ((0, 0), (1, 0))) * np.append(t.b, t.s),
    "reshaping": lambda t, z, x: np.tile(z, 2).reshape(-1, 2, 3).swapaxes(1, 2)[:, ::-1, 0] * t.s,
    "roll and diff": lambda t, z, x: np.diff(np.roll(z, 1, axis=1) * t.b, axis=1, prepend=0),
    "cumsum": lambda t, z, x: np.cumsum(t.a * z, axis=1) + (z + t.b).cumprod(1),
    "max and mean": lambda t, z, x: (z + t.b).max(axis=1) + z.mean(axis=-1) - np.min(x, 1),
    "spread": lambda t, z, x: np.std(z * t.s, axis=1, ddof=1) + z.var(1) + np.ptp(z, axis=1),
    "average": lambda t, z, x: np.average(z + t.a, axis=1, weights=WEIGHTS),
    "keepdims": lambda t, z, x: np.exp(z + t.b) / np.exp(z + t.b).sum(1, keepdims=True),
    "argmax": lambda t, z, x: np.argmax(z + t.b, axis=1) + 3 * (z - x).argmin(1),
    "lists": lambda t, z, x: np.argmax([z[:, 0], t.a + z[:, 1]], axis=0) + np.exp([t.a, t.s])[1],
    "reduce": lambda t, z, x: np.maximum.reduce([z[:, 0], z[:, 1], t.a + x[:, 0]]),
    "truths": lambda t, z, x: (z > t.a).sum(1) + (z > 0).any(1) * 5 + np.all(z < 1, axis=1) * 9,
    "a sum of truths": lambda t, z, x: (z[:, 0] > 0) + (z[:, 1] > t.a),
    "ignoring NaN": lambda t, z, x: np.nanmean(np.where(z > [-9, t.a, 0], z, np.nan), axis=1),
    "nan_to_num": lambda t, z, x: np.nan_to_num(np.log(z + t.a), nan=-1),
    "sort": lambda t, z, x: np.sort(z + t.b, axis=1) + np.median(z, axis=1)[:, None],
    "interp": lambda t, z, x: np.interp(z[:, 0], [-1, 0, 2], t.b) + np.interp(t.a, WEIGHTS, t.b),
    "digitize": lambda t, z, x: np.digitize(z, [t.a, t.a + t.s]) + np.searchsorted(WEIGHTS, z),
    "select": lambda t, z, x: np.select([z[:, 0] < t.a, z[:, 1] < 0], [z[:, 2], t.s], default=7),
    "piecewise": lambda t, z, x: np.piecewise(z, [z < 1, z < t.a], [np.exp, lambda v: t.s * v, 4]),
    "block": lambda t, z, x: z @ np.block([[np.eye(2), np.ones((2, 1))], [t.b]]),
    "choose": lambda t, z, x: np.choose(z.argmax(1), [x[:, 0], t.a, 2]),
    "look-up": lambda t, z, x: t.b[(z[:, 0] > 0).astype(int)] + WEIGHTS[z.argmax(1) - 1],
    "chosen column": lambda t, z, x: (x + t.b)[np.arange(len(z)), z.argmax(axis=1)],
    "take_along_axis": lambda t, z, x: np.take_along_axis(x + t.b, z.argmax(1)[:, None], axis=1),
    "one-hot": one_hot,
    "rounding": lambda t, z, x: np.round(z + t.a, 1) + np.ceil(z) + np.trunc(x) + z % t.s,
    "polyval": lambda t, z, x: np.polyval(t.b, z[:, 0]),
    "powers": lambda t, z, x: z**2 + z**3 + abs(z) ** t.s + 2**z + t.s**0.5 + (1 + z * z) ** -1,
    "out and where": lambda t, z, x: np.divide(t.s, z, out=np.zeros_like(z), where=z > 0),
    "linspace": lambda t, z, x: z * np.linspace(t.a, t.s, 3) + t.s ** np.arange(3),
    "masked": masked,
    "masked on both sides": masked_on_both_sides,
    "masked matrix": masked_matrix,
    "positions": by_positions,
    "a loop": filled_by_a_loop,
    "in place": in_place_through_another_name,
    "scalars": scalars_are_not_changed_in_place,
    "whole numbers": whole_numbers,
    "newton": newton,
    "apply_along_axis": lambda t, z, x: np.apply_along_axis(lambda row: row @ t.b, 1, z),
    "row by row": lambda t, z, x: [max(t.a + row[0], 0) * math.exp(row[1]) for row in z],
    "cholesky": lambda t, z, x: z @ np.linalg.cholesky(correlation(t)).T,
    "cholesky of lists": lambda t, z, x: z[:, :2] @ np.linalg.cholesky([[1, 0.1], [0.1, 1 + t.s]]),
    "a filled matrix": filled_matrix,
    "solve": lambda t, z, x: np.linalg.solve(correlation(t)[::-1], z.T).T,
    "inverse": lambda t, z, x: z @ np.linalg.inv(correlation(t)) * np.linalg.det(correlation(t)),
    "matrix_power": lambda t, z, x: z @ np.linalg.matrix_power(np.diag(t.b) + 1, 2),
    "norm": lambda t, z, x: np.linalg.norm(z - t.b, axis=1) + np.linalg.norm(t.b, 1),
    "ndtr and ndtri": lambda t, z, x: special.ndtri(0.9 * ndtr(z + t.a)) + special.erf(z),
    "expit": lambda t, z, x: special.logit(special.expit(t.a * z) / 2),
    "logaddexp": lambda t, z, x: np.logaddexp(z[:, 0], t.a),
    "logsumexp": lambda t, z, x: logsumexp(z + t.b, axis=1) + special.logsumexp(z, 1, b=WEIGHTS),
    "norm's functions": lambda t, z, x: norm.ppf(PHI(z), t.a, t.s) + norm.pdf(x) / norm.sf(x),
    "weibull_min": lambda t, z, x: stats.weibull_min.ppf(ndtr(z[:, 0]), t.s, scale=2),
    "frozen": lambda t, z, x: stats.lognorm(s=t.s).ppf(FROZEN.cdf(z)),
    "math": lambda t, z, x: math.exp(t.a) * z + math.log(t.s, 2) + math.gamma(1 + 1 / t.s),
    "built-ins": lambda t, z, x: float(t.a) + min(t.s, 1) * sum(z.T.astype(float)) + abs(t.a),
    "unpacking": lambda t, z, x: (lambda a, b, s: a + b[0] * z + s)(*t) + t["s"],
    "a dict": lambda t, z, x: {"y": t.a + z[:, 0], "d": z[:, 1] > 0},
    "a tuple": lambda t, z, x: (t.a + z[:, 0], z[:, 1], x[:, 0]),
    "a helper": lambda t, z, x: helper(t.a, t.s) * z,
    "a helper's module": lambda t, z, x: HELPERS.helper(t.a) * z,
    "another model": lambda t, z, x: INNER(t, z, x)[:, -1],
    "a closure": with_closure(),
    "a partial": functools.partial(lambda k, t, z, x: k * math.exp(t.a) * z, 2),
    "an object": Scaled(),
    "imports inside": imports_inside,
}


def assert_numpys_values(function, z, x):
    route = route_of(function, PARAMETERS, z.shape[1], x.shape[1])
    assert route.obstacle is None
    for theta in np.random.default_rng(5).uniform([-1, -1, -1, -1, 0.3], 1.5, (3, 5)):
        with np.errstate(all="ignore"):
            result = function(route.simulator.theta.record(theta), z.copy(), x.copy())
        if isinstance(result, dict | tuple):
            result = np.column_stack(list(result.values()) if isinstance(result, dict) else result)
        expected = np.reshape(result, (len(z), -1)).astype(float)
        found = engine_values(route, theta, z, x)
        np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("name", IDIOMS)
def test_an_idiom_traces_and_gives_numpys_values(name):
    assert_numpys_values(IDIOMS[name], *np.random.default_rng(4).normal(size=(2, 100, 3)))


POINTS = np.array([-np.inf, -40.5, -2.5, -1, -0.3, 0, 1e-9, 0.5, 1, 1.5, 7, 50, np.inf, np.nan])
OF_NUMPY = (
    "absolute arccos arccosh arcsin arcsinh arctan arctan2 arctanh cbrt ceil copysign cos cosh "
    "deg2rad exp2 expm1 fabs float_power fmax fmin heaviside hypot isclose "
    "isfinite isinf isnan log10 log1p log2 logaddexp logical_and logical_not logical_or "
    "logical_xor not_equal power rad2deg reciprocal rint sign sin sinh square tan trunc"
).split()
OF_SCIPY = (
    "boxcox erfc erfcinv erfinv exp10 exprel gamma gammaln inv_boxcox log_expit log_ndtr logit "
    "softplus xlogy"
).split()


@pytest.mark.parametrize("name", OF_NUMPY + OF_SCIPY)
def test_a_ufunc_agrees_inside_and_outside_its_domain(name):
    ufunc = getattr(np if name in OF_NUMPY else special, name)
    count = getattr(ufunc, "nin", 2 if name == "isclose" else 1)
    # Few formulas have a use for infinite operands, and a pole may be only nearly infinite.
    points = POINTS if name.startswith(("is", "fm", "logaddexp")) else POINTS[~np.isinf(POINTS)]
    points = points[points != -1] if name.startswith("gamma") else points
    z = np.array(np.meshgrid(points, points)).reshape(2, -1).T
    assert_numpys_values(lambda t, z, x: ufunc(*z.T[:count]), z, z)


@pytest.mark.parametrize("divisor", [2, 0.1, -0.3])
def test_whole_division_agrees_on_a_grid(divisor):
    def divided(t, z, x):
        return np.hstack([z // divisor, z % divisor, np.fmod(z, divisor)])

    z = np.arange(-40, 40)[:, None] / 10
    assert_numpys_values(divided, z, z)


def test_a_choice_that_does_not_exist_has_no_value():
    def chosen(t, z, x):
        return np.choose((abs(z[:, 0]) / 10).astype(int), [t.a, t.s])

    z = np.array([[5.0], [15], [25]])
    found = engine_values(route_of(chosen, PARAMETERS, 1, 1), np.arange(1.0, 6), z, z)
    np.testing.assert_array_equal(found[:, 0], [1, 5, np.nan])


SHAPES = {"lognorm": [0.7], "weibull_min": [1.5], "pareto": [2.5]}


@pytest.mark.parametrize(
    "name",
    "norm lognorm uniform expon weibull_min pareto logistic laplace gumbel_r cauchy".split(),
)
def test_a_distribution_agrees_with_scipys(name):
    family, shapes = getattr(stats, name), SHAPES.get(name, [])

    def every_method(t, z, x):
        at_points = [family.cdf, family.sf, family.pdf, family.logpdf, family.logcdf, family.logsf]
        columns = [method(z[:, 0], *shapes, t.a, 1 + t.s) for method in at_points]
        frozen = family(*shapes, loc=t.a, scale=t.s - 0.5)
        return np.column_stack([*columns, frozen.ppf(z[:, 1] / 3), frozen.isf(z[:, 1] / 3)])

    z = np.random.default_rng(6).uniform(-1, 4, (100, 2))
    assert_numpys_values(every_method, z, z)


def until_it_settles(t, z, x):
    y = z[:, 0]
    while np.max(np.abs(np.cos(y) / 2 + z[:, 0] - y)) > 1e-5:
        y = np.cos(y) / 2 + z[:, 0]
    return y


def knows_it_is_traced(t, z, x):
    return z[:, 0] + t.a * isinstance(z, np.ndarray)


BLACK_BOXES = {
    "beta": (lambda t, z, x: stats.beta.ppf(ndtr(z[:, 0]), t.s, 2), "actual numbers", "beta.ppf"),
    "t": (lambda t, z, x: special.stdtr(t.s, z[:, 0]), "calls stdtr", "stdtr"),
    "a cdf": (lambda t, z, x: stats.gamma.cdf(z[:, 0], t.s), "calls gamma.cdf", "gamma.cdf"),
    "if": (swallows_exceptions, "branches on a value", "if t.a < 100"),
    "while": (until_it_settles, "branches on a value", "while np.max"),
    "brentq": (lambda t, z, x: optimize.brentq(lambda v: v - t.a, -9, 9) + z, "value", "brentq"),
    "pandas": (lambda t, z, x: pd.DataFrame(z).rank(axis=1) * t.s, "numbers", "DataFrame"),
    "a mask of theta": (lambda t, z, x: z + t.b[t.b > -9].sum(), "size depends", "t.b > -9"),
    "float32": (lambda t, z, x: z.astype(np.float32), "double precision", "float32"),
    "a shift": (lambda t, z, x: np.log(np.exp(z - z.max())) + z.max(), "other rows", None),
    "differs": (knows_it_is_traced, "other numbers than the graph", None),
}


@pytest.mark.parametrize("name", BLACK_BOXES)
def test_what_cannot_be_traced_is_named_with_its_line(name):
    function, reason, code = BLACK_BOXES[name]
    route = route_of(function, PARAMETERS, 3, 3)
    assert route.graph is None
    assert reason in route.obstacle.reason
    assert code is None or (
        code in route.obstacle.line.code and route.obstacle.line.file == __file__
    )


def test_a_huge_loop_gives_up_quickly():
    steps = Counter()

    def long_walk(t, z, x):
        y = z[:, 0]
        # Only the trace, which has three rows, is asked for a billion steps.
        for _ in range(10**9 if len(z) == 3 else 1):
            y = y * t.s + 1
            steps[len(z)] += 1
        return y

    assert "too many operations" in route_of(long_walk, PARAMETERS, 1, 1).obstacle.reason
    assert 0 < steps[3] < 10**6


def test_tracing_changes_nothing_that_others_can_see():
    log = {}

    class Watcher:
        @staticmethod
        def look():
            Watcher.saw = np.zeros, math.exp, type(np.zeros(2)), globals()["np"]

    def watched(t, z, x):
        if len(z) == 3:
            Watcher.look()
        log["theta"] = t.a
        return t.a + z

    log["first"] = route_of(watched, PARAMETERS, 1, 1).obstacle
    assert Watcher.saw == (np.zeros, math.exp, np.ndarray, np)
    assert log["first"] is None
    assert isinstance(log["theta"], float)
