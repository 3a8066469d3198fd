"""A profile: where the time of some reasoning went, rule by rule."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

from thusly.core.source import printable

_RULES_SHOWN = 20


@dataclass(slots=True)
class RuleCost:
    """One definition, production or Prolog predicate.

    `rows` are those that a definition derived, or that a production added and removed. Prolog makes
    none. `scans` are the conditions that read a whole relation for each match of those before them.
    """

    rule: str
    file: str
    line: int
    seconds: float = 0.0
    rows: int | None = None
    scans: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Profile:
    """The rules that ran, slowest first. `seconds` is all the time, in rules and outside them."""

    seconds: float = 0.0
    rules: list[RuleCost] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        table = [("seconds", "share", "rows", "rule")]
        for each in self.rules[:_RULES_SHOWN]:
            rows = "" if each.rows is None else f"{each.rows:,}"
            table.append(self._row(each.seconds, rows, f"{each.rule} ({each.file}:{each.line})"))
        if hidden := self.rules[_RULES_SHOWN:]:
            seconds = sum(each.seconds for each in hidden)
            table.append(self._row(seconds, "", f"{len(hidden):,} more"))
        rest = max(0.0, self.seconds - sum(each.seconds for each in self.rules))
        table.append(self._row(rest, "", "outside rules: compiling, storing, converting"))
        widths = [max(len(row[column]) for row in table) for column in range(3)]
        lines = ["  ".join([*map(str.rjust, row, widths), row[3]]) for row in table]
        lines += [
            f"{each.file}:{each.line}: {each.rule} had to scan all of `{scan}` for each match"
            " before it. No index can narrow it."
            for each in self.rules
            for scan in each.scans
        ]
        return "\n".join(map(printable, lines))

    def _row(self, seconds: float, rows: str, rule: str) -> tuple[str, str, str, str]:
        return f"{seconds:.3f}", f"{seconds / (self.seconds or 1):.0%}", rows, rule
