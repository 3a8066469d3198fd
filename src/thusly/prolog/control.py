"""Control constructs, and the interpreter for goals that were not compiled.

Queries, meta-calls and clauses that were asserted lately run here: compiling would cost more.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from thusly.core.terms import NIL, Key, Term, Var, args_of, deref, key_of, split_list
from thusly.core.thrown import PrologError, instantiation_error, type_error
from thusly.prolog.constraints.attributes import Constrained
from thusly.prolog.frames import FAILING, Frame, Site, Step
from thusly.prolog.goals import (
    CONNECTIVES,
    LIBRARY_MODULES,
    as_body,
    callable_of,
    is_connective,
    qualified,
    with_arguments,
)
from thusly.prolog.protocol import Registry

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()

_INTERPRETED = CONNECTIVES | {":"}
TAKING_WOKEN: set[Step] = set()
"""The steps that run the queue of woken goals themselves, so that the machine leaves it to them."""


def interpret(frame: Frame) -> Frame | None:
    """Run a body. A cut in it goes back to `height`."""
    then: Frame = frame[1]
    _, _, m, goal, height, site = frame
    entries: Mapping[Key, Step] = m.entries
    while True:
        while type(goal) is Var:
            goal = goal.ref
        if type(goal) is str:
            if goal == "!":
                del m.choices[height:]
                return then
            step = entries[goal, 0]
            return step((step, then))
        name = goal[0]
        if len(goal) == 3:
            if name == ",":
                then = (interpret, then, m, goal[2], height, site)
                goal = goal[1]
                continue
            if name in CONNECTIVES:
                return _branch(m, then, goal, height, site)
            if name == ":":
                module, goal = deref(goal[1]), deref(goal[2])
                if type(module) is str and module in LIBRARY_MODULES:
                    if is_connective(goal):
                        goal = qualified(goal)
                    else:
                        entries = m.system_entries
                continue
        # Called from here, an error in a built-in is raised while `site` is at hand.
        step = entries[name, len(goal) - 1]
        return step((step, then, *goal[1:]))


def _branch(m: Machine, then: Frame, goal: Any, height: int, site: Site | None) -> Frame:
    choices = m.choices
    before = len(choices)
    has_else = goal[0] == ";" or goal[0] == "|"
    if has_else:
        choices.append((len(m.trail), (interpret, then, m, goal[2], height, site), 0))
        goal = deref(goal[1])
    if not is_connective(goal) or goal[0] not in ("->", "*->"):
        return (interpret, then, m, goal, height, site)
    then = (interpret, then, m, goal[2], height, site)
    if goal[0] == "->":
        then = (commit if has_else else cut, then, m, before)
    elif has_else:
        then = (soft_commit, then, m, before)
    return (interpret, then, m, goal[1], len(choices), site)


def cut(frame: Frame) -> Frame:
    del frame[2].choices[frame[3] :]
    then: Frame = frame[1]
    return then


def commit(frame: Frame) -> Frame:
    """A cut that also drops what would run if the goal before it had no solution."""
    del frame[2].choices[frame[3] :]
    then: Frame = frame[1]
    return then


def soft_commit(frame: Frame) -> Frame:
    drop_choice(frame[2].choices, frame[3])
    then: Frame = frame[1]
    return then


def drop_choice(choices: list[Any], height: int) -> None:
    """Take one choice away, and leave those above it."""
    if len(choices) == height + 1:
        choices.pop()
    elif len(choices) > height:
        choices[height] = (choices[height][0], FAILING, 0)


def refute(frame: Frame) -> None:
    del frame[2].choices[frame[3] :]


def call(m: Machine, then: Frame, goal: Term) -> Frame:
    """The frame that runs a goal as `call/1` does."""
    if type(goal) is Var:
        goal = deref(goal)
    if type(goal) is tuple and (len(goal) != 3 or goal[0] not in _INTERPRETED):
        return (m.entries[goal[0], len(goal) - 1], then) + goal[1:]  # noqa: RUF005 - it is faster.
    if type(goal) is str:
        return (m.entries[goal, 0], then)
    callable_of(goal)
    return (interpret, then, m, as_body(goal), len(m.choices), None)


def start_call(frame: Frame) -> Frame:
    """`call` as a step of its own, so that its errors are raised with its continuation."""
    return call(frame[2], frame[1], frame[3])


@table.control("call", arities=range(1, 13))
def call_with(m: Machine, then: Frame, closure: Term, *extra: Term) -> Frame:
    if not extra:
        return call(m, then, closure)
    if type(closure) is str:
        return (m.entries[closure, len(extra)], then, *extra)
    if type(closure) is tuple and closure[0] != ":":
        return (m.entries[closure[0], len(closure) + len(extra) - 1], then, *closure[1:], *extra)
    return call(m, then, with_arguments(closure, extra))


def _register_connective(name: str) -> None:
    @table.control(name)
    def connective(m: Machine, then: Frame, left: Term, right: Term) -> Frame:
        return call(m, then, (name, left, right))


for _name in _INTERPRETED:
    _register_connective(_name)


@table.control("^")
def exists(m: Machine, then: Frame, variables: Term, goal: Term) -> Frame:
    return call(m, then, goal)


@table.control("\\+", "not", "tnot")
def negate(m: Machine, then: Frame, goal: Term) -> Frame:
    height = len(m.choices)
    m.choices.append((len(m.trail), then, 0))
    return call(m, (refute, then, m, height), goal)


@table.control("once")
def once(m: Machine, then: Frame, goal: Term) -> Frame:
    return call(m, (cut, then, m, len(m.choices)), goal)


@table.control("ignore")
def ignore(m: Machine, then: Frame, goal: Term) -> Frame:
    height = len(m.choices)
    m.choices.append((len(m.trail), then, 0))
    return call(m, (commit, then, m, height), goal)


@table.control("forall")
def forall(m: Machine, then: Frame, condition: Term, action: Term) -> Frame:
    height = len(m.choices)
    m.choices.append((len(m.trail), then, 0))
    return call(m, (_check_action, (refute, then, m, height), m, action), condition)


def _check_action(frame: Frame) -> Frame:
    return negate(frame[2], frame[1], frame[3])


@table.control("findall", arities=(3, 4))
def findall(
    m: Machine, then: Frame, template: Term, goal: Term, result: Term, tail: Term = NIL
) -> Frame:
    if type(result) is not Var and m.flags.get("iso"):
        end = split_list(result)[1]
        if type(end) is not Var and end != NIL:
            raise type_error("list", result)
    found: list[Term] = []
    m.choices.append((len(m.trail), (_deliver, then, m, found, result, tail), 0))
    return call(m, (gather, then, found, template, m), goal)


def gather(frame: Frame) -> None:
    frame[2].append(frame[4].copy_solution(frame[3]))


def _deliver(frame: Frame) -> Frame | None:
    _, then, m, found, result, tail = frame
    return then if m.unify(result, m.list_copies(found, tail)) else None


@table.control("findnsols", arities=(4, 5))
def findnsols(
    m: Machine, then: Frame, size: Term, template: Term, goal: Term, result: Term, tail: Term = NIL
) -> Frame:
    from thusly.prolog.builtins.arguments import count_of

    size = count_of(size)
    found: list[Term] = []
    deliver = (_deliver, then, m, found, result, tail)
    if not size:
        return deliver
    template, goal = args_of(m.copy(("", template, goal)))
    m.choices.append((len(m.trail), deliver, 0))
    return call(m, (_gather_some, then, m, deliver, size, template, len(m.choices)), goal)


def _gather_some(frame: Frame) -> Frame | None:
    _, then, m, (*_, found, result, tail), size, template, height = frame
    found.append(m.copy_solution(template))
    if len(found) < size:
        return None
    chunk = found.copy()
    found.clear()
    if len(m.choices) == height:
        m.choices.pop()
    return (_deliver, then, m, chunk, result, tail)


@table.control("catch")
def catch(m: Machine, then: Frame, goal: Term, catcher: Term, recovery: Term) -> Frame:
    # The choice keeps the trail's mark. The catch is active while its frame is in the continuation.
    height = len(m.choices)
    m.choices.append((len(m.trail), FAILING, 0))
    return (start_call, (leave_catch, then, m, height, catcher, recovery), m, goal)


def leave_catch(frame: Frame) -> Frame:
    choices = frame[2].choices
    if len(choices) == frame[3] + 1:
        choices.pop()
    then: Frame = frame[1]
    return then


class ConstrainedBall(PrologError):
    """A thrown term with constraints on its variables, which the catcher gets too."""

    def __init__(self, copy: Constrained) -> None:
        super().__init__(copy.term)
        self.copy = copy

    def __reduce__(self) -> tuple[Any, ...]:
        return PrologError(self.term).__reduce__()


@table.deterministic("throw")
def throw(m: Machine, ball: Term) -> bool:
    if type(ball) is Var:
        raise instantiation_error()
    copy = m.copy_out(ball)
    raise ConstrainedBall(copy) if isinstance(copy, Constrained) else PrologError(copy)


@table.control("repeat")
def repeat(m: Machine, then: Frame) -> Frame:
    m.choices.append((len(m.trail), (m.system_entries["repeat", 0], then), 0))
    return then


def offer(
    m: Machine, then: Frame, args: Sequence[Term], rows: Iterator[Sequence[Term]]
) -> Frame | None:
    """Unify the arguments with each row in turn."""
    row = next(rows, None)
    return None if row is None else _take_row((_take_row, then, m, args, rows), row)


def _take_row(frame: Frame, row: Sequence[Term] = ()) -> Frame | None:
    then: Frame = frame[1]
    _, _, m, args, rows = frame
    following = next(rows, None)
    if following is not None:
        m.choices.append((len(m.trail), frame, following))
    for arg, value in zip(args, row, strict=False):
        if value is not None and not m.unify(arg, value):
            return None
    return then


def needs_all_solutions(frame: Frame) -> bool:
    """Whether this frame acts on the goal before it having no solution, or no more."""
    return frame[0] in (commit, soft_commit, refute, gather, _gather_some)


def goal_in(frame: Frame) -> Term:
    """The first goal that an `interpret` frame calls."""
    goal: Term = deref(frame[3])
    while type(goal) is tuple and key_of(goal) in ((",", 2), (":", 2)):
        goal = deref(goal[1] if goal[0] == "," else goal[2])
    return goal
