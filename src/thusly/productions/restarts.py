"""Searches that go on where the last one of their kind left off.

When each firing changes a counter, a stock or a sum that its rule reads, every match is replaced,
and a new search starts. Once such searches have passed over many rows, they bind the facts that
have one row first, and take the others from kept matches (see `compiler/shortlist_plan.py`).

Here conditions are tried without some that were written ahead of them, which may be their guards.
So an error hands the search back to the plain way, which raises it if it is real.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any, NamedTuple

from thusly.compiler.ranked_joins import Sought
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.productions.compiled_rules import Instantiation, RankedJoin, Trigger, every_match
from thusly.productions.kept_matches import KeptMatches
from thusly.productions.kept_parts import KeptPart
from thusly.productions.rank_merge import Descent, Lane, RankMerge
from thusly.productions.restart_plans import CorePlan, OuterPlan, PartPlan, RestartCode, RestartPlan
from thusly.productions.search_state import SearchState

WORTH_KEEPING = 16
"""Facts with no more rows than this are searched afresh."""
ROWS_IN_A_LANE = 4
"""Opening a lane costs as much as finding so many matches in the plain way."""


class Restart(NamedTuple):
    """A search. Unless it `is_by_priority`, a higher priority may come after a lower."""

    search: RankedJoin
    is_by_priority: bool


def restart(
    trigger: Trigger, newest: bool, state: SearchState, row: Row, time: int, *, is_exact: bool
) -> Restart | None:
    """What the trigger's own search would find, or None if this way is not open.

    Unless it `is_exact`, also matches with rows that are newer than the seed. Those have seeds of
    their own, which rank no lower, and passing over them all could take long.
    """
    code, now = code_of(trigger, newest), state.joins.store.version
    try:
        if (context := context_for(code.first, state, row, time, time or now)) is None:
            return Restart(_nothing(), True)
        kept = (context if is_exact else context._replace(limit=now)).through_kept()
    except LimitError:
        raise
    except Error:
        state.joins.unhelped.add(trigger.sought)
        return None
    has_one_priority = context.plan.has_one_priority
    # Where priorities vary, the plain way ranks every match, and never wins.
    if kept is None or has_one_priority:
        state.joins.note_restart(trigger.sought, has_helped=kept is not None)
    if kept is None:
        return Restart(context.plain(), has_one_priority)
    return Restart(_guarded(kept, context, trigger.rule.negated_priority), True)


def code_of(trigger: Trigger, newest: bool, instead: Sought | None = None) -> RestartCode:
    """The code for the trigger's search, or for the one other that may stand `instead` of it."""
    name, rule = (newest, instead is None), trigger.rule
    if name not in trigger.restarts:
        priority = rule.production.priority if rule.priority is None else 0
        sought = instead or trigger.sought
        trigger.restarts[name] = RestartCode(rule.watched, sought, priority, newest)
    code: RestartCode = trigger.restarts[name]
    return code


def search_by_priority(code: RestartCode, state: SearchState, row: Row, limit: int) -> RankedJoin:
    """The matches from a seed among the facts up to an age. Any error is left to the caller."""
    yield from _by_priority(code.first, state, row, limit)


def context_for(
    plan: RestartPlan, state: SearchState, row: Row, time: int, limit: int
) -> Context | None:
    """Bind the facts that have one row to offer. None if one has none, or a test fails."""
    while True:
        check = plan.context(*state, row, time, limit)
        if (found := next(check, None)) is None:
            return None
        sizes = plan.sizes(*state[:3], *found[1][1:])
        if 0 in sizes:
            return None
        if 1 in sizes:
            single = [fact for fact, size in zip(plan.facts, sizes, strict=True) if size == 1]
            if (narrower := plan.code.plan(plan.given, plan.single.union(single))).single:
                plan = narrower
                continue
        return Context(plan, state, check, found[1], max(sizes, default=0), time, limit)


