"""Why a Prolog goal fails: for each clause, the goal at which its body got furthest."""

from __future__ import annotations

from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, cast

from thusly.core.cells import Cell, Struct, freeze, key_of_cell, thaw
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Pattern, Variable, args_of, deref, indicator, instantiate, key_of
from thusly.explain.decisions import is_table_goal, table_step
from thusly.explain.nodes import Bindings, ProofNode, arguments_of, joined
from thusly.explain.phrasing import counted, is_test, rows_note, substitute
from thusly.explain.prolog.frozen import Freezer, Given, ResolvedGoal, Solved
from thusly.explain.prolog.proofs import ClauseProver, collected, is_plumbing, under, woken
from thusly.explain.prolog.recording import COLLECTORS, Recording
from thusly.explain.why_not.attempts import Attempt, settle
from thusly.explain.why_not.bettered import explain_bettered
from thusly.explain.why_not.lookalikes import goal_mismatch, mismatch
from thusly.prolog.frames import Frame
from thusly.prolog.observation import ClauseBindings, GoalContext, SelectedGoal
from thusly.results.proof_terms import spell
from thusly.syntax.analysis.meta_predicates import CONNECTIVES, NEGATIONS
from thusly.syntax.model import Clause

if TYPE_CHECKING:
    from thusly.explain.why_not.failures import FailureExplainer

# Each level down runs its goal again, so following a long recursion is quadratic, and has to stop.
_EFFORT = 1_000_000
_SMALL_GOAL = 50
_STEPS_PER_PART = 6
_DISJUNCTIONS = {(";", 2), ("|", 2)}
_NESTED_DISJUNCTIONS = 20


class _Probe(Recording):
    """Runs one body that is known to fail, and keeps its furthest failure."""

    watches_failure = True
    opens_catch = False

    def __init__(self, prolog: ClauseProver) -> None:
        super().__init__(prolog.prover.search.snapshot.sandbox, prolog.budget, lambda m, key: False)
        self.prolog = prolog
        self.furthest: list[Solved] = []
        self.effort = 0
        self.is_head_refused = False
        self._progress = (False, -1)

    def enter(self, call: SelectedGoal, clause: Clause, barrier: int) -> Frame | None:
        before, frame = self.objections(), super().enter(call, clause, barrier)
        self.is_head_refused = frame is None and self.objections() > before
        return frame

    def selected(self, call: SelectedGoal) -> bool | None:
        super().selected(call)
        # If the last goal held, so would the body.
        is_last = call.then[1] is None
        return (
            False if is_last and self.prolog.has_clauses(self.machine, key_of(call.goal)) else None
        )

    def disjunction(self, call: SelectedGoal) -> GoalContext:
        """All its sides are explained together, and not the goals inside them."""
        if call.context.trial or _may_cut(call.pattern):
            return call.context
        call.goal = call.context.term(call.pattern)
        self.on_exhaustion(partial(self.failed, call))
        return call.context._replace(trial=True)

    def failed(self, call: SelectedGoal) -> None:
        progress = (self.has_cut, len(self.steps))
        if progress > self._progress and not call.context.trial:
            step = ResolvedGoal(call.goal, call.pattern, call.context)
            step.can_repeat = self.sandbox.is_untouched(self.machine)
            freezer = Freezer(call.context.environment)
            self.take_snapshot(step, call, freezer)
            freezer.parts = 0
            self._progress, self.furthest = progress, freezer.steps([*self.steps, step])
            self.effort += _STEPS_PER_PART * max(0, freezer.parts - _SMALL_GOAL)


