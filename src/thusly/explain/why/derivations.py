"""Finding the match by which a definition gives a fact."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from thusly.core.cells import Row
from thusly.explain.matching import Admits, ConditionMatcher
from thusly.explain.nodes import Bindings
from thusly.syntax.model import Definition

_ROWS_EXPECTED = 16
_PATIENCE = 20_000


@dataclass(slots=True)
class _Survey:
    """All of a definition's matches, as far as they have been listed, by the fact each gives."""

    unlisted: Iterator[Bindings]
    listed: dict[Row, list[Bindings]] = field(default_factory=dict)
    wasted: int = 0


class Derivations:
    """Searches back from the fact, in one snapshot of the facts.

    Where that means reading a whole relation for each step of a chain, as with `M is N + 1`, as
    much work again goes into listing the rule's matches forward. The cheaper way then wins.
    """

    def __init__(self, search: ConditionMatcher) -> None:
        self._search = search
        self._surveys: dict[Definition, _Survey] = {}

    def find(self, rule: Definition, row: Row, admits: Admits) -> Bindings | None:
        search, conditions = self._search, rule.conditions
        survey = self._surveys.get(rule)
        for listed in survey.listed.get(row, ()) if survey else ():
            for found in search.matches(conditions, listed, admits):
                return found
        bindings = search.enter(conditions, rule.args, search.loosened(rule.key, row))
        if bindings is None:
            return None
        before = search.rows_read
        matches = search.matches(conditions, bindings, admits)
        first = next((m for m in matches if search.head_row(rule.key, rule.args, m) == row), None)
        if (wasted := search.rows_read - before - _ROWS_EXPECTED) > 0:
            self._list_more(rule, wasted)
        return first

    def _list_more(self, rule: Definition, wasted: int) -> None:
        search = self._search
        if rule not in self._surveys:
            # One long search says nothing of the next, so the first is free.
            self._surveys[rule] = _Survey(search.matches(rule.conditions, {}))
            return
        survey = self._surveys[rule]
        survey.wasted += wasted
        for found in islice(survey.unlisted, wasted if survey.wasted > _PATIENCE else 0):
            row = search.head_row(rule.key, rule.args, found)
            survey.listed.setdefault(row, []).append(found)
