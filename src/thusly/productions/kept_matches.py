"""Partial matches that outlast one search: Rete's beta memory (Forgy, 1982), kept on demand.

A match that has gone is dropped with its row, or when a search next meets it. One that lacks
partners is set aside until a row comes or goes that could give it some.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import date, datetime, timedelta
from functools import partial
from itertools import count, islice
from math import isfinite, prod
from typing import Any

from thusly.compiler.priority_weights import adds_exactly
from thusly.compiler.ranked_scans import ChangeLog
from thusly.compiler.runtime import Relations
from thusly.compiler.shortlist_code import CoreCode
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.core.ordering import row_key
from thusly.productions.rank_merge import Descent, Lane
from thusly.productions.shortlists import KeyTest, PartialMatch, Shortlist
from thusly.store.sort_keys import kind_of

SPARE_CHANGES = 1_000
"""All is forgotten after this many changes, and two more for each match that was first found."""
MATCHES_FOR_A_ROW = 4
"""A join that has more than so many for each row of its relations is not kept."""
_WITNESSES_SEEN = 32
_EPOCH = datetime(2000, 1, 1)


class _Shelves:
    """The matches, which a waiting search holds on to even if its `KeptMatches` starts anew.

    A bucket has a shortlist for each lane. `listed` has the matches that are on one, and `aside`
    those that wait for a change, under each watch and the cells that it looks for.
    """

    __slots__ = ("aside", "buckets", "listed", "width")

    def __init__(self, width: int) -> None:
        self.width = width
        self.buckets: dict[Row, dict[Hashable, Shortlist]] = {}
        self.listed: dict[Row, PartialMatch] = {}
        self.aside: dict[tuple[int, Row], dict[Any, PartialMatch]] = defaultdict(dict)

    def add(self, match: PartialMatch) -> None:
        if (old := self.listed.get(match.cells)) is not None:
            if old.marks == match.marks:
                return
            self.remove(old)
        self.listed[match.cells] = match
        lanes = self.buckets[match.cells[: self.width]]
        if match.lane in lanes:
            lanes[match.lane].add(match)
        else:
            lanes[match.lane] = Shortlist([match])

    def remove(self, match: PartialMatch) -> None:
        if self.listed.get(match.cells) is match:
            del self.listed[match.cells]
            lanes = self.buckets[match.cells[: self.width]]
            lanes[match.lane].remove(match)
            if not lanes[match.lane]:
                del lanes[match.lane]


class KeptMatches:
    """The matches of one core in one working memory, for the buckets that were asked for.

    It stops being of use once they are too many, or a weight that must add exactly does not.
    """

    def __init__(self, code: CoreCode, relations: Relations, budget: Any, newest: bool) -> None:
        self._code = code
        self._state = relations, None, budget
        self._age_sign = -1 if newest else 1
        self._weight_sign = 1
        self._serials = count()
        self._is_of_use = True
        kinds = {*((key, True) for key, _ in code.from_rows), *(each.kind for each in code.watches)}
        # Rows that have gone would hide from the limits, and yet blur the extremes of their blocks.
        self._dropped = (code.core.facts[0].key, False) if len(code.from_rows) == 1 else None
        self.log = ChangeLog(kinds.union([self._dropped] if self._dropped else ()))
        self._forget()

    def _forget(self) -> None:
        self._shelves = _Shelves(len(self._code.grouping))
        self._room = SPARE_CHANGES
        self.log.restart(0)

    def shortlists(self, context: Row) -> dict[Hashable, Shortlist] | None:
        """The lanes of the context's bucket, brought up to date. None if they are of no use."""
        code = self._code
        if not self._is_of_use:
            return None
        if code.core.weight.offsets and not self._are_offsets_exact(context):
            return None
        if self.log.has_overflowed or self._room < 0:
            self._forget()
        self._catch_up()
        bucket = tuple([context[at] for at in code.bucket_places])
        if bucket not in self._shelves.buckets:
            self._fill(bucket)
        if not self._is_of_use:
            self._forget()
        return self._shelves.buckets.get(bucket)

    def lanes(self, context: Row) -> list[Lane] | None:
        """The matches that have partners and are within limits, in lanes by falling priority."""
        if (shortlists := self.shortlists(context)) is None:
            return None
        signs = [self._sign(context, each) for each in shortlists.values()]
        if -self._weight_sign in signs and self._weight_sign not in signs:
            self._weight_sign = -self._weight_sign
            self._forget()
            return self.lanes(context)
        code, shelves, width = self._code, self._shelves, self._shelves.width

        def passes(limit: Callable[..., bool], cells: Row) -> bool:
            return limit(*self._state, *context, *cells[width:])

        tests: list[KeyTest] = [(side, partial(passes, limit)) for side, limit in code.limits]
        descent = Descent.STRICT if code.core.weight.is_strict else Descent.WEAK
        return [
            Lane(
                partial(self._after, shelves, shortlist, tests),
                descent if sign in (0, self._weight_sign) else Descent.UNKNOWN,
            )
            for shortlist, sign in zip(shortlists.values(), signs, strict=True)
        ]

    def negated_weight(self, cells: Row) -> tuple[Any, Hashable]:
        """The first part of a match's rank, and the kind of the weights that it is ordered among.

        The kind is None for one that has no place in any order, which is a level of its own.
        """
        weight = self._code.core.weight
        try:
            terms = self._code.terms(*self._state, *cells)
            if weight.offsets and not all(map(adds_exactly, terms)):
                self._is_of_use = False
            value = terms[0] if len(terms) == 1 else sum(terms)
            kind: Any = type(value)
            if weight.is_strict:
                if kind is int or isfinite(value):
                    return -value, kind
            # Inside a whole that holds a Decimal, floats would be worked out as decimals.
            elif kind is not float or type(weight.terms[0]) is not tuple:
                sign = self._weight_sign * all(self._code.own_factors(*self._state, *cells))
                return -sign * _amount(value), kind_of(value)
        except LimitError:
            raise
        except (Error, TypeError, ValueError, ArithmeticError):
            self._is_of_use &= not weight.offsets
        return next(self._serials), None

    def _are_offsets_exact(self, context: Row) -> bool:
        try:
            return all(map(adds_exactly, self._code.offsets(*self._state, *context)))
        except LimitError:
            raise
        except Error:
            return False  # A date, say, is a term of a difference but has no multiples.

    def _sign(self, context: Row, shortlist: Shortlist) -> int | None:
        """Whether the lane's priority rises or falls with its weight, if that is known."""
        example = shortlist[0]
        if example.lane[0] is None:
            return None
        if not self._code.core.weight.factors:
            return 1
        factors = self._code.factors(*self._state, *context, *example.cells[self._shelves.width :])
        try:
            return prod((each > 0 * each) - (each < 0 * each) for each in factors)
        except (TypeError, ArithmeticError):
            return None

    def _after(
        self, shelves: _Shelves, shortlist: Shortlist, tests: list[KeyTest], rank: tuple[Any, ...]
    ) -> Iterator[PartialMatch]:
        for match in shortlist.passing(tests, rank):
            awaited = self._awaited(match) if self._is_there(match) else []
            if awaited is None:
                yield match
                continue
            shelves.remove(match)
            for change in awaited:
                shelves.aside[change][match.rank[-1]] = match

    def _is_there(self, match: PartialMatch) -> bool:
        return bool(self._code.marks(*self._state, *match.cells) == match.marks)

    def _awaited(self, match: PartialMatch) -> list[tuple[int, Row]] | None:
        """The changes that could give it partners, or None if it has some."""
        code, arguments = self._code, (*self._state, *match.cells)
        try:
            for at, watch in enumerate(code.witnesses):
                # The first blockers that an index gives are the likeliest to be taken soon.
                if blockers := list(islice(watch.awaited(*arguments), _WITNESSES_SEEN)):
                    return [(at, blockers[match.rank[-1] % len(blockers)])]
            if not code.core.partners or next(code.partners(*arguments), None) is not None:
                return None
            watches = islice(enumerate(code.watches), len(code.witnesses), None)
            return [(at, cells) for at, watch in watches for cells in watch.awaited(*arguments)]
        except LimitError:
            raise
        except Error:
            return None  # It is left to the search, which knows the test's guards.

    def _fill(self, bucket: Row) -> None:
        code, shelves = self._code, self._shelves
        rows = sum(len(self._state[0][key].rows) for key, _ in code.from_rows)
        room = max(SPARE_CHANGES + MATCHES_FOR_A_ROW * rows - len(shelves.listed), 0)
        found = list(islice(code.fill(*self._state, *bucket), room + 1))
        if len(found) > room:
            self._is_of_use = False
            return
        lanes: dict[Hashable, list[PartialMatch]] = defaultdict(list)
        for match in self._new(found):
            shelves.listed[match.cells] = match
            lanes[match.lane].append(match)
        shelves.buckets[bucket] = {lane: Shortlist(each) for lane, each in lanes.items()}
        self._room += 2 * len(found) - (not found)
        self.log.restart(max(self._room, 1))

    def _catch_up(self) -> None:
        code, shelves = self._code, self._shelves
        for kind, rows in self.log.take().items():
            for key, from_rows in code.from_rows:
                if kind == (key, True):
                    present = self._state[0][key].rows
                    found = from_rows(*self._state, [row for row in rows if row in present])
                    for match in self._new(
                        c for c in found if c[: shelves.width] in shelves.buckets
                    ):
                        self._room -= 1
                        shelves.add(match)
                elif kind == self._dropped:
                    for cells in from_rows(*self._state, rows):
                        if (old := shelves.listed.get(cells)) and not self._is_there(old):
                            shelves.remove(old)
            for number, watch in enumerate(code.watches):
                for row in rows if watch.kind == kind and shelves.aside else ():
                    cells = tuple([row[column] for column in watch.columns])
                    for match in shelves.aside.pop((number, cells), {}).values():
                        if self._is_there(match):
                            shelves.add(match)

    def _new(self, found: Iterable[Row]) -> Iterator[PartialMatch]:
        code, state = self._code, self._state
        for cells in found:
            weight, kind = self.negated_weight(cells)
            if not self._is_of_use:
                return
            marks, key = code.marks(*state, *cells), self._key(cells) if code.limits else None
            ages = [self._age_sign * age for age in marks[: code.aged]]
            values = [row_key(tuple([cells[at] for at in code.loose]))] if code.loose else ()
            rank = weight, False, *ages, *values, next(self._serials)
            lane = kind, kind_of(key), *[cells[at] for at in code.split]
            yield PartialMatch(rank, cells, marks, key, lane)

    def _key(self, cells: Row) -> Any:
        try:
            key = self._code.key(*self._state, *cells)
        except LimitError:
            raise
        except Error:
            return None
        return None if kind_of(key) is None else key


def _amount(value: Any) -> Any:
    """A number or duration that is in the value's order, and can be negated."""
    if type(value) is datetime:
        return value.replace(tzinfo=None) - _EPOCH - (value.utcoffset() or timedelta())
    if type(value) is date:
        return value.toordinal()
    if type(value) in (int, timedelta) or isfinite(value):
        return value
    raise ValueError(value)
