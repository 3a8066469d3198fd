"""A search as frames to step through: the cycles of its plan, or every turn that it took."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise

from thusly.core.values import Term
from thusly.results.cycle import FIRST_MATCH, ONLY_MATCH, Cycle, match_labels
from thusly.results.search import SearchNode, SearchTree
from thusly.web.replies import Document, shown
from thusly.worlds.city.route import CityCycle
from thusly.worlds.knight.journey import KnightCycle

AnyCycle = Cycle | CityCycle | KnightCycle

_MOST_FACTS = 100
_MOST_MATCHES = 50
_DEPTH_FIRST = ("first", "dfs", "ids")


def cycle_frames(cycles: Sequence[AnyCycle]) -> list[Document]:
    frames, text = [], cache(shown)
    before: Sequence[Term] = ()
    for cycle in cycles:
        matches = [
            {"label": shown(label), "wins": match == cycle.winner}
            for label, match in zip(match_labels(cycle.matches), cycle.matches, strict=True)
        ]
        frames.append(
            {"cycle": cycle.cycle, "conflict_set": cycle.conflict_set, "fired": cycle.fired}
            | {"reason": shown(cycle.reason or "")}
            | _matches(matches)
            | _memory(cycle.memory, before, text)
        )
        before = cycle.memory
    return frames


class Turns:
    """The turns of a search, of which about `most` nodes are recorded.

    A frame is about one `node`. The nodes from `since` up to `made` exist by then. A depth-first
    search has one more frame each time that it backs up, at the node that it comes back to.
    """

    def __init__(
        self, search: SearchTree, most: int, strategy: str, cycles: Sequence[AnyCycle]
    ) -> None:
        search = search.limited(most)
        self.nodes, self.drawn = tuple(search), search.drawing().nodes
        # The variable that the note names does not raise the page's own limit.
        self.note = search.note.partition(" To record more")[0]
        self._most, self._strategy, self._cycles = most, strategy, cycles
        self._text = cache(shown)
        self._children: list[list[SearchNode]] = [[] for _ in self.nodes]
        self._depths: list[int] = []
        alike: dict[tuple[Term, ...], list[SearchNode]] = {}
        for node in self.nodes:
            self._depths.append(0 if node.parent is None else self._depths[node.parent] + 1)
            alike.setdefault(node.state, []).append(node)
            if node.parent is not None:
                self._children[node.parent].append(node)
        self._taken = list(self._recorded_turns())
        self._is_by_cost = all(one.cost <= other.cost for one, other in pairwise(self._taken))
        self.seen_from = {
            node.id: self._dropped_at(node, group)
            for group in alike.values()
            for node in group
            if node.outcome == "seen"
        }
        """The turn from which each node that the search dropped is known to be a repeat."""

    def _dropped_at(self, node: SearchNode, alike: Sequence[SearchNode]) -> int:
        """A node may wait on the frontier until its state is taken, or reached more cheaply."""
        made_at = self._made_at(node)
        if self._strategy == "ids":
            return made_at
        if self._strategy in _DEPTH_FIRST:
            return max(made_at, min((x.order for x in alike if x.order is not None), default=0))
        by_cost = self._strategy in ("ucs", "astar", "shortest")
        better = (
            x
            for x in alike
            if (by_cost and x.cost < node.cost)
            or (x.id < node.id and (not by_cost or x.cost == node.cost))
        )
        return max(made_at, self._made_at(next(better, node)))

    def _made_at(self, node: SearchNode) -> int:
        return 0 if node.parent is None else self.nodes[node.parent].order or 0

    def _recorded_turns(self) -> Iterator[SearchNode]:
        """Past the limit only the plan's nodes are made, without their rivals."""
        taken = sorted((x for x in self.nodes if x.order is not None), key=lambda x: x.order or 0)
        for turn, node in enumerate(taken):
            children = self._children[node.id]
            if node.order != turn or (children and children[0].id >= self._most):
                return
            yield node

    def frames(self) -> list[Document]:
        frames: list[Document] = []
        since = made = 0
        goal = next((node for node in self.nodes if node.outcome == "goal"), None)
        for turn, node in enumerate(self._taken):
            following = next(iter(self._taken[turn + 1 : turn + 2]), None)
            if self._strategy == "ids" and node.parent is None and self._is_start(node):
                since = node.id
            made = max(made, node.id + 1, *(child.id + 1 for child in self._children[node.id]))
            moment: Document = {"cycle": turn, "since": since, "made": made}
            frames.append(self._frame(node, turn, following) | moment)
            back = None if following is None else following.parent
            if self._strategy in _DEPTH_FIRST and back is not None and back != node.id:
                again = self._frame(self.nodes[back], turn, following)
                frames.append(again | moment | {"is_back": True})
        if goal is not None and (not frames or frames[-1]["node"] != goal.id):
            moment = {"cycle": goal.order, "since": since, "made": len(self.nodes)}
            frames.append(self._frame(goal, len(self.nodes), None) | moment)
        return frames

    def _frame(self, node: SearchNode, turn: int, following: SearchNode | None) -> Document:
        children = [] if node.outcome == "goal" else self._children[node.id]
        winner = following if following and following.parent == node.id else None
        matches = [
            {"label": label, "wins": child is winner, "note": self._fate(child, turn)}
            for label, child in zip(self._labels(children), children, strict=True)
        ]
        before = () if node.parent is None else self.nodes[node.parent].state
        return (
            {"node": node.id, "fired": winner and winner.rule, "halts": node.outcome == "goal"}
            | {"conflict_set": list(dict.fromkeys(child.rule for child in children))}
            | {"reason": shown(self._reason(node, turn, following))}
            | _matches(matches)
            | _memory(node.state, before, self._text)
        )

    def _labels(self, children: Sequence[SearchNode]) -> list[str]:
        rules_tell = len({child.rule for child in children}) == len(children)
        return [shown(child.rule if rules_tell else child.step) for child in children]

    def _fate(self, child: SearchNode, turn: int) -> str:
        """What is known of a match at this turn."""
        if child.order is not None and child.order <= turn:
            return "tried"
        if self.seen_from.get(child.id, turn + 1) <= turn:
            return "seen"
        return self.drawn[child.id].remark.replace("at the depth limit", "")

    def _reason(self, node: SearchNode, turn: int, following: SearchNode | None) -> str:
        """Why the search goes on as it does from here."""
        if node.outcome == "goal":
            return "the goal is reached"
        if following and following.parent == node.id:
            if self._strategy in _DEPTH_FIRST:
                return self._why_first(node, turn, following)
            return self._why_next(following)
        state = ""
        if node.outcome == "dead end":
            why = "each match leads to a state seen before"
            state = f"dead end: {why if self._children[node.id] else 'no rule matches'}"
        elif node.outcome == "open" and self._strategy == "ids":
            state = "at the depth limit"
        if following is None:
            then = "nothing is left to try" if self._is_exhausted() else "the record ends here"
        elif self._strategy not in _DEPTH_FIRST:
            then = f"next is {self._name(following.id)}: {self._why_next(following)}"
        elif following.parent is not None:
            then = f"back up to {self._name(following.parent)}"
        elif self._strategy == "ids" and self._is_start(following):
            then = "start again, one level deeper"
        else:
            then = f"start again from {self._name(following.id)}"
        return "; ".join(filter(None, [state, then]))

    def _why_first(self, node: SearchNode, turn: int, winner: SearchNode) -> str:
        if self._strategy != "ids" and self.drawn[winner.id].marked:
            return self._cycles[self._depths[node.id]].reason or ""
        children = self._children[node.id]
        if children[0] is winner:
            return ONLY_MATCH if len(children) == 1 else FIRST_MATCH
        fates = {self._fate(child, turn) for child in children if child.id < winner.id}
        ways = ["is not tried yet"] * ("tried" in fates) + ["leads somewhere new"] * (
            fates != {"tried"}
        )
        return f"{FIRST_MATCH} that {' and '.join(ways)}"

    def _why_next(self, node: SearchNode) -> str:
        """Why a search with a frontier takes this node from it."""
        strategy = self._strategy
        if node.estimate is not None and strategy == "astar":
            return f"least cost so far plus estimate, {self.drawn[node.id].remark}"
        if node.estimate is not None and strategy == "best":
            return f"least estimate, {node.estimate}"
        if strategy in ("bfs", "best"):
            return f"longest on the frontier, at depth {self._depths[node.id]}"
        if strategy in ("ucs", "astar") or (strategy == "shortest" and self._is_by_cost):
            return f"least cost so far, {node.cost}"
        return "best by the planner's own estimate"

    def _is_start(self, node: SearchNode) -> bool:
        return node.state == self.nodes[0].state

    def _is_exhausted(self) -> bool:
        return not self.note and all(node.outcome != "open" for node in self.nodes)

    def _name(self, node: int) -> str:
        text = " ".join(self.drawn[node].lines)
        is_brief = len(self.drawn[node].lines) == 1 and text[0] not in "+-"
        return text if is_brief else f"node {self.nodes[node].order}"


def _matches(matches: list[Document]) -> Document:
    kept = [each for at, each in enumerate(matches) if at < _MOST_MATCHES or each["wins"]]
    return {"matches": kept, "more_matches": len(matches) - len(kept)}


def _memory(facts: Sequence[Term], before: Sequence[Term], text: Callable[[Term], str]) -> Document:
    """Working memory, with the facts that are `new` apart. Of many facts, the rarer kinds show."""
    kept = facts
    if len(facts) > _MOST_FACTS:
        counts = Counter(fact.functor for fact in facts)
        kept = sorted(facts, key=lambda fact: counts[fact.functor])[:_MOST_FACTS]
    new = set(kept).difference(before)
    return {
        "new": [text(fact) for fact in kept if fact in new],
        "memory": [text(fact) for fact in kept if fact not in new],
        "more_facts": len(facts) - len(kept),
    }
