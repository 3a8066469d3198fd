"""An unsatisfiable core of impossible evidence: a few observations that cannot all hold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from thusly.core.budget import Budget
from thusly.core.errors import Error
from thusly.probability.compile.circuit import Circuit
from thusly.probability.compile.simplify import simplify
from thusly.probability.compile.unit_propagation import Contradiction, UnitPropagation
from thusly.probability.ground.program import Observation
from thusly.probability.infer.model_counting import count
from thusly.probability.infer.variable_elimination import TooWide

_MOST_NAMED = 12
# Past this many observations tried, the search keeps the set that it has.
_MOST_TRIED = 400_000


class ImpossibleEvidence(Error):
    """The error for evidence of probability 0.

    No world fits the evidence. `observations` clash, even without all the others.
    """

    observations: tuple[str, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return (*super().__reduce__(), {"observations": self.observations})


def impossible(
    circuit: Circuit, observations: Sequence[Observation], evidence: Sequence[int], budget: Budget
) -> ImpossibleEvidence:
    """The error for evidence that is known to hold in no world."""

    def plainly_clash(literals: list[int]) -> bool:
        budget.spend(0)
        try:
            UnitPropagation(circuit, literals)
        except Contradiction:
            return True
        return False

    def clash(literals: list[int]) -> bool:
        try:
            count(simplify(circuit, literals, {}), budget)
        except Contradiction:
            return True
        except TooWide:
            pass
        return False

    first = dict(zip(reversed(evidence), reversed(observations), strict=True))
    suspects = list(dict.fromkeys(evidence))
    if plainly_clash(suspects):
        suspects = _shrink(suspects, plainly_clash)
    if len(suspects) <= 4 * _MOST_NAMED or not plainly_clash(suspects):
        suspects = _shrink(suspects, clash)
    described = [first[literal].describe() for literal in suspects]
    texts = tuple(text for text, _ in described)
    named = ", ".join(f"`{text}`" for text in texts[:_MOST_NAMED])
    if len(texts) > _MOST_NAMED:
        named += f" and {len(texts) - _MOST_NAMED:,} more"
    ending = "holds in no world" if len(texts) == 1 else "cannot all hold"
    error = ImpossibleEvidence(
        f"the evidence is impossible: {named} {ending}",
        next((span for _, span in reversed(described) if span is not None), None),
        "Remove or correct it." if len(texts) == 1 else "Remove or correct one of them.",
    )
    error.observations = texts
    return error


def _shrink(suspects: list[int], clash: Callable[[list[int]], bool]) -> list[int]:
    """Drop halves, then quarters and so on down to single ones, wherever the rest still clashes."""
    tried = 0
    size = len(suspects)
    while size > 1:
        size = (size + 1) // 2
        start = 0
        while start < len(suspects) and tried < _MOST_TRIED:
            rest = suspects[:start] + suspects[start + size :]
            tried += len(rest)
            if clash(rest):
                suspects = rest
            else:
                start += size
    return suspects
