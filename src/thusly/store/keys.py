"""The key constraint of records, told or derived: one row for each value of the key."""

from __future__ import annotations

from collections.abc import Collection
from operator import itemgetter

from thusly.core.cells import Row
from thusly.core.errors import Error
from thusly.core.terms import Key
from thusly.core.values import fact_term
from thusly.store.relation import Columns, Relation


class KeyClash(Error):
    """The error for a key's second row.

    `row` has the same key as `other`, which is there already or came earlier in the batch.
    """

    def __init__(self, key: Key, row: Row, other: Row) -> None:
        super().__init__(
            f"`{fact_term(key[0], row)}` has the same key as `{fact_term(key[0], other)}`",
            hint="A key has one row. Remove the old row first, or change it with `set`.",
        )
        self.key, self.row, self.other = key, row, other


def require_one_row_per_key(
    key: Key,
    columns: Columns,
    relation: Relation,
    rows: Collection[Row],
    leaving: Collection[Row] = (),
) -> None:
    """Raise `KeyClash` at the first of the rows whose key another has, among them or in `relation`.

    The rows may be in the relation already. Those `leaving` it are not counted.
    """
    select, index = itemgetter(*columns), relation.index(columns)
    if not relation.rows and len(set(map(select, rows))) == len(rows):
        return
    earlier: dict[object, Row] = {}
    for row in rows:
        wanted = select(row)
        if (other := earlier.setdefault(wanted, row)) != row:
            raise KeyClash(key, row, other)
        for other in index.get(wanted, ()):
            if other != row and other not in leaving:
                raise KeyClash(key, row, other)
