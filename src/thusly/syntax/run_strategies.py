"""The conflict-resolution strategies of runs, each a list of criteria, as in OPS5 (Forgy, 1981)."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto


class Criterion(Enum):
    """A way to narrow the conflict set. Each applies to the matches that those before it left."""

    PRIORITY = auto()
    SPECIFICITY = auto()
    RECENCY = auto()
    RULE_ORDER = auto()
    OLDEST_FACTS = auto()
    NEWEST_FACTS = auto()
    LEAST_VALUES = auto()
    CHANCE = auto()


@dataclass(eq=False, slots=True)
class RunStrategy:
    """A strategy. The flags say which criteria it has, for the agenda to read at each change."""

    name: str
    criteria: tuple[Criterion, ...]
    by_specificity: bool = field(init=False)
    by_recency: bool = field(init=False)
    by_chance: bool = field(init=False)
    takes_rules_in_turn: bool = field(init=False)
    """Whether, at equal priority, all of one rule's matches come before any of the next rule's."""

    def __post_init__(self) -> None:
        self.by_specificity = Criterion.SPECIFICITY in self.criteria
        self.by_recency = Criterion.RECENCY in self.criteria
        self.by_chance = Criterion.CHANCE in self.criteria
        self.takes_rules_in_turn = not (self.by_recency or self.by_chance)


_IN_ORDER = Criterion.RULE_ORDER, Criterion.OLDEST_FACTS, Criterion.LEAST_VALUES
_NEWEST_FIRST = Criterion.RULE_ORDER, Criterion.NEWEST_FACTS, Criterion.LEAST_VALUES

RUN_STRATEGIES = {
    each.name: each
    for each in (
        RunStrategy("order", (Criterion.PRIORITY, *_IN_ORDER)),
        RunStrategy("recent", (Criterion.PRIORITY, Criterion.RECENCY, *_NEWEST_FIRST)),
        RunStrategy("specific", (Criterion.PRIORITY, Criterion.SPECIFICITY, *_IN_ORDER)),
        RunStrategy("random", (Criterion.PRIORITY, Criterion.CHANCE)),
    )
}
DEFAULT_STRATEGY = RUN_STRATEGIES["order"]
