"""The `random` strategy: each match waits for an exponential time, and the first to finish fires.

Such times have no memory, so every match is as likely, however old. For the same reason a seed with
many matches need not time each. It draws from N candidates at N times the rate, and passes over
those that are no match, which is the thinning of a Poisson process (Lewis and Shedler, 1979).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, takewhile
from random import Random
from typing import Any

from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.productions.compiled_rules import (
    CompiledProduction,
    Instantiation,
    RankedJoin,
    every_match,
)
from thusly.productions.restart_plans import CorePlan
from thusly.productions.restarts import Context, code_of, context_for
from thusly.productions.search_state import SearchState
from thusly.productions.seeds import Seed
from thusly.productions.shortlists import end_of_level

WORTH_SAMPLING = 256
"""Where no fact offers more rows, each match has a time of its own."""
FIRST_TRIES = 16
_MOST_SAMPLERS = 8


class Lottery:
    """The draws of one run. `clocks` has, for each negated priority, when its last winner did."""

    def __init__(self, seed: int | None) -> None:
        self.random = Random(seed)
        self.clocks: dict[Any, float] = {}
        self._samplers: dict[CompiledProduction, list[_Sampler]] = defaultdict(list)

    def begin_again(self) -> None:
        self.clocks, self._samplers = {}, defaultdict(list)

    def finishing_time(
        self, rule: CompiledProduction, match: Instantiation, priority: Any
    ) -> float:
        """Give one match a time of its own."""
        for sampler in self._samplers.get(rule, ()):
            sampler.timed_elsewhere.add(match)
        return self.clocks.get(priority, 0.0) + self.random.expovariate(1.0)

    def sample(self, seed: Seed, state: SearchState) -> RankedJoin | None:
        """The seed's matches as they finish, each with its time for a rank, if it has many."""
        trigger, row, time = seed
        try:
            context = context_for(code_of(trigger, False).first, state, row, time, time)
            if (
                not context
                or context.size <= WORTH_SAMPLING
                or not (core := context.plan.whole_core)
            ):
                return None
            others = self._samplers[trigger.rule]
            others[:] = [each for each in others if each.is_open()]
            if len(others) >= _MOST_SAMPLERS:
                return None
            if context.kept_matches(core).shortlists(context.known[1:]) is None:
                return None
        except LimitError:
            raise
        except Error:
            return None
        sampler = _Sampler(self, trigger.rule, context, core)
        for each in others:
            each.successors.append(sampler)
        others.append(sampler)
        return sampler.search()


class _Sampler:
    """Draws from one seed's matches, a priority at a time.

    A match that two seeds find must have just one chance. It is left to the later of them.
    """

    def __init__(
        self, lottery: Lottery, rule: CompiledProduction, context: Context, core: CorePlan
    ) -> None:
        self._lottery, self._rule, self._context, self._core = lottery, rule, context, core
        self._kept = context.kept_matches(core)
        self._places = [rule.variables.index(each) + 1 for each in core.code.variables]
        self._clock = 0.0
        self._is_spent = False
        self.timed_elsewhere: set[Instantiation] = set()
        self.successors: list[_Sampler] = []

    def is_open(self) -> bool:
        return not self._is_spent and self._context.is_open()

    def search(self) -> RankedJoin:
        context = self._context
        while context.is_open() and (first := next(self._by_priority(), None)) is not None:
            priority = self._rule.negated_priority(first)
            self._clock = self._lottery.clocks.get(priority, 0.0)
            for match in self._finishers(first, priority):
                recheck = context.plan.code.recheck(
                    *context.state, match, context.time, context.limit
                )
                # A later seed may claim it while it waits.
                while next(recheck, None) is not None and self._is_own(match):
                    yield (self._clock,), match
                if not context.is_open():
                    return
        self._is_spent = True

    def _by_priority(self) -> Iterator[Instantiation]:
        matches = every_match(self._context.by_priority(self._rule.negated_priority))
        return (match for _, match in matches if self._is_own(match))

    def _level(self, priority: Any) -> Iterator[Instantiation]:
        negated_priority = self._rule.negated_priority
        return takewhile(lambda each: negated_priority(each) == priority, self._by_priority())

    def _is_own(self, match: Instantiation) -> bool:
        if match in self.timed_elsewhere:
            return False
        self.successors = [each for each in self.successors if each.is_open()]
        return not any(each.finds(match) for each in self.successors)

    def finds(self, match: Instantiation) -> bool:
        return match == self._completed(tuple([match[at] for at in self._places]))

    def _completed(self, cells: Row) -> Instantiation | None:
        context, core = self._context, self._core
        given = context.known + cells[core.skipped :]
        search = core.completion.from_given(*context.state, given, context.time, context.limit)
        return next((match for _, match in search), None)

    def _finishers(self, first: Instantiation, priority: Any) -> Iterator[Instantiation]:
        """The matches of one priority. Draws and a count of them take turns, each ever longer."""
        weight, _ = self._kept.negated_weight(tuple([first[at] for at in self._places]))
        tries = FIRST_TRIES
        while True:
            if (match := self._drawn(weight, tries)) is not None:
                yield match
                continue
            level = list(islice(self._level(priority), tries + 1))
            if len(level) <= tries:
                break
            tries *= 2
        while level:
            self._clock += self._lottery.random.expovariate(len(level))
            at = self._lottery.random.randrange(len(level))
            level[at], level[-1] = level[-1], level[at]
            if self._is_own(match := level.pop()):
                yield match

    def _drawn(self, weight: Any, tries: int) -> Instantiation | None:
        shortlists = self._kept.shortlists(self._context.known[1:]) or {}
        spans = [
            (each, range(each.place_of((weight,)), each.place_of(end_of_level(weight))))
            for each in shortlists.values()
        ]
        size, random = sum(len(span) for _, span in spans), self._lottery.random
        for _ in range(min(tries, size)):
            self._clock += random.expovariate(size)
            place = random.randrange(size)
            for shortlist, span in spans:
                if 0 <= place < len(span):
                    match = self._completed(shortlist[span[place]].cells)
                    if match is not None and self._is_own(match):
                        return match
                place -= len(span)
        return None
