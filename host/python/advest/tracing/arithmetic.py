"""Sums, extremes and other functions that work along an axis."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from advest.tracing.array import BOOL, INT, Traced, rule_for, traced


def slices(a: Any, axis: Any) -> Traced:
    """The array with that axis, or all of those, as its first."""
    a = traced(a)
    axes = tuple(range(a.ndim)) if axis is None else np.atleast_1d(axis).tolist()
    cells = np.moveaxis(a.cells, axes, range(len(axes)))
    count = math.prod(cells.shape[: len(axes)])
    return Traced(cells.reshape(count, *cells.shape[len(axes) :]), a.dtype)


def stacked(parts: Iterable[Any], axis: int | None) -> Traced:
    """The opposite of `slices`."""
    array = traced(list(parts))
    return Traced(np.moveaxis(array.cells, 0, axis or 0), array.dtype)


def reduced(result: Any, a: Any, axis: Any, keepdims: bool) -> Any:
    result = traced(result).copy()
    if not keepdims:
        return result
    return np.expand_dims(result, tuple(range(traced(a).ndim)) if axis is None else axis)


def operand_of(ufunc: np.ufunc, a: Any, dtype: Any) -> Any:
    a = traced(a)
    if ufunc in (np.logical_and, np.logical_or):
        dtype = BOOL
    elif dtype is None and a.dtype == BOOL and ufunc in (np.add, np.multiply):
        dtype = INT
    return a if dtype is None else a.astype(dtype)


@rule_for("ufunc.reduce")
def reduce(
    ufunc: np.ufunc,
    a: Any,
    axis: Any = 0,
    dtype: Any = None,
    keepdims: bool = False,
    initial: Any = None,
) -> Any:
    parts = slices(operand_of(ufunc, a, dtype), axis)
    first = [] if initial is None else [np.full_like(parts[0], initial)]
    return reduced(functools.reduce(ufunc, [*first, *parts]), a, axis, keepdims)


@rule_for("ufunc.accumulate")
def accumulate(ufunc: np.ufunc, a: Any, axis: int | None = 0, dtype: Any = None) -> Any:
    return stacked(itertools.accumulate(slices(operand_of(ufunc, a, dtype), axis), ufunc), axis)


@rule_for("ufunc.outer")
def outer(ufunc: np.ufunc, a: Any, b: Any) -> Any:
    a, b = traced(a), traced(b)
    return ufunc(a.reshape(a.shape + (1,) * b.ndim), b)


def reduce_all(ufunc: np.ufunc, a: Any, axis: Any = None, **options: Any) -> Any:
    return reduce(ufunc, a, axis, **options)


for ufunc, *functions in (
    (np.add, np.sum),
    (np.multiply, np.prod),
    (np.maximum, np.max, np.amax),
    (np.minimum, np.min, np.amin),
    (np.fmax, np.nanmax),
    (np.fmin, np.nanmin),
    (np.logical_and, np.all),
    (np.logical_or, np.any),
):
    rule_for(*functions)(functools.partial(reduce_all, ufunc))

rule_for(np.cumsum)(lambda a, axis=None, dtype=None: accumulate(np.add, a, axis, dtype))
rule_for(np.cumprod)(lambda a, axis=None, dtype=None: accumulate(np.multiply, a, axis, dtype))


@rule_for(np.count_nonzero)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return traced(a).astype(bool).sum(axis, keepdims=keepdims)


@rule_for(np.ptp)
def ptp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return traced(a).max(axis, keepdims=keepdims) - traced(a).min(axis, keepdims=keepdims)


@rule_for(np.mean)
def mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return traced(a).sum(axis, keepdims=keepdims) / len(slices(a, axis))


@rule_for(np.nansum)
def nansum(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    a = traced(a)
    return np.where(np.isnan(a), 0, a).sum(axis, keepdims=keepdims)


@rule_for(np.nanmean)
def nanmean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    count = count_nonzero(~np.isnan(traced(a)), axis, keepdims=keepdims)
    return nansum(a, axis, keepdims=keepdims) / count


@rule_for(np.average)
def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return mean(a, axis)
    a, weights = traced(a), traced(weights)
    if weights.shape != a.shape:
        a, axis = traced(np.moveaxis(a, axis, -1)), -1
    return (a * weights).sum(axis) / weights.sum(axis)


@rule_for(np.var)
def var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    squares = (traced(a) - mean(a, axis, keepdims=True)) ** 2
    return squares.sum(axis, keepdims=keepdims) / (len(slices(a, axis)) - ddof)


@rule_for(np.std)
def std(a: Any, axis: Any = None, **options: Any) -> Any:
    return np.sqrt(var(a, axis, **options))


@rule_for(np.diff)
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    parts: Any = slices(a, axis)

    def ends(value: Any) -> list[Any]:
        if value is None:
            return []
        return [
            slices(value, axis) if traced(value).ndim else np.full_like(parts[:1], value, float)
        ]

    parts = np.concatenate([*ends(prepend), parts, *ends(append)])
    for _ in range(n):
        parts = parts[1:] != parts[:-1] if parts.dtype == BOOL else parts[1:] - parts[:-1]
    return np.moveaxis(parts, 0, axis)


@rule_for(np.argmax)
def argmax(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    best, *others = slices(a, axis)
    position: Any = np.zeros(np.shape(best), int)
    for j, other in enumerate(others, 1):
        # As in NumPy, the first NaN counts as the largest.
        position = np.where(~(other <= best) & (best == best), j, position)
        best = np.maximum(best, other)
    return reduced(position, a, axis, keepdims)


@rule_for(np.argmin)
def argmin(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    return argmax(-traced(a).astype(float), axis, keepdims=keepdims)


@rule_for(np.sort)
def sort(a: Any, axis: int | None = -1, kind: str | None = None) -> Any:
    parts = list(slices(a, axis))
    for end in range(1, len(parts)):
        for j in range(end, 0, -1):  # This pair of functions moves NaN to the end.
            pair = parts[j - 1], parts[j]
            parts[j - 1], parts[j] = np.fmin(*pair), np.maximum(*pair)
    return stacked(parts, axis)


rule_for(np.partition)(lambda a, kth, axis=-1: sort(a, axis))


@rule_for(np.median)
def median(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    ordered = sort(slices(a, axis), 0)
    middle = (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
    return reduced(np.where(np.isnan(ordered[-1]), np.nan, middle), a, axis, keepdims)


@rule_for("scipy.special.logsumexp")
def logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: bool = False) -> Any:
    a = traced(a)
    shift = a.max(axis, keepdims=True)
    shift = np.where(np.isfinite(shift), shift, 0)
    terms = np.exp(a - shift) if b is None else traced(b) * np.exp(a - shift)
    result = shift + np.log(terms.sum(axis, keepdims=True))
    return result if keepdims else np.squeeze(result, axis)


@rule_for("scipy.special.softmax")
def softmax(x: Any, axis: Any = None) -> Any:
    terms = np.exp(traced(x) - traced(x).max(axis, keepdims=True))
    return terms / terms.sum(axis, keepdims=True)


@rule_for("scipy.special.log_softmax")
def log_softmax(x: Any, axis: Any = None) -> Any:
    return traced(x) - logsumexp(x, axis, keepdims=True)
