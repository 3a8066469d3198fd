"""Demand-driven evaluation: questions derive only the rows that they need.

Each way of asking has a closure of its own, over the rules that `magic_sets` wrote for it. The
values asked for are its facts. It is kept, and follows changes as any closure does, so asking again
costs only what has changed for it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from math import inf
from typing import Any

from thusly.compiler.runtime import Solver
from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key, Variable
from thusly.datalog.adornments import HELPER, Adornment
from thusly.datalog.demand_code import DemandCode, DemandProgram
from thusly.datalog.factoring import Inexact
from thusly.datalog.magic_sets import Method
from thusly.datalog.materialisation import Closure
from thusly.store import Columns, Relation, Store
from thusly.syntax.conditions import Condition

_CLOSURES_KEPT = 32
_CHANGES_FOLLOWED = 2_000
_FIRST_CAP = 4
"""How many rows may be derived for each that is told, before the other way gets its turn."""
_SLACK = 256
_STEPS_FOR_A_ROW = 4

Calls = tuple[Adornment, ...]
Asking = Callable[["DemandClosure", Budget], None]


class _Overgrown(Exception):
    """A closure has outgrown its cap."""


class _Capped(Budget):
    """A budget that also keeps some relations of a closure below a number of rows."""

    __slots__ = ("_budget", "_is_over")

    def __init__(self, budget: Budget, is_over: Callable[[], bool]) -> None:
        super().__init__()
        self._budget, self._is_over = budget, is_over

    def allowance(self, batch: int = 4096) -> int:
        return self._budget.allowance(batch)

    def spend(self, steps: int = 1) -> None:
        self._budget.spend(steps)
        if self._is_over():
            raise _Overgrown


class _Behind(dict[Key, Relation]):
    """Magic relations, and behind them the real store's, some of which have a second name."""

    def __init__(self, real: Store, aliases: Mapping[Key, Key]) -> None:
        self._real = real.relations
        self._named = {alias: key for key, alias in aliases.items()}

    def __missing__(self, key: Key) -> Relation:
        if key in self._named or not key[0].startswith(HELPER):
            return self._real[self._named.get(key, key)]
        relation = self[key] = Relation()
        return relation

    def get(self, key: Key, default: Any = None) -> Any:
        return self[key] if key in self else self._real.get(key, default)


class DemandClosure:
    """The closure for one way of asking, over a store that adds the values asked for."""

    def __init__(self, program: DemandProgram, real: Store, solver: Solver) -> None:
        self.program = program
        self.store = Store()
        self.store.relations = _Behind(real, program.rewritten.aliases)
        self.closure = Closure(program.code, self.store, solver)
        self.unheeded = 0
        """How many changes have come since the last question."""

    def fork(self, real: Store, solver: Solver) -> DemandClosure:
        clone = DemandClosure(self.program, real, solver)
        clone.store.relations.update({k: each.copy() for k, each in self.store.relations.items()})
        clone.closure, clone.unheeded = self.closure.fork(clone.store, solver), self.unheeded
        return clone

    def ask(self, call: Adornment, values: Iterable[Row], budget: Budget) -> None:
        if call.key not in self.program.rewritten.whole:
            self.store.tell_all(call.named("magic"), values)
        self.closure.update(budget)
        self.unheeded = 0

    def note(self, key: Key, row: Row, added: bool) -> None:
        self.unheeded += 1
        self.closure.note(key, row, added)
        if alias := self.program.rewritten.aliases.get(key):
            self.closure.note(alias, row, added)

    def size(self, keys: Iterable[Key]) -> int:
        return sum([len(self.closure.relations.get(key, ())) for key in keys])


