"""Questions about one told relation, answered from the store without starting an engine."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from thusly.api import demand
from thusly.api.engines import Engines
from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row, freeze
from thusly.core.terms import Variable, args_of, key_of, variables
from thusly.core.values import from_cell
from thusly.results.answers import Answer
from thusly.syntax import Query


def looked_up(
    engines: Engines, query: Query, given: Mapping[Variable, Cell], budget: Budget
) -> Iterator[Answer] | None:
    """The answers that Prolog would give, in its order, if the goal is a mere look-up."""
    if engines.started_machine is not None or type(query.goal) is not tuple:
        return None
    key, args, code = key_of(query.goal), args_of(query.goal), engines.code
    rules, relation = code.rules, engines.store.relations.get(key, ())
    # Prolog answers twice for a fact that the program states twice.
    if len(relation) < max(1, demand.DEMANDED_FROM) or code.first_store.relations.get(key):
        return None
    if any(key in each for each in (rules.definitions, rules.tabled, rules.uncertain)):
        return None
    if any(type(arg) is tuple and variables(arg) for arg in args):
        return None
    return _answers(engines, query, given, budget)


def _answers(
    engines: Engines, query: Query, given: Mapping[Variable, Cell], budget: Budget
) -> Iterator[Answer]:
    key, args = key_of(query.goal), args_of(query.goal)
    free = {at: arg for at, arg in enumerate(args) if type(arg) is Variable and arg not in given}
    columns = tuple([at for at in range(len(args)) if at not in free])
    cells = [given[args[at]] if type(args[at]) is Variable else freeze(args[at]) for at in columns]
    relation = engines.store.told(key)
    cursor = relation.cursor(
        relation.search(columns, cells[0] if len(cells) == 1 else tuple(cells))
    )
    # A record's rows are a set, so what differs only in a field that was left out is one answer.
    is_set, seen = key in engines.code.rules.records, set[Row]()
    while (row := next(cursor.rest, None)) is not None:
        budget.spend()
        values = dict(given)
        if any(values.setdefault(variable, row[at]) != row[at] for at, variable in free.items()):
            continue
        shown = tuple([values[each] for each in query.variables])
        if is_set and shown in seen:
            continue
        yield {each.name: from_cell(values[each]) for each in query.variables}
        if is_set and not shown:
            return
        if is_set:
            seen.add(shown)
