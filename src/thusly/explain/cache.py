"""What explanations have looked up, kept until the facts change so that the next need not."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from thusly.core.cells import Row
from thusly.core.source import Span
from thusly.core.terms import Key
from thusly.explain.removals import Removals
from thusly.store.relation import SCANS_PER_INDEX
from thusly.syntax.model import Rules

if TYPE_CHECKING:
    from thusly.productions.interpreter import Interpreter


class ExplanationCache:
    """The indexes and look-ups that explanations share while the facts stay the same."""

    def __init__(self, rules: Rules, runner: Interpreter | None) -> None:
        self.removals = Removals(runner)
        self.firings = runner.firing_index() if runner else None
        self._rules = rules
        self._passes = 0
        self._places: dict[tuple[Key, Row], Span] | None = None

    def places(self, facts: Collection[tuple[Key, Row]]) -> dict[tuple[Key, Row], Span]:
        """Where each of these facts is first written, if it is in the program."""
        self._passes += 1
        if self._passes <= SCANS_PER_INDEX:
            return self._rules.facts.places(facts)
        if self._places is None:
            self._places = self._rules.facts.places(None)
        return self._places
