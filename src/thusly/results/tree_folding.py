"""The nodes of a drawn tree, and folding a large tree down to those that matter most."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import heapify, heappop, heappush
from typing import Literal, NamedTuple

Look = Literal["plain", "success", "failure", "faded", "pending", "warning", "fold"]


class Paint(NamedTuple):
    """The colours and border of one kind of node."""

    fill: str
    border: str
    ink: str
    is_dashed: bool = False
    sign: str = ""
    """Tells the look apart without colour."""


INK, FAINT, MARK = "#1f2933", "#66727f", "#1c5fc4"
PAINTS: dict[Look, Paint] = {
    "plain": Paint("#eef3fb", "#5b7089", INK),
    "success": Paint("#dcf3e3", "#1b7340", INK, sign="✓"),
    "failure": Paint("#fde8e7", "#c0271d", INK, sign="✗"),
    "faded": Paint("#f1f2f4", "#c3c9d0", FAINT),
    "pending": Paint("#ffffff", "#5b7089", INK, is_dashed=True),
    "warning": Paint("#fff4d6", "#b07d00", INK, is_dashed=True),
    "fold": Paint("#ffffff", "#ffffff", FAINT),
}


@dataclass(frozen=True, slots=True)
class TreeNode:
    """A node of a tree to draw.

    `parent` is a position in the tree's nodes, and `edge` labels the edge from it.
    """

    parent: int | None
    lines: Sequence[str]
    edge: Sequence[str] = ()
    look: Look = "plain"
    number: int | None = None
    marked: bool = False
    remark: str = ""
    """A smaller line under the others."""


def children_of(nodes: Sequence[TreeNode]) -> dict[int | None, list[int]]:
    """The positions of each node's children. Those of None are the roots."""
    children: dict[int | None, list[int]] = {at: [] for at in (None, *range(len(nodes)))}
    for at, node in enumerate(nodes):
        children[node.parent].append(at)
    return children


def folded(nodes: Sequence[TreeNode], most: int) -> tuple[list[TreeNode], int]:
    """At most `most` of the nodes, with folds in place of the others, and how many are hidden."""
    nodes = list(nodes)
    if len(nodes) <= most:
        return nodes, 0
    children, kept = children_of(nodes), _chosen(nodes, max(most, 2))
    # A fold is drawn under the nearest kept ancestor of the nodes that it hides.
    hidden: dict[int | None, int] = {}
    anchors: dict[int | None, int | None] = {None: None}
    for at, node in enumerate(nodes):
        anchors[at] = at if at in kept else anchors[node.parent]
        if at not in kept:
            hidden[anchors[at]] = hidden.get(anchors[at], 0) + 1
    resumed: dict[int | None, list[int]] = {}
    for at in sorted(kept):
        if (parent := nodes[at].parent) is not None and parent not in kept:
            resumed.setdefault(anchors[parent], []).append(at)
    shown: list[TreeNode] = []
    waiting: list[tuple[int | None, int | None, bool]] = [(None, None, False)]
    while waiting:
        source, above, is_fold = waiting.pop()
        if is_fold:
            below = resumed.get(source, [])
            text = f"{hidden[source]:,} more"
            shown.append(TreeNode(above, (text,), look="fold", marked=bool(below)))
        else:
            below = [child for child in children[source] if child in kept]
            if source is not None:
                shown.append(replace(nodes[source], parent=above))
        place = len(shown) - 1 if is_fold or source is not None else None
        if not is_fold and source in hidden:
            waiting.append((source, place, True))
        waiting += [(child, place, False) for child in reversed(below)]
    return shown, len(nodes) - len(kept)


def _chosen(nodes: Sequence[TreeNode], most: int) -> set[int]:
    """The marked nodes, or the two ends of a long marked path, then the earliest of the others."""
    marked = [at for at, node in enumerate(nodes) if node.marked]
    if len(marked) > most // 2:
        marked = marked[: most // 4 + 1] + marked[-(most // 8 + 1) :]
    kept, children = set(marked), children_of(nodes)
    waiting = [child for at in (None, *kept) for child in children[at] if not nodes[child].marked]
    heapify(waiting)
    while waiting and len(kept) < most:
        kept.add(at := heappop(waiting))
        for child in children[at]:
            if not nodes[child].marked:
                heappush(waiting, child)
    return kept
