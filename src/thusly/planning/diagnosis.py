"""Diagnosis of an unsolvable task: which part of its goal nothing reaches."""

from __future__ import annotations

from collections.abc import Sequence
from time import monotonic

from thusly.compiler.join_order import outer_variables
from thusly.core.budget import Budget
from thusly.core.errors import Error
from thusly.core.terms import Variable, indicator
from thusly.planning.runner import StrategyRunner
from thusly.planning.strategies import STRATEGIES
from thusly.syntax.conditions import Add, Condition, Match

Part = list[Condition]

_SPARE_STEPS = 20_000


def diagnose(
    runner: StrategyRunner, goal: Sequence[Condition], expanded: int
) -> tuple[str, tuple[str, ...]]:
    """A message, and the parts that cannot be met even alone. Searches for them are kept short."""
    deadline = runner.budget.deadline
    timeout = None if deadline is None else max(0.0, deadline - monotonic())
    runner.budget = Budget(_SPARE_STEPS + 2 * expanded, timeout)

    def is_impossible(parts: list[Part]) -> bool:
        try:
            runner.budget.spend(0)
            conditions = [each for part in parts for each in part]
            return runner.forward(conditions, STRATEGIES["greedy"], thorough=False).path is None
        except Error:
            return False

    parts = _independent_parts(goal)
    unreached = parts if len(parts) == 1 else [part for part in parts if is_impossible([part])]
    if unreached:
        texts = tuple(map(_text, unreached))
        return f"nothing reaches {_listed(texts, 'or')}{_cause(runner, unreached[0])}", texts
    for part in list(parts):
        others = [each for each in parts if each is not part]
        if len(others) > 1 and is_impossible(others):
            parts = others
    return f"nothing reaches {_listed([*map(_text, parts)], 'and')} together", ()


def _independent_parts(goal: Sequence[Condition]) -> list[Part]:
    """The conditions, grouped so that no two groups share a variable."""
    groups: list[tuple[set[Variable], Part]] = []
    for condition in goal:
        names = outer_variables(condition)
        joined = [group for group in groups if not names.isdisjoint(group[0])]
        groups = [group for group in groups if names.isdisjoint(group[0])]
        members = [each for _, part in joined for each in part]
        groups.append((names.union(*(group[0] for group in joined)), [*members, condition]))
    return [sorted(part, key=goal.index) for _, part in groups]


def _cause(runner: StrategyRunner, part: Part) -> str:
    code, [first, *rest] = runner.lifted.code, part
    if rest or not isinstance(first, Match) or first.key in code.rules.definitions:
        return ""
    written = (each for schema in code.schemas for each in schema.written())
    if any(isinstance(each, Add) and each.key == first.key for each in written):
        return ""
    return f", as no rule adds a fact of `{indicator(first.key)}`"


def _text(part: Part) -> str:
    # A test inside a record's brackets is a condition of its own, whose text the record's has.
    outermost = [
        each
        for at, each in enumerate(part)
        if not any(o.span.start <= each.span.start < o.span.end for o in part[:at])
    ]
    return " and ".join(" ".join(each.span.text.split()) for each in outermost)


def _listed(texts: Sequence[str], word: str) -> str:
    *others, last = (f"`{text}`" for text in texts)
    return f"{', '.join(others)} {word} {last}" if others else last
