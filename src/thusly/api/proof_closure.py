"""The closure that proofs are read from."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from thusly.api.engines import Engines
    from thusly.datalog import Closure

# Deriving so many again takes about as long as drawing a proof.
_MOST_FACTS_DERIVED_AFRESH = 2_000


class ProofClosure:
    """The closure that proofs are read from.

    Of a fact's several proofs, the closure holds the one that it happened to find first.

    That depends on the order in which facts came and went, which a restart forgets. So while it is
    cheap, proofs are read from a closure that is derived afresh, and depends on the facts alone.
    """

    def __init__(self, engines: Engines) -> None:
        self._engines = engines
        self._fresh: tuple[tuple[int, int], Closure] | None = None
        self._is_large = False

    def __call__(self) -> Closure:
        engines = self._engines
        if self._fresh is not None and self._fresh[0] == engines.version:
            return self._fresh[1]
        if self._fresh is not None:
            self._is_large, self._fresh = not self._is_small(self._fresh[1]), None
        kept = engines.closure()
        has_derived = not kept.relations.keys().isdisjoint(engines.code.rules.definitions)
        # Prolog goals may write or assert, so they are not asked more often than they must be.
        is_cheap = not (self._is_large or engines.code.closure.calling_clauses)
        if not (has_derived and is_cheap and self._is_small(kept)):
            return kept
        fresh = type(kept)(engines.code.closure, engines.store.fork(), engines.solutions)
        self._fresh = engines.version, fresh
        return fresh

    def _is_small(self, closure: Closure) -> bool:
        engines = self._engines
        derived = (closure.relations.get(key, ()) for key in engines.code.rules.definitions)
        size = sum(map(len, derived)) + sum(map(len, engines.store.relations.values()))
        return size <= _MOST_FACTS_DERIVED_AFRESH
