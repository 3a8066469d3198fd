"""Emitters for the joins of definitions: whole, and seeded by a delta."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.matcher import calls_prolog
from thusly.compiler.runtime import FUEL
from thusly.compiler.steps import GroupAggregate, JoinStep, Scan, by_name, with_semi_join
from thusly.core.terms import Variable
from thusly.datalog.aggregates import RUNNING
from thusly.datalog.effort import makes_values
from thusly.syntax.analysis.binding import settle, variables_of
from thusly.syntax.conditions import Aggregate, Match, Or
from thusly.syntax.model import Definition, Rules
from thusly.syntax.records import Record

REFUELLING = "relations.effort.refuel(budget, fuel, found)"


class HeadEmitter(JoinEmitter):
    """Writes a join that ends in a definition's head."""

    indexed = summarises = True
    carried_column: Any = None
    """For set-at-a-time joins: which column travels as a set."""

    def head(self, definition: Definition) -> str:
        row = self.row(definition.args)
        if record := self.converting(definition):
            self.span = definition.span
            return f"relations.conform({self.constant(record)}, {row})"
        return row

    def converting(self, definition: Definition) -> Record | None:
        """The head's record, unless every value is sure to have its field's type already."""
        return None if keeps_types(self.rules, definition) else self.rules.records[definition.key]

    def prepare(self, definition: Definition) -> None:
        self.snapshot = calls_prolog(definition.conditions)
        self.refuelling = REFUELLING
        self.module.meters[self.name] = lambda local: len(local["found"])

    def derive(
        self, definition: Definition, steps: Sequence[JoinStep], joins_marks: bool = False
    ) -> None:
        def mark_head() -> None:
            if joins_marks:
                self.line(f"head = {self.head(definition)}")
                self.line("found[head] = found[head] | mark if head in found else mark")
            else:
                self.line(f"found[{self.head(definition)}] = mark")

        self.prepare(definition)
        self.body(definition, steps, mark_head)
        if makes_values(definition):
            self.burn("0")
            self.line(f"relations.effort.turns += {FUEL} - fuel")
        self.finish()

    def body(
        self, definition: Definition, steps: Sequence[JoinStep], mark_head: Callable[[], None]
    ) -> None:
        self.join(with_semi_join(steps, variables_of(*definition.args)), mark_head)


class WholeEmitter(HeadEmitter):
    """Writes the join that derives all of a definition."""

    remembers_groups = True

    def aggregate(self, step: GroupAggregate) -> str:
        """Counting all the rows that an index gives takes no loop."""
        scan = step.steps[0] if len(step.steps) == 1 else None
        if step.condition.function == "count" and isinstance(scan, Scan):
            free = [arg for c, arg in enumerate(scan.condition.args) if c not in scan.columns]
            if len(variables_of(*free) - step.condition.shared) == len(free) and all(
                type(arg) is Variable for arg in free
            ):
                return self._kept("first_count", step, f"len({self.bucket(scan)})")
        if not is_running(step.condition):
            return super().aggregate(step)
        gather, passed = self.gatherer(step)
        result = self._kept("first_aggregate", step, f"{gather}({', '.join(passed)})")
        seen, group = self.table("groups"), self.row(by_name(step.condition.shared))
        return f"({seen}[{group}] if {group} in {seen} else {seen}.setdefault({group}, {result}))"

    def _kept(self, method: str, step: GroupAggregate, argument: str) -> str:
        if not is_running(step.condition):
            return argument
        group = self.row(by_name(step.condition.shared))
        return f"relations.{method}({self.constant(step.condition)}, {group}, {argument})"


class RevisingEmitter(HeadEmitter):
    """Writes a join that starts from a few rows: a delta rule, or a rederivation."""

    def aggregate(self, step: GroupAggregate) -> str:
        group = by_name(step.condition.shared)
        cells = self.row(group)
        with self.scope():
            self.names = {variable: self.fresh("v") for variable in group}
            gather, _ = self.gatherer(step)
        condition, tallied = self.constant(step.condition), is_running(step.condition)
        return f"relations.aggregate({condition}, {cells}, {gather}, {tallied=})"


def keeps_types(rules: Rules, definition: Definition) -> bool:
    """Whether each typed field of the head takes its value from a field of the same type."""
    record = rules.records.get(definition.key)
    if record is None:
        return True
    typed = {
        (arg, source.types[column], optional)
        for match in definition.conditions
        if isinstance(match, Match) and (source := rules.records.get(match.key))
        for column, arg in enumerate(match.args)
        if type(arg) is Variable
        for optional in (source.optional[column], True)
    }
    return all(
        kind is None or (type(arg) is Variable and (arg, kind, optional) in typed)
        for arg, kind, optional in zip(definition.args, record.types, record.optional, strict=True)
    )


def is_running(aggregate: Aggregate) -> bool:
    """Whether the matches inside say by themselves which group they belong to."""
    inside = aggregate.conditions
    if aggregate.function not in RUNNING or calls_prolog(inside):
        return False
    bound, stuck = settle(inside, frozenset())
    return not stuck and bound >= aggregate.shared and not any(isinstance(c, Or) for c in inside)
