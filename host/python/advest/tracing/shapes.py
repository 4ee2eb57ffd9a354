"""Functions that make arrays or move their elements about. NumPy does the moving."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from advest.tracing.array import Traced, as_numbers, common_kind, rule_for, traced
from advest.tracing.graph import Untraceable, current

OF_ONE_ARRAY = (
    "array_split broadcast_to copy delete diag diagflat diagonal expand_dims flip fliplr flipud "
    "hsplit matrix_transpose moveaxis ravel repeat reshape roll split squeeze swapaxes tile "
    "transpose tril triu unstack vsplit"
).split()
OF_EACH_ARRAY = ("atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays")
OF_A_SEQUENCE = ("column_stack", "concatenate", "dstack", "hstack", "stack", "vstack")


def rearrange(function: Callable[..., Any], array: Any, /, *arguments: Any, **options: Any) -> Any:
    array = traced(array)
    current.get().spend(0)
    result = function(array.cells, *as_numbers(arguments), **as_numbers(options))
    if isinstance(result, list | tuple):
        return type(result)(Traced(part, array.dtype) for part in result)
    return Traced(result, array.dtype)


def rearrange_each(function: Callable[..., Any], /, *given: Any) -> Any:
    arrays = [traced(each) for each in given]
    results = function(*(array.cells for array in arrays))
    if not isinstance(results, list | tuple):
        return Traced(results, arrays[0].dtype)
    return tuple(Traced(cells, array.dtype) for cells, array in zip(results, arrays, strict=True))


def join(function: Callable[..., Any], given: Any, /, *arguments: Any, **options: Any) -> Traced:
    arrays, dtype = [traced(each) for each in given], options.pop("dtype", None)
    cells = function([array.cells for array in arrays], *arguments, **options)
    current.get().spend(cells.size // 100)
    return as_array(Traced(cells, common_kind(arrays)), dtype)


for names, rule in (
    (OF_ONE_ARRAY, rearrange),
    (OF_EACH_ARRAY, rearrange_each),
    (OF_A_SEQUENCE, join),
):
    # An older NumPy lacks a few.
    for function in (getattr(np, name) for name in names if hasattr(np, name)):
        rule_for(function, shares=True)(functools.partial(rule, function))


@rule_for(np.asarray, np.asanyarray, np.ascontiguousarray, np.asfortranarray, shares=True)
def as_array(a: Any, dtype: Any = None, order: Any = None) -> Traced:
    return traced(a) if dtype is None else traced(a).astype(dtype, copy=False)


@rule_for(np.array)
def array(a: Any, dtype: Any = None, *, copy: Any = True, order: Any = None, ndmin: int = 0) -> Any:
    result = as_array(a, dtype)
    return Traced(np.array(result.cells, copy=copy, ndmin=ndmin), result.dtype)


@rule_for(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = None) -> Traced:
    value = as_array(fill_value, dtype)
    return Traced(np.full(shape, value.cells), value.dtype)


@rule_for(np.full_like)
def full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Traced:
    a = traced(a)
    return full(
        a.shape if shape is None else shape, fill_value, a.dtype if dtype is None else dtype
    )


@rule_for(np.zeros_like, np.empty_like)
def zeros_like(a: Any, dtype: Any = None, *, shape: Any = None) -> Traced:
    return full_like(a, 0, dtype, shape=shape)


@rule_for(np.ones_like)
def ones_like(a: Any, dtype: Any = None, *, shape: Any = None) -> Traced:
    return full_like(a, 1, dtype, shape=shape)


@rule_for(np.linspace)
def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    start = traced(start)
    return start + np.multiply.outer(np.linspace(0, 1, num, endpoint), stop - start)


@rule_for(np.block)
def block(arrays: Any) -> Traced:
    def cells_of(part: Any) -> Any:
        if isinstance(part, list):
            return [cells_of(each) for each in part]
        parts.append(traced(part))
        return parts[-1].cells

    parts: list[Traced] = []
    return Traced(np.block(cells_of(arrays)), common_kind(parts))


@rule_for(np.append)
def append(arr: Any, values: Any, axis: int | None = None) -> Traced:
    return join(np.concatenate, [arr, values], axis)


@rule_for(np.insert)
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Traced:
    arr = traced(arr)
    cells = np.insert(arr.cells, as_numbers(obj), as_array(values, arr.dtype).cells, axis)
    return Traced(cells, arr.dtype)


@rule_for(np.pad)
def pad(array: Any, pad_width: Any, mode: Any = "constant", **options: Any) -> Any:
    if mode not in ("constant", "edge", "wrap"):
        raise Untraceable(f"pads in the mode {mode}")
    return rearrange(np.pad, array, pad_width, mode, **options)


@rule_for(np.fill_diagonal, shares=True)
def fill_diagonal(a: Traced, val: Any) -> None:
    np.fill_diagonal(a.cells, as_array(val, a.dtype).cells)


@rule_for(np.copyto, shares=True)
def copyto(dst: Traced, src: Any, where: Any = True) -> None:
    dst[...] = src if where is True else np.where(where, traced(src), dst)


@rule_for(np.putmask, shares=True)
def putmask(a: Traced, mask: Any, values: Any) -> None:
    copyto(a, rearrange(np.resize, values, a.shape), mask)


@rule_for(np.apply_along_axis)
def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: Any, *arguments: Any) -> Traced:
    def on_cells(cells: Any) -> Any:
        results.append(traced(func1d(Traced(cells, arr.dtype), *arguments)))
        return results[-1].cells

    arr, results = traced(arr), list[Traced]()
    return Traced(np.apply_along_axis(on_cells, axis, arr.cells), results[0].dtype)


rule_for(np.shape)(lambda a: traced(a).shape)
rule_for(np.ndim)(lambda a: traced(a).ndim)
rule_for(np.size)(lambda a, axis=None: np.size(traced(a).cells, axis))
rule_for(np.isscalar)(lambda a: isinstance(a, Traced) and a.ndim == 0)
rule_for(np.real)(traced)


class Joiner:
    """Stands in for np.r_ and np.c_."""

    def __init__(self, original: Any) -> None:
        self._original = original

    def __getitem__(self, key: Any) -> Traced:
        parts = [
            traced(np.r_[part] if isinstance(part, slice) else part)
            for part in (key if isinstance(key, tuple) else (key,))
        ]
        return Traced(self._original[tuple(part.cells for part in parts)], common_kind(parts))
