"""Searches that go on where the last one of their kind left off.

When each firing changes a counter, a stock or a sum that its rule reads, every match is replaced,
and a new search starts. Once such searches have passed over many rows, they bind the facts that
have one row first, and take the others from kept matches (see `compiler/shortlist_plan.py`).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.module import Module
from thusly.compiler.ranked_joins import Sought, load_search
from thusly.compiler.ranked_scans import PartialJoins
from thusly.compiler.runtime import Relations
from thusly.compiler.shortlist_plan import adds_exactly, context_of, core_of
from thusly.compiler.steps import Scan, by_name, steps_of
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Pattern
from thusly.core.values import from_cell
from thusly.productions.compiled_rules import Instantiation, RankedJoin, Trigger
from thusly.productions.kept_matches import CoreCode, KeptMatches
from thusly.syntax.analysis.binding import binds, variables_of
from thusly.syntax.analysis.ordering import order
from thusly.syntax.conditions import Match

WORTH_KEEPING = 16
"""Facts with no more rows than this are searched afresh."""
_MOST_PLANS = 24


class SearchState(NamedTuple):
    """The first arguments of every search."""

    relations: Relations
    solver: None
    budget: Any
    fired: dict[Instantiation, int]
    joins: PartialJoins


class Restart(NamedTuple):
    """A search. Unless it `is_by_priority`, a higher priority may come after a lower."""

    search: RankedJoin
    is_by_priority: bool


class _RestartPlan:
    """A trigger's code for when the facts in `single` have one row each."""

    def __init__(self, trigger: Trigger, single: frozenset[Match], newest: bool) -> None:
        self._rules, self._sought, self._newest = trigger.rule.watched, trigger.sought, newest
        rule, sought = trigger.rule, trigger.sought
        self._priority: Pattern = rule.production.priority if rule.priority is None else 0
        ordered = (*order(sought.conditions), *sought.seed_tests)
        context, self._known = context_of(ordered, sought.seed, single)
        self.variables = by_name(self._known)
        self.has_one_priority = variables_of(self._priority) <= self._known
        self._rest = [each for each in ordered if each not in context]
        self.facts = [each for each in self._rest if isinstance(each, Match)]
        self.context = self._search(
            Sought(0, self.variables, tuple(context), sought.seed, is_ordered=True)
        )

    def _search(self, sought: Sought) -> Callable[..., RankedJoin]:
        return load_search(self._rules, sought, self._newest)

    @cached_property
    def sizes(self) -> Callable[..., list[int]]:
        """From the context's cells to the number of rows that each of the other facts offers."""
        module = Module()
        out = JoinEmitter(module, self._rules, "sizes", self.variables)
        scans = [steps_of(self._rules, [each], self._known, binds(each))[0] for each in self.facts]
        sizes = [f"len({out.bucket(scan)})" for scan in scans if isinstance(scan, Scan)]
        out.line(f"return [{', '.join(sizes)}]")
        out.finish()
        function: Callable[..., list[int]] = module.load()["sizes"]
        return function

    @cached_property
    def from_context(self) -> Callable[..., RankedJoin]:
        return self._search(replace(self._sought, given=self.variables))

    @cached_property
    def core(self) -> CoreCode | None:
        tie_breakers = self._sought.variables
        core = core_of(self._rules, self._rest, self._known, self._priority, tie_breakers)
        return CoreCode(self._rules, core, self.variables) if core else None

    @cached_property
    def from_core(self) -> Callable[..., RankedJoin]:
        assert self.core is not None
        return self._search(replace(self._sought, given=self.core.given))


def restart(
    trigger: Trigger, newest: bool, state: SearchState, row: Row, time: int, limit: int
) -> Restart | None:
    """What the trigger's own search would find, or None if this way is not open."""
    single: frozenset[Match] = frozenset()
    while True:
        if (plan := trigger.plans.get((single, newest))) is None:
            if len(trigger.plans) >= _MOST_PLANS:
                return None
            plan = trigger.plans[single, newest] = _RestartPlan(trigger, single, newest)
        context = plan.context(*state, row, time, limit)
        try:
            found = next(context, None)
        except LimitError:
            raise
        except Error:
            return None  # Some test ran without its guards.
        if found is None:
            return Restart(context, True)
        _, known = found
        sizes = dict(zip(plan.facts, plan.sizes(*state[:3], *known[1:]), strict=True))
        if 0 in sizes.values():
            context.close()
            return Restart(context, True)
        if 1 not in sizes.values():
            break
        single = single.union([fact for fact, size in sizes.items() if size == 1])
    if max(sizes.values(), default=0) > WORTH_KEEPING and (
        matches := _kept(plan, newest, state, known[1:])
    ):
        if plan.has_one_priority:  # Otherwise the plain way ranks every match, and never wins.
            state.joins.note_restart(trigger.sought, has_helped=True)
        return Restart(_each(plan, state, context, known, matches, time, limit), True)
    state.joins.note_restart(trigger.sought, has_helped=False)
    return Restart(plan.from_context(*state, known, time, limit), plan.has_one_priority)


def _kept(plan: _RestartPlan, newest: bool, state: SearchState, cells: Row) -> Iterator[Row] | None:
    if (code := plan.core) is None:
        return None
    if (kept := state.joins.memories.get(plan)) is None:
        kept = state.joins.memories[plan] = KeptMatches(code, state.relations, state.budget, newest)
        state.joins.follow(kept.log)
    values = dict(zip(plan.variables, cells, strict=True))
    bucket = tuple([values[each] for each in code.grouping])
    is_exact = all(adds_exactly(from_cell(values[each])) for each in code.core.offsets)
    if not (is_exact and kept.has(bucket) and kept.is_exact):
        return None
    matches: Iterator[Row] = kept.best_first(bucket, cells)
    return matches


def _each(
    plan: _RestartPlan,
    state: SearchState,
    context: RankedJoin,
    known: Row,
    matches: Iterator[Row],
    time: int,
    limit: int,
) -> RankedJoin:
    """Complete each kept match in turn, for as long as the context holds."""
    is_checked = True
    for cells in matches:
        yield from plan.from_core(*state, known + cells, time, limit)
        state.budget.spend(0)
        try:
            if is_checked and next(context, None) is None:
                return
        except LimitError:
            raise
        except Error:
            is_checked = False  # That only saved time, as each search checks the context too.
