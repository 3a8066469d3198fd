"""Recursions for which magic sets would derive far more than is asked, and their shapes.

Asked from one end, a right-linear recursion asks again from each node on the way, and a transitive
one does too. Both can be evaluated in linear time (Naughton, Ramakrishnan, Sagiv and Ullman, 1989).
So can one that adds up a length or a cost, as a sum may be taken from either end.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from thusly.compiler.patterns import operands_of
from thusly.core.terms import Key, Pattern, Variable, key_of
from thusly.store import Columns
from thusly.syntax.analysis.binding import mentioned, settle, variables_of, walk
from thusly.syntax.conditions import Call, Condition, Evaluate, Match
from thusly.syntax.model import Definition, Rules

_ASSOCIATIVE = (("+", 2), ("min", 2), ("max", 2))


class Accumulation(NamedTuple):
    """A rule's `condition` that gives a column its value, from that column of its recursive calls.

    It joins them and the `terms` by an operator that is associative, commutative and monotone.
    """

    column: int
    operator: str
    condition: Evaluate
    terms: list[Pattern]


class Step(NamedTuple):
    """A linear rule: its one recursive match, and the rest of its conditions."""

    rule: Definition
    call: Match
    rest: tuple[Condition, ...]
    accumulation: Accumulation | None = None


class LinearRules(NamedTuple):
    """The rules of a linear recursion through the relations `keys`, by kind.

    `right` rules pass the free columns on untouched, but for one in which they all accumulate.
    `left` rules pass on the bound ones.
    """

    keys: tuple[Key, ...]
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
    accumulation: Accumulation | None


class _Shape(NamedTuple):
    """A recursion's relations, its exit rules, and the others with their recursive matches."""

    keys: tuple[Key, ...]
    exits: list[Definition]
    recursive: list[tuple[Definition, list[Match]]]


def right_linear(rules: Rules, key: Key, columns: Columns) -> LinearRules | None:
    """The recursion's rules, if it can be factored when these columns are bound."""
    free = tuple([at for at in range(key[1]) if at not in columns])
    if not free or (shape := _shape(rules, key)) is None:
        return None
    linear = LinearRules(shape.keys, shape.exits, [], [])
    for rule, calls in shape.recursive:
        if len(calls) > 1:
            return None
        total = _accumulation(rules, rule, calls, free)
        taken = calls[0], total and total.condition
        step = Step(rule, calls[0], tuple([c for c in rule.conditions if c not in taken]), total)
        passed = tuple([at for at in free if not total or at != total.column])
        is_right = _passes_on(rule, step.call, passed) and _binds(step, columns)
        if _passes_on(rule, step.call, columns) and (len(shape.keys) == 1 or not is_right):
            linear.left.append(step)
        elif is_right:
            linear.right.append(step)
        else:
            return None
    totals = {step.accumulation and step.accumulation[:2] for step in linear.right}
    if totals != {None} and len(free) == 1:
        return None  # With nothing free but the total, each node has rows of its own to share.
    is_plain = totals == {None} and shape.keys == (key,) and key not in rules.modes
    return linear if len(totals) == 1 and (is_plain or not linear.left) else None


def transitive(rules: Rules, key: Key, columns: Columns) -> Transitive | None:
    """The recursion's rules, if it is a transitive closure of which one end is bound."""
    shape = _shape(rules, key)
    if shape is None or shape.keys != (key,) or [len(c) for _, c in shape.recursive] != [2]:
        return None
    ((rule, calls),) = shape.recursive
    total = _accumulation(rules, rule, calls, tuple(range(key[1])))
    if key in rules.modes and total is None:
        return None
    kept = [
        {at for at, arg in enumerate(rule.args) if type(arg) is Variable and call.args[at] == arg}
        for call in calls
    ]
    ends = [tuple(kept[0] - kept[1]), tuple(kept[1] - kept[0])]
    if len(kept[0] | kept[1]) + bool(total) < key[1] or len(set(rule.args)) < key[1]:
        return None
    if not all(end and _passes_on(rule, call, end) for call, end in zip(calls, ends, strict=True)):
        return None
    for first in (0, 1):
        if set(ends[first]) <= set(columns):
            bound = tuple([at for at in columns if at in kept[first]])
            return Transitive(shape.exits, rule, calls[1 - first], bound, total)
    return None


