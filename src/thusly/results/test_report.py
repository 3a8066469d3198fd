"""What running a program's tests gives, as plain data, and as JUnit XML and CSV."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from thusly.core.source import printable
from thusly.results.proof import Explanation

Ending = Literal["passed", "failed", "error", "limit", "halted", "skipped"]


@dataclass(frozen=True, slots=True)
class TestResult:
    """How one test ended. Every `status` but `passed` and `skipped` is a failure.

    `explanation` says why what was expected does not hold, and `output` is what the rules wrote.
    """

    __test__: ClassVar[bool] = False  # Or pytest would collect it from a module that imports it.

    name: str
    file: str
    line: int
    status: Ending
    message: str = ""
    explanation: Explanation | None = None
    output: str = ""

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def details(self) -> str:
        """The message, the explanation and the output."""
        explanation = "" if self.explanation is None else self.explanation.to_text()
        written = self.output and f"It wrote:\n{self.output.rstrip()}"
        return "\n".join(filter(None, (self.message, explanation, written)))

    def to_json(self) -> dict[str, Any]:
        document = {"name": self.name, "passed": self.passed, "file": self.file, "line": self.line}
        if self.passed:
            return document
        explanation = None if self.explanation is None else self.explanation.to_json()
        details = {"message": self.message, "explanation": explanation, "output": self.output}
        return {**document, "status": self.status, **details}


@dataclass(frozen=True, slots=True)
class Uncovered:
    """A rule, a clause or a table's row that no test used. `what` names it."""

    file: str
    line: int
    what: str

    def to_json(self) -> dict[str, Any]:
        return {"file": self.file, "line": self.line, "what": self.what}


@dataclass(frozen=True, slots=True)
class Mark:
    """One submission's score. `problem` says why it did not load, or what cut a test short."""

    submission: str
    passed: int
    failed: int
    problem: str | None
    tests: tuple[TestResult, ...] = ()

    def to_json(self) -> dict[str, Any]:
        scores = {"passed": self.passed, "failed": self.failed}
        return {"submission": self.submission, **scores, "problem": self.problem}


@dataclass(frozen=True, slots=True)
class TestReport:
    """The results of a program's tests, or the `marks` of submissions. True if none failed.

    `uncovered` is None unless coverage was asked for, and is out of `coverable` rules and rows.
    """

    __test__: ClassVar[bool] = False

    tests: tuple[TestResult, ...]
    skipped: tuple[TestResult, ...] = ()
    uncovered: tuple[Uncovered, ...] | None = None
    coverable: int = 0
    marks: tuple[Mark, ...] = ()

    @property
    def passed(self) -> int:
        return sum(each.passed for each in self.tests) + sum(each.passed for each in self.marks)

    @property
    def failed(self) -> int:
        return sum(not each.passed for each in self.tests) + sum(x.failed for x in self.marks)

    def __bool__(self) -> bool:
        return not self.failed

    def summary(self) -> str:
        skipped = f", {len(self.skipped):,} skipped" if self.skipped else ""
        return f"{self.passed:,} passed, {self.failed:,} failed{skipped}."

    def __str__(self) -> str:
        lines = []
        for test in (*self.tests, *self.skipped):
            mark = "✓" if test.passed else "-" if test.status == "skipped" else "✗"
            lines.append(f"{mark} {test.name}{f'  [{test.file}:{test.line}]' * (not test.passed)}")
            lines += [f"    {line}" for line in test.details.splitlines() if not test.passed]
        lines.append(self.summary())
        if self.uncovered is not None:
            used = self.coverable - len(self.uncovered)
            lines.append(f"The tests use {used:,} of {self.coverable:,} rules and rows.")
            lines += [f"{x.file}:{x.line}: no test uses {x.what}" for x in self.uncovered]
        return printable("\n".join(lines))

    def to_json(self) -> dict[str, Any]:
        return {
            "status": "complete",
            "passed": self.passed,
            "failed": self.failed,
            "tests": [each.to_json() for each in self.tests],
            "skipped": [each.to_json() for each in self.skipped],
            "uncovered": [each.to_json() for each in self.uncovered or ()],
            "marks": [each.to_json() for each in self.marks],
        }

    def to_junit(self) -> str:
        """JUnit XML, with a suite for each file of tests, or for each submission."""
        from xml.etree import ElementTree

        suites = {mark.submission: list(mark.tests) for mark in self.marks}
        for test in (*self.tests, *self.skipped):
            suites.setdefault(test.file, []).append(test)
        root = ElementTree.Element("testsuites", _counts([x for y in suites.values() for x in y]))
        for name, tests in suites.items():
            suite = ElementTree.SubElement(root, "testsuite", _counts(tests), name=_xml(name))
            for test in tests:
                place = {"classname": _xml(name), "file": _xml(test.file), "line": str(test.line)}
                case = ElementTree.SubElement(suite, "testcase", place, name=_xml(test.name))
                if not test.passed:
                    message = _xml(test.message.partition("\n")[0])
                    outcome = ElementTree.SubElement(case, _tag(test), message=message)
                    outcome.text = _xml(test.details)
        ElementTree.indent(root)
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _tag(test: TestResult) -> str:
    return {"passed": "", "failed": "failure", "skipped": "skipped"}.get(test.status, "error")


def _counts(tests: list[TestResult]) -> dict[str, str]:
    tags = [*map(_tag, tests)]
    names = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    return {"tests": str(len(tags)), **{name: str(tags.count(tag)) for name, tag in names.items()}}


def _xml(text: str) -> str:
    """Without the characters that XML cannot hold."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
