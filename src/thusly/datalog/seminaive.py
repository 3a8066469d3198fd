"""Semi-naive evaluation: the least fixpoint of one stratum, from nothing or from new rows.

Each round joins only the delta, the rows that the last one added, with the rest (Bancilhon, "Naive
evaluation of recursively defined relations", 1986).

Each row has a stamp, from which its provenance is rebuilt on demand (Zhao, Subotić and Scholz,
"Debugging large-scale Datalog", 2020). Outside recursion a stamp has a bit for each definition that
gives the row, and bit 0 if it was told. Inside, it says in which round and by which definition the
row came, and is 0 if told.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from operator import itemgetter

from thusly.compiler.runtime import Solver
from thusly.core import limits
from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row
from thusly.core.errors import Error
from thusly.core.terms import Key
from thusly.core.values import fact_term
from thusly.datalog.binary_joins import Columnar
from thusly.datalog.binary_relations import BinaryRelation, Pairing
from thusly.datalog.code import StratumCode
from thusly.datalog.compiled_rules import CompiledDefinition
from thusly.datalog.delta import DeltaLog
from thusly.datalog.relations import Interpretation
from thusly.store import KeyClash, Relation, Store, require_one_row_per_key

TOLD_BIT = 1
_BATCH = 4096
_VALUES_IN_A_SLICE = 128
Found = dict[Key, dict[Row, int]]
"""Rows of a stratum's relations, each with the position of a definition that gives it."""
Grouped = dict[Key, dict[Cell, list[Cell]]]
"""Pairs of a stratum's relations, by their first cell."""


def source_of(stratum: StratumCode, key: Key, stamp: int) -> CompiledDefinition | None:
    """A definition that gives the row with this stamp, or None if the row was told."""
    position = stamp % stratum.width if stratum.recursive else (stamp & -stamp).bit_length() - 1
    return stratum.derivations[key][position - 1] if position else None


class SemiNaive:
    """The fixpoint loop of one closure.

    `round` only goes up, so a row's round is above those of the rows that it came from.
    """

    def __init__(self, store: Store, solver: Solver) -> None:
        self.store = store
        self.solver = solver
        self.round = 0

    def derive(self, stratum: StratumCode, facts: Interpretation, budget: Budget) -> None:
        """Put new relations for the stratum in `facts`."""
        if stratum.recursive:
            self._derive_recursive(stratum, facts, budget)
            return
        key = stratum.keys[0]
        relation = facts[key] = Relation()
        for derivation in stratum.all:
            if derivation.guard is not None and not derivation.guard.is_open(facts):
                continue
            arguments = facts, self.solver, budget, relation.rows, derivation.bit
            if len(stratum.all) > 1:
                derivation.whole(*arguments)
            elif pending := derivation.whole_or_pending(*arguments):
                relation = facts[key] = pending
        if told := self.store.relations.get(key):
            rows = relation.rows
            for row in told:
                rows[row] = rows.get(row, 0) | TOLD_BIT
        columns = stratum.key_columns.get(key)
        if columns and len(set(map(itemgetter(*columns), relation))) < len(relation):
            refuse_clashes(stratum, key, relation, relation.rows)

    def _derive_recursive(
        self, stratum: StratumCode, facts: Interpretation, budget: Budget
    ) -> None:
        for key in stratum.keys:
            facts[key] = BinaryRelation(stratum.pairing) if stratum.holds_pairs else Relation()
        found: Found = {key: {} for key in stratum.keys}
        for derivation in stratum.starters:
            if derivation.guard is not None and not derivation.guard.is_open(facts):
                continue
            heads: dict[Row, int] = {}
            derivation.whole(facts, self.solver, budget, heads, derivation.position)
            found[derivation.key].update(heads)
        for key in stratum.keys:
            found[key].update(dict.fromkeys(self.store.relations.get(key, ()), 0))
        self.grow(stratum, facts, budget, found, None)

    def grow(
        self,
        stratum: StratumCode,
        facts: Interpretation,
        budget: Budget,
        found: Found,
        deltas: dict[Key, DeltaLog] | None,
    ) -> None:
        """Add the rows that are new among those found, and semi-naively all that follows."""
        if found and stratum.may_not_end:
            with facts.effort.limited(budget):
                self._grow(stratum, facts, budget, found, deltas)
        else:
            self._grow(stratum, facts, budget, found, deltas)

    def _grow(
        self,
        stratum: StratumCode,
        facts: Interpretation,
        budget: Budget,
        found: Found,
        deltas: dict[Key, DeltaLog] | None,
    ) -> None:
        meter = RecursionMeter(stratum, facts, budget)
        new = self._add(stratum, facts, meter, found, deltas)
        if new and stratum.holds_pairs and all(facts[key].layer is None for key in stratum.keys):
            columnar = Columnar(facts)
            for seeds in _slices(new, stratum.pairing, stratum.kept_column):
                meter.rounds = 0
                self._grow_pairs(stratum, facts, meter, seeds, deltas, columnar)
        else:
            self._grow_rows(stratum, facts, meter, new, deltas)
        meter.settle()

    def _add(
        self,
        stratum: StratumCode,
        facts: Interpretation,
        meter: RecursionMeter,
        found: Found,
        deltas: dict[Key, DeltaLog] | None,
    ) -> dict[Key, list[Row]]:
        """Add the rows of one round, and give those that are new."""
        self.round += 1
        start = self.round * stratum.width
        stamps = {0: 0}  # Rows share their stamp, as an integer of its own would take 32 bytes.
        new = {}
        for key, positions in found.items():
            relation = facts[key]
            known = relation.rows
            rows = [row for row in positions if row not in known]
            for at in range(0, len(rows), _BATCH):
                batch = {}
                for row in rows[at : at + _BATCH]:
                    batch[row] = stamps.setdefault(positions[row], start + positions[row])
                if deltas is not None:
                    _note_new(deltas[key], batch, meter.budget)
                relation.add_all(batch)
                meter.count(len(batch))
            if rows:
                new[key] = rows
                if key in stratum.key_columns:
                    refuse_clashes(stratum, key, relation, rows)
        return new

    def _grow_rows(
        self,
        stratum: StratumCode,
        facts: Interpretation,
        meter: RecursionMeter,
        new: dict[Key, list[Row]],
        deltas: dict[Key, DeltaLog] | None,
    ) -> None:
        while new:
            meter.rounds += 1
            found = self._round(stratum, facts, meter.budget, new)
            new = self._add(stratum, facts, meter, found, deltas)

    def _round(
        self, stratum: StratumCode, facts: Interpretation, budget: Budget, new: dict[Key, list[Row]]
    ) -> Found:
        """What the rules derive in one step from the new rows."""
        found: Found = {}
        for key, rows in new.items():
            for trigger, seeds in stratum.readers[key].fitting(rows):
                derivation = trigger.derivation
                heads: dict[Row, int] = {}
                mark, known = derivation.position, facts[derivation.key].rows
                trigger.derive(facts, self.solver, budget, heads, mark, seeds, known)
                if found.setdefault(derivation.key, heads) is not heads:
                    found[derivation.key].update(heads)
        return found

    def _grow_pairs(
        self,
        stratum: StratumCode,
        facts: Interpretation,
        meter: RecursionMeter,
        new: Grouped,
        deltas: dict[Key, DeltaLog] | None,
        columnar: Columnar,
    ) -> None:
        while new:
            self.round += 1
            meter.rounds += 1
            found: Grouped = {}
            try:
                for key, seeds in new.items():
                    for derivation, run in stratum.pair_rounds[key]:
                        stamp = self.round * stratum.width + derivation.position
                        groups = facts[derivation.key].groups
                        heads = found.setdefault(derivation.key, defaultdict(list))
                        run(facts, self.solver, meter.budget, seeds, groups, heads, stamp, columnar)
                if deltas is not None:
                    for key, heads in found.items():
                        _note_new(deltas[key], stratum.pairing.all_rows(heads), meter.budget)
            except BaseException:
                # No journal may know of these pairs yet, so nothing else would take them back.
                for key, heads in found.items():
                    facts[key].discard_groups(heads)
                raise
            new = {key: heads for key, heads in found.items() if heads}
            for key, heads in new.items():
                meter.count(facts[key].grew(heads))


