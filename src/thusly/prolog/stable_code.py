"""Compiled code for a dynamic predicate's clauses, for as long as they stay as they are.

A call that is running keeps the code that it began with, which is just the logical update view.
Until the next change, callers reach the code as they would a static predicate's.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from thusly.core.terms import args_of
from thusly.prolog.clause_index import ClauseEntry
from thusly.prolog.codegen import Target, compile_predicate
from thusly.prolog.codegen.direct import UNNAMED
from thusly.prolog.frames import Step
from thusly.prolog.predicates import Predicate, as_pattern
from thusly.syntax.model import Clause

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

# Compiling costs about as much as this many uses, for each clause.
_HOT = 100
_MOST_CLAUSES = 40


class StableCode:
    """Counts the uses of a predicate since it last changed, and compiles it when they are many.

    `clause_of` gives the clause to compile for an entry. Each compilation doubles the wait for the
    next, so a predicate that keeps changing costs few.
    """

    def __init__(
        self, m: Machine, predicate: Predicate, clause_of: Callable[[ClauseEntry], Clause]
    ) -> None:
        self.is_of_facts = False
        self._clauses: list[Clause] = []
        self._m = m
        self._predicate = predicate
        self._clause_of = clause_of
        self._clock = -1
        self._overridden = m.linker.overridden
        self._uses = 0
        self._patience = 1
        self._step: Step | None = None
        self._generator: Callable[..., Any] | None = None

    def step(self) -> Step | None:
        """Count a use. Gives the step of the clauses as they are now, if there is one."""
        if self._m.database.copies_terms:
            return None  # Compiled code would share its terms between calls.
        entries = self._predicate.entries
        overridden = self._m.linker.overridden
        if entries.clock != self._clock or overridden is not self._overridden:
            self._overridden = overridden
            self._clock, self._uses = entries.clock, 0
            self._step = self._generator = None
        elif self._step is None:
            self._uses += 1
            if self._uses == _HOT * self._patience * len(entries):
                self._patience *= 2
                self._step = self._compiled() if len(entries) <= _MOST_CLAUSES else None
        return self._step

    def run_as_static(self) -> None:
        """Have the linker call the step that was just given, until the predicate changes."""
        if self._step and self._m.linker.treat_as_static(
            self._predicate, self._step, self._clauses
        ):
            self._predicate.note_reader(self)

    def outdate(self) -> None:
        self._clock = -1
        self._m.linker.redefined(self._predicate.key)

    def generator(self) -> Callable[..., Any] | None:
        """As `step`, for facts: a direct generator of their last arguments, given the others."""
        if self.step() is None:
            return None
        if self._generator is None:
            self._generator = self._m.linker.specialiser.generator_of(self._clauses)
        return self._generator

    def _compiled(self) -> Step | None:
        linker, clauses = self._m.linker, list(map(self._clause_of, self._predicate.entries))
        self._clauses = clauses
        self.is_of_facts = all(clause.body == "true" for clause in clauses)
        key = self._predicate.key[0], len(args_of(clauses[0].head))
        unit = compile_predicate(Target(key), clauses, linker.environment(), may_loop=False)
        return unit and linker.install(unit)


def as_fact(entry: ClauseEntry) -> Clause:
    """A clause as `clause/2` sees it: a fact whose last argument is the body."""
    return Clause(as_pattern((UNNAMED, *entry.args, entry.body or "true")), "true", None)
