import re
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

ENGINE_CODE = """
from thusly.core.cells import Cell, Struct, freeze, thaw
from thusly.core.terms import Term, Var
from thusly.store import Store

def use(store: Store, variable: Var, cell: Cell, struct: Struct) -> None:
    store.tell(("p", 1), (freeze(variable),))
    store.tell(("p", 1), (variable,))
    thawed: Term = thaw(cell)
    term: Term = struct
"""


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """What one run of mypy says of both files, as lines that start with the file's name."""
    api = pytest.importorskip("mypy.api")
    folder = tmp_path_factory.mktemp("typing")
    files = {folder / "shop.py": USERS_CODE, folder / "engine.py": ENGINE_CODE}
    for path, code in files.items():
        path.write_text(code)
    options = ["--strict", "--follow-imports=silent", "--config-file=", "--no-error-summary"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MYPYPATH", str(Path(thusly.__file__).parents[1]))
        report, _, _ = api.run([*options, f"--cache-dir={folder / 'cache'}", *map(str, files)])
    return [re.sub(r"^.*?(\w+\.py:)", r"\1", line) for line in report.splitlines()]


def test_rows_of_a_record_pass_a_strict_type_check(errors):
    (only,) = [line for line in errors if not line.startswith("engine.py")]
    assert "shop.py:14: error: Incompatible types in assignment" in only


def test_a_live_variable_cannot_be_stored_and_a_cell_is_no_term(errors):
    stored, assigned = [line for line in errors if line.startswith("engine.py")]
    assert stored.startswith('engine.py:8: error: Argument 2 to "tell" of "Store"')
    assert assigned.startswith("engine.py:10: error: Incompatible types in assignment")
