"""Lazy matching: writes a production's conditions as a join that gives its best match and waits.

The idea is that of LEAPS (Miranker, Brant, Lofaso and Gadbois, "On the performance of lazy matching
in production systems", 1990): conflict resolution needs only the winner, not a conflict set.

A search is a generator `search(relations, None, budget, fired, joins, seed, time, limit)`. It
yields `(rank, match)` in order of rank, for the matches that rest on told facts no newer than
`limit` and that `fired` does not show to have fired since `time`. A match is the production's
number and then its variables' cells. Facts may change while the search waits: asked again, it gives
the same match until that has fired or stopped being true, or until it is sent True, which
promises that no fact has gone since it gave the match.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from thusly.compiler import ranked_scans
from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.function_writer import tuple_text
from thusly.compiler.join_order import outer_variables
from thusly.compiler.module import Module
from thusly.compiler.range_scans import write_lookup
from thusly.compiler.ranges import Range
from thusly.compiler.ranked_join_plan import (
    AgedScan,
    Sorted,
    Stage,
    ValueScan,
    branches,
    has_age,
    stages_of,
)
from thusly.compiler.steps import AntiJoin, Exists, steps_of
from thusly.compiler.value_order import Arrangement, value_rank
from thusly.core.ordering import row_key
from thusly.core.terms import Key, Variable
from thusly.store import ordered
from thusly.syntax.analysis.binding import binds, walk
from thusly.syntax.analysis.ordering import order
from thusly.syntax.conditions import Condition, Match
from thusly.syntax.model import Rules

_PARAMETERS = ("fired", "joins", "seed", "time", "limit")


@dataclass(frozen=True, slots=True, eq=False)
class Sought:
    """What a search looks for.

    A seed is a row of `seed`. With `given`, it is anything and then those variables' cells.
    With `is_ordered`, the conditions are in a safe order, and may rely on what the seed binds.
    """

    number: int
    variables: tuple[Variable, ...]
    conditions: tuple[Condition, ...]
    seed: Match | None = None
    seed_tests: tuple[Condition, ...] = ()
    given: tuple[Variable, ...] | None = None
    is_ordered: bool = False


def write_search(module: Module, rules: Rules, name: str, sought: Sought, newest: bool) -> None:
    """Add a search that prefers the oldest facts, or the newest, condition by condition."""
    _SearchWriter(module, rules, name, sought, newest).write()


def load_search(rules: Rules, sought: Sought, newest: bool) -> Callable[..., Any]:
    module = Module()
    write_search(module, rules, "search", sought, newest)
    search: Callable[..., Any] = module.load()["search"]
    return search


def relations_read(conditions: Sequence[Condition]) -> tuple[Key, ...]:
    return tuple(dict.fromkeys(each.key for each in walk(conditions) if isinstance(each, Match)))


def rank_text(writer: JoinEmitter, sought: Sought, age: Callable[[Match], str]) -> str:
    """The facts' ages and then, where those can tie, the values in the standard order."""
    parts, fixed = [], set()
    for each in sought.conditions:
        if isinstance(each, Match) and has_age(writer.rules, each):
            parts.append(age(each))
            fixed |= binds(each)
    if any(branches(each, fixed) for each in sought.conditions):
        loose = writer.row(each for each in sought.variables if each not in fixed)
        parts.append(f"{writer.constant(row_key, 'row_key')}({loose})")
    return tuple_text(parts)


