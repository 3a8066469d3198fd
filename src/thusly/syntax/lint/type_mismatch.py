"""Values of a typed field that meet a lookalike of another type, which they never equal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from thusly.core.errors import Problem
from thusly.core.writer import write_term
from thusly.syntax.conditions import TERM_TESTS, Call, Compare
from thusly.syntax.lint.abstract_values import NUMBERS, RelationColumn, Sample, TypedValue, clash
from thusly.syntax.lint.places import warning
from thusly.syntax.lint.type_flow import Meeting, compared_with_day, meetings
from thusly.syntax.lint.uses import Uses
from thusly.syntax.model import Rules

_NOUNS = {"str": "text", "int": "integer", "none": "empty value"}


def mismatched_types(uses: Uses) -> Iterator[Problem]:
    rules = uses.rules
    if not uses.matches or not any(any(record.types) for record in rules.records.values()):
        return
    for meeting in meetings(uses):
        place, one, other = meeting
        if isinstance(place, Compare) and place.operator not in TERM_TESTS:
            yield from _midnights(place, one.samples)
        elif found := clash(one, other) or clash(other, one):
            field, stray = found
            is_ordering = isinstance(place, Compare) and place.operator.startswith("@")
            if not (is_ordering and _is_number(field) and _is_number(stray)):
                message = f"{_words(field)} never equals {_words(stray)}"
                yield warning(place.span, message, _mend(meeting, field, stray, rules))


def _midnights(test: Compare, samples: Iterable[Sample]) -> Iterator[Problem]:
    moment = compared_with_day(test)
    for each in samples:
        if moment and isinstance(each, TypedValue) and each.kind == "datetime":
            message = f"{_words(each)} meets a date, which stands for that day's first moment"
            name = moment.name.partition("#")[0]
            yield warning(test.span, message, f"To compare the days, take `date({name})`.")


def _kind(sample: Sample) -> str:
    return sample.kind if isinstance(sample, TypedValue) else sample.type.__name__.lower()


def _is_number(sample: Sample) -> bool:
    return _kind(sample) in NUMBERS


def _words(sample: Sample) -> str:
    noun = _NOUNS.get(_kind(sample), _kind(sample))
    if isinstance(sample, TypedValue):
        return (
            f"the {noun} from field `{sample.record.fields[sample.at]}` of `{sample.record.name}`"
        )
    place = f" ({sample.span.file}:{sample.span.line})" if sample.via else ""
    return f"the {noun} `{write_term(sample.value, quoted=True):.60}`{place}"


def _mend(meeting: Meeting, field: TypedValue, stray: Sample, rules: Rules) -> str:
    by_size = "compare the numbers with `=:=`"
    otherwise = f", or {by_size}." if _is_number(field) and _is_number(stray) else "."
    if isinstance(stray, TypedValue):
        return f"Give both fields the same type{otherwise}"
    if stray.via is None and isinstance(meeting.place, Call):
        record = f"record listed({_typed_field(field)})"
        return f"A list's members take no field's type. Make them facts of `{record}`{otherwise}"
    if column := stray.via or field.via:
        advice = _declaration(column, field, rules)
        return f"A literal takes a type only from a typed field. {advice}{otherwise}"
    if otherwise != ".":
        return f"To match whatever the types, {by_size}."
    return f"Pass the value through a record with the field `{_typed_field(field)}`."


def _typed_field(field: TypedValue, name: str | None = None) -> str:
    kind = field.record.types[field.at]
    name = name or field.record.fields[field.at]
    return f"{name}: optional({kind})" if field.is_optional else f"{name}: {kind}"


def _declaration(column: RelationColumn, field: TypedValue, rules: Rules) -> str:
    (name, arity), at = column
    if record := rules.records.get(column[0]):
        return f"Write `{_typed_field(field, record.fields[at])}` in the record `{name}`"
    fields = [_typed_field(field) if each == at else f"arg{each + 1}" for each in range(arity)]
    return f"Declare `record {write_term(name, quoted=True)}({', '.join(fields)})`"
