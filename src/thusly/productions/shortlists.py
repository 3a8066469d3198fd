"""A shortlist: partial matches in order of rank, searched for the best whose key is within limits.

It answers the queries of a priority search tree (McCreight, 1985), but is a list of blocks that
each know their least and greatest key, so that the loops over it run in C.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, compress, count, islice, repeat
from operator import and_, attrgetter, ge, le
from typing import Any, NamedTuple, TypeAlias

from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError

BLOCK = 128
_RANK, _KEY = attrgetter("rank"), attrgetter("key")


class PartialMatch(NamedTuple):
    """A partial match.

    Values for some of a rule's facts, which had the ages in `marks`. No two have one `rank`, which
    starts with the negated weight and then False. `lane` names the shortlist that it belongs on.
    """

    rank: tuple[Any, ...]
    cells: Row
    marks: tuple[Any, ...]
    key: Any
    lane: tuple[Hashable, ...] = ()


def end_of_level(negated_weight: Any) -> tuple[Any, ...]:
    """A rank just after those of all the matches of one weight."""
    return negated_weight, True


KeyTest: TypeAlias = tuple[bool, Callable[[Row], bool]]
"""Whether it is the high keys that pass, and a test of cells that changes once along the keys."""


class Shortlist:
    """Partial matches whose keys are all of one kind, or all None.

    `_ends` has a rank for each block that none in it exceeds. `_keys` has every key that was ever
    here, in order, and `_examples` the cells of a match with each.
    """

    def __init__(self, matches: Iterable[PartialMatch]) -> None:
        ranked = sorted(matches, key=_RANK)
        self._examples = {each.key: each.cells for each in ranked if each.key is not None}
        self._keys = sorted(self._examples)
        self._edges: dict[int, int] = {}
        self._blocks: list[list[PartialMatch]] = []
        self._ends: list[tuple[Any, ...]] = []
        self._lows: list[Any] = []
        self._highs: list[Any] = []
        self._replace(0, [ranked[at : at + BLOCK] for at in range(0, len(ranked), BLOCK)])

    def __bool__(self) -> bool:
        return bool(self._blocks)

    def __getitem__(self, place: int) -> PartialMatch:
        if place < len(self._blocks[0]):
            return self._blocks[0][place]
        ends = list(accumulate(map(len, self._blocks)))
        at = bisect_right(ends, place)
        return self._blocks[at][place - ends[at]]

    def place_of(self, rank: tuple[Any, ...]) -> int:
        """How many matches rank ahead."""
        at = bisect_left(self._ends, rank)
        ahead = sum(map(len, islice(self._blocks, at)))
        return ahead + (at < len(self._blocks) and bisect_left(self._blocks[at], rank, key=_RANK))

    def _replace(self, at: int, blocks: list[list[PartialMatch]]) -> None:
        place = slice(at, at + 1)
        self._blocks[place] = blocks
        self._ends[place] = [block[-1].rank for block in blocks]
        if self._keys:
            self._lows[place] = [min(map(_KEY, block)) for block in blocks]
            self._highs[place] = [max(map(_KEY, block)) for block in blocks]

    def add(self, match: PartialMatch) -> None:
        key = match.key
        if key is not None and key not in self._examples:
            self._examples[key] = match.cells
            insort(self._keys, key)
        if not self._blocks:
            self._replace(0, [[match]])
            return
        at = min(bisect_left(self._ends, match.rank), len(self._blocks) - 1)
        block = self._blocks[at]
        insort(block, match, key=_RANK)
        self._ends[at] = block[-1].rank
        if len(block) > 2 * BLOCK:
            self._replace(at, [block[:BLOCK], block[BLOCK:]])
        elif key is not None:
            self._lows[at], self._highs[at] = min(self._lows[at], key), max(self._highs[at], key)

    def remove(self, match: PartialMatch) -> None:
        """Remove a match that is here. Its block's extremes are mended when they mislead."""
        at = bisect_left(self._ends, match.rank)
        block = self._blocks[at]
        del block[bisect_left(block, match.rank, key=_RANK)]
        if not block:
            self._replace(at, [])

    def passing(
        self, tests: Sequence[KeyTest], rank: tuple[Any, ...] = ()
    ) -> Iterator[PartialMatch]:
        """In order, the matches after a rank that pass the tests now, and perhaps a few others.

        The list may change meanwhile.
        """
        start, end = 0, len(self._keys)
        for number, (is_lower, test) in enumerate(tests if self._keys else ()):
            try:
                edge = self._edges[number] = self._edge(is_lower, test, self._edges.get(number, 0))
            except LimitError:
                raise
            except Error:
                continue  # The search will raise it, if the test's guards let it get there.
            start, end = (max(start, edge), end) if is_lower else (start, min(end, edge))
            if start >= end:
                return
        least = self._keys[start] if start else None
        most = self._keys[end - 1] if end < len(self._keys) else None
        while (match := self._after(rank, least, most)) is not None:
            yield match
            rank = match.rank

    def _edge(self, is_lower: bool, test: Callable[[Row], bool], guess: int) -> int:
        """Where among the keys the test changes, found by galloping from where it last did."""

        def is_past(at: int) -> bool:
            return test(self._examples[self._keys[at]]) is is_lower

        size, step = len(self._keys), 1
        low = high = guess
        while low and is_past(low - 1):
            low, high, step = max(low - step, 0), low - 1, 2 * step
        if high == guess:
            while high < size and not is_past(high):
                low, high, step = high + 1, min(high + step, size), 2 * step
        return bisect_left(range(size), True, low, high, key=is_past)

    def _after(self, rank: tuple[Any, ...], least: Any, most: Any) -> PartialMatch | None:
        first = bisect_right(self._ends, rank)
        if least is None and most is None:
            places: Iterable[int] = range(first, len(self._blocks))
        else:
            lows, highs = islice(self._lows, first, None), islice(self._highs, first, None)
            places = compress(count(first), _overlapping(lows, highs, least, most))
        for at in places:
            block = self._blocks[at]
            rest: Iterable[PartialMatch] = block[bisect_right(block, rank, key=_RANK) :]
            if least is not None or most is not None:
                rest = compress(rest, _overlapping(map(_KEY, rest), map(_KEY, rest), least, most))
            for match in rest:
                return match
            self._replace(at, [block])
        return None


def _overlapping(lows: Iterable[Any], highs: Iterable[Any], least: Any, most: Any) -> Iterable[Any]:
    """For each span of keys, whether it reaches the limits. None is no limit."""
    if most is None:
        return map(ge, highs, repeat(least))
    if least is None:
        return map(le, lows, repeat(most))
    return map(and_, map(ge, highs, repeat(least)), map(le, lows, repeat(most)))
