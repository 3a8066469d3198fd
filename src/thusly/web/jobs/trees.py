"""The jobs that look into a search: its tree, Prolog's, and the strategies side by side."""

from __future__ import annotations

from collections.abc import Sequence

from thusly.api.planning import STRATEGIES
from thusly.core.errors import Error
from thusly.results.comparison import COLUMNS
from thusly.results.tree_folding import TreeNode, children_of
from thusly.results.tree_layout import tidy_centres
from thusly.web.jobs.request import Request
from thusly.web.jobs.rules import find_plan, goal_of, ready
from thusly.web.jobs.searches import mode_and_strategy
from thusly.web.jobs.stepping import Turns
from thusly.web.replies import Document, shown

_MOST_NODES = 400
_LONGEST_LINE = 44
_MOST_LINES = 6
# In characters, as is all of a tree's layout.
_PADDING, _GAP = 3, 2


def search_tree(request: Request) -> Document:
    plan, (_, strategy) = find_plan(request), mode_and_strategy(request)
    turns = Turns(plan.search, _MOST_NODES, strategy, plan.cycles)
    if not (frames := turns.frames()):
        raise Error(
            "the search took no turn that can be shown", hint=plan.hint or turns.note or None
        )
    nodes = [
        x | {"seen_from": turns.seen_from.get(at)} for at, x in enumerate(_laid_out(turns.drawn))
    ]
    return {"nodes": nodes, "frames": frames, "note": turns.note}


def resolution_tree(request: Request) -> Document:
    """Each node is a frame. A branch that a cut removes shows from the frame of that cut."""
    tree = ready(request).resolution_tree(
        goal_of(request), max_nodes=_MOST_NODES, seed=request.seed, timeout=request.seconds
    )
    nodes = _laid_out(tree.drawing().nodes)
    frames = []
    for node in tree.nodes:
        nodes[node.id]["cut_by"] = node.cut_by
        if node.outcome not in ("pruned", "open"):
            frames.append(
                {"node": node.id, "outcome": node.outcome, "step": node.step}
                | {"file": node.file, "line": node.line, "head": shown(node.head or "")}
                | {"goals": [*map(shown, node.goals)], "note": shown(node.note)}
                | {"constraints": [*map(shown, node.constraints)]}
                | {"bindings": _equations(node.bindings), "answer": _equations(node.answer or {})}
            )
    note = "" if tree.message is None else shown(tree.message)
    return {"nodes": nodes, "frames": frames, "note": note}


def compare(request: Request) -> Document:
    """The strategies share the request's time, so that an endless one spoils only its own row."""
    mode, _ = mode_and_strategy(request)
    kb = request.program().start(timeout=request.seconds)
    goal = request.text("goal", "").strip() or None
    rows = kb.compare([*STRATEGIES], goal, direction=mode, timeout=_share(request))
    return {
        "columns": COLUMNS,
        "rows": [
            {"strategy": row.strategy, "cells": cells[1:], "notice": shown(row.notice or "")}
            for row, cells in zip(rows, rows.cells(), strict=True)
        ],
    }


def _share(request: Request) -> float:
    return round(request.seconds / len(STRATEGIES), 2) or request.seconds


def _equations(values: dict[str, str]) -> list[str]:
    return [shown(f"{name} = {value}") for name, value in values.items()]


def _laid_out(drawn: Sequence[TreeNode]) -> list[Document]:
    nodes: list[Document] = [
        {"parent": node.parent, "look": node.look, "number": node.number, "marked": node.marked}
        | {"lines": _clipped(node.lines), "edge": _clipped(node.edge)}
        | {"remark": _clipped([node.remark])[0]}
        for node in drawn
    ]
    for node in nodes:
        node["width"] = max(map(len, [*node["lines"], node["remark"]])) + _PADDING
    widths = [max([node["width"], *map(len, node["edge"])]) for node in nodes]
    for node, centre in zip(nodes, tidy_centres(children_of(drawn), widths, _GAP), strict=True):
        node["x"] = round(centre, 1)
    return nodes


def _clipped(lines: Sequence[str]) -> list[str]:
    kept = lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "…"]
    return [
        x if len(x) <= _LONGEST_LINE else f"{x[: _LONGEST_LINE - 1]}…" for x in map(shown, kept)
    ]
