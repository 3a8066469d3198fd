"""Whatever is done to a file, reading it gives a result or a `thusly.Error`."""

import random
import re

import pytest

import thusly
from tests.conftest import ROOT

EXAMPLES = ROOT / "examples"
PIECES = [
    *"()[]{},.;:'\"`\\|%_-+=#X\n\t\0é\ufeff",
    *(":-", "::", "-->", "/*", "0'", "1e999", "[]", "-1", "1.5", "null", "?x"),
    *(" if ", " then ", " not ", " or ", " and ", "rule ", "record ", "set "),
]
LOANS = thusly.load(EXAMPLES / "loans" / "loans.rules")
JSON_LOANS = (
    '[{"id": "l1", "customer": "007", "amount": 12.50, "applied": "2026-03-02"},\n'
    '["l2", "c", 1, "3/14/2026"]]'
)


def mutations(text, count=150):
    draw = random.Random(1)
    tokens = re.findall(r"\w+|\s+|.", text)
    for _ in range(count):
        mutant = list(tokens)
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(mutant) + 1)
            added = draw.choice([[], [draw.choice(PIECES)], [draw.choice(tokens)]])
            mutant[at : at + draw.choice([0, 1, 1, 2, 8])] = added
        yield "".join(mutant)


def survives(read, text, path, count=150):
    refused = 0
    for mutant in mutations(text, count):
        path.write_text(mutant, encoding="utf-8")
        try:
            read(path)
        except thusly.Error as error:
            assert error.message
            refused += 1
        except Exception as crash:
            pytest.fail(f"{crash!r} on:\n{mutant}")
    assert refused, "no mutation reached the reader"


@pytest.mark.parametrize(
    "path",
    sorted([*EXAMPLES.rglob("*.rules"), *EXAMPLES.rglob("*.pl")]),
    ids=lambda path: path.name,
)
def test_rule_files(path, tmp_path):
    text = re.sub(r"(?m)^%.*\n", "", path.read_text(encoding="utf-8"))
    survives(lambda file: thusly.load(file).code(), text, tmp_path / path.name, count=40)


@pytest.mark.parametrize("name", ["loan", "other"])
@pytest.mark.parametrize("file", ["loans.csv", "loans.json", "loans.jsonl"])
def test_files_of_facts(name, file, tmp_path):
    text = (EXAMPLES / "loans" / file).read_text() if file.endswith("csv") else JSON_LOANS
    text = text[1:-1].replace(",\n", "\n") if file.endswith("jsonl") else text
    survives(lambda path: LOANS.start().add_file(name, path), text, tmp_path / file)


@pytest.mark.parametrize("direction", ["backward", "forward"])
def test_goals(direction, tmp_path):
    def ask(path):
        return list(
            LOANS.start().ask(path.read_text("utf-8"), direction=direction, max_steps=10_000)
        )

    goal = (
        "loan(id: L, amount > 5) and not (approved(L) or aggregate_all(count, decision(L, _), 1))"
    )
    survives(ask, goal, tmp_path / "goal")
