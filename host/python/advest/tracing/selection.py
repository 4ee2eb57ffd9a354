"""Masks, look-ups and interpolation. A graph computes every alternative, and then picks one."""

from __future__ import annotations

from typing import Any

import numpy as np

from advest.tracing.array import BOOL, Traced, common_kind, is_symbolic, rule_for, traced
from advest.tracing.graph import ROW_COUNT, Untraceable, current

# Among more alternatives than this, NumPy's own look-up is much the faster.
ALTERNATIVES_MAX = 128


class Positions(Traced):
    """What np.nonzero gives for a mask over the rows. As an index, it does what the mask does."""

    def __array_ufunc__(self, *arguments: Any, **options: Any) -> Any:
        raise Untraceable("computes with the positions of rows")


def check_count(count: int) -> None:
    if count > ALTERNATIVES_MAX:
        raise Untraceable(f"looks a value up among {count} others")


def masks_rows(mask: Traced) -> bool:
    rows = [current.get().rows_behind(part) for part in np.atleast_1d(mask.cells)]
    return rows == [{row} for row in range(ROW_COUNT)]


def split(key: tuple[Any, ...]) -> tuple[tuple[Any, ...], Traced, tuple[Any, ...]]:
    """What comes before the first index that depends on a value, that index, and the rest."""
    place = next(place for place, part in enumerate(key) if is_symbolic(part))
    index = traced(key[place])
    return key[:place], Traced(index.cells, index.dtype), key[place + 1 :]


def unmasked(key: tuple[Any, ...]) -> tuple[Any, ...]:
    """The key with its mask replaced by one that takes everything."""
    before, mask, after = split(key)
    if before or not all(part is None or isinstance(part, int | slice) for part in after):
        raise Untraceable("combines a mask with another index")
    return (*[slice(None)] * mask.ndim, *after)


def alternatives(a: Traced, key: tuple[Any, ...]) -> list[tuple[tuple[Any, ...], Any]]:
    """For each value of an index: the key with that value, and where in the result it holds."""
    before, index, after = split(key)
    if any(part is None or part is Ellipsis for part in before) or is_symbolic(after):
        raise Untraceable("indexes by values in a way that a graph cannot")
    count = a.shape[len(before)]
    check_count(count)
    # Indexing an array of that axis's positions shows where each of the index's elements ends up.
    places = np.arange(index.size).reshape(index.shape)
    shape = [*a.shape[: len(before)], index.size, *a.shape[len(before) + 1 :]]
    along = np.arange(index.size).reshape(-1, *[1] * (a.ndim - len(before) - 1))
    layout = traced(np.broadcast_to(along, shape))[(*before, places, *after)]
    chosen = np.where(index < 0, index + count, index).ravel()[layout]
    return [((*before, np.full(index.shape, j), *after), chosen == j) for j in range(count)]


@rule_for("getitem")
def get_item(a: Traced, key: tuple[Any, ...]) -> Any:
    _, index, _ = split(key)
    if index.dtype == BOOL:
        # The rows that the mask leaves out are carried along, until it is used to assign them.
        if not masks_rows(index):
            raise Untraceable("makes an array whose size depends on a value")
        return a[unmasked(key)].copy()
    result: Any = np.nan  # NumPy would raise an IndexError.
    for fixed, holds in alternatives(a, key):
        result = np.where(holds, a[fixed], result)
    return Traced(traced(result).cells, a.dtype)


@rule_for("setitem")
def set_item(a: Traced, key: tuple[Any, ...], value: Traced) -> None:
    _, index, _ = split(key)
    if index.dtype == BOOL:
        if value.size > 1 and not masks_rows(index):
            raise Untraceable("makes an array whose size depends on a value")
        whole = unmasked(key)
        mask = index.reshape(index.shape + (1,) * (traced(a[whole]).ndim - index.ndim))
        a[whole] = np.where(mask, value, a[whole])
        return
    for fixed, holds in alternatives(a, key):
        # Of two writes to one element the later would win, even if it only put the old value back.
        targets = traced(np.arange(a.size).reshape(a.shape))[fixed]
        if np.unique(targets).size < np.size(targets):
            raise Untraceable("assigns to positions that depend on values")
        a[fixed] = np.where(holds, value, a[fixed])


@rule_for(np.nonzero)
def nonzero(a: Any) -> tuple[Positions]:
    mask = traced(a).astype(bool)
    if mask.ndim != 1 or not masks_rows(mask):
        raise Untraceable("makes an array whose size depends on a value")
    return (Positions(mask.cells, BOOL),)


rule_for(np.flatnonzero)(lambda a: nonzero(a)[0])


@rule_for(np.take)
def take(a: Any, indices: Any, axis: int | None = None) -> Any:
    a = traced(a).flatten() if axis is None else traced(a)
    return a[(*[slice(None)] * ((axis or 0) % a.ndim), traced(indices).astype(int))]


@rule_for(np.take_along_axis)
def take_along_axis(arr: Any, indices: Any, axis: int = -1) -> Any:
    key: list[Any] = list(np.indices(traced(arr).shape, sparse=True))
    key[axis] = indices
    return traced(arr)[tuple(key)]


@rule_for(np.select)
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    result = traced(default)
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = traced(np.where(traced(condition), choice, result))
    return result


@rule_for(np.piecewise)
def piecewise(x: Any, condlist: Any, funclist: Any) -> Any:
    x = traced(x)
    values = [each(x) if callable(each) else each for each in funclist]
    default = values.pop() if len(values) > len(condlist) else 0
    # Unlike np.select, it lets the last condition win.
    return select(condlist[::-1], values[::-1], default).astype(x.dtype)


@rule_for(np.choose)
def choose(a: Any, choices: Any) -> Any:
    parts = [traced(each) for each in choices]
    # NumPy would raise for any other index.
    chosen = select([traced(a) == j for j in range(len(parts))], parts, np.nan)
    return Traced(chosen.cells, common_kind(parts))


@rule_for(np.searchsorted)
def searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    check_count(len(a))
    a, v = traced(a), traced(v)[..., None]
    return len(a) - (v <= a if side == "left" else v < a).sum(-1)


@rule_for(np.digitize)
def digitize(x: Any, bins: Any, right: bool = False) -> Any:
    bins, side = traced(bins), "left" if right else "right"
    rising, falling = searchsorted(bins, x, side), len(bins) - searchsorted(bins[::-1], x, side)
    return np.where(bins[0] <= bins[-1], rising, falling)


@rule_for(np.interp)
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    check_count(len(xp))
    x, xp, fp = traced(x), traced(xp), traced(fp).astype(float)
    slopes = (fp[1:] - fp[:-1]) / (xp[1:] - xp[:-1])
    result = np.where(x > xp[-1], fp[-1] if right is None else right, fp[-1])
    for j in reversed(range(len(slopes))):
        result = np.where(x < xp[j + 1], fp[j] + slopes[j] * (x - xp[j]), result)
    result = np.where(x < xp[0], fp[0] if left is None else left, result)
    return np.where(np.isnan(x), np.nan, result)
