"""Constrained variables, propagators, and the queue that runs them to a fixpoint.

This is propagation by events, as in Schulte and Stuckey, "Efficient constraint propagation
engines" (2008). Every change is on the machine's trail, so backtracking undoes it.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from thusly.core.terms import Key, Term, Var, args_of, key_of
from thusly.core.thrown import type_error
from thusly.prolog.constraints.attributes import AttributeKind, Attributes
from thusly.prolog.constraints.clpfd import domains
from thusly.prolog.constraints.clpfd.domains import INF, INTEGERS, SUP, Bound, Domain
from thusly.prolog.frames import trail_hook

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

# `X #> Y, Y #> X` moves bounds a step at a time, perhaps for ever. So a domain that is wider than
# this wakes its propagators only so often in one propagation, and not once its bounds are huge.
# No wrong solution can follow, as every propagator runs when its variables have values.
_WIDE = 100_000
_MOST_MOVES = 50
# Half-open domains share a smaller allowance. Recursion such as `N #> 0, N #= M + 1` chains them,
# and would take quadratic time if each step moved the bounds of all before it.
_MOST_OPEN_MOVES = 8
_HUGE = 1 << 4096
_RUNS_A_BATCH = 256

POSTERS: dict[Key, Callable[..., None]] = {}
"""For each constraint, the function that imposes it, given a `Propagation` and its arguments."""


class Inconsistent(Exception):
    """A domain became empty, so the goal fails."""


class FdVar:
    """A variable's domain and its bounds, and the propagators that wait for each kind of change.

    An integer in a constraint is one too, with a single value.
    """

    __slots__ = ("domain", "high", "low", "on_bounds", "on_domain", "on_value", "term")

    def __init__(self, term: Any, domain: Domain) -> None:
        self.term = term
        self.domain = domain
        self.low: Bound = domain[0]
        self.high: Bound = domain[-1] - 1
        self.on_value: list[Propagator] = []
        self.on_bounds: list[Propagator] = []
        self.on_domain: list[Propagator] = []

    def propagators(self) -> list[Propagator]:
        """Those that are still at work, newest first within each kind."""
        waiting = (*self.on_domain, *self.on_bounds, *self.on_value)
        return [each for each in dict.fromkeys(reversed(waiting)) if each.alive]


class Propagator:
    """A constraint at work. `run` narrows domains, and is a full check once all are single values.

    It reaches its variables through `variables` alone, as unifying two of them replaces one there.
    """

    __slots__ = ("alive", "queued_in", "shown", "variables")
    event: Literal["on_value", "on_bounds", "on_domain"] = "on_bounds"
    is_costly: ClassVar[bool] = False
    """A costly propagator runs only when no other is waiting."""

    def __init__(self, variables: Iterable[FdVar]) -> None:
        self.variables = tuple(variables)
        self.alive = self.shown = True
        self.queued_in: Propagation | None = None

    def run(self, p: Propagation) -> None:
        raise NotImplementedError

    def goal(self) -> Term | None:
        """The goal that would impose what is left of the constraint, if anything is."""
        raise NotImplementedError

    def replace(self, p: Propagation, old: FdVar, new: FdVar) -> None:
        p.assign(self, "variables", tuple([new if x is old else x for x in self.variables]))


class _DomainChange(tuple[Any, ...]):
    """The trail's record `(variable, old domain, new domain)`. It poses as a variable."""

    __slots__ = ()

    @trail_hook
    def ref(self, value: bool | None) -> None:
        x = self[0]
        x.domain = domain = self[1] if value is None else self[2]
        x.low = domain[0]
        x.high = domain[-1] - 1


class _Subscription(tuple[Any, ...]):
    """The trail's record `(list, propagator)` of a propagator that began to wait on a variable."""

    __slots__ = ()

    @trail_hook
    def ref(self, value: bool | None) -> None:
        if value is None:
            self[0].pop()
        else:
            self[0].append(self[1])


