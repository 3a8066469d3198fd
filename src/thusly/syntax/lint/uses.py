"""Which predicates and functions a program calls, and which it makes as it runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from thusly.core.cells import thaw
from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import CONS, Key, Pattern, Variable, args_of, key_of
from thusly.syntax.analysis.binding import walk
from thusly.syntax.analysis.goals import subgoals
from thusly.syntax.analysis.meta_predicates import GOAL_ARGUMENTS
from thusly.syntax.conditions import (
    NUMERIC_AGGREGATES,
    NUMERIC_TESTS,
    VALUE_TESTS,
    Aggregate,
    Between,
    Call,
    Compare,
    Condition,
    Evaluate,
    ForAll,
    Match,
    Postcondition,
)
from thusly.syntax.model import Rules
from thusly.syntax.queries import conditions_of

_MAKERS = {
    *((name, arity) for name in ("assert", "asserta", "assertz") for arity in (1, 2)),
    *((name, 1) for name in ("retract", "retractall", "dynamic")),
}
_LOADERS = {("consult", 1), ("ensure_loaded", 1), ("include", 1), (CONS, 2)}
ARITHMETIC = {("is", 2), *((test, 2) for test in NUMERIC_TESTS)}

QUESTIONS = (("query", 1), ("evidence", 1), ("evidence", 2))
"""The facts by which a program with chances asks about its goals."""


class Uses:
    """A cross-reference of the program: its calls, matches and arithmetic, each with its place."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.calls: list[tuple[Key, Span]] = []
        self.matches: list[Match] = []
        self.expressions: list[tuple[Pattern, Span]] = []
        self.goals: list[tuple[Pattern, Span]] = []
        """The calls with their arguments, in a program with chances."""
        self.questions: list[tuple[Pattern, Span]] = []
        """The goals of its `query` and `evidence` statements."""
        self.made: set[Key] = set()
        self.makes_unknown = False
        """Whether it can make predicates that its text does not name."""
        for clauses in rules.clauses.values():
            for clause in clauses:
                self._read_goal(clause.body, clause.span)
        for chance in rules.chances:
            self._read_goal(chance.body, chance.span)
        for directive in rules.directives:
            self._read_goal(directive.goal, directive.span)
        for definitions in rules.definitions.values():
            for definition in definitions:
                self._read_conditions(definition.conditions)
        for production in rules.productions:
            self._read_conditions(production.conditions)
            for change in changes(production.postconditions):
                if isinstance(change, ForAll):
                    self._read_conditions(change.conditions)
        if rules.heuristic is not None:
            self._read_conditions(rules.heuristic.conditions)
        if rules.goal is not None:
            # A goal that is not valid is refused when it is planned for.
            with suppress(Error):
                self._read_conditions(conditions_of(rules.goal, rules))
        for key, row, span in rules.facts if rules.chances else ():
            if key in QUESTIONS:
                self.questions.append((thaw(row[0]), span))
        for key in QUESTIONS if rules.chances else ():
            for clause in rules.clauses.get(key, ()):
                self.questions.append((args_of(clause.head)[0], clause.span))
        for goal, span in self.questions:
            self._read_goal(goal, span)

    def _read_conditions(self, conditions: Iterable[Condition]) -> None:
        for each in walk(conditions):
            match each:
                case Match():
                    self.matches.append(each)
                    self.calls.append((each.key, each.span))
                    if self.rules.chances and each.args:
                        self.goals.append(((each.key[0], *each.args), each.span))
                case Call():
                    name = each.key[0]
                    self._read_goal((name, *each.args) if each.args else name, each.span)
                case Compare() if each.operator in NUMERIC_TESTS:
                    self.expressions += [(each.left, each.span), (each.right, each.span)]
                case Compare() if each.operator in VALUE_TESTS:
                    sides = (each.left,) if each.operator == "in" else (each.left, each.right)
                    self.expressions += [(x, each.span) for x in sides if type(x) is tuple]
                case Evaluate():
                    self.expressions.append((each.expression, each.span))
                case Between():
                    self.expressions += [(each.low, each.span), (each.high, each.span)]
                case Aggregate() if (
                    each.function in NUMERIC_AGGREGATES and each.template is not None
                ):
                    self.expressions.append((each.template, each.span))

    def _read_goal(self, body: Pattern, span: Span) -> None:
        for goal in subgoals(body, self.rules.own):
            key = key_of(goal)
            if type(goal) is Variable or goal == "true":
                continue
            if key in _LOADERS:
                self.makes_unknown = True
            elif key in _MAKERS:
                self._note_made(goal)
            elif key in ARITHMETIC:
                self.expressions += [(side, span) for side in args_of(goal)[key[0] == "is" :]]
            elif key not in GOAL_ARGUMENTS or key in self.rules.own:
                self.calls.append((key, span))
                if self.rules.chances:
                    self.goals.append((goal, span))

    def _note_made(self, goal: Pattern) -> None:
        made = args_of(goal)[0]
        if type(made) is tuple and key_of(made) == (":-", 2):
            made = made[1]
        if key_of(goal)[0] != "dynamic" and type(made) in (tuple, str):
            self.made.add(key_of(made))
        else:
            self.makes_unknown = True


def changes(postconditions: Iterable[Postcondition]) -> Iterator[Postcondition]:
    """Each postcondition, and those inside it."""
    for each in postconditions:
        yield each
        if isinstance(each, ForAll):
            yield from changes(each.postconditions)
