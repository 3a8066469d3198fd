"""Reading a plan: a step a line, as `(pick-up a)` in the competitions or as `drive(a, b)`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from thusly.core.cells import Cell, freeze
from thusly.core.errors import Error
from thusly.core.source import Source, Span
from thusly.core.terms import make_term, variables
from thusly.syntax import read_query
from thusly.syntax.frontends.pddl.forms import read_forms
from thusly.syntax.model import Rules

# Other planners put a time before each step, and after it a duration or `[D:1.00; C:0.10]`.
_NUMBERING = re.compile(r"[0-9.]+[:.]")
_DURATION = re.compile(r"(?<=\))[^\S\n]*\[[0-9.DCdc:; \t]+\]")
_STEP_LINE = re.compile(r"^[^\S\n]*(?:[0-9.]+[:.][^\S\n]+|[0-9.]+:)?([^\s;%].*)", re.MULTILINE)
_HINT = (
    "A plan has one step a line, such as `(pick-up a)` or `drive(a, b)`. Comments begin with `;`."
)


class WrittenStep(NamedTuple):
    """One step of a plan file, and where it stands."""

    action: Cell
    span: Span


def read_plan(source: Source, rules: Rules) -> list[WrittenStep]:
    lines = [Span(source, *found.span(1)) for found in _STEP_LINE.finditer(source.text)]
    if any(line.text.startswith("(") for line in lines):
        return list(_bracketed(source))
    return [WrittenStep(_term(line, rules), line) for line in lines]


def _bracketed(source: Source) -> Iterator[WrittenStep]:
    end = 0
    for form in read_forms(source):
        if form.span.start < end or _NUMBERING.fullmatch(form.word):
            continue
        if not form.parts:
            raise Error(f"`{form.span.text:.60}` is not a step", form.span, _HINT)
        name, *args = (part.name("the name of an action or an object") for part in form.parts)
        yield WrittenStep(freeze(make_term(name, args)), form.span)
        if duration := _DURATION.match(source.text, form.span.end):
            end = duration.end()


def _term(line: Span, rules: Rules) -> Cell:
    try:
        term = read_query(_DURATION.sub("", line.text), rules).node.term
    except Error as error:
        raise Error(f"this is not a step: {error.message}", line, _HINT) from None
    if variables(term):
        raise Error("a step cannot hold a variable", line, "Quote a name that has a capital.")
    return freeze(term)
