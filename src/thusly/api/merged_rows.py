"""The warning that equal rows became one fact, where an aggregate would have counted each."""

from __future__ import annotations

import warnings
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from thusly.core.cells import Row
from thusly.core.errors import Problem, RuleWarning
from thusly.core.terms import Key, Pattern, key_of, make_term
from thusly.syntax import Query, Rules
from thusly.syntax.analysis.binding import walk
from thusly.syntax.analysis.dependencies import depends_on, read_by
from thusly.syntax.analysis.goals import called, subgoals
from thusly.syntax.conditions import Aggregate, Call

_BLIND_TO_REPEATS = ("min", "max", "set")
_AGGREGATES = {("aggregate_all", 3), ("aggregate", 3)}
_COLLECTORS = {("findall", 3), ("findall", 4), ("bagof", 3)}
_MOST_NAMED = 5


class Counted:
    """The relations whose rows a program's aggregates count, add up or list."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.by_query = lru_cache(64)(self._by_query)

    @cached_property
    def by_rules(self) -> set[Key | None]:
        rules = self._rules
        bodies = [each.conditions for group in rules.definitions.values() for each in group]
        bodies += [each.conditions for each in rules.productions]
        goals = [each.body for group in rules.clauses.values() for each in group]
        keys: list[Key | None] = []
        for part in (part for body in bodies for part in walk(body)):
            if isinstance(part, Aggregate) and part.function not in _BLIND_TO_REPEATS:
                keys += read_by(part.conditions)
            elif isinstance(part, Call):
                goals.append(make_term(part.key[0], part.args))
        return depends_on(rules, [*keys, *self._collected(goals)])

    def _by_query(self, query: Query) -> set[Key | None]:
        return depends_on(self._rules, self._collected([query.goal]))

    def _collected(self, goals: Iterable[Pattern]) -> Iterator[Key | None]:
        own = self._rules.own
        for goal in goals:
            for part in subgoals(goal, own):
                if type(part) is not tuple or (key := key_of(part)) in own:
                    continue
                if key in _COLLECTORS or (key in _AGGREGATES and _counts_repeats(part[1])):
                    yield from called(part[2], own)


def _counts_repeats(function: Pattern) -> bool:
    return type(function) is not tuple or function[0] not in _BLIND_TO_REPEATS


def merged_rows(
    name: str,
    rows: Sequence[Row],
    file: str | None = None,
    lines: Sequence[int] | None = None,
    earlier: Container[Row] = (),
) -> Problem | None:
    """The warning about rows that repeat one another, or an `earlier` fact, if any do."""
    if not earlier and len(set(rows)) == len(rows):
        return None
    first: dict[Row, int] = {}
    repeats: dict[int, list[int]] = {}
    known = []
    for place, row in zip(lines or range(1, len(rows) + 1), rows, strict=True):
        if row in earlier:
            known.append(place)
        elif row in first:
            repeats.setdefault(first[row], [first[row]]).append(place)
        else:
            first[row] = place
    unit = "line" if file else "row"
    if repeats:
        places = next(iter(repeats.values()))
        message = f"{unit}s {_listed(places)} are one fact of `{name}`, as they are equal"
    elif known:
        places = known
        subject = (
            f"{unit}s {_listed(known)} repeat facts"
            if known[1:]
            else f"{unit} {known[0]} repeats a fact"
        )
        message = f"{subject} of `{name}` from before"
    else:
        return None
    message += ", and an aggregate counts a fact once"
    if (lost := len(rows) - len(first)) > len(places):
        message += f" ({lost:,} rows were merged in all)"
    hint = f"If each is to count, give `{name}` a field that tells them apart, such as an id."
    return Problem(message, file, places[bool(repeats)] if file else None, None, hint, "warning")


def _listed(places: Sequence[int]) -> str:
    shown = [*map(str, places[:_MOST_NAMED])]
    last = f"{len(places) - _MOST_NAMED:,} more" if places[_MOST_NAMED:] else shown.pop()
    return f"{', '.join(shown)} and {last}"


def warn(problem: Problem | None) -> None:
    if problem is not None:
        warnings.warn(str(problem), RuleWarning, stacklevel=3)