def _slices(rows: dict[Key, list[Row]], pairing: Pairing, kept_column: int | None) -> list[Grouped]:
    """The pairs in parts that can each be grown to the end alone.

    Pairs that differ in a kept column never meet. A few values at a time stay in the processor's
    cache from round to round, which saves a deep recursion over a third of its time.
    """
    slices: dict[int, Grouped] = defaultdict(dict)
    numbers: dict[Cell, int] = {}
    interned: dict[Cell, Cell] = {}
    for key, pairs in rows.items():
        for pair in pairs:
            number = (
                0 if kept_column is None else numbers.setdefault(pair[kept_column], len(numbers))
            )
            groups = slices[number // _VALUES_IN_A_SLICE].setdefault(key, {})
            second = interned.setdefault(pair[pairing.second], pair[pairing.second])
            groups.setdefault(pairing.first_of(pair), []).append(second)
    return list(slices.values())


def _note_new(journal: DeltaLog, rows: Iterable[Row], budget: Budget) -> None:
    for number, row in enumerate(rows, 1):
        journal.setdefault(row, False)
        if not number % _BATCH:
            budget.spend(0)


class RecursionMeter:
    """Charges a recursion's work to the budget and the limits.

    Each row that recursion derives is a step of the budget.
    """

    def __init__(self, stratum: StratumCode, facts: Interpretation, budget: Budget) -> None:
        self.budget = budget
        self.rounds = 0
        self._relations = [facts[key] for key in stratum.keys]
        self._effort = facts.effort
        self._steps = 0
        self._allowance = budget.allowance(256)

    def count(self, steps: int) -> None:
        self._steps += steps
        if self._steps >= self._allowance:
            self.settle()

    def settle(self) -> None:
        if not self._steps:
            return
        self.budget.spend(self._steps)
        self._steps, self._allowance = 0, self.budget.allowance(256)
        if sum(map(len, self._relations)) > limits.TABLE_SIZE.value:
            raise limits.TABLE_SIZE.spent("the closure")
        self._effort.check()
        if self.rounds > limits.ROUNDS.value:
            raise limits.ROUNDS.spent("the closure")


def refuse_clashes(
    stratum: StratumCode, key: Key, relation: Relation, rows: Collection[Row]
) -> None:
    """It is an error if one of the rows shares its record's key with another."""
    try:
        require_one_row_per_key(key, stratum.key_columns[key], relation, rows)
    except KeyClash as clash:
        rivals = [row for row in relation if row in (clash.row, clash.other)]
        raise _clash(stratum, key, [(row, relation.rows[row]) for row in rivals]) from None


def _clash(stratum: StratumCode, key: Key, stamped: list[tuple[Row, int]]) -> Error:
    claims, span = [], None
    for row, stamp in stamped:
        if derivation := source_of(stratum, key, stamp):
            span = derivation.definition.span
            claims.append(f"the rule at {span.file}:{span.line} gives `{fact_term(key[0], row)}`")
        else:
            claims.append(f"`{fact_term(key[0], row)}` was told")
    return Error(
        f"`{key[0]}` has two values for one key: {' and '.join(claims)}",
        span,
        "Make the rules exclude each other, or take the key off the record.",
    )
