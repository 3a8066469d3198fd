"""Deltas: the rows that a relation gained and lost, and the log from which they are worked out."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from thusly.core.cells import Row

_SLACK = 1024


class Delta(NamedTuple):
    """The net change to a relation."""

    added: list[Row]
    removed: list[Row]


class DeltaLog(dict[Row, bool]):
    """A log of the rows that may have changed, each with whether it was there at the start.

    Note a row with `setdefault`, so that only its first state counts.
    """

    _tidy_at = _SLACK

    def net(self, rows: Container[Row]) -> Delta:
        """The difference between the start and `rows`."""
        added, removed = [], []
        for row, was_there in self.items():
            if row in rows:
                if not was_there:
                    added.append(row)
            elif was_there:
                removed.append(row)
        return Delta(added, removed)

    def tidy(self, rows: Container[Row], keep: Row | None = None) -> None:
        """Now and then forget the rows that came and went, so that memory follows the relation."""
        if len(self) > self._tidy_at:
            for row in [
                row for row, was in self.items() if not (was or row in rows or row == keep)
            ]:
                del self[row]
            self._tidy_at = 2 * len(self) + _SLACK
