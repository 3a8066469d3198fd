"""How near a rule's conditions come to holding."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from thusly.core.arithmetic import evaluate
from thusly.core.cells import Row, thaw
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key
from thusly.explain.matching import ConditionMatcher, Conditions, extended, known_columns
from thusly.explain.nodes import Bindings
from thusly.explain.phrasing import substitute
from thusly.store import Columns
from thusly.syntax.analysis.binding import binds, mentioned, needs
from thusly.syntax.conditions import NUMERIC_TESTS, Call, Compare, Condition, Function, Match, Or

_TRIES = 20_000
_RIVALS = 2_000


class NearMiss(NamedTuple):
    """A partial match. Each condition that held or failed comes with the bindings it did so under.

    The others went untried, as they needed a value or a guard from one that failed.
    """

    bindings: Bindings
    held: tuple[Condition, ...] = ()
    failed: tuple[tuple[Condition, Bindings], ...] = ()
    untried: int = 0
    errors: tuple[tuple[Condition, Error], ...] = ()
    gap: float = 0.0
    """How far the failed conditions are from holding: up to 1 each."""

    @property
    def unmet(self) -> int:
        return len(self.failed) + self.untried

    @property
    def distance(self) -> tuple[float, ...]:
        """What ranks the misses of different rules, nearest first."""
        return bool(self.unmet) and not self.held, self.unmet, self.gap, -len(self.held)


def nearest_misses(
    search: ConditionMatcher, conditions: Conditions, bindings: Bindings, most_tries: int = _TRIES
) -> tuple[NearMiss, list[NearMiss]]:
    """The first partial match that leaves the fewest conditions unmet, and its rivals.

    A rival is as near, and has a failed condition to look into. It may have conditions left to try.
    """
    plan = search.plan(conditions, bindings)
    best: NearMiss | None = None
    rivals: list[NearMiss] = []
    stack = [iter((NearMiss(bindings),))]
    tries = 0
    while stack and tries < most_tries:
        miss = next(stack[-1], None)
        if miss is None:
            stack.pop()
            continue
        search.budget.spend()
        tries += best is not None
        if best is not None and (miss.unmet, miss.gap) >= (best.unmet, best.gap):
            is_tie = (miss.unmet, miss.gap) == (best.unmet, best.gap)
            if is_tie and len(rivals) < _RIVALS and _has_depth(search, miss):
                rivals.append(miss)
        elif len(stack) <= len(plan):
            stack.append(_advance(search, plan[len(stack) - 1], miss))
        elif not miss.unmet:
            return miss, []
        else:
            best, rivals = miss, []
    assert best is not None
    return best, rivals


def _has_depth(search: ConditionMatcher, miss: NearMiss) -> bool:
    return any(
        isinstance(each, Or) or (isinstance(each, Match) and each.key in search.rules.definitions)
        for each, _ in miss.failed
    )


def completed(
    search: ConditionMatcher,
    conditions: Conditions,
    bindings: Bindings,
    rival: NearMiss,
    most_tries: int,
) -> NearMiss | None:
    """The rival, once the conditions that it had left all hold; or None if they do not."""
    left = search.plan(conditions, bindings)[len(rival.held) + rival.unmet :]
    stack = [iter((rival,))]
    while stack and most_tries:
        miss = next(stack[-1], None)
        if miss is None:
            stack.pop()
            continue
        search.budget.spend()
        most_tries -= 1
        if miss.unmet == rival.unmet:
            if len(stack) > len(left):
                return miss
            stack.append(_advance(search, left[len(stack) - 1], miss))
    return None


def _advance(search: ConditionMatcher, condition: Condition, miss: NearMiss) -> Iterator[NearMiss]:
    bindings = miss.bindings
    if miss.unmet and not _can_try(condition, miss):
        yield miss._replace(untried=miss.untried + 1)
        return
    holds = False
    try:
        for found in search.strict_solutions(condition, bindings):
            holds = True
            yield miss._replace(bindings=found, held=(*miss.held, condition))
    except LimitError:
        raise
    except Error as error:
        errors = (*miss.errors, (condition, error))
        yield miss._replace(untried=miss.untried + 1, errors=errors, gap=miss.gap + 2)
        return
    if not holds:
        after, gap = _after_failure(search, condition, bindings)
        failed = (*miss.failed, (condition, bindings))
        yield miss._replace(bindings=after, failed=failed, gap=miss.gap + gap)


def _can_try(condition: Condition, miss: NearMiss) -> bool:
    """Whether a condition still says something, when an earlier one is not met."""
    if isinstance(condition, Call | Function) or needs(condition, miss.bindings.keys()):
        return False
    unbound = mentioned(condition) - miss.bindings.keys()
    return all(unbound.isdisjoint(binds(other)) for other, _ in miss.failed)


def _after_failure(
    search: ConditionMatcher, condition: Condition, bindings: Bindings
) -> tuple[Bindings, float]:
    """The bindings to go on with, and how far the condition was from holding."""
    if isinstance(condition, Compare) and condition.operator in NUMERIC_TESTS:
        sides = (substitute(side, bindings) for side in (condition.left, condition.right))
        try:
            left, right = (float(evaluate(thaw(side), search.rules.functions)) for side in sides)
        except (TypeError, OverflowError):
            return bindings, 1.0
        gap = abs(left - right) / (abs(left) + abs(right) or 1)
        return bindings, gap if gap <= 1 else 1.0
    if isinstance(condition, Match) and condition.key in search.rules.records:
        # The record that was meant has other values, and later conditions can be tried on those.
        columns, values = known_columns(condition.args, bindings)
        if row := _same_key(search, condition.key, columns, values):
            free = [at for at in range(len(row)) if at not in columns]
            found = extended(
                [condition.args[at] for at in free], tuple(row[at] for at in free), bindings
            )
            return found or bindings, 0.5
    return bindings, 1.0


def _same_key(search: ConditionMatcher, key: Key, columns: Columns, values: Row) -> Row | None:
    record = search.rules.records.get(key)
    given = dict(zip(columns, values, strict=True))
    if record is None or not record.key_columns or not given.keys() >= set(record.key_columns):
        return None
    wanted = tuple([given[at] for at in sorted(record.key_columns)])
    return next(iter(search.rows(key, tuple(sorted(record.key_columns)), wanted)), None)


def nearest_fact(search: ConditionMatcher, key: Key, columns: Columns, values: Row) -> Row | None:
    """The fact that was probably meant, where none has `values` in `columns`."""
    record = search.rules.records.get(key)
    if record is not None and record.key_columns and set(columns) >= set(record.key_columns):
        return _same_key(search, key, columns, values)
    if len(columns) < (1 if record else 2):
        return None
    for left_out in islice(reversed(range(len(columns))), 4):
        rest = columns[:left_out] + columns[left_out + 1 :]
        for row in search.rows(key, rest, values[:left_out] + values[left_out + 1 :]):
            return row
    return None
