"""`call_with_depth_limit/3` and `call_with_inference_limit/3`.

Compiled code keeps neither a depth nor an exact count of calls, so the clauses are interpreted.
"""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING

from thusly.core.terms import Boxed, Key, Term, Var, args_of, deref, fold, key_of
from thusly.core.thrown import PrologError, type_error
from thusly.prolog.control import call, catch, interpret
from thusly.prolog.dynamic import each_clause
from thusly.prolog.frames import Frame
from thusly.prolog.goals import (
    LIBRARY_MODULES,
    as_body,
    callable_of,
    inner_goals,
    is_connective,
    qualified,
    with_arguments,
    with_inner_goals,
)
from thusly.prolog.protocol import Registry, in_library

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine
    from thusly.prolog.predicates import Predicate

table = Registry()

# SWI-Prolog compiles these into the clause, so they are no deeper than it.
_INLINE = frozenset({("!", 0), ("true", 0), ("fail", 0), ("=", 2)})
_EXCEEDED = "inference_limit_exceeded"


class _Gauge:
    """The state of one call under a depth limit.

    `deepest` is the depth that has been tried since the last solution.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.deepest = 1
        self.library: dict[Key, Predicate | None] = {}

    def admits(self, depth: int) -> bool:
        """Note a call at this depth, and say whether it may go ahead."""
        self.deepest = max(self.deepest, depth)
        return depth <= self.limit

    def after(self, then: Frame) -> Frame:
        """The continuation of a call whose clauses cannot be watched."""
        return then

    def watching(self, body: Term, depth: int) -> Term:
        """The body, in which each goal is called at this depth."""

        def leaf(goal: Term) -> Term:
            return goal if key_of(goal) in _INLINE else ("$at_depth", goal, depth, gauge)

        gauge = Boxed((_Gauge, self))
        watched: Term = fold(body, inner_goals, leaf, with_inner_goals)
        return watched


class _Meter(_Gauge):
    """The state of one call under an inference limit, which each solution may use up anew."""

    calls = 0

    def admits(self, depth: int) -> bool:
        self.calls += 1
        if self.calls > self.limit:
            raise PrologError(_EXCEEDED)
        return True

    def after(self, then: Frame) -> Frame:
        return (_count_solution, then, self, count())


def _count_solution(frame: Frame) -> Frame:
    """Each solution of a built-in after its first is an inference, or `repeat` would be free."""
    then: Frame = frame[1]
    if next(frame[3]):
        frame[2].admits(0)
    return then


@table.control("call_with_inference_limit")
def call_with_inference_limit(
    m: Machine, then: Frame, goal: Term, limit: Term, result: Term
) -> Frame:
    from thusly.prolog.builtins.arguments import integer_of

    meter, outcome = _Meter(integer_of(limit)), Var()
    callable_of(goal)
    ended = (_ended, then, m, meter, outcome, result, len(m.choices))
    stopped = in_library(("=", outcome, _EXCEEDED))
    return catch(m, ended, meter.watching(as_body(goal), 1), _EXCEEDED, stopped)


def _ended(frame: Frame) -> Frame | None:
    _, then, m, meter, outcome, result, height = frame
    meter.calls = 0
    return (
        then
        if m.unify(result, outcome.ref or ("true" if len(m.choices) > height else "!"))
        else None
    )


@table.control("call_with_depth_limit")
def call_with_depth_limit(m: Machine, then: Frame, goal: Term, limit: Term, result: Term) -> Frame:
    from thusly.prolog.builtins.arguments import integer_of

    gauge = _Gauge(integer_of(limit))
    callable_of(goal)
    m.choices.append((len(m.trail), (_exhausted, then, m, gauge, result), 0))
    solved = (_solved, then, m, gauge, result, len(m.choices))
    return call(m, solved, gauge.watching(as_body(goal), 1 + is_connective(goal)))


def _solved(frame: Frame) -> Frame | None:
    _, then, m, gauge, result, height = frame
    deepest, gauge.deepest = gauge.deepest, 1
    if len(m.choices) == height:
        m.choices.pop()
    return then if m.unify(result, deepest) else None


def _exhausted(frame: Frame) -> Frame | None:
    _, then, m, gauge, result = frame
    return then if gauge.deepest > gauge.limit and m.unify(result, "depth_limit_exceeded") else None


@table.control("$at_depth")
def at_depth(m: Machine, then: Frame, goal: Term, depth: Term, boxed: Term) -> Frame | None:
    if type(boxed) is not Boxed or boxed[0] is not _Gauge or type(depth) is not int:
        raise type_error("depth_gauge", boxed)
    gauge, bare = boxed[1], callable_of(goal)
    key = key_of(bare)
    module = deref(args_of(goal)[0]) if key_of(goal) == (":", 2) else None
    in_library = type(module) is str and module in LIBRARY_MODULES
    if is_connective(bare) or key in _INLINE:
        body = as_body(bare)
        return call(
            m,
            then,
            gauge.watching(qualified(body) if in_library and is_connective(bare) else body, depth),
        )
    if inner_goals(bare) and (in_library or not m.is_users(key)):
        return call(m, then, gauge.watching(bare, depth))
    if key[0] == "call" and key[1]:
        goal = with_arguments(args_of(bare)[0], args_of(bare)[1:])
        return (m.system_entries["$at_depth", 3], then, goal, depth, boxed)
    if not gauge.admits(depth):
        return None
    predicate = None if in_library else m.database.find(key)
    if predicate is None:
        builtin = m.code.builtin(key)
        if builtin and builtin.kind == "rewriting":
            args = map(deref, args_of(bare))
            return call(m, then, gauge.watching(as_body(builtin.function(m, *args)), depth + 1))
        if not builtin and (in_library or (m.code.shadows(key) and key[0] not in m.functions)):
            if key not in gauge.library:
                gauge.library[key] = m.linker.system_predicate(key)
            predicate = gauge.library[key]
    rules = m.code.rules
    if predicate is None or any(
        key in each for each in (m.database.tabled, rules.definitions, rules.uncertain)
    ):
        return call(m, gauge.after(then), goal)
    if m.reader is not None:
        predicate.note_reader(m.reader)
    body = Var()
    enter = (_enter, then, m, gauge, body, depth + 1, len(m.choices))
    return each_clause(m, enter, predicate, bare, body, remove=False)


def _enter(frame: Frame) -> Frame:
    _, then, m, gauge, body, depth, height = frame
    return (interpret, then, m, gauge.watching(deref(body), depth), height, None)
