"""The code for the look-up of a range in an ordered index."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from operator import itemgetter, length_hint
from typing import Any

from thusly.compiler.expressions import ExpressionWriter
from thusly.compiler.range_bounds import RangeBound, SortKey, columns_of
from thusly.compiler.ranges import Range, key_name, range_of, test_name
from thusly.core.cells import Row
from thusly.core.errors import Error
from thusly.core.ordering import sort_key
from thusly.core.terms import Boxed, Variable, variables
from thusly.store import Columns
from thusly.store.ordered import Ordering
from thusly.store.sort_keys import UNBOUNDED
from thusly.store.sorted_runs import RangeEnd
from thusly.syntax.conditions import Condition, Match

WORTH_MERGING = 10_000
"""With so many rows on both sides, an index no longer fits in the processor's cache."""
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
        operator = operator_name(out, bound.operator if bound else inclusive if stop else "")
        if bound:
            value = _limit(out, match, bound)
        else:
            value = "None"
            if stop:
                value = f"{out.constant(RangeEnd, 'RangeEnd')}({operator}, None, {stop})"
        ends.append(f"{operator}, {value}")
    return f"{_index(out, match, columns, limits)}({wanted}, {', '.join(ends)})"


def in_range_order(
    out: ExpressionWriter, outer: Match, rows: str, later: Sequence[Condition]
) -> str:
    """The expression for an outermost loop's rows, sorted if the next loop is over a range.

    Each look-up then lands beside the last, as in a sort-merge band join (DeWitt, Naughton and
    Schneider, "An evaluation of non-equijoin algorithms", 1991).
    """
    inner, columns = (
        next((each for each in later if isinstance(each, Match)), None),
        columns_of(outer),
    )
    if inner is None or not columns.keys().isdisjoint(columns_of(inner)):
        return rows
    limits = range_of(out.rules, inner, columns.keys(), later)
    varying = [v for bound in limits.bounds for v in variables(bound.value)] if limits else []
    if not varying:
        return rows
    arguments = f"{rows}, {columns[varying[0]]}, relations[{out.module.key(inner.key)}]"
    return f"{out.constant(_sorted_if_many, 'sorted_if_many')}({arguments})"


def _sorted_if_many(rows: Any, column: int, inner: Any) -> Iterable[Row]:
    ordered: Iterable[Row] = rows
    if min(length_hint(rows), length_hint(inner)) >= WORTH_MERGING:
        is_boxed = type(next(iter(rows))[column]) is Boxed
        # The order only saves time, so values that have none may stay as they are.
        with suppress(TypeError, ArithmeticError, IndexError):
            ordered = sorted(
                rows, key=(lambda row: row[column][1]) if is_boxed else itemgetter(column)
            )
    return ordered


@contextmanager
def reading_row(out: ExpressionWriter, match: Match, row: str = "row") -> Iterator[None]:
    """Within a `lambda row`, which has the match's unbound variables in its columns."""
    with out.scope():
        for variable, column in columns_of(match).items():
            out.names.setdefault(variable, f"{row}[{column}]")
        yield


def operator_name(out: ExpressionWriter, operator: str) -> str:
    return out.constant(operator, _OPERATOR_NAMES[operator])


def _limit(out: ExpressionWriter, match: Match, bound: RangeBound) -> str:
    # The comparison may have a guard, or no row to meet, so an error is left for it to raise.
    value = out.fresh("limit")
    out.line(f"try: {value} = {key_value(out, bound.key._replace(pattern=bound.value))}")
    out.line(f"except {out.constant(Error, 'Error')}: {value} = None")
    if bound.test is None:
        return value
    with reading_row(out, match):
        test = f"lambda row: {out.test(bound.test)}"
    limit, operator = out.constant(RangeEnd, "RangeEnd"), operator_name(out, bound.operator)
    trusted = out.constant(bound.trusted)
    checked = f"{limit}({operator}, {value}, {test}, {trusted})"
    return (
        checked if bound.rearranged else f"({checked} if type({value}) in {trusted} else {value})"
    )


def key_value(out: ExpressionWriter, key: SortKey) -> str:
    if key.is_term:
        return f"{out.constant(sort_key, 'sort_key')}({out.cell(key.pattern)})"
    return out.number(key.pattern)


def plain_column(key: SortKey, match: Match) -> int | None:
    """The column whose value the key is, if it is no more than that."""
    if type(key.pattern) is not Variable or key.is_term or key.unless:
        return None
    return columns_of(match)[key.pattern]


def _index(out: ExpressionWriter, match: Match, columns: Columns, limits: Range) -> str:
    """The `find` of the index. An upper limit is on the low key, and a lower one on the high."""
    low, high = limits.bounds[-1].key, limits.bounds[0].key
    guards = tuple(test_name(each, match) for each in limits.guards)
    name = columns, key_name(low, match), key_name(high, match), guards
    with reading_row(out, match):
        keys = [out.hoist(f"lambda row: {_key(out, each)}", "key") for each in (low, high)]
        admits = f"lambda row: {' and '.join(map(out.test, limits.guards))}" if guards else None
    plain = plain_column(low, match), plain_column(high, match)
    ordering = (
        f"{out.constant(Ordering, 'Ordering')}({out.constant(name)}, {columns},"
        f" {keys[0]}, {keys[name[1] != name[2]]}, {admits}, {plain})"
    )
    return out.hoist(f"relations[{out.module.key(match.key)}].ordered({ordering}).find", "find")


def _key(out: ExpressionWriter, key: SortKey) -> str:
    if key.unless is None:
        return key_value(out, key)
    unbounded = out.constant(UNBOUNDED, "UNBOUNDED")
    return f"{unbounded} if {out.test(key.unless)} else {key_value(out, key)}"
