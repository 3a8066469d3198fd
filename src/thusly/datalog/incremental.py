"""Incremental view maintenance: one set of changes is followed through the strata, by delta rules.

A join seeded by the changed rows over the facts as they were finds the rows in doubt, and the same
join over the facts as they are finds the rows gained. A row in doubt stays if it can still be
derived (Gupta, Mumick and Subrahmanian, "Maintaining views incrementally", 1993).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush

from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key
from thusly.datalog.code import ClosureCode, StratumCode
from thusly.datalog.compiled_rules import CompiledDefinition, DeltaRule, Members
from thusly.datalog.delete_rederive import DeleteRederive
from thusly.datalog.delta import Delta, DeltaLog
from thusly.datalog.relations import Interpretation, OldInterpretation
from thusly.datalog.seminaive import TOLD_BIT, refuse_clashes
from thusly.datalog.subsumption import RederiveGroups, Subsumptive
from thusly.datalog.views import Before

_NO_CHANGE = Delta([], [])

DeltaJoin = tuple[DeltaRule, Sequence[Row], bool]
"""Changed rows that fit a trigger, and whether they were added."""
Heads = dict[CompiledDefinition, dict[Row, int]]


class IncrementalUpdate:
    """One update of a closure.

    `deltas` are the closure's: a derived row is noted there before it is changed.
    """

    def __init__(
        self,
        code: ClosureCode,
        deriver: Subsumptive,
        facts: Interpretation,
        deltas: dict[Key, DeltaLog],
        budget: Budget,
    ) -> None:
        self.stratum: StratumCode | None = None
        self._code = code
        self._deriver = deriver
        self._solver = deriver.solver
        self._deltas = deltas
        self._budget = budget
        self._now = facts
        self._before = OldInterpretation(facts)
        self._changes: dict[Key, Delta] = {}
        self._told: dict[Key, Delta] = {}
        self._tasks: dict[StratumCode, list[DeltaJoin]] = {}
        self._agenda: list[int] = []
        self._redone: set[StratumCode] = set()

    def told(self, key: Key, change: Delta) -> None:
        """Note a change to the store."""
        if not (change.added or change.removed):
            return
        code = self._code
        if code.through_prolog:
            self.redo([*code.through_prolog.get(key, ()), *code.through_prolog.get(None, ())])
        if key in code.stratum_of:
            self._told[key] = change
            self._tasks_of(code.stratum_of[key])
        else:
            self._publish(key, change)

    def redo(self, strata: Iterable[StratumCode]) -> None:
        """Have the strata derived again from nothing."""
        for stratum in strata:
            self._redone.add(stratum)
            self._tasks_of(stratum)

    def run(self) -> None:
        while self._agenda:
            stratum = self.stratum = self._code.strata[heappop(self._agenda)]
            for key in stratum.keys:
                self._now[key].prepare_to_write()
            if stratum in self._redone:
                self._derive_again(stratum)
            else:
                tasks = self._tasks[stratum]
                if self._now.accumulators:
                    self._revise_accumulators(tasks)
                tasks = [task for task in tasks if type(task[0].derivation) is not Members]
                if stratum.recursive:
                    self._revise_recursive(stratum, tasks)
                else:
                    self._revise(stratum, tasks)
            for key in stratum.keys:
                if journal := self._deltas.get(key):
                    self._publish(key, journal.net(self._now[key].rows))
        self._now.end_update()

    def _tasks_of(self, stratum: StratumCode) -> list[DeltaJoin]:
        if stratum not in self._tasks:
            self._tasks[stratum] = []
            heappush(self._agenda, stratum.number)
        return self._tasks[stratum]

    def _publish(self, key: Key, change: Delta) -> None:
        readers = self._code.readers.get(key)
        if readers is None or not (change.added or change.removed):
            return
        self._changes[key] = change
        self._before[key] = Before(self._now[key], *change)
        for rows, added in ((change.added, True), (change.removed, False)):
            for (stratum, trigger), seeds in readers.fitting(rows, self._now):
                self._tasks_of(stratum).append((trigger, seeds, added))

    def _seeded(self, tasks: list[DeltaJoin]) -> tuple[list[DeltaJoin], list[DeltaJoin]]:
        """The joins to run over the facts as they were, and over the facts as they are."""
        doubting, gaining = [], []
        for trigger, rows, added in tasks:
            occurrence = trigger.occurrence
            if occurrence.within is not None:
                trigger, rows = self._affected(trigger, rows)
            if occurrence.hinders if added else occurrence.helps:
                doubting.append((trigger, rows, added))
            if occurrence.helps if added else occurrence.hinders:
                gaining.append((trigger, rows, added))
        return doubting, gaining

    def _affected(self, trigger: DeltaRule, rows: Sequence[Row]) -> tuple[DeltaRule, list[Row]]:
        """The seeds for which a `not` or an aggregate may have changed, and their delta rule."""
        either = Interpretation(self._now)
        for match in trigger.occurrence.beside:
            if match is not trigger.occurrence.match and match.key in self._changes:
                either[match.key] = Before(
                    self._now[match.key], (), self._changes[match.key].removed
                )
        if trigger.narrowed:
            narrowing, rule = trigger.narrowed
            states = either, self._before, self._now
            if (few := narrowing.affected(rows, *states, self._solver, self._budget)) is not None:
                return rule, few
        seeds = list(dict.fromkeys(trigger.affected(either, self._solver, self._budget, rows)))
        if trigger.extreme is None:
            return trigger, seeds
        try:
            return trigger.by_result, [each for s in seeds for each in self._extremes(trigger, s)]
        except LimitError:
            raise
        except Error:
            return trigger, seeds  # The rule may never ask about the group that is at fault.

    def _extremes(self, trigger: DeltaRule, group: Row) -> list[Row]:
        """The group with its least or greatest value before and now, if that has changed."""
        assert trigger.extreme is not None
        states = self._before, self._now
        old, new = (trigger.extreme(each, self._solver, self._budget, *group) for each in states)
        return [] if old == new else [(*group, each) for each in (old, new) if each is not None]

    def _heads(self, tasks: list[DeltaJoin], facts: Interpretation) -> Heads:
        heads: Heads = {}
        for trigger, seeds, _ in tasks:
            derivation = trigger.derivation
            found = heads.setdefault(derivation, {})
            trigger.derive(facts, self._solver, self._budget, found, derivation.position, seeds)
        return heads

    def _revise_accumulators(self, tasks: list[DeltaJoin]) -> None:
        by_members: dict[Members, list[DeltaJoin]] = {}
        for task in tasks:
            members = task[0].derivation
            if type(members) is Members and self._now.accumulators.get(members.aggregate):
                by_members.setdefault(members, []).append(task)
        # An aggregate inside another has the shorter text, and must be up to date first.
        for members in sorted(by_members, key=lambda each: len(each.aggregate.span.text)):
            try:
                self._revise_accumulator(members, by_members[members])
            except LimitError:
                raise
            except Error:
                # The fault may lie in a group that no rule asks about.
                del self._now.accumulators[members.aggregate]

    def _revise_accumulator(self, members: Members, tasks: list[DeltaJoin]) -> None:
        accumulators = self._now.accumulators[members.aggregate]
        width = len(members.aggregate.shared)
        doubting, gaining = self._seeded(tasks)
        changes: dict[Row, tuple[list[Cell], list[Cell]]] = defaultdict(lambda: ([], []))
        sides = (gaining, self._now, self._before), (doubting, self._before, self._now)
        for side, (joins, facts, others) in enumerate(sides):
            for row in self._heads(joins, facts).get(members, ()):
                group = row[:width]
                if group in accumulators and not members.gives(
                    row, others, self._solver, self._budget
                ):
                    changes[group][side].append(row[-1])
        for group, (gained, lost) in changes.items():
            self._before.results[members.aggregate, group] = accumulators[group].result
            accumulators[group] = self._now.owned(accumulators[group])
            if not accumulators[group].revise(gained, lost):
                del accumulators[group]

    def _revise(self, stratum: StratumCode, tasks: list[DeltaJoin]) -> None:
        key = stratum.keys[0]
        relation, journal = self._now[key], self._deltas[key]
        rows = relation.rows
        doubting, gaining = self._seeded(tasks)
        gained = self._heads(gaining, self._now)
        told = self._told.get(key, _NO_CHANGE)
        given = [(each.bit, heads) for each, heads in gained.items()]
        for bit, heads in [(TOLD_BIT, told.added), *given]:
            for row in heads:
                if row in rows:
                    rows[row] |= bit
                else:
                    journal.setdefault(row, False)
                    relation.add(row, bit)
        lost = [(TOLD_BIT, row) for row in told.removed]
        for derivation, heads in self._heads(doubting, self._before).items():
            still = gained.get(derivation, ())
            for row in heads:
                if not (
                    row in still or derivation.gives(row, self._now, self._solver, self._budget)
                ):
                    lost.append((derivation.bit, row))
        for bit, row in lost:
            if rows.get(row, 0) & ~bit:
                rows[row] &= ~bit
            elif row in rows:
                journal.setdefault(row, True)
                relation.remove(row)
        if key in stratum.key_columns:
            refuse_clashes(stratum, key, relation, journal.net(rows).added)

    def _revise_recursive(self, stratum: StratumCode, tasks: list[DeltaJoin]) -> None:
        doubting, gaining = self._seeded(tasks)
        told = {key: self._told[key] for key in stratum.keys if key in self._told}
        rederive = RederiveGroups if stratum.modes else DeleteRederive
        dred = rederive(stratum, self._now, self._before, self._deriver, self._budget)
        for key, change in told.items():
            rows = self._now[key].rows
            rows.update({row: 0 for row in change.added if row in rows})
            dred.doubt_told(key, change.removed)
        for derivation, heads in self._heads(doubting, self._before).items():
            dred.doubt(derivation.key, heads)
        found = dred.run(self._deltas)
        if found is None:
            self._derive_again(stratum)
            return
        for derivation, heads in self._heads(gaining, self._now).items():
            found.setdefault(derivation.key, {}).update(heads)
        for key, change in told.items():
            found.setdefault(key, {}).update(dict.fromkeys(change.added, 0))
        self._deriver.grow(stratum, self._now, self._budget, found, self._deltas)

    def _derive_again(self, stratum: StratumCode) -> None:
        """Derive the stratum aside, then make its relations the same, as others hold on to them."""
        for derivation in stratum.all:
            for members in derivation.tallied:
                self._now.accumulators.pop(members.aggregate, None)
        aside = Interpretation(self._now)
        self._deriver.derive(stratum, aside, self._budget)
        for key in stratum.keys:
            relation, fresh, journal = self._now[key], aside[key].rows, self._deltas[key]
            for row in [row for row in relation.rows if row not in fresh]:
                journal.setdefault(row, True)
                relation.remove(row)
            for row, stamp in fresh.items():
                if row in relation.rows:
                    relation.rows[row] = stamp
                else:
                    journal.setdefault(row, False)
                    relation.add(row, stamp)
