"""The scalar operations that a trace has seen, and the graph of one row that they amount to."""

from __future__ import annotations

import math
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

# With one row, a function that mixes rows would give a wrong graph without a sign.
ROW_COUNT = 3
# In operations on one element. A trace that needs more stops, after about half a second.
WORK_MAX = 250_000
WORK_PER_ARRAY = 15

# An element of an array is a constant, held in the real part, or a node, whose number from 1 is the
# imaginary part. So NumPy itself can index, stack and pad any mixture of the two.
Cells = NDArray[np.complex128]
# An operation and the numbers of its operands, an input with its column and row, or a constant.
Node = tuple[Any, ...]
INPUTS = ("theta", "latent", "covariate", "state", "unknown")


class Untraceable(BaseException):
    """The reason completes "because it ...". The function's own `except Exception` must miss it."""


class MixesRows(Untraceable):
    """A row's result depends on another row, or on its own position."""


class Graph:
    def __init__(self) -> None:
        self._numbers: dict[Node, int] = {}
        # For each node, a bit for every row whose inputs it depends on, and then for every unknown.
        self._rows = [0]
        self._unknown_count = 0
        self._work = 0

    def spend(self, elements: int) -> None:
        self._work += WORK_PER_ARRAY + elements
        if self._work > WORK_MAX:
            raise Untraceable("takes too many operations for a graph")

    def parameters(self, count: int) -> Cells:
        return np.array([1j * self._add(("theta", j, 0)) for j in range(count)])

    def inputs(self, kind: str, count: int) -> Cells:
        numbers = [
            [self._add((kind, column, row), 1 << row) for column in range(count)]
            for row in range(ROW_COUNT)
        ]
        return 1j * np.array(numbers, dtype=np.complex128)

    def apply(self, operation: str, *operands: Cells) -> Cells:
        elements = np.broadcast(*operands)
        self.spend(elements.size)
        shape, columns, results = elements.shape, [], []
        for cells in operands:
            if cells.size == 1:
                columns.append([self._number(cells.item())] * elements.size)
            else:
                whole = cells if cells.shape == shape else np.broadcast_to(cells, shape)
                columns.append(list(map(self._number, whole.ravel().tolist())))
        for numbers in zip(*columns, strict=True):
            rows = 0
            for number in numbers:
                rows |= self._rows[number]
            results.append(1j * self._add((operation, *numbers), rows))
        return np.array(results, dtype=np.complex128).reshape(shape)

    def unknowns(self, shape: tuple[int, ...]) -> Cells:
        """The argument of a function whose roots are wanted."""
        first = self._unknown_count
        self._unknown_count += math.prod(shape)
        self.spend(math.prod(shape))
        numbers = [
            self._add(("unknown", 0, each), 1 << ROW_COUNT + each)
            for each in range(first, self._unknown_count)
        ]
        return np.array([1j * number for number in numbers], dtype=np.complex128).reshape(shape)

    def solve(self, unknowns: Cells, values: Cells, low: Cells, high: Cells) -> Cells:
        roots = []
        for cells in np.broadcast(unknowns, values, low, high):
            unknown, *operands = (self._number(complex(cell)) for cell in cells)
            rows = self._rows[operands[0]] & ~self._rows[unknown]
            rows |= self._rows[operands[1]] | self._rows[operands[2]]
            if rows >> ROW_COUNT:
                raise Untraceable("solves an equation that has the unknown of another")
            roots.append(1j * self._add(("solve", *operands), rows))
        return np.array(roots, dtype=np.complex128).reshape(unknowns.shape)

    def rows_behind(self, cells: Cells) -> set[int]:
        """The rows whose inputs any of these depend on."""
        masks = {self._rows[int(cell.imag)] for cell in cells.ravel().tolist()}
        return {row for row in range(ROW_COUNT) for mask in masks if mask >> row & 1}

    def export(self, results: Cells) -> tuple[list[list[Any]], list[int]]:
        """The `nodes` and `results` of a model's file, from results that have a row for each."""
        numbers = [[self._number(cell) for cell in row] for row in results.tolist()]
        # Without its row, an input is the same in every row, and so is all that is made from it.
        merged: dict[Node, int] = {}
        merged_of = [0]
        for kind, *operands in self._numbers:
            if kind in INPUTS:
                operands.pop()
            elif kind != "constant":
                operands = [merged_of[operand] for operand in operands]
            merged_of.append(merged.setdefault((kind, *operands), len(merged)))
        wanted = [merged_of[number] for number in numbers[0]]
        for row, own in enumerate(numbers):
            if self.rows_behind(results[row]) - {row}:
                raise MixesRows("uses other rows in a row's result")
            if [merged_of[number] for number in own] != wanted:
                raise MixesRows("does not treat all rows alike")
        return pruned(list(merged), wanted)

    def _add(self, node: Node, rows: int = 0) -> int:
        number = self._numbers.setdefault(node, len(self._rows))
        if number == len(self._rows):
            self._rows.append(rows)
        return number

    def _number(self, cell: complex) -> int:
        # As text, NaN equals itself and -0 differs from 0.
        return int(cell.imag) or self._add(("constant", repr(cell.real)))


def pruned(nodes: list[Node], results: list[int]) -> tuple[list[list[Any]], list[int]]:
    """Leaves out the nodes that no result needs."""
    needed = set(results)
    for number in reversed(range(len(nodes))):
        kind, *operands = nodes[number]
        if number in needed and kind not in INPUTS and kind != "constant":
            needed.update(operands)
    places = {number: place for place, number in enumerate(sorted(needed))}
    kept = []
    for number in places:
        kind, *operands = nodes[number]
        if kind == "constant":
            value = float(operands[0])
            operands = [value] if math.isfinite(value) else operands
        elif kind not in INPUTS:
            operands = [places[operand] for operand in operands]
        kept.append([kind, *operands])
    return kept, [places[number] for number in results]


current: ContextVar[Graph] = ContextVar("the graph of the trace in progress")
