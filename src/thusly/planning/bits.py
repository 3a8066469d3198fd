"""Sets of small numbers as the bits of an integer, and tables that read them a byte at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, compress
from operator import or_
from typing import Any, TypeVar

from thusly.core.budget import Budget
from thusly.planning.pacing import paced

Item = TypeVar("Item")

_BLOCK = 4096


def bit_set(numbers: Iterable[int]) -> int:
    bits = 0
    for number in numbers:
        bits |= 1 << number
    return bits


def members(bits: int) -> Iterator[int]:
    """The numbers in a set, highest first."""
    while bits:
        number = bits.bit_length() - 1
        yield number
        bits ^= 1 << number


def transposed(sets: Iterable[int], size: int) -> list[int]:
    """For each number below `size`, the positions of the sets that hold it."""
    # Setting a bit of an integer copies it, so the columns are put together a block at a time.
    blocks: list[list[int]] = []
    for position, bits in enumerate(sets):
        if not position % _BLOCK:
            blocks.append(columns := [0] * size)
        bit = 1 << position % _BLOCK
        while bits:
            number = bits.bit_length() - 1
            columns[number] |= bit
            bits ^= 1 << number
    if len(blocks) < 2:
        return blocks[0] if blocks else [0] * size
    return [
        int.from_bytes(b"".join([part.to_bytes(_BLOCK // 8, "little") for part in parts]), "little")
        for parts in zip(*blocks, strict=True)
    ]


class _ByteTable(dict[int, Any]):
    """What each value of one byte stands for, worked out when that value is first met."""

    __slots__ = ("_combine", "_items")

    def __init__(self, items: Sequence[Any], combine: Callable[[Iterable[Any]], Any]) -> None:
        self._items = items
        self._combine = combine

    def __missing__(self, byte: int) -> Any:
        chosen = (item for place, item in enumerate(self._items) if byte >> place & 1)
        self[byte] = value = self._combine(chosen)
        return value


def _tables(items: Sequence[Any], combine: Callable[[Iterable[Any]], Any]) -> list[_ByteTable]:
    return [_ByteTable(items[at : at + 8], combine) for at in range(0, len(items), 8)]


def union_of(sets: Sequence[int]) -> Callable[[int], int]:
    """A function from a set of positions to the union of the sets at those positions."""
    tables = _tables(sets, lambda chosen: reduce(or_, chosen))
    size, look_up = len(tables), dict.__getitem__

    def union(positions: int) -> int:
        # No step of this runs Python code, which is what makes the planner quick.
        data = positions.to_bytes(size, "little")
        return reduce(or_, map(look_up, compress(tables, data), filter(None, data)), 0)

    return union


def selection_of(items: Sequence[Item]) -> Callable[[int], Iterator[Item]]:
    """A function from a set of positions to the items at those positions, in order."""
    tables = _tables(items, tuple)
    size, look_up, flatten = len(tables), dict.__getitem__, chain.from_iterable

    def select(positions: int) -> Iterator[Item]:
        data = positions.to_bytes(size, "little")
        return flatten(map(look_up, compress(tables, data), filter(None, data)))

    return select


def transposed_dense(sets: Sequence[int], size: int, budget: Budget) -> list[int]:
    """`transposed`, by way of text, which is far quicker where most bits are set."""
    columns = [0] * size
    for first in range(0, len(sets), _BLOCK):
        text = "".join(f"{bits:0{size}b}" for bits in reversed(sets[first : first + _BLOCK]))
        for number in paced(range(size), budget):
            columns[number] |= int(text[size - 1 - number :: size], 2) << first
    return columns
