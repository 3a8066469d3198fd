"""Whole matches in order of rank, from partial matches in order and a search that completes each.

This is the frontier method for sorting X + Y (Frederickson and Johnson, 1984), as used in ranked
enumeration of joins. A partial match is completed only once the one before it has given its best,
so the best pair of a million workers and a million jobs costs two look-ups.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from heapq import heappop, heappush, heapreplace
from itertools import count
from math import inf
from typing import Any, NamedTuple, Protocol, TypeAlias

from thusly.core.cells import Row
from thusly.productions.compiled_rules import Instantiation, RankedJoin, RankedMatch, following
from thusly.productions.shortlists import PartialMatch, end_of_level

# Beyond this, a quotient that happens to be whole can fall out of order with those that are floats.
_WHOLE_FLOATS = 2**53


class Descent(Enum):
    """How the priority goes from one level of a lane, the matches of one weight, to the next."""

    STRICT = auto()
    WEAK = auto()
    UNKNOWN = auto()


class Lane(NamedTuple):
    """Partial matches in an order that any one completion keeps. `after` a rank gives the rest."""

    after: Callable[[tuple[Any, ...]], Iterator[PartialMatch]]
    descent: Descent


class Completer(Protocol):
    """What makes whole matches of partial ones."""

    def search(self, cells: Row) -> RankedJoin:
        """The partial match's whole matches by priority, whether or not they have fired."""

    def is_hopeless(self, cells: Row) -> bool:
        """Asked of one that has none: whether those after it in its lane have none either."""

    def is_open(self) -> bool:
        """Whether what all the matches share still holds."""

    def negated_priority(self, match: Instantiation) -> Any: ...


@dataclass(slots=True)
class _Branch:
    """A partial match that is being completed.

    `followers` are those after it, until one is opened. If it `is_frontier`, that goes for the
    later levels of its lane too.
    """

    lane: Lane
    head: PartialMatch
    search: RankedJoin
    followers: Iterator[PartialMatch] | None
    is_frontier: bool
    match: Instantiation = ()


_Entry: TypeAlias = tuple[Any, tuple[Any, ...], int, _Branch]


class RankMerge:
    """A heap of branches, each under the rank of its best match when it was last asked."""

    def __init__(self, completer: Completer) -> None:
        self._completer = completer
        self._heap: list[_Entry] = []
        self._serials = count()

    def search(
        self, lanes: Sequence[Lane], fired: Mapping[Instantiation, int], time: int
    ) -> RankedJoin:
        heap = self._heap
        for lane in lanes:
            self._open_level(lane, ())
        while heap:
            branch = heap[0][-1]
            found = next(branch.search, None)
            if found is not None and found[1] == branch.match:
                if branch.is_frontier:
                    # Its priority is the best there is, and rounding may give the next level that.
                    branch.is_frontier = False
                    heapreplace(heap, self._entry(branch, found))
                    self._open_level(branch.lane, end_of_level(branch.head.rank[0]))
                    continue
                if fired.get(branch.match, -1) < time and not (yield found):
                    continue
                self._step(branch, following(branch.search))
                self._open_follower(branch)
            else:
                self._step(branch, found)
                if found is None and not self._completer.is_open():
                    return
                if found is None and not self._completer.is_hopeless(branch.head.cells):
                    self._open_follower(branch)

    def _step(self, branch: _Branch, found: RankedMatch | None) -> None:
        if found is None:
            heappop(self._heap)
        else:
            heapreplace(self._heap, self._entry(branch, found))

    def _entry(self, branch: _Branch, found: RankedMatch) -> _Entry:
        rank, branch.match = found
        priority = self._completer.negated_priority(branch.match)
        if branch.is_frontier:
            is_bound = branch.lane.descent is Descent.WEAK and abs(priority) < _WHOLE_FLOATS
            priority, rank = priority if is_bound else -inf, ()
        return priority, rank, next(self._serials), branch

    def _open_level(self, lane: Lane, after: tuple[Any, ...]) -> None:
        self._open(lane, lane.after(after), None, lane.descent is not Descent.STRICT)

    def _open_follower(self, leader: _Branch) -> None:
        followers, leader.followers = leader.followers, None
        if followers is not None:
            is_one_level = leader.lane.descent is not Descent.STRICT and not leader.is_frontier
            level = leader.head.rank[0] if is_one_level else None
            self._open(leader.lane, followers, level, leader.is_frontier)

    def _open(
        self, lane: Lane, heads: Iterator[PartialMatch], level: Any, is_frontier: bool
    ) -> None:
        """Start a branch for the first head that has a match, in any level or only the given."""
        completer = self._completer
        for head in heads:
            if level is not None and head.rank[0] != level:
                return
            search = completer.search(head.cells)
            if (found := next(search, None)) is not None:
                branch = _Branch(lane, head, search, heads, is_frontier)
                heappush(self._heap, self._entry(branch, found))
                return
            if not completer.is_open() or completer.is_hopeless(head.cells):
                return
