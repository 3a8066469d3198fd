"""Choosing which questions are answered under demand, by the Datalog engine.

Small knowledge bases are left to resolution going backward, and derived whole going forward.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row
from thusly.core.terms import Key, Variable
from thusly.store import Columns, Relation
from thusly.syntax.analysis.binding import walk
from thusly.syntax.conditions import Call, Condition, Function, Match

if TYPE_CHECKING:
    from thusly.api.engines import Engines
    from thusly.datalog import Closure
    from thusly.datalog.demand import Demand

DEMANDED_FROM = 128
"""With fewer told rows than this, it costs less to resolve, or to derive everything."""

Conditions = tuple[Condition, ...]


def for_resolution(
    engines: Engines, key: Key, columns: Columns, values: Row, budget: Budget
) -> tuple[Relation, Iterable[Key]] | None:
    """Rows that answer Prolog's call of a definition, and the relations that they rest on."""
    if engines.store.version < DEMANDED_FROM and not engines.code.rules.modes:
        return None
    code = engines.code.demand
    foundation = code.foundation(key)
    is_bulky = foundation.is_bulky or not code.adornment(key, columns).columns
    is_wanted = foundation.has_modes or (is_bulky and _are_many(engines, foundation.relations))
    if not (is_wanted and _are_fit(engines, [key])):
        return None
    relation = engines.demand().relation(key, columns, values, budget)
    return None if relation is None else (relation, foundation.relations)


def for_explanation(engines: Engines, key: Key) -> Demand | None:
    """What to read a defined relation from, unless that is the whole closure."""
    return engines.demand() if _spares_the_closure(engines, [key]) else None


def forward_closure(
    engines: Engines, conditions: Conditions, given: Mapping[Variable, Cell], budget: Budget
) -> Closure:
    """A closure that is up to date as far as the conditions read it."""
    closure = None
    if _spares_the_closure(engines, _matched(conditions)):
        closure = engines.demand().closure_for(conditions, given, budget)
    if closure is None:
        closure = engines.closure()
        closure.update(budget)
    return closure


def joined(
    engines: Engines, conditions: Conditions, given: Mapping[Variable, Cell], budget: Budget
) -> Iterator[dict[Variable, Cell]] | None:
    """The matches of a backward question, lazily, if a planned join finds them sooner."""
    if engines.store.version < DEMANDED_FROM:
        return None
    machine, code = engines.started_machine, engines.code.demand
    if (machine and machine.tracer) or {Call, Function} & set(map(type, walk(conditions))):
        return None
    keys = _matched(conditions)
    foundations = [code.foundation(key) for key in keys]
    is_bulky = code.is_bulky(conditions) or any(each.is_bulky for each in foundations)
    if not (
        (is_bulky or code.selection(conditions, tuple(given)))
        and _are_many(engines, {key for each in foundations for key in each.relations})
        and _are_fit(engines, keys)
    ):
        return None
    closure = engines.demand().closure_for(conditions, given, budget)
    if closure is None:
        return None
    # Copies, so that the answers still to come are those of the facts as they are now.
    rows = {key: closure.relation(key).copy(is_held=engines.store.is_held) for key in keys}
    return closure.matches(conditions, given, budget, rows)


def _matched(conditions: Conditions) -> set[Key]:
    return {part.key for part in walk(conditions) if isinstance(part, Match)}


def _spares_the_closure(engines: Engines, keys: Iterable[Key]) -> bool:
    return (
        engines.store.version >= DEMANDED_FROM
        and not engines.closure().is_derived
        and _are_fit(engines, keys)
    )


def _are_many(engines: Engines, keys: Iterable[Key]) -> bool:
    told = engines.store.relations
    return sum([len(told[key].rows) for key in keys if key in told]) >= DEMANDED_FROM


def _are_fit(engines: Engines, keys: Iterable[Key]) -> bool:
    """Whether the program's text still says all that the relations rest on."""
    machine = engines.started_machine
    for foundation in map(engines.code.demand.foundation, keys):
        if not foundation.is_fit:
            return False
        if (machine and machine.version) and (
            foundation.calls_prolog or any(map(engines.has_asserted_rules, foundation.relations))
        ):
            return False
    return True
