"""Emitters for the joins of definitions: whole, and seeded by a delta."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.matcher import calls_prolog
from thusly.compiler.runtime import refuel
from thusly.compiler.steps import GroupAggregate, JoinStep, Scan, by_name
from thusly.core import limits
from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row
from thusly.core.terms import Variable
from thusly.datalog.aggregates import RUNNING
from thusly.store import integers_in
from thusly.syntax.analysis.binding import settle, variables_of
from thusly.syntax.conditions import Aggregate, Condition, Evaluate, Or
from thusly.syntax.model import Definition


def _refuel_within_limit(budget: Budget, found: Collection[Row]) -> int:
    if len(found) > limits.TABLE_SIZE.value:
        raise limits.TABLE_SIZE.spent("the closure")
    return refuel(budget)


class _HeadEmitter(JoinEmitter):
    """Writes a join that ends in a definition's head."""

    def head(self, definition: Definition) -> str:
        row = self.row(definition.args)
        record = self.rules.records.get(definition.key)
        if record is None or not any(record.types):
            return row
        self.span = definition.span
        return f"relations.conform({self.constant(record)}, {row})"

    def derive(
        self, definition: Definition, steps: Sequence[JoinStep], joins_marks: bool = False
    ) -> None:
        def mark_head() -> None:
            if joins_marks:
                self.line(f"head = {self.head(definition)}")
                self.line("found[head] = found[head] | mark if head in found else mark")
            else:
                self.line(f"found[{self.head(definition)}] = mark")

        self.snapshot = calls_prolog(definition.conditions)
        self.refuelling = f"{self.constant(_refuel_within_limit, 'refuel')}(budget, found)"
        self.join(steps, mark_head)
        self.finish()


class WholeEmitter(_HeadEmitter):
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
                return f"len({self.bucket(scan)})"
        return super().aggregate(step)


class RevisingEmitter(_HeadEmitter):
    """Writes a join that starts from a few rows: a delta rule, or a rederivation.

    `conditions` are those that the whole join must meet.
    """

    conditions: Sequence[Condition] = ()

    def scan(self, step: Scan) -> None:
        """Where a seed has bound `Y` of `Y is X + 1`, a scan for `X` needs only `Y - 1`."""
        args = step.condition.args
        is_blind = not (step.is_seed or variables_of(*(args[column] for column in step.columns)))
        for target, source, offset in filter(None, map(_offset, self.conditions)):
            if is_blind and target in self.names and source not in self.names and source in args:
                index = self.index(step.condition.key, integers_in(args.index(source)))
                rows_at = self.constant(_rows_at, "rows_at")
                self.loop_over(
                    args, f"{rows_at}({index}, {self.names[target]}, {self.cell(offset)})"
                )
                return
        super().scan(step)

    def aggregate(self, step: GroupAggregate) -> str:
        group = by_name(step.condition.shared)
        cells = self.row(group)
        with self.scope():
            self.names = {variable: self.fresh("v") for variable in group}
            gather, _ = self.gatherer(step)
        condition, tallied = self.constant(step.condition), is_running(step.condition)
        return f"relations.aggregate({condition}, {cells}, {gather}, {tallied=})"


def _offset(condition: Condition) -> tuple[Variable, Variable, int] | None:
    """The parts of `Target is Source + Offset`, however that is spelt."""
    if isinstance(condition, Evaluate) and type(condition.target) is Variable:
        match condition.expression:
            case ("+", Variable() as source, int(offset)) | (
                "+",
                int(offset),
                Variable() as source,
            ):
                return condition.target, source, offset
            case ("-", Variable() as source, int(offset)):
                return condition.target, source, -offset
    return None


def _rows_at(index: Any, target: Cell, offset: int) -> list[Row]:
    """The rows whose integer is the target less the offset, and those that hold no integer."""
    exact = index.get(target - offset, ()) if type(target) is int else ()
    return [*exact, *index.get(None, ())]


def is_running(aggregate: Aggregate) -> bool:
    """Whether the matches inside say by themselves which group they belong to."""
    inside = aggregate.conditions
    if aggregate.function not in RUNNING or calls_prolog(inside):
        return False
    bound, stuck = settle(inside, frozenset())
    return not stuck and bound >= aggregate.shared and not any(isinstance(c, Or) for c in inside)
