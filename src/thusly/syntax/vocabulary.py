"""What a program says in plain words: the wordings of its goals, and its questions to the user."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from thusly.core.cells import Cell, Struct, freeze, key_of_cell
from thusly.core.terms import Key, Pattern, Variable, args_of, key_of
from thusly.core.values import from_cell, show

PLACEHOLDER = re.compile(r"\{\{|\}\}|\{\s*(\w+)\s*\}")
"""`{Name}` stands for a variable's value, and a doubled brace for a brace."""
REPLIES: Key = ("$replied", 2)
"""The told relation of each question that gave no fact, with `no` or `unknown`."""
ANY_VALUE = "?"
"""In a question's goal, the place of the value that is asked for."""

Values = dict[str, Cell]
"""Variables' values, by name."""


class Wording(NamedTuple):
    """`:- wording(goal, holds, fails)`. Without `fails`, the sentence is `holds`, negated."""

    goal: Pattern
    holds: str
    fails: str | None


class Askable(NamedTuple):
    """`:- askable(goal, text, choices)`.

    The variables in the text are its `inputs`. Any other is the `wanted` value, which fills the
    `column`; without one, the reply is yes or no, and `choices` are those of the only input.
    """

    goal: Pattern
    text: str
    inputs: tuple[Variable, ...]
    wanted: Variable | None
    column: int | None
    choices: tuple[Cell, ...] | None


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """A program's wordings and askables, in written order, and its records' field names."""

    wordings: Mapping[Key, tuple[Wording, ...]] = field(default_factory=dict)
    askables: Mapping[Key, tuple[Askable, ...]] = field(default_factory=dict)
    fields: Mapping[Key, tuple[str, ...]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.wordings or self.askables or self.fields)

    def question_about(self, goal: Cell) -> tuple[Askable, Values] | None:
        """The first askable that a goal is an instance of, with a value for each of its inputs."""
        for askable in self.askables.get(key_of_cell(goal), ()):
            values = instance_values(askable.goal, goal)
            if values is not None and all(each.name in values for each in askable.inputs):
                return askable, values
        return None


def instance_values(pattern: Pattern, goal: Cell) -> Values | None:
    """What makes the pattern the goal, or None. A variable that meets a variable gets no value."""
    found: dict[str, Any] = {}
    pairs: list[tuple[Pattern, Any]] = [(pattern, goal)]
    for part, cell in pairs:
        if type(part) is Variable:
            if found.setdefault(part.name, cell) != cell:
                return None
        elif type(part) is tuple:
            if type(cell) is not Struct or key_of_cell(cell) != key_of(part):
                return None
            pairs += zip(args_of(part), cell.args, strict=True)
        elif part != cell:
            return None
    return {name: cell for name, cell in found.items() if type(cell) is not Variable}


def question_goal(askable: Askable, values: Values) -> Cell:
    """The goal that stands for a question, whichever value a rule was hoping for."""
    return with_values(askable.goal, {each.name: values[each.name] for each in askable.inputs})


def with_values(pattern: Pattern, values: Values) -> Cell:
    if type(pattern) is Variable:
        return values.get(pattern.name, ANY_VALUE)
    if type(pattern) is tuple:
        return Struct(pattern[0], tuple([with_values(arg, values) for arg in args_of(pattern)]))
    return freeze(pattern)


def placeholders(text: str) -> list[str]:
    return [name for name in PLACEHOLDER.findall(text) if name]


def filled(text: str, values: Values) -> str:
    """The text with values in place of its placeholders, or "something" where there is none."""

    def value(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0][0]
        return in_prose(from_cell(values[found[1]])) if found[1] in values else "something"

    return PLACEHOLDER.sub(value, text)


def in_prose(value: Any) -> str:
    """A value as it stands in a sentence: without quotes, brackets or a variable's name."""
    if type(value) is Variable:
        return "something"
    if type(value) is list:
        return listed([in_prose(item) for item in value], "and") or "nothing"
    if type(value) is Decimal:
        return f"{value:f}"
    return str(value) if isinstance(value, str | date) else show(value)


def listed(words: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
