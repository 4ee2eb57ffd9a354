"""An array that records what is done to it, and the tables that say how NumPy's functions do so."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from advest.tracing.graph import Cells, Untraceable, current

Rule = TypeVar("Rule", bound=Callable[..., Any])

# By a ufunc's name, so that SciPy need not be imported. Operands arrive as floats.
UFUNCS: dict[str, Callable[..., Any]] = {}
# By the function itself, or for SciPy's by a name such as "scipy.special.softmax".
FUNCTIONS: dict[object, Callable[..., Any]] = {}
# Those that give a view or write in place, and so cannot be handed a copy of a constant array.
SHARING: set[object] = set()

BOOL, INT, FLOAT = np.dtype(bool), np.dtype(int), np.dtype(float)
KINDS: dict[str, np.dtype[Any]] = {"b": BOOL, "i": INT, "u": INT, "f": FLOAT}
METHODS = frozenset(
    "all any argmax argmin choose clip copy cumprod cumsum diagonal dot max mean min nonzero prod "
    "ravel repeat round squeeze std sum swapaxes take trace var".split()
)


class Traced(np.lib.mixins.NDArrayOperatorsMixin):
    """With no dimensions it stands for a NumPy scalar. If it is constant, it serves as numbers."""

    def __init__(self, cells: Any, dtype: np.dtype[Any] = FLOAT) -> None:
        self.cells: Cells = np.asarray(cells)
        self.dtype = dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.cells.shape

    @property
    def ndim(self) -> int:
        return self.cells.ndim

    @property
    def size(self) -> int:
        return self.cells.size

    @property
    def T(self) -> Traced:
        return self.transpose()

    @property
    def is_constant(self) -> bool:
        return not np.count_nonzero(self.cells.imag)

    def numbers(self, reason: str = "calls code that needs actual numbers") -> Any:
        if not self.is_constant:
            raise Untraceable(reason)
        return self.cells.real.astype(self.dtype)[()]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.numbers(), dtype)

    def __bool__(self) -> bool:
        return bool(self.numbers("branches on a value"))

    def __float__(self) -> float:
        return float(self.numbers())

    def __int__(self) -> int:
        return int(self.numbers())

    def __index__(self) -> int:
        return int(self.numbers("uses a value as a size or a position").__index__())

    def __round__(self, digits: int = 0) -> Any:
        return np.round(self, digits)

    def __repr__(self) -> str:
        return f"<values of shape {self.shape}, which advest is tracing>"

    def __format__(self, specification: str) -> str:
        return repr(self)

    def __len__(self) -> int:
        return len(self.cells)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if is_symbolic(key):
            return FUNCTIONS["getitem"](self, key if isinstance(key, tuple) else (key,))
        current.get().spend(0)
        part = Traced(self.cells[as_numbers(key)], self.dtype)
        return part.numbers() if part.ndim == 0 and part.is_constant else part

    def __setitem__(self, key: Any, value: Any) -> None:
        value = traced(value).astype(self.dtype)
        if is_symbolic(key):
            FUNCTIONS["setitem"](self, key if isinstance(key, tuple) else (key,), value)
        else:
            current.get().spend(0)
            self.cells[as_numbers(key)] = value.cells

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return call_ufunc(ufunc, method, *inputs, **options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return call_function(function, *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        if name in METHODS:
            return functools.partial(getattr(np, name), self)
        if name.startswith("_") or not self.is_constant:
            raise AttributeError(name)
        return getattr(self.numbers(), name)

    def astype(self, dtype: Any, copy: bool = True) -> Traced:
        wanted = kind_of(np.dtype(dtype))
        if np.dtype(dtype).kind == "f" and np.dtype(dtype) != FLOAT:
            raise Untraceable("does not compute in double precision")
        changed: Any = self
        if wanted == BOOL and self.dtype != BOOL:
            changed = self != 0
        elif wanted == INT and self.dtype == FLOAT:
            changed = np.trunc(self)
        cells = traced(changed).cells
        return Traced(cells.copy() if copy or wanted != self.dtype else cells, wanted)

    def reshape(self, *shape: Any, order: Any = "C") -> Traced:
        return Traced(self.cells.reshape(*shape, order=order), self.dtype)

    def transpose(self, *axes: Any) -> Traced:
        return Traced(self.cells.transpose(*axes), self.dtype)

    def flatten(self, order: Any = "C") -> Traced:
        return Traced(self.cells.flatten(order), self.dtype)

    def fill(self, value: Any) -> None:
        self[...] = value

    def sort(self, axis: int = -1) -> None:
        self[...] = np.sort(self, axis)

    def item(self) -> Any:
        return self.reshape(())[()]

    def tolist(self) -> Any:
        if self.is_constant:
            return self.numbers().tolist()
        return [traced(part).tolist() for part in self] if self.ndim else self


def kind_of(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.kind not in KINDS:
        raise Untraceable(f"uses values of the type {dtype}")
    return KINDS[dtype.kind]


def has_traced(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return any(map(has_traced, value))
    return isinstance(value, Traced)


def is_symbolic(value: Any) -> bool:
    """Whether it, or anything nested in it, depends on the function's inputs."""
    if isinstance(value, (list, tuple)):
        return any(map(is_symbolic, value))
    return isinstance(value, Traced) and not value.is_constant


