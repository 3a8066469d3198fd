"""One recognise-act cycle of a run or a plan, and the table of them that is its trace."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from thusly.core.values import Term, show
from thusly.results.values import json_value

COLUMNS = ("Cycle", "Working memory", "Conflict set", "Fired", "Action")
ONLY_MATCH, FIRST_MATCH = "only match", "first match"
"""The reasons that a conflict set shows by itself."""

_MATCHES_SHOWN = 12


@dataclass(frozen=True, slots=True)
class RuleMatch:
    """An instantiation: a rule with values for its variables. `step` is its action."""

    rule: str | int
    step: Term
    bindings: Mapping[str, Any] = field(hash=False)

    def to_json(self) -> dict[str, Any]:
        bindings = json_value(dict(self.bindings))
        return {"rule": self.rule, "step": str(self.step), "bindings": bindings}


@dataclass(frozen=True, slots=True)
class Cycle:
    """What held, which rules matched, and which fired: None on the row that halts.

    `memory` is the facts that rules can change or, in a backward plan, the current goal.
    """

    cycle: int
    memory: tuple[Term, ...]
    conflict_set: tuple[str | int, ...]
    """Each rule that matched, once."""
    fired: str | int | None
    action: Term | None = None
    matches: tuple[RuleMatch, ...] = ()
    """The conflict set as a textbook has it: each instantiation."""
    reason: str | None = None
    """Why the winner won."""
    winner: RuleMatch | None = None
    is_cut: bool = False
    """Whether some rule has more matches than a trace may list."""

    def cells(self, in_full: bool = False) -> tuple[str, ...]:
        """The row as text, under COLUMNS. `in_full` names the matches, even if rules would do."""
        fired = "halt" if self.fired is None else str(self.fired)
        if self.winner and (in_full or has_rivals(self.matches)) and not _steps_tell(self.matches):
            fired = _with_bindings(self.winner)
        return (
            str(self.cycle),
            ", ".join(map(str, self.memory)),
            conflict_text(self.conflict_set, self.matches, in_full, self.is_cut),
            fired,
            "" if self.action is None else str(self.action),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "cycle": self.cycle,
            "memory": [str(fact) for fact in self.memory],
            "conflict_set": list(self.conflict_set),
            "fired": self.fired,
            "action": None if self.action is None else str(self.action),
            "matches": [match.to_json() for match in self.matches],
            "reason": self.reason,
        } | ({"is_cut": True} if self.is_cut else {})


def cycle_table(cycles: Iterable[Cycle]) -> tuple[Sequence[str], Iterator[Sequence[str]]]:
    """A trace's header and rows. If a rule ever matches in two ways, each row names matches."""
    listed = list(cycles)
    in_full = any(has_rivals(cycle.matches) for cycle in listed)
    return with_reasons(COLUMNS, ((cycle.cells(in_full), cycle.reason) for cycle in listed))


def with_reasons(
    header: Sequence[str], rows: Iterable[tuple[Sequence[str], str | None]]
) -> tuple[Sequence[str], Iterator[Sequence[str]]]:
    """A table with a last column of reasons, unless the first match won every time."""
    listed = list(rows)
    if all(is_evident(reason) for _, reason in listed):
        return header, (cells for cells, _ in listed)
    return (*header, "Reason"), ((*cells, reason or "") for cells, reason in listed)


def is_evident(reason: str | None) -> bool:
    return reason in (None, ONLY_MATCH, FIRST_MATCH)


def has_rivals(matches: Sequence[RuleMatch]) -> bool:
    """Whether some rule matches in more than one way."""
    return len({match.rule for match in matches}) < len(matches)


def match_labels(matches: Sequence[RuleMatch], in_full: bool = False) -> list[str]:
    """The shortest names that tell the matches apart: rules, or steps, or rules with bindings."""
    if not (in_full or has_rivals(matches)):
        return [str(match.rule) for match in matches]
    if _steps_tell(matches):
        return [str(match.step) for match in matches]
    return [*map(_with_bindings, matches)]


def conflict_text(
    conflict_set: Sequence[str | int],
    matches: Sequence[RuleMatch],
    in_full: bool,
    is_cut: bool = False,
) -> str:
    """A table's cell for a conflict set."""
    if not (in_full or has_rivals(matches)):
        return ", ".join(map(str, conflict_set))
    shown = ", ".join(match_labels(matches, in_full)[:_MATCHES_SHOWN])
    more = max(len(matches) - _MATCHES_SHOWN, 0)
    if is_cut:
        return f"{shown} and over {more:,} more" if more else f"{shown} and more"
    return f"{shown} and {more:,} more" if more else shown


def _steps_tell(matches: Sequence[RuleMatch]) -> bool:
    """Whether the steps differ, and none is just the name of a rule that has variables."""
    is_bare = any(match.bindings and _is_rule_name(match) for match in matches)
    return not is_bare and len({str(match.step) for match in matches}) == len(matches)


def _is_rule_name(match: RuleMatch) -> bool:
    return str(match.step) in (match.rule, f"rule({match.rule})")


def _with_bindings(match: RuleMatch) -> str:
    values = ", ".join(f"{name}={show(value)}" for name, value in match.bindings.items())
    return f"{match.rule} {{{values}}}" if values else str(match.rule)
