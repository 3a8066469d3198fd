"""A resolution on the machine that records which clauses gave each solution."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from thusly.core.budget import Budget
from thusly.core.cells import Cell, thaw
from thusly.core.terms import Key, Pattern, Term, Var, args_of, deref, instantiate, key_of
from thusly.explain.prolog.frozen import Freezer, Given, ResolvedGoal
from thusly.explain.sandbox import Sandbox
from thusly.prolog.constraints.attributes import Constrained
from thusly.prolog.constraints.residuals import residuals
from thusly.prolog.frames import ChoicePoint, Frame
from thusly.prolog.machine import Machine
from thusly.prolog.observation import Branch, ClauseBindings, GoalContext, Observer, SelectedGoal
from thusly.syntax.analysis.meta_predicates import ALL_SOLUTIONS, GOAL_ARGUMENTS, NEGATIONS
from thusly.syntax.model import Clause

# The built-ins whose goal follows their template. `aggregate/3` is a library's, and calls them.
COLLECTORS = {key for key in ALL_SOLUTIONS if GOAL_ARGUMENTS[key] == (1,)} - {("aggregate", 3)}
"""The all-solutions predicates whose rows an explanation lists. The second argument is the goal."""
INSTANTIATION_TESTS = {("var", 1), ("\\==", 2), ("attvar", 1)}
"""These are true of a variable, and would look false once a later goal had bound it."""


@dataclass(slots=True)
class _Start:
    """How things stood when a goal was called."""

    dice: Any
    objections: int
    constraints: int


class Recording(Observer):
    """A search whose `steps` are, at each solution, the goals that gave it, in order of call."""

    opens_catch = True

    def __init__(
        self, sandbox: Sandbox, budget: Budget, opens: Callable[[Machine, Key], bool]
    ) -> None:
        super().__init__(sandbox.machine(), budget)
        self.sandbox = sandbox
        self.steps: list[ResolvedGoal] = []
        self.has_cut = False
        """Whether the outermost clause, or the question itself, has run a cut."""
        self._opens = opens
        self._outermost: ResolvedGoal | None = None

    def solve(
        self, goal: Pattern, environment: ClauseBindings, given: Given | None = None
    ) -> Iterator[None]:
        context = GoalContext(None, environment)
        return self._run(lambda then: self.goals(then, goal, context), environment, given)

    def solve_by(self, goal: Cell, clause: Clause, given: Given | None = None) -> Iterator[None]:
        """The solutions that one clause gives."""
        environment: ClauseBindings = {}
        term = instantiate(thaw(goal), environment)

        def start(then: Frame) -> Frame | None:
            call = SelectedGoal(term, GoalContext(None, None), then, term)
            frame = self.enter(call, clause, len(self.machine.choices))
            self._outermost = self.steps[0] if self.steps else None
            return frame

        return self._run(start, environment, given)

    def _run(
        self, start: Callable[[Frame], Frame | None], names: ClauseBindings, given: Given | None
    ) -> Iterator[None]:
        if given is None:
            return self.run(start, None)
        self.sandbox.dice.setstate(given.dice)
        goals = [(kind, instantiate(thaw(goal), names)) for kind, goal in given.constraints]
        return self.run(start, Constrained("true", goals))

    def opens(self, key: Key) -> bool:
        return self._opens(self.machine, key)

    def selected(self, call: SelectedGoal) -> bool | None:
        store = self.machine.search.attributes
        counts = (store.objections, store.count(call.goal)) if store else (0, 0)
        call.note = _Start(self.sandbox.dice.getstate(), *counts)
        return None

    def entered(
        self, call: SelectedGoal, clause: Clause, environment: ClauseBindings
    ) -> ResolvedGoal:
        step = ResolvedGoal(call.goal, call.pattern, call.context)
        step.clause, step.environment = clause, environment
        return self._record(step)

    def took(self, call: SelectedGoal, branch: Branch) -> Any:
        if branch == "else":
            test = args_of(call.pattern)[0]
            condition = deref(test if key_of(call.pattern)[0] == "ignore" else deref(test)[1])
            self._record_absence(call, call.context.term(condition), condition)
        elif key_of(call.goal) == ("catch", 3):
            return self._record(ResolvedGoal(call.goal, call.pattern, call.context))
        return call.context.parent

    def cutting(self, call: SelectedGoal, choices: Sequence[ChoicePoint]) -> None:
        if call.pattern == "!" and not call.context.local:
            self.has_cut |= call.context.parent is self._outermost

    def exited(self, call: SelectedGoal) -> None:
        key, store = key_of(call.goal), self.machine.search.attributes
        if key in NEGATIONS and not self.machine.is_users(key):
            self._record_absence(call, deref(args_of(call.goal)[0]), call.pattern[1])
            return
        step = ResolvedGoal(call.goal, call.pattern, call.context)
        # What a goal found cannot be found again once the program has changed its own facts.
        step.can_repeat = self.sandbox.is_untouched(self.machine)
        step.constrains = store is not None and store.count(call.goal) > call.note.constraints
        if key in COLLECTORS or (key in INSTANTIATION_TESTS and _has_unbound_argument(call.goal)):
            self.take_snapshot(step, call, Freezer(call.context.environment))
        self._record(step)

    def _record_absence(self, call: SelectedGoal, goal: Term, pattern: Pattern) -> None:
        step = ResolvedGoal(goal, pattern, call.context, negated=True)
        if _has_unbound_argument(goal) or self.objections() > call.note.objections:
            self.take_snapshot(step, call, Freezer(call.context.environment))
        self._record(step)

    def objections(self) -> int:
        store = self.machine.search.attributes
        return 0 if store is None else store.objections

    def take_snapshot(self, step: ResolvedGoal, call: SelectedGoal, freezer: Freezer) -> None:
        """Keep the goal as it is now, with all that it takes to run it again."""
        pending = residuals(self.machine.search.attributes, step.goal)
        step.snapshot, *goals = freezer.cells([step.goal, *[each.goal for each in pending]])
        constraints = tuple(zip([each.kind for each in pending], goals, strict=True))
        step.given = Given(constraints, call.note.dice, self.objections() > call.note.objections)

    def _record(self, step: ResolvedGoal) -> ResolvedGoal:
        self.steps.append(step)
        self.machine.on_backtrack(self.steps.pop)
        return step


def _has_unbound_argument(goal: Term) -> bool:
    return any(type(deref(arg)) is Var for arg in args_of(goal))
