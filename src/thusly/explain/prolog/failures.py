"""Why a Prolog goal fails: for each clause, the goal at which its body got furthest."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from thusly.core.cells import Cell, Struct, freeze, thaw
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Pattern, Term, Variable, indicator, instantiate, key_of
from thusly.explain.nodes import Bindings, ProofNode, arguments_of, joined, key_of_cell
from thusly.explain.phrasing import TESTS, counted, substitute
from thusly.explain.prolog.frozen import Freezer, Solved, as_term
from thusly.explain.prolog.proofs import COLLECTORS, ClauseProver, Recording, collected, is_plumbing
from thusly.explain.prolog.resolution import NEGATIONS, ClauseBindings, ResolvedGoal
from thusly.explain.why.provenance import rows_note
from thusly.explain.why_not.failures import Attempt, settle
from thusly.explain.why_not.lookalikes import goal_mismatch, mismatch
from thusly.prolog import Halted
from thusly.results.proof_terms import spell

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

    blames_every_side = True

    def __init__(self, prolog: ClauseProver) -> None:
        super().__init__(prolog, opens=lambda key: False)
        self.prolog = prolog
        self.furthest: list[Solved] = []
        self.effort = 0
        self._progress = (False, -1)

    def foregone(self, goal: Term, is_last: bool) -> bool | None:
        # If the last goal held, so would the body.
        return False if is_last and self.prolog.has_clauses(self.machine, key_of(goal)) else None

    def missed(self, step: ResolvedGoal) -> None:
        progress = (self.has_cut, len(self.steps))
        if progress > self._progress and not step.frame.trial:
            step.memento = self.sandbox.is_untouched(self.machine)
            held = [each for each in self.steps if each is not step]
            freezer = Freezer(step.frame.environment)
            self._progress, self.furthest = progress, freezer.steps([*held, step])
            self.effort += _STEPS_PER_PART * max(0, freezer.parts - _SMALL_GOAL)


class ClauseFailureExplainer:
    def __init__(self, failures: FailureExplainer) -> None:
        self.failures = failures
        self.prolog = failures.prover.prolog
        self.budget = self.prolog.budget
        self._effort = 0
        self._nesting = 0

    def answer(self, goal: Pattern, bindings: Bindings) -> ProofNode:
        """The proof of a question's first answer, or its failure."""
        given = {variable: thaw(cell) for variable, cell in bindings.items()}
        # The machine decides, as it is fast and reports mistakes just as `ask` does.
        machine = self.failures.present.sandbox.machine()
        try:
            answer = next(machine.solutions(instantiate(goal, dict(given)), self.budget), None)
        except Halted:
            raise Error("the goal calls `halt`, so it neither holds nor fails") from None
        if answer is None:
            whole, parts = substitute(goal, bindings), self.body(goal, given)
        else:
            whole = Freezer().cells([answer])[0]
            parts = self.prolog.first_solution(goal, given, whole) or self.prolog.prove(whole) or []
        if len(parts) == 1 and (answer is not None or key_of(goal) != (",", 2)):
            return parts[0]
        return ProofNode(answer is not None, "conjunction" if parts else "builtin", whole, parts)

    def body(self, body: Pattern, environment: ClauseBindings) -> list[ProofNode]:
        """What held of a body that fails, and the goal that did not."""
        probe = _Probe(self.prolog)
        next(probe.solve(body, environment), None)
        return self._parts(probe.furthest)

    def goal(self, goal: Cell) -> ProofNode:
        return joined(self.body(thaw(goal), {}) or [ProofNode(False, "builtin", goal)])

    def _parts(self, steps: list[Solved]) -> list[ProofNode]:
        if not steps:
            return []
        held = [step._replace(parent=None) for step in steps[:-1] if step.clause is None]
        return [*self.prolog.adopt(held), self._failure(steps[-1])]

    def _failure(self, step: Solved) -> ProofNode:
        goal, key = step.goal, key_of_cell(step.goal)
        machine = self.failures.present.sandbox.machine()
        draft = ProofNode(False, "builtin", goal)
        if is_plumbing(step):
            rest, wanted = map(spell, goal.args)
            draft.kind, draft.label = "test", f"the input left is {rest}, needs {wanted}"
        elif key in TESTS:
            draft.kind = "test"
            draft.label, draft.note = self.prolog.test_words(step, "fails")
        elif key in NEGATIONS:
            draft.kind, draft.note, draft.goal = "blocked", "blocked", Struct("not", goal.args)
            draft.label = f"not {self.prolog.goal_words(goal.args[0])}"
            draft.parts = (step.memento and self.prolog.prove(goal.args[0])) or []
        elif key == ("forall", 2) and step.memento:
            self._counterexample(draft)
        elif key in _DISJUNCTIONS and step.memento and self._nesting < _NESTED_DISJUNCTIONS:
            self._every_side(draft, step)
        elif key not in _DISJUNCTIONS and not machine.is_users(key):
            draft.note = goal_mismatch(goal)
            if key in COLLECTORS and step.memento:
                self._other_result(draft)
        elif not step.memento:
            draft.kind, draft.note = "unfollowed", "not followed, as facts were changed on the way"
        elif key in _DISJUNCTIONS:
            draft.kind, draft.note = "unfollowed", "not followed further"
        elif self.prolog.has_clauses(machine, key):
            return self.failures.later(goal, None, partial(self._blame_clauses, goal))
        else:
            return self.failures.fact(key, arguments_of(goal))
        return draft

    def _every_side(self, draft: ProofNode, step: Solved) -> None:
        # A goal that was built as the program ran has only its frozen form.
        pattern = step.pattern if type(step.pattern) is tuple else thaw(step.pattern)
        self._nesting += 1
        sides = [self.body(side, step.environment()) for side in _sides(pattern)]
        self._nesting -= 1
        draft.kind, draft.label = "either", "one of these"
        draft.parts = [joined(side) for side in sorted(filter(None, sides), key=len, reverse=True)]

    def _other_result(self, draft: ProofNode) -> None:
        """Say what a `findall` or its kin gives instead, or why it finds nothing."""
        name, (template, goal, _, *tail) = draft.goal.functor, draft.goal.args
        free = Struct(name, (template, goal, Variable("result#"), *tail))
        machine = self.failures.present.sandbox.machine()
        if (found := next(machine.solutions(as_term(free), self.budget), None)) is None:
            draft.kind, draft.note = "aggregate", rows_note(0)
            draft.parts = self.body(thaw(collected(free)), {})
        else:
            self.prolog.collect(draft, free)
            draft.note = f"it gives {spell(Freezer().cells([found[3]])[0])}, {draft.note}"

    def _counterexample(self, draft: ProofNode) -> None:
        condition, action = draft.goal.args
        refutation = Struct(",", (condition, Struct("\\+", (action,))))
        draft.kind, draft.note = "blocked", "a counterexample follows"
        draft.parts = self.prolog.prove(refutation) or []

    def _blame_clauses(self, goal: Cell, draft: ProofNode) -> None:
        if self._effort > _EFFORT:
            return
        key, steps = key_of_cell(goal), self.budget.steps
        clauses = self.failures.present.sandbox.machine().clauses(key)
        attempts: list[Attempt] = []
        for place, clause in enumerate(clauses, 1):
            probe = _Probe(self.prolog)
            try:
                next(probe.solve_by(as_term(goal), clause), None)
            except LimitError:
                raise
            except Error as error:
                attempts.append(
                    ((True, 0), ProofNode(False, "error", goal, [], error.message, clause.span))
                )
                continue
            self._effort += probe.effort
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
        draft.kind, draft.note = "missing", "no clause matches"
        if not attempts and (types := mismatch((freeze(each.head), goal) for each in clauses)):
            draft.note += f", as {types}"
        draft.span = clauses[0].span if clauses and not attempts else None
        settle(draft, attempts, "clause")


def _sides(disjunction: Pattern) -> list[Pattern]:
    """An if-then-else at the end is one side."""
    sides, rest = [], disjunction
    while type(rest) is tuple and key_of(rest) in _DISJUNCTIONS:
        if type(rest[1]) is tuple and key_of(rest[1]) in (("->", 2), ("*->", 2)):
            break
        sides.append(rest[1])
        rest = rest[2]
    return [*sides, rest]
