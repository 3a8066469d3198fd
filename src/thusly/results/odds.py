"""The probability of each goal, given the evidence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from thusly.core.source import printable
from thusly.results.markup import html_table


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Odds(Mapping[str, float]):
    """A mapping from each goal, as text, to its probability.

    Estimates have `samples`, the `seed` that repeats them, and a 95% interval for each goal.
    """

    probabilities: Mapping[str, float]
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    samples: int | None = None
    seed: int | None = None

    @property
    def exact(self) -> bool:
        return self.samples is None

    def __getitem__(self, goal: str) -> float:
        return self.probabilities[goal]

    def __iter__(self) -> Iterator[str]:
        return iter(self.probabilities)

    def __len__(self) -> int:
        return len(self.probabilities)

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {"status": "complete", "odds": dict(self), "exact": self.exact}
        if not self.exact:
            intervals = {goal: list(interval) for goal, interval in self.intervals.items()}
            document |= {"samples": self.samples, "seed": self.seed, "intervals": intervals}
        return document

    def __repr__(self) -> str:
        return repr(dict(self)) if self.exact else f"{dict(self)!r} (estimates)"

    def __str__(self) -> str:
        rows = list(self._rows())
        width = min(60, max((len(row[0]) for row in rows), default=0))
        lines = [
            "  ".join((f"{goal:<{width}}", f"{chance:<10}", *interval)).rstrip()
            for goal, chance, *interval in rows
        ]
        return printable("\n".join(lines if self.exact else [self._caption(), *lines]))

    def _repr_html_(self) -> str:
        if self.exact:
            return html_table(("Goal", "Probability"), self._rows())
        return html_table(("Goal", "Estimate", "Interval"), self._rows(), self._caption())

    def _caption(self) -> str:
        return f"Estimates from {self.samples:,} samples (seed {self.seed}), with 95% intervals"

    def _rows(self) -> Iterator[tuple[str, ...]]:
        for goal, chance in self.items():
            if self.exact:
                yield goal, _rounded(chance, 8)
            else:
                low, high = self.intervals[goal]
                yield goal, f"~{_rounded(chance, 3)}", f"{_rounded(low, 3)} to {_rounded(high, 3)}"


def _rounded(chance: float, digits: int) -> str:
    """Significant digits, and more of them where rounding would claim certainty."""
    while chance < 1 and f"{chance:.{digits}g}" == "1":
        digits += 1
    return f"{chance:.{digits}g}"
