"""Key constraints as preconditions: a ground move may not give one key of a record two rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from thusly.planning.dnf import Alternatives, both, none_of
from thusly.planning.task import GroundFact, Literals
from thusly.syntax.model import Rules

Changes = Sequence[tuple[Literals, int]]


class KeyGroups:
    """Mutex groups from keys: the facts that have the same key, of which a state holds one."""

    def __init__(self, rules: Rules, facts: Sequence[GroundFact]) -> None:
        groups: dict[Any, set[int]] = defaultdict(set)
        self._groups: dict[int, set[int]] = {}
        for number, (key, row) in enumerate(facts):
            if (record := rules.records.get(key)) and record.key_columns:
                group = groups[key, *(row[column] for column in record.key_columns)]
                group.add(number)
                self._groups[number] = group

    def __bool__(self) -> bool:
        return bool(self._groups)

    def without_clashes(self, needs: Literals, changes: Changes) -> Alternatives:
        if not self._groups:
            return [needs]
        return both([needs], none_of(each - needs for each in self._clashes(needs, changes)))

    def _clashes(self, needs: Literals, changes: Changes) -> Iterator[Literals]:
        added = [(when | needs, fact) for when, fact in changes if fact in self._groups]
        for when, fact in added:
            group = self._groups[fact]
            for rival in sorted((group & when or group) - {fact}):
                holding = when | {rival}
                removals = [each - holding for each, literal in changes if literal == ~rival]
                yield from both([holding], none_of(removals))
        for (when, fact), (other_when, other) in combinations(added, 2):
            group = self._groups[fact]
            if other != fact and other in group and len(group & (when | other_when)) < 2:
                yield from both([when], [other_when])
