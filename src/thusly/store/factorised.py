"""Factorised rows: the result of a band join as spans of sorted columns, with no tuple for a pair.

Rows are made as they are read (Olteanu and Závodný, "Size bounds for factorised representations
of query results", 2015). A relation that holds them hashes them only when it is first searched or
changed, as it makes an index on first use.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from operator import sub
from typing import Any, TypeAlias

from thusly.core.budget import collector_paused
from thusly.core.cells import Cell, Row
from thusly.core.terms import Boxed
from thusly.store.relation import Columns, Relation

Factor: TypeAlias = list[Sequence[Cell]]
"""Columns of one length."""


class FactorisedRows:
    """Each row of `outer`, joined with the rows of `inner` from its start to its end."""

    def __init__(self, outer: Factor, inner: Factor, starts: list[int], ends: list[int]) -> None:
        self._outer, self._inner = outer, inner
        self._starts, self._ends = starts, ends
        self._counts = list(map(sub, ends, starts))
        if min(self._counts) < 0:
            self._counts = list(map(max, self._counts, repeat(0)))
        self.size = sum(self._counts)

    def are_distinct(self) -> bool:
        """Whether no row comes twice, as neither factor has a row twice."""
        return _is_distinct(self._outer) and _is_distinct(self._inner)

    @property
    def columns(self) -> Factor:
        """The columns of both factors, the outer ones first."""
        return [*self._outer, *self._inner]

    def rows(self, layout: Columns, columns: Sequence[Any] = ()) -> Iterator[Any]:
        """Rows of the columns in `layout`. `columns` may stand in for its own, cell for cell."""
        if not layout:
            return repeat((), self.size)
        columns = columns or self.columns
        spread = [
            map(repeat, columns[at], self._counts)
            if at < len(self._outer)
            else map(columns[at].__getitem__, map(slice, self._starts, self._ends))
            for at in layout
        ]
        return zip(*map(chain.from_iterable, spread), strict=False)


def _is_distinct(factor: Factor) -> bool:
    # An identifier settles it, and is far quicker to hash than a whole row or a decimal.
    if any(type(cells[0]) is not Boxed and len(set(cells)) == len(cells) for cells in factor):
        return True
    return bool(factor) and len(set(zip(*factor, strict=True))) == len(factor[0])


class FactorisedRelation(Relation):
    """A relation whose `rows`, all with one mark, are made from `pending` on first use."""

    __slots__ = ("_layout", "_mark", "pending")

    def __init__(
        self, pending: FactorisedRows | None = None, layout: Columns = (), mark: int = 0
    ) -> None:
        super().__init__()
        self.pending, self._layout, self._mark = pending, layout, mark
        if pending is not None:
            del self.rows

    def __getattr__(self, name: str) -> dict[Row, int]:
        if name != "rows" or self.pending is None:
            raise AttributeError(name)
        with collector_paused():
            self.rows, self.pending = dict.fromkeys(self, self._mark), None
        return self.rows

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows) if self.pending is None else self.pending.rows(self._layout)

    def __len__(self) -> int:
        return len(self.rows) if self.pending is None else self.pending.size

    def converted(self, convert: Callable[[Sequence[Cell]], Any]) -> Iterator[Any] | None:
        """The rows, with one call of `convert` for each column of a factor.

        None if the rows have been hashed, or if `convert` gives None.
        """
        if self.pending is None:
            return None
        columns = list(map(convert, self.pending.columns))
        return None if None in columns else self.pending.rows(self._layout, columns)
