"""The most probable world."""

from __future__ import annotations

from dataclasses import dataclass
from math import exp
from typing import Any

from thusly.core.source import printable
from thusly.results.markup import html_table


@dataclass(frozen=True, slots=True)
class Likeliest:
    """The most probable world given the evidence. `world` lists the chances' heads that hold in it.

    `log_probability` is there for a world so large that its probability is 0.0 as a float.
    """

    world: list[str]
    log_probability: float

    @property
    def probability(self) -> float:
        return exp(self.log_probability)

    def to_json(self) -> dict[str, Any]:
        return {"status": "complete", "probability": self.probability, "world": list(self.world)}

    def __str__(self) -> str:
        return printable("\n  ".join([self._caption(), *(self.world or ["no chance holds"])]))

    def _repr_html_(self) -> str:
        return html_table(("Holds",), [(head,) for head in self.world], self._caption())

    def _caption(self) -> str:
        chance = f"{self.probability:.8g}" if self.probability else f"e^{self.log_probability:.1f}"
        return f"The likeliest world has probability {chance}:"
