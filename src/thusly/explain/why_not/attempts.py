"""The attempts of several rules to give one goal, put together as one failure."""

from __future__ import annotations

from collections.abc import Sequence

from thusly.explain.nodes import ProofNode
from thusly.explain.phrasing import counted
from thusly.explain.why_not.ranking import Distance

Attempt = tuple[Distance, ProofNode]
"""How far a rule was from giving a goal, and the story of it."""


def settle(
    node: ProofNode, attempts: list[Attempt], noun: str, others: Sequence[ProofNode] = ()
) -> None:
    """Rest a failure on the attempts to give its goal, nearest first."""
    parts = [attempt for _, attempt in sorted(attempts, key=lambda pair: pair[0])]
    if len(parts) == 1 and not others:
        node.become(parts[0])
        return
    node.parts = [*others, *parts]
    if parts and not others:
        node.kind, node.note = "rules", f"{counted(len(parts), noun)} could give it"
