"""The whole state of a knowledge base as plain data: what a fork, a pickle and a file hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from thusly.core.terms import Key
from thusly.store import Store

if TYPE_CHECKING:
    from thusly.productions.progress import Progress
    from thusly.prolog.snapshot import PrologState

FactFile: TypeAlias = tuple[int, str, Sequence[int]]
"""For proofs to cite: the age of a file's first new row, its name, and each new row's line."""


@dataclass(slots=True)
class Snapshot:
    """All that the rules alone do not determine. Derived facts, tables and indexes are not in it.

    `Engines.snapshot` takes one, and `Engines.resume` goes on from one and uses it up. `told` has
    the relations that a caller told, even if they are empty. An engine that never started has None.

    State that is kept as rows of `facts` is forked, saved and rolled back with no more code. Give
    such a relation a name that starts with `$`.
    """

    facts: Store
    told: set[Key]
    fact_files: tuple[FactFile, ...]
    prolog: PrologState | None
    productions: Progress | None
