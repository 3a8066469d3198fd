"""A tree to draw, such as a search tree or a resolution tree, as SVG, DOT or text."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from thusly.core.errors import Error
from thusly.core.files import write_text
from thusly.results.tree_folding import Look, TreeNode, folded

__all__ = ["Look", "Tree", "TreeNode", "tree_format"]

NODES_IN_SVG = 60
NODES_IN_DOT = 1000
NODES_IN_TEXT = 200


@dataclass(frozen=True, slots=True)
class Tree:
    """Nodes, each after its parent, with siblings in order. There may be several roots.

    A drawing shows about `most` nodes: the marked ones, then the earliest. The rest are folded
    into nodes that count them, and a line under the drawing says so.
    """

    title: str
    nodes: Sequence[TreeNode] = field(repr=False)
    legend: Mapping[Look, str] = field(default_factory=dict)
    """What each look means. Only those that are drawn are listed."""
    marks: str = ""
    """What the marked path is, for the legend."""
    numbers: str = ""
    """What the nodes' numbers are, for the legend."""
    note: str = ""
    """A line under the drawing, such as that the recording was cut short."""

    def folded(self, most: int) -> Tree:
        """The tree as it is drawn with room for `most` nodes."""
        nodes, hidden = folded(self.nodes, most)
        total = len(self.nodes)
        cut = f"Cut to {total - hidden:,} of {total:,} nodes." if hidden else ""
        note = " ".join(filter(None, [cut, self.note]))
        return Tree(self.title, nodes, self.legend, self.marks, self.numbers, note)

    def to_svg(self, most: int = NODES_IN_SVG) -> str:
        """A picture with no script, style sheet or id, so that any page can hold it."""
        from thusly.results.tree_svg import svg_of

        shown = self.folded(most)
        return svg_of(
            shown.title, shown.nodes, shown.legend, shown.marks, shown.numbers, shown.note
        )

    def to_dot(self, most: int = NODES_IN_DOT) -> str:
        """Source for Graphviz."""
        from thusly.results.tree_text import dot_of

        shown = self.folded(most)
        return dot_of(shown.title, shown.nodes, shown.legend, shown._key(""), shown.note)

    def to_text(self, most: int = NODES_IN_TEXT, *, unicode: bool = True) -> str:
        """An outline with a line for each node."""
        from thusly.results.tree_text import outline_of

        shown = self.folded(most)
        lines = [*outline_of(shown.nodes, shown.legend, unicode), shown._key("*"), shown.note]
        return "\n".join(filter(None, lines))

    def save(self, path: str | os.PathLike[str], most: int | None = None) -> None:
        """Write SVG or DOT, by the path's ending."""
        draw = self.to_svg if tree_format(path) == "svg" else self.to_dot
        write_text(os.fspath(path), draw() if most is None else draw(most))

    def __str__(self) -> str:
        return self.to_text()

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def _key(self, mark: str) -> str:
        parts = []
        if self.marks and any(node.marked for node in self.nodes):
            parts.append(f"{mark or 'Bold'} marks {self.marks}.")
        if self.numbers and any(node.number is not None for node in self.nodes):
            parts.append(f"[n] is {self.numbers}.")
        return " ".join(parts)


def tree_format(path: str | os.PathLike[str]) -> str:
    """`svg` or `dot`, by the path's ending. Any other ending is an error."""
    ending = os.path.splitext(path)[1].lower()
    if ending not in (".svg", ".dot", ".gv"):
        hint = "Name a file that ends in .svg, or in .dot for Graphviz."
        raise Error(f"a tree cannot be written as `{os.fspath(path)}`", hint=hint)
    return "svg" if ending == ".svg" else "dot"
