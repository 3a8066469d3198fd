"""A search tree's nodes, worded for drawing."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from thusly.core.numerals import decimal_of
from thusly.results.tree import Look, Tree, TreeNode

if TYPE_CHECKING:
    from thusly.results.search import Amount, NodeLabel, NodeOutcome, RecordedNodes, SearchNode

_LOOKS: dict[NodeOutcome, Look] = {
    "expanded": "plain",
    "goal": "success",
    "dead end": "failure",
    "seen": "faded",
    "open": "pending",
}
_MOST_FACTS = 12
_LINE_LENGTH = 30


def search_drawing(
    recording: RecordedNodes,
    title: str,
    shows_cost: bool,
    state_label: NodeLabel | None,
    step_label: NodeLabel | None,
) -> Tree:
    nodes, path = recording.nodes, set()
    at = next((node.id for node in nodes if node.outcome == "goal"), None)
    while at is not None:
        path.add(at)
        at = nodes[at].parent

    last_turn = max((node.order or 0 for node in nodes), default=0)

    def drawn(node: SearchNode) -> TreeNode:
        parent = None if node.parent is None else nodes[node.parent]
        state = state_label and state_label(node)
        edge = () if parent is None else ((step_label and step_label(node)) or str(node.step),)
        lines = (state,) if state else _state_lines(node, parent)
        look, remark = _LOOKS[node.outcome], _costs(node, shows_cost)
        if node.outcome == "open" and node.order not in (None, last_turn):
            remark = "at the depth limit"
        return TreeNode(node.parent, lines, edge, look, node.order, node.id in path, remark)

    legend = {look: outcome for outcome, look in _LOOKS.items()}
    marks, numbers = "the plan", "the turn it was taken"
    return Tree(title, [*map(drawn, nodes)], legend, marks, numbers, recording.note)


def _state_lines(node: SearchNode, parent: SearchNode | None) -> list[str]:
    """A state's facts or, if they are many, what changed."""
    if parent is None or len(node.state) <= _MOST_FACTS:
        return _packed([*map(str, node.state[: _MOST_FACTS + 1])], len(node.state)) or ["(nothing)"]
    before, after = set(parent.state), set(node.state)
    changes = [f"+{fact}" for fact in node.state if fact not in before]
    changes += [f"-{fact}" for fact in parent.state if fact not in after]
    return _packed(changes, len(changes)) or ["(no change)"]


def _packed(facts: Sequence[str], count: int) -> list[str]:
    lines: list[str] = []
    for fact in facts[:_MOST_FACTS]:
        if lines and len(lines[-1]) + len(fact) < _LINE_LENGTH:
            lines[-1] += f" {fact}"
        else:
            lines.append(fact)
    return lines + [f"and {count - _MOST_FACTS:,} more"] * (count > _MOST_FACTS)


def _costs(node: SearchNode, shows_cost: bool) -> str:
    if node.estimate is None:
        return f"g={node.cost}" if shows_cost else ""
    if not shows_cost:
        return f"h={node.estimate}"
    return f"f={node.cost}+{node.estimate}={_sum(node.cost, node.estimate)}"


def _sum(one: Amount, other: Amount) -> Decimal:
    return decimal_of(one) + decimal_of(other)