def as_numbers(value: Any) -> Any:
    if isinstance(value, Traced):
        return value.numbers()
    if isinstance(value, dict):
        return {key: as_numbers(each) for key, each in value.items()}
    return type(value)(map(as_numbers, value)) if type(value) in (list, tuple) else value


def traced(value: Any) -> Traced:
    """As np.asarray."""
    if isinstance(value, Traced):
        return value
    if type(value) is float or type(value) is int:
        return Traced(complex(value), FLOAT if type(value) is float else INT)
    if has_traced(value):
        parts = [traced(each) for each in value]
        return Traced(np.stack([part.cells for part in parts]), common_kind(parts))
    array = np.asarray(value)
    kind = kind_of(array.dtype)
    return Traced(array.astype(np.complex128), kind)


def common_kind(arrays: list[Traced]) -> np.dtype[Any]:
    return np.result_type(*(array.dtype for array in arrays))


def writable(value: Any) -> Any:
    """An array of numbers becomes one that traced values can be written into."""
    if type(value) is np.ndarray and value.dtype in (BOOL, INT, FLOAT) and value.size <= 1 << 16:
        return traced(value) if value.ndim else value
    return value


def primitive(operation: str, *operands: Any) -> Traced:
    """One of the operations that a graph is made of, on each element."""
    return Traced(current.get().apply(operation, *[traced(each).cells for each in operands]))


def rule_for(*functions: object, shares: bool = False) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        FUNCTIONS.update(dict.fromkeys(functions, rule))
        SHARING.update(functions if shares else ())
        return rule

    return register


def on_numbers(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> Any:
    result = function(*as_numbers(arguments), **as_numbers(options))
    current.get().spend(getattr(result, "size", 0) // 100)
    return writable(result)


def call_function(function: Any, /, *arguments: Any, **options: Any) -> Any:
    if (out := options.pop("out", None)) is not None:
        out[...] = call_function(function, *arguments, **options)
        return out
    given = (*arguments, *options.values())
    if not (has_traced(given) if function in SHARING else is_symbolic(given)):
        return on_numbers(function, arguments, options)
    package = ".".join(str(function.__module__).split(".")[:2])
    rule = FUNCTIONS.get(function) or FUNCTIONS.get(f"{package}.{function.__name__}")
    if rule is None:
        raise Untraceable(f"calls {function.__name__}")
    return rule(*arguments, **options)


@functools.cache
def result_kind(ufunc: np.ufunc, *kinds: np.dtype[Any]) -> np.dtype[Any]:
    return kind_of(ufunc(*(np.ones((1, 1), kind) for kind in kinds)).dtype)


def elementwise(ufunc: np.ufunc, *inputs: Any, dtype: Any = None) -> Traced:
    if ufunc.__name__ not in UFUNCS:
        raise Untraceable(f"calls {ufunc.__name__}")
    operands = [traced(each) if dtype is None else traced(each).astype(dtype) for each in inputs]
    kind = result_kind(ufunc, *[operand.dtype for operand in operands])
    if kind != BOOL and ufunc.__name__.startswith(("bitwise", "invert")):
        raise Untraceable("works on the bits of whole numbers")
    floats = [each if each.dtype is FLOAT else Traced(each.cells) for each in operands]
    result = UFUNCS[ufunc.__name__](*floats)
    if kind == BOOL and ufunc in (np.add, np.matmul):  # A sum of truths is again a truth.
        result = result != 0
    return Traced(traced(result).cells, kind)


def call_ufunc(ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    out, mask = options.pop("out", None), True
    if method == "__call__":
        mask = options.pop("where", True)
        inputs, out = inputs[: ufunc.nin], inputs[ufunc.nin :] or out
    if method not in ("__call__", "reduce", "accumulate", "outer"):
        raise Untraceable(f"calls {ufunc.__name__}.{method}")
    if not is_symbolic((*inputs, *options.values())):
        result = on_numbers(getattr(ufunc, method), inputs, options)
    elif method == "__call__":
        result = elementwise(ufunc, *inputs, **options)
    else:
        result = FUNCTIONS[f"ufunc.{method}"](ufunc, *inputs, **options)
    (out,) = out if isinstance(out, tuple) else (out,)
    # A scalar is never changed in place, so `total += x` leaves other names for it alone.
    if out is None or out.ndim == 0:
        return result
    out[...] = result if mask is True else np.where(mask, result, out)
    return out
