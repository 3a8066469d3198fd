"""Running a program's `test` statements and plunit units, measuring coverage, and marking."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from thusly.api.testing.coverage import Coverage
from thusly.api.testing.plunit import unit_results
from thusly.api.testing.statements import statement_results
from thusly.api.testing.trial import Trial
from thusly.core.errors import Problem
from thusly.core.source import Source
from thusly.results.test_report import TestReport, TestResult
from thusly.syntax.reader import PASSED_OVER

if TYPE_CHECKING:
    from thusly.api.program import Program


def run_tests(
    program: Program, coverage: bool, max_steps: int | None, timeout: float | None
) -> TestReport:
    rules = program._code.rules
    trial = Trial(max_steps, timeout, Coverage(rules) if coverage else None)
    found = [*results(program, trial, rules.sources)]
    return TestReport(
        tuple(each for each in found if each.status != "skipped"),
        tuple(each for each in found if each.status == "skipped"),
        trial.coverage.uncovered() if trial.coverage else None,
        len(trial.coverage.parts) if trial.coverage else 0,
    )


def results(program: Program, trial: Trial, sources: Container[Source]) -> Iterator[TestResult]:
    """The result of each test in these sources, as it is run."""
    rules = program._code.rules
    yield from statement_results(
        program, trial, [x for x in rules.tests if x.span.source in sources]
    )
    for at, unit in enumerate(rules.units):
        if unit.span.source in sources:
            yield from unit_results(program, trial, at)


def warnings_under_test(program: Program) -> list[Problem]:
    """The program's warnings, less those that running its tests answers."""
    tests = program._code.rules.tests
    given = {x.name for test in tests if test.given for x in test.given.operands(",", "and")}
    return [each for each in program.warnings_given(given) if each.message != PASSED_OVER]