class Propagation:
    """One round of changes: what a goal or a binding narrows, and all that follows from it.

    Prolog's variables are bound only at the fixpoint, so other solvers' hooks never see half of it.
    """

    __slots__ = (
        "_costly",
        "_fixed",
        "_moves",
        "_open_moves",
        "_queue",
        "_store",
        "_trail",
        "assign",
        "equal",
        "m",
        "shows",
    )

    def __init__(self, m: Machine) -> None:
        self.m = m
        self._store = m.search.attributes or m.attributes
        self.assign = self._store.assign
        self.equal: list[tuple[Term, Term]] = []
        """Pairs of terms to unify at the fixpoint."""
        self.shows = True
        """Whether the propagators that are added now appear in answers."""
        self._trail = m.trail
        self._queue: deque[Propagator] = deque()
        self._costly: deque[Propagator] = deque()
        self._fixed: list[FdVar] = []
        self._moves: dict[FdVar, int] = {}
        self._open_moves: Bound = SUP
        """How many more may wake propagators. The goal's own changes are not counted."""

    def variable(self, term: Term) -> FdVar:
        while type(term) is Var:
            if term.ref is None:
                held = self._store.held.get(term)
                x: FdVar | None = held.get(FINITE_DOMAIN) if held else None
                if x is None:
                    self._store.put(term, FINITE_DOMAIN, x := FdVar(term, INTEGERS))
                return x
            term = term.ref
        if type(term) is not int:
            raise type_error("integer", term)
        return FdVar(term, (term, term + 1))

    def fresh(self, domain: Domain = INTEGERS) -> FdVar:
        """An auxiliary variable. Its domain has several values."""
        x = FdVar(Var(), domain)
        self._store.put(x.term, FINITE_DOMAIN, x)
        return x

    def add(self, propagator: Propagator) -> None:
        propagator.shown = self.shows
        has_work = propagator.event != "on_value"
        for x in propagator.variables:
            if x.low == x.high:
                has_work = True
            else:
                self._subscribe(x, propagator)
        if has_work:
            self.schedule(propagator)

    def _subscribe(self, x: FdVar, propagator: Propagator) -> None:
        waiting = getattr(x, propagator.event)
        waiting.append(propagator)
        self._trail.append(_Subscription((waiting, propagator)))

    def schedule(self, propagator: Propagator) -> None:
        if propagator.queued_in is not self:
            propagator.queued_in = self
            (self._costly if propagator.is_costly else self._queue).append(propagator)

    def retire(self, propagator: Propagator) -> None:
        """The constraint holds whatever values are taken, so it need not run again."""
        self.assign(propagator, "alive", False)

    def narrow(self, x: FdVar, domain: Domain) -> None:
        """Give a variable a smaller domain, and wake the propagators that wait for that."""
        if not domain:
            raise Inconsistent
        self._trail.append(_DomainChange((x, x.domain, domain)))
        x.domain = domain
        low, high = domain[0], domain[-1] - 1
        if low == high:
            self._fixed.append(x)
            woken = x.on_value + x.on_bounds + x.on_domain
        elif high - low > _WIDE and self._is_creeping(x, low, high):
            woken = []
        elif x.on_bounds and (low != x.low or high != x.high):
            woken = x.on_bounds + x.on_domain
        else:
            woken = x.on_domain
        x.low, x.high = low, high
        for each in woken:
            if each.queued_in is not self and each.alive:
                each.queued_in = self
                (self._costly if each.is_costly else self._queue).append(each)

    def _is_creeping(self, x: FdVar, low: Bound, high: Bound) -> bool:
        if (x.low is INF and low is not INF) or (x.high is SUP and high is not SUP):
            return False
        if (low is INF or high is SUP) and (low != x.low or high != x.high):
            self._open_moves -= 1
            if self._open_moves < 0:
                return True
        moves = self._moves[x] = self._moves.get(x, 0) + 1
        return moves > (2 if low > _HUGE or high < -_HUGE else _MOST_MOVES)

    def restrict(self, x: FdVar, domain: Domain) -> None:
        if (common := domains.intersection(x.domain, domain)) != x.domain:
            self.narrow(x, common)

    def between(self, x: FdVar, low: Bound, high: Bound) -> None:
        if low > x.low or high < x.high:
            domain = x.domain
            if len(domain) == 2 and x.low <= low <= high <= x.high:
                self.narrow(x, (low, high + 1))
            else:
                self.narrow(x, domains.clipped(domain, low, high + 1))

    def fix(self, x: FdVar, value: int) -> None:
        if not bisect_right(x.domain, value) & 1:
            raise Inconsistent
        if x.low != x.high:
            self.narrow(x, (value, value + 1))

    def remove(self, x: FdVar, value: int) -> None:
        domain = x.domain
        at = bisect_right(domain, value)
        if at & 1:
            before = domain[: at - 1] if domain[at - 1] == value else domain[:at] + (value,)  # noqa: RUF005 - it is faster.
            value += 1
            after = domain[at + 1 :] if domain[at] == value else (value,) + domain[at:]  # noqa: RUF005
            self.narrow(x, before + after)

    def merge(self, old: FdVar, new: FdVar) -> None:
        """Two variables were unified, and `new` stands for both from now on."""
        self.restrict(new, old.domain)
        for each in reversed(old.propagators()):
            if new not in each.variables:
                self._subscribe(new, each)
            each.replace(self, old, new)
            self.schedule(each)

    def settle(self) -> None:
        """Run propagators until none can narrow anything, and bind what has one value left."""
        queue, costly, m = self._queue, self._costly, self.m
        runs, self._open_moves = 0, _MOST_OPEN_MOVES
        while queue or costly:
            if queue:
                each = queue.popleft()
                runs += 1
            else:
                each = costly.popleft()
                runs += len(each.variables)
            each.queued_in = None
            if each.alive:
                each.run(self)
            if runs >= _RUNS_A_BATCH:
                m.budget.spend(runs)
                runs = 0
        held = self._store.held
        for x in self._fixed:
            variable = x.term
            if variable.ref is None and len(held[variable]) == 1:
                variable.ref = x.low
                self._trail.append(variable)
            elif not m.unify(variable, x.low):
                raise Inconsistent
        for one, other in self.equal:
            if not m.unify(one, other):
                raise Inconsistent


