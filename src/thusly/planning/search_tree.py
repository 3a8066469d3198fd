"""A search's tree, rebuilt from its log by expanding the same states again, in the same order.

So a search records no more than it needs for its plan, and the tree is free until it is read.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Any, Generic

from thusly.core import limits
from thusly.core.errors import LimitError
from thusly.core.values import Term, from_cell
from thusly.planning.schemas import Transition, distinct, exact_sum
from thusly.planning.search import PathNode, Price, State
from thusly.planning.search_run import SearchRun
from thusly.results.search import Amount, NodeOutcome, RecordedNodes, SearchNode


@dataclass(slots=True, eq=False)
class _Made(Generic[State]):
    """A node of the tree. It `is_repeat` if the search dropped it as soon as it was made."""

    id: int
    parent: _Made[State] | None
    state: State
    step: Transition[Any] | None
    price: Price = 0
    cost: Amount = 0
    is_repeat: bool = False
    order: int | None = None
    is_expanded: bool = False
    children: list[_Made[State]] = field(default_factory=list)

    def ancestry(self) -> Iterator[_Made[State]]:
        node: _Made[State] | None = self
        while node is not None:
            yield node
            node = node.parent


def record(
    run: SearchRun[State],
    choices: Sequence[Transition[Any]],
    is_exhausted: bool,
    expanded: int,
    most: int,
) -> RecordedNodes:
    """About `most` nodes of the search that settled a task, and all those on its plan.

    `choices` are the plan's steps, and `expanded` counts the work of every search of the task.
    """
    tree = _Rebuilder(run)
    log, notes = tree.log, []
    turns = len(log.taken) or len(log.explored) + (log.path is not None)
    is_whole = tree.replay(most)
    if not is_whole:
        shown = f"Only the first {len(tree.turns):,} of the search's {turns:,} turns are recorded"
        notes.append(f"{shown}{', and the plan' * bool(log.path)}.")
        if most >= limits.TREE_NODES.value:
            notes.append(f"To record more, set {limits.TREE_NODES.variable}.")
    if others := expanded - len(log.explored):
        is_one = sum(bool(each.explored) for each in run.log.searches()) < 3
        who = "Another search" if is_one else "Other searches"
        notes.append(f"{who} of this task expanded {others:,} more.")
    waiting = tree.waiting(is_exhausted and is_whole)
    if log.path and log.first_path:
        notes.append(
            f"Its plan of {len(log.first_path) - 1:,} steps was then shortened to {len(choices):,}."
        )
        goal: _Made[State] | None = tree.add_shortened(choices, turns)
    else:
        goal = None if log.path is None else tree.turns[-1] if is_whole else tree.add_plan(choices)
    if goal is not None and run.whole is not None:
        _name_as_planned(goal, choices)
    return RecordedNodes(tree.nodes(waiting, goal), " ".join(notes))


def _name_as_planned(goal: _Made[State], choices: Sequence[Transition[Any]]) -> None:
    """Where two moves have the same effect, a packed search and its plan may name either."""
    for node, choice in zip(goal.ancestry(), reversed(choices), strict=False):
        for sibling in node.parent.children if node.parent else ():
            if sibling.step and sibling.step.instance() == choice.instance():
                sibling.step = node.step
        node.step = choice


class _Rebuilder(Generic[State]):
    """Follows a log turn by turn. `best` has, for each state, the node that stands for it."""

    def __init__(self, run: SearchRun[State]) -> None:
        self._run, self.log = run, run.log.decisive
        self._made: list[_Made[State]] = []
        self._best: dict[State, _Made[State]] = {}
        self._taken: dict[State, _Made[State]] = {}
        self.turns: list[_Made[State]] = []
        self._roots = self._new_roots()

    def replay(self, most: int) -> bool:
        """Make the nodes, and say whether there was room and time for all."""
        turns = self._listed_turns() if self.log.taken else self._explored_turns()
        for node, is_expanded in turns:
            if node is None or (is_expanded and len(self._made) >= most):
                return False
            try:
                steps = distinct(self._run.steps(node.state)) if is_expanded else []
            except LimitError:
                return False
            node.order, node.is_expanded = len(self.turns), is_expanded
            self.turns.append(node)
            self._taken[node.state] = node
            for step in steps:
                self._make(node, step.successor, step)
        return True

    def _listed_turns(self) -> Iterator[tuple[_Made[State] | None, bool]]:
        """The turns of a search that lists the nodes it takes."""
        made: dict[PathNode[State], _Made[State]] = {}
        for node in self.log.taken:
            parent = made[node.parent] if node.parent else None
            found = self._child(parent, node.state, node.step)
            if found is None and parent is None:
                self._roots = self._new_roots()
                found = self._child(None, node.state, None)
            if found is not None:
                made[node] = found
            yield found, node.is_expanded

    def _explored_turns(self) -> Iterator[tuple[_Made[State] | None, bool]]:
        """The turns of a search that lists only states."""
        log = self.log
        for turn, state in enumerate([*log.explored, *(log.first_path or log.path or ())[-1:]]):
            node = self._best.get(state)
            if log.repeats == "stack":
                parent = log.parents[state]
                node = self._child(None if parent is None else self._taken[parent], state, None)
            yield node, turn < len(log.explored)

    def _child(
        self, parent: _Made[State] | None, state: State, step: Transition[Any] | None
    ) -> _Made[State] | None:
        """The parent's first child in that state that is not yet taken, by that step if given."""
        for child in parent.children if parent else self._roots:
            is_by_step = step is None or (child.step and child.step.instance() == step.instance())
            if child.order is None and child.state == state and is_by_step:
                return child
        return None

    def _new_roots(self) -> list[_Made[State]]:
        return [self._make(None, state, None) for state in dict.fromkeys(self._run.space.starts)]

    def _make(
        self, parent: _Made[State] | None, state: State, step: Transition[Any] | None
    ) -> _Made[State]:
        node = _Made(len(self._made), parent, state, step)
        self._made.append(node)
        if parent is not None and step is not None:
            parent.children.append(node)
            node.price = parent.price + step.price()
            node.cost = exact_sum([parent.cost, from_cell(step.cost)])
            node.is_repeat = self._is_repeat(node, parent)
        if not node.is_repeat:
            self._best[state] = node
        return node

    def _is_repeat(self, node: _Made[State], parent: _Made[State]) -> bool:
        known = self._best.get(node.state)
        is_no_cheaper = known is not None and known.price <= node.price
        match self.log.repeats:
            case "first":
                return known is not None
            case "cheapest":
                return is_no_cheaper
            case "stack":
                return node.state in self._taken
            case "path":
                return any(each.state == node.state for each in parent.ancestry())
            case "parent":
                is_others = self.log.parents.get(node.state, parent.state) != parent.state
                return is_others or (is_no_cheaper and known in parent.children)

    def waiting(self, is_exhausted: bool) -> set[_Made[State]]:
        """The nodes that were on the frontier after the last turn."""
        if self.log.repeats not in ("stack", "path") or not self.turns:
            return {*self._best.values()}
        if is_exhausted:
            return set()
        stack = [*self.turns[-1].children]
        for node in self.turns[-1].ancestry():
            siblings = node.parent.children if node.parent else self._roots
            stack += [each for each in siblings if each.id > node.id]
        return {node for node in stack if not node.is_repeat}

    def add_plan(self, choices: Sequence[Transition[Any]]) -> _Made[State] | None:
        """Add the nodes of the plan that come after the last turn, and return its goal."""
        log, node = self.log, None
        path = log.path or []
        if log.taken:
            on_path = set(log.taken[-1].path())
            turns = [turn for turn, each in enumerate(log.taken) if each in on_path]
        else:
            latest = {state: turn for turn, state in enumerate([*log.explored, path[-1]])}
            turns = [latest[state] for state in path]
        for turn, state, step in zip(turns, path, [None, *choices], strict=True):
            if turn < len(self.turns):
                node = self.turns[turn]
            else:
                node = self._child(node, state, step) or self._make(node, state, step)
                node.order, node.is_expanded, node.is_repeat = turn, True, False
        return node

    def add_shortened(self, choices: Sequence[Transition[Any]], turns: int) -> _Made[State]:
        """Add a shortened plan, and return its goal. Its new nodes follow the last turn."""
        [node], later = self._roots, count(turns)
        node.order = 0
        for state, step in zip((self.log.path or ())[1:], choices, strict=True):
            node.is_expanded = True
            known = [each for each in node.children if each.state == state]
            taken = [each for each in known if each.order is not None]
            node = (taken or known or [self._make(node, state, step)])[0]
            node.is_repeat = False
            if node.order is None:
                node.order = next(later)
        return node

    def nodes(
        self, waiting: set[_Made[State]], goal: _Made[State] | None
    ) -> tuple[SearchNode, ...]:
        estimate = self._run.estimate and cache(self._run.estimate)

        def outcome(node: _Made[State]) -> NodeOutcome:
            if node is goal:
                return "goal"
            if node.is_expanded:
                return "dead end" if all(each.is_repeat for each in node.children) else "expanded"
            return "open" if node.order is not None or node in waiting else "seen"

        return tuple(
            SearchNode(
                node.id,
                node.parent.id if node.parent else None,
                facts,
                node.step.rule if node.step else None,
                node.step.action() if node.step else None,
                node.cost,
                estimate(node.state) if estimate else None,
                node.order,
                outcome(node),
            )
            for node, facts in zip(self._made, self._facts(), strict=True)
        )

    def _facts(self) -> Iterator[tuple[Term, ...]]:
        """Each node's facts, with those that a packed search left out."""
        if (whole := self._run.whole) is None:
            describe: Callable[[State], tuple[Term, ...]] = cache(self._run.describe)
            yield from (describe(node.state) for node in self._made)
            return
        states, facts_of = dict.fromkeys(self._roots, whole.start), cache(whole.describe)
        for node in self._made:
            state = states.pop(node)
            steps = whole.steps(state) if node.children else []
            successors = {step.instance(): step.successor for step in steps}
            states.update({c: successors[c.step.instance()] for c in node.children if c.step})
            yield facts_of(state)
