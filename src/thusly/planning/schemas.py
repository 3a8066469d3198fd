"""Action schemas: productions as preconditions, a delete list and an add list, as in STRIPS."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Generic, NamedTuple, TypeVar

from thusly.compiler.patterns import fill
from thusly.core.cells import Cell, Row, freeze
from thusly.core.errors import Error
from thusly.core.numerals import decimal_of
from thusly.core.ordering import row_key
from thusly.core.terms import Key, Pattern, Variable
from thusly.core.values import Term, from_cell, show
from thusly.results.cycle import RuleMatch
from thusly.syntax.analysis.binding import binds, variables_of
from thusly.syntax.conditions import Add, Condition, ForAll, Match, Postcondition, Remove, Update
from thusly.syntax.model import Production

Successor = TypeVar("Successor")
Other = TypeVar("Other")


class SchemaEffect(NamedTuple):
    """What is removed and added for each match of `conditions`."""

    conditions: tuple[Condition, ...]
    removes: tuple[Remove, ...]
    adds: tuple[Add, ...]

    def written(self) -> list[Add | Remove]:
        return [*self.removes, *self.adds]


@dataclass(frozen=True, slots=True, eq=False)
class Schema:
    """A production with `set`, wildcards and `forall` spelt out. `sure` is its top level."""

    production: Production
    variables: tuple[Variable, ...]
    sure: SchemaEffect
    quantified: tuple[SchemaEffect, ...]

    def written(self) -> Iterator[Add | Remove]:
        for change in (self.sure, *self.quantified):
            yield from change.written()

    def action(self, values: Row) -> Term:
        action, name = self.production.action, self.production.name
        if action is None:
            return Term(name) if isinstance(name, str) else Term("rule", [name])
        value = from_cell(fill(action, dict(zip(self.variables, values, strict=True))))
        return value if isinstance(value, Term) else Term(str(value))

    def rank(self, priority: Cell, values: Row) -> tuple[Any, ...]:
        """Matches are tried by priority, then rule, then the standard order of their values."""
        return -self._number(priority, "priority"), self.production.number, row_key(values)

    def price(self, cost: Cell) -> int | Fraction:
        """A cost that adds up exactly."""
        number = self._number(cost, "cost")
        if number < 0:
            raise self._wrong("cost", "zero or more", number)
        return exact(number)

    def _number(self, cell: Cell, what: str) -> int | float | Decimal:
        value = from_cell(cell)
        if isinstance(value, int) or (isinstance(value, float | Decimal) and math.isfinite(value)):
            return value
        raise self._wrong(what, "a finite number", value)

    def _wrong(self, what: str, expected: str, value: Any) -> Error:
        subject = f"the {what} of rule `{self.production.name}`"
        return Error(f"{subject} must be {expected}, not {show(value)}", self.production.span)


class Transition(NamedTuple, Generic[Successor]):
    """One match of a rule in one state, and the state that it leads to."""

    priority: Cell
    schema: Schema
    values: Row
    cost: Cell
    successor: Successor

    @property
    def rule(self) -> str | int:
        return self.schema.production.name

    def action(self) -> Term:
        return self.schema.action(self.values)

    def price(self) -> int | Fraction:
        return self.schema.price(self.cost)

    def to(self, successor: Other) -> Transition[Other]:
        """The same match with another form of its successor, or with None as states are large."""
        return Transition(self.priority, self.schema, self.values, self.cost, successor)

    def instance(self) -> tuple[Schema, Row]:
        """What tells this match from the others, in whatever form its states are held."""
        return self.schema, self.values

    def match(self) -> RuleMatch:
        values = zip(self.schema.variables, self.values, strict=True)
        bindings = {each.name: from_cell(cell) for each, cell in values if not each.anonymous}
        return RuleMatch(self.rule, self.action(), bindings)


def distinct(steps: list[Transition[Successor]]) -> list[Transition[Successor]]:
    """The steps without repeats, which arise when both sides of an `or` hold."""
    return list(dict.fromkeys(steps))


def total_cost(steps: Iterable[Transition[Any]]) -> int | float | Decimal:
    return exact_sum([from_cell(step.cost) for step in steps])


def exact(number: int | float | Decimal) -> int | Fraction:
    """The number as it is written, so that 0.1 and 0.2 add up to 0.3."""
    return number if isinstance(number, int) else Fraction(str(number))


def exact_sum(costs: Sequence[int | float | Decimal]) -> int | float | Decimal:
    """The sum, as a Decimal if any cost is one, else as a float if any is."""
    if all(type(cost) is int for cost in costs):
        return sum(map(int, costs))
    total = sum((decimal_of(cost) for cost in costs), Decimal(0))
    return total if any(type(cost) is Decimal for cost in costs) else float(total)


def schema_of(production: Production) -> Schema:
    given = set(production.variables)
    sure, *quantified = _changes(production.conditions, (), production.postconditions, given)
    looked_up = [
        arg
        for match in sure.conditions[len(production.conditions) :]
        if isinstance(match, Match)
        for arg in match.args
        if type(arg) is Variable and arg not in given
    ]
    return Schema(production, (*production.variables, *looked_up), sure, tuple(quantified))


def _changes(
    conditions: tuple[Condition, ...],
    outer: Sequence[Condition],
    postconditions: Sequence[Postcondition],
    bound: AbstractSet[Variable],
    is_top: bool = True,
) -> list[SchemaEffect]:
    """The change that the postconditions make themselves, then those of their `forall`s."""
    removes: list[Remove] = []
    adds = [each for each in postconditions if isinstance(each, Add)]
    for update, fields in _merged_updates(postconditions):
        old = _matched_record(update, (*outer, *conditions))
        if old is None:
            old = _record_look_up(update)
            conditions += (old,)
        removes.append(Remove(update.key, old.args, update.span))
        args = tuple(fields.get(column, arg) for column, arg in enumerate(old.args))
        adds.append(Add(update.key, args, update.span))
    around, inherited = ((*outer, *conditions), ()) if is_top else (outer, conditions)
    inner: list[SchemaEffect] = []
    for each in postconditions:
        if isinstance(each, Remove) and variables_of(*each.args) <= bound:
            removes.append(each)
        elif isinstance(each, Remove):
            inner.append(
                SchemaEffect((*inherited, Match(each.key, each.args, each.span)), (each,), ())
            )
        elif isinstance(each, ForAll):
            inside = set(bound).union(*map(binds, each.conditions))
            joined = (*inherited, *each.conditions)
            inner += _changes(joined, around, each.postconditions, inside, is_top=False)
    own = (
        [SchemaEffect(conditions, tuple(removes), tuple(adds))] if is_top or removes or adds else []
    )
    return own + inner


def _merged_updates(
    postconditions: Iterable[Postcondition],
) -> Iterable[tuple[Update, dict[int, Pattern]]]:
    merged: dict[Any, tuple[Update, dict[int, Pattern]]] = {}
    for each in postconditions:
        if isinstance(each, Update):
            record = each.key, _frozen(term for _, term in each.where)
            merged.setdefault(record, (each, {}))[1].update(each.changes)
    return merged.values()


def _matched_record(update: Update, conditions: Iterable[Condition]) -> Match | None:
    wanted = _frozen(term for _, term in update.where)
    for match in matches_of(update.key, conditions):
        if _frozen(match.args[column] for column, _ in update.where) == wanted:
            return match
    return None


def _record_look_up(update: Update) -> Match:
    where = dict(update.where)
    args = tuple(
        where.get(column, Variable(f"set#{update.span.start}#{column}"))
        for column in range(update.key[1])
    )
    return Match(update.key, args, update.span)


def matches_of(key: Key, conditions: Iterable[Condition]) -> list[Match]:
    return [each for each in conditions if isinstance(each, Match) and each.key == key]


def _frozen(patterns: Iterable[Pattern]) -> Cell:
    return freeze(("", *patterns))


def keeps_one(schema: Schema, key: Key) -> bool:
    """Whether a relation that holds exactly one fact still does after any such move."""
    if all(each.key != key for each in schema.written()):
        return True
    if any(add.key == key for change in schema.quantified for add in change.adds):
        return False
    if sum(add.key == key for add in schema.sure.adds) != 1:
        return False
    matched = {_frozen(match.args) for match in matches_of(key, schema.sure.conditions)}
    return any(
        each.key == key and _frozen(each.args) in matched for each in schema.sure.removes
    ) or any(clears(schema, change, key) for change in schema.quantified)


def clears(schema: Schema, change: SchemaEffect, key: Key) -> bool:
    """Whether a quantified change is `not key(_, …, _)` and nothing else."""
    if len(change.conditions) != 1 or len(change.removes) != 1 or change.adds:
        return False
    removal, matches = change.removes[0], matches_of(key, change.conditions)
    free = {arg for arg in removal.args if type(arg) is Variable} - set(schema.variables)
    return (
        removal.key == key
        and len(free) == key[1]
        and any(_frozen(match.args) == _frozen(removal.args) for match in matches)
    )
