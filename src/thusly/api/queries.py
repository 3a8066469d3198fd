"""Answering a goal, by resolution or from the closure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from thusly.api import demand
from thusly.api.engines import Engines
from thusly.api.lookups import looked_up
from thusly.api.rows import as_facts, ground_cell
from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row, freeze, thaw
from thusly.core.errors import Error, LimitError, did_you_mean
from thusly.core.ordering import row_key
from thusly.core.terms import (
    Key,
    Term,
    Var,
    Variable,
    args_of,
    instantiate,
    key_of,
    make_list,
    make_term,
    variables,
)
from thusly.core.values import from_cell, from_term
from thusly.results.answers import Answer, ConstrainedAnswer, Facts
from thusly.syntax import Query, Rules
from thusly.syntax.analysis.binding import walk
from thusly.syntax.analysis.goals import subgoals
from thusly.syntax.conditions import Condition, Match

if TYPE_CHECKING:
    from thusly.prolog import Machine

Bindings = dict[Variable, Cell]


def given_values(rules: Rules, queries: Sequence[Query], values: Mapping[str, Any]) -> Bindings:
    """A call's keywords as values for variables. Like a literal, each takes its field's type."""
    if not values:
        return {}
    names = [each.name for query in queries for each in query.variables]
    if values.keys() - names:
        # Answers do not show every variable, and any that has a name may be given a value.
        named = [each for query in queries for each in variables(query.node.term)]
        names = [each.name for each in named if not each.anonymous]
    for name in values.keys() - names:
        hint = did_you_mean(name, [*names, "direction", "samples", "seed", "max_steps", "timeout"])
        raise Error(
            f"the goal has no variable `{name}`", queries[0].span if queries else None, hint
        )
    given = {Variable(name): ground_cell(value) for name, value in values.items()}
    goals = [each for query in queries if rules.records for each in subgoals(query.goal, rules.own)]
    for goal in goals:
        if record := rules.records.get(key_of(goal)):
            for column, part in enumerate(args_of(goal)):
                if type(part) is Variable and part in given:
                    given[part] = record.conform_cell(column, given[part])
    return given


def known_conditions(engines: Engines, query: Query, given: Bindings) -> tuple[Condition, ...]:
    """The goal as conditions, none of which names something unknown."""
    conditions: tuple[Condition, ...] = engines.code.conditions(query, frozenset(given))
    for condition in walk(conditions):
        if isinstance(condition, Match):
            engines.require_told(condition.key, condition.span)
    return conditions


class BackwardQuestion:
    """A goal as Prolog solves it. `terms` has the live term of each of its variables."""

    def __init__(self, engines: Engines, query: Query, given: Bindings) -> None:
        self.query = query
        self.pattern = query.goal
        if query.unordered:
            conditions = known_conditions(engines, query, given)
            self.pattern = engines.machine().goal_of(conditions, frozenset(given))
        self.terms: dict[Variable, Term] = {name: thaw(cell) for name, cell in given.items()}
        self.goal = instantiate(self.pattern, self.terms)
        self.solutions = 0
        """How many solutions the answers so far have taken: more, where some were the same."""
        self._is_set = engines.code.answers_are_a_set(query)

    def answers(
        self, machine: Machine, budget: Budget, seed: int | None = None
    ) -> Iterator[Answer]:
        is_set, seen = self._is_set, set[tuple[Cell, ...]]()
        shown = {each.name: self.terms.get(each, Var()) for each in self.query.variables}
        if seed is not None:
            machine.seed_random(seed)
        try:
            for pending in machine.answers(self.goal, ("", *shown.values()), budget):
                self.solutions += 1
                if is_set and not pending:
                    row = tuple([freeze(term) for term in shown.values()])
                    if row in seen:
                        continue
                    seen.add(row)
                names: dict[Var, Variable] = {}
                answer = {name: from_term(term, names) for name, term in shown.items()}
                if pending:
                    answer = ConstrainedAnswer(answer)
                    answer.constraints = tuple([from_term(goal, names) for goal in pending])
                yield answer
                if is_set and not shown:
                    return
        except Error as error:
            if type(error) is not LimitError:
                error.locate(self.query.span)
            raise


def ask_backward(
    engines: Engines, query: Query, given: Bindings, budget: Budget, seed: int | None = None
) -> Iterator[Answer]:
    if seed is None and (found := looked_up(engines, query, given, budget)) is not None:
        return found
    question = BackwardQuestion(engines, query, given)
    by_resolution = question.answers(engines.machine(), budget, seed)
    if not query.unordered:
        return by_resolution

    def answers() -> Iterator[Answer]:
        matches = demand.joined(engines, known_conditions(engines, query, given), given, budget)
        if matches is None:
            yield from by_resolution
            return
        names, seen = [each.name for each in query.variables], set[Row]()
        for row in _shown(query, matches):
            if row not in seen:
                seen.add(row)
                yield dict(zip(names, map(from_cell, row), strict=True))
            if not names:
                return

    return answers()


def _shown(query: Query, matches: Iterable[Bindings]) -> Iterator[Row]:
    """The values that each match gives to the variables of an answer."""
    # A variable that no condition binds is shown by a name, which sorts and converts as a cell.
    unbound: dict[Variable, Any]
    unbound = {each: Variable(f"_{at}") for at, each in enumerate(query.variables, 1)}
    for found in matches:
        yield tuple([found.get(each, blank) for each, blank in unbound.items()])


def ask_forward(
    engines: Engines, query: Query, given: Bindings, budget: Budget
) -> Iterator[Answer]:
    """The answers, as a set in the standard order."""
    needed = engines.code.needed_by(query)
    if not needed.isdisjoint(engines.code.rules.clauses):
        engines = _with_clauses_as_definitions(engines, needed)
        engines.require_known(needed)
    conditions = known_conditions(engines, query, given)
    matched = {each.key for each in walk(conditions) if isinstance(each, Match)}
    engines.require_facts(matched | needed & engines.code.matched)

    def answers() -> Iterator[Answer]:
        closure = demand.forward_closure(engines, conditions, given, budget)
        rows = set(_shown(query, closure.matches(conditions, given, budget)))
        names = [each.name for each in query.variables]
        for row in sorted(rows, key=row_key):
            yield dict(zip(names, map(from_cell, row), strict=True))

    return answers()


def rows_of(engines: Engines, key: Key, max_steps: int | None, timeout: float | None) -> Facts:
    """All facts of one relation or predicate."""
    engines.notice_words()
    rules = engines.code.rules
    if rules.undeclared or rules.chances:
        engines.require_known(engines.code.needed_for(key))
    if key in rules.clauses or engines.has_asserted_rules(key):
        args = [Var() for _ in range(key[1])]
        found = engines.machine().solve(make_term(key[0], args), Budget(max_steps, timeout))
        return Facts(tuple(from_term(make_list(args))) for _ in found)
    if key not in rules.definitions:
        if key not in rules.declared and rules.flags.get("unknown") != "fail":
            engines.require_told(key, None)
        return as_facts(engines.store.relations[key].rows, rules.records.get(key))
    if engines.started_machine is not None:
        engines.require_facts(engines.code.needed_for(key) & engines.code.matched)
    closure = engines.closure()
    if max_steps is not None or timeout is not None or not closure.is_current:
        closure.update(Budget(max_steps, timeout))
    return as_facts(closure.relation(key), rules.records.get(key))


def _with_clauses_as_definitions(engines: Engines, needed: frozenset[Key]) -> Engines:
    machine = engines.started_machine
    if machine is not None and machine.version:
        # Clauses were added or removed since the program was read, and only Prolog knows them.
        return engines
    code = engines.code.as_definitions(needed)
    other = Engines(code, engines.store.fork())
    other.told = engines.told
    facts, known = code.rules.facts, len(engines.code.rules.facts)
    for key, row in zip(facts.keys[known:], facts.rows[known:], strict=True):
        other.store.tell(key, row)
    return other
