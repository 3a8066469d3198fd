"""What both kinds of test share: a budget for each, a quiet start, and the ways to end."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

from thusly.api import explaining
from thusly.api.code import Code
from thusly.api.engines import Engines
from thusly.api.queries import Bindings
from thusly.api.testing.coverage import Coverage
from thusly.core.budget import Budget
from thusly.core.errors import Error, Halted, LimitError
from thusly.core.source import Span
from thusly.results.proof import Explanation
from thusly.results.test_report import Ending, TestResult
from thusly.syntax import Query
from thusly.syntax.analysis.dependencies import depends_on
from thusly.syntax.analysis.goals import called
from thusly.syntax.directives import RUNS_TESTS
from thusly.syntax.model import Directive, Rules
from thusly.syntax.reader import PASSED_OVER

_OUTPUT_KEPT = 10_000


class Verdict(NamedTuple):
    """How a test ended."""

    status: Ending
    message: str = ""
    explanation: Explanation | None = None

    @classmethod
    def of(cls, error: Error) -> Verdict:
        if isinstance(error, Halted):
            return cls("halted", "the program called `halt`")
        return cls("limit" if isinstance(error, LimitError) else "error", str(error))


PASSED = Verdict("passed")


class _CappedOutput(io.StringIO):
    """A test's output, of which only the start is kept, as a loop may write without end."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, _OUTPUT_KEPT - self.tell())])
        return len(text)


@dataclass(frozen=True, slots=True)
class Trial:
    """One run of a program's tests. Each test has the whole budget."""

    max_steps: int | None
    timeout: float | None
    coverage: Coverage | None = None
    explains: bool = True

    def __post_init__(self) -> None:
        self.budget()  # It refuses a budget that makes no sense.

    def budget(self) -> Budget:
        return Budget(self.max_steps, self.timeout)

    def start(self, code: Code) -> Engines:
        """The program after its directives, less those that only run the tests."""
        engines = Engines(code, code.first_store.fork())
        if directives := _directives(code.rules):
            _listen(engines)
            engines.machine().run_directives(self.budget(), directives)
        return engines

    def result(
        self, name: str, span: Span, engines: Engines, test: Callable[[], Verdict]
    ) -> TestResult:
        output = _listen(engines)
        try:
            verdict = test()
        except Error as error:
            verdict = Verdict.of(error)
        return result_of(name, span, verdict, output.getvalue())

    def explain(self, engines: Engines, query: Query, given: Bindings) -> Explanation | None:
        """Why the goal holds or does not, unless that cannot be worked out. It changes nothing."""
        if not self.explains:
            return None
        # An explanation cites no place in its question's source, which here holds rules too.
        query = replace(query, span=query.span._replace(source=copy(query.span.source)))
        try:
            return explaining.explainer_of(engines).why(query, given, self.budget())
        except Error:
            return None


def result_of(name: str, span: Span, verdict: Verdict, output: str = "") -> TestResult:
    return TestResult(name, span.file, span.line, *verdict, output)


def _listen(engines: Engines) -> io.StringIO:
    """Keep what the rules write, and give them nothing to read."""
    engines.output = output = _CappedOutput()
    streams = engines.machine().streams
    streams.attach(input=io.StringIO(), output=output)
    streams.user_error.file = lambda: output
    return output


def _directives(rules: Rules) -> Sequence[Directive]:
    if not rules.units:
        return rules.directives
    kept, runs_tests = [], any(each.message == PASSED_OVER for each in rules.warnings)
    for each in rules.directives:
        if not depends_on(rules, called(each.goal)).isdisjoint(RUNS_TESTS):
            runs_tests = True
        elif not (runs_tests and each.goal in ("halt", ("halt", 0), ("halt", 1))):
            kept.append(each)
    return kept
