"""The best matches of a part of a rule that shares no variable with the rest, found lazily.

A counter that each firing changes replaces every match of its rule, but none of such a part. So the
part has an agenda of its own, with seeds from its own changes, and the counter costs it nothing.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator
from heapq import heappop, heappush, heapreplace
from itertools import count
from operator import attrgetter
from typing import Any, TypeAlias

from thusly.compiler.ranked_scans import ChangeLog
from thusly.core.cells import Row
from thusly.core.errors import Error
from thusly.productions import kept_matches
from thusly.productions.compiled_rules import Instantiation, RankedJoin, RankedMatch, following
from thusly.productions.rank_merge import Descent, Lane
from thusly.productions.restart_plans import PartPlan, RestartCode
from thusly.productions.search_state import SearchState
from thusly.productions.shortlists import PartialMatch

Start: TypeAlias = Callable[[RestartCode, SearchState, Row, int], RankedJoin]
"""Starts a search by priority from a seed's row, among the facts up to an age."""

_RANK = attrgetter("rank")


class KeptPart:
    """One part in one working memory. It starts anew once it has followed many changes."""

    def __init__(self, plan: PartPlan, state: SearchState, start: Start) -> None:
        self._plan, self._state, self._start = plan, state._replace(fired={}), start
        self.log = ChangeLog({kind for kind, _ in plan.seeded})
        self._agenda: _PartAgenda | None = None
        self._room = 0

    def lane(self) -> Lane:
        plan, state = self._plan, self._state
        # Whatever goes wrong here leaves it to start anew.
        agenda, self._agenda, now = self._agenda, None, state.joins.store.version
        if agenda is None or agenda.has_failed or self.log.has_overflowed or self._room < 0:
            agenda = _PartAgenda(plan.everything, state)
            rows = sum(len(state.relations[key].rows) for key, _ in self.log.kinds)
            self._room = kept_matches.SPARE_CHANGES + 2 * rows
            self.log.restart(self._room + 1)
            agenda.add(self._start(plan.everything, state, (), now))
        changes = self.log.take()
        for kind, code in plan.seeded:
            for row in dict.fromkeys(changes.get(kind, ())):
                agenda.add(self._start(code, state, row, now))
        self._room -= sum(map(len, changes.values()))
        self._agenda = agenda
        return Lane(agenda.after, Descent.STRICT)


class _PartAgenda:
    """The matches that were asked for so far, in order, and a heap of the searches for the rest.

    A match's `marks` are its negated priority and its rank, which changes with its facts' ages.
    """

    def __init__(self, code: RestartCode, state: SearchState) -> None:
        self._code, self._state = code, state
        self._found: list[PartialMatch] = []
        self._marks: set[tuple[Instantiation, tuple[Any, ...]]] = set()
        self._heap: list[tuple[tuple[Any, ...], int, RankedJoin]] = []
        self._serials = count()
        self.has_failed = False

    def add(self, search: RankedJoin) -> None:
        if (found := next(search, None)) is not None:
            heappush(self._heap, (self._marks_of(found), next(self._serials), search))

    def after(self, rank: tuple[Any, ...]) -> Iterator[PartialMatch]:
        found, heap = self._found, self._heap
        while True:
            if self.has_failed:
                raise Error("a search has ended in an error")
            at = bisect_right(found, rank, key=_RANK)
            if heap and (at == len(found) or heap[0][0] < found[at].marks):
                self.has_failed = True
                self._advance()
                self.has_failed = False
            elif at == len(found):
                return
            elif self._holds(match := found[at]):
                yield match
                rank = match.rank
            else:
                del found[bisect_left(found, match.rank, key=_RANK)]
                self._marks.remove((match.cells, match.marks))

    def _advance(self) -> None:
        """Take the best search's match. It moves on only if a match after that one is wanted."""
        marks, serial, search = self._heap[0]
        self._state.budget.spend(0)
        found = next(search, None)
        if found is not None and self._marks_of(found) == marks:
            if (found[1], marks) not in self._marks:
                self._marks.add((found[1], marks))
                match = PartialMatch((marks, next(self._serials)), found[1], marks, None)
                insort(self._found, match, key=_RANK)
                return
            found = following(search)
        if found is None:
            heappop(self._heap)
        else:
            heapreplace(self._heap, (self._marks_of(found), serial, search))

    def _marks_of(self, found: RankedMatch) -> tuple[Any, ...]:
        return self._code.negated_priority(found[1]), found[0]

    def _holds(self, match: PartialMatch) -> bool:
        now = self._state.joins.store.version
        found = next(self._code.recheck(*self._state, match.cells, 0, now), None)
        return found is not None and found[0] == match.marks[1]