class Demand:
    """The demand-driven closures of one knowledge base. `everything` gives its plain closure.

    A method gives None if the rules raise an error under demand. Conditions meet other values here
    than as they are written, so the caller asks the plain way, which raises any real error.
    """

    def __init__(
        self, code: DemandCode, store: Store, solver: Solver, everything: Callable[[], Closure]
    ) -> None:
        self.code = code
        self._store = store
        self._solver = solver
        self._everything = everything
        self._closures: dict[tuple[Calls, Method], DemandClosure] = {}
        self._attempts: dict[Calls, int] = {}
        self._latest: dict[tuple[Key, Columns], tuple[Row, Adornment]] = {}
        self._inexact: frozenset[Calls] = frozenset()
        self._declined_at = -1
        self._is_watching = False

    def fork(self, store: Store, solver: Solver, everything: Callable[[], Closure]) -> Demand:
        clone = Demand(self.code, store, solver, everything)
        clone._attempts, clone._inexact = dict(self._attempts), self._inexact
        for name, closure in self._closures.items():
            clone._keep(name, closure.fork(store, solver))
        return clone

    def forget(self) -> None:
        self._closures = {}

    def relation(self, key: Key, columns: Columns, values: Row, budget: Budget) -> Relation | None:
        """Some of a defined relation's rows, among them all that hold `values` in `columns`."""
        call = self._call(key, columns, values)
        if call.columns != columns:
            values = tuple([values[columns.index(at)] for at in call.columns])

        def ask(closure: DemandClosure, budget: Budget) -> None:
            closure.ask(call, [values], budget)

        closure = self._closure((call,), ask, budget)
        return None if closure is None else closure.relation(key)

    def _call(self, key: Key, columns: Columns, values: Row) -> Adornment:
        """If calls in a row keep one end of a path and vary the other, that end is asked alone."""
        call = self.code.adornment(key, columns)
        if ends := self.code.ends(key, columns):
            before, latest = self._latest.get((key, columns), (None, call))
            same = {at for at, a, b in zip(columns, values, before or (), strict=False) if a == b}
            kept = (end for end in ends if same.issuperset(end.columns))
            call = latest if values == before else next(kept, call)
            self._latest[key, columns] = values, call
        return call

    def closure_for(
        self, conditions: tuple[Condition, ...], given: Mapping[Variable, Cell], budget: Budget
    ) -> Closure | None:
        """A closure on which the conditions have the matches that they have on all that holds."""
        stages = self.code.stages(conditions, tuple(given))

        def ask(closure: DemandClosure, budget: Budget) -> None:
            for call, args, before in stages:
                values = []
                if call.key not in closure.program.rewritten.whole:
                    find = self.code.finder(before, tuple(given), args)
                    found = find(closure.closure.relations, self._solver, budget, *given.values())
                    values = list(found)
                closure.ask(call, values, budget)

        return self._closure(tuple(sorted({stage.call for stage in stages})), ask, budget)

    def witness(self, key: Key, row: Row, budget: Budget) -> Closure | None:
        """A closure that has a recursive relation's row and, with their stamps, all it rests on."""
        calls = {
            each: self.code.adornment(each, tuple(range(each[1])))
            for each in self.code.recursion_of[key]
        }

        def ask(closure: DemandClosure, budget: Budget) -> None:
            closure.ask(calls[key], [], budget)
            if row not in closure.closure.relation(key):
                closure.ask(calls[key], [tuple([row[at] for at in calls[key].columns])], budget)

        if self._declined_at == self._store.version:
            return None
        # A factored rule skips the steps between, so its rows have no proofs.
        return self._asked(tuple(calls.values()), Method(factoring=False), ask, budget)

    def _closure(self, calls: Calls, ask: Asking, budget: Budget) -> Closure | None:
        """Factoring is best for few values asked, and may be worst for many.

        So the methods take turns, under a cap on their rows that doubles, until one fits.
        """
        everything = self._everything()
        if not calls or everything.is_current:
            return everything
        while self._declined_at != self._store.version:
            attempt = self._attempts.get(calls, 0)
            rewritten = self.code.program(calls, self._exactly(calls, Method())).rewritten
            if len(rewritten.whole) == len(self.code.rules.definitions):
                return everything if self._succeeds(everything.update, budget) else None
            method = rewritten.methods[attempt % len(rewritten.methods)]
            try:
                return self._asked(calls, method, ask, budget, cap=_FIRST_CAP * 2**attempt)
            except _Overgrown:
                self._attempts[calls] = attempt + 1
        return None

    def _exactly(self, calls: Calls, method: Method) -> Method:
        return method._replace(is_exact=False) if calls in self._inexact else method

    def _succeeds(self, work: Callable[[Budget], None], budget: Budget) -> bool:
        try:
            work(budget)
        except LimitError:
            raise
        except Error:
            self._declined_at = self._store.version
            return False
        self._declined_at = -1
        return True

    def _asked(
        self, calls: Calls, method: Method, ask: Asking, budget: Budget, cap: float = 0
    ) -> Closure | None:
        method = self._exactly(calls, method)
        # It is put back only once it is up to date, so one that was cut short is dropped.
        kept = self._closures.pop((calls, method), None)
        closure = kept or DemandClosure(self.code.program(calls, method), self._store, self._solver)
        version = self._store.version
        try:
            has_succeeded = self._succeeds(
                partial(ask, closure), self._capped(closure, budget, cap)
            )
        except Inexact:
            self._inexact |= {calls}
            return self._asked(calls, method, ask, budget, cap)
        if not has_succeeded:
            # The fault may lie with values that were asked for earlier.
            return self._asked(calls, method, ask, budget, cap) if kept else None
        if version == self._store.version:
            self._keep((calls, method), closure)
        return closure.closure

    def _capped(self, closure: DemandClosure, budget: Budget, cap: float) -> Budget:
        rewritten = closure.program.rewritten
        if not (cap and rewritten.factored):
            return budget
        foundations = [self.code.foundation(call.key) for call in rewritten.factored]
        told = [key for each in foundations for key in each.relations]
        most = cap * (_SLACK + sum([len(self._store.relations.get(key, ())) for key in told]))
        # Round a cycle that no answer lies beyond, a best total may improve for ever.
        most_steps = budget.steps + _STEPS_FOR_A_ROW * most if rewritten.has_totals else inf
        return _Capped(
            budget, lambda: closure.size(rewritten.capped) > most or budget.steps > most_steps
        )

    def _keep(self, name: tuple[Calls, Method], closure: DemandClosure) -> None:
        if not self._is_watching:
            self._store.watch(None, self._note)
            self._is_watching = True
        self._closures[name] = closure
        if len(self._closures) > _CLOSURES_KEPT:
            del self._closures[next(iter(self._closures))]

    def _note(self, key: Key, row: Row, added: bool) -> None:
        for name, closure in list(self._closures.items()):
            code = closure.program.code
            if key in code.inputs:
                closure.note(key, row, added)
                # Following more changes than it has rows would cost more than starting again.
                is_due = not closure.unheeded % _CHANGES_FOLLOWED
                if is_due and closure.unheeded > closure.size(code.stratum_of):
                    del self._closures[name]
