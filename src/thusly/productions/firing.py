"""The parts of a firing that can fail, all of which come before any fact changes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from types import CoroutineType

from thusly.compiler.effects import KeyedRow
from thusly.core.cells import Row
from thusly.core.errors import Error
from thusly.core.values import fact_term, from_cell
from thusly.productions.compiled_rules import CompiledProduction, Instantiation
from thusly.store import KeyClash, Store, require_one_row_per_key
from thusly.syntax.records import Record


def refuse_clashes(
    rule: CompiledProduction, store: Store, removals: list[KeyedRow], additions: list[KeyedRow]
) -> None:
    """Raise if the changes would leave two rows with one key."""
    for key in dict.fromkeys([key for key, _ in additions]):
        record = rule.rules.records.get(key)
        if record and record.key_columns:
            coming = [row for each, row in additions if each == key]
            leaving = {row for each, row in removals if each == key}
            try:
                require_one_row_per_key(key, record.key_columns, store.told(key), coming, leaving)
            except KeyClash as clash:
                raise _clash(record, clash.row, clash.other) from None


def _clash(record: Record, row: Row, other: Row) -> Error:
    fields = ", ".join(f"`{record.fields[column]}`" for column in record.key_columns)
    new, old = fact_term(record.name, row), fact_term(record.name, other)
    return Error(
        f"`{new}` has the same key ({fields}) as `{old}`",
        hint="A key has one row. Remove the old row in the same rule, or change it with `set`.",
    )


def call_handler(
    rule: CompiledProduction, handler: Callable[..., object], match: Instantiation
) -> None:
    arguments = map(from_cell, rule.arguments(None, None, None, match))
    subject = f"the handler of `{rule.action}`, called by rule `{rule.production.name}`,"
    try:
        result = handler(*arguments)
    except Exception as error:
        raise Error(
            f"{subject} raised {type(error).__name__}: {error}".removesuffix(": "),
            rule.production.span,
            "That firing had no effect, and the next run will try it again.",
        ) from error
    if type(result) is CoroutineType:
        result.close()
        hint = "A run does not await. Have a plain function schedule the work."
        raise Error(f"{subject} is asynchronous", rule.production.span, hint)


def locate_in_rule(rule: CompiledProduction, error: Error) -> None:
    """Make an error in a rule's postconditions name the rule."""
    error.locate(rule.production.span)
    first = error.problems[0]
    message = f"rule `{rule.production.name}` cannot fire: {first.message}"
    error.problems = (replace(first, message=message), *error.problems[1:])