def _shape(rules: Rules, key: Key) -> _Shape | None:
    """The recursion, if it is by plain matches alone, on relations whose rows are alike."""
    keys = next((each.keys for each in rules.strata if each.recursive and key in each.keys), ())
    if not keys or not all(_are_alike(rules, key, each) for each in keys):
        return None
    shape = _Shape(keys, [], [])
    for rule in [rule for each in keys for rule in rules.definitions[each]]:
        parts = list(walk(rule.conditions))
        calls = [part for part in parts if isinstance(part, Match) and part.key in keys]
        if any(call not in rule.conditions for call in calls) or Call in map(type, parts):
            return None
        if calls:
            shape.recursive.append((rule, calls))
        else:
            shape.exits.append(rule)
    return shape


def _are_alike(rules: Rules, key: Key, other: Key) -> bool:
    """Whether a row of the other relation stands as one of the first, and no key can refuse it."""
    records = rules.records.get(key), rules.records.get(other)
    if other != key:
        types = [record and (record.types, record.optional) for record in records]
        if other[1] != key[1] or types[0] != types[1] or other in rules.modes or key in rules.modes:
            return False
    if records[1] is None or not records[1].key_columns:
        return True
    return len({*records[1].key_columns, *(m.column for m in rules.modes.get(key, ()))}) == key[1]


def _accumulation(
    rules: Rules, rule: Definition, calls: Sequence[Match], columns: Columns
) -> Accumulation | None:
    """How the rule accumulates one of these columns, which must be any that keeps a best value."""
    uses = _uses(rule)
    moded = [mode.column for mode in rules.modes.get(rule.key, ())]
    for condition in rule.conditions:
        if not isinstance(condition, Evaluate) or key_of(condition.expression) not in _ASSOCIATIVE:
            continue
        operator = key_of(condition.expression)[0]
        operands = operands_of(condition.expression, operator)
        for column in () if operator in rules.functions else moded or columns:
            own = [condition.target, *(call.args[column] for call in calls)]
            if not all(type(each) is Variable and uses[each] == 2 for each in own):
                continue
            terms = [each for each in operands if each not in own[1:]]
            is_once_each = len(terms) + len(calls) == len(operands) and {*own[1:]} <= {*operands}
            is_apart = variables_of(*terms).isdisjoint(own)
            if rule.args[column] == own[0] and is_once_each and is_apart:
                return Accumulation(column, operator, condition, terms)
    return None


def _uses(rule: Definition) -> Counter[Pattern]:
    """In how many arguments and other conditions each variable occurs."""
    matches = [each for each in rule.conditions if isinstance(each, Match)]
    args = [*rule.args, *(arg for match in matches for arg in match.args)]
    uses: Counter[Pattern] = Counter(variable for arg in args for variable in variables_of(arg))
    uses.update(v for each in rule.conditions if each not in matches for v in mentioned(each))
    return uses


def _passes_on(rule: Definition, call: Match, columns: Columns) -> bool:
    """Whether these columns hold the same variables in the head and the call, and nothing else."""
    uses = _uses(rule)
    return all(
        type(arg := rule.args[at]) is Variable and call.args[at] == arg and uses[arg] == 2
        for at in columns
    )


def _binds(step: Step, columns: Columns) -> bool:
    """Whether the rest of the rule gives values to the call's bound columns, and to any terms."""
    bound, stuck = settle(step.rest, frozenset())
    passed = [arg for at in columns if type(arg := step.rule.args[at]) is Variable]
    wanted = [step.call.args[at] for at in columns]
    if step.accumulation and not variables_of(*step.accumulation.terms) <= bound:
        return False
    return not stuck and all(arg in passed or variables_of(arg) <= bound for arg in wanted)
