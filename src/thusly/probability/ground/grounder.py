"""The grounder: finds the ground rules that the queries and the evidence need, top down."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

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
    args_of,
    instantiate,
    key_of,
    variables,
)
from thusly.core.writer import write_term
from thusly.probability.ground.bodies import BodyRewriting
from thusly.probability.ground.builtins import BUILTINS
from thusly.probability.ground.call_graph import subgoals
from thusly.probability.ground.program import TRUE, Observation
from thusly.probability.ground.recorder import (
    ChanceOrigin,
    GroundingTask,
    Recorder,
    Variant,
    term_of,
    variant,
)
from thusly.probability.ground.rewriting import DRIVER, Rewriting, plain_names, rows_key
from thusly.probability.ground.supports import conjunction, support
from thusly.prolog import Machine, PrologCode
from thusly.store import Store
from thusly.syntax import Query, Rules, conditions_of
from thusly.syntax.analysis.meta_predicates import ALL_SOLUTIONS, CONTROL
from thusly.syntax.model import Clause

_PLAIN_NAME = re.compile("[a-z][a-zA-Z0-9_]*")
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

    def __init__(
        self,
        rules: Rules,
        changed: Mapping[Key, Sequence[Clause]],
        with_derivations: bool,
        explaining: bool,
    ) -> None:
        self.rules = rules
        self.clauses = {**rules.clauses, **changed}
        self.rewriting = Rewriting(rules, self.clauses, with_derivations, explaining)
        self.prolog = PrologCode(self.rewriting.rules, builtins=BUILTINS)

    @cached_property
    def spans(self) -> dict[tuple[Key, Row], Span | None]:
        """Where each `query` and `evidence` fact was written."""
        stated = ("query", "evidence")
        return {(f.key, f.row): f.span for f in self.rules.facts if f.key[0] in stated} | {
            (key, variant(instantiate(clause.head, {}))[1:]): clause.span
            for key, clauses in self.clauses.items()
            if key[0] in stated
            for clause in clauses
        }


class GroundingRequest(NamedTuple):
    """What to ground. With no `queries`, they are those that the program states.

    `evidence` is beside the program's own, and `given` has values for the goals' variables.
    With `all_chances`, the queries are the heads of all the chances.
    """

    queries: Sequence[Query]
    evidence: Sequence[Query]
    given: Mapping[Variable, Cell]
    all_chances: bool = False


def ground(
    code: GroundingCode, store: Store, question: GroundingRequest, budget: Budget, allow_files: bool
) -> Recorder:
    try:
        return _GroundingRun(code, store, budget, allow_files).run(question)
    except LimitError as error:
        if "$" not in error.message:
            raise
        raise LimitError(plain_names(error.message), hint=error.hint) from None


class _GroundingRun:
    """One run of the rewritten program, on a fork of the facts."""

    def __init__(self, code: GroundingCode, told: Store, budget: Budget, allow_files: bool) -> None:
        self._code, self._rewriting, self._budget = code, code.rewriting, budget
        store = self._store = told.fork()
        for key, rows in code.rewriting.rows.items():
            store.tell_all(rows_key(key), rows)
        for key in code.rewriting.with_facts:
            store.tell_all(rows_key(key), [(*row, TRUE) for row in store.told(key)])
        self._recorder = Recorder(code.rewriting, store)
        for key, rows in code.rewriting.propositions.ground(self._recorder).items():
            store.tell_all(rows_key(key), rows)
        self._machine = Machine(code.prolog, store, allow_files=allow_files)
        self._machine.globals[Recorder] = self._recorder
        self._program = self._recorder.program

    def run(self, question: GroundingRequest) -> Recorder:
        queries, evidence, given, all_chances = question
        observed = [
            each
            for key in (("evidence", 1), ("evidence", 2))
            for row in self._stated(key)
            if (each := self._observation(key, row))
        ]
        asked = [self._query_task(query, given) for query in queries] or [
            self._task(_goal_term(row[0]), (("query", 1), row))
            for row in self._stated(("query", 1))
        ]
        supposed = [self._query_task(query, given) for query in evidence]
        self._solve([*(task for task, _ in observed), *supposed, *asked])
        program = self._program
        for query, task in zip(evidence, supposed, strict=True):
            # A goal with variables says that it has some answer.
            literal = self._recorder.define(body for each in task.found.values() for body in each)
            describe = partial(self._describe, query.span, variant(task.shown), 1)
            program.observations.append(Observation(literal, describe))
        if all_chances:
            asked = self._heads()
        for task, sign in observed:
            for answer, literal in self._answers(task, negated=sign < 0):
                describe = partial(self._describe, task.origin, answer, sign)
                program.observations.append(Observation(sign * literal, describe))
        weighed: dict[str, Variant] = {}
        for task in asked:
            for answer, literal in self._answers(task):
                text = self._text(answer)
                if weighed.setdefault(text, answer) != answer and _is_ground(answer):
                    hint = "1.5 and Decimal('1.5') are two values. A typed field makes them one."
                    message = f"two different answers are both written `{text}`"
                    raise Error(message, self._span(task.origin), hint)
                if task.instance is not None:
                    program.optional.discard(text)
                elif text not in program.queries:
                    program.optional.add(text)
                program.queries[text] = literal
                self._recorder.asked[text] = answer, task.found.get(answer, [])
        return self._recorder

    def _heads(self) -> list[GroundingTask]:
        """A solved task for each head of each instance of a chance."""
        for instances in self._rewriting.instances:
            chance = instances.chance
            for head in (head for _, head in chance.choices if variables(head)):
                try:
                    self._solve([self._task(instantiate(head, {}), chance.span)])
                except LimitError:
                    raise
                except Error:
                    # It needs its arguments bound, so its instances are those that were called.
                    continue
        heads = [
            variant(head) for each in self._rewriting.instances for _, head in each.chance.choices
        ]
        tasks: dict[Variant, GroundingTask] = {}
        while True:
            for node, head, is_selection in self._recorder.chosen_heads():
                if is_selection:
                    self._program.queries[self._text(head)] = node
                else:
                    heads.append(head)
            new = {
                head: self._task(term_of(head), (("query", 1), ()))
                for head in heads
                if head not in tasks
                and _is_ground(head)
                and key_of(term_of(head)) not in _NEGATIONS
                if not str(head[0]).startswith("$")
            }
            if not new:
                return [tasks[head] for head in _in_order(list(tasks))]
            self._solve(list(new.values()))
            tasks |= new

    def _stated(self, key: Key) -> list[Row]:
        """The rows of `query` or `evidence`, which may be facts or have rules."""
        if key not in self._code.clauses and key not in self._code.rules.definitions:
            return list(self._store.told(key))
        task = self._task((key[0], *[Var() for _ in range(key[1])]), (key, ()))
        self._solve([task])
        if key[0] == "evidence" and not all(() in bodies for bodies in task.found.values()):
            raise Error("evidence cannot itself depend on a chance", self._span(task.origin))
        return [answer[1:] for answer in task.found]

    def _observation(self, key: Key, row: Row) -> tuple[GroundingTask, int] | None:
        sign = _SIGNS.get(row[1]) if key[1] == 2 else 1
        if sign is None:
            shown = write_term(row[1], quoted=True, max_depth=8)
            raise Error(f"evidence is `true` or `false`, not `{shown}`", self._span((key, row)))
        goal = _goal_term(row[0])
        while type(goal) is tuple and key_of(goal) in _NEGATIONS:
            goal, sign = goal[1], -sign
        return (self._task(goal, (key, row)), sign) if sign else None

    def _query_task(self, query: Query, given: Mapping[Variable, Cell]) -> GroundingTask:
        bindings: dict[Variable, Term] = {variable: thaw(cell) for variable, cell in given.items()}
        if not query.unordered:
            return self._task(instantiate(query.goal, bindings), query.span)
        ordered = self._machine.goal_of(conditions_of(query, self._code.rules, given), given)
        shown, goal = args_of(instantiate(("-", query.goal, ordered), bindings))
        return self._task(goal, query.span, shown)

    def _task(self, goal: Term, origin: ChanceOrigin, shown: Term | None = None) -> GroundingTask:
        shown = goal if shown is None else shown
        asked = variant(shown)
        instance = asked if _is_ground(asked) else None
        rewriting = self._rewriting
        entry = rewriting.entries.get(key_of(goal))
        literals: Term = Var()
        if entry is not None and not rewriting.scheme.explaining:
            goal = (entry, *args_of(goal), literals)
        else:
            rewritten, parts = BodyRewriting(rewriting.scheme, Var, None).rewrite(goal)
            goal, literals = conjunction([rewritten]), support(parts)
            if instance is not None and not parts and type(goal) in (str, tuple):
                goal = ("->", goal, "true")
        return GroundingTask(goal, literals, shown, instance, origin, {})

    def _solve(self, tasks: list[GroundingTask]) -> None:
        """One search runs them all, as starting a search costs more than most tasks."""
        recorder = self._recorder
        recorder.tasks = tasks
        try:
            for _ in self._machine.solve((DRIVER, len(tasks) - 1), self._budget):
                pass
        except Error as error:
            if recorder.task is not None and not isinstance(error, LimitError):
                error.locate(self._span(recorder.task.origin))
            raise

    def _answers(self, task: GroundingTask, negated: bool = False) -> list[tuple[Variant, int]]:
        """Each instance of the goal that can hold, with its literal."""
        define, found = self._recorder.define, task.found
        if task.instance is not None:
            return [(task.instance, define(found.get(task.instance, ()), task.instance))]
        general = [answer for answer in found if not _is_ground(answer)]
        for answer in general:
            if () not in found[answer] and not negated and _open_variables(term_of(answer)):
                raise Error(
                    f"the answer `{self._text(answer)}` has a variable, and so no one probability",
                    self._span(task.origin),
                    "Ask with that argument bound, or bind it in the rule.",
                )
        if general:
            # An answer with a variable also speaks for each of its instances.
            again = [self._task(term_of(each), task.origin) for each in found if _is_ground(each)]
            self._solve(again)
            for each in again:
                found |= each.found
        return [(answer, define(found[answer], answer)) for answer in _in_order(list(found))]

    def _describe(
        self, origin: ChanceOrigin, answer: Variant, sign: int
    ) -> tuple[str, Span | None]:
        goal = term_of(answer)
        return self._text(variant(goal if sign > 0 else ("\\+", goal))), self._span(origin)

    def _span(self, origin: ChanceOrigin) -> Span | None:
        """Where a goal was written, or failing that the rule that may have made it."""
        if isinstance(origin, Span):
            return origin
        key = origin[0]
        rules = [each.span for each in self._code.clauses.get(key, ()) if each.body != "true"]
        rules += [each.span for each in self._code.rules.definitions.get(key, ())]
        return self._code.spans.get(origin) or next(iter(rules), None)

    def _text(self, answer: Variant) -> str:
        operators = self._code.rules.operators
        name, *arguments = answer
        if (
            arguments
            and type(name) is str
            and _PLAIN_NAME.fullmatch(name)
            and name not in operators
        ):
            # Most goals are a name and small numbers, which need nothing of the writer.
            plain = [str(each) for each in arguments if type(each) is int and 0 <= each < 10**9]
            if len(plain) == len(arguments):
                return f"{name}({','.join(plain)})"
        return write_term(term_of(answer), quoted=True, operators=operators)


def _goal_term(cell: Cell) -> Term:
    if type(cell) is str:
        return cell
    if type(cell) is Struct and _is_flat(cell.args):
        return (cell.functor, *cell.args)
    return instantiate(thaw(cell), {})


def _is_flat(parts: Sequence[object]) -> bool:
    for part in parts:  # noqa: SIM110 (a generator would double the cost)
        if type(part) is Struct or type(part) is Variable:
            return False
    return True


def _is_ground(answer: Variant) -> bool:
    return _is_flat(answer) or not variables(term_of(answer))


def _open_variables(goal: Term) -> bool:
    """Whether a variable is left in the goal, outside any negation or aggregate."""
    scopes = (CONTROL | ALL_SOLUTIONS) - {(",", 2), (";", 2), ("|", 2)}
    local = [part for part in subgoals(goal) if key_of(part) in scopes]
    return not set(variables(goal)) <= set(variables(("local", "true", *local)))


def _in_order(answers: list[Variant]) -> list[Variant]:
    if {type(part) for answer in answers for part in answer[1:]} == {int}:
        return sorted(answers)
    return sorted(answers, key=row_key)
