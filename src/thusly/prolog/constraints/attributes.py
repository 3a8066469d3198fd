"""Attributed variables: the one hook that runs when a constrained variable is bound.

A solver is an `AttributeKind`. Its built-ins `put` a value of their own on variables, through
`m.attributes`, and its `bound` is called as soon as one of those is bound. The attributes are kept
beside the variables and not in them, and a search looks them up only once it has made one. So a
program without constraints pays nothing.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from thusly.core.terms import Term, Var, args_of, deref, variables
from thusly.prolog.copying import copy_term
from thusly.prolog.frames import trail_hook
from thusly.prolog.unification import Binder

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine


class AttributeKind(ABC):
    """A constraint solver. It keeps no state of its own: all that is in the attributes' values."""

    @abstractmethod
    def bound(self, store: Attributes, variable: Var, value: Any, other: Term) -> bool:
        """Whether a variable whose attribute had this `value` may stay bound to `other`.

        `other` is dereferenced. If it is a variable, it has attributes too, perhaps of other
        kinds. This runs in the middle of a unification. It may bind variables with
        `store.m.unify`, which calls their hooks in turn, change attributes, `wake` goals and throw.
        """

    @abstractmethod
    def residual_goals(
        self, store: Attributes, variable: Var, value: Any, seen: set[Any]
    ) -> Iterable[Term]:
        """The goals that say what is pending on an unbound variable.

        A constraint on several variables adds itself to `seen`, so as to be given once.
        """

    @abstractmethod
    def post(self, store: Attributes, goal: Any) -> bool:
        """Impose a copy of one of the `residual_goals`, and say whether it can hold."""


Held: TypeAlias = Mapping[AttributeKind, Any]
"""One variable's attributes, oldest first. A change replaces the whole mapping."""


class Constrained(NamedTuple):
    """A copy of a term, and of its constraints, which are not in force until they are posted."""

    term: Term
    goals: list[tuple[AttributeKind, Term]]

    def renamed(self) -> Constrained:
        """Another copy, with variables of its own."""
        term, *goals = args_of(copy_term(("", self.term, *[goal for _, goal in self.goals])))
        return Constrained(
            term, [(old[0], new) for old, new in zip(self.goals, goals, strict=True)]
        )

    def post(self, m: Machine) -> bool:
        return all(kind.post(m.attributes, goal) for kind, goal in self.goals)


class _Assignment(tuple[Any, ...]):
    """The trail's record `(object, name, old, new)`. Like an `Action`, it poses as a variable."""

    __slots__ = ()

    @trail_hook
    def ref(self, value: bool | None) -> None:
        setattr(self[0], self[1], self[2] if value is None else self[3])


class _Replacement(tuple[Any, ...]):
    """The trail's record `(dictionary, key, old, new)`, in which None is no entry."""

    __slots__ = ()

    @trail_hook
    def ref(self, value: bool | None) -> None:
        if (entry := self[2] if value is None else self[3]) is None:
            self[0].pop(self[1], None)
        else:
            self[0][self[1]] = entry


class _Waking(tuple[Any, ...]):
    """The trail's record `(queue, length)`: undoing a binding forgets the goal that it woke."""

    __slots__ = ()

    @trail_hook
    def ref(self, value: bool | None) -> None:
        if value is None:
            del self[0][self[1] :]


class Attributes:
    """The attributes of one search's variables. Backtracking undoes every change made here.

    A nested search shares `held` with the search that started it. `objections` counts the
    bindings that were refused or woke a goal, so that an explanation can tell that one was.
    """

    __slots__ = ("_trail", "_woken", "held", "m", "objections")

    def __init__(
        self, m: Machine, trail: list[Any], woken: list[Term], held: dict[Var, Held]
    ) -> None:
        self.m = m
        self.held = held
        self.objections = 0
        self._trail = trail
        self._woken = woken

    def get(self, variable: Var, kind: AttributeKind) -> Any:
        """The value of an unbound variable's attribute, or None."""
        held = self.held.get(variable)
        return None if held is None else held.get(kind)

    def put(self, variable: Var, kind: AttributeKind, value: Any) -> None:
        """Give an unbound variable an attribute or, with None, take it away."""
        old = self.held.get(variable)
        if old is None:
            # A serial is given on first use, and tells which of two variables is the older.
            _ = variable.serial
        new = {**(old or {}), kind: value}
        if value is None:
            del new[kind]
        change = _Replacement((self.held, variable, old, new or None))
        self._trail.append(change)
        change.ref = True

    def is_constrained(self, variable: Var) -> bool:
        """Whether anything is still pending on an unbound variable."""
        return self.count(variable) > 0

    def count(self, term: Term) -> int:
        """How many constraints are pending on the term's own variables."""
        seen: set[Any] = set()
        return sum(
            len([*kind.residual_goals(self, variable, value, seen)])
            for variable in variables(term)
            for kind, value in self.held.get(variable, {}).items()
        )

    def assign(self, target: object, name: str, value: Any) -> None:
        """Set a field of any object, until execution backtracks to before now."""
        self._trail.append(_Assignment((target, name, getattr(target, name), value)))
        setattr(target, name, value)

    def wake(self, goal: Term) -> None:
        """Run a goal as soon as the present unification or built-in has succeeded.

        The attribute must come from a control built-in that went on by `m.waking(then)`.
        """
        self.objections += 1
        self._trail.append(_Waking((self._woken, len(self._woken))))
        self._woken.append(goal)

    def forget_bound(self) -> None:
        """Free the attributes of the trail's variables, whose bindings will never be undone."""
        for entry in self._trail:
            if type(entry) is Var:
                self.held.pop(entry, None)

    def binder(self) -> Binder:
        """The binder that calls the hooks."""
        held_by, remember = self.held.get, self._trail.append

        def refused(variable: Var) -> bool:
            held = held_by(variable)
            if held is None:
                remember(variable)
                return False
            other = deref(variable)
            if type(other) is Var:
                others = held_by(other)
                # As in SWI-Prolog, the one that stays unbound has attributes, and is the older.
                if others is None or other.serial > variable.serial:
                    variable.ref, other.ref = None, variable
                    variable, held = other, others or {}
            remember(variable)
            for kind, value in held.items():
                if not kind.bound(self, variable, value, deref(variable)):
                    self.objections += 1
                    return True
            return False

        return refused


Chain: TypeAlias = "tuple[Any, Chain] | None"
"""A linked list, newest first. An attribute that is one can grow without being copied."""


def oldest_first(chain: Chain) -> list[Any]:
    items = []
    while chain is not None:
        item, chain = chain
        items.append(item)
    return items[::-1]
