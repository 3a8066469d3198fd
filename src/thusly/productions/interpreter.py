"""The production-system interpreter of one knowledge base.

normalise, negations, purity                    a production as plain conditions and views
compiled_rules, code                            what is compiled, once for a program
working_memory, agenda, replica, history        what one knowledge base holds (see `tidying`)
progress, seeds, savepoint, replay              that as plain data, and ways back to it
searches, restarts, restart_plans, rank_merge   how a seed's matches are found in order
kept_matches, kept_parts, shortlists, crowds    what searches keep for those that follow them
cycle, firing, batch_firing, lottery            one run
conflict_set, tracing, reasons                  its trace
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import nullcontext

from thusly.compiler.loader import span_of
from thusly.compiler.runtime import Solver
from thusly.core.budget import Budget, collector_paused, with_culprits
from thusly.core.cells import Cell, Row
from thusly.core.errors import Error, LimitError
from thusly.core.source import Span
from thusly.core.terms import Key, Variable
from thusly.datalog import Closure
from thusly.productions.code import ProductionCode
from thusly.productions.cycle import Handlers, RecogniseAct
from thusly.productions.history import Firing, FiringIndex, Removal, RunLog, agrees, as_firing
from thusly.productions.progress import Status
from thusly.productions.savepoint import ProgressSavepoint
from thusly.productions.tracing import CycleRecorder
from thusly.productions.working_memory import WorkingMemory
from thusly.results.run import Run
from thusly.store import Store
from thusly.syntax.model import Production
from thusly.syntax.run_strategies import RUN_STRATEGIES

__all__ = ["Interpreter", "ProductionCode"]

_RULES_NAMED = 5


class Interpreter:
    """Runs productions on one store. `status` is how the latest run ended, if one has."""

    def __init__(
        self, code: ProductionCode, store: Store, closure: Closure, solver: Solver
    ) -> None:
        self._code = code
        self._closure = closure
        self._solver = solver
        self.memory = WorkingMemory(code, store, solver)

    @property
    def status(self) -> Status | None:
        return self.memory.status

    def savepoint(self) -> ProgressSavepoint:
        return ProgressSavepoint(self.memory)

    def freeze(self, budget: Budget) -> None:
        self.memory.freeze(budget)

    def refresh_calls(self) -> None:
        """Note that Prolog clauses have changed, and with them perhaps what a goal answers."""
        if self.memory.replica is not None:
            self.memory.replica.refresh_calls()

    def run(
        self, *, strategy: str, seed: int | None, trace: bool, handlers: Handlers, budget: Budget
    ) -> Run:
        memory, closure = self.memory, self._closure
        if memory.log is not None:
            hint = "The run that called it goes on to fire whatever the handler's facts match."
            raise Error("a handler cannot start a run of its own knowledge base", hint=hint)
        log, before = RunLog(self._code), memory.history.count
        tracer = CycleRecorder(self._code, memory.store) if trace else None
        status: Status | None = None
        message = None
        try:
            memory.log, memory.trace = log, tracer
            # Handlers are the caller's code, and may need the collector.
            with nullcontext() if handlers else collector_paused():
                closure.update(budget)
                actor = RecogniseAct(memory, closure, self._solver, handlers, budget, log)
                memory.status = status = actor.run(RUN_STRATEGIES[strategy], seed)
                closure.update(budget)
            memory.end()
        except BaseException as error:
            memory.end()
            memory.agenda.abandon_searches()
            if not isinstance(error, LimitError):
                raise
            memory.status = status = "limit"
            message = self._explained(error, memory.history.count - before)
        finally:
            if memory.recorder is not None:
                memory.recorder.run_ended(status)
        cycles = tuple(tracer.cycles) if tracer else ()
        return Run(status, memory.history.count - before, log, message, cycles)

    def _explained(self, error: LimitError, firings: int) -> str:
        """Why the run stopped, and the rules that were firing or searching towards its end."""
        numbers = self.memory.history.lately_fired((firings + 1) // 2)
        place = span_of(error)
        names = [
            f"`{each.name}` ({each.span.file}:{each.span.line})"
            for each in self._code.rules.productions
            if each.number in numbers or (place and _encloses(each.span, place))
        ]
        if len(names) > _RULES_NAMED:
            names[_RULES_NAMED:] = [f"and {len(names) - _RULES_NAMED} more"]
        if names:
            error = with_culprits(error, f"rule{'s' * (len(names) > 1)} {', '.join(names)}")
        return f"{error.message}. {error.hint}" if error.hint else error.message

    # For explanations

    @property
    def firings(self) -> int:
        """How many there have been, in all runs."""
        return self.memory.history.count

    def writer(self, key: Key, row: Row) -> Firing | None:
        """The firing that wrote a fact which is still there."""
        age = self.memory.store.told(key).rows.get(row)
        return None if age is None else as_firing(self._code, self.memory.history.writer(age))

    def latest_removals(self) -> Iterator[Removal]:
        return self.memory.history.latest_removals(self._code)

    @property
    def forgotten(self) -> int:
        """The number of the last firing whose removals are no longer all on record, or 0."""
        return self.memory.history.forgotten

    def fired(self, production: Production) -> int:
        return self.memory.history.times_fired(production.number)

    def firing_index(self) -> FiringIndex:
        return FiringIndex(self.memory.history, self._code)

    def has_fired(self, production: Production, bindings: Mapping[Variable, Cell]) -> bool:
        """For a match that holds now, whether it has fired since it became true."""
        if not self.fired(production):
            return False
        budget = Budget()
        self.memory.catch_up(budget)
        waiting = self.memory.agenda.waiting(self._code.productions[production.number - 1], budget)
        return not any(agrees(self._code, match, bindings) for match in waiting)


def _encloses(outer: Span, inner: Span) -> bool:
    return outer.source is inner.source and outer.start <= inner.start < outer.end
