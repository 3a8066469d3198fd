"""Prolog's resolution tree (the SLD tree) as plain data, and its drawings."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, field
from textwrap import shorten
from typing import Any, Literal

from thusly.core.errors import Error
from thusly.core.files import write_text
from thusly.results.tree import NODES_IN_DOT, NODES_IN_SVG, NODES_IN_TEXT, Look, Tree, TreeNode
from thusly.results.values import json_text

NodeOutcome = Literal["resolved", "success", "failure", "pruned", "open", "error"]

_LOOKS: dict[NodeOutcome, Look] = {
    "resolved": "plain",
    "success": "success",
    "failure": "failure",
    "error": "failure",
    "pruned": "warning",
    "open": "pending",
}
_LEGEND: dict[Look, str] = {
    "success": "success",
    "failure": "failure",
    "warning": "removed by a cut",
    "pending": "not reached",
}
_ENDINGS = (".svg", ".dot", ".gv", ".txt", ".json")
_WIDEST = 60


@dataclass(frozen=True, slots=True)
class ResolutionNode:
    """The `goals` that are left to solve, and the edge that led here from the `parent`.

    The edge's `step` is `clause`, `fact`, `call` for a goal that was solved whole, `cut`, or the
    part of a control construct: `left`, `right`, `if`, `else`, `recovery`. A branch that was
    `pruned` or is still `open` was never entered, so it has an edge and no goals.
    """

    id: int
    parent: int | None
    goals: tuple[str, ...] = ()
    outcome: NodeOutcome = "resolved"
    step: str | None = None
    clause: int | None = None
    """The clause's position in its predicate, from 1."""
    head: str | None = None
    """The fact, or the clause's head, as it is written."""
    file: str | None = None
    line: int | None = None
    bindings: dict[str, str] = field(default_factory=dict)
    """The values that the step gave to the variables of the parent's first goal."""
    constraints: tuple[str, ...] = ()
    answer: dict[str, str] | None = None
    cut_by: int | None = None
    """The node whose cut, or whose condition, removed this branch."""
    note: str = ""


@dataclass(frozen=True, slots=True)
class ResolutionTree:
    """The `nodes` in the order that Prolog came to them, each after its parent.

    `status` is `complete`, or `limit` or `error` with a `message` that says why the tree ends.
    """

    goal: str
    nodes: tuple[ResolutionNode, ...] = field(repr=False)
    status: Literal["complete", "limit", "error"] = "complete"
    message: str | None = None

    def to_json(self) -> dict[str, Any]:
        nodes = [
            {**asdict(node), "goals": [*node.goals], "constraints": [*node.constraints]}
            for node in self.nodes
        ]
        return {"goal": self.goal, "status": self.status, "message": self.message, "nodes": nodes}

    def to_text(self, most: int = NODES_IN_TEXT) -> str:
        """An outline. Each drawing shows about `most` nodes, and folds the rest."""
        return self.drawing(", ").to_text(most)

    def to_svg(self, most: int = NODES_IN_SVG) -> str:
        return self.drawing().to_svg(most)

    def to_dot(self, most: int = NODES_IN_DOT) -> str:
        return self.drawing().to_dot(most)

    def save(self, path: str | os.PathLike[str], most: int | None = None) -> None:
        """Write SVG, DOT, text or JSON, by the path's ending."""
        ending = tree_ending(path)
        if ending == ".json":
            write_text(os.fspath(path), json_text(self.to_json()) + "\n")
        elif ending == ".txt":
            write_text(os.fspath(path), self.to_text(most or NODES_IN_TEXT) + "\n")
        else:
            self.drawing().save(path, most)

    def __str__(self) -> str:
        return self.to_text()

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def drawing(self, joint: str | None = None) -> Tree:
        """The tree to draw. With a `joint`, each node's goals share a line."""
        reached = [node.id for node in self.nodes if node.outcome not in ("pruned", "open")]
        order = {at: number for number, at in enumerate(reached, 1)}
        drawn = [
            TreeNode(
                node.parent,
                [joint.join(_lines(node))] if joint else _lines(node),
                _edge(node),
                _LOOKS[node.outcome],
                order.get(node.id),
                remark=_remark(node, order),
            )
            for node in self.nodes
        ]
        numbers = "the order in which Prolog gets there"
        return Tree(f"?- {self.goal}", drawn, _LEGEND, numbers=numbers, note=self.message or "")


def tree_ending(path: str | os.PathLike[str]) -> str:
    """The ending of a file for a resolution tree. One that names no format is an error."""
    ending = os.path.splitext(path)[1].lower()
    if ending not in _ENDINGS:
        hint = "Name a file that ends in .svg, .dot, .txt or .json."
        raise Error(f"a tree cannot be written as `{os.fspath(path)}`", hint=hint)
    return ending


def _equations(values: dict[str, str]) -> list[str]:
    return [f"{name} = {value}" for name, value in values.items()]


def _lines(node: ResolutionNode) -> list[str]:
    if node.answer is not None:
        return _equations(node.answer) or ["yes"]
    return [*node.goals] or [node.head or "…"]


def _edge(node: ResolutionNode) -> list[str]:
    if node.step == "clause":
        words = f"clause {node.clause or ''}".strip()
    else:
        words = "" if node.step in (None, "cut", "call") else str(node.step)
    # On an edge to a success, the answer below would only repeat the bindings.
    bindings = {} if node.bindings == node.answer else node.bindings
    return [*filter(None, [words]), *_equations(bindings)]


def _remark(node: ResolutionNode, order: dict[int, int]) -> str:
    parts = [node.note]
    if node.cut_by is not None:
        parts.append(f"cut at {order[node.cut_by]}")
    if node.constraints:
        parts.append(f"given {', '.join(node.constraints)}")
    return shorten("; ".join(filter(None, parts)), _WIDEST, placeholder="…")
