"""A search problem as a textbook states it: nodes, a goal test, expansion and a heuristic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Generic

from thusly.planning.schemas import distinct
from thusly.planning.search import PathNode, Price, SearchLog, State, Steps

# Iterative deepening expands the same states again and again.
_EXPANSIONS_KEPT = 1024


class SearchProblem(Generic[State]):
    """What a textbook search may ask. It notes in the log what the search does."""

    def __init__(
        self,
        starts: Sequence[State],
        is_goal: Callable[[State], object],
        steps: Steps[State],
        h: Callable[[State], Price],
        log: SearchLog[State],
    ) -> None:
        self._starts, self._is_goal, self._log = starts, is_goal, log
        self._moves = lru_cache(_EXPANSIONS_KEPT)(
            lambda state: [(step, step.price()) for step in distinct(steps(state))]
        )
        self.h = h
        """The estimated cost from a state to the goal."""

    def roots(self) -> list[PathNode[State]]:
        """One for the start or, backward, one for each way to meet the goal."""
        return [PathNode(state) for state in dict.fromkeys(self._starts)]

    def take(self, node: PathNode[State], others: int) -> PathNode[State]:
        """The node, which has just left `others` behind it on the frontier."""
        self._log.taken.append(node)
        self._log.largest_frontier = max(self._log.largest_frontier, others + 1)
        return node

    def is_goal(self, node: PathNode[State]) -> bool:
        if is_goal := bool(self._is_goal(node.state)):
            self._log.path = [each.state for each in node.path()]
        return is_goal

    def expand(self, node: PathNode[State]) -> list[PathNode[State]]:
        """The node's children, by priority, then rule, then the standard order of values."""
        node.is_expanded = True
        self._log.explored.append(node.state)
        return [
            PathNode(step.successor, node, step, node.cost + price, node.depth + 1)
            for step, price in self._moves(node.state)
        ]
