"""Plans for ranked joins, which must give their matches by the ages of their facts.

Such a join loops over the told facts in written order. All else is fitted around those loops.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from thusly.compiler.join_order import outer_variables
from thusly.compiler.ranges import Range, range_of
from thusly.compiler.steps import JoinStep, Scan, steps_of
from thusly.core.cells import Cell, Row, freeze
from thusly.core.terms import Key, Variable, variables
from thusly.store import Columns
from thusly.syntax.analysis.binding import binds, needs, settle, variables_of
from thusly.syntax.analysis.ordering import can_raise
from thusly.syntax.conditions import Aggregate, Between, Condition, Match, Member, Not, Or
from thusly.syntax.model import Definition, Rules

# CPython refuses more than 20 nested blocks, so the rest of a longer join is sorted instead.
_MOST_LOOPS = 12
VIEW = "conditions of rule #"
"""How the name of each relation starts that holds a production's stored conditions."""


@dataclass(frozen=True, slots=True)
class AgedScan:
    """A loop over told facts by age, which skips the rows that `partners` rule out.

    If `anchored`, the partners lead from bound variables to the few rows that can match.
    Otherwise they read nothing that is bound, so what they rule out can be kept between searches.
    Comparisons with bound values may put `limits` on the rows.
    """

    scan: Scan
    partners: tuple[Condition, ...] = ()
    anchored: bool = False
    limits: Range | None = None


@dataclass(frozen=True, slots=True)
class ValueScan:
    """A loop over derived facts in the standard order of the `ranked` columns."""

    scan: Scan
    ranked: Columns
    partners: tuple[Condition, ...]
    limits: Range | None = None


@dataclass(frozen=True, slots=True)
class Sorted:
    """The last conditions, whose matches have no order of their own and are found all at once."""

    conditions: tuple[Condition, ...]


class SeedGuard(NamedTuple):
    """A told fact that a seed's matches need, as one look-up to make before any search.

    `select(row + constants)` must be in the index of `key` on `columns`. With no columns,
    `constants` must be a row.
    """

    key: Key
    columns: Columns
    select: Callable[[Row], Any]
    constants: Row


Stage: TypeAlias = AgedScan | ValueScan | Sorted | JoinStep


def has_age(rules: Rules, condition: Condition) -> bool:
    return isinstance(condition, Match) and condition.key not in rules.definitions


def branches(condition: Condition, known: AbstractSet[Variable]) -> bool:
    """Whether the condition can hold in several ways."""
    return isinstance(condition, Match | Between | Member | Or) and not binds(condition) <= known


def stages_of(
    rules: Rules,
    ordered: Sequence[Condition],
    seed: Match | None,
    bound: Iterable[Variable],
    tie_breakers: Sequence[Variable],
) -> Iterator[Stage]:
    """The stages that follow the seed, which may be one of the conditions that `order` gave."""
    known = set(bound)
    waiting = [each for each in ordered if each is not seed]
    known |= binds(seed) if seed else set()
    loops = 0
    while waiting:
        chosen = next((each for each in waiting if _is_due(rules, each, waiting, known)), None)
        chosen = chosen or next((each for each in waiting if has_age(rules, each)), None)
        is_outermost = not loops and seed is None
        stage: Stage | None
        if chosen is None:
            chosen = waiting[0]
            stage = _value_scan(rules, waiting, known, tie_breakers, is_outermost)
        else:
            (step,) = steps_of(rules, [chosen], known, outer_variables(chosen))
            if isinstance(step, Scan) and _is_one_result(rules, chosen, known):
                step = replace(step, single=True)
            stage = (
                _aged_scan(step, waiting, known, is_outermost) if isinstance(step, Scan) else step
            )
        if stage is None or (loops == _MOST_LOOPS and branches(chosen, known)):
            yield Sorted(tuple(waiting))
            return
        if isinstance(stage, AgedScan | ValueScan) and not stage.scan.single:
            stage = replace(
                stage, limits=varying_range(rules, stage.scan.condition, known, waiting)
            )
        yield stage
        loops += isinstance(stage, AgedScan | ValueScan)
        waiting.remove(chosen)
        known |= binds(chosen)


def varying_range(
    rules: Rules, fact: Match, known: AbstractSet[Variable], conditions: Iterable[Condition]
) -> Range | None:
    """The range that the conditions put on a fact, if it depends on what is known."""
    tests = list(conditions)
    match tests[-1:]:
        # The test of a removed row comes last, and is doubly negated to keep its variables local.
        case [Not(conditions=(Not(conditions=inner),))]:
            tests[-1:] = inner
    limits = range_of(rules, fact, known, tests)
    return limits if limits and any(variables(each.value) for each in limits.bounds) else None


def constant_cells(fact: Match) -> dict[int, Cell]:
    return {column: freeze(arg) for column, arg in enumerate(fact.args) if not variables(arg)}


