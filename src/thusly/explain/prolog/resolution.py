"""Prolog's resolution, replayed step by step to record which clauses gave an answer.

Only control constructs and the user's clauses are interpreted here. Every other goal goes to the
real machine, which keeps no record and is far faster.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from thusly.core.budget import Budget
from thusly.core.ordering import compare
from thusly.core.terms import (
    NIL,
    Key,
    Pattern,
    Term,
    Var,
    Variable,
    deref,
    instantiate,
    key_of,
    make_list,
    split_list,
)
from thusly.explain.phrasing import TESTS
from thusly.prolog.machine import Machine
from thusly.syntax.model import Clause

ClauseBindings: TypeAlias = dict[Variable, Term]


@dataclass(slots=True, eq=False)
class ResolvedGoal:
    """A goal that succeeded: by `clause`, by the machine or, if `negated`, by having no answer."""

    goal: Term
    pattern: Pattern
    frame: GoalContext
    negated: bool = False
    clause: Clause | None = None
    environment: ClauseBindings | None = None
    """That of the clause."""
    memento: Any = None
    """What `Resolution.remember` kept at the time of the call."""


class GoalContext(NamedTuple):
    """Where goals stand: under which step, with which variables, and how far a cut reaches.

    A `trial`, such as the condition of an if-then-else, can fail without the clause failing.
    """

    parent: ResolvedGoal | None
    environment: ClauseBindings | None
    barrier: int
    trial: bool = False


class _Commit(NamedTuple):
    """The end of a condition: drop the choices from `height` up or, if `soft`, just that one."""

    height: int
    soft: bool = False


class _Refuted(NamedTuple):
    condition: Pattern


_Goals: TypeAlias = tuple[Any, GoalContext, Any] | None
"""What remains to do: a goal, its frame and the rest."""

_CONTROL = {(",", 2), (";", 2), ("|", 2), ("->", 2), ("*->", 2), ("once", 1), ("ignore", 1)}
NEGATIONS = {("\\+", 1), ("not", 1)}
_FAILED: _Goals = (None, GoalContext(None, None, 0), None)
_BATCH = 256


class MetaInterpreter:
    """A search whose `steps` are, at each solution, the goals that gave it, in order of call.

    Subclasses choose which goals to open, and may watch for those that fail.
    """

    blames_every_side = False
    """Whether `missed` is told of a whole disjunction, and not of the goals inside it."""

    def __init__(self, machine: Machine, budget: Budget, opens: Callable[[Key], bool]) -> None:
        self.machine = machine
        self.budget = budget
        self.opens = opens
        self.steps: list[ResolvedGoal] = []
        self.has_cut = False
        self._trail: list[Var] = []
        self._difs: list[tuple[int, ResolvedGoal]] = []
        self._choices: list[tuple[Iterator[_Goals], int, int]] = []

    def remember(self, step: ResolvedGoal) -> None:
        """Called when the machine has solved a goal, before later goals bind its variables."""

    def missed(self, step: ResolvedGoal) -> None:
        """Called when a goal has no solution at all, or a disjunction has none left."""

    def foregone(self, goal: Term, is_last: bool) -> bool | None:
        """Whether the goal holds, if that is known without running it."""
        return None

    def solve(self, goal: Pattern, environment: ClauseBindings | None) -> Iterator[None]:
        return self._run((goal, GoalContext(None, environment, 0), None))

    def solve_by(self, goal: Term, clause: Clause) -> Iterator[None]:
        """The solutions that one clause gives."""
        step = ResolvedGoal(goal, goal, GoalContext(None, None, 0))
        return self._run(self._enter(step, clause, 0, None))

    def _run(self, goals: _Goals) -> Iterator[None]:
        choices, unspent = self._choices, 0
        while True:
            while goals is _FAILED:
                if not choices:
                    self._undo(0)
                    return
                alternatives, mark, length = choices[-1]
                self._undo(mark)
                del self.steps[length:]
                while self._difs and self._difs[-1][0] >= length:
                    self._difs.pop()
                if (goals := next(alternatives, _FAILED)) is _FAILED:
                    choices.pop()
            if self._difs and self._breaks_dif():
                goals = _FAILED
                continue
            if goals is None:
                yield
                goals = _FAILED
                continue
            unspent += 1
            if unspent == _BATCH:
                self.budget.spend(unspent)
                unspent = 0
            goals = self._advance(*goals)

    def _breaks_dif(self) -> bool:
        """The machine sees one goal at a time, so it cannot keep a `dif` waiting for later ones."""
        for _, step in self._difs:
            if not compare(step.goal[1], step.goal[2]):
                self.missed(step)
                return True
        return False

    def _advance(self, goal: Any, frame: GoalContext, rest: _Goals) -> _Goals:
        kind = type(goal)
        if kind is _Commit:
            if goal.soft:
                _, mark, length = self._choices[goal.height]
                self._choices[goal.height] = iter(()), mark, length
            else:
                del self._choices[goal.height :]
            return rest
        if kind is _Refuted:
            condition = self._term(goal.condition, frame)
            self._record(ResolvedGoal(condition, goal.condition, frame, negated=True))
            return rest
        if kind is Variable or kind is Var:
            return self._call(self._term(goal, frame), (), frame, rest)
        key = key_of(goal)
        if key == ("true", 0):
            return rest
        if key == ("!", 0):
            self.has_cut |= frame.barrier == 0 and not frame.trial
            del self._choices[frame.barrier :]
            return rest
        if key in _CONTROL:
            return self._control(goal, frame, rest)
        term = self._term(goal, frame)
        if key[0] == "call" and key[1]:
            return self._call(term[1], term[2:], frame, rest)
        if key in (("phrase", 2), ("phrase", 3)) and self._is_users(deref(term[1]), 2):
            return self._call(term[1], (*term[2:], "[]")[:2], frame, rest)
        if key[0] == "maplist" and (calls := self._mapped(term)) is not None:
            return self._call(calls, (), frame, rest)
        return self._predicate(ResolvedGoal(term, goal, frame), key, rest)

    def _mapped(self, goal: Term) -> Term:
        """The calls that `maplist` makes of a user's predicate, or None if they are not known."""
        if key_of(goal)[1] < 2 or self.machine.is_users(key_of(goal)):
            return None
        closure, lists = deref(goal[1]), [split_list(each) for each in goal[2:]]
        lengths = {len(items) for items, tail in lists if type(tail) is str and tail == NIL}
        if len(lengths) != 1 or 0 in lengths or not self._is_users(closure, len(lists)):
            return None
        [length], mark = lengths, len(self._trail)
        columns = [[Var() for _ in range(length)] for _ in lists]
        if not self._unify(("", *map(make_list, columns)), ("", *goal[2:])):
            self._undo(mark)
            return None
        calls: Term = "true"
        for row in reversed(list(zip(*columns, strict=True))):
            calls = (",", ("call", closure, *row), calls)
        return calls

    def _is_users(self, closure: Term, extra: int) -> bool:
        return type(closure) in (str, tuple) and self.machine.is_users(
            (key_of(closure)[0], key_of(closure)[1] + extra)
        )

    def _term(self, pattern: Pattern, frame: GoalContext) -> Term:
        return pattern if frame.environment is None else instantiate(pattern, frame.environment)

    def _call(self, goal: Term, extra: Sequence[Term], frame: GoalContext, rest: _Goals) -> _Goals:
        goal = deref(goal)
        # One choice more than any clause's cut could mean, so that `has_cut` can tell them apart.
        self._choose(iter(()))
        inner = frame._replace(environment=None, barrier=len(self._choices))
        if type(goal) not in (str, tuple) or (extra and key_of(goal) == (":", 2)):
            term = ("call", goal, *extra)
            return self._predicate(ResolvedGoal(term, term, inner), key_of(term), rest)
        if extra:
            goal = (*goal, *extra) if type(goal) is tuple else (goal, *extra)
        return goal, inner, rest

    def _control(self, goal: Pattern, frame: GoalContext, rest: _Goals) -> _Goals:
        name, first = goal[0], deref(goal[1])
        if name == ",":
            return first, frame, (deref(goal[2]), frame, rest)
        if name == "once":
            height = len(self._choices)
            self._choose(iter(()))
            return first, frame._replace(barrier=height + 1), (_Commit(height), frame, rest)
        if name == "ignore":
            return self._conditional(("->", first, "true"), "true", frame, rest)
        if name in ("->", "*->"):
            # With no else, the condition's failure is the clause's.
            test = ("once", first) if name == "->" else first
            return test, frame, (deref(goal[2]), frame, rest)
        if type(first) is tuple and key_of(first) in (("->", 2), ("*->", 2)):
            return self._conditional(first, deref(goal[2]), frame, rest)
        if self.blames_every_side and not frame.trial and not _may_cut(goal):
            self._choose(self._exhausted(ResolvedGoal(self._term(goal, frame), goal, frame)))
            frame = frame._replace(trial=True)
        self._choose(iter([(deref(goal[2]), frame, rest)]))
        return first, frame, rest

    def _exhausted(self, disjunction: ResolvedGoal) -> Iterator[_Goals]:
        self.missed(disjunction)
        yield from ()

    def _conditional(
        self, test: Pattern, otherwise: Pattern, frame: GoalContext, rest: _Goals
    ) -> _Goals:
        name, condition, then = test
        height = len(self._choices)
        self._choose(iter([(_Refuted(deref(condition)), frame, (otherwise, frame, rest))]))
        after = _Commit(height, soft=name == "*->"), frame, (deref(then), frame, rest)
        return deref(condition), frame._replace(barrier=height + 1, trial=True), after

    def _choose(self, alternatives: Iterator[_Goals]) -> _Goals:
        self._choices.append((alternatives, len(self._trail), len(self.steps)))
        return _FAILED

    def _predicate(self, step: ResolvedGoal, key: Key, rest: _Goals) -> _Goals:
        holds: bool | None
        if key == ("=", 2):
            mark = len(self._trail)
            if holds := self._unify(step.goal[1], step.goal[2]):
                self.steps.append(step)
                return rest
            self._undo(mark)
        elif self.opens(key):
            return self._choose(self._by_clauses(step, self.machine.clauses(key), rest))
        elif key == ("dif", 2) and not self.machine.is_users(key):
            self._difs.append((len(self.steps), step))
            holds = True
        elif key in TESTS:
            answer = next(self.machine.solutions(step.goal, self.budget), None)
            holds = answer is not None and (key[0] != "is" or self._unify(answer[1], step.goal[1]))
        elif (holds := self.foregone(step.goal, rest is None)) is None:
            return self._choose(self._by_machine(step, rest))
        if holds:
            self._record(step)
            return rest
        self.missed(step)
        return _FAILED

    def _by_clauses(
        self, step: ResolvedGoal, clauses: Sequence[Clause], rest: _Goals
    ) -> Iterator[_Goals]:
        barrier, mark = len(self._choices) - 1, len(self._trail)
        for clause in clauses:
            if _may_match(step.goal, clause.head):
                goals = self._enter(
                    ResolvedGoal(step.goal, step.pattern, step.frame), clause, barrier, rest
                )
                if goals is _FAILED:
                    self._undo(mark)
                else:
                    yield goals

    def _enter(self, step: ResolvedGoal, clause: Clause, barrier: int, rest: _Goals) -> _Goals:
        step.clause, step.environment = clause, {}
        if not self._match(clause.head, step.goal, step.environment):
            return _FAILED
        self.steps.append(step)
        return clause.body, GoalContext(step, step.environment, barrier, step.frame.trial), rest

    def _by_machine(self, step: ResolvedGoal, rest: _Goals) -> Iterator[_Goals]:
        goal, solved = step.goal, False
        for answer in self.machine.solutions(goal, self.budget):
            solved = self._unify(answer, goal)
            if key_of(goal) in NEGATIONS:
                self._record(
                    ResolvedGoal(deref(goal[1]), step.pattern[1], step.frame, negated=True)
                )
            else:
                self._record(ResolvedGoal(goal, step.pattern, step.frame))
            yield rest
        if not solved:
            self.missed(step)

    def _record(self, step: ResolvedGoal) -> None:
        self.remember(step)
        self.steps.append(step)

    def _match(self, head: Pattern, goal: Term, environment: ClauseBindings) -> bool:
        """Unify a clause's head with a goal, without copying what only takes values from it."""
        pairs = [(head, goal)]
        while pairs:
            pattern, term = pairs.pop()
            if type(pattern) is Variable and pattern not in environment:
                environment[pattern] = term
            elif type(pattern) is tuple and type(term := deref(term)) is tuple:
                if len(pattern) != len(term) or pattern[0] != term[0]:
                    return False
                pairs += zip(pattern[:0:-1], term[:0:-1], strict=True)
            elif not self._unify(instantiate(pattern, environment), term):
                return False
        return True

    def _unify(self, left: Term, right: Term) -> bool:
        pairs = [(left, right)]
        while pairs:
            left, right = map(deref, pairs.pop())
            if left is right:
                continue
            if type(left) is not Var and type(right) is Var:
                left, right = right, left
            if type(left) is Var:
                left.ref = right
                self._trail.append(left)
            elif type(left) is not tuple or type(right) is not tuple:
                if type(left) is not type(right) or left != right:
                    return False
            elif len(left) != len(right) or left[0] != right[0]:
                return False
            else:
                self.budget.spend(0)  # Terms that contain themselves would never end.
                pairs += zip(left[1:], right[1:], strict=True)
        return True

    def _undo(self, mark: int) -> None:
        trail = self._trail
        while len(trail) > mark:
            trail.pop().ref = None


def _may_cut(body: Pattern) -> bool:
    goals = [body]
    for goal in goals:
        if type(goal) is tuple and key_of(goal) in _CONTROL:
            goals += map(deref, goal[1:])
    return any(type(goal) is str and goal == "!" for goal in goals)


def _may_match(goal: Term, head: Pattern) -> bool:
    """A quick look at the first argument, to pass over most clauses that do not match."""
    if type(goal) is not tuple or type(head[1]) is Variable or type(first := deref(goal[1])) is Var:
        return True
    if type(first) is tuple:
        return type(head[1]) is tuple and head[1][0] == first[0]
    return type(head[1]) is not tuple and bool(head[1] == first)