class ClauseFailureExplainer:
    """Explains questions that Prolog answers, and goes down through the clauses that fail."""

    def __init__(self, failures: FailureExplainer) -> None:
        self.failures = failures
        self.prolog = failures.prover.prolog
        self.budget = self.prolog.budget
        self._effort = 0
        self._nesting = 0

    def answer(self, goal: Pattern, bindings: Bindings, number: int = 1) -> ProofNode:
        """The proof of a question's solution of this `number`, or its failure."""
        given: ClauseBindings = {variable: thaw(cell) for variable, cell in bindings.items()}
        # The compiled code decides, as it is fast and reports mistakes just as `ask` does.
        with self.failures.present.sandbox.rehearsal() as machine:
            term = instantiate(goal, dict(given))
            solved = any(True for _ in islice(machine.solve(term, self.budget), number - 1, None))
        if solved:
            [whole] = Freezer().cells([term])
            proof = self.prolog.solution(goal, given, whole, number)
            parts = proof or self.prolog.prove(whole) or []
        else:
            whole, parts = substitute(goal, bindings), self.body(goal, given)
        if len(parts) == 1 and (solved or key_of(goal) != (",", 2)):
            return parts[0]
        return ProofNode(solved, "conjunction" if parts else "builtin", whole, parts)

    def body(
        self, body: Pattern, environment: ClauseBindings, given: Given | None = None
    ) -> list[ProofNode]:
        """What held of a body that fails, and the goal that did not."""
        probe = _Probe(self.prolog)
        next(probe.solve(body, environment, given), None)
        return self._parts(probe.furthest)

    def goal(self, goal: Cell) -> ProofNode:
        return joined(self.body(thaw(goal), {}) or [ProofNode(False, "builtin", goal)])

    def _parts(self, steps: list[Solved]) -> list[ProofNode]:
        if not steps:
            return []
        held = [step._replace(parent=None) for step in steps[:-1] if step.clause is None]
        return [*self.prolog.adopt(held), woken(self._failure(steps[-1]), steps[-1])]

    def _failure(self, step: Solved) -> ProofNode:
        goal, key, args, given = (
            step.goal,
            key_of_cell(step.goal),
            arguments_of(step.goal),
            step.given,
        )
        machine = self.failures.present.sandbox.machine()
        if is_table_goal(self.prolog.rules, goal):
            return table_step(self.prolog.rules, goal, holds=False)
        node = ProofNode(False, "builtin", goal)
        is_match = key in (("=", 2), ("is", 2)) or machine.is_users(key)
        if given and given.obstructed and is_match and not self.prolog.has_clauses(machine, key):
            node.kind, node.note = "constraint", under(given, "ruled out by")
        elif is_plumbing(step):
            rest, wanted = map(spell, args)
            node.kind, node.label = "test", f"the input left is {rest}, needs {wanted}"
        elif is_test(key, self.prolog.rules):
            node.kind = "test"
            node.label, node.note = self.prolog.test_words(step, "fails")
        elif key in NEGATIONS and not machine.is_users(key):
            node.kind, node.note, node.goal = "blocked", "blocked", Struct("not", args)
            node.label = f"not {self.prolog.goal_words(args[0])}"
            node.parts = (self.prolog.prove(args[0], given) or []) if step.can_repeat else []
        elif key == ("forall", 2) and step.can_repeat:
            self._counterexample(node, given)
        elif key in _DISJUNCTIONS and step.can_repeat and self._nesting < _NESTED_DISJUNCTIONS:
            self._every_side(node, step)
        elif key not in _DISJUNCTIONS and not machine.is_users(key):
            node.note = under(given) or goal_mismatch(goal)
            if key in COLLECTORS and step.can_repeat:
                self._other_result(node, given)
        elif not step.can_repeat:
            node.kind, node.note = "unfollowed", "not followed, as facts were changed on the way"
        elif key in _DISJUNCTIONS:
            node.kind, node.note = "unfollowed", "not followed further"
        elif key in self.prolog.rules.clauses and explain_bettered(
            self.failures.prover, key, args, node
        ):
            return node
        elif self.prolog.has_clauses(machine, key):
            # The same goal under other constraints fails for other reasons.
            constraints = [each for _, each in given.constraints] if given else []
            identity = Struct("given", (goal, *constraints)) if constraints else goal
            node = self.failures.later(identity, None, partial(self._explain_clauses, goal, given))
            node.goal = goal
        else:
            return self.failures.fact(key, args)
        return node

    def _every_side(self, node: ProofNode, step: Solved) -> None:
        # A goal that was built as the program ran has only its frozen form.
        pattern = step.pattern if type(step.pattern) is tuple else thaw(step.pattern)
        self._nesting += 1
        sides = [self.body(side, step.environment(), step.given) for side in _sides(pattern)]
        self._nesting -= 1
        node.kind, node.label = "either", "one of these"
        node.parts = [joined(side) for side in sorted(filter(None, sides), key=len, reverse=True)]

    def _other_result(self, node: ProofNode, given: Given | None) -> None:
        """Say what a `findall` or its kin gives instead, or why it finds nothing."""
        template, goal, _, *tail = arguments_of(node.goal)
        result = Variable("result#")
        free = Struct(key_of_cell(node.goal)[0], (template, goal, cast(Cell, result), *tail))
        names: ClauseBindings = {}
        if any(True for _ in _Probe(self.prolog).solve(thaw(free), names, given)):
            [found] = Freezer().cells([names[result]])
            self.prolog.collect(node, free, given)
            node.note = f"it gives {spell(found)}, {node.note}"
        else:
            node.kind, node.note = "aggregate", rows_note(0)
            node.parts = self.body(thaw(collected(free)), {}, given)

    def _counterexample(self, node: ProofNode, given: Given | None) -> None:
        condition, action = arguments_of(node.goal)
        refutation = Struct(",", (condition, Struct("\\+", (action,))))
        node.kind, node.note = "blocked", "a counterexample follows"
        node.parts = self.prolog.prove(refutation, given) or []

    def _explain_clauses(self, goal: Cell, given: Given | None, node: ProofNode) -> None:
        if self._effort > _EFFORT:
            return
        key, steps = key_of_cell(goal), self.budget.steps
        clauses = self.failures.present.sandbox.machine().clauses(key)
        attempts: list[Attempt] = []
        for place, clause in enumerate(clauses, 1):
            if not _may_match(goal, clause.head):
                continue
            probe = _Probe(self.prolog)
            try:
                next(probe.solve_by(goal, clause, given), None)
            except LimitError:
                raise
            except Error as error:
                attempts.append(
                    ((True, 0), ProofNode(False, "error", goal, [], error.message, clause.span))
                )
                continue
            self._effort += probe.effort
            if probe.is_head_refused:
                note = f"clause, whose head is {under(given, 'ruled out by')}"
                attempts.append(
                    ((True, 0), ProofNode(False, "constraint", goal, [], note, clause.span))
                )
            if probe.furthest:
                note = "clause"
                if probe.has_cut and place < len(clauses):
                    note += f", whose cut rules out {counted(len(clauses) - place, 'later one')}"
                parts = self._parts(probe.furthest)
                attempt = ProofNode(False, "clause", goal, parts, note, clause.span)
                attempt.rule, attempt.bindings = indicator(key), probe.furthest[0].bindings
                attempts.append(((not probe.has_cut, -len(parts)), attempt))
            if probe.has_cut:
                break
        self._effort += self.budget.steps - steps
        node.kind, node.note = "missing", "no clause matches"
        if not attempts and (types := mismatch((freeze(each.head), goal) for each in clauses)):
            node.note += f", as {types}"
        node.span = clauses[0].span if clauses and not attempts else None
        settle(node, attempts, "clause")


def _may_match(goal: Cell, head: Pattern) -> bool:
    """A quick look at the atomic arguments, which spares a search for most clauses that clash."""
    return not any(
        type(own) is not Variable and type(cell) in (str, int) and own != cell
        for cell, own in zip(arguments_of(goal), args_of(head), strict=True)
    )


def _may_cut(body: Pattern) -> bool:
    goals = [body]
    for goal in goals:
        if key_of(goal) in CONNECTIVES:
            goals += map(deref, args_of(goal))
    return any(type(goal) is str and goal == "!" for goal in goals)


def _sides(disjunction: Pattern) -> list[Pattern]:
    """An if-then-else at the end is one side."""
    sides, rest = [], disjunction
    while type(rest) is tuple and key_of(rest) in _DISJUNCTIONS:
        if type(rest[1]) is tuple and key_of(rest[1]) in (("->", 2), ("*->", 2)):
            break
        sides.append(rest[1])
        rest = rest[2]
    return [*sides, rest]
