"""A root-finder that works on arrays of numbers, and that can be traced."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from advest import _core
from advest.tracing.array import Traced, is_symbolic, traced
from advest.tracing.graph import current


def solve(f: Callable[[Any], Any], low: Any, high: Any) -> Any:
    """The x between `low` and `high` at which f(x) = 0, for each element, to full precision.

    f takes an array and returns one, each of whose elements is a continuous function of the same
    element of x. It is first called on `low` as that is given, and then on arrays of the shape of
    its result. The root is NaN where f has the same sign at both ends, or returns NaN.
    """
    low, high = (each if is_symbolic(each) else np.asarray(each, float)[()] for each in (low, high))
    at_low = f(low)
    shape = np.broadcast_shapes(*(getattr(each, "shape", ()) for each in (low, high, at_low)))
    if not is_symbolic((low, high, at_low)):
        return solve_numbers(f, *(np.broadcast_to(each, shape) for each in (low, high)))
    graph = current.get()
    unknowns = graph.unknowns(shape)
    values = traced(f(Traced(unknowns.copy())))
    return Traced(graph.solve(unknowns, values.cells, traced(low).cells, traced(high).cells))


def solve_numbers(f: Callable[[Any], Any], low: Any, high: Any) -> Any:
    def values_at(points: Any) -> Any:
        values = np.array(f(points.reshape(low.shape).copy()[()]), float)
        if values.shape != low.shape:
            raise ValueError(
                f"solve: f must return the shape that it is given, {low.shape}, not {values.shape}"
            )
        return values.reshape(-1, 1)

    bounds = np.column_stack([low.ravel(), high.ravel()])
    at_ends = np.hstack([values_at(low), values_at(high)])
    # A system of equations would otherwise end at a point that is no root, without a sign.
    mixed = np.arange(low.size), np.random.default_rng(0).permutation(low.size) % 2
    scale = np.where(np.isfinite(at_ends), abs(at_ends), 0).sum(axis=1)
    with np.errstate(invalid="ignore"):
        if (abs(values_at(bounds[mixed])[:, 0] - at_ends[mixed]) > 1e-6 * scale + 1e-12).any():
            raise ValueError("solve: each element of f(x) may depend only on the same element of x")

    brackets = _core.Brackets(bounds)
    brackets.advance(at_ends[:, :1])
    goes_on = brackets.advance(at_ends[:, 1:])
    while goes_on:
        goes_on = brackets.advance(values_at(brackets.points()))
    report_same_signs(int((np.sign(at_ends).prod(axis=1) > 0).sum()), low.size)
    return brackets.points().reshape(low.shape)[()]


def report_same_signs(count: int, size: int) -> None:
    """It follows np.errstate, as NumPy does when it makes a NaN."""
    setting = np.geterr()["invalid"]
    if count == 0 or setting == "ignore":
        return
    message = f"invalid value in solve: f has the same sign at both ends in {count} of {size} cases"
    if setting == "raise":
        raise FloatingPointError(message)
    warnings.warn(message, RuntimeWarning, stacklevel=4)
