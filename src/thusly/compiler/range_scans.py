"""Writes the look-up of a range in an ordered index."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from thusly.compiler.expressions import ExpressionWriter
from thusly.compiler.ranges import Bound, Range, SortKey, columns_of, key_name, test_name
from thusly.core.errors import Error
from thusly.core.ordering import sort_key
from thusly.store import Columns
from thusly.store.ordered import Ordering
from thusly.store.sorted_runs import UNBOUNDED, Limit
from thusly.syntax.conditions import Match

_OPERATOR_NAMES = {"": "ANY", "<": "LT", ">": "GT", "=<": "LE", ">=": "GE"}


def write_lookup(
    out: ExpressionWriter,
    match: Match,
    columns: Columns,
    wanted: str,
    limits: Range,
    stop: str = "",
) -> str:
    """Write what works out the limits, and give the expression for an `ordered.Found`.

    `wanted` is the hash key for `columns`. `stop` is a test of rows for a range's open end: it
    holds up to some key, and beyond that the rows are of no use.
    """
    ends = []
    for bound, inclusive in ((limits.lower, ">="), (limits.upper, "=<")):
        operator = _operator(out, bound.operator if bound else inclusive if stop else "")
        if bound:
            value = _limit(out, match, bound)
        else:
            value = f"{out.constant(Limit, 'Limit')}({operator}, None, {stop})" if stop else "None"
        ends.append(f"{operator}, {value}")
    return f"{_index(out, match, columns, limits)}({wanted}, {', '.join(ends)})"


@contextmanager
def reading_row(out: ExpressionWriter, match: Match) -> Iterator[None]:
    """Within a `lambda row`, which has the match's unbound variables in its columns."""
    with out.scope():
        for variable, column in columns_of(match).items():
            out.names.setdefault(variable, f"row[{column}]")
        yield


def _operator(out: ExpressionWriter, operator: str) -> str:
    return out.constant(operator, _OPERATOR_NAMES[operator])


def _limit(out: ExpressionWriter, match: Match, bound: Bound) -> str:
    # The comparison may have a guard, or no row to meet, so an error is left for it to raise.
    value = out.fresh("limit")
    out.line(f"try: {value} = {_value(out, bound.key._replace(pattern=bound.value))}")
    out.line(f"except {out.constant(Error, 'Error')}: {value} = None")
    if bound.test is None:
        return value
    with reading_row(out, match):
        test = f"lambda row: {out.test(bound.test)}"
    limit, operator = out.constant(Limit, "Limit"), _operator(out, bound.operator)
    trusted = out.constant(bound.trusted)
    checked = f"{limit}({operator}, {value}, {test}, {trusted})"
    return (
        checked if bound.rearranged else f"({checked} if type({value}) in {trusted} else {value})"
    )


def _value(out: ExpressionWriter, key: SortKey) -> str:
    if key.is_term:
        return f"{out.constant(sort_key, 'sort_key')}({out.cell(key.pattern)})"
    return out.number(key.pattern)


def _index(out: ExpressionWriter, match: Match, columns: Columns, limits: Range) -> str:
    """The `find` of the index. An upper limit is on the low key, and a lower one on the high."""
    low, high = limits.bounds[-1].key, limits.bounds[0].key
    guards = tuple(test_name(each, match) for each in limits.guards)
    name = columns, key_name(low, match), key_name(high, match), guards
    with reading_row(out, match):
        keys = [out.hoist(f"lambda row: {_key(out, each)}", "key") for each in (low, high)]
        admits = f"lambda row: {' and '.join(map(out.test, limits.guards))}" if guards else None
    ordering = (
        f"{out.constant(Ordering, 'Ordering')}({out.constant(name)}, {columns},"
        f" {keys[0]}, {keys[name[1] != name[2]]}, {admits})"
    )
    return out.hoist(f"relations[{out.module.key(match.key)}].ordered({ordering}).find", "find")


def _key(out: ExpressionWriter, key: SortKey) -> str:
    if key.unless is None:
        return _value(out, key)
    unbounded = out.constant(UNBOUNDED, "UNBOUNDED")
    return f"{unbounded} if {out.test(key.unless)} else {_value(out, key)}"
