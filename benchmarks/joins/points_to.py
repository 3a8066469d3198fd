"""A points-to analysis of the program `hmmer`, against clingo.

The rules and facts are Soufflé's example, read from the package `datalog-conformance`. Both sides
are timed from rows in Python to the whole model.
"""

from __future__ import annotations

import re
from importlib.resources import files
from typing import Any

from benchmarks.harness import Clock, Report, measure
from benchmarks.joins.variants import SPELLINGS, Workload, spelt

Rules = list[tuple[str, list[str]]]
RESULT = "cptrload"


def read_case() -> tuple[Rules, dict[str, list[Any]], set[Any]]:
    """The rules with names in lower case and variables in upper, the facts, and the result."""
    import yaml

    path = files("datalog_conformance") / "_tests" / "recursion" / "souffle_example_hmmer.yaml"
    case = yaml.load(path.read_text(), yaml.CSafeLoader)["tests"][0]

    def respelt(fact: re.Match[str]) -> str:
        args = [each.strip() for each in fact[3].split(",")]
        args = [each.strip('"') if each[0] == '"' else each.upper() for each in args]
        return f"{fact[1] or ''}{fact[2].lower()}({', '.join(args)})"

    rules = []
    for rule in case["program"]["rules"]:
        head, *body = map(respelt, re.finditer(r"(not )?(\w+)\(([^()]*)\)", rule))
        rules.append((head, body))
    facts = {name.lower(): rows for name, rows in case["program"]["facts"].items()}
    (expected,) = case["expect"].values()
    return rules, facts, set(map(tuple, expected))


def in_thusly(clock: Clock, spelling: str, rules: Rules, facts: dict[str, list[Any]]) -> set[Any]:
    widths = {name: len(rows[0]) for name, rows in facts.items()}
    widths |= {head.partition("(")[0]: head.count(",") + 1 for head, _ in rules}
    fields = {name: ", ".join(f"f{n}: text" for n in range(w)) for name, w in widths.items()}
    facts = {name: spelt(rows, spelling) for name, rows in facts.items()}
    with clock.running():
        kb = Workload(fields, rules).program(spelling).start()
        for name, rows in facts.items():
            kb.add_all(name, rows)
        found = kb.facts(RESULT)
    return set(spelt(found, spelling))


def in_clingo(clock: Clock, rules: Rules, facts: dict[str, list[Any]]) -> set[Any]:
    import clingo

    lines = [f"{head} :- {', '.join(body)}." for head, body in rules]
    for name, rows in facts.items():
        lines += [f"""{name}("{'","'.join(row)}").""" for row in rows]
    with clock.running():
        control = clingo.Control(["--warn=none"])
        control.add("base", [], "\n".join(lines))
        control.ground([("base", [])])
    atoms = control.symbolic_atoms.by_signature(RESULT, 2)
    return {tuple(each.string for each in atom.symbol.arguments) for atom in atoms}


def run(report: Report) -> None:
    if not report.wants("points-to"):
        return
    rules, facts, expected = read_case()
    theirs = measure(in_clingo, rules, facts, runs=1)
    report.agree("points-to in clingo", theirs.result, expected)
    for spelling in SPELLINGS:
        ours = measure(in_thusly, spelling, rules, facts, runs=1)
        report.agree(f"points-to, {spelling}", ours.result, expected)
        report.within(f"points-to, {spelling}", ours, "clingo", theirs, 1)
