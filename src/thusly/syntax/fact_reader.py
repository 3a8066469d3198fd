"""The quick reader of ground facts, which goes from text to cells with no tokens or syntax tree.

It knows atoms, plain numbers, quoted text, compounds, proper lists, brackets and symbolic infix
operators. It stops before any other statement, a mistaken one too, and leaves that to the parser.
Values that are spelt alike share one cell.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from thusly.core import limits
from thusly.core.cells import Cell, Row, Struct
from thusly.core.errors import Error
from thusly.core.memory import checked
from thusly.core.operators import Operator
from thusly.core.terms import CONS, NIL, Boxed, Key
from thusly.syntax.facts import WrittenFacts
from thusly.syntax.parser import Parser
from thusly.syntax.tokens import ESCAPE, LAYOUT, unquote

_NAME = r"[^\W\dA-Z_]\w*+"
_INTEGER = r"-?[0-9]{1,99}+"
_FRACTION = r"\.[0-9]++(?:[eE][-+]?[0-9]{1,2}+)?+"
_QUOTED = "|".join(rf"{q}(?:[^{q}\\\n]++|{q}{q}|{ESCAPE})*+{q}" for q in "'\"")
# A small compound or list of plain values is one token, so that it is built once for all its uses.
_FLAT = rf"{_NAME}\([\w ,.]*+\)|\[[\w ,.]*+\]"

_STATEMENT = re.compile(
    rf"""{LAYOUT}(?!term_expansion\()([a-z]\w*+)\(
    ((?:[^'"`%.:]++|\.(?=[0-9])|:(?!-)|{_QUOTED}|%[^\n]*+)*+)(?<=\))\.(?=\s|%|\Z)""",
    re.VERBOSE,
)
_COMMENT = re.compile(rf"({_QUOTED})|%[^\n]*+")
_TOKEN = re.compile(
    rf"[,)\]]|{_FLAT}|{_NAME}\(?|{_INTEGER}(?:{_FRACTION})?|(?:{_QUOTED})\(?"
    r"|[-+*/\\^<>=~:.?@#&$]++|\S"
)
_VALUE = re.compile(
    rf"\s*+(?:(?P<name>{_NAME})|(?P<integer>{_INTEGER})|(?P<float>{_INTEGER}{_FRACTION})"
    rf"|(?P<quoted>{_QUOTED})|(?P<flat>{_FLAT}))\s*+"
)
_SYMBOLS = frozenset("-+*/\\^<>=~:?@#&$")
_RULE_PREFIXES = ("not", "set")
_MOST_SPELLINGS = 100_000
_LONG = 10_000
_COMMA_PRIORITY = 1000


class _NotPlain(Exception):
    """The statement is for the parser to read, or to report."""


class _Cells(dict[str, Cell]):
    """The cell for each spelling that was met lately."""

    def __init__(self, quotes_are_atoms: bool) -> None:
        self.quotes_are_atoms = quotes_are_atoms

    def __missing__(self, spelling: str) -> Cell:
        found = _VALUE.fullmatch(spelling)
        if found is None:
            raise _NotPlain
        kind = found.lastgroup or ""
        text = found[kind]
        cell: Cell
        if kind == "integer":
            cell = int(text)
        elif text[0].isupper() or (text[0] == '"' and not self.quotes_are_atoms):
            raise _NotPlain
        elif kind == "name":
            cell = text
        elif kind == "quoted":
            cell = unquote(text[1:-1], text[0])
        elif kind == "float":
            cell = Boxed((float, float(text)))
        elif text[0] == "[":
            cell = NIL if text == NIL else _list(self.row(text[1:-1]))
        else:
            name, _, inside = text.partition("(")
            cell = Struct(self.functor(name), self.row(inside[:-1]))
        if len(self) == _MOST_SPELLINGS:
            self.clear()
        self[spelling] = cell
        return cell

    def row(self, text: str) -> Row:
        return tuple(map(self.__getitem__, text.split(",")))

    def functor(self, spelling: str) -> str:
        name = self[spelling]
        if type(name) is not str or name == "." or spelling[0] == '"':
            raise _NotPlain
        return name


def _list(items: Row | list[Cell]) -> Cell:
    cell: Cell = NIL
    for item in reversed(items):
        cell = Struct(CONS, (item, cell))
    return cell


class FactReader:
    """Reads the facts that come next in a parser's text, with its operators and flags."""

    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self._cells = _Cells(quotes_are_atoms=True)
        self._keys: dict[Key, Key] = {}

    def read(self, most: int) -> WrittenFacts | None:
        """Up to so many facts, or None if the next statement is not one that it knows."""
        parser = self._parser
        text, match = parser.source.text, _STATEMENT.match
        if (found := match(text, parser.offset)) is None:
            return None
        quotes_are_atoms = parser.flags.get("double_quotes") not in ("codes", "chars")
        if quotes_are_atoms != self._cells.quotes_are_atoms:
            self._cells = _Cells(quotes_are_atoms)
        facts, known = WrittenFacts(), self._keys
        keys, rows, starts, ends = facts.keys, facts.rows, facts.starts, facts.ends
        while found is not None and len(rows) < most:
            try:
                row = self._row(found[2][:-1])
            except (_NotPlain, Error):
                break
            key = (found[1], len(row))
            keys.append(known.setdefault(key, key))
            rows.append(row)
            starts.append(found.start(1))
            ends.append(end := found.end())
            found = match(text, end)
        if not rows:
            return None
        parser.offset = ends[-1]
        facts.sources = [parser.source] * len(rows)
        return facts

    def _row(self, text: str) -> Row:
        if "%" in text:
            text = _COMMENT.sub(lambda found: found[1] or "", text)
        if "(" not in text and "[" not in text:
            try:
                return self._cells.row(text)
            except _NotPlain:
                pass  # It may have an operator, or a comma in quotes.
        tokens = _TOKEN.findall(text)
        return self._nested_row(checked(tokens) if len(tokens) > _LONG else tokens)

    def _nested_row(self, tokens: Iterable[str]) -> Row:
        """Dijkstra's shunting yard. `waiting` are the operators between the last `items`."""
        cells, deepest = self._cells, min(20, limits.NESTING.value) - 2
        outer: list[tuple[str, list[Cell], list[tuple[str, Operator]]]] = []
        opener, wants_value = "", True
        items: list[Cell] = []
        waiting: list[tuple[str, Operator]] = []
        for token in tokens:
            if wants_value:
                if token[-1] not in "([":
                    items.append(cells[token])
                    wants_value = False
                elif len(outer) < deepest:
                    outer.append((opener, items, waiting))
                    opener, items, waiting = token, [], []
                else:
                    raise _NotPlain
            elif token in ",)]":
                while waiting:
                    _reduce(items, waiting)
                if token == ",":
                    wants_value = True
                    continue
                if not outer or (opener == "[") != (token == "]"):
                    raise _NotPlain
                cell = self._closed(opener, items)
                opener, items, waiting = outer.pop()
                items.append(cell)
            elif token[0] == "-" and token[1:2].isdigit():
                self._shift("-", items, waiting)
                items.append(cells[token[1:]])
            else:
                self._shift(token, items, waiting)
                wants_value = True
        if outer or wants_value:
            raise _NotPlain
        while waiting:
            _reduce(items, waiting)
        return tuple(items)

    def _closed(self, opener: str, items: list[Cell]) -> Cell:
        if opener == "[":
            return _list(items)
        if opener != "(":
            return Struct(self._cells.functor(opener[:-1]), tuple(items))
        cell = items.pop()
        for item in reversed(items):
            cell = Struct(",", (item, cell))
        return cell

    def _shift(self, name: str, items: list[Cell], waiting: list[tuple[str, Operator]]) -> None:
        operators, left = self._parser.operators, items[-1]
        operator = operators.infix.get(name)
        if (
            operator is None
            or operator.priority >= _COMMA_PRIORITY
            or not _SYMBOLS.issuperset(name)
            or name in operators.postfix
            or (type(left) is str and (left in operators.prefix or left in _RULE_PREFIXES))
            or (name == ":" and self._parser.rule_syntax)  # It may name a field.
        ):
            raise _NotPlain
        priority = 0
        while waiting and (operator.priority > waiting[-1][1].right or priority > operator.left):
            priority = waiting[-1][1].priority
            _reduce(items, waiting)
        if priority > operator.left:
            raise _NotPlain
        waiting.append((name, operator))


def _reduce(items: list[Cell], waiting: list[tuple[str, Operator]]) -> None:
    right = items.pop()
    items[-1] = Struct(waiting.pop()[0], (items[-1], right))
