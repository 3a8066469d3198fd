"""Rules as the Prolog clauses that a consultation runs, which keep the written order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from thusly.core.source import Span
from thusly.core.terms import Boxed, Key, Pattern, Variable
from thusly.prolog import definitions
from thusly.prolog.definitions import GoalTranslation
from thusly.prolog.goals import conjunction
from thusly.prolog.system_predicates import has_effects
from thusly.syntax.analysis.askables import asking_predicates, input_columns, inputs_of
from thusly.syntax.analysis.binding import binds, mentioned, needs, walk
from thusly.syntax.analysis.dependencies import depends_on, read_by
from thusly.syntax.analysis.ordering import can_raise, order
from thusly.syntax.conditions import (
    Aggregate,
    Call,
    Compare,
    Condition,
    Match,
    Member,
    Not,
    Or,
)
from thusly.syntax.model import Clause, Rules

# Each condition that asks previews those after it, which would be quadratic in a long rule.
_PREVIEWED = 12


class ConsultationCode:
    """What is worked out once for a program's consultations."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.asking = asking_predicates(rules)
        self.inputs = input_columns(rules)
        self.definition_clauses = cache(self._definition_clauses)
        self.chained = cache(_chained)

    def goal(self, conditions: Sequence[Condition], given: Iterable[Variable]) -> Pattern:
        return _WrittenOrder(self, self.rules).goal(conditions, given, ())

    def _definition_clauses(self, key: Key, bound: int) -> tuple[Clause, ...]:
        clauses = definitions.clauses_of(self.rules, key, bound, partial(_WrittenOrder, self))
        return _chained(tuple(clauses))


def _chained(clauses: tuple[Clause, ...]) -> tuple[Clause, ...]:
    """Clauses that note when the search is inside them, for a question to say why it is asked."""

    def body(clause: Clause) -> Pattern:
        enter = ("$enter_rule", Boxed((Span, clause.span)), clause.head)
        return (",", enter, (",", clause.body, "$leave_rule"))

    return tuple([x if x.body == "true" else replace(x, body=body(x)) for x in clauses])


class _WrittenOrder(GoalTranslation):
    """Conditions as a goal that asks as late and as little as it can."""

    def __init__(self, code: ConsultationCode, rules: Rules, recursive: Iterable[Key] = ()) -> None:
        super().__init__(rules, recursive)
        self._code = code
        self._is_previewing = False

    def _asks(self, condition: Condition) -> bool:
        keys = read_by([condition], self._rules.own)
        return any(key is None or key in self._code.asking for key in keys)

    def goal(
        self,
        conditions: Sequence[Condition],
        known: Iterable[Variable],
        given: Iterable[Variable],
        counting: bool = False,
    ) -> Pattern:
        known, given = set(known), {*known, *given}
        waiting, goals = list(order(conditions, known)), list[Pattern]()
        while waiting:
            waiting.remove(condition := self._next(conditions, waiting, known, given))
            if self._asks(condition) and not self._is_previewing:
                goals += self._previews([condition, *waiting[:_PREVIEWED]], given)
            trusted = given if needs(condition, known) else known
            goal = self._condition(condition, trusted, given, counting)
            if self._asks(condition) and self._only_tests(condition, waiting, given, counting):
                goal = ("$holds", goal)
            goals.append(goal)
            known |= binds(condition)
            given |= known
        return conjunction(goals)

    def _next(
        self,
        written: Sequence[Condition],
        waiting: list[Condition],
        known: set[Variable],
        given: set[Variable],
    ) -> Condition:
        """The first as written if it is safe now; or else whatever binds its question's inputs."""
        first = next(each for each in written if each in waiting)
        if not self._asks(first) or can_raise(first) or needs(first, given):
            first = waiting[0]
        inputs = self._code.inputs
        for other in waiting if (lacking := inputs_of(first, inputs) - given) else ():
            is_ready = not needs(other, known) and inputs_of(other, inputs) <= given
            if (
                is_ready
                and lacking & binds(other)
                and isinstance(other, Match | Member | Or | Call)
            ):
                return other
        return first

    def _only_tests(
        self, condition: Condition, later: list[Condition], given: set[Variable], counting: bool
    ) -> bool:
        """Whether one solution of the condition is as good as all."""
        if counting or not isinstance(condition, Match | Or):
            return False
        fresh = (condition.shared if isinstance(condition, Or) else binds(condition)) - given
        if isinstance(condition, Match) and not fresh:
            return False
        return all(each.anonymous for each in fresh) and fresh.isdisjoint(
            variable for other in later for variable in mentioned(other)
        )

    def _previews(self, conditions: list[Condition], given: set[Variable]) -> Iterator[Pattern]:
        """Goals that fail if a later condition is already known not to hold."""
        self._is_previewing = True
        for each in conditions[1:]:
            if not all(isinstance(part, Match | Not | Or) for part in walk([each])):
                continue
            if self._may_recur([each]):
                continue  # A preview leaves its table unfinished, so in a loop they would multiply.
            if mentioned(each) <= given:
                yield ("$possible", self.goal([each], given, ()))
            elif (
                isinstance(each, Match)
                and each.key in self._rules.vocabulary.askables
                and inputs_of(each, self._code.inputs) <= given
            ):
                bound = given | binds(each)
                tests = [x for x in conditions if type(x) is Compare and mentioned(x) <= bound]
                yield ("$possible", self.goal([each, *tests], given, ()))
        self._is_previewing = False

    def _condition(
        self, each: Condition, known: set[Variable], given: set[Variable], counting: bool
    ) -> Pattern:
        if isinstance(each, Not) and self._asks(each):
            goal: Pattern = ("\\+", ("$holds", self.goal(each.conditions, known, given)))
        else:
            goal = super()._condition(each, known, given, counting)
        if isinstance(each, Not | Aggregate):
            doubts = ("$doubts", self.fresh())
            return conjunction([doubts, goal, doubts])
        if isinstance(each, Call) and self._may_act(each):
            return (",", "$aloud", goal)
        return goal

    def _may_act(self, call: Call) -> bool:
        """Whether a Prolog goal may ask or have an effect, and so cannot be tried in advance."""
        rules = self._rules
        return self._asks(call) or any(
            key is None or (key not in rules.own and has_effects(key))
            for key in depends_on(rules, read_by([call], rules.own))
        )
