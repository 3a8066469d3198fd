"""What a program's text shows of the data in each column: its type, its values, its compounds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from thusly.core.cells import Row, thaw
from thusly.core.terms import Key, Pattern, Variable, args_of, key_of
from thusly.syntax.conditions import Unify
from thusly.syntax.lint.abstract_values import RelationColumn
from thusly.syntax.lint.bodies import Body, bodies_of, compounds
from thusly.syntax.model import Rules

# A column's first facts stand for the rest, so that a large file costs no more than a small one.
FACTS_SAMPLED = 200
_SCALARS = ("int", "float", "decimal", "number", "text", "bool", "date", "datetime")

Functors = dict[Key, set[RelationColumn | None]]
"""The columns in which each functor is met, with None for any other place."""


class ColumnData:
    """An index of the program's data. Each part is made when a check first needs it."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.bodies = list(bodies_of(rules))
        self._values: dict[RelationColumn, list[Pattern]] = {}

    @cached_property
    def _rows(self) -> dict[Key, list[Row]]:
        facts = self.rules.facts
        return {key: list(islice(facts.rows_of(key), FACTS_SAMPLED)) for key in facts.predicates}

    def values(self, columns: Iterable[RelationColumn]) -> list[Pattern]:
        """A sample of what facts state in these columns."""
        found: list[Pattern] = []
        for column in columns:
            if column not in self._values:
                rows = self._rows.get(column[0], ())
                self._values[column] = [thaw(row[column[1]]) for row in rows]
            found += self._values[column]
        return found

    def never_holds(self, column: RelationColumn, value: Pattern) -> bool:
        """Whether the column is one of stated facts alone, and none of them has the value."""
        values = self.values([column])
        is_open = column[0] in self.rules.dynamic or column in self._written
        return 0 < len(values) < FACTS_SAMPLED and value not in values and not is_open

    @cached_property
    def _written(self) -> set[RelationColumn | None]:
        return {each.column for body in self.bodies for each in body.outputs}

    def kind(self, columns: Iterable[RelationColumn]) -> str | None:
        """The type that a record gives one of these columns, if it is one of single values."""
        for key, at in columns:
            if (record := self.rules.records.get(key)) and record.types[at] in _SCALARS:
                return record.types[at]
        return None

    def is_optional(self, columns: Iterable[RelationColumn]) -> bool:
        records = self.rules.records
        return any(key in records and records[key].optional[at] for key, at in columns)

    @cached_property
    def stated(self) -> Functors:
        """The functors in facts and in the heads of clauses."""
        columns = [(key, at) for key in self._rows for at in range(key[1])]
        return _functors(
            [(value, column) for column in columns for value in self.values([column])]
            + [each[:2] for body in self.bodies if body.is_clause for each in body.outputs]
        )

    @cached_property
    def built(self) -> Functors:
        """The functors in what definitions and productions conclude."""
        return _functors([each[:2] for body in self.bodies for each in body.outputs])

    @cached_property
    def matched(self) -> Functors:
        return _functors([each for body in self.bodies for each in _patterns(body)])

    @cached_property
    def taken_apart(self) -> Functors:
        """The functors in patterns that get a compound's parts out of it."""
        return _functors(
            [
                (pattern, column)
                for body in self.bodies
                for pattern, column in _patterns(body)
                if body.takes_apart(pattern) or _is_passed_on(pattern, body)
            ]
        )


def _is_passed_on(pattern: Pattern, body: Body) -> bool:
    """`A * B` in both the head and a condition, as in a rule that recurses over formulas."""
    if not all(type(each) is Variable for each in args_of(pattern)):
        return False
    return any(type(each.term) is tuple and each.term == pattern for each in body.outputs)


def _patterns(body: Body) -> Iterator[tuple[Pattern, RelationColumn | None]]:
    for match in body.matches:
        yield from ((a, (match.key, at)) for at, a in enumerate(match.args) if type(a) is tuple)
    for each in body.conditions:
        if isinstance(each, Unify):
            yield from ((side, None) for side in (each.left, each.right) if type(side) is tuple)


def _functors(places: Sequence[tuple[Pattern, RelationColumn | None]]) -> Functors:
    found: Functors = defaultdict(set)
    for term, column in places:
        for part in compounds(term) if type(term) is tuple else ():
            found[key_of(part)].add(column)
    return dict(found)
