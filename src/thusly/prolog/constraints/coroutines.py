"""Coroutining: `freeze/2` and `when/2` delay a goal until its variables are bound enough."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from thusly.core.terms import CONS, NIL, Boxed, Term, Var, args_of, deref, fold, key_of
from thusly.core.thrown import domain_error, instantiation_error, type_error
from thusly.prolog.constraints.attributes import AttributeKind, Attributes, Chain, oldest_first
from thusly.prolog.constraints.residuals import shown_goals
from thusly.prolog.control import call
from thusly.prolog.frames import Frame
from thusly.prolog.goals import conjunction
from thusly.prolog.protocol import Registry
from thusly.prolog.unification import bindings_to_unify

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()


class _Freeze(AttributeKind):
    """A variable's value is the chain of the goals that wait for it."""

    def bound(self, store: Attributes, variable: Var, value: Chain, other: Term) -> bool:
        for goal in oldest_first(value):
            if type(other) is Var:
                self.post(store, ("freeze", other, goal))
            else:
                store.wake(goal)
        return True

    def residual_goals(
        self, store: Attributes, variable: Var, value: Chain, seen: set[Any]
    ) -> list[Term]:
        return [("freeze", variable, goal) for goal in oldest_first(value)]

    def post(self, store: Attributes, goal: Any) -> bool:
        store.m.linker.allow_waking()
        store.put(goal[1], self, (goal[2], store.get(goal[1], self)))
        return True


_FREEZE = _Freeze()


@table.control("$freeze")
def freeze(m: Machine, then: Frame, variable: Term, goal: Term) -> Frame:
    if type(variable) is not Var:
        return call(m, then, goal)
    _FREEZE.post(m.attributes, ("freeze", variable, goal))
    return m.waking(then)


@table.deterministic("$frozen")
def frozen(m: Machine, term: Term, goal: Term) -> bool:
    return m.unify(goal, conjunction(shown_goals(m, term)))


class _Suspension:
    """One call of `when`. `rest` is what is left of its condition, and None once it is woken."""

    __slots__ = ("condition", "goal", "rest")

    def __init__(self, condition: Term, goal: Term, rest: Term) -> None:
        self.condition = condition
        self.goal = goal
        self.rest: Term | None = rest


class _When(AttributeKind):
    """A variable's value is the chain of the suspensions that look again when it is bound."""

    def bound(self, store: Attributes, variable: Var, value: Chain, other: Term) -> bool:
        for each in oldest_first(value):
            if each.rest is not None:
                # The condition is looked at once the whole unification is done.
                store.wake(("$when_again", Boxed((_Suspension, each)), each.rest))
                store.assign(each, "rest", None)
        return True

    def residual_goals(
        self, store: Attributes, variable: Var, value: Chain, seen: set[Any]
    ) -> Iterator[Term]:
        for each in oldest_first(value):
            if each.rest is not None and each not in seen:
                seen.add(each)
                yield ("when", each.condition, each.goal)

    def post(self, store: Attributes, goal: Any) -> bool:
        if not self.suspend(store, goal[1], goal[2], goal[1]):
            store.wake(goal[2])
        return True

    def suspend(self, store: Attributes, condition: Term, goal: Term, rest: Term) -> bool:
        """Make the goal wait for the rest of its condition, and say whether it has to."""
        store.m.linker.allow_waking()
        unmet = fold(rest, _operands, _unmet_test, _unmet_connective)
        if unmet is None:
            return False
        suspension = _Suspension(condition, goal, unmet[0])
        for variable in dict.fromkeys(unmet[1]):
            store.put(variable, self, (suspension, store.get(variable, self)))
        return True


_WHEN = _When()

_Unmet = tuple[Term, list[Var]] | None
"""What is left of a condition, and variables of which one must be bound first. None if it holds."""


def _operands(condition: Term) -> tuple[Term, ...] | None:
    return args_of(condition) if key_of(condition) in ((",", 2), (";", 2)) else None


def _unmet_connective(condition: Term, parts: list[_Unmet]) -> _Unmet:
    name, (left, right) = key_of(condition)[0], parts
    if left is None or right is None:
        return left or right if name == "," else None
    return (name, left[0], right[0]), left[1] if name == "," else left[1] + right[1]


def _unmet_test(condition: Term) -> _Unmet:
    key, args = key_of(condition), [*map(deref, args_of(condition))]
    if key == ("nonvar", 1):
        return (condition, [args[0]]) if type(args[0]) is Var else None
    if key == ("ground", 1):
        return _not_yet_ground(args[0])
    if key == ("?=", 2):
        bindings = bindings_to_unify(*args) or ()
        waited = [term for binding in bindings for term in binding if type(term) is Var]
        return (condition, waited) if waited else None
    if type(condition) is Var:
        raise instantiation_error()
    hint = "Use nonvar(X), ground(X) and ?=(X, Y), joined by `,` and `;`."
    raise domain_error("when_condition", condition, hint)


def _not_yet_ground(term: Term) -> _Unmet:
    """The parts from the first variable on are kept, so that no part is walked twice."""
    waiting: Any = (CONS, term, NIL)
    seen: dict[int, Term] = {}
    while waiting != NIL:
        part = deref(waiting[1])
        if type(part) is Var:
            return ("ground", waiting), [part]
        waiting = waiting[2]
        if type(part) is tuple and id(part) not in seen:
            seen[id(part)] = part
            for arg in part[:0:-1]:
                if type(arg) is tuple or type(arg) is Var:
                    waiting = (CONS, arg, waiting)
    return None


@table.control("$when")
def when(m: Machine, then: Frame, condition: Term, goal: Term) -> Frame:
    _WHEN.post(m.attributes, ("when", condition, goal))
    return m.waking(then)


@table.deterministic("$when_again")
def when_again(m: Machine, boxed: Term, rest: Term) -> bool:
    if type(boxed) is not Boxed or boxed[0] is not _Suspension:
        raise type_error("suspension", boxed)
    if not _WHEN.suspend(m.attributes, boxed[1].condition, boxed[1].goal, rest):
        m.attributes.wake(boxed[1].goal)
    return True
