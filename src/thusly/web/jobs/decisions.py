"""The jobs that decide by a decision table, and that run a program's tests."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any

from thusly.core.errors import Error
from thusly.core.values import show
from thusly.results.decision_table import DecisionTable, TableColumn
from thusly.results.test_report import TestResult
from thusly.web.jobs.proofs import steps_json
from thusly.web.jobs.request import Request
from thusly.web.jobs.rules import MOST_ROWS
from thusly.web.replies import Document, failure, shown

_NUMBER = re.compile(r"[-+]?(\d{1,100}(\.\d{0,100})?|\.\d{1,100})", re.ASCII)
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_MOST_EXPLAINED = 20
_MOST_SECONDS_A_TEST = 5


def decide(request: Request) -> Document:
    """The table and, once any input is given, the rows that fit and those that win."""
    program = request.program()
    if not (tables := program.tables):
        hint = "One starts `decision fee(weight: decimal) gives (fee: decimal) by first:`."
        raise Error("this program has no decision table", hint=hint)
    table = tables.get(request.text("table", "")) or next(iter(tables.values()))
    typed = {name: text.strip() for name, text in request.rows("inputs", str, str)}
    inputs = {x.name: _value(x, typed[x.name]) for x in table.inputs if typed.get(x.name)}
    if table.inputs and not inputs:
        return {"table": _table_json(table, set(), set())}
    try:
        decision = program.decision(table.name, inputs)
    except Error as error:
        return failure(error) | {"table": _table_json(table, set(), set())}
    winning, fitting = ({row.number for row in rows} for rows in (decision.rows, decision.fitting))
    results = decision.value if type(decision.value) is list else filter(None, [decision.value])
    return {
        "table": _table_json(table, winning, fitting),
        "inputs": _named(decision.inputs),
        "results": [*map(_named, results)][:MOST_ROWS],
    }


def _value(column: TableColumn, text: str) -> Any:
    """What was typed, as its column's type. The table refuses what is left as text wrongly."""
    if column.type == "text":
        return text
    if text.lower() in ("none", "null"):
        return None
    if column.type in ("bool", "any") and text.lower() in _TRUTHS:
        return _TRUTHS[text.lower()]
    if _NUMBER.fullmatch(text):
        return float(text) if column.type == "float" else Decimal(text)
    return text


def _named(values: dict[str, Any]) -> str:
    return shown(", ".join(f"{name}: {show(value)}" for name, value in values.items()))


def _table_json(table: DecisionTable, winning: set[int], fitting: set[int]) -> Document:
    """Of a long table, the rows that win or fit come before the first of the others."""
    rows = sorted(table.rows, key=lambda x: (x.number not in winning, x.number not in fitting))
    return {
        "name": shown(table.name),
        "policy": table.policy,
        "inputs": [shown(column.name) for column in table.inputs],
        "outputs": [shown(column.name) for column in table.outputs],
        "count": len(rows),
        "rows": [
            {"number": row.number, "file": row.file, "line": row.line}
            | {"cells": [*map(shown, [*row.tests, *map(show, row.outputs)])]}
            | {"wins": row.number in winning, "fits": row.number in fitting}
            for row in sorted(rows[:MOST_ROWS], key=lambda row: row.number)
        ],
    }


def test(request: Request) -> Document:
    """Failures come first. An endless test gets only a part of the time, so the others can run."""
    seconds = min(request.seconds / 4, _MOST_SECONDS_A_TEST)
    report = request.program().test(coverage=request.flag("coverage"), timeout=seconds)
    tests = sorted([*report.tests, *report.skipped], key=lambda each: each.passed)
    if not tests:
        hint = 'One reads `test "a name": given parent(a, b) expect ancestor(a, b).`'
        raise Error("this program has no tests", hint=hint)
    document: Document = {
        "headline": report.summary().removesuffix("."),
        "tests": {
            "items": [
                _test_json(x, at < _MOST_EXPLAINED) for at, x in enumerate(tests[:MOST_ROWS])
            ],
            "more": len(tests) > MOST_ROWS,
        },
    }
    if report.uncovered is not None:
        unused = [x.to_json() | {"what": shown(x.what)} for x in report.uncovered[:MOST_ROWS]]
        document["coverage"] = {
            "used": report.coverable - len(report.uncovered),
            "all": report.coverable,
            "unused": {"items": unused, "more": len(report.uncovered) > MOST_ROWS},
        }
    return document


def _test_json(test: TestResult, is_explained: bool) -> Document:
    explanation = test.explanation if is_explained else None
    return {
        "name": shown(test.name),
        "status": test.status,
        "file": test.file,
        "line": test.line,
        "message": shown(test.message),
        "output": shown(test.output),
        "steps": None if explanation is None else steps_json(explanation),
    }
