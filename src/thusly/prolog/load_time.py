"""The machine that runs `:- if` conditions and `term_expansion/2` while a file is being read.

A program is read once for all its knowledge bases, so this machine is none of theirs. It is given
the clauses that have been read so far, and runs their directives in silence.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any

from thusly.core.budget import Budget
from thusly.core.errors import Error, Problem
from thusly.core.terms import (
    CONS,
    NIL,
    Key,
    Pattern,
    Term,
    Var,
    Variable,
    args_of,
    instantiate,
    key_of,
    map_leaves,
    split_list,
)
from thusly.prolog.goals import callable_of
from thusly.prolog.predicates import Predicate, entry_of, entry_of_row
from thusly.prolog.protocol import in_library
from thusly.syntax.dcg import translate_rule
from thusly.syntax.facts import WrittenFacts
from thusly.syntax.matching_rules import matching_clause
from thusly.syntax.nodes import Node
from thusly.syntax.preprocessing import node_of
from thusly.syntax.quotes import read_quotes_as_codes
from thusly.syntax.reader import Dynamic

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine
    from thusly.syntax.reader import Reader

_STEPS_FOR_A_GOAL = 5_000_000
_STEPS_FOR_A_DIRECTIVE = 100_000
_SECONDS_FOR_A_DIRECTIVE = 10


class LoadTimeMachine:
    """A `LoadTime` for one reader. The machine is its own to change."""

    def __init__(self, reader: Reader, m: Machine) -> None:
        self._reader = reader
        self._m = m
        self._learnt = 0
        self._defined: set[Key] = set()
        self._has_warned = False
        self._written = io.StringIO()
        m.operators = reader.operators.copy()
        m.streams.attach(io.StringIO(), self._written)
        m.streams.user_error.file = lambda: self._written

    def holds(self, goal: Node) -> bool:
        return self._first(instantiate(goal.term, {}), goal) is not None

    def expanded(self, statement: Node) -> list[Node]:
        read_quotes_as_codes(statement, in_arithmetic=True)
        call = ("term_expansion", instantiate(statement.term, {}), Var())
        solution = self._first(call, statement)
        if solution is None:
            return [statement]
        result = args_of(solution)[1]
        terms, tail = split_list(result)
        if tail != NIL or (result != NIL and key_of(result) != (CONS, 2)):
            terms = [result]
        return [node_of(_pattern_of(each), statement.span) for each in terms]

    def _first(self, goal: Term, place: Node) -> Term | None:
        """The goal's first solution. What it writes is written when a knowledge base starts."""
        m = self._m
        self._learn()
        before = m.version, m.database.store.version
        self._written.seek(0)
        self._written.truncate()
        try:
            solution = next(m.solutions(goal, Budget(_STEPS_FOR_A_GOAL, None)), None)
        except Error as error:
            error.locate(place.span)
            raise
        if text := self._written.getvalue():
            self._reader.statements.append(node_of((":-", in_library(("write", text))), place.span))
        if before != (m.version, m.database.store.version) and not self._has_warned:
            self._has_warned = True
            message = "what is asserted while this is read is not kept in the program"
            hint = "Have `term_expansion/2` give those clauses in its list."
            self._reader.warnings.append(Problem.at(place.span, message, hint, "warning"))
        return solution

    def _learn(self) -> None:
        reader, m = self._reader, self._m
        m.database.tabled |= reader.tabled
        for statement in reader.statements[self._learnt :]:
            # A statement's mistakes are reported when the program is assembled, or started.
            with suppress(Error):
                if type(statement) is WrittenFacts:
                    for key, row in zip(statement.keys, statement.rows, strict=True):
                        self._predicate(key).add(entry_of_row(row))
                elif type(statement) is Dynamic:
                    for key in statement.keys:
                        self._predicate(key)
                elif isinstance(statement, Node):
                    read_quotes_as_codes(statement, in_arithmetic=True)
                    self._take(statement.term)
        self._learnt = len(reader.statements)
        if vars(m.operators) != vars(reader.operators):
            m.operators = reader.operators.copy()

    def _predicate(self, key: Key) -> Predicate:
        database = self._m.database
        if key not in self._defined:
            self._defined.add(key)
            if (old := database.find(key)) is not None and not old.dynamic:
                database.abolish(old)
        return database.find(key) or database.create(key)

    def _take(self, term: Pattern) -> None:
        key = key_of(term)
        if key in ((":-", 1), ("?-", 1)):
            self._run_directive(args_of(term)[0])
            return
        if key == ("-->", 2) and type(term) is tuple:
            names: Iterator[Variable] = (Variable(f"S#{at}") for at in count())
            term, key = translate_rule(term, names.__next__), (":-", 2)
        head, body = args_of(term) if key in ((":-", 2), ("=>", 2)) else (term, "true")
        if key == ("=>", 2):
            head, guard = args_of(head) if key_of(head) == (",", 2) else (head, None)
            head, body = matching_clause(head, guard, body)
        head, body = args_of(instantiate((":-", head, body), {}))
        head = callable_of(head)
        self._predicate(key_of(head)).add(entry_of(head, body))

    def _run_directive(self, goal: Pattern) -> None:
        m, may_use_files = self._m, self._m.allow_files
        m.allow_files = False
        try:
            budget = Budget(_STEPS_FOR_A_DIRECTIVE, _SECONDS_FOR_A_DIRECTIVE)
            next(m.solve(instantiate(goal, {}), budget), None)
        finally:
            m.allow_files = may_use_files


def _pattern_of(term: Term) -> Pattern:
    names: dict[Var, Variable] = {}

    def leaf(part: Any) -> Any:
        return names.setdefault(part, Variable(f"E#{len(names)}")) if type(part) is Var else part

    return map_leaves(term, leaf)
