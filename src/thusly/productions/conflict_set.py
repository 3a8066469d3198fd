"""The conflict set, built for a trace or an explanation. A run itself never needs it."""

from __future__ import annotations

import math
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import Any

from thusly.core.errors import Error, LimitError
from thusly.productions.compiled_rules import CompiledProduction, Instantiation, every_match
from thusly.productions.reasons import Candidate
from thusly.productions.search_state import SearchState
from thusly.productions.seeds import Seed


class ConflictSet:
    """The matches of some seeds, up to `most` of each rule and the best first."""

    def __init__(self, state: SearchState, newest: bool, most: int) -> None:
        self._state, self._newest, self._most = state, newest, most
        self._counts: Counter[CompiledProduction] = Counter()
        self.found: dict[Instantiation, Candidate] = {}

    def add(self, seed: Seed) -> bool:
        """Take in the seed's matches. False if it is known to have none."""
        trigger, row, time = seed
        rule, room = trigger.rule, self._most - self._counts[trigger.rule]
        matches = every_match(self._state.search(trigger, self._newest, row, time))
        own: list[Candidate] = []
        try:
            # Where priorities vary, the best may come last.
            for rank, match in islice(matches, None if room and rule.priority is None else room):
                own.append(Candidate(rule, match, _priority(rule, match), time, rank))
            is_spent = room > 0 and not own
        except LimitError:
            raise
        except Error:
            is_spent = False
        own.sort(key=lambda each: math.inf if each.priority is None else -each.priority)
        for each in own[:room]:
            self._counts[rule] += each.match not in self.found
            if each.match not in self.found or self.found[each.match].time < time:
                self.found[each.match] = each
        return not is_spent


def _priority(rule: CompiledProduction, match: Instantiation) -> Any:
    with suppress(Error):
        return -rule.negated_priority(match)
    return None
