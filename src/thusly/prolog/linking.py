"""The linker: it finds the step that runs each predicate, and installs compiled code.

Compiled code is shared, but its globals are not: each machine has one namespace, which holds its
trail, its choices and a name for each predicate. So the code reaches them all in one instruction.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from thusly.compiler.loader import load
from thusly.core.arithmetic import is_number, number_term
from thusly.core.terms import CONS, NIL, Boxed, Key, Var
from thusly.core.thrown import PrologError
from thusly.prolog import control, library
from thusly.prolog.call_patterns import joining_step
from thusly.prolog.clause_index import ClauseEntry
from thusly.prolog.codegen import (
    Environment,
    Mode,
    Routine,
    Target,
    Unit,
    compile_clause,
    compile_predicate,
    compile_whole,
)
from thusly.prolog.codegen.emitter import Spread
from thusly.prolog.codegen.safepoints import LeavesChoice, Mispredicted, Suspended
from thusly.prolog.definitions import defined_step
from thusly.prolog.demanded import demanded_step
from thusly.prolog.foreign import builtin_step, function_step
from thusly.prolog.frames import Frame, Site, Step
from thusly.prolog.indexed_calls import indexed_step
from thusly.prolog.mutation import copying_step, states_a_term
from thusly.prolog.optional_libraries import loaded_builtin
from thusly.prolog.predicates import Predicate
from thusly.prolog.specialisation import Specialiser
from thusly.prolog.structures import compound_of, skeleton
from thusly.prolog.tabling import Tabled
from thusly.prolog.tracing import traced_step
from thusly.syntax.model import Clause

if TYPE_CHECKING:
    from thusly.prolog.consultation import Interview
    from thusly.prolog.machine import Machine

_RUNTIME: Mapping[str, Any] = {
    **{kind.__name__: kind for kind in (type, int, str, tuple, Var, Boxed)},
    **{kind.__name__: kind for kind in (Suspended, LeavesChoice, Mispredicted)},
    **{f.__name__: f for f in (len, is_number, number_term, skeleton, compound_of)},
    "PLAIN": frozenset({int, str}),
    "NIL": NIL,
    "CONS": CONS,
    "new": object.__new__,
    "drop_choice": control.drop_choice,
}
_CALL_WAKING = load("def stub(*args, name): return call_waking(name, *args)", {}, name="waking")[
    "stub"
].__code__
# Compiled code stays in the namespace after its clause is retracted, so there must be an end to it.
_MOST_COMPILED_CLAUSES = 20_000


def _defaults(code: CodeType) -> tuple[int] | None:
    """A predicate's step begins at its first clause, unless a choice point says otherwise."""
    return (0,) if code.co_varnames[: code.co_argcount] == ("frame", "start") else None


class UnknownProcedure(PrologError):
    """The existence error for a call of a predicate that nothing defines."""

    def __init__(self, key: Key) -> None:
        culprit = ("/", *key)
        super().__init__(("error", ("existence_error", "procedure", culprit), culprit))
        self.key = key


class Entries(dict[Key, Step]):
    """The step of each predicate, found on first use."""

    def __init__(self, find: Callable[[Key], Step]) -> None:
        self._find = find

    def __missing__(self, key: Key) -> Step:
        return self._find(key)


