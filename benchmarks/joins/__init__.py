"""Joins and questions of many shapes, against DuckDB, clingo, or the same work at another size.

Each module of `GROUPS` has a `run(report)`, and asks `report.wants` before each workload.
"""

from __future__ import annotations

import importlib

from benchmarks.harness import Report

GROUPS = (
    "ranges",
    "closures",
    "points_to",
    "questions",
    "productions",
    "loading",
)


def run(report: Report) -> None:
    for group in GROUPS:
        importlib.import_module(f"{__name__}.{group}").run(report)
