"""Warnings of misspelt values: a condition waits for `aproved`, and rules only give `approved`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from thusly.core.cells import Cell
from thusly.core.errors import Problem, is_slip
from thusly.core.terms import Key, Pattern, Variable, indicator
from thusly.syntax.conditions import Add, Match, Update
from thusly.syntax.lint.places import warning
from thusly.syntax.lint.uses import Uses, changes
from thusly.syntax.model import Rules

# A column with more values than this holds data, and not the names of a few states.
_MOST_VALUES = 50

_Column = tuple[Key, int]


def doubtful_values(uses: Uses) -> Iterator[Problem]:
    rules = uses.rules
    awaited: dict[_Column, list[Match]] = defaultdict(list)
    for match in uses.matches:
        for at, arg in enumerate(match.args):
            if type(arg) is str and not (match.key in rules.definitions or match.key in uses.made):
                awaited[match.key, at].append(match)
    given: dict[_Column, set[str]] = {column: set() for column in awaited}
    for column, value in _given(rules, {key for key, _ in awaited}) if awaited else ():
        if type(value) is Variable:
            awaited.pop(column, None)  # A rule can write anything there.
        elif type(value) is str and column in given:
            given[column].add(value)
    for (key, at), matches in awaited.items():
        values = given[key, at]
        for match in matches if len(values) <= _MOST_VALUES else ():
            value = str(match.args[at])
            meant = [] if value in values else sorted(v for v in values if is_slip(value, v))
            if meant:
                message = f"no fact or postcondition gives `{indicator(key)}` the value `{value}`"
                yield warning(match.span, message, f"Did you mean `{meant[0]}`?", value)


def _given(rules: Rules, keys: set[Key]) -> Iterator[tuple[_Column, Pattern | Cell]]:
    for key in keys:
        for at in range(key[1]):
            cells = set(map(itemgetter(at), rules.facts.rows_of(key)))
            yield from (((key, at), cell) for cell in cells if type(cell) is str)
    for production in rules.productions:
        for change in changes(production.postconditions):
            if isinstance(change, Add):
                yield from (((change.key, at), arg) for at, arg in enumerate(change.args))
            elif isinstance(change, Update):
                yield from (((change.key, at), arg) for at, arg in change.changes)
