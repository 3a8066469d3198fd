"""The index of a table's rows: the bit-vector scheme of packet classification.

For each input, each region has a bit for every row that it fits, and the rows that fit all inputs
are the `&` of these (Lakshman and Stiliadis, "High-speed policy-based packet forwarding using
efficient multi-dimensional range matching", 1998).
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from operator import xor
from typing import NamedTuple, TypeAlias

from thusly.syntax.decisions.regions import Runs

Box: TypeAlias = Sequence[Runs]
"""A row's cells: for each input, the regions that fit."""

# The bits of n rows take memory of order n², so a table of over four blocks is cut into them.
_ROWS_IN_A_BLOCK = 2048


class _Bits(NamedTuple):
    """For one input: from each of `starts` on, the bits of the rows that fit. 0 is left out."""

    starts: list[int]
    rows: list[int]

    def at(self, region: int) -> int:
        return self.rows[bisect_right(self.starts, region)]

    def spread(self, size: int) -> list[int]:
        """The bits of each region, which spares the search."""
        counts = (stop - start for start, stop in pairwise([0, *self.starts, size]))
        return [bits for bits, count in zip(self.rows, counts, strict=True) for _ in range(count)]


class RowIndex:
    """Finds the boxes that hold a point. They are known by their positions, and come in order."""

    def __init__(self, boxes: Sequence[Box], sizes: Sequence[int]) -> None:
        """`sizes` are the numbers of the inputs' regions."""
        self._blocks: list[tuple[int, int, list[_Bits]]] = []
        self._finders: list[tuple[int, int, list[Callable[[int], int]]]] = []
        is_short = len(boxes) <= 4 * _ROWS_IN_A_BLOCK
        length = _ROWS_IN_A_BLOCK * (4 if is_short else 1)
        for first in range(0, len(boxes), length):
            block = boxes[first : first + length]
            inputs, every = [_bits(x) for x in zip(*block, strict=True)], (1 << len(block)) - 1
            finders: list[Callable[[int], int]] = [
                each.spread(size).__getitem__ if is_short else each.at
                for each, size in zip(inputs, sizes, strict=True)
            ]
            self._blocks.append((first, every, inputs))
            self._finders.append((first, every, finders))

    def first(self, point: Sequence[int]) -> int | None:
        for first, bits, finders in self._finders:
            for fitting, region in zip(finders, point):  # noqa: B905
                if not (bits := bits & fitting(region)):
                    break
            else:
                return first + (bits ^ (bits - 1)).bit_length() - 1
        return None

    def all(self, point: Sequence[int]) -> list[int]:
        found: list[int] = []
        for first, bits, finders in self._finders:
            for fitting, region in zip(finders, point):  # noqa: B905
                if not (bits := bits & fitting(region)):
                    break
            else:
                found += _positions(bits, first)
        return found


class OverlapIndex(RowIndex):
    """Also finds the boxes that meet a box, through a segment tree of each input's bits."""

    def __init__(self, boxes: Sequence[Box], sizes: Sequence[int]) -> None:
        super().__init__(boxes, sizes)
        self._trees = [[_tree(each.rows) for each in inputs] for _, _, inputs in self._blocks]

    def meeting(self, box: Box, before: int) -> Iterator[int]:
        for (first, bits, inputs), trees in zip(self._blocks, self._trees, strict=True):
            if first >= before:
                return
            bits &= (1 << min(before - first, bits.bit_length())) - 1
            for (starts, _), tree, runs in zip(inputs, trees, box, strict=True):
                fitting = 0
                for start, stop in runs if bits else ():
                    low, high = bisect_right(starts, start), bisect_right(starts, stop - 1) + 1
                    fitting |= _union(tree, low, high)
                bits &= fitting
            yield from _positions(bits, first)


def _bits(cells: Sequence[Runs]) -> _Bits:
    flips: defaultdict[int, int] = defaultdict(int)
    for position, runs in enumerate(cells):
        for start, stop in runs:
            flips[start] ^= 1 << position
            flips[stop] ^= 1 << position
    starts = sorted(flips)
    return _Bits(starts, [*accumulate(map(flips.pop, starts), xor, initial=0)])


def _positions(bits: int, first: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield first + lowest.bit_length() - 1
        bits ^= lowest


def _tree(leaves: list[int]) -> list[int]:
    tree = [0] * len(leaves) + leaves
    for node in range(len(leaves) - 1, 0, -1):
        tree[node] = tree[2 * node] | tree[2 * node + 1]
    return tree


def _union(tree: list[int], low: int, high: int) -> int:
    bits, low, high = 0, low + len(tree) // 2, high + len(tree) // 2
    while low < high:
        if low & 1:
            bits |= tree[low]
        if high & 1:
            bits |= tree[high - 1]
        low, high = (low + 1) // 2, high // 2
    return bits
