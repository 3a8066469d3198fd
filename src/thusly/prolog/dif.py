"""`dif/2`: two terms that must never become the same.

Binding a variable costs nothing more until a search meets its first `dif`. From then on, each
binding is looked up among the variables that a constraint waits on.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from thusly.core.terms import Term, Var
from thusly.prolog.frames import Action
from thusly.prolog.protocol import Registry
from thusly.prolog.unification import bindings_to_unify

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()


class Constraints:
    def __init__(self, trail: list[Any]) -> None:
        self._trail = trail
        self._waiting: dict[Var, list[tuple[Term, Term]]] = {}

    def refused(self, variable: Var) -> bool:
        self._trail.append(variable)
        pairs = self._waiting.get(variable)
        return pairs is not None and not all(self.keep_apart(*pair) for pair in tuple(pairs))

    def keep_apart(self, left: Term, right: Term) -> bool:
        """Whether the terms can still differ."""
        bindings = bindings_to_unify(left, right)
        if not bindings:
            return bindings is None
        # The terms cannot become the same before any one of these bindings is made.
        for term in bindings[0]:
            if type(term) is Var:
                self._wait(term, left, right)
        return True

    def _wait(self, variable: Var, left: Term, right: Term) -> None:
        if any(one is left and other is right for one, other in self._waiting.get(variable, ())):
            return

        def add() -> None:
            self._waiting.setdefault(variable, []).append((left, right))

        def remove() -> None:
            self._waiting[variable].pop()
            if not self._waiting[variable]:
                del self._waiting[variable]

        add()
        self._trail.append(Action(remove, add))


@table.deterministic("dif")
def dif(m: Machine, left: Term, right: Term) -> bool:
    search = m.search
    if search.constraints is None:
        if not (bindings := bindings_to_unify(left, right)):
            return bindings is None
        search.constraints = Constraints(m.trail)
        search.has_actions = True
        m.use_binder(search.constraints.refused)
    return search.constraints.keep_apart(left, right)
