"""Warnings of expressions that are never computed, as in `Y = X * 2` and `sale(D - 1, S)`.

Only `is`, the numeric comparisons and aggregates compute. Anywhere else an expression is a term,
which some programs mean: pairs, formulas, tags. Those show it by stating such terms, by taking them
apart, or by building them from what is no number, and get no warning.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from thusly.core.arithmetic import is_number
from thusly.core.errors import Problem
from thusly.core.functions import FUNCTIONS, TYPED
from thusly.core.source import Span
from thusly.core.terms import CONS, Key, Pattern, Variable, args_of, key_of, variables
from thusly.core.writer import write_term
from thusly.syntax.analysis.binding import mentioned
from thusly.syntax.analysis.meta_predicates import meta_arguments
from thusly.syntax.conditions import (
    NUMERIC_TESTS,
    TERM_TESTS,
    Call,
    Compare,
    Function,
    Match,
    Member,
    Unify,
)
from thusly.syntax.lint.abstract_values import RelationColumn
from thusly.syntax.lint.bodies import Body, compounds
from thusly.syntax.lint.columns import ColumnData
from thusly.syntax.lint.places import warning

# These join pairs and formulas as often as they compute.
_JOINERS = {("-", 2), ("/", 2), ("^", 2), ("/\\", 2), ("\\/", 2), ("-", 1), ("+", 1), (">>", 2)}
_INFIX_WORDS = ("mod", "rem", "div", "xor")
# In a conclusion, these are as often labels: `wait(days(N))`, `event(log(Line))`.
_LABELS = "date day days hours minutes month seconds weekday year length log sign float integer"
_AGGREGATES = {(name, 1) for name in ("sum", "count", "avg", "min", "max")}
_OF_PYTHON = {(name, 1) for name in ("len", "str", "int")}
_BY_SIZE = {"=": "=:=", "==": "=:=", "\\=": "=\\=", "\\==": "=\\="}


def uncomputed(columns: ColumnData) -> Iterator[Problem]:
    for body in columns.bodies:
        yield from _Check(body, columns).problems()


def shown(term: Pattern) -> str:
    return f"{write_term(term, quoted=True):.60}"


def _is(term: Pattern, variable: Pattern) -> bool:
    return type(term) is Variable and term == variable


def _is_operator(key: Key) -> bool:
    return not key[0].isidentifier() or key[0] in _INFIX_WORDS


class _Check:
    """The expressions of one rule."""

    def __init__(self, body: Body, columns: ColumnData) -> None:
        self.body = body
        self.columns = columns
        self.rules = columns.rules

    def problems(self) -> Iterator[Problem]:
        body = self.body
        for each in body.conditions:
            if isinstance(each, Unify) or (
                isinstance(each, Compare) and each.operator in TERM_TESTS
            ):
                yield from self._in_test(each)
            elif body.is_prolog:
                continue
            elif isinstance(each, Match):
                for at, arg in enumerate(each.args):
                    if type(arg) is tuple and not body.takes_apart(arg):
                        yield from self._in_argument(arg, [(each.key, at)], each.span)
            elif isinstance(each, Function):
                for arg in each.args:
                    yield from self._in_argument(arg, [], each.span)
            elif isinstance(each, Call) and self._takes_text(each):
                for arg in each.args:
                    if self._is_text_function(key_of(arg)):
                        yield from self._in_argument(arg, [], each.span)
        for term, column, span in () if body.is_clause else body.outputs:
            yield from self._in_argument(term, [column] if column else [], span, is_output=True)

    def _takes_text(self, call: Call) -> bool:
        """A predicate of the program's, or one that builds or sorts terms, may mean any term."""
        if call.key in self.rules.own or meta_arguments(call.key):
            return False
        return call.key[0].startswith(("atom", "sub_", "member", "string_", "upcase", "downcase"))

    def _is_text_function(self, key: Key) -> bool:
        is_built_in = key in TYPED and key[0] not in _LABELS.split()
        return bool(key[1]) and (is_built_in or key[0] in self.rules.functions)

    def _in_argument(
        self, arg: Pattern, places: Sequence[RelationColumn], span: Span, is_output: bool = False
    ) -> Iterator[Problem]:
        waiting = [arg]
        while waiting:
            term = waiting.pop()
            if not self._is_expression(term):
                waiting += args_of(term)
            elif not self._is_meant(term, places, span, is_output):
                yield self._kept(term, span)
                return

    def _in_test(self, test: Unify | Compare) -> Iterator[Problem]:
        body, operator = self.body, test.operator if isinstance(test, Compare) else "="
        for term, other in ((test.left, test.right), (test.right, test.left)):
            if type(term) is not tuple or key_of(term) == (CONS, 2):
                continue
            is_expression = self._is_expression(term)
            places = body.origins.get(other, []) if type(other) is Variable else []
            if type(other) not in (tuple, Variable) and operator in _BY_SIZE:
                # No compound equals a constant, whatever the program means by it.
                is_doubtful = is_expression or not body.is_prolog
            elif body.is_prolog or (isinstance(test, Unify) and body.takes_apart(term)):
                is_doubtful = False
            elif not is_expression:
                yield from self._in_argument(term, places, test.span, is_output=True)
                continue
            elif kind := self.columns.kind(places):
                # A date without its quotes has a warning of its own.
                is_date = kind in ("date", "datetime") and _is_operator(key_of(term))
                is_doubtful = bool(variables(term)) or not is_date
            else:
                places = places + [
                    e.column for e in body.outputs if e.column and _is(e.term, other)
                ]
                is_doubtful = self._is_kept(other, test) and not self._is_meant(
                    term, places, test.span
                )
            if is_doubtful:
                yield self._kept(term, test.span, self._mend(term, operator, other))
                return

    def _is_kept(self, target: Pattern, test: Unify | Compare) -> bool:
        """Whether the term stays as it is, and is neither computed later nor handed to Prolog."""
        if type(target) is not Variable or isinstance(test, Compare):
            return True
        users = [each for each in self.body.conditions if target in mentioned(each)]
        if any(isinstance(each, Call) for each in users):
            return False
        return any(target in variables(each.term) for each in self.body.outputs) or any(
            isinstance(each, Match | Function | Member)
            or (isinstance(each, Unify) and each is not test)
            or (isinstance(each, Compare) and each.operator not in NUMERIC_TESTS)
            for each in users
        )

    def _is_expression(self, term: Pattern) -> bool:
        if type(term) is not tuple or (key := key_of(term)) in self.rules.records:
            return False
        is_known = key in FUNCTIONS or key[0] in self.rules.functions
        return is_known or key in _AGGREGATES or key in _OF_PYTHON

    def _is_meant(
        self, term: Pattern, places: Sequence[RelationColumn], span: Span, is_output: bool = False
    ) -> bool:
        """Whether the program shows that it means the term itself."""
        key, columns = key_of(term), self.columns
        if any(
            not each.get(key, set()).isdisjoint(places)
            for each in (columns.stated, columns.taken_apart)
        ):
            return True
        if _is_operator(key):
            return self._is_formula(term, span)
        if key in columns.stated or key in columns.taken_apart:
            return key[0] not in self.rules.functions
        if key[0] in self.rules.functions:
            return False
        if not variables(term) and not self._is_text_function(key):
            return True
        if columns.built.get(key, set()) & columns.matched.get(key, set()) - {None}:
            return True
        is_label = key[0] in _LABELS.split() or key in _OF_PYTHON
        is_of_date = any(self._kind(arg) in ("date", "datetime") for arg in args_of(term))
        return (is_output or self.body.is_clause) and is_label and not is_of_date

    def _is_formula(self, term: Pattern, span: Span) -> bool:
        """Whether operators here join a pair or a symbolic formula."""
        parts = list(compounds(term))
        keys = set(map(key_of, parts))
        leaves = [arg for part in parts for arg in args_of(part) if type(arg) is not tuple]
        if _joins_text(term, span):
            return False
        if not all(map(self._is_expression, parts)) or any(map(self._is_no_number, leaves)):
            return True
        known = {k for k in keys if k in self.columns.stated or k in self.columns.taken_apart}
        has_number = any(map(is_number, leaves))
        if known - _JOINERS or (self.body.is_clause and not has_number and not self._reads(leaves)):
            return True
        if keys - _JOINERS or any(self._kind(each) in ("decimal", "float") for each in leaves):
            return False
        # People write `Total - Tax` but `Key-Value`, and `X-1` is seldom a pair.
        if re.search(rf"\S\s+{re.escape(key_of(term)[0])}\s+\S", span.text) and key_of(term)[1] > 1:
            return bool(known) and not has_number
        return bool(known) or not (has_number and variables(term))

    def _reads(self, leaves: Sequence[Pattern]) -> bool:
        return any(type(each) is Variable and each in self.body.origins for each in leaves)

    def _kind(self, leaf: Pattern) -> str | None:
        if type(leaf) is not Variable:
            return None
        return self.columns.kind(self.body.origins.get(leaf, ()))

    def _is_no_number(self, leaf: Pattern) -> bool:
        if type(leaf) is not Variable:
            return type(leaf) is str and leaf != "pi"
        if kind := self._kind(leaf):
            return kind in ("text", "bool")
        values = self.columns.values(self.body.origins.get(leaf, ()))
        return any(type(each) in (str, tuple) and each != "none" for each in values)

    def _mend(self, term: Pattern, operator: str, other: Pattern) -> str | None:
        key = key_of(term)
        if key not in FUNCTIONS and key[0] not in self.rules.functions:
            return None
        if operator == "=" and type(other) is Variable and other not in self.body.origins:
            return f"To compute it, write `{other} is {shown(term)}`."
        is_numeric = is_number(other) or (type(other) is not str and _is_operator(key))
        if is_numeric and operator in _BY_SIZE:
            return f"To compare numbers, write `{shown(term)} {_BY_SIZE[operator]} {shown(other)}`."
        return None

    def _kept(self, term: Pattern, span: Span, hint: str | None = None) -> Problem:
        key, text = key_of(term), shown(term)
        if _joins_text(term, span):
            hint = "To join text, write `Value is concat(A, B)`."
        elif key[0] in self.rules.functions or key in FUNCTIONS:
            hint = hint or f"Put `Value is {text}` in the conditions, and `Value` here."
        elif key in _AGGREGATES:
            hint = f"Put `aggregate_all({text}, …, Value)` in the conditions, and `Value` here."
        elif key == ("len", 1):
            hint = "Put `Value is length(…)` in the conditions, and `Value` here."
        else:
            hint = f"A Python function `{key[0]}` is registered when loading, and called by `is`."
        return warning(span, f"`{text}` is kept as it is written, and not computed", hint)


def _joins_text(term: Pattern, span: Span) -> bool:
    """Whether it adds quoted text, as Python joins strings."""
    return key_of(term) == ("+", 2) and bool(re.search(r"""\+\s*["']|["']\s*\+""", span.text))
