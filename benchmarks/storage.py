"""Saving, restoring and changing a million facts, against bare SQLite on the same rows."""

from __future__ import annotations

import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

import thusly
from benchmarks.harness import Clock, Measure, Report, measure

FACTS = 1_000_000
CHANGES = 500
RULES = """
record order(id: int, customer: text, total: decimal) key id.
rule review: if order(id: O, total: T) and T > 990 then review(O) ; flagged(O).
"""


def orders(count: int) -> list[tuple[int, str, Decimal]]:
    return [(n, f"c{n % 50_000}", Decimal(n * 7919 % 100_000).scaleb(-2)) for n in range(count)]


def timed(clock: Clock, work: Callable[[], Any]) -> Any:
    """By the wall clock, as the disk's time counts."""
    start = time.perf_counter()
    result = work()
    clock.seconds = time.perf_counter() - start
    return result


def save(clock: Clock, count: int, path: Path) -> None:
    kb = thusly.parse(RULES).start()
    kb.add_all("order", orders(count))
    path.unlink(missing_ok=True)
    timed(clock, lambda: kb.save(path))


def save_bare(clock: Clock, count: int, path: Path) -> None:
    rows = orders(count)
    path.unlink(missing_ok=True)
    sqlite3.register_adapter(Decimal, str)

    def write() -> None:
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("CREATE TABLE orders (id INTEGER, customer TEXT, total TEXT)")
            connection.executemany("INSERT INTO orders VALUES (?, ?, ?)", rows)

    timed(clock, write)


def restore(clock: Clock, path: Path) -> Any:
    program = thusly.parse(RULES)
    return _summary(timed(clock, lambda: program.restore(path)))


def restore_bare(clock: Clock, path: Path) -> Any:
    kb = thusly.parse(RULES).start()

    def read() -> None:
        with closing(sqlite3.connect(path)) as connection:
            rows = connection.execute("SELECT * FROM orders")
            kb.add_all("order", [(n, customer, Decimal(total)) for n, customer, total in rows])

    timed(clock, read)
    return _summary(kb)


def _summary(kb: thusly.KnowledgeBase) -> tuple[int, Decimal]:
    rows = kb.facts("order")
    return len(rows), sum((row[2] for row in rows), Decimal())


def change(clock: Clock, ours: Path, bare: Path) -> tuple[float, int]:
    """The two take turns, so that both meet the same disk. Each change fires a rule."""
    our_times, bare_times, firings = [], [], 0
    with (
        thusly.parse(RULES).open(ours) as kb,
        closing(sqlite3.connect(bare, isolation_level=None)) as connection,
    ):
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")
        kb.run()
        for n in range(-CHANGES, 0):
            start = time.perf_counter()
            kb.add("order", n, "new", Decimal("999.00"))
            firings += kb.run().firings
            middle = time.perf_counter()
            connection.execute("INSERT INTO orders VALUES (?, ?, ?)", (n, "new", "999.00"))
            bare_times.append(time.perf_counter() - middle)
            our_times.append(middle - start)
    clock.seconds = statistics.median(our_times)
    return statistics.median(bare_times), firings


def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        ours, bare = Path(folder, "ours.db"), Path(folder, "bare.db")
        saving = measure(save, FACTS, ours, runs=1), measure(save_bare, FACTS, bare, runs=1)
        if report.wants("save"):
            report.within(f"save {FACTS:,} facts", saving[0], "sqlite3", saving[1], 3)
        if report.wants("restore"):
            mine, theirs = measure(restore, ours, runs=1), measure(restore_bare, bare, runs=1)
            report.agree("restore", mine.result, theirs.result)
            report.within(f"restore {FACTS:,} facts", mine, "sqlite3 and add_all", theirs, 3)
        if report.wants("change"):
            mine = measure(change, ours, bare, runs=1)
            insert = Measure(mine.result[0], mine.megabytes)
            report.agree("firings", mine.result[1], CHANGES)
            report.within("one durable add and run", mine, "one committed insert", insert, 3)
