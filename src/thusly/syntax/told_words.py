"""Giving an everyday word back to a program that turns out to be told a relation of that name.

`contains(Box, Item)` with both bound reads the same as a test on text and as a look-up. It is
compiled as the test, and becomes the look-up in a knowledge base that is told `contains/2`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from thusly.core.terms import Key
from thusly.syntax.analysis.binding import walk
from thusly.syntax.conditions import (
    VALUE_TESTS,
    Aggregate,
    Compare,
    Condition,
    ForAll,
    Match,
    Member,
    Not,
    Or,
    Postcondition,
)
from thusly.syntax.everyday import IN
from thusly.syntax.model import Rules


def words_in_conditions(rules: Rules) -> set[Key]:
    """The everyday conditions that definitions and productions use."""
    bodies = [rule.conditions for group in rules.definitions.values() for rule in group]
    for production in rules.productions:
        bodies += [production.conditions, *_loops(production.postconditions)]
    bodies += [rules.heuristic.conditions] if rules.heuristic else []
    return {key for body in bodies for part in walk(body) if (key := _word(part)) in rules.words}


def with_relation(rules: Rules, key: Key) -> Rules:
    """The program in which this word is a relation."""
    is_builtin, is_used = rules.is_builtin, key in words_in_conditions(rules)
    rules = replace(
        rules,
        declared=rules.declared | {key},
        words=rules.words - {key},
        is_builtin=lambda other: other != key and is_builtin(other),
    )
    if not is_used:
        return rules
    definitions = {
        name: tuple(replace(rule, conditions=_matched(rule.conditions, key)) for rule in group)
        for name, group in rules.definitions.items()
    }
    productions = tuple(
        replace(
            rule,
            conditions=_matched(rule.conditions, key),
            postconditions=_matched_after(rule.postconditions, key),
        )
        for rule in rules.productions
    )
    heuristic = rules.heuristic
    if heuristic is not None:
        heuristic = replace(heuristic, conditions=_matched(heuristic.conditions, key))
    return replace(rules, definitions=definitions, productions=productions, heuristic=heuristic)


def _word(condition: Condition) -> Key:
    if isinstance(condition, Compare) and condition.operator in VALUE_TESTS:
        return condition.operator, 2
    return IN if type(condition) is Member else ("", 0)


def _loops(postconditions: Iterable[Postcondition]) -> Iterator[tuple[Condition, ...]]:
    for each in postconditions:
        if isinstance(each, ForAll):
            yield each.conditions
            yield from _loops(each.postconditions)


def _matched(conditions: Iterable[Condition], key: Key) -> tuple[Condition, ...]:
    def convert(each: Condition) -> Condition:
        if isinstance(each, Compare) and each.operator == key[0]:
            return Match(key, (each.left, each.right), each.span, is_told=True)
        if isinstance(each, Not | Aggregate):
            return replace(each, conditions=_matched(each.conditions, key))
        if isinstance(each, Or):
            return replace(each, branches=tuple(_matched(side, key) for side in each.branches))
        return each

    return tuple(map(convert, conditions))


def _matched_after(changes: Iterable[Postcondition], key: Key) -> tuple[Postcondition, ...]:
    return tuple(
        ForAll(_matched(each.conditions, key), _matched_after(each.postconditions, key), each.span)
        if isinstance(each, ForAll)
        else each
        for each in changes
    )
