"""The ufuncs of NumPy and scipy.special, in terms of a graph's operations."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from advest.tracing.array import UFUNCS, Traced, primitive, rule_for, traced

PRIMITIVES = (
    "negative sign sqrt exp expm1 log log1p sin cos tanh arctan erf erfc ndtr ndtri expit floor "
    "rint add subtract multiply divide maximum minimum less less_equal equal stdtrit gammaincinv"
).split()
LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2

ndtr = functools.partial(primitive, "ndtr")
ndtri = functools.partial(primitive, "ndtri")
expit = functools.partial(primitive, "expit")
stdtrit = functools.partial(primitive, "stdtrit")
gammaincinv = functools.partial(primitive, "gammaincinv")


def negation(a: Any) -> Any:
    return a == 0


def truth(a: Any) -> Any:
    return primitive("where", a, 1, 0)


def power(base: Any, exponent: Traced) -> Any:
    if exponent.ndim == 0 and exponent.is_constant:  # NumPy takes the same short cuts.
        if exponent.numbers() == 2:
            return base * base
        if exponent.numbers() == 0.5:
            return np.sqrt(base)
    return primitive("power", base, exponent)


def divide_whole(a: Any, b: Traced) -> tuple[Any, Any]:
    """The quotient and the remainder."""
    quotient = np.floor(a / b)
    high = b.numbers().astype(np.float32).astype(float) if b.is_constant else b
    if high is b or np.all(high == b):
        return quotient, a - quotient * b
    # NumPy's 1 // 0.1 is 9, though 1 / 0.1 rounds to 10. In two parts, the product is exact.
    rest = a - quotient * high - quotient * (b - high)
    too_far = rest * b < 0
    return quotient - too_far, rest + too_far * b


def arcsinh(a: Any) -> Any:
    # np.sign and np.abs would have no slope at 0.
    sign = np.where(a < 0, -1.0, 1.0)
    return sign * np.log1p(sign * a + a * a / (1 + np.sqrt(1 + a * a)))


def arctan2(y: Any, x: Any) -> Any:
    turn = np.where(x < 0, np.where(y < 0, -np.pi, np.pi), 0.0)
    return np.where(x == 0, np.sign(y) * np.pi / 2, np.arctan(y / x) + turn)


def logaddexp(a: Any, b: Any) -> Any:
    high, low = np.where(a > b, a, b), np.where(a > b, b, a)
    return np.where(np.isinf(high) & (low == low), high, high + np.log1p(np.exp(low - high)))


def exprel(a: Any) -> Any:
    """(e^a - 1) / a, with the right slope at 0."""
    return np.where(abs(a) < 1e-5, 1 + a / 2 + a * a / 6, np.expm1(a) / a)


def xlogy(a: Any, b: Any) -> Any:
    return np.where((a == 0) & (b == b), 0.0, a * np.log(b))


def boxcox(a: Any, exponent: Any) -> Any:
    at_zero = np.where(exponent <= 0, -np.inf, -1 / exponent)
    return np.where(a == 0, at_zero, np.log(a) * exprel(exponent * np.log(a)))


def log_ndtr(a: Any) -> Any:
    # Below -30 the probability is about to underflow, and its asymptotic series is exact to 1e-12.
    r = 1 / (a * a)
    tail = -a * a / 2 - np.log(-a) - LOG_ROOT_TWO_PI + np.log1p(np.polyval([105, -15, 3, -1, 0], r))
    return np.where(a > 0, np.log1p(-ndtr(-a)), np.where(a < -30, tail, np.log(ndtr(a))))


def gammaln(a: Any) -> Any:
    # Stirling's series at x + 10, where x is a, or 1 - a by the reflection formula.
    x = np.where(a < 0, 1 - a, a)
    far = x + 10
    terms = [-691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12]
    series = (far - 0.5) * np.log(far) - far + LOG_ROOT_TWO_PI + np.polyval(terms, far**-2) / far
    value = series - np.log(math.prod(x + k for k in range(10)))
    return np.where(a < 0, np.log(np.pi / abs(np.sin(np.pi * a))) - value, value)


@rule_for(np.where)
def where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return np.nonzero(traced(condition))
    a, b = map(traced, choices)
    return Traced(primitive("where", condition, a, b).cells, np.result_type(a.dtype, b.dtype))


@rule_for(np.clip)
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    a = traced(a) if low is None else np.maximum(traced(a), traced(low))
    return a if high is None else np.minimum(a, traced(high))


@rule_for(np.round, np.around)
def round_to(a: Any, decimals: int = 0) -> Any:
    a = traced(a)
    if decimals < 0:
        return (np.rint(a / 10.0**-decimals) * 10.0**-decimals).astype(a.dtype)
    return Traced((np.rint(a * 10.0**decimals) / 10.0**decimals).cells, a.dtype)


@rule_for(np.nan_to_num)
def nan_to_num(
    x: Any, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    x, largest = traced(x), np.finfo(float).max
    result = np.where(x == np.inf, largest if posinf is None else posinf, x)
    result = np.where(x == -np.inf, -largest if neginf is None else neginf, result)
    result = np.where(np.isnan(x), nan, result)
    if not copy:
        x[...] = result
    return result


@rule_for(np.isclose)
def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    a, b = traced(a), traced(b)
    return ((abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b)) | (a == b)


@rule_for(np.isin)
def isin(element: Any, test_elements: Any) -> Any:
    return (traced(element)[..., None] == traced(test_elements).ravel()).any(-1)


@rule_for(np.polyval)
def polyval(p: Any, x: Any) -> Any:
    x = traced(x)
    return functools.reduce(lambda value, term: value * x + term, traced(p), np.zeros_like(x))


@rule_for("scipy.special.softplus")
def softplus(x: Any) -> Any:
    return np.logaddexp(0, traced(x))


UFUNCS.update({name: functools.partial(primitive, name) for name in PRIMITIVES})
UFUNCS.update(
    absolute=lambda a: primitive("abs", a),
    fabs=np.absolute,
    positive=lambda a: a.copy(),
    square=lambda a: a * a,
    reciprocal=lambda a: 1 / a,
    power=power,
    float_power=power,
    cbrt=lambda a: np.sign(a) * abs(a) ** (1 / 3),
    hypot=lambda a, b: np.sqrt(a * a + b * b),
    exp2=lambda a: np.exp(a * math.log(2)),
    log2=lambda a: np.log(a) / math.log(2),
    log10=lambda a: np.log(a) / math.log(10),
    logaddexp=logaddexp,
    tan=lambda a: np.sin(a) / np.cos(a),
    arcsin=lambda a: np.arctan(a / np.sqrt((1 - a) * (1 + a))),
    arccos=lambda a: 2 * np.arctan(np.sqrt((1 - a) / (1 + a))),
    arctan2=arctan2,
    sinh=lambda a: (np.expm1(a) - np.expm1(-a)) / 2,
    cosh=lambda a: (np.exp(a) + np.exp(-a)) / 2,
    arcsinh=arcsinh,
    arccosh=lambda a: np.log(a + np.sqrt(a - 1) * np.sqrt(a + 1)),
    arctanh=lambda a: (np.log1p(a) - np.log1p(-a)) / 2,
    deg2rad=lambda a: a * (np.pi / 180),
    radians=np.deg2rad,
    rad2deg=lambda a: a * (180 / np.pi),
    degrees=np.rad2deg,
    ceil=lambda a: -np.floor(-a),
    trunc=lambda a: np.where(a < 0, np.ceil(a), np.floor(a)),
    floor_divide=lambda a, b: divide_whole(a, b)[0],
    remainder=lambda a, b: divide_whole(a, b)[1],
    fmod=lambda a, b: np.sign(a) * (abs(a) % abs(b)),
    copysign=lambda a, b: np.where((b < 0) | (1 / b < 0), -abs(a), abs(a)),
    heaviside=lambda a, at_zero: np.where(a == 0, at_zero, (np.sign(a) + 1) / 2),
    fmax=lambda a, b: np.where((a >= b) | np.isnan(b), a, b),
    fmin=lambda a, b: np.where((a <= b) | np.isnan(b), a, b),
    greater=lambda a, b: b < a,
    greater_equal=lambda a, b: b <= a,
    not_equal=lambda a, b: negation(a == b),
    isnan=lambda a: a != a,
    isinf=lambda a: abs(a) == np.inf,
    isfinite=lambda a: abs(a) < np.inf,
    logical_not=negation,
    logical_and=lambda a, b: truth(a) * truth(b),
    logical_or=lambda a, b: np.maximum(truth(a), truth(b)),
    logical_xor=lambda a, b: truth(a) != truth(b),
    # These four are reached only with truths.
    invert=negation,
    bitwise_and=np.multiply,
    bitwise_or=np.maximum,
    bitwise_xor=np.not_equal,
    # The rest are SciPy's.
    logit=lambda a: np.log(a / (1 - a)),
    log_expit=lambda a: -logaddexp(0, -a),
    log_ndtr=log_ndtr,
    erfinv=lambda a: ndtri((1 + a) / 2) / math.sqrt(2),
    erfcinv=lambda a: -ndtri(a / 2) / math.sqrt(2),
    exp10=lambda a: np.exp(a * math.log(10)),
    exprel=exprel,
    xlogy=xlogy,
    boxcox=boxcox,
    inv_boxcox=lambda a, exponent: np.exp(a / exprel(np.log1p(exponent * a))),
    gammaln=gammaln,
    gamma=lambda a: np.exp(gammaln(a)) * np.where(a < 0, np.sign(np.sin(np.pi * a)), 1.0),
)