class Context(NamedTuple):
    """What all of a search's matches share: the cells in `known`, while `check` gives them.

    `size` is the most rows that any other fact offers.
    """

    plan: RestartPlan
    state: SearchState
    check: RankedJoin
    known: Row
    size: int
    time: int
    limit: int

    def is_open(self) -> bool:
        self.state.budget.spend(0)
        return next(self.check, None) is not None

    def plain(self) -> RankedJoin:
        return self.plan.from_context(*self.state, self.known, self.time, self.limit)

    def plain_by_priority(self, negated_priority: Callable[[Instantiation], Any]) -> RankedJoin:
        if self.plan.has_one_priority:
            yield from self.plain()
            return
        ranked = [(negated_priority(match), match) for _, match in every_match(self.plain())]
        for _, match in sorted(ranked, key=itemgetter(0)):
            yield from self.plan.code.recheck(*self.state, match, self.time, self.limit)

    def by_priority(self, negated_priority: Callable[[Instantiation], Any]) -> RankedJoin:
        """The search by priority in the best way that is open."""

        def kept() -> RankedJoin:
            yield from self.through_kept() or self.plain_by_priority(negated_priority)

        return _guarded(kept(), self, negated_priority)

    def through_kept(self) -> RankedJoin | None:
        """A search by priority that takes its partial matches from memory, if any serves."""
        if self.size <= WORTH_KEEPING:
            return None
        if (part := self.plan.part) is not None:
            return self._completing(part, [self._kept_part(part).lane()])
        for core in self.plan.cores:
            if (lanes := self.kept_matches(core).lanes(self.known[1:])) is not None:
                is_scattered = core.leads and (len(lanes) - 1) * ROWS_IN_A_LANE > self.size
                if is_scattered and not core.completion.has_product:
                    return None
                return self._completing(core, lanes)
        return None

    def kept_matches(self, core: CorePlan) -> KeptMatches:
        state = self.state
        kept: KeptMatches | None = state.joins.memories.get(core)
        if kept is None:
            kept = KeptMatches(core.code, state.relations, state.budget, self.plan.code.newest)
            state.joins.keep(core, kept)
        return kept

    def _kept_part(self, part: PartPlan) -> KeptPart:
        kept: KeptPart | None = self.state.joins.memories.get(part.name)
        if kept is None:
            kept = KeptPart(part, self.state, search_by_priority)
            self.state.joins.keep(part.name, kept)
        return kept

    def _completing(self, outer: OuterPlan, lanes: list[Lane]) -> RankedJoin:
        is_in_order = outer.leads and len(lanes) == 1 and lanes[0].descent is Descent.STRICT
        if is_in_order and not outer.completion.has_product:
            return self._each(outer, (each.cells for each in lanes[0].after(())))
        return RankMerge(_Completer(self, outer)).search(lanes, self.state.fired, self.time)

    def _each(self, outer: OuterPlan, matches: Iterator[Row]) -> RankedJoin:
        """Complete each partial match in turn, for as long as the context holds."""
        complete, skipped = outer.completion.from_given, outer.skipped
        for cells in matches:
            yield from complete(*self.state, self.known + cells[skipped:], self.time, self.limit)
            if not self.is_open():
                return


class _Completer:
    """Completes the partial matches of one context for a `RankMerge`."""

    def __init__(self, context: Context, outer: OuterPlan) -> None:
        self._context, self._outer = context, outer
        self._state = context.state._replace(fired={})
        self.is_open = context.is_open
        self.negated_priority = context.plan.code.negated_priority

    def search(self, cells: Row) -> RankedJoin:
        plan, limit = self._outer.completion, self._context.limit
        if plan.has_one_priority and not plan.has_product:
            return plan.from_given(*self._state, self._given(cells), 0, limit)
        return _by_priority(plan, self._state, self._given(cells), limit)

    def is_hopeless(self, cells: Row) -> bool:
        if not self._outer.is_uniform:
            return False
        plan, limit = self._outer.completion, self._context.limit
        return next(plan.context(*self._state, self._given(cells), 0, limit), None) is not None

    def _given(self, cells: Row) -> Row:
        return self._context.known + cells[self._outer.skipped :]


def _by_priority(plan: RestartPlan, state: SearchState, row: Row, limit: int) -> RankedJoin:
    if (context := context_for(plan, state, row, 0, limit)) is None:
        return _nothing()
    if context.plan.is_plain_enough:
        return context.plain()
    return context.through_kept() or context.plain_by_priority(plan.code.negated_priority)


def _guarded(
    search: RankedJoin, context: Context, negated_priority: Callable[[Instantiation], Any]
) -> RankedJoin:
    try:
        yield from search
        return
    except LimitError:
        raise
    except Error:
        pass
    yield from context.plain_by_priority(negated_priority)


def _nothing() -> RankedJoin:
    yield from ()
