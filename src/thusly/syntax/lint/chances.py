"""Warnings about the goals of a program with chances, whose mistakes only change a figure."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from thusly.core.errors import Problem, did_you_mean
from thusly.core.source import Span
from thusly.core.terms import Key, Pattern, args_of, indicator, key_of
from thusly.syntax.analysis.goals import subgoals
from thusly.syntax.lint.places import warning
from thusly.syntax.lint.uses import Uses
from thusly.syntax.model import Rules

Placed = tuple[Pattern, Span]

# An argument with more values than this holds data, and not the states of a random variable.
_MOST_VALUES = 50
_MOST_LISTED = 6


def doubtful_chances(uses: Uses) -> Iterator[Problem]:
    rules = uses.rules
    if rules.chances and not uses.makes_unknown:
        yield from _conditional_bars(uses.questions)
        yield from _unknown_states(rules, uses.goals, uses.made)


def doubtful_questions(
    rules: Rules, questions: Sequence[Placed], changed: Collection[Key]
) -> Iterator[Problem]:
    """The same for goals and evidence from outside. `changed` has more than the program's text."""
    yield from _conditional_bars(questions)
    goals = [(goal, span) for whole, span in questions for goal in subgoals(whole, rules.own)]
    yield from _unknown_states(rules, goals, changed)


def _conditional_bars(questions: Sequence[Placed]) -> Iterator[Problem]:
    for goal, span in questions:
        if type(goal) is tuple and key_of(goal) == ("|", 2):
            hint = (
                "For P(A | B), ask for A with B as evidence: `-q A --evidence B`, or"
                " `query(A). evidence(B).` For either of the two, write `A ; B`."
            )
            yield warning(span, '`|` means "or" here, and not "given"', hint, "|")


def _unknown_states(
    rules: Rules, goals: Sequence[Placed], changed: Collection[Key]
) -> Iterator[Problem]:
    """Goals such as `weather(sunny)`, where the chances only give `sun` and `rain`."""
    named = [
        (key_of(goal), at, arg, span)
        for goal, span in goals
        if type(goal) is tuple
        for at, arg in enumerate(args_of(goal))
        if type(arg) is str
    ]
    heads = _heads(rules, {key for key, *_ in named if key not in changed}) if named else {}
    states = {
        (key, at): values
        for key, rows in heads.items()
        for at, values in enumerate(map(set, zip(*rows, strict=True)))
        if len(values) <= _MOST_VALUES and all(type(each) is str for each in values)
    }
    for key, at, value, span in named:
        if (values := states.get((key, at))) and value not in values:
            # Those of a series, such as n1 and n12, are alike without being mistaken.
            is_numbered = any(map(str.isdigit, value))
            hint = None if is_numbered else did_you_mean(value, values)
            if hint is None and key[1] == 1 and len(values) <= _MOST_LISTED:
                hint = f"Its values are {', '.join(f'`{each}`' for each in sorted(values))}."
            if hint:
                message = f"no chance or rule gives `{indicator(key)}` the value `{value}`"
                yield warning(span, message, hint, value)


def _heads(rules: Rules, keys: set[Key]) -> dict[Key, list[Sequence[object]]]:
    """The arguments of every head and fact, for each of the predicates that has chances."""
    heads: dict[Key, list[Sequence[object]]] = {}
    for chance in rules.chances:
        for _, head in chance.choices:
            if (key := key_of(head)) in keys:
                heads.setdefault(key, []).append(args_of(head))
    for key, rows in heads.items():
        rows += [args_of(clause.head) for clause in rules.clauses.get(key, ())]
        rows += [definition.args for definition in rules.definitions.get(key, ())]
        rows += rules.facts.rows_of(key)
    return {key: rows for key, rows in heads.items() if key not in rules.dynamic}
