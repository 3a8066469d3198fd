"""The recognise-act cycle: choose a match, fire it, and repeat until none is left."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Literal, TypeAlias

from thusly.compiler.effects import KeyedRow
from thusly.compiler.runtime import Solver
from thusly.core import limits
from thusly.core.budget import Budget
from thusly.core.errors import Error, LimitError
from thusly.datalog import Closure
from thusly.productions.batch_firing import BatchCode
from thusly.productions.compiled_rules import CompiledProduction, Instantiation
from thusly.productions.firing import call_handler, locate_in_rule, refuse_clashes
from thusly.productions.history import BatchFiring, RunLog
from thusly.productions.working_memory import WorkingMemory
from thusly.store import KeyClash
from thusly.syntax.run_strategies import RunStrategy

Handlers: TypeAlias = Mapping[str, Callable[..., object]]

_FIRINGS_FOR_EACH_FACT = 100
# Revising definitions takes as long as several firings, and a runaway must still end soon.
_COST_OF_DERIVING = 4
_LARGEST_BATCH = 2_000_000


class RecogniseAct:
    """One run of the cycle. Either all of a firing's changes are made, or none."""

    def __init__(
        self,
        memory: WorkingMemory,
        closure: Closure,
        solver: Solver,
        handlers: Handlers,
        budget: Budget,
        log: RunLog,
    ) -> None:
        self._memory = memory
        self._closure = closure
        self._solver = solver
        self._handlers = handlers
        self._budget = budget
        self._log = log
        # The number of the last firing that the default budget allows, and the least it can be.
        self._last = self._least = sys.maxsize
        if budget.max_steps is None and memory.code.productions:
            facts = sum([len(each.rows) for each in memory.store.relations.values()])
            earned, base = _FIRINGS_FOR_EACH_FACT * facts, limits.FIRINGS.value
            self._last = memory.history.count + earned + base
            self._least = self._last - base + base // (1 + _COST_OF_DERIVING)

    def run(self, strategy: RunStrategy, seed: int | None) -> Literal["complete", "halted"]:
        memory, budget = self._memory, self._budget
        may_batch = memory.begin(strategy, seed, budget)
        if memory.recorder is not None:
            memory.recorder.run_began(strategy.name)
        memory.catch_up(budget)
        agenda, replica, trace, history = (
            memory.agenda,
            memory.replica,
            memory.trace,
            memory.history,
        )
        one_by_one = trace or memory.recorder is not None
        batches = memory.code.ranking(strategy).batches if may_batch and not one_by_one else {}
        rules = memory.code.productions
        first, halts = history.count, False
        while not halts and (winner := agenda.winner(batches)) is not None:
            if isinstance(winner, tuple):
                budget.spend()
                if history.count >= self._last:
                    raise _past_the_default(history.count - first)
                if not memory.is_watching:
                    memory.watch()
                if trace:
                    trace.record(agenda, winner)
                rule = rules[winner[0] - 1]
                halts = self._fire(rule, winner)
                # A handler that rolls a transaction back replaces these.
                replica, history = memory.replica, memory.history
                if rule.extra_effort:
                    self._last = max(self._last - rule.extra_effort, self._least)
            elif winner.action in self._handlers or not self._batch(winner, batches[winner]):
                agenda.start(winner)
            if replica is not None and replica.behind:
                memory.catch_up(budget)
                self._last = max(self._last - _COST_OF_DERIVING, self._least)
        if trace:
            trace.record(agenda, None)
        return "halted" if halts else "complete"

    def _fire(self, rule: CompiledProduction, match: Instantiation) -> bool:
        """Fire a match, and say whether it halts."""
        store = self._memory.store
        chosen_at = store.version
        removals, additions, halts = self._changes(rule, match)
        if rule.action is not None and rule.action in self._handlers:
            if self._memory.recorder is not None:
                self._memory.recorder.before_handler()
            call_handler(rule, self._handlers[rule.action], match)
            if store.version != chosen_at:
                removals, additions, halts = self._changes(rule, match)
        firing = match, self._memory.history.count + 1, store.version
        try:
            self._memory.commit(firing, chosen_at, removals, additions)
        except BaseException:
            # Only Ctrl-C can get here. Each step can be repeated, so the firing is finished.
            self._memory.commit(firing, chosen_at, removals, additions)
            raise
        if rule.action is not None:
            self._log.acted.append(match)
        return halts

    def _changes(
        self, rule: CompiledProduction, match: Instantiation
    ) -> tuple[list[KeyedRow], list[KeyedRow], bool]:
        removals: list[KeyedRow] = []
        additions: list[KeyedRow] = []
        store, budget = self._memory.store, self._budget
        relations = store.relations
        if rule.for_all_reads_definitions:
            self._closure.update(budget)
            relations = self._closure.relations
        try:
            halts = rule.effects(relations, self._solver, budget, match, removals, additions, {})
            if rule.may_restore:
                staying = set(additions)
                removals = [fact for fact in removals if fact not in staying]
            if rule.may_clash:
                refuse_clashes(rule, store, removals, additions)
        except LimitError:
            raise
        except Error as error:
            locate_in_rule(rule, error)
            raise
        return removals, additions, halts

    def _batch(self, rule: CompiledProduction, code: BatchCode) -> bool:
        """Fire all the rule's matches, or none if that would meet an error or the budget."""
        memory, budget = self._memory, self._budget
        room = self._last - memory.history.count
        if budget.max_steps is not None:
            room = min(budget.max_steps - budget.steps, _LARGEST_BATCH)
        try:
            found = code.find(memory.agenda.relations, None, budget, room)
        except LimitError:
            raise
        except Error:
            return False
        if found is None:
            return False
        cells, rows = found
        if not cells:
            memory.agenda.batched(rule)
            return True
        batch = BatchFiring(
            rule.number,
            len(rule.variables) + 1,
            memory.store.version,
            memory.history.count,
            cells,
            code.key,
            rows,
        )
        try:
            self._commit_batch(rule, batch)
        except KeyClash:
            memory.is_batching = False
            return False
        except BaseException:
            with suppress(KeyClash):
                self._commit_batch(rule, batch)
            raise
        budget.steps += len(cells) // batch.width
        return True

    def _commit_batch(self, rule: CompiledProduction, batch: BatchFiring) -> None:
        memory, history = self._memory, self._memory.history
        if batch.key is not None:
            memory.is_batching = True
            memory.store.tell_all(batch.key, batch.new_rows())
            memory.is_batching = False
        memory.agenda.batched(rule)
        if history.count == batch.count_before:
            history.count += len(batch)
            history.batches.append(batch)
            self._log.batches.append(batch)
            if rule.action is not None:
                self._log.acted += map(batch.match, range(len(batch)))


def _past_the_default(firings: int) -> LimitError:
    return LimitError(
        f"stopped at the default budget, after {firings:,} firings",
        hint="If the run is not endless, give a larger `max_steps` (--max-steps).",
    )