class Linker:
    """Resolves each predicate to a step on its first call, and again after it is redefined."""

    def __init__(self, m: Machine) -> None:
        self.m = m
        self.namespace = {**_RUNTIME, "m": m, "value": m.value, "call_waking": self._call_waking}
        self.entries = Entries(lambda key: self._link(Target(key)))
        self.system_entries = Entries(lambda key: self._link(Target(key, system=True)))
        self.routines: dict[str, Routine] = {}
        self.tables: dict[Key, Tabled] = {}
        self.overridden = m.code.overridden
        self._compiled_clauses = 0
        self._whole: dict[tuple[Target, int], Step] = {}
        self.interview: Interview | None = None
        """The consultation that is under way, during which askables are put to the user."""
        self.waking = False
        """Whether a goal has been delayed, so that compiled code must have wake points."""
        self.sources: dict[Step, tuple[Target, Sequence[Clause]]] = {}
        """The clauses of each step that runs a static or stable predicate and nothing else."""
        self.stable: dict[Key, tuple[Step, Sequence[Clause]]] = {}
        """The predicates that may change, but have not for long, and so are run as if static."""
        self.indexed: dict[Step, Predicate] = {}
        """The steps that look clauses up in an index."""
        self.specialiser = Specialiser(self)

    def redefined(self, key: Key) -> None:
        """Forget how a predicate was run."""
        self.stable.pop(key, None)
        if key not in self.overridden and self.m.code.shadows(key):
            self.overridden |= {key}
            self.drop_tables()
            self.unlink_all()
        elif key in self.entries:
            self.drop_tables()
            self._unlink(key)

    def drop_tables(self) -> None:
        for tabled in self.tables.values():
            tabled.outdate()

    def treat_as_static(self, predicate: Predicate, step: Step, clauses: Sequence[Clause]) -> bool:
        """Call the compiled clauses with no look-up until it is `redefined`, if that is safe."""
        key = predicate.key
        if self.indexed.get(self.entries.get(key, step)) is not predicate:
            return False
        self.stable[key], self.sources[step] = (step, clauses), (Target(key), clauses)
        self._unlink(key)
        self.specialiser.reconsider()
        return True

    def unlink_all(self) -> None:
        self.stable.clear()
        for key in list(self.entries):
            self._unlink(key)

    def relink(self, key: Key) -> None:
        """Find the step of a predicate again, though its answers are the same."""
        if key in self.entries:
            self._unlink(key)

    def _unlink(self, key: Key) -> None:
        step = self.entries.pop(key)
        self.indexed.pop(step, None)
        self.name(Target(key), self._stub(Target(key)))
        self.specialiser.forget(key)

    def name(self, target: Target | Mode, function: Callable[..., Any]) -> None:
        """Have compiled code call this function for the target."""
        self.namespace[self.m.code.symbol(target)] = function

    def is_linked(self, target: Target) -> bool:
        return target.key in (self.system_entries if target.system else self.entries)

    def step_for(self, target: Target | Mode) -> Step:
        if isinstance(target, Mode):
            step: Step = self.namespace.get(self.m.code.symbol(target)) or self._stub(target)
            return step
        step = (self.system_entries if target.system else self.entries)[target.key]
        return self._spread_step(step, target.spread) if target.spread else step

    def _spread_step(self, whole: Step, spread: Spread) -> Step:
        """The step that does what `whole` does, given some of its arguments in parts."""
        if self.may_specialise and whole in self.sources:
            own, present = self.sources[whole]
            own = own._replace(spread=spread)
            clauses = self.m.code.call_patterns.clauses(own, present)
            if clauses and (step := self.compiled(own, clauses, may_loop=True)):
                self.sources[step] = own, clauses
                return step
        return joining_step(whole, spread)

    def _stub(self, target: Target | Mode) -> Step:
        if isinstance(target, Mode):
            return self.specialiser.stub(target)
        entries = self.system_entries if target.system else self.entries

        def link_and_call(frame: Frame) -> Frame | None:
            return entries[target.key](frame)

        return link_and_call

    def _link(self, target: Target) -> Step:
        key, m = target.key, self.m
        if target.system:
            step = self._system_step(key)
            if step is None:
                return self.entries[key]
        else:
            step = self._user_step(key) or (self._system_step(key) if m.code.shadows(key) else None)
            if step is None and (builtin := loaded_builtin(key, m.flags)):
                # A goal loaded its library, so compiled code does not have it in line.
                step = builtin_step(m, builtin, key[1])
            if step is None:
                return partial(self._unknown, key)
            if m.tracer is not None:
                step = traced_step(m, key, step)
        self.name(target, step)
        (self.system_entries if target.system else self.entries)[key] = step
        return step

    def _unknown(self, key: Key, frame: Frame) -> Frame | None:
        m = self.m
        if m.database.find(key) is not None:
            return self.entries[key](frame)
        m.database.note_absence(key, m.reader)
        if m.flags.get("unknown", "error") == "error":
            raise UnknownProcedure(key)
        if m.flags["unknown"] == "warning":
            m.streams.writer("user_error").write(f"warning: {UnknownProcedure(key).message}\n")
        return None

    def _user_step(self, key: Key) -> Step | None:
        m = self.m
        m.code.rules.require_certain(key)
        predicate = m.database.find(key)
        if predicate is None:
            function = m.functions.get(key[0])
            return function and function_step(m, key[0], function)
        step = self._ordinary_step(predicate)
        if not m.code.rules.vocabulary.askables or key not in m.code.consultation.asking:
            return step
        from thusly.prolog.consultation import consulting_step

        return consulting_step(m, key, step, self._clauses_step(predicate, may_loop=False))

    def _ordinary_step(self, predicate: Predicate) -> Step:
        m, key = self.m, predicate.key
        if key not in m.database.tabled and key not in m.code.rules.definitions:
            return self._clauses_step(predicate)
        step = self._tabled_step(predicate)
        return copying_step(m, step) if m.database.copies_terms else step

    def _tabled_step(self, predicate: Predicate) -> Step:
        m, key = self.m, predicate.key
        step = self._clauses_step(predicate, may_loop=False)
        if key not in self.tables:
            self.tables[key] = Tabled(m, key)
        tabled = self.tables[key]
        tabled.clauses = defined_step(m, tabled, step) if key in m.code.rules.definitions else step
        return (
            demanded_step(m, key, tabled.call) if key in m.code.rules.definitions else tabled.call
        )

    def _clauses_step(self, predicate: Predicate, may_loop: bool = True) -> Step:
        if predicate.written and not predicate.dynamic and self.m.tracer is None:
            return self.step_of(Target(predicate.key), predicate.written, may_loop, predicate)
        if may_loop and predicate.key in self.stable and self.m.tracer is None:
            return self.stable[predicate.key][0]
        step = indexed_step(self.m, predicate)
        if may_loop:
            self.indexed[step] = predicate
        return step

    def _system_step(self, key: Key) -> Step | None:
        if builtin := self.m.code.builtin(key):
            return builtin_step(self.m, builtin, key[1])
        clauses = self.m.code.library_clauses(key)
        return self.step_of(Target(key, system=True), clauses, True) if clauses else None

    def library_predicate(self, key: Key) -> Predicate | None:
        return self.system_predicate(key) if library.find(key) else None

    def system_predicate(self, key: Key) -> Predicate | None:
        """A library's predicate, which may be private to one that is in use."""
        clauses = self.m.code.library_clauses(key)
        return Predicate(self.m.database, key, False, clauses) if clauses else None

    def step_of(
        self,
        target: Target,
        clauses: Sequence[Clause],
        may_loop: bool,
        predicate: Predicate | None = None,
    ) -> Step:
        """The step of clauses that never change. One that `may_loop` is not wrapped by a table."""
        step = self.compiled(target, clauses, may_loop)
        if step is None:
            predicate = predicate or Predicate(self.m.database, target.key, False, clauses)
            self.indexed[step := indexed_step(self.m, predicate)] = predicate
        if may_loop:
            self.sources[step] = target, clauses
        return step

    def whole_step(self, target: Target, clauses: Sequence[Clause]) -> Step:
        """A step that can be resumed at any clause, however many there are."""
        if (target, id(clauses)) not in self._whole:
            may_loop = self.is_static(target)
            step = self.compiled(target, clauses, may_loop) if may_loop else None
            self._whole[target, id(clauses)] = step or self.install(
                compile_whole(target, clauses, self.environment(), may_loop)
            )
        return self._whole[target, id(clauses)]

    def is_static(self, target: Target) -> bool:
        """Whether its own clauses cannot change it as they run, so that it may loop on itself."""
        predicate = None if target.system else self.m.database.find(target.key)
        return predicate is None or not predicate.dynamic

    def environment(self) -> Environment:
        return self.m.code.environment(self.overridden)

    def static_clauses(self, target: Target) -> tuple[Target, Sequence[Clause]]:
        """A static predicate's own target and clauses, found without compiling them."""
        if target.spread:
            own, present = self.static_clauses(target.whole)
            own = own._replace(spread=target.spread)
            return own, self.m.code.call_patterns.clauses(own, present)
        key, predicate = target.key, None if target.system else self.m.database.find(target.key)
        if predicate is None:
            clauses = None if self.m.code.builtin(key) else self.m.code.library_clauses(key)
            return Target(key, system=True), clauses or ()
        if key in self.stable:
            return target, self.stable[key][1]
        is_static = not predicate.dynamic and key not in self.m.database.tabled
        return target, (is_static and predicate.written) or ()

    def compiled(self, target: Target, clauses: Sequence[Clause], may_loop: bool) -> Step | None:
        code = self.m.code
        if self.m.database.copies_terms and not target.system and any(map(states_a_term, clauses)):
            return None
        unit = code.unit(
            (target, tuple(clauses), may_loop, self.overridden),
            lambda: compile_predicate(target, clauses, code.environment(self.overridden), may_loop),
        )
        return unit and self.install(unit)

    def clause_step(self, predicate: Predicate, entry: ClauseEntry) -> Step | None:
        """The step of one clause of an indexed predicate, unless it is better interpreted."""
        self._compiled_clauses += 1
        if self._compiled_clauses > _MOST_COMPILED_CLAUSES:
            return None
        code, clause = self.m.code, predicate.clause_of(entry)
        if self.m.database.copies_terms and states_a_term(clause):
            return None
        make = partial(compile_clause, predicate.key, clause, code.environment(self.overridden))
        unit = code.unit((clause, self.overridden), make) if clause.node else make()
        return unit and self.install(unit)

    def install(self, unit: Unit) -> Step:
        namespace = self.namespace
        if unit.entry not in namespace:
            namespace.update(unit.constants)
            for symbol, target in unit.links.items():
                if symbol not in namespace:
                    namespace[symbol] = self._stub(target)
            self.routines.update(unit.routines)
            namespace.update(
                {
                    name: FunctionType(code, namespace, name, _defaults(code))
                    for name, (code, *_) in unit.routines.items()
                }
            )
            if self.waking:
                self._await_waking_versions(unit.routines)
        step: Step = namespace[unit.entry]
        return step

    def stop_sharing_constants(self) -> None:
        """Link everything again for goals that change terms in place, with no direct functions."""
        self.drop_tables()
        self.unlink_all()
        self.specialiser.room = 0
        self.specialiser.forget_all()

    @property
    def may_specialise(self) -> bool:
        return not (self.waking or self.m.database.copies_terms)

    def allow_waking(self) -> None:
        """From now on, run the waking versions that `codegen.waking` describes."""
        if not self.waking:
            self.waking = True
            self.specialiser.room = 0
            self.specialiser.forget_all()
            self._await_waking_versions(dict(self.routines))

    def _await_waking_versions(self, routines: Mapping[str, Routine]) -> None:
        """Frames hold the functions themselves, so it is their code that is replaced."""
        for name, routine in routines.items():
            if routine.waking_version is not None:
                function = self.namespace[name]
                function.__code__ = _CALL_WAKING
                function.__kwdefaults__ = {"name": name}

    def _call_waking(self, name: str, *args: Any) -> Frame | None:
        """Compile a function's waking version on its first call, and put it in the function's
        place.
        """
        function, waking_version = self.namespace[name], self.routines[name].waking_version
        if waking_version is not None:
            function.__code__ = self.install(waking_version()).__code__
        frame: Frame | None = function(*args)
        return frame

    def routine_of(self, frame: Frame) -> Routine | None:
        return self.routines.get(getattr(frame[0], "__name__", ""))

    def site_of(self, frame: Frame) -> Site | None:
        """Where in the program a frame goes on, if it is in a clause."""
        if frame[0] is control.interpret:
            site: Site | None = frame[5]
            return site
        routine = self.routine_of(frame)
        return routine and routine.site
