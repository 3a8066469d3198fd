"""Joins on inequalities: time windows and price bands against DuckDB, and "no row is later".

DuckDB runs on one thread. Both sides are timed from loaded tables to a list of Python tuples.
"""

from __future__ import annotations

import csv
import random
import tempfile
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.harness import Clock, Report, measure
from benchmarks.joins.variants import SPELLINGS, Workload, check_growth, fingerprint, spelt

Tables = dict[str, list[tuple[Any, ...]]]
SQL_TYPES = {"int": "bigint", "datetime": "timestamp", "decimal": "decimal(12, 2)"}
EVENTS, ORDERS, BANDS = 100_000, 200_000, 20_000


def events(moment: Callable[[int], Any]) -> Tables:
    rng = random.Random(1)
    return {"ev": [(number, moment(rng.randrange(EVENTS))) for number in range(EVENTS)]}


def clock_time(minute: int) -> datetime:
    return datetime(2026, 1, 1) + timedelta(minutes=minute)


def bands(price: Callable[[int], Any], overlapping: bool) -> Tables:
    rng = random.Random(1)
    starts = [rng.randrange(50 * BANDS) if overlapping else 50 * n for n in range(BANDS)]
    ends = [start + (rng.randrange(1, 200) if overlapping else 50) for start in starts]
    return {
        "o": [(number, price(rng.randrange(50 * BANDS))) for number in range(ORDERS)],
        "band": list(zip(range(BANDS), map(price, starts), map(price, ends), strict=True)),
    }


class RangeJoin(NamedTuple):
    workload: Workload
    tables: Callable[[], Tables]
    sql: str


def window(kind: str, limit: str, moment: Callable[[int], Any], sql_span: str) -> RangeJoin:
    fields = {"ev": f"key id: int, t: {kind}", "found": "a: int, b: int"}
    rule = "found(A, B)", ["ev(A, T)", "ev(B, U)", "U > T", limit]
    sql = f"select a.id as a, b.id as b from ev a, ev b where b.t > a.t and b.t <= a.t + {sql_span}"
    return RangeJoin(Workload(fields, [rule]), lambda: events(moment), sql)


def banding(kind: str, price: Callable[[int], Any], overlapping: bool = False) -> RangeJoin:
    fields = {
        "o": f"key id: int, price: {kind}",
        "band": f"key id: int, low: {kind}, high: {kind}",
        "found": "a: int, b: int",
    }
    rule = "found(O, B)", ["o(O, P)", "band(B, L, H)", "P >= L", "P < H"]
    sql = "select o.id as a, band.id as b from o, band where price >= low and price < high"
    return RangeJoin(Workload(fields, [rule]), lambda: bands(price, overlapping), sql)


JOINS = {
    "windows": {
        "window on numbers": window("int", "U =< T + 5", int, "5"),
        "window on datetimes": window(
            "datetime", "U =< T + minutes(5)", clock_time, "interval 5 minute"
        ),
        "window on a difference of datetimes": window(
            "datetime", "U - T =< minutes(5)", clock_time, "interval 5 minute"
        ),
    },
    "bands": {
        "bands": banding("int", int),
        "overlapping bands of decimals": banding("decimal", lambda n: Decimal(n) / 100, True),
    },
}


def in_thusly(
    clock: Clock, group: str, name: str, spelling: str, is_search: bool = False
) -> tuple[int, int]:
    """Times the join, or else the first search of its rows, which has to hash them."""
    join = JOINS[group][name]
    kb = join.workload.program(spelling).start()
    for table, rows in join.tables().items():
        kb.add_all(table, spelt(rows, spelling))
    with (Clock() if is_search else clock).running():
        found = kb.facts("found")
    if is_search:
        with clock.running():
            assert kb.holds(f"found{tuple(found[0])}", direction="forward")
    return fingerprint(spelt(found, spelling))


def in_duckdb(clock: Clock, group: str, name: str) -> tuple[int, int]:
    import duckdb

    join = JOINS[group][name]
    database = duckdb.connect(config={"threads": 1})
    database.execute("set enable_progress_bar = false")
    with tempfile.TemporaryDirectory() as folder:
        for table, rows in join.tables().items():
            path = Path(folder, f"{table}.csv")
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(rows)
            fields = join.workload.fields[table].removeprefix("key ").split(", ")
            columns = [f"{f.split(': ')[0]} {SQL_TYPES[f.split(': ')[1]]}" for f in fields]
            database.execute(f"create table {table} ({', '.join(columns)})")
            database.execute(f"copy {table} from '{path}' (header false)")
    with clock.running():
        found = database.execute(join.sql).fetchall()
    return fingerprint(found)