def seed_columns(fact: Match, seed: Match) -> dict[int, int]:
    """For each column of the fact that holds a variable of the seed, that column of the seed."""
    given = {arg: column for column, arg in enumerate(seed.args) if type(arg) is Variable}
    args = enumerate(fact.args)
    return {column: given[arg] for column, arg in args if type(arg) is Variable and arg in given}


def seed_guards(rules: Rules, conditions: Sequence[Condition], seed: Match) -> list[SeedGuard]:
    """For the rule's ground facts, and for the first fact that shares a variable with the seed."""
    ground: list[SeedGuard] = []
    joined: list[SeedGuard] = []
    for fact in conditions:
        if fact is seed or not isinstance(fact, Match) or not has_age(rules, fact):
            continue
        cells, places = constant_cells(fact), seed_columns(fact, seed)
        constants = tuple(cells.values())
        if len(cells) == len(fact.args):
            ground.append(SeedGuard(fact.key, (), tuple, constants))
        elif places and not joined:
            (step,) = steps_of(
                rules, [fact], variables_of(*(fact.args[at] for at in places)), binds(fact)
            )
            places |= {at: len(seed.args) + place for place, at in enumerate(cells)}
            if isinstance(step, Scan) and places.keys() >= set(step.columns):
                select = itemgetter(*(places[at] for at in step.columns))
                joined.append(SeedGuard(fact.key, step.columns, select, constants))
    return ground + joined


def _is_due(
    rules: Rules, condition: Condition, waiting: list[Condition], known: set[Variable]
) -> bool:
    """Whether it holds in one way at most, and so may go ahead of the loops."""
    if has_age(rules, condition) and isinstance(condition, Match):
        record = rules.records.get(condition.key)
        if record and record.key_columns:
            return variables_of(*(condition.args[c] for c in record.key_columns)) <= known
    if _is_one_result(rules, condition, known):
        return True
    if needs(condition, known) or branches(condition, known):
        return False
    # What was written ahead of it may be its guard.
    return condition is waiting[0] or not can_raise(condition)


def _is_one_result(rules: Rules, condition: Condition, known: AbstractSet[Variable]) -> bool:
    """Whether it is the view of an aggregate whose group is known, which has one row at most."""
    if not (isinstance(condition, Match) and condition.key[0].startswith(VIEW)):
        return False
    match rules.definitions.get(condition.key):
        case (Definition(args=args, conditions=(*_, Aggregate() as last)),):
            result = variables_of(last.result)
            is_whole_group = last.shared <= {*args} and args == condition.args
            return is_whole_group and binds(condition) - result <= known and last.shared <= known
    return False


def _value_scan(
    rules: Rules,
    waiting: list[Condition],
    known: set[Variable],
    tie_breakers: Sequence[Variable],
    is_outermost: bool,
) -> ValueScan | None:
    """A loop over the next condition, if it is a fact that binds just the next tie breakers."""
    fact = waiting[0]
    if not isinstance(fact, Match):
        return None
    unbound = binds(fact) - known
    following = [each for each in tie_breakers if each not in known][: len(unbound)]
    columns = {arg: at for at, arg in enumerate(fact.args) if type(arg) is Variable}
    (step,) = steps_of(rules, [fact], known, outer_variables(fact))
    if set(following) != unbound or not unbound <= columns.keys() or not isinstance(step, Scan):
        return None
    loop = _aged_scan(step, waiting, known, is_outermost)
    # A join from the bound end finds the few rows sooner than a loop over all.
    if loop.anchored:
        return None
    return ValueScan(step, tuple(columns[each] for each in following), loop.partners)


def _aged_scan(
    scan: Scan, waiting: list[Condition], known: set[Variable], is_outermost: bool
) -> AgedScan:
    own = scan.condition
    if scan.single or not known.isdisjoint(binds(own)):
        return AgedScan(scan)
    linked = linked_to(own, waiting, known)
    ahead = linked[: linked.index(own)]
    leads = [each for each in linked if isinstance(each, Match) or (each in ahead and binds(each))]
    if any(not known.isdisjoint(outer_variables(each)) for each in leads):
        return AgedScan(scan, tuple(linked), anchored=True)
    apart = [each for each in linked if known.isdisjoint(outer_variables(each))]
    _, stuck = settle(apart, set())
    partners = tuple(each for each in apart if each is not own and each not in stuck)
    return AgedScan(scan, () if is_outermost else partners)


def linked_to(
    start: Condition, waiting: Sequence[Condition], known: AbstractSet[Variable]
) -> list[Condition]:
    """The conditions that unbound variables connect to `start`, in their order."""
    unbound = {each: outer_variables(each) - known for each in waiting}
    reached, size = set(unbound[start]), 0
    while size < len(reached):
        size = len(reached)
        reached.update(*(own for own in unbound.values() if not own.isdisjoint(reached)))
    return [each for each in waiting if not unbound[each].isdisjoint(reached)]
