"""Adornments: the ways in which a relation can be called, and the helper relations for each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from thusly.core.terms import Key, Pattern, variables
from thusly.datalog.linear_recursion import right_linear, transitive
from thusly.store import Columns
from thusly.syntax.conditions import Condition, Match
from thusly.syntax.model import Definition, Rules

HELPER = "\0"
"""How the name of each relation that the demand transformation makes starts."""
_UNCONVERTED = (None, "int", "text")


class Adornment(NamedTuple):
    """A way to call a relation: with values for these columns."""

    key: Key
    columns: Columns

    def named(self, role: str) -> Key:
        """A helper relation for this call."""
        return f"{HELPER}{role} {self.key} {self.columns}", len(self.columns)

    def select(self, args: Sequence[Pattern]) -> tuple[Pattern, ...]:
        return tuple([args[at] for at in self.columns])


def adornment(rules: Rules, key: Key, columns: Iterable[int]) -> Adornment:
    """A call, with only those of its bound columns that may restrict the relation's rules."""
    # A best value is found among all the values, and a clash of keys among all of a key's rows.
    useful = set(columns) - {mode.column for mode in rules.modes.get(key, ())}
    if record := rules.records.get(key):
        useful &= set(record.key_columns or useful)
        # Nor can a value be looked for among those that have yet to be converted to its type.
        useful = {
            at for at in useful if record.types[at] in _UNCONVERTED and not record.optional[at]
        }
    bound = tuple(sorted(useful))
    if bound and (closure := transitive(rules, key, bound)):
        return Adornment(key, closure.columns)
    if len(bound) > 1 and not right_linear(rules, key, bound):
        # A recursion that grows at both ends would ask for every pair between two bound ones.
        for fewer in combinations(bound, len(bound) - 1):
            if _grows_at_both_ends(rules, key, fewer):
                return Adornment(key, fewer)
    return Adornment(key, bound)


def adornment_of(rules: Rules, match: Match, columns: Columns) -> Adornment:
    """The call that a match makes. A path with one end constant is asked from that end."""
    constant = tuple([at for at in columns if not variables(match.args[at])])
    if constant and (
        transitive(rules, match.key, constant) or _grows_at_both_ends(rules, match.key, constant)
    ):
        columns = constant
    return adornment(rules, match.key, columns)


def _grows_at_both_ends(rules: Rules, key: Key, columns: Columns) -> bool:
    linear = right_linear(rules, key, columns)
    return bool(linear and linear.left)


def ends_of(rules: Rules, key: Key, columns: Columns) -> list[Adornment]:
    """Calls that bind one end of a path, and cost no more than the one that binds both."""
    fewer = combinations(columns, len(columns) - 1) if len(columns) > 1 else ()
    return [
        adornment(rules, key, each)
        for each in fewer
        if transitive(rules, key, each) or right_linear(rules, key, each)
    ]


def derived_rule(
    rule: Definition, key: Key, args: Sequence[Pattern], conditions: Sequence[Condition]
) -> Definition:
    return Definition(rule.number, key, tuple(args), tuple(conditions), rule.span, rule.written)
