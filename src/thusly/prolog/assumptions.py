"""The assumptions that direct functions are compiled on, and what experience has refuted."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thusly.prolog.codegen import Mode, Target
from thusly.prolog.codegen.determinism import Determinism
from thusly.prolog.codegen.emitter import TooLarge
from thusly.prolog.codegen.heads import LoweredClause, lowered
from thusly.syntax.model import Clause

if TYPE_CHECKING:
    from thusly.prolog.linking import Linker


class Experience:
    """One machine's answers to the compiler's `Assumptions`.

    `guesses` gathers the answers about choices, which may change, for the function being compiled.
    """

    def __init__(self, linker: Linker) -> None:
        self.determinism = Determinism(linker.environment, linker.static_clauses)
        self.guesses: dict[Mode, bool] = {}
        self.not_only_integers: set[Clause | None] = set()
        self._linker = linker

    def is_open(self, mode: Mode) -> bool:
        self.guesses[mode] = self.determinism.is_open(mode)
        return self.guesses[mode]

    def has_only_integers(self, clause: Clause | None) -> bool:
        return clause not in self.not_only_integers

    def is_static(self, target: Target) -> bool:
        return self._linker.is_static(target)

    def sole_clause(self, target: Target) -> tuple[LoweredClause, object] | None:
        linker = self._linker
        # One that has never been called is not worth the room.
        if not linker.is_linked(target):
            return None
        own, clauses = linker.sources.get(linker.step_for(target), (None, ()))
        if own != target or len(clauses) != 1:
            return None
        try:
            return lowered(target.key, clauses[0], linker.environment()), linker.step_for(
                target.whole
            )
        except TooLarge:
            return None
