"""ProbLog's own test programs, against the outcomes that their comments state."""

import re

import pytest

import thusly

ERRORS = {
    "UnknownClause": "nothing defines",
    "InconsistentEvidenceError": "evidence is impossible",
    "NonGroundQuery": "has a variable",
    "NonGroundProbabilisticClause": "is not bound when this chance",
    "NegativeCycle": "depends on its own negation",
}


def stated_outcome(text):
    """The name of an error, or each goal's probability."""
    outcome = dict(re.findall(r"(?m)^query\((.*)\)\.\s*% outcome: (\S+)", text))
    for block in re.findall(r"(?m)^%Expected outcome:.*\n((?:%.*\n)*)", text):
        if error := re.search(r"ERROR (\w+)", block):
            return error[1]
        outcome.update(re.findall(r"(?m)^%\s+(\S.*?)\s+([\d.]+)\s*$", block))
    return {plain(goal): float(chance) for goal, chance in outcome.items()}


def plain(goal):
    """The goal without the spacing, quotes and variable names in which the two writers differ."""
    return re.sub(r"\b[X_]\d+", "_", re.sub(r"[ ']", "", goal))


def test_every_program_gives_its_stated_outcome(suites):
    paths = sorted((suites / "problog").glob("*.pl"))
    assert len(paths) == 69
    wrong = {}
    for path in paths:
        expected = stated_outcome(path.read_text())
        try:
            odds = thusly.load(path, warn=False).start().odds(timeout=60)
        except thusly.Error as error:
            if not isinstance(expected, str) or ERRORS[expected] not in error.message:
                wrong[path.name] = str(error)
            continue
        found = {plain(goal): chance for goal, chance in odds.items()}
        if isinstance(expected, str) or found != pytest.approx(expected, abs=1e-8):
            wrong[path.name] = found
    assert wrong == {}
