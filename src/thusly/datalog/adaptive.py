"""Adaptive joins: a rule with much to do is planned again from the sizes of what it reads.

A plan is an order of the conditions, and perhaps a variable that travels as a set. It is kept until
one of the sizes has changed fourfold, and its code for as long as the program lives.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

from thusly.compiler.join_costs import Estimator
from thusly.compiler.join_order import comparisons_in, join_order, outer_variables
from thusly.compiler.matcher import calls_prolog
from thusly.compiler.steps import steps_of
from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.datalog.band_joins import band_of
from thusly.datalog.keyed_joins import KeyedJoin
from thusly.datalog.relations import Interpretation
from thusly.datalog.set_joins import Carried, carriable
from thusly.datalog.views import View
from thusly.store import Columns
from thusly.syntax.analysis.binding import binds, variables_of
from thusly.syntax.analysis.ordering import order
from thusly.syntax.conditions import Condition, Match
from thusly.syntax.model import Definition, Rules

WORTH_PLANNING = 48
"""A join that starts from fewer rows runs in its usual order, which takes no counting."""
WORTH_PLANNING_KEYED = 4_096
"""A whole join along keys takes linear time, so on smaller relations no plan repays its cost."""
WORTH_A_SET = 4.0
"""The mean size at which sets beat rows."""
WORTH_MERGING = 500
"""With fewer rows in its two relations, a band join is quicker through an ordered index."""
WORTH_MERGING_GROUPS = 6.0
"""Where an equality leaves fewer rows to compare, a hash index is quicker than a merge."""
_MOST_MATCHES = 8


class JoinPlan(NamedTuple):
    """The order of a rule's conditions, and any variable that travels as a set.

    With no `order`, conditions come in the order that needs no sizes. With `is_band`, the first two
    relations are merged.
    """

    order: tuple[Condition, ...] | None = None
    carried: Carried | None = None
    is_band: bool = False


class AdaptiveJoin:
    """One join of a definition, whole or seeded. `compile` gives the function for a plan."""

    def __init__(
        self,
        definition: Definition,
        conditions: Sequence[Condition],
        seed: Match | None,
        own: Collection[Key],
        rules: Rules,
        compile: Callable[[JoinPlan], Callable[..., Any]],
    ) -> None:
        self._definition = definition
        self._conditions = conditions
        self._seed = seed
        self._own = own
        self._rules = rules
        self._compile = compile
        self._functions: dict[JoinPlan, Callable[..., Any]] = {}

    @cached_property
    def usual(self) -> Callable[..., Any]:
        return self._compile(JoinPlan())

    def function(self, facts: Interpretation, seeds: Sequence[Row] = ()) -> Callable[..., Any]:
        """The function that should be quickest on these facts."""
        if not self._has_a_choice:
            return self.usual
        if len(seeds if self._seed else _rows(facts[self._usual_first.key])) < WORTH_PLANNING:
            return self.usual
        rows = {match.key: _rows(facts[match.key]) for match in self._matches}
        if max(map(len, rows.values())) < WORTH_PLANNING_KEYED and self._is_keyed(facts, rows):
            return self.usual
        sizes = tuple(len(each).bit_length() // 2 for each in (seeds, *rows.values()))
        if (plan := facts.plans.get((self, sizes))) is None:
            plan = facts.plans[self, sizes] = self._plan(facts, rows, seeds)
        if plan == JoinPlan():
            return self.usual
        if plan not in self._functions:
            self._functions[plan] = self._compile(plan)
        return self._functions[plan]

    @cached_property
    def _rest(self) -> list[Condition]:
        return [each for each in order(self._conditions) if each is not self._seed]

    @cached_property
    def _matches(self) -> list[Match]:
        return [each for each in self._rest if isinstance(each, Match)]

    @cached_property
    def _usual_order(self) -> list[Condition]:
        return join_order(self._rest, binds(self._seed) if self._seed else (), self._own)

    @cached_property
    def _usual_first(self) -> Match:
        """The first match that loops."""
        matches = [each for each in self._usual_order if isinstance(each, Match)]
        return next((each for each in matches if binds(each)), matches[0])

    @cached_property
    def _keyed(self) -> KeyedJoin:
        return KeyedJoin(self._usual_order, self._rules.records)

    def _is_keyed(self, facts: Interpretation, rows: dict[Key, Collection[Row]]) -> bool:
        def is_unique(key: Key, columns: Columns) -> bool:
            counts = facts.statistics.counts(key, rows[key], columns)
            return counts.distinct == counts.size == len(rows[key])

        return self._seed is None and self._keyed.holds(is_unique)

    @cached_property
    def _carriable(self) -> list[Carried]:
        return carriable(self._definition, self._conditions, self._seed)

    @cached_property
    def _has_a_choice(self) -> bool:
        count = len(self._matches)
        # A Prolog goal may change the facts while they are being counted and grouped.
        if not 0 < count <= _MOST_MATCHES or calls_prolog(self._conditions):
            return False
        return count > 1 or bool(self._seed and self._carriable)

    def _plan(
        self, facts: Interpretation, rows: dict[Key, Collection[Row]], seeds: Sequence[Row]
    ) -> JoinPlan:
        known = binds(self._seed) if self._seed else set()
        wanted = variables_of(*self._definition.args)
        estimator = Estimator(facts.statistics, rows, self._rest, wanted)
        ordered = self._usual_order
        if len(self._matches) > 1:
            ordered = estimator.cheapest(ordered, known)
            if self._seed is None and (merged := self._band_order(ordered, estimator, rows)):
                return JoinPlan(merged, is_band=True)
        set_sizes: dict[Carried | None, float] = {None: WORTH_A_SET}
        for each in self._carriable:
            if each.match is self._seed:
                set_sizes[each] = len(seeds) / len(set(map(itemgetter(*each.others), seeds)))
                continue
            before = known.union(*map(outer_variables, ordered[: ordered.index(each.match)]))
            others = variables_of(*(each.match.args[column] for column in each.others))
            # Anywhere else the rows would have to be grouped at each turn of the loops outside.
            if not before or others <= before:
                groups = estimator.distinct(each.match, each.others)
                set_sizes[each] = len(rows[each.match.key]) / max(groups, 1)
        carried = max(set_sizes, key=set_sizes.__getitem__)
        return JoinPlan(None if ordered is self._usual_order else tuple(ordered), carried)

    def _band_order(
        self, ordered: list[Condition], estimator: Estimator, rows: dict[Key, Collection[Row]]
    ) -> tuple[Condition, ...] | None:
        """The order as a band join, perhaps with its first two matches the other way round.

        Of prices and bands, only the prices have one key by which a merge can sort them.
        """
        first, second = [each for each in ordered if isinstance(each, Match)][:2]
        size = len(rows[first.key]) + len(rows[second.key])
        if size < WORTH_MERGING or not comparisons_in(ordered):
            return None
        ranks = {second: 0, first: 1}
        turned = join_order(self._rest, (), rank=lambda match, _: ranks.get(match, 2))
        wanted = variables_of(*self._definition.args)
        for each in (ordered, turned):
            steps = steps_of(self._rules, self._conditions, (), wanted, ordered=each)
            if band := band_of(self._rules, steps):
                inner = band.inner.condition
                if wanted <= band.known or wanted <= binds(inner):
                    return None  # A semi-join stops at the first partner, where a merge pairs all.
                groups = estimator.distinct(inner, band.inner.columns)
                if len(rows[inner.key]) >= WORTH_MERGING_GROUPS * groups:
                    return tuple(each)
        return None


def _rows(relation: Any) -> Collection[Row]:
    """A view is much the size of its relation."""
    rows: Collection[Row] = (relation.relation if isinstance(relation, View) else relation).rows
    return rows
