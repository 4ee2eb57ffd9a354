"""Stands in for those distributions of scipy.stats whose functions a graph can express."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from advest.tracing.array import is_symbolic, on_numbers, traced
from advest.tracing.elementwise import (
    LOG_ROOT_TWO_PI,
    expit,
    gammaincinv,
    gammaln,
    log_ndtr,
    ndtr,
    ndtri,
    stdtrit,
    xlogy,
)
from advest.tracing.graph import Untraceable

Formula = Callable[..., Any]


@dataclass(frozen=True)
class Family:
    """At location 0 and scale 1. Each formula takes the shapes, all positive, after its point."""

    ppf: Formula
    cdf: Formula | None
    sf: Formula | None
    logpdf: Formula
    lower: float = -math.inf
    upper: float = math.inf
    shapes: tuple[str, ...] = ()


def gamma_logpdf(x: Any, a: Any) -> Any:
    return xlogy(a - 1, x) - x - gammaln(a)


def t_logpdf(x: Any, df: Any) -> Any:
    peak = gammaln((df + 1) / 2) - gammaln(df / 2) - np.log(np.pi * df) / 2
    return peak - (df + 1) / 2 * np.log1p(x * x / df)


FAMILIES = {
    "norm": Family(ndtri, ndtr, lambda x: ndtr(-x), lambda x: -x * x / 2 - LOG_ROOT_TWO_PI),
    "lognorm": Family(
        lambda u, s: np.exp(s * ndtri(u)),
        lambda x, s: ndtr(np.log(x) / s),
        lambda x, s: ndtr(-np.log(x) / s),
        lambda x, s: np.where(
            x == 0, -np.inf, -((np.log(x) / s) ** 2) / 2 - np.log(s * x) - LOG_ROOT_TWO_PI
        ),
        lower=0,
        shapes=("s",),
    ),
    "uniform": Family(lambda u: u, lambda x: x, lambda x: 1 - x, lambda x: 0 * x, lower=0, upper=1),
    "expon": Family(
        lambda u: -np.log1p(-u), lambda x: -np.expm1(-x), lambda x: np.exp(-x), np.negative, lower=0
    ),
    "weibull_min": Family(
        lambda u, c: (-np.log1p(-u)) ** (1 / c),
        lambda x, c: -np.expm1(-(x**c)),
        lambda x, c: np.exp(-(x**c)),
        lambda x, c: np.log(c * x ** (c - 1)) - x**c,
        lower=0,
        shapes=("c",),
    ),
    "pareto": Family(
        lambda u, b: (1 - u) ** (-1 / b),
        lambda x, b: 1 - x**-b,
        lambda x, b: x**-b,
        lambda x, b: np.log(b) - (b + 1) * np.log(x),
        lower=1,
        shapes=("b",),
    ),
    "logistic": Family(
        lambda u: np.log(u / (1 - u)),
        expit,
        lambda x: expit(-x),
        lambda x: -x - 2 * np.logaddexp(0, -x),
    ),
    "laplace": Family(
        lambda u: np.where(u > 0.5, -np.log(2 * (1 - u)), np.log(2 * u)),
        lambda x: np.where(x > 0, 1 - np.exp(-x) / 2, np.exp(x) / 2),
        lambda x: np.where(x > 0, np.exp(-x) / 2, 1 - np.exp(x) / 2),
        lambda x: -abs(x) - math.log(2),
    ),
    "gumbel_r": Family(
        lambda u: -np.log(-np.log(u)),
        lambda x: np.exp(-np.exp(-x)),
        lambda x: -np.expm1(-np.exp(-x)),
        lambda x: -x - np.exp(-x),
    ),
    "cauchy": Family(
        lambda u: np.tan(np.pi * (u - 0.5)),
        lambda x: 0.5 + np.arctan(x) / np.pi,
        lambda x: 0.5 - np.arctan(x) / np.pi,
        lambda x: -np.log1p(x * x) - math.log(math.pi),
    ),
    "t": Family(lambda u, df: stdtrit(df, u), None, None, t_logpdf, shapes=("df",)),
    "gamma": Family(
        lambda u, a: gammaincinv(a, u), None, None, gamma_logpdf, lower=0, shapes=("a",)
    ),
    "chi2": Family(
        lambda u, df: 2 * gammaincinv(df / 2, u),
        None,
        None,
        lambda x, df: gamma_logpdf(x / 2, df / 2) - math.log(2),
        lower=0,
        shapes=("df",),
    ),
}
METHODS = ("ppf", "isf", "cdf", "sf", "pdf", "logpdf", "logcdf", "logsf")


def evaluate(name: str, method: str, point: Any, *shapes: Any, loc: Any, scale: Any) -> Any:
    family = FAMILIES[name]
    if method in ("ppf", "isf"):
        if method == "isf" and name in ("norm", "t"):  # By symmetry, this tail keeps its precision.
            x = -family.ppf(point, *shapes)
        else:
            x = family.ppf(point if method == "ppf" else 1 - point, *shapes)
        return np.where((point < 0) | (point > 1), np.nan, loc + scale * x)
    x = (point - loc) / scale
    if method.endswith("pdf"):
        outside = (x < family.lower) | (x > family.upper)
        log_density = np.where(outside, -np.inf, family.logpdf(x, *shapes) - np.log(scale))
        return np.exp(log_density) if method == "pdf" else log_density
    if name == "norm" and method.startswith("log"):
        return log_ndtr(x if method == "logcdf" else -x)
    if math.isfinite(family.lower):
        x = np.clip(x, family.lower, family.upper)
    formula = family.cdf if method.endswith("cdf") else family.sf
    if formula is None:
        raise Untraceable(f"calls {name}.{method}")
    probability = formula(x, *shapes)
    return np.log(probability) if method.startswith("log") else probability


class Distribution:
    """As in SciPy, calling it fixes its parameters."""

    def __init__(self, original: Any, *arguments: Any, **options: Any) -> None:
        self._original, self._arguments, self._options = original, arguments, options

    def __call__(self, *arguments: Any, **options: Any) -> Distribution:
        return Distribution(self._original, *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        if name in METHODS:
            return functools.partial(self._call, name)
        frozen = self._arguments or self._options
        original = on_numbers(self._original, self._arguments, self._options) if frozen else None
        return getattr(original or self._original, name)

    def _call(self, method: str, /, *arguments: Any, **options: Any) -> Any:
        arguments, options = (*arguments, *self._arguments), options | self._options
        if not is_symbolic((*arguments, *options.values())):
            return on_numbers(getattr(self._original, method), arguments, options)
        family = FAMILIES[self._original.name]
        names = ("q" if method in ("ppf", "isf") else "x", *family.shapes, "loc", "scale")
        given = {"loc": 0.0, "scale": 1.0} | dict(zip(names, arguments, strict=False)) | options
        point, *shapes, loc, scale = (traced(given[name]).astype(float) for name in names)
        result = evaluate(self._original.name, method, point, *shapes, loc=loc, scale=scale)
        for positive in (scale, *shapes):
            if not (positive.is_constant and np.all(positive > 0)):
                result = np.where(positive > 0, result, np.nan)
        return result


def distribution_for(value: Any) -> Distribution | None:
    """None unless it is one of the families, frozen or not."""
    family = getattr(value, "dist", value)
    if getattr(family, "name", None) not in FAMILIES:
        return None
    return (
        Distribution(value) if family is value else Distribution(family, *value.args, **value.kwds)
    )
