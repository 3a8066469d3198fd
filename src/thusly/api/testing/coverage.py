"""Coverage: the rules, clauses and table rows that the explanations of the tests rest on."""

from __future__ import annotations

from collections.abc import Iterator

from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import indicator, key_of
from thusly.results.proof import Explanation
from thusly.results.test_report import Uncovered
from thusly.syntax import Rules

_BY_A_RULE = ("definition", "clause", "told", "written", "fired", "removed", "row")


class Coverage:
    """The `parts` of a program that tests could use, and the lines that they have used so far."""

    def __init__(self, rules: Rules) -> None:
        files = {each.name: at for at, each in enumerate((*rules.sources, *rules.table_files))}
        self.parts = sorted(
            _parts(rules), key=lambda x: (files.get(x[0].file, len(files)), x[0].file, x[0].start)
        )
        self._used: set[tuple[str | None, int | None]] = set()

    def note(self, explanation: Explanation) -> None:
        for step in explanation.walk():
            # A clause that ends in `fail` has done its work when it gets there.
            last = step.because[-1].name if step.kind == "clause" and step.because else None
            if (step.holds and step.kind in _BY_A_RULE) or last in ("fail", "false"):
                self._used.add((step.file, step.line))

    def note_throw(self, error: Error) -> None:
        """A test expected this error, so it has used the clause that threw it."""
        for span, _ in self.parts:
            last_line = span.source.position(span.end)[0]
            if span.file == error.file and span.line <= (error.line or 0) <= last_line:
                self._used.add((span.file, span.line))

    def uncovered(self) -> tuple[Uncovered, ...]:
        places = (Uncovered(span.file, span.line, what) for span, what in self.parts)
        return tuple(each for each in places if (each.file, each.line) not in self._used)


def _parts(rules: Rules) -> Iterator[tuple[Span, str]]:
    for key, definitions in rules.definitions.items():
        yield from ((each.span, f"this definition of `{indicator(key)}`") for each in definitions)
    for rule in rules.productions:
        yield rule.span, f"the rule `{rule.name}`"
    for key, clauses in rules.clauses.items():
        for clause in clauses:
            if key_of(clause.body)[0] not in ("$decide", "$run_tests"):
                yield clause.span, f"this clause of `{indicator(key)}`"
    for table in rules.tables.values():
        yield from ((row.span, f"row {row.number:,} of `{table.name}`") for row in table.rows)
