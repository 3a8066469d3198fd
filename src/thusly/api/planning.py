"""Planning from a knowledge base: one plan, strategies side by side, and the moves open now."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from thusly.api import updates
from thusly.api.engines import Engines
from thusly.core.budget import Budget
from thusly.core.errors import Error
from thusly.core.values import Term
from thusly.planning import STRATEGIES, Strategy, strategy_named
from thusly.planning.planner import OpenMove
from thusly.results.comparison import Comparison, ComparisonRow
from thusly.results.plan import Plan
from thusly.results.search import Amount
from thusly.syntax.conditions import Condition

if TYPE_CHECKING:
    from thusly.api.knowledge import KnowledgeBase

__all__ = ["STRATEGIES", "Move", "Strategy", "compare", "moves", "plan"]

# Sums of floats that are added in another order may differ by this share.
_ROUNDING = 1e-9

# Past this, the tree that a frontier's size is read from would take longer than the search.
_MOST_EXPANDED_TO_MEASURE = 5_000


class Move:
    """A move that is open now: a match of `rule`, named by its action `step`."""

    __slots__ = ("_apply", "_move", "bindings", "cost", "rule", "step")

    def __init__(self, move: OpenMove, apply: Callable[[OpenMove], KnowledgeBase]) -> None:
        self._move, self._apply = move, apply
        self.rule: str | int = move.match.rule
        self.step: Term = move.match.step
        self.bindings: Mapping[str, Any] = move.match.bindings
        self.cost: Amount = move.cost

    @property
    def state(self) -> tuple[Term, ...]:
        """The facts that moves can change, as they are after this one: a key for states seen."""
        return self._move.facts()

    def apply(self) -> KnowledgeBase:
        """A new knowledge base: the one that listed this move, as it was then, after the move."""
        return self._apply(self._move)

    def __repr__(self) -> str:
        return f"<Move {self.step}, cost {self.cost}>"


def plan(
    engines: Engines, goal: Sequence[Condition], is_forward: bool, name: str, budget: Budget
) -> Plan:
    strategy = strategy_named(name)
    planner, facts = engines.code.planner, (engines.store, engines.solver_for)
    return planner.plan(*facts, goal, is_forward=is_forward, strategy=strategy, budget=budget)


def compare(strategies: str | Iterable[str], plan_with: Callable[[str], Plan]) -> Comparison:
    """A row for each strategy. They may be given as one text, with commas between."""
    if isinstance(strategies, str):
        strategies = strategies.replace(",", " ").lower().split()
    if not isinstance(strategies, Iterable) or not (listed := [*map(strategy_named, strategies)]):
        raise Error("there are no strategies to compare", hint="For example: bfs,ids,astar")
    rows = [_row(each.name, plan_with(each.name)) for each in listed]
    return Comparison(_beside(row, rows) for row in rows)


def moves(
    engines: Engines, budget: Budget, holding: Callable[[Engines], KnowledgeBase]
) -> list[Move]:
    """`holding` makes a knowledge base of some engines."""
    engines.require_fit_to_fire()
    before = engines.fork()

    def apply(move: OpenMove) -> KnowledgeBase:
        after = before.fork()
        for key, row in move.removed:
            updates.untell_one(after, key, row)
        for key, row in move.added:
            updates.tell_one(after, key, row)
        return holding(after)

    found = engines.code.planner.moves(engines.store, engines.solver_for, budget)
    return [Move(move, apply) for move in found]


def _beside(row: ComparisonRow, rows: Sequence[ComparisonRow]) -> ComparisonRow:
    """A* misses a cheaper plan only if its heuristic overestimates, as other rows can show."""
    if row.strategy == "astar" and row.cost is not None and row.notice is None:
        for other in rows:
            if other.cost is not None and float(other.cost) < float(row.cost) * (1 - _ROUNDING):
                return row._replace(
                    notice=f"The heuristic overestimates somewhere, as `{other.strategy}`"
                    " found a cheaper plan."
                )
    return row


def _row(strategy: str, plan: Plan) -> ComparisonRow:
    steps = len(plan.steps) if plan.status == "found" else None
    notice = f"No plan was found: {plan.message}." if plan.status == "limit" else plan.notice
    frontier = plan.frontier or _largest_frontier(plan)
    return ComparisonRow(strategy, plan.status, plan.cost, steps, plan.expanded, frontier, notice)


def _largest_frontier(plan: Plan) -> int | None:
    """The most nodes that waited at once, read from the tree of a search that does not count."""
    if plan.expanded > _MOST_EXPANDED_TO_MEASURE or plan.search.note:
        return None
    nodes = plan.search
    joined = Counter(
        None if node.parent is None else nodes[node.parent].order
        for node in nodes
        if node.outcome != "seen"
    )
    changes = (joined[turn] - 1 for turn in range(plan.expanded))
    return max(accumulate(changes, initial=joined[None]))
