"""Recursions for which magic sets would derive far more than is asked, and their shapes.

Asked from one end, a right-linear recursion asks again from each node on the way, and a transitive
one does too. Both can be evaluated in linear time (Naughton, Ramakrishnan, Sagiv and Ullman, 1989).
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from thusly.core.terms import Key, Variable
from thusly.store import Columns
from thusly.syntax.analysis.binding import mentioned, settle, variables_of, walk
from thusly.syntax.conditions import Call, Condition, Match
from thusly.syntax.model import Definition, Rules


class Step(NamedTuple):
    """A linear rule: its one recursive match, and the rest of its conditions."""

    rule: Definition
    call: Match
    rest: tuple[Condition, ...]


class LinearRules(NamedTuple):
    """The rules of a linear recursion, by kind.

    `right` rules pass the free columns on untouched, and `left` rules the bound ones.
    """

    exits: list[Definition]
    right: list[Step]
    left: list[Step]


class Transitive(NamedTuple):
    """A rule that joins two of its own rows, of which `second` starts where the other ends.

    `columns` are the bound ones that the other takes from the head as they are.
    """

    exits: list[Definition]
    rule: Definition
    second: Match
    columns: Columns


def right_linear(rules: Rules, key: Key, columns: Columns) -> LinearRules | None:
    """The recursion's rules, if it can be factored when these columns are bound."""
    free = tuple([at for at in range(key[1]) if at not in columns])
    if not free or (shape := _shape(rules, key)) is None:
        return None
    linear = LinearRules(shape[0], [], [])
    for rule, calls in shape[1]:
        step = Step(rule, calls[0], tuple([c for c in rule.conditions if c is not calls[0]]))
        if len(calls) == 1 and _passes_on(rule, step.call, columns):
            linear.left.append(step)
        elif len(calls) == 1 and _passes_on(rule, step.call, free) and _binds(step, columns):
            linear.right.append(step)
        else:
            return None
    return linear if linear.right else None


def transitive(rules: Rules, key: Key, columns: Columns) -> Transitive | None:
    """The recursion's rules, if it is a transitive closure of which one end is bound."""
    shape = _shape(rules, key)
    if shape is None or [len(calls) for _, calls in shape[1]] != [2]:
        return None
    ((rule, calls),) = shape[1]
    kept = [
        {at for at, arg in enumerate(rule.args) if type(arg) is Variable and call.args[at] == arg}
        for call in calls
    ]
    ends = [tuple(kept[0] - kept[1]), tuple(kept[1] - kept[0])]
    if len(kept[0] | kept[1]) < key[1] or len(set(rule.args)) < key[1]:
        return None
    if not all(end and _passes_on(rule, call, end) for call, end in zip(calls, ends, strict=True)):
        return None
    for first in (0, 1):
        if set(ends[first]) <= set(columns):
            bound = tuple([at for at in columns if at in kept[first]])
            return Transitive(shape[0], rule, calls[1 - first], bound)
    return None


def _shape(
    rules: Rules, key: Key
) -> tuple[list[Definition], list[tuple[Definition, list[Match]]]] | None:
    """The exit rules, and the others with their recursive matches, if it recurs by those alone."""
    record = rules.records.get(key)
    if key in rules.modes or (record and record.key_columns):
        return None
    if not any(stratum.recursive and stratum.keys == (key,) for stratum in rules.strata):
        return None
    exits, recursive = [], []
    for rule in rules.definitions[key]:
        parts = list(walk(rule.conditions))
        calls = [part for part in parts if isinstance(part, Match) and part.key == key]
        if any(call not in rule.conditions for call in calls) or Call in map(type, parts):
            return None
        if calls:
            recursive.append((rule, calls))
        else:
            exits.append(rule)
    return exits, recursive


def _passes_on(rule: Definition, call: Match, columns: Columns) -> bool:
    """Whether these columns hold the same variables in the head and the call, and nothing else."""
    matches = [each for each in rule.conditions if isinstance(each, Match)]
    args = [*rule.args, *(arg for match in matches for arg in match.args)]
    uses = Counter(variable for arg in args for variable in variables_of(arg))
    uses.update(v for each in rule.conditions if each not in matches for v in mentioned(each))
    return all(
        type(arg := rule.args[at]) is Variable and call.args[at] == arg and uses[arg] == 2
        for at in columns
    )


def _binds(step: Step, columns: Columns) -> bool:
    """Whether the rest of the rule gives the call's bound columns their values."""
    bound, stuck = settle(step.rest, frozenset())
    passed = [arg for at in columns if type(arg := step.rule.args[at]) is Variable]
    wanted = [step.call.args[at] for at in columns]
    return not stuck and all(arg in passed or variables_of(arg) <= bound for arg in wanted)
