"""States that a search has met, kept at a bit for each fact.

A depth-first path is long, and each state on it differs from the last by a few facts. As sets of
rows they would take memory that grows with the square of its length.
"""

from __future__ import annotations

from collections.abc import Iterator

from thusly.core.cells import Row
from thusly.planning.bits import members
from thusly.planning.search import Space, State
from thusly.planning.successors import Layout

_NO_ROWS: frozenset[Row] = frozenset()


class Compactor:
    """A node is a state with each set of rows as bits. Each is made from the one before."""

    def __init__(self, layout: Layout) -> None:
        self._is_single = len(layout.fluents) == 1
        self._sets = [at for at, key in enumerate(layout.fluents) if key not in layout.registers]
        self._rows: list[Row] = []
        self._numbers: dict[Row, int] = {}
        size = len(layout.fluents)
        self._latest: tuple[State, State] = (0,) * size, (_NO_ROWS,) * size

    def node(self, state: State) -> State:
        slots = (state,) if self._is_single else state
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
        return node

    def state(self, node: State) -> State:
        last_node, slots = self._latest
        if node is not last_node:
            parts = list(node)
            for at in self._sets:
                changed = {self._rows[each] for each in members(node[at] ^ last_node[at])}
                parts[at] = slots[at].symmetric_difference(changed) if changed else slots[at]
            self._latest = node, (slots := tuple(parts))
        return slots[0] if self._is_single else slots

    def space(self, space: Space) -> Space:
        """The space over nodes, for a search that ignores cost."""

        def successors(node: State) -> Iterator[State]:
            return map(self.node, space.successors(self.state(node)))

        starts = [self.node(start) for start in space.starts]
        return Space(starts, lambda node: space.is_goal(self.state(node)), successors, space.edges)
