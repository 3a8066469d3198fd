"""Sort keys: the values that rows are ordered by, and the kinds within which Python orders them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable
from collections.abc import Set as AbstractSet
from datetime import date, datetime, timedelta, tzinfo
from decimal import Decimal
from math import isnan
from operator import attrgetter, itemgetter
from typing import Any

from thusly.core.cells import Row
from thusly.core.errors import Error
from thusly.core.terms import Boxed


class Unbounded(int):
    """The type of `UNBOUNDED`."""


UNBOUNDED = Unbounded()
"""The key of a row that meets any limit, such as the missing end of a period."""

_PLAIN_KINDS = frozenset({int, date, timedelta, tuple, Unbounded})
_IS_ODD: dict[type, Callable[[Any], object]] = {
    float: isnan,
    Decimal: Decimal.is_nan,
    datetime: attrgetter("tzinfo"),
}
"""For a type that is a kind too, the test of a value that is of another kind."""
_OWN_KEYS = frozenset({date, timedelta, *_IS_ODD})


def kind_of(value: Any) -> Any:
    """Values of one kind are ordered by Python as by the language. None is for all the rest."""
    kind: Any = type(value)
    if kind in _PLAIN_KINDS:
        return kind
    if kind is datetime:
        # A date meets a time as midnight in the time's zone, so each zone has an order of its own.
        return datetime if value.tzinfo is None else value.tzinfo
    if (kind is float and value == value) or (kind is Decimal and not value.is_nan()):
        return kind
    return None


def are_ordered_alike(kinds: AbstractSet[Hashable]) -> bool:
    """Whether Python orders any values of these kinds as the language does."""
    if len(kinds) == 1:
        return None not in kinds
    return (
        kinds == {int, float}
        or kinds == {int, Decimal}
        or all(isinstance(each, tzinfo) for each in kinds)
    )


def keys_and_kinds(
    key: Callable[[Row], Any], column: int | None, rows: Collection[Row]
) -> tuple[list[Any], set[Hashable]]:
    """The rows' keys and their kinds. A key that is just a `column` is read with no call a row."""
    if column is not None and (plain := plain_keys(list(map(itemgetter(column), rows)))):
        return plain
    keys = keys_of(key, rows)
    return keys, _kinds(keys, set(map(type, keys)))


def plain_keys(cells: list[Any]) -> tuple[list[Any], set[Hashable]] | None:
    """The values of cells and their kinds, if all are integers, or all other numbers or times."""
    types = set(map(type, cells))
    if types == {int}:
        return cells, {int}
    if types == {Boxed} and (types := set(map(itemgetter(0), cells))) <= _OWN_KEYS:
        values = list(map(itemgetter(1), cells))
        return values, _kinds(values, types)
    return None


def _kinds(values: list[Any], types: set[Any]) -> set[Hashable]:
    if types <= _PLAIN_KINDS:
        return types
    if len(types) == 1 and (is_odd := _IS_ODD.get(*types)) and not any(map(is_odd, values)):
        return types
    return set(map(kind_of, values))


def keys_of(key: Callable[[Row], Any], rows: Collection[Row]) -> list[Any]:
    """The key of each row, or None where working it out raises an error."""
    keys: list[Any] = []
    waiting = iter(rows)
    while len(keys) < len(rows):
        try:
            for row in waiting:
                keys.append(key(row))
        except Error:
            keys.append(None)
    return keys
