"""Naming the optional field whose empty value a rule tried to compute with."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import Boxed, Variable
from thusly.core.thrown import PrologError
from thusly.syntax.analysis.binding import mentioned, walk
from thusly.syntax.analysis.ordering import can_raise
from thusly.syntax.conditions import Match, Not, Or
from thusly.syntax.model import Definition, Production, Rules


def name_empty_field(error: Error, rules: Rules) -> None:
    """If the error is of an empty value in a rule, say which of its fields can be empty."""
    match error.term if isinstance(error, PrologError) else None:
        case ("error", ("type_error", _, culprit), _) if culprit == Boxed((type(None), None)):
            every: Iterator[Definition | Production] = chain(
                *rules.definitions.values(), rules.productions
            )
            rule = next((each for each in every if _holds(each.span, error)), None)
            if rule and (fields := _optional_fields(rule, rules, error)):
                names = " or ".join(dict.fromkeys(fields.values()))
                first = next(iter(fields))
                subject = first.name.partition("#")[0]
                hint = f"The field {names} is empty. Add the test `{subject} \\= none`."
                here = (error.hint or "").partition(". ")[0].rstrip(".")
                hint = f"{here}. {hint}" if here.startswith("Here ") else hint
                error.problems = (replace(error.problems[0], hint=hint),)


def _holds(span: Span, error: Error) -> bool:
    place = (error.line or 0, error.column or 0)
    start, end = span.source.position(span.start), span.source.position(span.end)
    return span.file == error.file and start <= place < end


def _optional_fields(
    rule: Definition | Production, rules: Rules, error: Error
) -> dict[Variable, str]:
    parts = list(walk(rule.conditions))
    fallible = [each for each in parts if can_raise(each) and not isinstance(each, Not | Or)]
    # Going forward the error is placed at its condition, and going backward at its rule.
    blamed = [each for each in fallible if _holds(each.span, error)] or fallible
    used = {variable for each in blamed for variable in mentioned(each)}
    return {
        arg: f"`{record.fields[at]}` of `{record.name}`"
        for each in parts
        if isinstance(each, Match) and (record := rules.records.get(each.key))
        for at, arg in enumerate(each.args)
        if record.optional[at] and type(arg) is Variable and arg in used
    }