def impose(m: Machine, change: Callable[..., None], *args: Any) -> bool:
    """Whether the constraints can still hold after `change(propagation, *args)`."""
    p = Propagation(m)
    try:
        change(p, *args)
        p.settle()
    except Inconsistent:
        return False
    return True


class _FiniteDomain(AttributeKind):
    """A variable's value is its `FdVar`."""

    def bound(self, store: Attributes, variable: Var, value: FdVar, other: Term) -> bool:
        if type(other) is int:
            if not domains.contains(value.domain, other):
                return False
            return value.low == value.high or impose(store.m, Propagation.fix, value, other)
        if type(other) is not Var:
            hint = "A variable of library(clpfd) stands for an integer. Use #= to evaluate a sum."
            raise type_error("integer", other, hint)
        if (theirs := store.get(other, self)) is not None:
            return impose(store.m, Propagation.merge, value, theirs)
        store.assign(value, "term", other)
        store.put(other, self, value)
        return True

    def residual_goals(
        self, store: Attributes, variable: Var, value: FdVar, seen: set[Any]
    ) -> Iterator[Term]:
        shown = [each for each in value.propagators() if each.shown]
        goals = [(each, each.goal()) for each in shown if each not in seen]
        goals = [(each, goal) for each, goal in goals if goal is not None]
        if value.domain != INTEGERS or not (goals or seen.intersection(shown)):
            yield ("in", variable, domains.domain_term(value.domain))
        for each, goal in goals:
            seen.add(each)
            assert goal is not None
            yield goal

    def post(self, store: Attributes, goal: Any) -> bool:
        return impose(store.m, POSTERS[key_of(goal)], *args_of(goal))


FINITE_DOMAIN = _FiniteDomain()
