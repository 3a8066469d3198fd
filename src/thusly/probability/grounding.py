"""The first step: the ground rules that the queries and the evidence need."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial

from thusly.backward import Machine, PrologCode
from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row, Struct, thaw
from thusly.core.errors import Error, LimitError
from thusly.core.ordering import row_key
from thusly.core.source import Span
from thusly.core.terms import (
    Boxed,
    Key,
    Term,
    Var,
    Variable,
    instantiate,
    key_of,
    variables,
)
from thusly.core.writer import write_term
from thusly.probability.bodies import Body, support
from thusly.probability.program import FALSE, TRUE, GroundProgram, Observation
from thusly.probability.reach import subgoals
from thusly.probability.recorder import BUILTINS, Recorder, Variant, term_of, variant
from thusly.probability.rewriting import Rewriting, plain_names, rows_key
from thusly.store import Store
from thusly.syntax import Query, Rules, conditions_of
from thusly.syntax.goals import GOAL_ARGUMENTS
from thusly.syntax.model import Clause

_NEGATIONS = (("\\+", 1), ("not", 1))
_SIGNS: dict[Cell, int] = {
    "true": 1,
    "false": -1,
    "none": 0,
    Boxed((bool, True)): 1,
    Boxed((bool, False)): -1,
}


class GroundingCode:
    """The rewritten program and its compiled code, which every grounding of a program shares."""

    def __init__(self, rules: Rules, changed: Mapping[Key, Sequence[Clause]]) -> None:
        self.rules = rules
        self.clauses = {**rules.clauses, **changed}
        self.goal_of = Machine(PrologCode(rules), Store(), allow_files=False).goal_of
        self.rewriting = Rewriting(rules, self.clauses, lambda each: self.goal_of(each, ()))
        self.prolog = PrologCode(self.rewriting.rules, builtins=BUILTINS)

    @cached_property
    def spans(self) -> dict[tuple[Key, Row], Span]:
        """Where each `query` and `evidence` fact was written."""
        stated = ("query", "evidence")
        return {(f.key, f.row): f.span for f in self.rules.facts if f.key[0] in stated}


def ground(
    code: GroundingCode, store: Store, queries: Sequence[Query], budget: Budget, allow_files: bool
) -> GroundProgram:
    """With no `queries`, those that the program states."""
    try:
        return _Grounding(code, store, budget, allow_files).run(queries)
    except LimitError as error:
        if "$" not in error.message:
            raise
        raise LimitError(plain_names(error.message), hint=error.hint) from None


class _Grounding:
    def __init__(self, code: GroundingCode, told: Store, budget: Budget, allow_files: bool) -> None:
        self._code, self._rewriting, self._budget = code, code.rewriting, budget
        store = self._store = told.fork()
        for key in code.rewriting.with_facts:
            store.tell_all(rows_key(key), [(*row, TRUE) for row in store.told(key)])
        for key, rows in code.rewriting.rows.items():
            store.tell_all(rows_key(key), rows)
        self._machine = Machine(code.prolog, store, allow_files=allow_files)
        self._recorder = self._machine.globals[Recorder] = Recorder(code.rewriting, store)
        self._program = self._recorder.program

    def run(self, queries: Sequence[Query]) -> GroundProgram:
        for key in (("evidence", 1), ("evidence", 2)):
            for row in self._stated(key):
                try:
                    self._observe(key, row)
                except Error as error:
                    error.locate(self._span(key, row))
                    raise
        for query in queries:
            with _located(query.span):
                shown = goal = query.goal
                if query.unordered:
                    goal = self._code.goal_of(conditions_of(query, self._code.rules), ())
                _, shown, goal = instantiate(("-", shown, goal), {})
                self._ask(shown, goal)
        for row in () if queries else self._stated(("query", 1)):
            try:
                goal = _goal_term(row[0])
                self._ask(goal, goal)
            except Error as error:
                error.locate(self._span(("query", 1), row))
                raise
        return self._program

    def _stated(self, key: Key) -> list[Row]:
        """The rows of `query` or `evidence`, which may be facts or have rules."""
        if key in self._code.clauses or key in self._code.rules.definitions:
            goal = (key[0], *[Var() for _ in range(key[1])])
            found = self._solutions(goal, goal, ground=False)
            if key[0] == "evidence" and not all(() in bodies for bodies in found.values()):
                raise Error("evidence cannot itself depend on a chance", self._span(key, ()))
            return [answer[1:] for answer in found]
        return list(self._store.told(key))

    def _span(self, key: Key, row: Row) -> Span | None:
        """Where the row was written, or failing that the rule that may have made it."""
        rules = [*self._code.clauses.get(key, ()), *self._code.rules.definitions.get(key, ())]
        general = []
        for rule in rules:
            if isinstance(rule, Clause) and rule.body == "true":
                if variant(instantiate(rule.head, {}))[1:] == row:
                    return rule.span
            else:
                general.append(rule.span)
        return self._code.spans.get((key, row)) or next(iter(general), None)

    def _observe(self, key: Key, row: Row) -> None:
        sign = _SIGNS.get(row[1]) if key[1] == 2 else 1
        if sign is None:
            shown = write_term(row[1], quoted=True, max_depth=8)
            raise Error(f"evidence is `true` or `false`, not `{shown}`")
        goal = _goal_term(row[0])
        while type(goal) is tuple and key_of(goal) in _NEGATIONS:
            goal, sign = goal[1], -sign
        for answer, literal in self._answers(goal, goal, negated=sign < 0) if sign else ():
            describe = partial(self._describe, key, row, answer, sign)
            self._program.observations.append(Observation(sign * literal, describe))

    def _describe(self, key: Key, row: Row, answer: Variant, sign: int) -> tuple[str, Span | None]:
        goal = term_of(answer)
        return self._text(variant(goal if sign > 0 else ("\\+", goal))), self._span(key, row)

    def _ask(self, shown: Term, goal: Term) -> None:
        is_open = bool(variables(shown))
        for answer, literal in self._answers(shown, goal):
            text = self._text(answer)
            if not is_open:
                self._program.optional.discard(text)
            elif text not in self._program.queries:
                self._program.optional.add(text)
            self._program.queries[text] = literal

    def _answers(self, shown: Term, goal: Term, negated: bool = False) -> list[tuple[Variant, int]]:
        """Each instance of `shown` for which the goal can hold, with its literal."""
        define = self._recorder.define
        asked = variant(shown)
        if _is_ground(asked):
            bodies = self._solutions(shown, goal, ground=True).get(asked)
            return [(asked, define(bodies, asked) if bodies else FALSE)]
        found = self._solutions(shown, goal, ground=False)
        general = [answer for answer in found if not _is_ground(answer)]
        for answer in general:
            if () not in found[answer] and not negated and _open_variables(term_of(answer)):
                raise Error(
                    f"the answer `{self._text(answer)}` has a variable, so it has no one probability",
                    hint="Ask with that argument bound, or bind it in the rule.",
                )
        if general and shown is goal:
            # An answer with a variable also speaks for each of its instances.
            for answer in filter(_is_ground, list(found)):
                instance = term_of(answer)
                found[answer] = self._solutions(instance, instance, ground=True).get(answer, [])
        return [(answer, define(found[answer], answer)) for answer in _in_order(list(found))]

    def _solutions(
        self, shown: Term, goal: Term, ground: bool
    ) -> dict[Variant, list[tuple[int, ...]]]:
        """For each instance of `shown`, the bodies that derive it."""
        rewriting, body = self._rewriting, self._recorder.body
        entry = rewriting.entries.get(key_of(goal))
        literals: Term = Var()
        if entry is not None:
            goal = (entry, *(goal[1:] if type(goal) is tuple else ()), literals)
        else:
            goal, parts = Body(rewriting.reach, rewriting.entries, Var, None).rewrite(goal)
            literals = support(parts)
        found: dict[Variant, list[tuple[int, ...]]] = {}
        if not ground:
            for _ in self._machine.solve(goal, self._budget):
                found.setdefault(variant(shown), []).append(body(literals))
            return found
        bodies = found[variant(shown)] = []
        for _ in self._machine.solve(goal, self._budget):
            bodies.append(body(literals))
            if not bodies[-1]:
                break
        return found

    def _text(self, answer: Variant) -> str:
        return write_term(term_of(answer), quoted=True, operators=self._code.rules.operators)


@contextmanager
def _located(span: Span) -> Iterator[None]:
    try:
        yield
    except Error as error:
        error.locate(span)
        raise


def _goal_term(cell: Cell) -> Term:
    if type(cell) is Struct and _is_flat(cell.args):
        return (cell.functor, *cell.args)
    return instantiate(thaw(cell), {})


def _is_flat(parts: Sequence[Cell]) -> bool:
    for part in parts:  # noqa: SIM110 (a generator would double the cost)
        if type(part) is Struct or type(part) is Variable:
            return False
    return True


def _is_ground(answer: Variant) -> bool:
    return _is_flat(answer) or not variables(term_of(answer))


def _open_variables(goal: Term) -> bool:
    """Whether a variable is left in the goal, other than one local to a negation or an aggregate."""
    local = [
        part for part in subgoals(goal) if key_of(part) in GOAL_ARGUMENTS and part[0] not in ",;|"
    ]
    return not set(variables(goal)) <= set(variables(("local", "true", *local)))


def _in_order(answers: list[Variant]) -> list[Variant]:
    if all([type(part) is int for answer in answers for part in answer[1:]]):
        return sorted(answers)
    return sorted(answers, key=row_key)
