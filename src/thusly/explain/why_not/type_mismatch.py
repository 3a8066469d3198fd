"""Facts that would have matched, but for the types of their values."""

from __future__ import annotations

from itertools import islice, product

from thusly.core.cells import Cell, Row
from thusly.core.terms import Key, type_of
from thusly.core.values import box
from thusly.explain.matching import ConditionMatcher, Conditions, known_columns
from thusly.explain.nodes import Bindings, goal_cell
from thusly.explain.phrasing import as_goal, fact_label, substitute
from thusly.explain.snapshots import PresentFacts
from thusly.explain.why_not.lookalikes import WORDS, goal_mismatch, lookalikes, mismatch
from thusly.results.proof_terms import spell
from thusly.store import Columns
from thusly.syntax.analysis.binding import walk
from thusly.syntax.conditions import Call, Compare, Match, Unify

_ROWS_SAMPLED = 50
_SPELLINGS_TRIED = 8
# These may be in one row of many, so a sample does not rule them out.
_RARE = {*WORDS, *map(box, WORDS.values())}


class TypeMismatches:
    """Finds facts that differ from a wanted one only as 7 does from '7'."""

    def __init__(self, search: ConditionMatcher, present: PresentFacts) -> None:
        self._search = search
        self._present = present
        self._types: dict[Key, list[set[type]]] = {}

    def find(self, key: Key, columns: Columns, values: Row) -> Row | None:
        """A fact with lookalikes of `values` in `columns`."""
        if not columns or not (types := self._column_types(key)):
            return None
        choices = [_spellings(value, types[at]) for at, value in zip(columns, values, strict=True)]
        for meant in islice(product(*choices), _SPELLINGS_TRIED):
            for row in self._search.rows(key, columns, meant) if meant != values else ():
                return row
        return None

    def _column_types(self, key: Key) -> list[set[type]]:
        present = self._present
        if (
            key not in self._types
            and key in present.rules.definitions
            and present.is_under_demand(key)
        ):
            # A sample would take the whole relation. Its values come from what it rests on.
            told = [present.told_rows(each, (), ()) for each in present.foundations(key) if each]
            cells = [cell for rows in told for row in islice(rows, _ROWS_SAMPLED) for cell in row]
            self._types[key] = [set(map(type_of, cells))] * key[1]
        if key not in self._types:
            rows = present.derived_rows if key in present.rules.definitions else present.told_rows
            sample = zip(*islice(rows(key, (), ()), _ROWS_SAMPLED), strict=True)
            self._types[key] = [set(map(type_of, column)) for column in sample]
        return self._types[key]

    def of_fact(self, key: Key, columns: Columns, values: Row) -> str:
        """Words for the lookalike of a fact that is not there."""
        row = self.find(key, columns, values)
        if row is None or any(True for _ in self._search.rows(key, columns, values)):
            return ""
        fact = fact_label(self._present.rules, key, row, columns) or spell(goal_cell(key[0], row))
        types = mismatch(zip([row[at] for at in columns], values, strict=True))
        return f"there is {fact}, but {types}"

    def of_conditions(self, conditions: Conditions, bindings: Bindings) -> str:
        """Words for the first lookalike among conditions that nothing meets."""
        for each in walk(conditions):
            words = ""
            if isinstance(each, Match):
                words = self.of_fact(each.key, *known_columns(each.args, bindings))
            elif isinstance(each, Call | Compare | Unify):
                words = goal_mismatch(substitute(as_goal([each]), bindings))
            if words:
                return words
        return ""


def _spellings(value: Cell, types: set[type]) -> list[Cell]:
    """The value and its lookalikes that a column with these types may hold, likeliest first."""
    if types == {type_of(value)} and value not in _RARE:
        return [value]
    others = [each for each in lookalikes(value) if type_of(each) in types or each in _RARE]
    return [value, *others] if type_of(value) in types else [*others, value]
