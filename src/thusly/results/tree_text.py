"""A tree as text: an outline for a terminal, and DOT for Graphviz."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from thusly.core.source import printable
from thusly.results.tree_folding import FAINT, MARK, PAINTS, Look, TreeNode, children_of

_MOST_INDENTS = 24
_MOST_LETTERS = 300


def outline_of(
    nodes: Sequence[TreeNode], legend: Mapping[Look, str], unicode: bool
) -> Iterator[str]:
    """A line for each node. Past a depth, indents stop growing and the depth is given instead."""
    fork, last, bar = ("├ ", "└ ", "│ ") if unicode else ("+ ", "` ", "| ")
    children = children_of(nodes)
    waiting = [(root, 0, "", "") for root in reversed(children[None])]
    while waiting:
        at, depth, indent, joint = waiting.pop()
        node = nodes[at]
        label = f"{', '.join(map(_one_line, node.edge))} {'→' if unicode else '->'}"
        parts = [
            f"(depth {depth})" * (depth > _MOST_INDENTS),
            "*" * node.marked,
            "" if node.number is None else f"[{node.number}]",
            label if node.edge else "",
            "..." * (node.look == "fold"),
            _one_line(" ".join(node.lines)),
            f" {_one_line(node.remark)}" if node.remark else "",
            f" ({legend[node.look]})" if node.look != "plain" and node.look in legend else "",
        ]
        yield indent + joint + " ".join(filter(None, parts))
        if 0 < depth < _MOST_INDENTS:
            indent += bar if joint == fork else "  "
        for place, child in enumerate(reversed(children[at])):
            waiting.append((child, depth + 1, indent, fork if place else last))


def dot_of(
    title: str, nodes: Sequence[TreeNode], legend: Mapping[Look, str], key: str, note: str
) -> str:
    lines = [
        "digraph tree {",
        f"  graph [ordering=out, fontname=monospace, label={_quoted([title, key, note])}];",
        "  node [shape=box, fontname=monospace, fontsize=12];",
        f'  edge [arrowhead=none, fontname=monospace, fontsize=10, color="{FAINT}"];',
    ]
    for at, node in enumerate(nodes):
        paint = PAINTS[node.look]
        number = "" if node.number is None else f"[{node.number}]"
        meaning = f"({legend[node.look]})" if node.look != "plain" and node.look in legend else ""
        lines.append(
            f"  n{at} [label={_quoted([number, *node.lines, node.remark, meaning])}, "
            f'style="rounded,filled{",dashed" * paint.is_dashed}", fillcolor="{paint.fill}", '
            f'color="{paint.border}", fontcolor="{paint.ink}"{", penwidth=2.5" * node.marked}];'
        )
        if node.parent is not None:
            bold = f', color="{MARK}", penwidth=3' * node.marked
            lines.append(f"  n{node.parent} -> n{at} [label={_quoted(node.edge)}{bold}];")
    return "\n".join([*lines, "}\n"])


def _one_line(text: str) -> str:
    text = text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}..."
    return printable(text).replace("\n", "\\n")


def _quoted(lines: Iterable[str]) -> str:
    """A label in which Graphviz finds no escape or entity of the user's."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(_one_line(line).translate(escapes) for line in lines if line) + '"'
