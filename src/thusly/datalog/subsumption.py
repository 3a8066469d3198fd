"""Recursion through `min` and `max`: answer subsumption (Swift and Warren, 2010), bottom up.

A relation with a mode keeps one row for each group, that is, for each value of its other columns.
A better row replaces it, and only such rows go on, in the order that `best_first` chooses. Removals
are followed by plain delete-and-rederive, in which a group is derived again with any value.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import gt, itemgetter, lt
from typing import Any

from thusly.compiler.runtime import Solver
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.ordering import sort_key
from thusly.core.terms import Key
from thusly.datalog.best_first import Frontier
from thusly.datalog.code import StratumCode
from thusly.datalog.delta import DeltaLog
from thusly.datalog.relations import Interpretation
from thusly.datalog.seminaive import Found, RecursionMeter, SemiNaive
from thusly.store import Columns, Store

Rows = dict[Key, dict[Row, int]]
Deltas = dict[Key, DeltaLog] | None


class Subsumptive(SemiNaive):
    """The fixpoint loop, extended to strata that keep only best values.

    `unfounded` are the strata with a row that rests on one that it has itself bettered, as
    `D is min(D0, W)` gives round a cycle. Nothing says when such a row goes, so they are derived
    again at each change.
    """

    def __init__(self, store: Store, solver: Solver) -> None:
        super().__init__(store, solver)
        self.unfounded: frozenset[StratumCode] = frozenset()
        self._suspects: Rows = {}
        self._returning: Rows | None = None

    def derive(self, stratum: StratumCode, facts: Interpretation, budget: Budget) -> None:
        self.unfounded -= {stratum}
        super().derive(stratum, facts, budget)

    def _grow(
        self,
        stratum: StratumCode,
        facts: Interpretation,
        budget: Budget,
        found: Found,
        deltas: Deltas,
    ) -> None:
        if not stratum.modes:
            super()._grow(stratum, facts, budget, found, deltas)
            return
        meter = RecursionMeter(stratum, facts, budget)

        def close(found: Found) -> None:
            frontier = Frontier(stratum, facts)
            while new := frontier.next_batch(self._add(stratum, facts, meter, found, deltas)):
                # Best first takes a round for each value, which says nothing of the depth.
                meter.rounds += not frontier.is_best_first
                found = self._round(stratum, facts, budget, new)

        self._suspects, self._returning = {}, None
        close(found)
        # What was derived from a row that has since been bettered must be derived without it.
        removed = self._returning = self.remove(
            stratum, facts, facts, self._suspects, budget, deltas
        )
        close(self.rederive(stratum, facts, removed, budget))
        lost = {
            key: {row: 1 for row in removed.get(key, ()) if row not in facts[key].rows}
            for key in stratum.modes
        }
        if any(lost.values()):
            self.unfounded |= {stratum}
            close(lost)
        self._suspects, self._returning = {}, None
        meter.settle()

    def _add(
        self,
        stratum: StratumCode,
        facts: Interpretation,
        meter: RecursionMeter,
        found: Found,
        deltas: Deltas,
    ) -> dict[Key, list[Row]]:
        if stratum.modes and (returning := self._returning) is not None:
            found = {
                key: {row: position for row, position in rows.items() if row in returning[key]}
                for key, rows in found.items()
                if key in returning
            }
        elif stratum.modes:
            beaten: Rows = {}
            for key in found.keys() & stratum.modes.keys():
                found[key], beaten[key] = _improvements(stratum, key, facts, found[key])
            for key, heads in self._following(stratum, facts, beaten, meter.budget):
                self._suspects.setdefault(key, {}).update(heads)
            _take_out(facts, beaten, deltas)
        return super()._add(stratum, facts, meter, found, deltas)

    def _following(
        self, stratum: StratumCode, facts: Interpretation, rows: Rows, budget: Budget
    ) -> Iterable[tuple[Key, dict[Row, int]]]:
        """What each rule derives from these rows."""
        for key, some in rows.items():
            for trigger, seeds in stratum.readers[key].fitting(list(some)) if some else ():
                heads: dict[Row, int] = {}
                trigger.derive(facts, self.solver, budget, heads, 1, seeds)
                yield trigger.derivation.key, heads

    def remove(
        self,
        stratum: StratumCode,
        facts: Interpretation,
        before: Interpretation,
        doubted: Rows,
        budget: Budget,
        deltas: Deltas,
    ) -> Rows:
        """Remove the doubted rows and all that followed from them `before`, and give those."""
        removed: Rows = {key: {} for key in stratum.keys}
        batches: Iterable[tuple[Key, dict[Row, int]]] = doubted.items()
        while batches:
            new: Rows = {key: {} for key in stratum.keys}
            for key, heads in batches:
                present, gone = facts[key].rows, removed[key]
                new[key].update({row: 1 for row in heads if row in present and row not in gone})
                gone.update(new[key])
            budget.spend(0)
            batches = list(self._following(stratum, before, new, budget))
        _take_out(facts, removed, deltas)
        return removed

    def rederive(
        self, stratum: StratumCode, facts: Interpretation, removed: Rows, budget: Budget
    ) -> Found:
        """What one step gives, or was told, for the removed rows and the rest of their groups."""
        found: Found = {key: {} for key in removed}
        for key, rows in removed.items():
            told, columns = self.store.relations[key], _group_columns(stratum, key)
            loose = frozenset(range(key[1])).difference(columns)
            for row in rows:
                budget.spend(0)
                for each in stratum.derivations[key]:
                    heads = each.heads_like(row, loose, facts, self.solver, budget)
                    found[key].update(dict.fromkeys(heads, each.position))
                if told.rows:
                    rivals = told.lookup(columns, [row[at] for at in columns])
                    found[key].update(dict.fromkeys(rivals, 0))
        return found


class RederiveGroups:
    """What `DeleteRederive` does, for a stratum that keeps only best values."""

    def __init__(
        self,
        stratum: StratumCode,
        now: Interpretation,
        before: Interpretation,
        deriver: Subsumptive,
        budget: Budget,
    ) -> None:
        self._stratum = stratum
        self._now = now
        self._before = before
        self._deriver = deriver
        self._budget = budget
        self._doubted: Rows = {}

    def doubt(self, key: Key, heads: Iterable[Row]) -> None:
        self._doubted.setdefault(key, {}).update(dict.fromkeys(heads, 1))

    doubt_told = doubt

    def run(self, deltas: dict[Key, DeltaLog]) -> Found | None:
        stratum, deriver, budget = self._stratum, self._deriver, self._budget
        if stratum in deriver.unfounded:
            return None
        removed = deriver.remove(stratum, self._now, self._before, self._doubted, budget, deltas)
        return deriver.rederive(stratum, self._now, removed, budget)


def _group_columns(stratum: StratumCode, key: Key) -> Columns:
    mode = stratum.modes.get(key)
    return tuple([at for at in range(key[1]) if mode is None or at != mode.column])


def _improvements(
    stratum: StratumCode, key: Key, facts: Interpretation, found: dict[Row, int]
) -> tuple[dict[Row, int], dict[Row, int]]:
    """The found rows that are the best of their groups so far, and the rows that they beat."""
    mode, columns = stratum.modes[key], _group_columns(stratum, key)
    column = mode.column
    is_better: Callable[[Any, Any], bool] = lt if mode.kind == "min" else gt
    group_of: Callable[[Row], Any] = itemgetter(*columns) if columns else lambda row: ()
    index = facts[key].index(columns)
    best: dict[Any, Row] = {}
    for row in found:
        group = group_of(row)
        for rival in (best[group],) if group in best else index.get(group, ()):
            new, old = row[column], rival[column]
            are_integers = type(new) is type(old) is int
            if not (
                is_better(new, old) if are_integers else is_better(sort_key(new), sort_key(old))
            ):
                break
        else:
            best[group] = row
    beaten = {row: 1 for group in best for row in index.get(group, ())}
    return {row: found[row] for row in best.values()}, beaten


def _take_out(facts: Interpretation, rows: Rows, deltas: Deltas) -> None:
    for key, some in rows.items():
        for row in some:
            if deltas is not None:
                deltas[key].setdefault(row, True)
            facts[key].remove(row)
