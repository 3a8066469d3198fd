"""Resolution that reports each step to an observer, for proofs and for resolution trees.

Compiled code keeps no record of which clause gave what. So the steps here take the user's clauses
apart goal by goal. They are frames like any others: the trail, the choice points, unification,
constraints, errors and the budget are the machine's own, and every other goal is simply called.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from thusly.core.budget import Budget
from thusly.core.terms import (
    NIL,
    Key,
    Pattern,
    Term,
    Var,
    Variable,
    args_of,
    deref,
    instantiate,
    key_of,
    make_list,
    split_list,
)
from thusly.prolog import control
from thusly.prolog.clause_index import ClauseEntry
from thusly.prolog.constraints.attributes import Constrained
from thusly.prolog.frames import FAILING, ChoicePoint, Frame
from thusly.prolog.goals import conjunction
from thusly.prolog.indexed_calls import next_match
from thusly.prolog.protocol import LIBRARY
from thusly.syntax.analysis.meta_predicates import CONNECTIVES, NEGATIONS
from thusly.syntax.model import Clause

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine
    from thusly.prolog.predicates import Predicate

ClauseBindings: TypeAlias = dict[Variable, Term]
Branch: TypeAlias = Literal["left", "right", "if", "else", "call", "recovery"]

_CONDITIONALS = (("->", 2), ("*->", 2))
_CONTROL = CONNECTIVES | {("once", 1), ("ignore", 1)}


class GoalContext(NamedTuple):
    """Where goals stand: under which `parent`, and with which values for their variables.

    Goals that were made as the program ran are terms, and have no `environment`. A cut goes back
    to `barrier`, or if that is None to where the goals begin; a `local` one is not the clause's.
    A `trial`, such as the condition of an if-then-else, can fail without the clause failing.
    """

    parent: Any
    environment: ClauseBindings | None
    barrier: int | None = None
    local: bool = False
    trial: bool = False
    woken: bool = False

    def term(self, pattern: Any) -> Term:
        term: Term = pattern if self.environment is None else instantiate(pattern, self.environment)
        return term

    def opaque(self, trial: bool = False) -> GoalContext:
        """The context of goals that keep their cuts to themselves."""
        return GoalContext(self.parent, self.environment, None, True, self.trial or trial)


@dataclass(slots=True, eq=False)
class SelectedGoal:
    """A goal that was selected. A control construct has only its `pattern`, and no `goal`."""

    pattern: Any
    context: GoalContext
    then: Frame
    goal: Term = "true"
    is_solved: bool = False
    note: Any = None
    """The observer's own."""


