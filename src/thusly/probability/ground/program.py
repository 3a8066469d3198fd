"""The ground program: rules without variables, over independent choices."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from thusly.core.source import Span

TRUE = 1
"""A literal is a node's number, or its negative for the node's negation. Node 1 always holds."""
FALSE = -TRUE


class Choice(NamedTuple):
    """A variable that takes exactly one value, independently of all others.

    Value `i` has the chance `weights[i]`, and makes node `first + i` hold. A value past `named`
    is the case that no head is chosen, and has no node.
    """

    weights: tuple[float, ...]
    first: int
    named: int


class Observation(NamedTuple):
    """Evidence that `literal` holds. `describe` gives its text and its place, if it has one."""

    literal: int
    describe: Callable[[], tuple[str, Span | None]]


@dataclass(slots=True)
class GroundProgram:
    """An atom holds in a world when it is in the least model of `rules` there."""

    name: Callable[[int], str | None] = lambda node: None
    """The goal that a node stands for, if there is one."""
    size: int = TRUE
    choices: list[Choice] = field(default_factory=list)
    rules: dict[int, dict[tuple[int, ...], Span | None]] = field(default_factory=dict)
    """For each atom its bodies, each a conjunction of literals, and where they were written."""
    observations: list[Observation] = field(default_factory=list)
    queries: dict[str, int] = field(default_factory=dict)
    optional: set[str] = field(default_factory=set)
    """The answers to goals with variables, which are dropped if nothing derives them."""

    def add_atom(self) -> int:
        self.size += 1
        self.rules[self.size] = {}
        return self.size

    def add_choice(self, weights: tuple[float, ...], named: int) -> int:
        """The node of the new choice's first value."""
        first = self.size + 1
        self.choices.append(Choice(weights, first, named))
        self.size += named
        return first

    def chances(self) -> dict[int, float]:
        """The chance of each node of a choice."""
        return {
            first + i: weights[i] for weights, first, named in self.choices for i in range(named)
        }

    def __str__(self) -> str:
        """What the evidence and the queries need, as a program with the same odds."""
        roots = [*(seen.literal for seen in self.observations), *self.queries.values()]
        needed = set(map(abs, roots))
        waiting = list(needed)
        while waiting:
            new = {abs(n) for body in self.rules.get(waiting.pop(), ()) for n in body} - needed
            needed |= new
            waiting += new

        def spell(literal: int) -> str:
            node = abs(literal)
            if node == TRUE:
                return "true" if literal > 0 else "fail"
            # The number tells apart the nodes of one goal, such as those of two of its calls.
            name = f"{'a' if node in self.rules else 'c'}{node}"
            goal = self.name(node)
            name += f"({goal})" if goal else ""
            return name if literal > 0 else f"\\+{name}"

        lines = [
            "; ".join(f"{weights[i]:.12g}::{spell(first + i)}" for i in range(named)) + "."
            for weights, first, named in self.choices
            if not needed.isdisjoint(range(first, first + named))
        ]
        for atom in sorted(needed & self.rules.keys()):
            for body in self.rules[atom] or [(FALSE,)]:
                lines.append(f"{spell(atom)} :- {', '.join(map(spell, body or (TRUE,)))}.")
        lines += [
            f"evidence({spell(seen.literal)}).  % {seen.describe()[0]}"
            for seen in self.observations
        ]
        lines += [f"query({spell(literal)}).  % {goal}" for goal, literal in self.queries.items()]
        return "\n".join(lines)
