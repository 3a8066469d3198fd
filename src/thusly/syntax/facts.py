"""The ground facts of a program's text, in columns so that a large file takes little memory."""

from __future__ import annotations

from array import array
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, partial
from itertools import groupby
from operator import countOf
from typing import NamedTuple

from thusly.core.cells import Row
from thusly.core.source import Source, Span
from thusly.core.terms import Key


class Fact(NamedTuple):
    """A ground fact of the program's text."""

    key: Key
    row: Row
    span: Span


# Three times as fast as the named tuples' own constructors.
_new_fact = partial(tuple.__new__, Fact)
_new_span = partial(tuple.__new__, Span)


class WrittenFacts:
    """Facts in written order. Each `Fact` is made when it is asked for.

    Iterating makes them all, so prefer `keys`, `rows`, `predicates` and `of` for a whole program.
    """

    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        self.keys: list[Key] = []
        self.rows: list[Row] = []
        self.sources: list[Source] = []
        self.starts = array("q")
        self.ends = array("q")
        for fact in facts:
            self.append(fact)

    def append(self, fact: Fact) -> None:
        key, row, (source, start, end) = fact
        self.keys.append(key)
        self.rows.append(row)
        self.sources.append(source)
        self.starts.append(start)
        self.ends.append(end)
        vars(self).pop("predicates", None)

    def extend(self, other: WrittenFacts) -> None:
        self.keys += other.keys
        self.rows += other.rows
        self.sources += other.sources
        self.starts += other.starts
        self.ends += other.ends
        vars(self).pop("predicates", None)

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, at: int) -> Fact:
        span = Span(self.sources[at], self.starts[at], self.ends[at])
        return Fact(self.keys[at], self.rows[at], span)

    def __iter__(self) -> Iterator[Fact]:
        spans = map(_new_span, zip(self.sources, self.starts, self.ends, strict=True))
        return map(_new_fact, zip(self.keys, self.rows, spans, strict=True))

    def runs(self) -> Iterator[tuple[Key, range]]:
        """The positions of each stretch of facts that have one predicate."""
        start = 0
        for key, run in groupby(self.keys):
            end = start + countOf(run, key)
            yield key, range(start, end)
            start = end

    @cached_property
    def predicates(self) -> dict[Key, array[int]]:
        """The positions of each predicate's facts."""
        positions = {key: array("q") for key in dict.fromkeys(self.keys)}
        for at, key in enumerate(self.keys):
            positions[key].append(at)
        return positions

    def of(self, key: Key) -> Iterator[Fact]:
        return map(self.__getitem__, self.predicates.get(key, ()))

    def rows_of(self, key: Key) -> Iterator[Row]:
        return map(self.rows.__getitem__, self.predicates.get(key, ()))

    def first(self, key: Key) -> Fact:
        return self[self.predicates[key][0]]

    def places(self, wanted: Collection[tuple[Key, Row]] | None) -> dict[tuple[Key, Row], Span]:
        """Where each of the `wanted` facts, or with None every fact, is first written."""
        found: dict[tuple[Key, Row], Span] = {}
        for at, fact in enumerate(zip(self.keys, self.rows, strict=True)):
            if (wanted is None or fact in wanted) and fact not in found:
                found[fact] = Span(self.sources[at], self.starts[at], self.ends[at])
        return found