class Observer:
    """Runs goals on a machine. A subclass chooses which predicates to open, and takes notes."""

    watches_failure = False
    """Whether to tell `failed`, which takes a choice point for each goal."""
    opens_negation = False
    opens_catch = False

    def __init__(self, machine: Machine, budget: Budget) -> None:
        self.machine = machine
        self.budget = budget

    def opens(self, key: Key) -> bool:
        """Whether to go through this predicate's clauses, and not just call it."""
        return False

    def selected(self, call: SelectedGoal) -> bool | None:
        """A goal is about to run. True or False settles it without running it."""
        return None

    def entered(self, call: SelectedGoal, clause: Clause, environment: ClauseBindings) -> Any:
        """A clause's head has matched. What this gives is the `parent` of the body's goals."""

    def took(self, call: SelectedGoal, branch: Branch) -> Any:
        """A control construct goes into one of its parts. Gives the `parent` of that part."""
        return call.context.parent

    def exited(self, call: SelectedGoal) -> None:
        """A goal that was not opened has a solution."""

    def failed(self, call: SelectedGoal) -> None:
        """A goal that was not opened has no solution at all."""

    def cutting(self, call: SelectedGoal, choices: Sequence[ChoicePoint]) -> None:
        """A cut, or the end of a condition, is about to remove these choices."""

    def disjunction(self, call: SelectedGoal) -> GoalContext:
        """The context for both sides of a disjunction."""
        return call.context

    def run(
        self, start: Callable[[Frame], Frame | None], given: Constrained | None
    ) -> Iterator[None]:
        """The solutions of what `start` begins, with the `given` constraints in force."""
        m = self.machine

        def begin(frame: Frame) -> Frame | None:
            # The trail must be kept whole, as the observer's notes are undone by it.
            m.search.has_actions = True
            if given is not None and not given.post(m):
                return None
            first = (lambda frame: start(frame[1]), frame[1])
            return m.waking(first) if m.linker.waking else first

        return m.solve_from(begin, self.budget)

    def goals(self, then: Frame, pattern: Any, context: GoalContext) -> Frame:
        """The frame that runs these goals, and then goes on."""
        return (visit, then, self, pattern, context)

    def enter(self, call: SelectedGoal, clause: Clause, barrier: int) -> Frame | None:
        """Resolve a goal with one clause."""
        environment: ClauseBindings = {}
        if not _match(self.machine, clause.head, call.goal, environment):
            return None
        parent = self.entered(call, clause, environment)
        context = GoalContext(parent, environment, barrier, trial=call.context.trial)
        body = call.then if clause.body == "true" else self.goals(call.then, clause.body, context)
        return self._after_woken(body, context)

    def on_exhaustion(self, action: Callable[[], object]) -> None:
        """Call `action` when every choice made from now on has failed, unless a cut comes first."""
        self.machine.choices.append((len(self.machine.trail), (_act, None, action), 0))

    def _select(self, then: Frame, pattern: Any, context: GoalContext) -> Frame | None:
        m = self.machine
        if context.barrier is None:
            context = context._replace(barrier=len(m.choices))
        while type(pattern := deref(pattern)) is tuple and key_of(pattern) == (",", 2):
            then, pattern = self.goals(then, pattern[2], context), pattern[1]
        if type(pattern) is Variable or type(pattern) is Var:
            goal = deref(context.term(pattern))
            if type(goal) is not Var:
                return self.goals(then, goal, context.opaque()._replace(environment=None))
            pattern, context = ("call", goal), context._replace(environment=None)
        key = key_of(pattern)
        if key == ("true", 0):
            return then
        call = SelectedGoal(pattern, context, then)
        is_control = key in _CONTROL or (self.opens_negation and key in NEGATIONS)
        if key == ("!", 0) or (is_control and not m.is_users(key)):
            self.selected(call)
            return self._control(call, key)
        call.goal = context.term(pattern)
        if (verdict := self.selected(call)) is not None:
            (self.exited if verdict else self.failed)(call)
            return then if verdict else None
        if self.opens(key) and (predicate := m.database.find(key)) is not None:
            return self._by_clauses(call, predicate)
        if not m.is_users(key):
            if key == ("catch", 3) and self.opens_catch:
                return self._catch(call)
            if (inner := _unfolded(m, call.goal)) is not None:
                return self._part(call, "call", then, inner, _made(context))
        if self.watches_failure:
            m.choices.append((len(m.trail), (leave_failed, None, self, call), 0))
        return (control.start_call, (_exit, then, self, call, len(m.choices)), m, call.goal)

    def _part(
        self, call: SelectedGoal, branch: Branch, then: Frame, pattern: Any, context: GoalContext
    ) -> Frame:
        return (take_branch, then, self, call, branch, pattern, context)

    def _control(self, call: SelectedGoal, key: Key) -> Frame:
        m, then, context = self.machine, call.then, call.context
        args, height = [*map(deref, args_of(call.pattern))], len(m.choices)
        if key == ("!", 0):
            return (end_condition, then, self, call, context.barrier, False)
        if key in _CONDITIONALS or key == ("once", 1):
            # With no else, the condition's failure is the clause's.
            then = self.goals(then, args[1], context) if args[1:] else then
            if key[0] != "*->":
                then = (end_condition, then, self, call, height, False)
            return self._part(call, "if", then, args[0], context.opaque())
        if key == ("ignore", 1):
            args = [("->", args[0], "true"), "true"]
        elif key in NEGATIONS:
            args = [("->", args[0], "fail"), "true"]
        if key_of(args[0]) not in _CONDITIONALS:
            context = self.disjunction(call)
            m.choices.append((len(m.trail), self._part(call, "right", then, args[1], context), 0))
            return self._part(call, "left", then, args[0], context)
        name, (condition, action) = key_of(args[0])[0], args_of(args[0])
        m.choices.append((len(m.trail), self._part(call, "else", then, args[1], context), 0))
        then = (end_condition, self.goals(then, action, context), self, call, height, name == "*->")
        return self._part(call, "if", then, condition, context.opaque(trial=True))

    def _catch(self, call: SelectedGoal) -> Frame:
        m, caught = self.machine, Var()
        goal, catcher, recovery = args_of(call.goal)
        height = len(m.choices)
        m.choices.append((len(m.trail), FAILING, 0))
        then = (_recover, call.then, self, call, caught, recovery)
        leave = (control.leave_catch, then, m, height, catcher, (":", LIBRARY, ("=", caught, NIL)))
        return self._part(call, "call", leave, goal, _made(call.context))

    def _by_clauses(self, call: SelectedGoal, predicate: Predicate) -> Frame | None:
        args = tuple(map(deref, args_of(call.goal)))
        candidates = predicate.candidates(args)
        entry = next_match(args, candidates)
        frame = (try_clause, call.then, self, call, predicate, args, candidates)
        return None if entry is None else try_clause(frame, entry)

    def _after_woken(self, then: Frame, context: GoalContext) -> Frame:
        """The frame that runs the goals that the last bindings woke, and then goes on."""
        m, woken = self.machine, self.machine.search.woken
        while woken:
            goal = woken.pop()
            if key_of(deref(goal))[0] == "$when_again":
                then = (control.start_call, (_take_woken, then, self, context), m, goal)
            else:
                then = self.goals(then, goal, _made(context)._replace(woken=True))
        return then


