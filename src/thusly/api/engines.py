"""The store and the engines of one knowledge base, wired to each other."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, TextIO

from thusly.api.code import Code
from thusly.core.budget import Budget
from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import Key, Term, indicator, variables
from thusly.store import Store
from thusly.syntax import Query, read_query

if TYPE_CHECKING:
    from thusly.datalog import Closure
    from thusly.explain import Explainer
    from thusly.productions.interpreter import Interpreter
    from thusly.prolog import Machine


class Engines:
    """All the state of one knowledge base. Each engine is started when it is first needed."""

    __slots__ = (
        "_clauses_seen",
        "_closure",
        "_explainer",
        "_machine",
        "_ruled",
        "_told_seen",
        "code",
        "fact_files",
        "output",
        "started_runner",
        "store",
        "told",
    )

    def __init__(self, code: Code, store: Store) -> None:
        self.code = code
        self.store = store
        self.told: set[Key] = set()
        # For proofs to cite: the age of a file's first new row, its name, and each new row's line.
        self.fact_files: tuple[tuple[int, str, Sequence[int]], ...] = ()
        self.started_runner: Interpreter | None = None
        self._machine: Machine | None = None
        self._closure: Closure | None = None
        self._explainer: tuple[object, Explainer] | None = None
        self._clauses_seen = self._told_seen = 0
        self._ruled: tuple[int, dict[Key, bool]] | None = None
        self.output: TextIO | None = None

    @property
    def started_machine(self) -> Machine | None:
        return self._machine

    def machine(self) -> Machine:
        if self._machine is None:
            from thusly.prolog import Machine

            self._machine = Machine(self.code.prolog, self.store, allow_files=self.code.allow_files)
            if self.output is not None:
                self._machine.streams.attach(output=self.output)
        if len(self.told) != self._told_seen:
            # A relation that was told may be empty, but Prolog learns of one only from its rows.
            self._told_seen = len(self.told)
            self._machine.database.notice_new_relations()
            for key in self.told:
                if not self._machine.is_users(key):
                    self._machine.database.create(key)
        return self._machine

    def write_to(self, output: TextIO) -> None:
        """Send what the rules write to this stream, in place of standard output."""
        self.output = output
        if self._machine is not None:
            self._machine.streams.attach(output=output)

    def closure(self) -> Closure:
        if self._closure is None:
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
            self.started_runner = runner(self.code.productions, self.store, closure, self.solutions)
        return self.started_runner

    def explainer(self) -> Explainer:
        """Kept, as what one explanation looks up serves the next."""
        from thusly.explain import Explainer

        runner, files = self.started_runner, self.fact_files
        if self._explainer is None or self._explainer[0] != (runner, len(files)):
            engines = self.closure, self.machine, runner
            explainer = Explainer(self.code.rules, self.store, *engines, self.require_told, files)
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

    def fork(self) -> Engines:
        twin = Engines(self.code, self.store.fork())
        twin.told, twin.fact_files = set(self.told), self.fact_files
        if self._closure is not None:
            twin._closure = self.closure().fork(twin.store, twin.solutions)
        if self._machine is not None:
            twin._machine = self._machine.fork(twin.store)
            twin._clauses_seen = twin._machine.version
        if self.started_runner is not None:
            memory = self.started_runner.memory
            twin.runner().memory.resume(memory.progress(), memory)
        return twin

    def freeze(self, budget: Budget) -> None:
        """Promise that only forks of this are used from now on, and derive what each would."""
        self.closure().update(budget)
        if self.code.rules.productions:
            self.runner().freeze(budget)

    def query(self, text: str) -> Query:
        """A goal, read with the operators and flags that Prolog has set by now."""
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
