"""Finding rows without building an index that one explanation would not repay."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import compress, repeat
from operator import eq, itemgetter
from typing import Any

from thusly.core.cells import Row
from thusly.store import Columns

# Building an index costs about as much as this many scans.
SCANS_PER_INDEX = 8


class Finder:
    """Looks rows up by scanning, until a relation has been scanned often enough to index it."""

    def __init__(self) -> None:
        self._scans: Counter[tuple[int, Columns]] = Counter()

    def rows(self, relation: Any, arity: int, columns: Columns, values: Row) -> Iterable[Row]:
        """The rows of a told or derived relation that hold `values` in `columns`."""
        if len(columns) == arity:
            return (values,) if values in relation else ()
        rows: Iterable[Row] | None = relation.peek(columns, values) if columns else relation
        if rows is not None:
            return rows
        self._scans[id(relation), columns] += 1
        if self._scans[id(relation), columns] > SCANS_PER_INDEX:
            return list(relation.lookup(columns, values))
        wanted = values[0] if len(values) == 1 else values
        return compress(relation, map(eq, map(itemgetter(*columns), relation), repeat(wanted)))
