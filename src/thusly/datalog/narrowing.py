"""Delta rules for a `not` or an aggregate that is tied to its rule by comparisons.

In `ev(A, T) and not (ev(B, U) and U > T and U =< T + 5)` a changed row shares no variable with the
rest of the rule, so by equalities alone it bears on every `A`. An ordered index finds the few rows
outside that the comparisons let it reach.

With a limit on one side only, as in "no row is later", a changed row reaches all rows before it.
But once the `not` fails for one of those both before and after the change, it fails for all beyond,
so bisection finds where the range may stop. A `min` or `max` likewise stops where a better row is
in reach.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

from thusly.compiler.absences import closing_absence, no_better_row
from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.join_order import outer_variables
from thusly.compiler.matcher import calls_prolog, matcher
from thusly.compiler.module import Module
from thusly.compiler.range_bounds import columns_of
from thusly.compiler.range_scans import reading_row, write_lookup
from thusly.compiler.ranges import Range, range_of
from thusly.compiler.steps import Scan, by_name, steps_of
from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row
from thusly.core.terms import Key, Variable
from thusly.datalog.occurrences import Occurrence
from thusly.syntax.analysis.binding import binds, mentioned, variables_of, walk
from thusly.syntax.conditions import Aggregate, Compare, Condition, Match, Not, Or, Unify
from thusly.syntax.model import Definition, Rules

ROWS_FOR_A_CHANGE = 16
"""With fewer rows outside for each changed one, it is cheaper to look at them all."""


@dataclass(frozen=True, eq=False)
class Narrowing:
    """How changed rows of an occurrence lead to the rows of `outer`, which lie within `limits`."""

    rules: Rules
    occurrence: Occurrence
    within: Not | Aggregate
    outer: Match
    limits: Range

    @cached_property
    def _linked(self) -> set[Variable]:
        return set().union(*map(binds, self.occurrence.links()))

    @cached_property
    def seed(self) -> Match:
        """The variables that `affected` gives values for."""
        found = (self.within.shared & self._linked) | columns_of(self.outer).keys()
        return Match(self.outer.key, by_name(found), self.within.span)

    def affected(
        self, rows: Sequence[Row], either: Any, before: Any, now: Any, solver: Any, budget: Budget
    ) -> list[Row] | None:
        """The seeds that the changed rows bear on, or None if that is hardly less than all."""
        most = len(now[self.outer.key])
        if len(rows) * ROWS_FOR_A_CHANGE > most:
            return None
        is_open = partial(self._holds_in_one, (before, now), solver, budget)
        found = list(islice(self._find(either, solver, budget, rows, is_open), most + 1))
        return list(dict.fromkeys(found)) if len(found) <= most else None

    def _holds_in_one(self, states: Any, solver: Any, budget: Budget, *shared: Cell) -> bool:
        return any(next(self._holds(each, solver, budget, *shared), None) == () for each in states)

    @cached_property
    def _holds(self) -> Callable[..., Iterator[Row]]:
        assert self.closing is not None
        return matcher(self.rules, [self.closing], by_name(self.closing.shared), (), indexed=True)

    @cached_property
    def closing(self) -> Not | None:
        """A `not` that says where the range may stop, if that has a limit on one side alone."""
        within = self.within
        absence = within if isinstance(within, Not) else no_better_row(within)
        absences = [absence] if absence else []
        return closing_absence(self.rules, self.outer, self._linked, self.limits, absences)

    @cached_property
    def _find(self) -> Callable[..., Iterator[Row]]:
        module, outer = Module(), self.outer
        out = JoinEmitter(module, self.rules, "affected", (), ("seeds", "is_open"))

        def look_up() -> None:
            columns = tuple(c for c, arg in enumerate(outer.args) if out.is_bound(arg))
            stop = ""
            if self.closing:
                with reading_row(out, outer):
                    stop = f"lambda row: is_open(*{out.row(by_name(self.closing.shared))})"
            wanted = out.wanted(Scan(outer, columns))
            found = write_lookup(out, outer, columns, wanted, self.limits, stop)
            args = [None if c in columns else arg for c, arg in enumerate(outer.args)]
            out.loop_over(args, f"{found}[0]")
            out.line(f"yield {out.row(self.seed.args)}")

        links = self.occurrence.links()
        out.join(steps_of(self.rules, links, (), self._linked, self.occurrence.match), look_up)
        out.finish()
        find: Callable[..., Iterator[Row]] = module.load()["affected"]
        return find


def narrowing_of(rules: Rules, occurrence: Occurrence) -> Narrowing | None:
    """A narrowing, if comparisons tie the occurrence to a match outside that equalities do not."""
    within = occurrence.within
    if within is None or calls_prolog([within]):
        return None
    links = occurrence.links()
    if not all(each in within.conditions for each in links):
        return None
    linked = set[Variable]().union(*map(binds, links))
    lacking, local = within.shared - linked, mentioned(within) - within.shared
    for outer in occurrence.conditions:
        if isinstance(outer, Match) and lacking & outer_variables(outer):
            limits = range_of(rules, outer, linked, within.conditions)
            is_tied = limits and any(variables_of(each.value) for each in limits.bounds)
            if limits and is_tied and local.isdisjoint(outer_variables(outer)):
                return Narrowing(rules, occurrence, within, outer, limits)
    return None


def _is_comparison(condition: Condition) -> bool:
    is_made_of_tests = all(isinstance(part, Compare | Unify | Or) for part in walk([condition]))
    return is_made_of_tests and type(condition) is not Unify


def as_semi_join(
    rules: Rules, definition: Definition, occurrence: Occurrence, own: Collection[Key]
) -> Occurrence:
    """The occurrence as if it were inside a `not`, if it only says that "some row is later".

    A change to it then reaches the same few rows as a change to "no row is later" does.
    """
    match = occurrence.match

    def gives_a_head_value(giver: Match) -> bool:
        others = (c for c in occurrence.conditions if isinstance(c, Match) and c is not giver)
        return bool((binds(giver) & variables_of(*definition.args)).difference(*map(binds, others)))

    if occurrence.within is not None or match.key in own or gives_a_head_value(match):
        return occurrence
    tests = [each for each in occurrence.conditions if _is_comparison(each)]
    others = [each for each in occurrence.conditions if each is not match and each not in tests]
    local = binds(match).difference(variables_of(*definition.args), *map(mentioned, others))
    inside: tuple[Condition, ...] = (match, *(each for each in tests if mentioned(each) & local))
    if len(inside) == 1:
        return occurrence
    shared = frozenset(set[Variable]().union(*map(mentioned, inside)) - local)
    candidate = replace(occurrence, within=Not(inside, shared, match.span))
    narrowing = narrowing_of(rules, candidate)
    # Rows outside that have gone are not found, so their own delta rule must be the usual one.
    is_safe = narrowing and narrowing.closing and gives_a_head_value(narrowing.outer)
    return candidate if is_safe else occurrence
