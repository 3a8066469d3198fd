"""Selections: the rows of one relation that pass some comparisons, oldest first.

That is the order of a scan, which soon finds a first row where many pass. An ordered index finds
them all sooner where few do. So the two take turns, until the index gives few rows for the effort.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice

from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.module import Module
from thusly.compiler.range_scans import write_lookup
from thusly.compiler.ranges import Range, range_of
from thusly.compiler.steps import steps_of
from thusly.core.cells import Row
from thusly.core.terms import Variable
from thusly.store import Relation
from thusly.syntax.conditions import Compare, Condition, Match
from thusly.syntax.model import Rules

FIRST_TURN = 128
"""The rows that are scanned before the index is first tried."""


def selection_of(
    rules: Rules, conditions: Sequence[Condition], bound: Collection[Variable]
) -> tuple[Match, Range] | None:
    """The match and its limits, if comparisons are all that narrows it, and there is no other."""
    tests = [each for each in conditions if isinstance(each, Compare)]
    others = [each for each in conditions if each not in tests]
    if len(others) != 1 or not isinstance(match := others[0], Match):
        return None
    if any(type(arg) is not Variable or arg in bound for arg in match.args):
        return None
    limits = range_of(rules, match, set(bound), tests)
    return (match, limits) if limits else None


def selector(
    rules: Rules,
    conditions: Sequence[Condition],
    bound: Sequence[Variable],
    wanted: Sequence[Variable],
) -> Callable[..., Iterator[Row]] | None:
    """As `matcher` gives, for a selection. The relation must not change while it runs."""
    if (selection := selection_of(rules, conditions, bound)) is None:
        return None
    match, limits = selection
    module = Module()
    out = JoinEmitter(module, rules, "selected", bound)
    out.span = match.span
    found = f"lambda: {write_lookup(out, match, (), '()', limits)}[0]"
    relation = f"relations[{module.key(match.key)}]"
    out.line(f"seeds = {out.constant(_oldest_first, 'oldest_first')}({relation}, {found})")
    steps = steps_of(rules, conditions, bound, wanted, seed=match)
    out.join(steps, lambda: out.line(f"yield {out.row(wanted)}"))
    out.finish()
    selected: Callable[..., Iterator[Row]] = module.load()["selected"]
    return selected


def _oldest_first(relation: Relation, within_limits: Callable[[], Iterable[Row]]) -> Iterator[Row]:
    """The relation's rows in order, without some of those that lie outside the limits."""
    unread, turn = iter(relation), FIRST_TURN
    read: list[Row] = []
    found: list[Row] = []
    candidates: Iterator[Row] | None = None
    while scanned := list(islice(unread, turn)):
        yield from scanned
        read += scanned
        candidates = candidates or iter(within_limits())
        found += islice(candidates, turn)
        if len(found) < len(read):
            yield from sorted(set(found).difference(read), key=relation.age)
            return
        turn *= 2