class _SearchWriter(JoinEmitter):
    """Writes one ranked join as a generator."""

    indexed = True

    def __init__(
        self, module: Module, rules: Rules, name: str, sought: Sought, newest: bool
    ) -> None:
        super().__init__(module, rules, name, (), _PARAMETERS)
        self._sought = sought
        self._newest = newest
        self.first_fuel = ranked_scans.WASTE
        self._ages: dict[Condition, str] = {}
        # For each depth of loop, the tests that a change to the facts can undo.
        self._rechecks: list[list[str]] = [[]]
        # Those of them that a new fact can undo.
        self._absences: set[str] = set()

    def write(self) -> None:
        sought, seed = self._sought, self._sought.seed
        with self.scope():
            if sought.given is not None:
                self.unpack([None, *sought.given], "seed")
            elif seed:
                self.span = seed.span
                self.unpack(seed.args, "seed")
                if seed in sought.conditions:
                    self._require_fact(seed, "seed")
            safe = sought.conditions if sought.is_ordered else order(sought.conditions)
            conditions, bound = (*safe, *sought.seed_tests), sought.given or ()
            seed = seed if sought.given is None else None
            self._write_stages(stages_of(self.rules, conditions, seed, bound, sought.variables))
        self.finish()

    def burn(self, amount: str = "1") -> None:
        if self._sought.given is None and self._sought.number:
            facts = [each for each in self._sought.conditions if isinstance(each, Match)]
            read = tuple_text(f"relations[{self.module.key(each.key)}].rows" for each in facts)
            sought = self.constant(self._sought, "sought")
            self.refuelling = f"joins.note_waste({sought}, time, {read}, budget)"
        super().burn(amount)

    def _write_stages(self, stages: Iterator[Stage]) -> None:
        for stage in stages:
            if isinstance(stage, AgedScan | ValueScan):
                self._loop_in_order(stage, stages)
                return
            if isinstance(stage, Sorted):
                self._loop_sorted(stage.conditions)
                return
            self.span = stage.condition.span
            if isinstance(stage, Exists):
                self._require_fact(stage.condition, self.row(stage.condition.args))
            elif isinstance(stage, AntiJoin) and relations_read([stage.condition]):
                self._rechecks[-1].append(self.holds(stage))
                self._absences.add(self._rechecks[-1][-1])
                self.require(self._rechecks[-1][-1])
            else:
                self.step(stage)
        self.line(f"match = {self._match()}")
        self._offer(self._rank())

    def _require_fact(self, condition: Match, row: str) -> None:
        self._rechecks[-1].append(self._is_there(condition, row))
        if has_age(self.rules, condition):
            age = self._ages[condition] = self.fresh("age")
            self.require(f"(({age} := {self._age(condition, row)}) <= limit)")
        else:
            self.require(self._rechecks[-1][-1])

    def _age(self, condition: Match, row: str) -> str:
        return f"{self.rows(condition.key)}.get({row}, {self.hoist('limit + 1', 'gone')})"

    def _is_there(self, condition: Match, row: str) -> str:
        if has_age(self.rules, condition):
            return f"({self._age(condition, row)} <= limit)"
        return f"({row} in {self.rows(condition.key)})"

    def _loop_in_order(self, stage: AgedScan | ValueScan, later: Iterator[Stage]) -> None:
        scan, condition = stage.scan, stage.scan.condition
        self.span = condition.span
        candidates = self._by_age(stage) if isinstance(stage, AgedScan) else self._by_value(stage)
        if stage.limits and not (isinstance(stage, AgedScan) and stage.anchored):
            candidates = self._in_range(stage, stage.limits, candidates)
        elif self.names and not (scan.columns or stage.partners):
            self.module.scans.add(condition.span)
        with self.scope():
            row = self.fresh("row")
            self._enter_loop(row, candidates)
            if not scan.single:
                self.burn()
            args = condition.args
            self.unpack([None if c in scan.columns else arg for c, arg in enumerate(args)], row)
            self._require_fact(condition, row)
            self._write_stages(later)
            self._leave_loop()

    def _in_range(self, stage: AgedScan | ValueScan, limits: Range, all_rows: str) -> str:
        """Write a look-up in an ordered index, and give the expression for its rows by rank."""
        scan, key = stage.scan, stage.scan.condition.key
        near, ages = self.fresh("near"), self.rows(key)
        self.line(f"{near} = None")
        with self.block(
            f"if ({near}_is_large := len({self.bucket(scan)}) > {ordered.WORTH_SORTING}):"
        ):
            wanted = self.wanted(scan)
            found = write_lookup(self, scan.condition, scan.columns, wanted, limits)
            self.line(f"{near} = {self.constant(ranked_scans.few, 'few')}({found})")
        if isinstance(stage, ValueScan):
            rank = self.constant(partial(value_rank, stage.ranked))
            return f"({all_rows} if {near} is None else sorted({near}, key={rank}))"
        wide = self.constant(ranked_scans.in_wide_range, "in_wide_range")
        return (
            f"(sorted({near}, key={ages}.__getitem__, reverse={self._newest})"
            f" if {near} is not None"
            f" else {wide}({self._direction()}, {all_rows}, {ages}, lambda: {found})"
            f" if {near}_is_large else {all_rows})"
        )

    def _direction(self) -> str:
        direction = ranked_scans.newest_first if self._newest else ranked_scans.oldest_first
        return self.constant(direction, direction.__name__)

    def _by_age(self, stage: AgedScan) -> str:
        scan, condition = stage.scan, stage.scan.condition
        if scan.single:
            return f"tuple({self.bucket(scan)})"
        queue = self.hoist(f"relations[{self.module.key(condition.key)}].queue", "queue")
        bucket = f"{queue}({scan.columns}, {self.wanted(scan)})"
        by_age, ages = self._direction(), self.rows(condition.key)
        if not stage.partners:
            return f"{by_age}({bucket})"
        if stage.anchored:
            passed = self._passed()
            with self.function("joined", passed) as joined:
                steps = steps_of(self.rules, stage.partners, self.names, binds(condition))
                self.join(steps, lambda: self.line(f"yield {self.row(condition.args)}"))
            narrowed = self.constant(ranked_scans.narrowed, "narrowed")
            return f"{narrowed}({by_age}, {bucket}, {ages}, {joined}({', '.join(passed)}))"
        partners = self._partners(condition, stage.partners, ())
        return f"joins.partnered({by_age}, {bucket}, {ages}, {partners})"

    def _by_value(self, stage: ValueScan) -> str:
        condition, given = stage.scan.condition, stage.scan.columns
        arrangement = self.constant(Arrangement(condition.key, given, stage.ranked))
        cells = self.row(condition.args[column] for column in given)
        rows = f"joins.by_value.rows({arrangement}, relations, {cells})"
        if not stage.partners:
            return rows
        partners = self._partners(condition, stage.partners, ((condition.key, True),))
        return f"joins.thinned(iter, {rows}, {self.rows(condition.key)}, {partners})"

    def _partners(
        self,
        condition: Match,
        partners: tuple[Condition, ...],
        revivals: tuple[ranked_scans.ChangeKind, ...],
    ) -> str:
        """The arguments with which `joins` passes over the rows that have no partners."""
        with self.function("has_partners", ["row"]) as has_partners:
            self.names = {}
            self.line("seeds = (row,)")
            self.locals.append("seeds")
            steps = steps_of(self.rules, (condition, *partners), (), (), seed=condition)
            self.join(steps, lambda: self.line("return True"))
        revivals += tuple(
            (key, isinstance(each, Match)) for each in partners for key in relations_read([each])
        )
        return f"{self.constant(object())}, {self.constant(revivals)}, {has_partners}"

    def _loop_sorted(self, conditions: tuple[Condition, ...]) -> None:
        wanted, passed = self._sought.variables, [*self._passed(), *self._ages.values()]
        with self.function("ranked", passed) as ranked:
            steps = steps_of(self.rules, conditions, self.names, wanted)
            self.join(steps, lambda: self.line(f"yield {self._rank()}, {self._match()}"))
        with self.scope():
            self._enter_loop("rank, match", f"sorted({ranked}({', '.join(passed)}))")
            self.burn()
            self.unpack([None, *(None if v in self.names else v for v in wanted)], "match")
            for condition in conditions:
                if isinstance(condition, Match):
                    self._rechecks[-1].append(self._is_there(condition, self.row(condition.args)))
                elif relations_read([condition]):
                    (step,) = steps_of(self.rules, [condition], outer_variables(condition), ())
                    self._rechecks[-1].append(self.holds(step))
            for test in self._rechecks[-1]:
                self.require(test)
            self._offer("rank")
            self._leave_loop()

    def _enter_loop(self, target: str, iterable: str) -> None:
        if len(self._rechecks) == 1:
            self.line("undone = 0")
        self.loop(target, iterable)
        self._rechecks.append([])

    def _leave_loop(self) -> None:
        """Go back to the loop whose row was undone while the search waited, if it is not this."""
        self._rechecks.pop()
        depth = len(self._rechecks)
        if depth > 1:
            self.line(f"if 0 < undone < {depth}: break")
        self.line("undone = 0")

    def _offer(self, rank: str) -> None:
        with self.block("while fired.get(match, -1) < time:"):
            with self.block(f"if (yield {rank}, match):"):
                # The innermost loop moves on in any case.
                for depth, tests in enumerate(self._rechecks[:-1]):
                    self._recheck(depth, [each for each in tests if each in self._absences])
                self.line("break")
            if len(self._rechecks) > 1:
                self.line(f"fuel = {self.first_fuel}")
            for depth, tests in enumerate(self._rechecks):
                self._recheck(depth, tests)

    def _recheck(self, depth: int, tests: list[str]) -> None:
        for test in tests:
            self.line(f"if not {test}: {f'undone = {depth}; break' if depth else 'return'}")

    def _match(self) -> str:
        return self.row([self._sought.number, *self._sought.variables])

    def _rank(self) -> str:
        def age(condition: Match) -> str:
            known = self._ages.get(condition) or self._age(condition, self.row(condition.args))
            return f"-{known}" if self._newest else known

        return rank_text(self, self._sought, age)
