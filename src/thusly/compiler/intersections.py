"""Cyclic joins: a scan starts from the smaller of two buckets that hold the same variable.

This is the step that makes Generic Join worst-case optimal (Ngo, Ré and Rudra, "Skew strikes back",
2013). In `e(X, Y) and e(Y, Z) and e(Z, X)`, a hub's many `Z` are looked at only if `X` has as many.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from itertools import chain, repeat
from operator import length_hint
from typing import Any, NamedTuple

from thusly.compiler.expressions import ExpressionWriter
from thusly.compiler.range_bounds import columns_of
from thusly.compiler.range_scans import reading_row
from thusly.compiler.steps import Scan
from thusly.core.cells import Row
from thusly.core.terms import Variable
from thusly.store import Columns
from thusly.syntax.analysis.binding import variables_of
from thusly.syntax.conditions import Condition, Match

_MOST_RIVALS = 3
MARGIN = 2
"""How many times smaller the other bucket must be, as each of its rows costs a look-up."""


class Rival(NamedTuple):
    """A later match, whose index on `columns` also gives values for some of a scan's variables."""

    match: Match
    columns: Columns


def rivals_of(scan: Scan, known: AbstractSet[Variable], later: Sequence[Condition]) -> list[Rival]:
    if not scan.columns:
        return []
    new = columns_of(scan.condition).keys() - known
    found = []
    for match in later:
        if isinstance(match, Match) and not new.isdisjoint(columns_of(match)):
            columns = tuple(c for c, arg in enumerate(match.args) if variables_of(arg) <= known)
            if variables_of(*(match.args[column] for column in columns)):
                found.append(Rival(match, columns))
    return found[:_MOST_RIVALS]


def write_intersection(out: ExpressionWriter, scan: Scan, rival: Rival, rows: str) -> None:
    """Write what puts fewer of the scan's rows in the local `rows`, if the rival has far fewer."""
    own, size = scan.condition, out.constant(length_hint, "size")
    shared = {c for v, c in columns_of(own).items() if v in columns_of(rival.match)}
    columns = tuple(sorted({*scan.columns, *shared}))
    patterns = [rival.match.args[column] for column in rival.columns]
    wanted = out.cell(patterns[0]) if len(patterns) == 1 else out.row(patterns)
    # The indexes are not hoisted, so that they are built only if a large bucket turns up.
    other = f"relations[{out.module.key(rival.match.key)}].index({rival.columns})"
    out.line(f"other = {other}.get({wanted}, ())")
    with reading_row(out, rival.match):
        values = f"[{out.row(own.args[column] for column in columns)} for row in other]"
    relation = f"relations[{out.module.key(own.key)}]"
    whole = len(columns) == len(own.args)
    out.line(
        f"if {MARGIN} * {size}(other) < {size}({rows}):"
        f" {rows} = {out.constant(_probed, 'probed')}({relation}, {columns}, {whole}, {values})"
    )


def _probed(relation: Any, columns: Columns, is_whole_row: bool, keys: Iterable[Row]) -> list[Row]:
    distinct = dict.fromkeys(keys)
    if is_whole_row:
        return list(filter(relation.rows.__contains__, distinct))
    buckets: Iterator[Iterable[Row]] = map(relation.index(columns).get, distinct, repeat(()))
    return list(chain.from_iterable(buckets))
