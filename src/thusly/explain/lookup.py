"""Finding rows without building an index that one explanation would not repay."""

from __future__ import annotations

from collections.abc import Iterable

from thusly.core.cells import Row
from thusly.store import Columns, Relation


def rows_with(relation: Relation, columns: Columns, values: Row) -> Iterable[Row]:
    """The rows of a told or derived relation that hold `values` in `columns`."""
    return (
        relation.search(columns, values[0] if len(values) == 1 else values) if columns else relation
    )
