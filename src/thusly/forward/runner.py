"""Recognise and act: choose one match, fire it, and repeat until none is left."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext, suppress
from typing import Literal, TypeAlias

from thusly.compiler.effects import Fact
from thusly.compiler.runtime import Solver
from thusly.core import limits
from thusly.core.budget import Budget, blaming, collector_paused
from thusly.core.cells import Cell, Row
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key, Variable
from thusly.forward.agenda import Agenda
from thusly.forward.closure import Closure
from thusly.forward.code import ProductionCode
from thusly.forward.firing import blame, call_handler, refuse_clashes
from thusly.forward.history import Deeds, Fired, Firing, History, Removal, Sweep, agrees
from thusly.forward.mirror import Mirror
from thusly.forward.productions import Instance, Rule
from thusly.forward.sweeps import SweepCode
from thusly.forward.tracing import Trace
from thusly.results.run import Run
from thusly.store import KeyClash, Store
from thusly.syntax.model import Production

__all__ = ["ProductionCode", "Runner"]

Handlers: TypeAlias = Mapping[str, Callable[..., object]]
Status: TypeAlias = Literal["complete", "halted", "limit"]

_FIRINGS_FOR_EACH_FACT = 100
_MOST_SWEPT = 2_000_000
_RULES_NAMED = 5


class Runner:
    """One knowledge base's productions. `status` is how its latest run ended, if one has."""

    def __init__(
        self, code: ProductionCode, store: Store, closure: Closure, solver: Solver
    ) -> None:
        self._code = code
        self._store = store
        self._closure = closure
        self._solver = solver
        self._agenda = Agenda(code, store)
        self._history = History(code)
        self._mirror: Mirror | None = None
        self.status: Status | None = None
        # These last for one run, or one firing.
        self._deeds: Deeds | None = None
        self._trace: Trace | None = None
        self._firing: Fired | None = None
        self._is_sweeping = False
        if code.productions:
            store.watch(None, self._changed)

    def fork(self, store: Store, closure: Closure, solver: Solver) -> Runner:
        """The same runner over a fork of the store: what has fired here has fired there."""
        twin = Runner(self._code, store, closure, solver)
        twin._agenda, twin._history = self._agenda.fork(store), self._history.fork()
        twin.status = self.status
        if self._mirror is not None:
            twin._mirror = self._mirror.fork(store, solver)
            twin._agenda.relations = twin._mirror.relations
        return twin

    def refresh_calls(self) -> None:
        """Note that Prolog clauses have changed, and with them perhaps what a goal answers."""
        if self._mirror is not None:
            self._mirror.refresh_calls()

    def run(
        self, *, strategy: str, seed: int | None, trace: bool, handlers: Handlers, budget: Budget
    ) -> Run:
        if self._deeds is not None:
            hint = "The run that called it goes on to fire whatever the handler's facts match."
            raise Error("a handler cannot start a run of its own knowledge base", hint=hint)
        deeds, before = Deeds(self._code), self._history.count
        status: Status
        message = None
        try:
            self._deeds = deeds
            self._trace = tracer = Trace(self._code, self._store) if trace else None
            # Handlers are the caller's code, and may need the collector.
            with nullcontext() if handlers else collector_paused():
                self._closure.update(budget)
                sweeps = self._begin(strategy, seed, budget)
                status = self._cycle({} if trace else sweeps, deeds, handlers, budget)
                self._closure.update(budget)
        except LimitError as error:
            self._agenda.abandon_searches()
            status, message = "limit", self._explained(error, self._history.count - before)
        except BaseException:
            self._agenda.abandon_searches()
            raise
        finally:
            self._deeds = self._trace = self._firing = None
        self.status = status
        cycles = tuple(tracer.cycles) if tracer else ()
        return Run(status, self._history.count - before, deeds, message, cycles)

    def _begin(self, strategy: str, seed: int | None, budget: Budget) -> Mapping[Rule, SweepCode]:
        """Get ready for a run, and give the rules that it may sweep."""
        if self._mirror is None and self._code.watched.definitions:
            mirror = Mirror(self._code, self._store, self._solver)
            if strategy == "recent":
                mirror.recall_changes()
            else:
                mirror.copy_facts()
            self._agenda.relations, self._mirror = mirror.relations, mirror
        may_sweep = self._agenda.begin(strategy, seed, budget)
        self._catch_up(budget)
        return self._code.ranking(strategy).sweeps if may_sweep else {}

    def _catch_up(self, budget: Budget) -> None:
        if self._mirror is not None:
            # Until a match has fired, nothing hangs on whether it stayed true.
            agenda, has_fired = self._agenda, self._history.count > 0
            self._mirror.catch_up(
                budget, agenda.changed, events=has_fired, changes=agenda.prefers_newest
            )

    def _cycle(
        self, sweeps: Mapping[Rule, SweepCode], deeds: Deeds, handlers: Handlers, budget: Budget
    ) -> Status:
        agenda, mirror, trace, history = self._agenda, self._mirror, self._trace, self._history
        rules = self._code.productions
        last = history.count + self._most_firings(budget)
        halts = False
        while not halts and (winner := agenda.winner(sweeps)) is not None:
            if isinstance(winner, Rule):
                room = last - history.count
                if winner.action in handlers or not self._sweep(
                    winner, sweeps[winner], room, deeds, budget
                ):
                    agenda.start(winner)
            else:
                budget.spend()
                if history.count == last:
                    raise limits.FIRINGS.spent("the run")
                if trace:
                    trace.record(agenda.conflict_set(), winner)
                halts = self._fire(rules[winner[0] - 1], winner, deeds, handlers, budget)
            if mirror is not None and mirror.behind:
                self._catch_up(budget)
        if trace:
            trace.record(agenda.conflict_set(), None)
        return "halted" if halts else "complete"

    def _most_firings(self, budget: Budget) -> int:
        if budget.max_steps is not None or not self._code.productions:
            return sys.maxsize
        facts = sum([len(each.rows) for each in self._store.relations.values()])
        return limits.FIRINGS.value + _FIRINGS_FOR_EACH_FACT * facts

    def _sweep(self, rule: Rule, code: SweepCode, room: int, deeds: Deeds, budget: Budget) -> bool:
        """Fire all the rule's matches, or none if that would meet an error or the budget."""
        if budget.max_steps is not None:
            room = min(budget.max_steps - budget.steps, _MOST_SWEPT)
        try:
            found = code.find(self._agenda.relations, None, budget, room)
        except LimitError:
            raise
        except Error:
            return False
        if found is None:
            return False
        if not found[0]:
            self._agenda.swept(rule)
            return True
        budget.spend(0)
        sweep = Sweep(self._store.version, self._history.count, found[0], code.key, found[1])
        try:
            self._commit_sweep(rule, sweep, deeds)
        except KeyClash:
            return False
        except BaseException:
            with suppress(KeyClash):
                self._commit_sweep(rule, sweep, deeds)
            raise
        finally:
            self._is_sweeping = False
        budget.steps += len(sweep.matches)
        return True

    def _commit_sweep(self, rule: Rule, sweep: Sweep, deeds: Deeds) -> None:
        history = self._history
        if sweep.key is not None:
            self._is_sweeping = True
            self._store.tell_all(sweep.key, list(sweep.written))
        self._agenda.swept(rule)
        if history.count == sweep.count_before:
            history.count += len(sweep.matches)
            history.sweeps.append(sweep)
            deeds.sweeps.append(sweep)
            if rule.action is not None:
                deeds.acted += sweep.matches

    def _fire(
        self, rule: Rule, match: Instance, deeds: Deeds, handlers: Handlers, budget: Budget
    ) -> bool:
        """Fire a match, and say whether it halts. Either all of its changes are made, or none."""
        store = self._store
        chosen_at = store.version
        removals, additions, halts = self._changes(rule, match, budget)
        if rule.action in handlers:
            call_handler(rule, handlers[rule.action], match)
            if store.version != chosen_at:
                removals, additions, halts = self._changes(rule, match, budget)
        firing = match, self._history.count + 1, store.version
        try:
            self._commit(firing, chosen_at, removals, additions, deeds)
        except BaseException:
            # Only Ctrl-C can get here. Each step can be repeated, so the firing is finished.
            self._commit(firing, chosen_at, removals, additions, deeds)
            raise
        if rule.action is not None:
            deeds.acted.append(match)
        return halts

    def _changes(
        self, rule: Rule, match: Instance, budget: Budget
    ) -> tuple[list[Fact], list[Fact], bool]:
        removals: list[Fact] = []
        additions: list[Fact] = []
        relations = self._store.relations
        if rule.for_all_reads_definitions:
            self._closure.update(budget)
            relations = self._closure.relations
        try:
            halts = rule.effects(relations, self._solver, budget, match, removals, additions, {})
            if rule.may_restore:
                staying = set(additions)
                removals = [fact for fact in removals if fact not in staying]
            if rule.may_clash:
                refuse_clashes(rule, self._store, removals, additions)
        except LimitError:
            raise
        except Error as error:
            blame(rule, error)
            raise
        return removals, additions, halts

    def _commit(
        self,
        firing: Fired,
        chosen_at: int,
        removals: list[Fact],
        additions: list[Fact],
        deeds: Deeds,
    ) -> None:
        store, history = self._store, self._history
        match, number, _ = self._firing = firing
        self._agenda.fired[match] = chosen_at
        if history.count != number:
            history.count = number
            history.counts[match[0]] = history.counts.get(match[0], 0) + 1
            history.last[match[0]] = firing
            history.recent.append(firing)
        for key, row in removals:
            store.untell(key, row)
        for key, row in additions:
            store.tell(key, row)
        self._firing = None

    def _changed(self, key: Key, row: Row, added: bool) -> None:
        if self._is_sweeping:
            # Only rules that have yet to start can read the row, so it leaves no seed.
            if self._mirror is not None:
                self._mirror.note(key, row, added, self._store.version, self._store.version)
            return
        store, firing, deeds = self._store, self._firing, self._deeds
        if not added:
            _, _, age, time = store.removals[-1]
            self._history.removed(key, row, age, firing)
        elif firing is None:
            age = time = store.relations[key].rows[row]
        else:
            age = time = store.version
            self._history.writers[age] = firing
        if deeds is None:
            self._agenda.drop_dead_seeds()
        elif added:
            deeds.gained[age] = key, row
        elif deeds.gained.pop(age, None) is None:
            deeds.lost[age] = key, row
        if self._trace is not None:
            self._trace.changed((key, row), added)
        if self._mirror is not None:
            self._mirror.note(key, row, added, time, -firing[1] if firing else store.version)
            if key in self._code.watched.definitions:
                return
        self._agenda.changed(key, row, added, time)

    def _explained(self, error: LimitError, firings: int) -> str:
        """Why the run stopped, and the rules that were firing towards its end."""
        looping = self._history.busiest((firings + 1) // 2)
        if looping:
            names = [f"`{each.name}` ({each.span.file}:{each.span.line})" for each in looping]
            if len(names) > _RULES_NAMED:
                names[_RULES_NAMED:] = [f"and {len(names) - _RULES_NAMED} more"]
            error = blaming(error, f"rule{'s' * (len(names) > 1)} {', '.join(names)}")
        elif error.line is not None and ", in " not in error.message:
            error = blaming(error, f"the rule at {error.file}:{error.line}")
        return f"{error.message}. {error.hint}" if error.hint else error.message

    # For explanations

    def writer(self, key: Key, row: Row) -> Firing | None:
        """The firing that wrote a fact which is still there."""
        age = self._store.told(key).rows.get(row)
        return None if age is None else self._history.writer(row, age)

    def latest_removals(self) -> Iterator[Removal]:
        return self._history.latest_removals()

    @property
    def forgotten(self) -> int:
        """The number of the last firing whose removals are no longer all on record, or 0."""
        return self._history.forgotten

    def fired(self, production: Production) -> int:
        return self._history.times_fired(production.number)

    def latest(self, production: Production, bindings: Mapping[Variable, Cell]) -> Firing | None:
        return self._history.latest(production, bindings)

    def has_fired(self, production: Production, bindings: Mapping[Variable, Cell]) -> bool:
        """For a match that holds now, whether it has fired since it became true."""
        if not self.fired(production):
            return False
        budget = Budget()
        self._catch_up(budget)
        waiting = self._agenda.waiting(self._code.productions[production.number - 1], budget)
        return not any(agrees(self._code, match, bindings) for match in waiting)
