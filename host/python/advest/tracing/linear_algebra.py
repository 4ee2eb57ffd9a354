"""Products of arrays, and the factors and inverses of small matrices."""

from __future__ import annotations

import functools
import string
from typing import Any

import numpy as np

from advest.tracing.array import UFUNCS, Traced, rule_for, traced
from advest.tracing.graph import Untraceable


def matmul(a: Any, b: Any) -> Any:
    # Broadcasting would let an inner size of 1 pass for any other.
    if a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError("the shapes of a product do not match")
    if b.ndim == 1:
        return (a * b).sum(-1)
    if a.ndim == 1:
        return (a[:, None] * b).sum(-2)
    return (a[..., None] * b[..., None, :, :]).sum(-2)


UFUNCS.update(matmul=matmul, matvec=lambda a, b: (a * b[..., None, :]).sum(-1))
UFUNCS.update(vecdot=lambda a, b: (a * b).sum(-1))


@rule_for(np.tensordot)
def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = traced(a), traced(b)
    of_a, of_b = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    of_a, of_b = np.atleast_1d(of_a).tolist(), np.atleast_1d(of_b).tolist()
    last = tuple(range(-len(of_a), 0))
    a, b = np.moveaxis(a, of_a, last), np.moveaxis(b, of_b, last)
    kept = a.ndim - len(last)
    return (np.expand_dims(a, tuple(range(kept, kept + b.ndim - len(last)))) * b).sum(last)


@rule_for(np.dot)
def dot(a: Any, b: Any) -> Any:
    a, b = traced(a), traced(b)
    return tensordot(a, b, (-1, -min(b.ndim, 2))) if a.ndim and b.ndim else a * b


rule_for(np.inner)(lambda a, b: tensordot(a, b, (-1, -1)))
rule_for(np.outer)(lambda a, b: np.multiply.outer(traced(a).ravel(), traced(b).ravel()))
rule_for(np.trace)(lambda a: traced(a).diagonal().sum(-1))


@rule_for(np.einsum)
def einsum(subscripts: str, *given: Any, optimize: Any = False) -> Any:
    operands = [traced(each) for each in given]
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    if not arrow:
        output = "..." + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    spare = "".join(c for c in string.ascii_letters if c not in subscripts)
    terms, broadcast = [], 0
    for term, operand in zip(inputs.split(","), operands, strict=True):
        count = operand.ndim - len(term.replace("...", ""))
        terms.append(term.replace("...", spare[:count][::-1]))
        broadcast = max(broadcast, count)
    output = output.replace("...", spare[:broadcast][::-1])
    letters = "".join(dict.fromkeys(output + "".join(terms)))
    factors: list[Any] = []
    for term, operand in zip(terms, operands, strict=True):
        own = "".join(c for c in letters if c in term)
        absent = [axis for axis, c in enumerate(letters) if c not in term]
        cells = np.expand_dims(np.einsum(f"{term}->{own}", operand.cells), absent)
        factors.append(Traced(cells, operand.dtype))
    return functools.reduce(np.multiply, factors).sum(tuple(range(len(output), len(letters))))


@rule_for(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: int | None = None, keepdims: bool = False) -> Any:
    x = traced(x)
    if ord is None:
        return np.sqrt((x * x).sum(axis, keepdims=keepdims))
    if (axis is None and x.ndim > 1) or isinstance(axis, tuple) or ord <= 0:
        raise Untraceable("takes such a norm")
    if ord == np.inf:
        return abs(x).max(axis, keepdims=keepdims)
    return (abs(x) ** ord).sum(axis, keepdims=keepdims) ** (1 / ord)


@rule_for(np.linalg.cholesky)
def cholesky(a: Any, *, upper: bool = False) -> Any:
    a = np.swapaxes(traced(a), -1, -2) if upper else traced(a)
    factor = np.zeros_like(a, float)
    for j in range(a.shape[-1]):
        column = a[..., j:, j] - sum(factor[..., j:, k] * factor[..., j, k, None] for k in range(j))
        factor[..., j, j] = np.sqrt(column[..., 0])
        factor[..., j + 1 :, j] = column[..., 1:] / factor[..., j, j, None]
    return np.swapaxes(factor, -1, -2) if upper else factor


def eliminated(matrix: Any) -> tuple[list[Any], Any]:
    """The rows after Gaussian elimination with pivoting, and the sign of their permutation."""
    rows: list[Any] = [matrix[..., i, :] for i in range(matrix.shape[-2])]
    sign: Any = 1.0
    for j in range(len(rows)):
        for i in range(j + 1, len(rows)):
            swap = abs(rows[i][..., j, None]) > abs(rows[j][..., j, None])
            rows[j], rows[i] = np.where(swap, rows[i], rows[j]), np.where(swap, rows[j], rows[i])
            sign = np.where(swap[..., 0], -sign, sign)
        pivot = rows[j][..., j, None]
        for i in range(j + 1, len(rows)):
            rows[i] = rows[i] - np.where(pivot == 0, 0, rows[i][..., j, None] / pivot) * rows[j]
    return rows, sign


@rule_for(np.linalg.solve, "scipy.linalg.solve")
def solve(a: Any, b: Any) -> Any:
    a, b = traced(a), traced(b)
    if b.ndim == 1:
        return solve(a, b[:, None])[..., 0]
    batch, count = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-1]
    both = [np.broadcast_to(each, batch + each.shape[-2:]) for each in (a, b)]
    rows, _ = eliminated(np.concatenate(both, -1))
    solution: dict[int, Any] = {}
    for i, row in reversed(list(enumerate(rows))):
        known = sum(row[..., j, None] * value for j, value in solution.items())
        solution[i] = (row[..., count:] - known) / row[..., i, None]
    return np.stack([solution[i] for i in range(count)], -2)


@rule_for(np.linalg.det, "scipy.linalg.det")
def det(a: Any) -> Any:
    rows, sign = eliminated(traced(a))
    return functools.reduce(np.multiply, [row[..., i] for i, row in enumerate(rows)], sign)


@rule_for(np.linalg.inv, "scipy.linalg.inv")
def inv(a: Any) -> Any:
    return solve(a, np.eye(traced(a).shape[-1]))


@rule_for(np.linalg.matrix_power)
def matrix_power(a: Any, n: int) -> Any:
    factor = inv(a) if n < 0 else traced(a)
    identity = np.broadcast_to(np.eye(factor.shape[-1]), factor.shape)
    return functools.reduce(np.matmul, [factor] * abs(n)) if n else traced(identity)


rule_for("scipy.linalg.cholesky")(lambda a, lower=False: cholesky(a, upper=not lower))
