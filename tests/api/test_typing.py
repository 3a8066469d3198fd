from pathlib import Path

import pytest

import thusly

USERS_CODE = """
from decimal import Decimal
from typing import Any

import thusly

kb = thusly.parse("record order(id: int, total: decimal).").start()
total: Decimal = kb.facts("order")[0].total
for order in kb.facts("order"):
    print(order.id, order[0], order._asdict(), order.ship_to.country)
for number, amount in sorted(kb.facts("order"), key=lambda order: order.total):
    total += amount
rows: list[tuple[Any, ...]] = kb.facts("order")
wrong: int = kb.facts("order")[0]
"""


def test_rows_of_a_record_pass_a_strict_type_check(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    (path := tmp_path / "shop.py").write_text(USERS_CODE)
    source = Path(thusly.__file__).parents[1]
    monkeypatch.setenv("MYPYPATH", str(source))
    options = ["--strict", "--follow-imports=silent", "--config-file=", "--no-error-summary"]
    report, _, _ = api.run([*options, f"--cache-dir={tmp_path / 'cache'}", str(path)])
    (only,) = report.splitlines()
    assert "shop.py:14: error: Incompatible types in assignment" in only
