"""The nodes of an explanation while it is being built.

A node is made first and filled in later, from a work list, so that a chain of any length needs no
recursion.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from thusly.core.cells import Cell, Row, Struct
from thusly.core.source import Source, Span
from thusly.core.terms import Variable
from thusly.results.proof import Explanation, Failure, Proof

Bindings = dict[Variable, Cell]


class FileLine(NamedTuple):
    """A place in a file of facts, whose text is not kept."""

    file: str
    line: int


Place = Span | FileLine


@dataclass(slots=True, eq=False)
class ProofNode:
    """One step of a proof or of a failure, with the steps under it as its `parts`."""

    holds: bool
    kind: str
    goal: Cell
    parts: list[ProofNode] = field(default_factory=list)
    note: str = ""
    span: Place | None = None
    label: str | None = None
    rule: str | int | None = None
    firing: int | None = None
    bindings: Mapping[Variable, Cell] | None = None

    def become(self, other: ProofNode) -> None:
        """Take on another node's content, for the sake of the steps that already rest on this."""
        for each in fields(self):
            setattr(self, each.name, getattr(other, each.name))


def is_unbound(cell: object) -> bool:
    """Whether a part of a goal is a variable. Unlike a fact, a goal to explain may hold some."""
    return type(cell) is Variable


def goal_cell(name: str, row: Row) -> Cell:
    return Struct(name, row) if row else name


def arguments_of(cell: Cell) -> Row:
    return cell.args if type(cell) is Struct else ()


def joined(parts: list[ProofNode]) -> ProofNode:
    """One step for several conditions together."""
    if len(parts) == 1:
        return parts[0]
    goal = parts[-1].goal if parts else "true"
    for part in reversed(parts[:-1]):
        goal = Struct(",", (part.goal, goal))
    holds = all(part.holds for part in parts)
    return ProofNode(holds, "conjunction", goal, parts, label="all of these" if parts else None)


def finish(root: ProofNode, question: Source) -> Explanation:
    """The tree of nodes as plain data, in which equal steps are one object and cycles are cut."""
    done: dict[ProofNode, Explanation | None] = {root: None}
    distinct: dict[tuple[Any, ...], Explanation] = {}
    stack = [(root, iter(root.parts))]
    while True:
        node, parts = stack[-1]
        for part in parts:
            if part not in done:
                done[part] = None
                stack.append((part, iter(part.parts)))
                break
        else:
            if type(node.span) is Span and node.span.source is question:
                node.span = None
            step = _step(
                node,
                tuple([done[p] if done[p] is not None else _circular(p) for p in node.parts]),
            )
            # The goal's hash stands for it, as comparing long lists at every step is quadratic.
            identity = (hash(step._goal), step.kind, step.note, step.file, step.line, step._label)
            equal = distinct.setdefault((*identity, *map(id, step.because)), step)
            done[node] = step = equal if equal is step or equal._goal == step._goal else step
            stack.pop()
            if not stack:
                return step


def _step(node: ProofNode, because: tuple[Any, ...]) -> Explanation:
    file, line = (node.span.file, node.span.line) if node.span else (None, None)
    given = node.bindings.items() if node.bindings else ()
    bindings = tuple([(variable.name, cell) for variable, cell in given if not variable.anonymous])
    return (Proof if node.holds else Failure)(
        node.kind,
        node.goal,
        because,
        node.note,
        file,
        line,
        node.rule,
        node.firing,
        node.label,
        bindings,
    )


def _circular(node: ProofNode) -> Explanation:
    note = "this would rest on itself"
    return _step(ProofNode(node.holds, "circular", node.goal, note=note, label=node.label), ())
