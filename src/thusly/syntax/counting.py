"""Whether `between` counts, or tests what a fact after it binds.

Counting 100, 101, … never meets the price 150.00, so the rule would fail in silence. As a test,
`between` refuses such a value and gives the mend. So a fact that may hold one is tried first.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from thusly.core.terms import Key, Variable
from thusly.syntax.analysis.binding import binds, mentioned, variables_of, walk
from thusly.syntax.conditions import (
    NUMERIC_AGGREGATES,
    Aggregate,
    Between,
    Condition,
    Evaluate,
    Match,
)
from thusly.syntax.model import Definition
from thusly.syntax.records import Record

_FRACTIONAL = ("decimal", "float")
_OPEN = (None, "any", "number")


@dataclass(frozen=True)
class Counting:
    """Puts each `between` behind the fact that may give it a value that it cannot count."""

    records: Mapping[str, Record]
    definitions: Mapping[Key, Sequence[Definition]]

    def arranged(self, conditions: Sequence[Condition]) -> list[Condition]:
        """The conditions of one conjunction. Its facts keep their order."""
        arranged = list(conditions)
        for between in [each for each in conditions if isinstance(each, Between)]:
            start = arranged.index(between)
            if end := self._end_of_wait(arranged, start, between):
                arranged[start:end] = sorted(
                    arranged[start:end], key=lambda each: not isinstance(each, Match)
                )
        return arranged

    def _end_of_wait(self, conditions: list[Condition], start: int, between: Between) -> int:
        """The position after the fact that is to go ahead of the `between`, or 0."""
        target = between.target
        if type(target) is not Variable or any(target in binds(c) for c in conditions[:start]):
            return 0
        users = [c for c in conditions[start:] if isinstance(c, Match) and target in c.args]
        for match in users:
            column = match.args.index(target)
            if self._type_of(match.key, column) in _FRACTIONAL or (
                match is users[0]
                and _is_as_cheap(conditions, between, match)
                and self._may_be_fractional(match, column)
            ):
                return conditions.index(match) + 1
        return 0

    def _type_of(self, key: Key, column: int) -> str | None:
        record = self.records.get(key[0])
        return record.types[column] if record and record.key == key else None

    def _may_be_fractional(self, match: Match, column: int) -> bool:
        """Of a defined relation, only columns that a counted value could not restrict."""
        if match.is_told:
            return self._type_of(match.key, column) in _OPEN
        waiting, seen = [(match.key, column)], set()
        while waiting:
            key, at = place = waiting.pop()
            if (kind := self._type_of(key, at)) in _FRACTIONAL:
                return True
            if kind in _OPEN and place not in seen:
                seen.add(place)
                rules = self.definitions.get(key, ())
                if any(_computes(each, at) for each in rules):
                    return True
                if rules and all(map(_reads_one_told_fact, rules)) and key == match.key:
                    return True
                if not self._recurs(key):
                    waiting += [source for each in rules for source in _sources(each, at)]
        return False

    def _recurs(self, key: Key) -> bool:
        waiting = [key]
        reached: set[Key] = set()
        while waiting:
            for rule in self.definitions.get(waiting.pop(), ()):
                new = {each.key for each in _matches(rule)} - reached
                reached |= new
                waiting += new
        return key in reached


def _is_as_cheap(conditions: list[Condition], between: Between, match: Match) -> bool:
    """Whether the facts up to the match lose no look-up by going ahead of the `between`.

    Counting stays where it walks a grid or the neighbours of a value, or feeds other conditions.
    """
    computed = {v for each in conditions if isinstance(each, Evaluate) for v in binds(each)}
    bounds = (between.low, between.high)
    if any(variables_of(end) and (type(end) is not Variable or end in computed) for end in bounds):
        return False
    counted = {v for each in conditions if isinstance(each, Between) for v in binds(each)}
    passed = conditions[conditions.index(between) + 1 : conditions.index(match)]
    return len(counted & mentioned(match)) == 1 and all(
        isinstance(each, Match) or not binds(each) for each in passed
    )


def _matches(definition: Definition) -> list[Match]:
    return [each for each in walk(definition.conditions) if isinstance(each, Match)]


def _reads_one_told_fact(definition: Definition) -> bool:
    return [each.is_told for each in _matches(definition)] == [True]


def _computes(definition: Definition, column: int) -> bool:
    """Whether the column is the result of arithmetic."""
    value = definition.args[column]
    return any(
        (isinstance(each, Evaluate) and each.target == value)
        or (
            isinstance(each, Aggregate)
            and each.function in NUMERIC_AGGREGATES
            and each.result == value
        )
        for each in walk(definition.conditions)
    )


def _sources(definition: Definition, column: int) -> Iterator[tuple[Key, int]]:
    """The columns that a definition takes this one from."""
    for each in _matches(definition):
        for at, arg in enumerate(each.args):
            if arg == definition.args[column]:
                yield each.key, at