LAST = Workload(
    {"v": "key i: int, note: text", "last": "i: int"},
    [("last(I)", ["v(I, _)", "not (v(J, _) and J > I)"])],
)


def last(clock: Clock, spelling: str, size: int) -> bool:
    kb = LAST.program(spelling).start()
    kb.add_all("v", spelt(((number, "") for number in range(size)), spelling))
    with clock.running():
        return list(kb.facts("last")) == [(size - 1,)]


def last_under_change(clock: Clock, spelling: str, size: int) -> bool:
    """Rows come one by one and then go, latest first, with a look at the last after each."""
    kb, rows = LAST.program(spelling).start(), spelt(((n, "") for n in range(size)), spelling)
    seen = []
    with clock.running():
        for change, order in ((kb.add, rows), (kb.remove, rows[:0:-1])):
            for row in order:
                change("v", *row)
                seen += [number for (number,) in kb.facts("last")]
    return seen == [*range(size), *range(size - 2, -1, -1)]


class Idiom(NamedTuple):
    """The conditions for `found(A, B)` on events at times 0, 1, 2…, and its rows for a size."""

    conditions: list[str]
    rows: Callable[[int], Iterable[tuple[int, int]]]


IDIOMS = {
    "some row is later": Idiom(
        ["ev(A, B)", "ev(_, U)", "U > B"], lambda size: ((n, n) for n in range(size - 1))
    ),
    "the last row, with a tie-break": Idiom(
        ["ev(A, B)", "not (ev(J, U) and (U > B or (U = B and J > A)))"],
        lambda size: [(size - 1, size - 1)],
    ),
    "the next row": Idiom(
        ["ev(A, T)", "ev(B, U)", "U > T", "not (ev(_, V) and V > T and V < U)"],
        lambda size: ((n, n + 1) for n in range(size - 1)),
    ),
    "three rows in a window": Idiom(
        ["ev(A, T)", "ev(_, U)", "ev(B, V)", "T < U", "U < V", "V =< T + 2"],
        lambda size: ((n, n + 2) for n in range(size - 2)),
    ),
    "an as-of join": Idiom(
        ["ev(A, T)", "aggregate_all(max(U), (ev(_, U) and U < T), B)"],
        lambda size: ((n, n - 1) for n in range(1, size)),
    ),
    "a running sum": Idiom(
        ["ev(A, T)", "aggregate_all(sum(J), (ev(J, U) and U =< T), B)"],
        lambda size: enumerate(accumulate(range(size))),
    ),
}


def idiom(name: str, clock: Clock, spelling: str, size: int) -> bool:
    fields = {"ev": "key id: int, t: int", "found": "a: int, b: int"}
    kb = Workload(fields, [("found(A, B)", IDIOMS[name].conditions)]).program(spelling).start()
    kb.add_all("ev", [(n, n) for n in random.Random(1).sample(range(size), size)])
    with clock.running():
        found = kb.facts("found")
    return sorted(spelt(found, spelling)) == list(IDIOMS[name].rows(size))


def run(report: Report) -> None:
    for group, joins in JOINS.items():
        for name in joins if report.wants(group) else ():
            theirs = measure(in_duckdb, group, name)
            for spelling in SPELLINGS:
                ours = measure(in_thusly, group, name, spelling)
                report.agree(f"{name}, {spelling}", ours.result, theirs.result)
                report.within(f"{name}, {spelling}", ours, "DuckDB", theirs, 3)
            searched = measure(in_thusly, group, name, "plain", True, runs=1)
            report.note(f"     the first search of those rows: {searched.seconds:.2g} s")
    for name in IDIOMS if report.wants("idioms") else ():
        check_growth(report, name, partial(idiom, name), 5_000)
    if report.wants("last"):
        check_growth(report, "no row is later", last, 20_000)
        check_growth(report, "no row is later, under change", last_under_change, 500)
