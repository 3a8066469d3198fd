"""Conflict resolution in words: the criteria by which the winner of a cycle beat its rivals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from thusly.productions.compiled_rules import CompiledProduction, Instantiation
from thusly.results.cycle import FIRST_MATCH, ONLY_MATCH
from thusly.syntax.run_strategies import Criterion, RunStrategy


class Candidate(NamedTuple):
    """A member of the conflict set.

    `priority` is None if working it out is an error. `time` is when the match became true, and
    `rank` its place among the rule's matches: the ages of its facts, and then its values.
    """

    rule: CompiledProduction
    match: Instantiation
    priority: Any
    time: int
    rank: tuple[Any, ...]

    @property
    def ages(self) -> tuple[Any, ...]:
        return self.rank[: len(self.rule.aged_facts)]


class _CriterionWords(NamedTuple):
    """What a criterion measures, and how to say that it decided. `{}` is the winner's measure."""

    measure: Callable[[Candidate], Any]
    words: str


_WORDINGS = {
    Criterion.PRIORITY: _CriterionWords(lambda each: each.priority, "priority {}"),
    Criterion.SPECIFICITY: _CriterionWords(
        lambda each: each.rule.production.specificity, "most conditions, {}"
    ),
    Criterion.RECENCY: _CriterionWords(lambda each: each.time, "most recent"),
    Criterion.RULE_ORDER: _CriterionWords(lambda each: each.rule, "first rule"),
    Criterion.OLDEST_FACTS: _CriterionWords(lambda each: each.ages, "oldest facts"),
    Criterion.NEWEST_FACTS: _CriterionWords(lambda each: each.ages, "newest facts"),
    Criterion.LEAST_VALUES: _CriterionWords(lambda each: each.match, "least values"),
    Criterion.CHANCE: _CriterionWords(lambda each: each.match, "drawn at random"),
}


def reason(strategy: RunStrategy, winner: Candidate, conflict_set: Sequence[Candidate]) -> str:
    """Each criterion that put some rival out, in the order in which the strategy applies them."""
    deciding = {}
    for criterion in strategy.criteria:
        measure, words = _WORDINGS[criterion]
        best = measure(winner)
        level = [each for each in conflict_set if measure(each) == best]
        if len(level) < len(conflict_set):
            deciding[criterion] = words.format(best)
        conflict_set = level
    if list(deciding) == [Criterion.RULE_ORDER]:
        return FIRST_MATCH
    return "; then ".join(deciding.values()) or ONLY_MATCH
