"""The syntax tree: terms with their place in the source."""

from __future__ import annotations

from collections.abc import Container, Iterator

from thusly.core.source import Source, Span
from thusly.core.terms import CONS, NIL, Key, Pattern, fold, key_of


class Node:
    """A node of the syntax tree: the pattern that was read, its arguments' nodes and its place."""

    __slots__ = ("args", "end", "source", "start", "term")

    def __init__(
        self, term: Pattern, args: tuple[Node, ...], source: Source, start: int, end: int
    ) -> None:
        self.term = term
        self.args = args
        self.source = source
        self.start = start
        self.end = end

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)

    @property
    def key(self) -> Key | None:
        """The name and arity, unless this is a variable or a number."""
        return key_of(self.term) if self.args or type(self.term) is str else None

    @property
    def name(self) -> str:
        """The functor of a compound, or an atom itself; "" for a variable or a number."""
        term = self.term
        return term[0] if type(term) is tuple else term if type(term) is str else ""

    def operands(self, *operators: str) -> list[Node]:
        """The parts of a chain of these infix operators, left to right, however it is bracketed."""
        return list(self._operands([(name, 2) for name in operators]))

    def items(self) -> list[Node]:
        """The parts of a list or a comma sequence."""
        return [part for part in self._operands([(",", 2), (CONS, 2)]) if part.key != (NIL, 0)]

    def listed(self) -> tuple[list[Node], Node]:
        """The items of a list as it is written, and its tail."""
        items, node = [], self
        while node.key == (CONS, 2):
            item, node = node.args
            items.append(item)
        return items, node

    def rebuild(self) -> None:
        """Make each term again from those of its parts, after some of these were changed."""

        def compound(node: Node, args: list[Pattern]) -> Pattern:
            node.term = (node.name, *args)
            return node.term

        fold(self, lambda node: node.args or None, lambda node: node.term, compound)

    def _operands(self, keys: Container[Key | None]) -> Iterator[Node]:
        stack = [self]
        while stack:
            node = stack.pop()
            if node.key in keys:
                stack += reversed(node.args)
            else:
                yield node

    def __repr__(self) -> str:
        return f"<Node at {self.span!r}>"


class Membership(Node):
    """`X in List`, read by the `in` of rule files and not by an operator of the program's own."""

    __slots__ = ()
