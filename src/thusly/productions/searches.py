"""How the search from a seed is started: in the plain way, or as a restart if that was wasteful."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias

from thusly.compiler.ranked_scans import PartialJoins, Wasteful
from thusly.compiler.runtime import Relations
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.productions.compiled_rules import Instantiation, RankedJoin, Trigger, every_match
from thusly.productions.search_state import SearchState
from thusly.productions.seeds import Seed
from thusly.store import Store

if TYPE_CHECKING:
    from thusly.productions.lottery import Lottery
    from thusly.productions.restarts import Restart

Listed: TypeAlias = dict[Instantiation, tuple[tuple[Any, ...], int]]
"""Matches, each with its rank and the time of the latest seed that found it."""

MANY_MATCHES = 16
"""It is wasteful to rank more than this for one seed, if one firing may undo them all."""
MANY_LISTED = 64
"""Kept matches serve to find a few. So many are listed sooner in the plain way."""


class _LatestBudget:
    """A search outlasts the call that starts it, and must spend from the one that resumes it."""

    __slots__ = ("budget",)
    budget: Budget

    def __getattr__(self, name: str) -> Any:
        return getattr(self.budget, name)

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self if name == "budget" else self.budget, name, value)


class Searches:
    """What the searches of one agenda share. With `newest` they prefer the newest facts."""

    def __init__(self, store: Store, fired: dict[Instantiation, int]) -> None:
        self._store = store
        self.relations: Relations = store.relations
        self.fired = fired
        self.spending = _LatestBudget()
        self.joins = PartialJoins(store, interrupts=True)
        self.newest = False
        self.lottery: Lottery | None = None

    def forget(self) -> None:
        """Drop all that was kept from one search to the next."""
        # Under `random` every match must be found or sampled, so no search is cut short.
        self.joins = PartialJoins(self._store, interrupts=self.lottery is None)

    def state(self) -> SearchState:
        return SearchState(self.relations, None, self.spending, self.fired, self.joins)

    def apart(self, budget: Budget) -> SearchState:
        """For searches that must leave those of the run as they are."""
        return SearchState(self.relations, None, budget, self.fired, PartialJoins(self._store))

    def start(self, trigger: Trigger, row: Row, time: int) -> RankedJoin:
        """A search that may raise `Wasteful`, and is then to be started again."""
        if trigger.sought in self.joins.wasteful and (again := self._restart(trigger, row, time)):
            return again.search
        # Nearly every firing starts one, so this is `SearchState.search` without its calls.
        limit = time or self._store.version
        return trigger.search(self.newest)(
            self.relations, None, self.spending, self.fired, self.joins, row, time, limit
        )

    def list_matches(self, seed: Seed, listed: Listed) -> RankedJoin | None:
        """Add the seed's matches to `listed`, or give a search that finds each when it is due."""
        try:
            return self._list_matches(seed, listed)
        except Wasteful:
            return self._list_matches(seed, listed)

    def may_match(self, trigger: Trigger, row: Row, time: int) -> bool:
        try:
            return next(self.start(trigger, row, time), None) is not None
        except LimitError:
            raise
        except (Error, Wasteful):
            return True

    def _list_matches(self, seed: Seed, listed: Listed) -> RankedJoin | None:
        trigger, row, time = seed
        lottery, matches = self.lottery, None
        if trigger.sought in self.joins.wasteful:
            if lottery and trigger.adds and (sampled := lottery.sample(seed, self.state())):
                return sampled
            if again := self._restart(trigger, row, time):
                if again.is_by_priority and not lottery:
                    return again.search
                matches = list(islice(every_match(again.search), MANY_LISTED if lottery else None))
        if matches is None or (lottery and len(matches) == MANY_LISTED):
            matches = list(every_match(self.state().search(trigger, self.newest, row, time)))
        for rank, match in matches:
            if match not in listed or listed[match][1] < time:
                listed[match] = rank, time
        if len(matches) > MANY_MATCHES and trigger.sought.seed and not lottery:
            self.joins.begin_spell(trigger.sought)
        return None

    def _restart(self, trigger: Trigger, row: Row, time: int) -> Restart | None:
        # Most programs never need it, and start faster without.
        from thusly.productions.restarts import restart

        return restart(trigger, self.newest, self.state(), row, time, is_exact=bool(self.lottery))
