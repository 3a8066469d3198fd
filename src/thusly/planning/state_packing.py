"""State packing: the lifted states that a search has met, kept at a bit for each fact.

A depth-first path is long, and each state on it differs from the last by a few facts. As sets of
rows they would take memory that grows with the square of its length.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NewType

from thusly.core.cells import Row
from thusly.planning.bits import members
from thusly.planning.search import Edge, Space
from thusly.planning.successors import LiftedState, StateLayout

CompactState = NewType("CompactState", tuple[Any, ...])
"""The slots of a lifted state, with each set of rows as the bits of an integer."""

_NO_ROWS: frozenset[Row] = frozenset()


class Compactor:
    """Packs and unpacks states, each by its difference from the one before."""

    def __init__(self, layout: StateLayout) -> None:
        self._is_single = len(layout.fluents) == 1
        self._sets = [at for at, key in enumerate(layout.fluents) if key not in layout.registers]
        self._rows: list[Row] = []
        self._numbers: dict[Row, int] = {}
        size = len(layout.fluents)
        self._latest: tuple[tuple[Any, ...], tuple[Any, ...]] = (0,) * size, (_NO_ROWS,) * size

    def pack(self, state: LiftedState) -> CompactState:
        slots: Any = (state,) if self._is_single else state
        (last_node, last_slots), numbers, parts = self._latest, self._numbers, list(slots)
        for at in self._sets:
            bits = last_node[at]
            if slots[at] is not last_slots[at]:
                for row in slots[at] ^ last_slots[at]:
                    if row not in numbers:
                        numbers[row] = len(self._rows)
                        self._rows.append(row)
                    bits ^= 1 << numbers[row]
            parts[at] = bits
        self._latest = (node := tuple(parts)), slots
        return CompactState(node)

    def unpack(self, node: CompactState) -> LiftedState:
        last_node, slots = self._latest
        if node is not last_node:
            parts = list(node)
            for at in self._sets:
                changed = {self._rows[each] for each in members(node[at] ^ last_node[at])}
                parts[at] = slots[at].symmetric_difference(changed) if changed else slots[at]
            self._latest = node, (slots := tuple(parts))
        return LiftedState(slots[0] if self._is_single else slots)

    def space(self, space: Space[LiftedState]) -> Space[CompactState]:
        def successors(node: CompactState) -> Iterator[CompactState]:
            return map(self.pack, space.successors(self.unpack(node)))

        def edges(node: CompactState) -> list[Edge[CompactState]]:
            found = space.edges(self.unpack(node))
            return [(self.pack(state), price, move) for state, price, move in found]

        starts = [self.pack(start) for start in space.starts]
        return Space(starts, lambda node: space.is_goal(self.unpack(node)), successors, edges)
