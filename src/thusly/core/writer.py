"""The term writer, which follows SWI-Prolog. Quoted text reads back as the same term."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from thusly.core import limits
from thusly.core.cells import Cell, Struct, thaw
from thusly.core.durations import duration_text
from thusly.core.numerals import float_text, integer_text
from thusly.core.operators import Operator, Operators
from thusly.core.terms import (
    CONS,
    NIL,
    Boxed,
    Compound,
    Key,
    TermOrPattern,
    Var,
    Variable,
    arguments,
    deref,
    fold,
)

_SYMBOLS = frozenset("+-*/\\^<>=~:.?@#&$")
_SOLO = frozenset({NIL, "{}", "!", ";"})
_WORD = re.compile(r"\w+")
_ESCAPES = {
    "\\": "\\\\",
    "'": "\\'",
    **dict(zip("\a\b\t\n\v\f\r", (f"\\{letter}" for letter in "abtnvfr"), strict=True)),
}
_STANDARD = Operators.standard()
_ARGUMENT = 999
_MEASURE_AFTER = 10_000

# What remains to write is a stack of (task, subject, priority, depth).
_TERM, _OPERAND, _TEXT, _INFIX, _TAIL = range(5)
_Task = tuple[int, Any, int, int]


def write_term(
    term: TermOrPattern | Cell,
    *,
    quoted: bool = False,
    operators: Operators | None = None,
    ignore_ops: bool = False,
    numbervars: bool = True,
    spacing: bool = False,
    priority: int = 1200,
    max_depth: int = 0,
    names: Mapping[Any, str] | None = None,
) -> str:
    """A term, pattern or cell as text.

    `spacing` puts a space after each comma, and `names` gives variables their names.
    """
    term = thaw(term) if type(term) is Struct else deref(term)
    if type(term) is str and priority >= _ARGUMENT:
        return quote_atom(term) if quoted else term
    if type(term) is int:
        return integer_text(term)
    writer = _Writer(
        quoted, operators or _STANDARD, ignore_ops, numbervars, spacing, max_depth, names or {}
    )
    return writer.write(term, priority)


def quote_atom(name: str) -> str:
    """An atom, in quotes if it would not read back without them."""
    # A letter without case, as in 東京, starts an atom too.
    is_word = name[:1].isalpha() and not name[0].isupper() and _WORD.fullmatch(name)
    if is_word or name in _SOLO:
        return name
    if name and _SYMBOLS.issuperset(name) and name != "." and "/*" not in name:
        return name
    return f"'{''.join(map(_escaped, name))}'"


def dynamic_declaration(key: Key) -> str:
    """The directive that declares a predicate, fit to be pasted into a program."""
    return f":- dynamic {write_term(('/', *key), quoted=True)}."


def _escaped(char: str) -> str:
    return _ESCAPES.get(char) or (char if char.isprintable() else f"\\x{ord(char):X}\\")


def variable_name(number: int) -> str:
    """A, B, … Z, A1, B1, …"""
    rounds, letter = divmod(number, 26)
    return chr(ord("A") + letter) + (integer_text(rounds) if rounds else "")


def value_text(value: Any) -> str:
    """A boxed Python value, without quotes."""
    if type(value) is float:
        return float_text(value)
    if type(value) is Decimal:
        return f"{value:f}" if abs(value.adjusted()) < 30 else str(value)
    if value is None or type(value) is bool:
        return str(value).lower()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_text(value)
    return value if isinstance(value, str) else repr(value)


def _would_join(last: str, first: str) -> bool:
    """Whether two tokens, by their touching characters, would read as something else."""
    if last in _SYMBOLS:
        return first in _SYMBOLS
    if last.isalnum() or last == "_":
        return first.isalnum() or first == "_" or (first == "'" and last.isdigit())
    return last == first == "'"


class _Writer:
    """Writes one term, on an explicit stack of tasks so that depth costs no recursion."""

    def __init__(
        self,
        quoted: bool,
        operators: Operators,
        ignore_ops: bool,
        numbervars: bool,
        spacing: bool,
        max_depth: int,
        names: Mapping[Any, str],
    ) -> None:
        self.atom = quote_atom if quoted else str
        self.operators = operators
        self.ignore_ops = ignore_ops
        self.numbervars = numbervars
        self.comma = ", " if spacing else ","
        self.max_depth = max_depth
        self.names = names
        self.pieces: list[str] = []
        self.tasks: list[_Task] = []
        self.prefix_operator: str | None = None

    def write(self, root: TermOrPattern, priority: int) -> str:
        tasks = self.tasks
        tasks.append((_TERM if priority >= _ARGUMENT else _OPERAND, root, priority, 1))
        done = 0
        while tasks:
            task, subject, priority, depth = tasks.pop()
            if task == _TEXT:
                self.emit(subject)
            elif task == _INFIX:
                self.infix(subject)
            elif task == _TAIL:
                self.tail(deref(subject), depth)
            else:
                self.term(deref(subject), priority, depth, task == _OPERAND)
            done += 1
            if done == _MEASURE_AFTER and not self.max_depth:
                _refuse_endless(root)
        return "".join(self.pieces)

    def emit(self, token: str) -> None:
        if not token:
            return
        first = token[0]
        if self.pieces and (
            _would_join(self.pieces[-1][-1], first)
            or (self.prefix_operator is not None and self.changes_prefix(first))
        ):
            self.pieces.append(" ")
        self.prefix_operator = None
        self.pieces.append(token)

    def changes_prefix(self, first: str) -> bool:
        """Whether the prefix operator just written would become a functor or a number's sign."""
        return first in "({" or (first.isdigit() and self.prefix_operator == "-")

    def later(self, token: str) -> None:
        self.tasks.append((_TEXT, token, 0, 0))

    def term(self, term: Any, priority: int, depth: int, is_operand: bool) -> None:
        kind = type(term)
        if self.max_depth and depth > self.max_depth:
            self.emit("...")
        elif kind is tuple:
            self.compound(term, priority, depth + 1)
        elif kind is str:
            is_ambiguous = is_operand and term in self.operators and term not in (",", "|")
            self.emit(f"({self.atom(term)})" if is_ambiguous else self.atom(term))
        elif kind is int:
            self.emit(integer_text(term))
        elif kind is Var:
            self.emit(self.names.get(term) or f"_{term.serial}")
        elif kind is Variable:
            self.emit(self.names.get(term) or str(term))
        elif kind is Struct:
            self.term(thaw(term), priority, depth, is_operand)
        elif kind is Boxed:
            text = value_text(term[1])
            self.emit(text if term[0] in (float, Decimal, timedelta) else self.atom(text))
        else:
            raise TypeError(f"not a term: {term!r}")

    def compound(self, term: Compound, priority: int, depth: int) -> None:
        name, arity = term[0], len(term) - 1
        if arity == 2 and name == CONS:
            self.emit("[")
            self.tasks += (_TAIL, term[2], 0, depth), (_TERM, term[1], _ARGUMENT, depth)
        elif arity == 1 and name == "$VAR" and (spelt := self.numbered(deref(term[1]))):
            self.emit(spelt)
        elif arity == 1 and name == "{}":
            self.emit("{")
            self.later("}")
            self.tasks.append((_TERM, term[1], 1200, depth))
        elif operator := self.operator_of(name, arity):
            self.operation(term, operator, priority, depth)
        else:
            self.emit(self.atom(name) + "(")
            self.later(")")
            for position in range(arity, 0, -1):
                self.tasks.append((_TERM, term[position], _ARGUMENT, depth))
                if position > 1:
                    self.later(self.comma)

    def numbered(self, label: TermOrPattern) -> str | None:
        if self.numbervars and type(label) is int and label >= 0:
            return variable_name(label)
        return None

    def operator_of(self, name: str, arity: int) -> Operator | None:
        if self.ignore_ops or arity not in (1, 2):
            return None
        if arity == 2:
            return self.operators.infix.get(name)
        return self.operators.prefix.get(name) or self.operators.postfix.get(name)

    def operation(self, term: Compound, operator: Operator, priority: int, depth: int) -> None:
        name, tasks = term[0], self.tasks
        if operator.priority > priority:
            self.emit("(")
            self.later(")")
        if operator.kind[-1] == "f":
            self.later(self.atom(name))
        else:
            tasks.append((_OPERAND, term[-1], operator.right, depth))
        if operator.kind[0] == "f":
            self.emit(self.atom(name))
            self.prefix_operator = name
            return
        if len(term) == 3:
            tasks.append((_INFIX, name, 0, 0))
        tasks.append((_OPERAND, term[1], self.left_priority(deref(term[1]), operator), depth))

    def left_priority(self, left: TermOrPattern, operator: Operator) -> int:
        """Lower than usual where the left operand's last argument could take in the operator."""
        inner = self.operator_of(left[0], len(left) - 1) if type(left) is tuple else None
        if inner and inner.kind[-1] == "y" and inner.priority == operator.priority:
            return operator.priority - 1
        return operator.left

    def infix(self, name: str) -> None:
        before = len(self.pieces)
        self.emit(self.comma if name == "," else name if name == "|" else self.atom(name))
        if len(self.pieces) > before + 1:
            self.pieces.append(" ")

    def tail(self, rest: TermOrPattern, depth: int) -> None:
        if type(rest) is tuple and len(rest) == 3 and rest[0] == CONS:
            if self.max_depth and depth >= self.max_depth:
                self.emit("|...]")
                return
            self.pieces.append(self.comma)
            self.tasks += (_TAIL, rest[2], 0, depth + 1), (_TERM, rest[1], _ARGUMENT, depth + 1)
        elif rest == NIL:
            self.pieces.append("]")
        else:
            self.pieces.append("|")
            self.later("]")
            self.tasks.append((_TERM, rest, _ARGUMENT, depth))


def _refuse_endless(term: TermOrPattern) -> None:
    """Refuse a cyclic term, or one whose shared parts would spell out to more than a file holds."""
    parts = fold(term, arguments, lambda leaf: 1, lambda node, sizes: 1 + sum(sizes))
    if parts * 8 > limits.FILE_SIZE.value << 20:
        raise limits.FILE_SIZE.refusal("the text of this term")
