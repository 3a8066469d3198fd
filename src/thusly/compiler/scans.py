"""The rows that a search loops over: in order of age, and safe from changes while it waits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, filterfalse, islice, tee
from typing import Any, TypeAlias

from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key

Ages: TypeAlias = Mapping[Row, int]
ByAge: TypeAlias = Callable[[Any], Iterable[Row]]

# Most searches end within their first rows, and must not pay for a copy of a large bucket.
_FIRST_PAGE = 16
_PAGE_GROWTH = 8
_COPIED_WHOLE = 128
_WORTH_A_JOIN = 4


def oldest_first(bucket: Any) -> Iterable[Row]:
    if len(bucket) <= _COPIED_WHOLE:
        return tuple(bucket)
    return chain.from_iterable(_pages(bucket, iter))


def newest_first(bucket: Any) -> Iterable[Row]:
    if len(bucket) <= _COPIED_WHOLE:
        return tuple(bucket)[::-1]
    return chain.from_iterable(_pages(bucket, reversed))


def _pages(bucket: Any, direction: Callable[[Any], Iterator[Row]]) -> Iterator[Iterable[Row]]:
    """Ever longer copies of one end of the bucket, each without the rows already given.

    A row that has left, or left and come back, may be given or not: its age rules it out later.
    """
    size, given = _FIRST_PAGE, set[Row]()
    page = tuple(islice(direction(bucket), size))
    yield page
    while len(page) == size:
        given.update(page)
        size *= _PAGE_GROWTH
        page = tuple(islice(direction(bucket), size))
        yield filterfalse(given.__contains__, page)


def narrowed(by_age: ByAge, bucket: Any, ages: Ages, joined: Iterable[Row]) -> Iterable[Row]:
    """The bucket's rows that are among `joined`, which is read only if the bucket is large."""
    if len(bucket) > _WORTH_A_JOIN:
        try:
            bucket = sorted(set(joined), key=ages.__getitem__)
        except LimitError:
            raise
        except Error:
            # The join ran without the rule's other conditions, which may be its guards.
            pass
    return by_age(bucket)


class PartialJoins:
    """For parts of rules, the rows that have partners, kept while their relations stay the same.

    `changed` holds a number for each relation, which its owner must replace at every change.
    """

    __slots__ = ("_kept", "changed")

    def __init__(self) -> None:
        self.changed: dict[Key, int] = {}
        self._kept: dict[object, tuple[list[int | None], Iterator[Row] | None]] = {}

    def partnered(
        self,
        by_age: ByAge,
        bucket: Any,
        part: object,
        reads: tuple[Key, ...],
        has_partners: Callable[[Row], Any],
    ) -> Iterable[Row]:
        if len(bucket) <= _WORTH_A_JOIN:
            return by_age(bucket)
        stamp = list(map(self.changed.get, reads))
        then, kept = self._kept.get(part, (None, None))
        if stamp != then:
            # Keeping doubles the work, so it starts only once a part is needed twice unchanged.
            self._kept[part] = stamp, None
            return by_age(bucket)
        kept, rows = tee(kept or filter(_unless_it_fails(has_partners), by_age(bucket)))
        self._kept[part] = stamp, kept
        return rows


def _unless_it_fails(test: Callable[[Row], Any]) -> Callable[[Row], Any]:
    """A row whose test raises an error is left to the search, which knows the test's guards."""

    def passes(row: Row) -> Any:
        try:
            return test(row)
        except LimitError:
            raise
        except Error:
            return True

    return passes
