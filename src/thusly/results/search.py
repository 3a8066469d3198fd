"""The search tree behind a plan: every node, with its dead ends."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, overload

from thusly.core import limits
from thusly.core.values import Term
from thusly.results.values import json_value

if TYPE_CHECKING:
    from thusly.results.tree import Tree

Amount: TypeAlias = int | float | Decimal
NodeOutcome = Literal["expanded", "dead end", "seen", "goal", "open"]

# A drawing shows far fewer, so it need not wait for all of a large search.
_NODES_TO_DRAW_FROM = 5_000


@dataclass(frozen=True, slots=True)
class SearchNode:
    """A state or, when backward, a goal, and the move that led to it from its `parent`."""

    id: int
    parent: int | None
    state: tuple[Term, ...]
    rule: str | int | None
    step: Term | None
    cost: Amount
    """Of the path from the root."""
    estimate: Amount | None
    """The program's heuristic, if the search used it."""
    order: int | None
    """Its turn to be taken from the frontier."""
    outcome: NodeOutcome

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "parent": self.parent,
            "state": [str(fact) for fact in self.state],
            "rule": self.rule,
            "step": None if self.step is None else str(self.step),
            "cost": json_value(self.cost),
            "estimate": json_value(self.estimate),
            "order": self.order,
            "outcome": self.outcome,
        }


class RecordedNodes(NamedTuple):
    """A search's nodes. `note` says what is left out."""

    nodes: tuple[SearchNode, ...] = ()
    note: str = ""


NodeLabel = Callable[[SearchNode], str | None]
"""A world's own name for a node's state or step; None for the usual one."""


class SearchTree(Sequence[SearchNode]):
    """The nodes of a search, in the order they were made. They are worked out when first read.

    `record(most)` gives about so many nodes, and always those of the plan.
    """

    def __init__(
        self,
        record: Callable[[int], RecordedNodes] | None = None,
        title: str = "Search",
        shows_cost: bool = False,
        state_label: NodeLabel | None = None,
        step_label: NodeLabel | None = None,
    ) -> None:
        self._record = record or partial(_recorded, RecordedNodes())
        self._title, self._shows_cost = title, shows_cost
        self._labels = state_label, step_label

    @cached_property
    def _recording(self) -> RecordedNodes:
        return self._record(limits.TREE_NODES.value)

    @property
    def note(self) -> str:
        """What is left out of a large search; empty if nothing is."""
        return self._recording.note

    def __len__(self) -> int:
        return len(self._recording.nodes)

    @overload
    def __getitem__(self, index: int) -> SearchNode: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[SearchNode, ...]: ...
    def __getitem__(self, index: int | slice) -> SearchNode | tuple[SearchNode, ...]:
        return self._recording.nodes[index]

    def __iter__(self) -> Iterator[SearchNode]:
        return iter(self._recording.nodes)

    def labelled(self, state: NodeLabel | None = None, step: NodeLabel | None = None) -> SearchTree:
        """The same tree, drawn with other names for its states and steps."""
        return SearchTree(self._record, self._title, self._shows_cost, state, step)

    def limited(self, most: int) -> SearchTree:
        """The same search, of which about `most` nodes are recorded, and those of the plan."""
        record = partial(_recorded, self._record(min(most, limits.TREE_NODES.value)))
        return SearchTree(record, self._title, self._shows_cost, *self._labels)

    def to_json(self) -> list[dict[str, Any]]:
        return [node.to_json() for node in self]

    def json_fields(self) -> dict[str, Any]:
        """What the search adds to a result's JSON."""
        return {"search": self.to_json(), **({"search_note": self.note} if self.note else {})}

    def drawing(self, most: int = 0) -> Tree:
        """The tree to draw, with room for at least `most` nodes."""
        from thusly.results.search_drawing import search_drawing

        recording = self.__dict__.get("_recording") or self._record(
            min(max(most, _NODES_TO_DRAW_FROM), limits.TREE_NODES.value)
        )
        return search_drawing(recording, self._title, self._shows_cost, *self._labels)

    def to_svg(self, most: int = 60) -> str:
        return self.drawing(most).to_svg(most)

    def to_dot(self, most: int = 1000) -> str:
        return self.drawing(most).to_dot(most)

    def to_text(self, most: int = 200, *, unicode: bool = True) -> str:
        return self.drawing(most).to_text(most, unicode=unicode)

    def save(self, path: str | os.PathLike[str], most: int | None = None) -> None:
        """Write SVG or DOT, by the path's ending."""
        self.drawing(most or 0).save(path, most)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<SearchTree: {self._title}>"

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __reduce__(self) -> tuple[Any, ...]:
        record = partial(_recorded, self._recording)
        return SearchTree, (record, self._title, self._shows_cost, *self._labels)


def _recorded(recording: RecordedNodes, _most: int) -> RecordedNodes:
    return recording
