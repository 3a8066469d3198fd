"""Joins along keys: those in which one row decides all the others, so that none can blow up.

A key is one that a record declares, or any columns whose values happen to be unique.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from thusly.core.terms import Key
from thusly.store import Columns
from thusly.syntax.analysis.binding import variables_of
from thusly.syntax.conditions import Compare, Condition, Evaluate, Match, Unify
from thusly.syntax.records import Record

_Keys: TypeAlias = list[tuple[Key, Columns]]


class KeyedJoin:
    """The keys that would keep a join's partial matches, in this order, as few as some rows."""

    def __init__(self, ordered: Sequence[Condition], records: Mapping[Key, Record]) -> None:
        self._is_simple = all(isinstance(c, Match | Compare | Unify | Evaluate) for c in ordered)
        matches = [each for each in ordered if isinstance(each, Match)]
        # For each prefix of the join, the lists of undeclared keys of which any one will do.
        self._choices: list[list[_Keys]] = []
        for end in range(2, len(matches) + 1) if self._is_simple else ():
            found = (_keys_needed(root, matches[:end], records) for root in matches[:end])
            choices = [keys for keys in found if keys is not None]
            if [] not in choices:
                self._choices.append(choices)

    def holds(self, is_unique: Callable[[Key, Columns], bool]) -> bool:
        return self._is_simple and all(
            any(all(is_unique(*each) for each in keys) for keys in choices)
            for choices in self._choices
        )


def _keys_needed(root: Match, matches: list[Match], records: Mapping[Key, Record]) -> _Keys | None:
    """The undeclared keys by which a row of `root` would leave each match one row at most."""
    known, needed = variables_of(*root.args), _Keys()
    rest = [each for each in matches if each is not root]
    while rest:
        match = next((each for each in rest if known & variables_of(*each.args)), rest[0])
        inside = [variables_of(arg) for arg in match.args]
        record = records.get(match.key)
        declared = (record and record.key_columns) or range(len(inside))
        if not all(inside[column] <= known for column in declared):
            joined = tuple(at for at, each in enumerate(inside) if each and each <= known)
            if not joined:
                return None
            needed.append((match.key, joined))
        known = known.union(*inside)
        rest.remove(match)
    return needed
