"""The store and the engines of one knowledge base, wired to each other."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, TextIO

from thusly.api import demand
from thusly.api.code import Code
from thusly.api.proof_closure import ProofClosure
from thusly.api.snapshot import FactFile, Snapshot
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import Key, Term, indicator, variables
from thusly.core.writer import dynamic_declaration
from thusly.store import Store
from thusly.syntax import Query, read_query
from thusly.syntax.everyday import IN

if TYPE_CHECKING:
    from thusly.datalog import Closure
    from thusly.datalog.demand import Demand
    from thusly.explain import Explainer
    from thusly.productions.interpreter import Interpreter
    from thusly.productions.progress import RunRecorder
    from thusly.prolog import Machine
    from thusly.prolog.snapshot import PrologState


class Engines:
    """All the state of one knowledge base. Each engine is started when it is first needed."""

    __slots__ = (
        "_clauses_seen",
        "_closure",
        "_demand",
        "_explainer",
        "_machine",
        "_ruled",
        "_told_seen",
        "code",
        "fact_files",
        "output",
        "recorder",
        "started_runner",
        "store",
        "told",
        "vet",
    )

    def __init__(self, code: Code, store: Store) -> None:
        self.code = code
        self.store = store
        self.told: set[Key] = set()
        self.fact_files: tuple[FactFile, ...] = ()
        self.started_runner: Interpreter | None = None
        self._machine: Machine | None = None
        self._closure: Closure | None = None
        self._demand: Demand | None = None
        self._explainer: tuple[object, Explainer] | None = None
        self._clauses_seen = self._told_seen = 0
        self._ruled: tuple[int, dict[Key, bool]] | None = None
        self.output: TextIO | None = None
        # Both are set for a durable knowledge base. `vet` refuses rows that a file cannot hold.
        self.recorder: RunRecorder | None = None
        self.vet: Callable[[Key, Sequence[Row]], None] | None = None

    @property
    def started_machine(self) -> Machine | None:
        return self._machine

    def _started_machine(self) -> Machine:
        if self._machine is None:
            from thusly.prolog import Machine

            self._machine = Machine(self.code.prolog, self.store, allow_files=self.code.allow_files)
            self._lend_demand(self._machine)
            if self.output is not None:
                self._machine.streams.attach(output=self.output)
        return self._machine

    def machine(self) -> Machine:
        machine = self._machine or self._started_machine()
        if len(self.told) != self._told_seen:
            # A relation that was told may be empty, but Prolog learns of one only from its rows.
            machine.database.notice_new_relations()
            for key in self.told:
                if not machine.is_users(key):
                    machine.database.create(key)
            self._told_seen = len(self.told)
        return machine

    def _lend_demand(self, machine: Machine) -> None:
        if self.code.rules.definitions:
            machine.database.demand = partial(demand.for_resolution, self)
            machine.database.demanded_from = 0 if self.code.rules.modes else demand.DEMANDED_FROM
            machine.database.forget_demand = self._forget_demand

    def _forget_demand(self) -> None:
        if self._demand is not None:
            self._demand.forget()

    def demand(self) -> Demand:
        if self._demand is None:
            from thusly.datalog.demand import Demand

            self._demand = Demand(self.code.demand, self.store, self.solutions, self.closure)
        return self._demand

    def claim_word(self, key: Key, span: Span | None = None) -> None:
        """Let a relation that is told or asserted take its name from an everyday condition."""
        code, runner = self.code, self.started_runner
        if key not in code.rules.words:
            return
        has_run = runner is not None and runner.memory.strategy is not None
        if key in code.names.words_in_conditions and (key == IN or has_run):
            raise Error(
                f"the rules already use `{indicator(key)}` as the built-in condition",
                span,
                f"Rename the relation, or make the name yours: `{dynamic_declaration(key)}`",
            )
        self.switch_to(code.with_relation(key))

    def switch_to(self, code: Code) -> None:
        """Go on under the same program with other everyday words.

        Prolog needs nothing new to lose one, as a predicate of the user's hides a built-in.
        """
        if code.rules.definitions is not self.code.rules.definitions:
            if self._closure is not None:
                self._closure.detach()
            if self.started_runner is not None:
                self.started_runner.memory.close()
            self._forget_demand()
            self._closure = self._demand = self.started_runner = None
        gains_words = code.rules.words > self.code.rules.words
        self.code, self._explainer = code, None
        if gains_words and (old := self._machine) is not None:
            self._machine = None
            self._started_machine().resume(old.state())
            self._started_machine().share_streams(old)

    def write_to(self, output: TextIO) -> None:
        """Send what the rules write to this stream, in place of standard output."""
        self.output = output
        if self._machine is not None:
            self._machine.streams.attach(output=output)

    def notice_words(self) -> None:
        """Claim the words that Prolog has asserted, or that came with a stored knowledge base."""
        words, machine = self.code.rules.words, self._machine
        # Every small request comes here several times, and almost none has a word to claim.
        if words.isdisjoint(self.told) and (
            machine is None
            or (
                words.isdisjoint(machine.database.predicates)
                and words.isdisjoint(self.store.relations)
            )
        ):
            return
        for key in words:
            if key in self.told or (machine is not None and machine.is_users(key)):
                self.claim_word(key)

    def closure(self) -> Closure:
        if self._closure is None:
            self.notice_words()
            self._closure = _closure_class()(self.code.closure, self.store, self.solutions)
        if self._machine is not None and self._machine.version != self._clauses_seen:
            self._clauses_seen = self._machine.version
            self._closure.refresh_calls()
            if self.started_runner is not None:
                self.started_runner.refresh_calls()
        return self._closure

    def runner(self) -> Interpreter:
        closure = self.closure()
        if self.started_runner is None:
            runner = _runner_class()
            started = runner(self.code.productions, self.store, closure, self.solutions)
            started.memory.recorder = self.recorder
            self.started_runner = started
        return self.started_runner

    def explainer(self) -> Explainer:
        """Kept, as what one explanation looks up serves the next."""
        from thusly.explain import Explainer

        runner, files = self.started_runner, self.fact_files
        if self._explainer is None or self._explainer[0] != (runner, len(files)):
            engines = ProofClosure(self), self.machine, runner
            explainer = Explainer(
                self.code.rules,
                self.store,
                *engines,
                self.require_told,
                files,
                partial(demand.for_explanation, self),
            )
            self._explainer = (runner, len(files)), explainer
        return self._explainer[1]

    def solutions(self, goal: Term, budget: Budget) -> Iterator[Term]:
        return self.machine().solutions(goal, budget)

    def solver_for(self, store: Store) -> Callable[[Term, Budget], Iterator[Term]]:
        """Prolog as it is here, but over other facts."""
        other = Engines(self.code, store)
        other.told = self.told
        other._machine = self._machine and self._machine.fork(store)
        return other.solutions

    @property
    def version(self) -> tuple[int, int]:
        """It differs after every change of facts or clauses."""
        return self.store.version, self._machine.version if self._machine else 0

    def snapshot(self, *, is_lent: bool = False) -> Snapshot:
        """The whole state. One that `is_lent` has the store itself, to read before it changes."""
        runner = self.started_runner
        return Snapshot(
            self.store if is_lent else self.store.fork(),
            set(self.told),
            self.fact_files,
            self._machine.state() if self._machine else None,
            runner.memory.progress() if runner else None,
        )

    @classmethod
    def resume(cls, code: Code, snapshot: Snapshot, like: Engines | None = None) -> Engines:
        """Engines that go on from a snapshot. If `like` has just given it, they share its work."""
        engines = cls(code, snapshot.facts)
        engines.told, engines.fact_files = snapshot.told, snapshot.fact_files
        if like is not None and like._closure is not None:
            engines._closure = like.closure().fork(engines.store, engines.solutions)
        if like is not None and like._demand is not None:
            engines._demand = like._demand.fork(engines.store, engines.solutions, engines.closure)
        if snapshot.prolog is not None:
            engines._started_machine().resume(snapshot.prolog)
            # A closure that was not forked learns here that the clauses are not the program's.
            engines._clauses_seen = snapshot.prolog.version if engines._closure else 0
        if snapshot.productions is not None:
            runner = like.started_runner if like else None
            engines.runner().memory.resume(snapshot.productions, runner.memory if runner else None)
        return engines

    def fork(self) -> Engines:
        return Engines.resume(self.code, self.snapshot(), self)

    def successor(self) -> Engines:
        """A fork that is to take the place of these."""
        clone = self.fork()
        clone.take_streams(self)
        return clone

    def take_streams(self, other: Engines) -> None:
        self.output = other.output
        if other._machine is not None:
            self._started_machine().share_streams(other._machine)

    def prolog_state(self) -> PrologState | None:
        return self._machine.state() if self._machine else None

    def resume_prolog(self, state: PrologState | None) -> None:
        """Put Prolog in this state or, with None, back as it was before it started."""
        if state is not None or self._machine is not None:
            self._started_machine().resume(state)
        self._told_seen, self._explainer = -1, None

    def freeze(self, budget: Budget) -> None:
        """Promise that only forks of this are used from now on, and derive what each would."""
        self.closure().update(budget)
        if self.code.rules.productions:
            self.runner().freeze(budget)

    def query(self, text: str) -> Query:
        """A goal, read with the operators and flags that Prolog has set by now."""
        self.notice_words()
        if "arg" in text:
            self.machine().notice_mutation(text)
        machine, rules = self._machine, self.code.rules
        if machine is None or (
            vars(machine.operators) == vars(rules.operators)
            and machine.flags.get("double_quotes", "atom")
            == rules.flags.get("double_quotes", "atom")
        ):
            return self.code.query(text)
        return read_query(text, rules, operators=machine.operators, flags=machine.flags)

    def told_keys(self) -> set[Key]:
        """The relations that a caller told or Prolog asserted."""
        asserted = self._machine.names() if self._machine else ()
        return self.told.union(self.store.keys(), asserted)

    def has_asserted_rules(self, key: Key) -> bool:
        """Whether Prolog gave this relation of facts a clause with a body or a variable."""
        machine = self._machine
        if machine is None or not machine.version or key in self.code.rules.clauses:
            return False
        if machine.database.is_plain(key):
            return False
        if self._ruled is None or self._ruled[0] != machine.version:
            self._ruled = machine.version, {}
        known = self._ruled[1]
        if key not in known:
            clauses = machine.clauses(key)
            known[key] = any(each.body != "true" or variables(each.head) for each in clauses)
        return known[key]

    def require_facts(self, matched: Iterable[Key]) -> None:
        """Refuse to match a relation's rows when some of its answers are not among them."""
        for key in sorted(filter(self.has_asserted_rules, matched)):
            raise Error(
                f"`{indicator(key)}` was given a rule by `assert`, so it is no set of facts",
                hint="Ask backward, or give it a clause with a body in the program.",
            )

    def require_fit_to_fire(self) -> None:
        """Refuse to run or plan with productions that would miss some of what holds."""
        self.notice_words()
        rules = self.code.rules
        if rules.undeclared or rules.chances:
            self.require_known(self.code.needed_to_fire)
        if self._machine is not None and self._machine.version:
            self.require_facts(self.code.needed_to_fire & self.code.matched)

    def require_known(self, needed: Iterable[Key], span: Span | None = None) -> None:
        """Refuse to reason without odds from a chance, or from a relation that nothing gave."""
        rules = self.code.rules
        if not rules.undeclared and not rules.chances:
            return
        for key in sorted(needed):
            rules.require_certain(key, span)
            if key in rules.undeclared and rules.flags.get("unknown") != "fail":
                self.require_told(key, rules.undeclared[key])

    def require_told(self, key: Key, span: Span | None) -> None:
        if key in self.told or key in self.code.names.known or self.store.told(key):
            return
        if self._machine is None or not self._machine.knows(key):
            raise self.code.names.unknown(key, self.told_keys(), span)


# An import statement costs a microsecond each time it runs, and these run for each request.
@cache
def _closure_class() -> type[Closure]:
    from thusly.datalog import Closure

    return Closure


@cache
def _runner_class() -> type[Interpreter]:
    from thusly.productions.interpreter import Interpreter

    return Interpreter