def _made(context: GoalContext) -> GoalContext:
    """The context of a goal that is a term, and that is run as by `call/1`."""
    return context.opaque()._replace(environment=None)


def visit(frame: Frame) -> Frame | None:
    observer: Observer = frame[2]
    return observer._select(frame[1], frame[3], frame[4])


def take_branch(frame: Frame) -> Frame:
    observer: Observer = frame[2]
    _, then, _, call, branch, pattern, context = frame
    return observer.goals(then, pattern, context._replace(parent=observer.took(call, branch)))


def try_clause(frame: Frame, entry: ClauseEntry) -> Frame | None:
    observer: Observer = frame[2]
    _, _, _, call, predicate, args, candidates = frame
    m = observer.machine
    barrier = len(m.choices)
    if (following := next_match(args, candidates)) is not None:
        m.choices.append((len(m.trail), frame, following))
    return observer.enter(call, predicate.clause_of(entry), barrier)


def end_condition(frame: Frame) -> Frame:
    then: Frame = frame[1]
    _, _, observer, call, height, is_soft = frame
    choices = observer.machine.choices
    observer.cutting(call, choices[height : height + 1] if is_soft else choices[height:])
    if is_soft:
        control.drop_choice(choices, height)
    else:
        del choices[height:]
    return then


def leave_failed(frame: Frame) -> None:
    _, _, observer, call = frame
    if not call.is_solved:
        observer.failed(call)


def _exit(frame: Frame) -> Frame:
    observer: Observer = frame[2]
    _, then, _, call, height = frame
    m = observer.machine
    woken = m.search.woken
    if woken and type(woken[0]) is tuple and woken[0][:2] == (":", LIBRARY):
        # The built-in deferred to this goal, so it has not succeeded yet.
        return (control.start_call, frame, m, woken.pop(0))
    if observer.watches_failure and len(m.choices) == height:
        m.choices.pop()
    observer.exited(call)
    call.is_solved = True
    return observer._after_woken(then, call.context)


def _take_woken(frame: Frame) -> Frame:
    observer: Observer = frame[2]
    return observer._after_woken(frame[1], frame[3])


control.TAKING_WOKEN.update((_exit, _take_woken))


def _recover(frame: Frame) -> Frame:
    observer: Observer = frame[2]
    then: Frame = frame[1]
    _, _, _, call, caught, recovery = frame
    if caught.ref is None:
        return then
    return observer._part(call, "recovery", then, recovery, _made(call.context))


def _act(frame: Frame) -> None:
    frame[2]()


def _match(m: Machine, head: Pattern, goal: Term, environment: ClauseBindings) -> bool:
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
        elif not m.unify(instantiate(pattern, environment), term):
            return False
    return True


def _unfolded(m: Machine, goal: Term) -> Term | None:
    """The goals that `call/N`, or `phrase` or `maplist` of a user's predicate, stands for."""
    (name, arity), args = key_of(goal), args_of(goal)
    if not arity or name not in ("call", "phrase", "maplist"):
        return None
    closure, extra = deref(args[0]), args[1:]
    if type(closure) is not str and type(closure) is not tuple:
        return None
    if name == "phrase" and arity in (2, 3):
        extra = (*extra, NIL)[:2]
    own, given = key_of(closure)[0], args_of(closure)
    if name == "call":
        return None if extra and own == ":" else (own, *given, *extra) if extra else closure
    if arity < 2 or not m.is_users((own, len(given) + len(extra))):
        return None
    if name == "phrase":
        return (own, *given, *extra)
    lists = [split_list(each) for each in extra]
    lengths = {len(items) for items, tail in lists if tail == NIL}
    if len(lengths) != 1 or 0 in lengths:
        return None
    [length], mark = lengths, m.mark()
    columns = [[Var() for _ in range(length)] for _ in lists]
    if not m.unify(("", *map(make_list, columns)), ("", *extra)) or m.search.woken:
        m.undo(mark)
        return None
    return conjunction([(own, *given, *row) for row in zip(*columns, strict=True)])
