"""The agenda: conflict resolution and refraction, by lazy matching.

As in LEAPS (Miranker, Brant, Lofaso and Gadbois, 1990), the conflict set is never built. Each
change that can make a match true leaves a seed: a trigger, the row, and the time. The seeds are a
heap, each under the rank of its best match so far, so only the one on top ever has to search.

Refraction: a match may fire if the search from some seed finds it, and it has not fired since that
seed's time.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from copy import copy
from heapq import heapify, heappop, heappush, heapreplace
from itertools import count, islice, starmap
from typing import TYPE_CHECKING, Any, TypeAlias

from thusly.compiler.ranked_scans import PartialJoins
from thusly.compiler.runtime import Relations
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key
from thusly.productions.code import ProductionCode
from thusly.productions.compiled_rules import CompiledProduction, Instantiation, RankedJoin, Trigger
from thusly.productions.discrimination import MANY_RULES
from thusly.productions.progress import Pending
from thusly.productions.reasons import Candidate
from thusly.productions.seeds import Seed, as_pending, seeds_of
from thusly.store import Index, Store
from thusly.syntax.run_strategies import DEFAULT_STRATEGY, RunStrategy

if TYPE_CHECKING:
    from random import Random

AgendaEntry: TypeAlias = tuple[
    Any, float, tuple[Any, ...], int, Trigger, Row, int, RankedJoin | None
]
"""The negated priority, the rule's place, the match's rank, a serial, the seed and its search."""
Alarm: TypeAlias = tuple[Callable[[Row], Any], Row, Index]
"""A row trips it if `select(row + constants)` is in the index."""

# Where a match's rank is not its order in a search, all matches are found before any is chosen.
_UNRANKED = -math.inf
_TIDY_AFTER_REMOVALS = 2_000


class _LatestBudget:
    """A search outlasts the call that starts it, and must spend from the one that resumes it."""

    __slots__ = ("budget",)
    budget: Budget

    def __getattr__(self, name: str) -> Any:
        return getattr(self.budget, name)

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self if name == "budget" else self.budget, name, value)


class Agenda:
    """The instantiations that have yet to fire, held as the searches that would find them.

    `fired` has the time at which each last fired, for as long as a seed could find it.
    """

    def __init__(self, code: ProductionCode, store: Store) -> None:
        self._code = code
        self._store = store
        self.relations: Relations = store.relations
        self.fired: dict[Instantiation, int] = {}
        self._heap: list[AgendaEntry] = []
        self._serials = count()
        self.strategy = DEFAULT_STRATEGY
        self._is_ranked = False
        self._places = code.ranking(self.strategy).places
        self._random: Random | None = None
        self._random_clocks: dict[Any, float] = {}
        # Rules whose first search has yet to start, and so will see any change.
        self._unstarted: set[CompiledProduction] = set()
        # The seeds that are not yet ranked. None stands for those of a first run.
        self._inherited: list[Seed] | None = None
        self._joins = PartialJoins()
        self._budget = _LatestBudget()
        self._removals_to_tidying = self._crowded_at = _TIDY_AFTER_REMOVALS

    @property
    def has_begun(self) -> bool:
        return self._inherited is not None

    def pending(self) -> list[Pending] | None:
        """The seeds as plain data, or None before the first run."""
        if self._inherited is None:
            return None
        return list(dict.fromkeys(starmap(as_pending, self._seeds())))

    def resume(self, pending: Iterable[Pending] | None, fired: dict[Instantiation, int]) -> None:
        """Hold these seeds and firings in place of its own. `begin` or `rank_again` ranks them."""
        rules, seeds = self._code.productions, None
        if pending is not None:
            seeds = [seed for each in pending for seed in seeds_of(rules[each.rule - 1], each)]
        self._heap, self._inherited, self.fired = [], seeds, fired
        self._is_ranked, self._unstarted, self._joins = False, set(), PartialJoins()

    def begin(self, strategy: RunStrategy, seed: int | None, budget: Budget) -> bool:
        """Get ready for a run, and say whether it is a first one that takes the rules in turn."""
        self._budget.budget = budget
        if self._inherited is None and strategy.takes_rules_in_turn:
            ranking = self._code.ranking(strategy)
            self.strategy, self._random, self._serials = strategy, None, count()
            self._places = ranking.places
            if ranking.openings is None:
                ranking.openings = sorted(self._entry(*each) for each in self._seeds())
            self._serials = count(len(ranking.openings) + 1)
            self._unstarted = set(self._code.productions)
            self._heap, self._inherited, self._is_ranked = ranking.openings.copy(), [], True
            return True
        if strategy is not self.strategy or strategy.by_chance or not self._is_ranked:
            self._random = None
            if strategy.by_chance:
                from random import Random

                self._random = Random(seed)
            self.rank_again(strategy)
        return False

    def abandon_searches(self) -> None:
        """An exception ends a search as if it had no more matches, so all must start again."""
        self._is_ranked = False

    def forget_relations(self) -> None:
        """Start again whatever may be holding a relation's rows."""
        self._joins = PartialJoins()
        if self._heap:
            self.abandon_searches()

    def changed(self, key: Key, row: Row, added: bool, time: int) -> None:
        self._joins.note(key, row, added)
        if added:
            switch = self._code.on_addition.get(key)
        else:
            switch = self._code.on_removal.get(key)
            self._removals_to_tidying -= 1
        if switch is None:
            return
        relations = self._store.relations
        for trigger in switch.always if switch.is_simple else switch.woken_by(row, relations):
            if trigger.rule in self._unstarted:
                continue
            # A told fact that is missing now will leave a seed of its own when it comes.
            for needed, columns, select, constants in trigger.gates:
                if not columns:
                    if constants not in relations[needed].rows:
                        break
                elif select(row + constants) not in relations[needed].index(columns):
                    break
            else:
                heappush(self._heap, self._entry(trigger, row, time))

    def winner(
        self, batchable: Container[CompiledProduction]
    ) -> Instantiation | CompiledProduction | None:
        """The match to fire next. It stays on the agenda until it is entered in `fired`.

        If all the matches of a batchable rule are next, that rule, which stays until `batched`.
        """
        if self._removals_to_tidying < 0:
            self._tidy()
        heap = self._heap
        while heap:
            priority, place, rank, serial, trigger, row, time, started = heap[0]
            if not time and (rule := trigger.rule) in self._unstarted:
                # Among many rules most have nothing to match, and are not worth compiling.
                if len(self._places) > MANY_RULES and rule.lacks_a_fact(self._store.relations):
                    self.batched(rule)
                    continue
                if rule in batchable:
                    return rule
            if priority is _UNRANKED:
                self._rank_each()
                continue
            search = started or self._start(trigger, row, time)
            found = next(search, None)
            if found is None:
                heappop(heap)
                continue
            if found[0] != rank or started is None:
                entry = priority, place, found[0], serial, trigger, row, time, search
                heapreplace(heap, entry)
                if heap[0] is not entry:
                    continue
            if self._random is not None:
                self._random_clocks[priority] = place
            return found[1]
        self.fired.clear()
        return None

    def unrivalled(self) -> RankedJoin | None:
        """The winner's search, if all its matches come ahead of those of any other seed."""
        top, *next_best = self._heap[:3]
        return None if any(each[:2] == top[:2] for each in next_best) else top[7]

    def alarms(self, key: Key) -> list[Alarm] | None:
        """While only this relation changes, a new row of it leaves no seed unless it trips one.

        None if any row may leave one.
        """
        switch, relations = self._code.on_addition.get(key), self._store.relations
        if switch is None:
            return []
        if not switch.is_simple:
            return None
        alarms = []
        for trigger in switch.always:
            if trigger.rule in self._unstarted:
                continue
            for needed, columns, select, constants in trigger.gates:
                if columns:
                    alarms.append((select, constants, relations[needed].index(columns)))
                    break
                if needed != key and constants not in relations[needed].rows:
                    break
            else:
                return None
        return alarms

    def start(self, rule: CompiledProduction) -> None:
        """Search for the rule's matches one at a time after all."""
        self._unstarted.discard(rule)

    def batched(self, rule: CompiledProduction) -> None:
        self._unstarted.discard(rule)
        if self._heap and self._heap[0][4] is rule.everything:
            heappop(self._heap)

    def conflict_set(self, most: int) -> list[Candidate]:
        """The matches that could fire now, up to `most` of each rule and the best first.

        Looking changes neither the winner, nor any error, nor the steps that are left.
        """
        budget, joins = copy(self._budget.budget), PartialJoins()
        budget.max_steps = budget.progress = None
        found: dict[Instantiation, Candidate] = {}
        counts: Counter[CompiledProduction] = Counter()
        entries = []
        for entry in sorted(self._heap):
            trigger, row, time = entry[4:7]
            rule, is_spent = trigger.rule, counts[trigger.rule] < most
            state = self.relations, None, budget, self.fired, joins
            search = trigger.search(self.strategy.by_recency)(
                *state, row, time, time or self._store.version
            )
            try:
                for rank, match in islice(_all(search), most - counts[rule]):
                    is_spent = False
                    counts[rule] += match not in found
                    if match not in found or found[match].time < time:
                        found[match] = Candidate(rule, match, _priority(rule, match), time, rank)
            except LimitError:
                raise
            except Error:
                is_spent = False
            # A seed without matches would be searched again in every cycle.
            if not is_spent or rule in self._unstarted:
                entries.append(entry)
        self._heap = entries
        return list(found.values())

    def waiting(self, rule: CompiledProduction, budget: Budget) -> Iterator[Instantiation]:
        """The rule's matches that have yet to fire."""
        for trigger, row, time in self._seeds():
            if trigger.rule is rule:
                state = self.relations, None, budget, self.fired, PartialJoins()
                search = trigger.search(False)(*state, row, time, time or self._store.version)
                yield from (match for _, match in _all(search))

    def drop_dead_seeds(self) -> None:
        """Between runs nothing searches, but facts that come and go must leave nothing behind."""
        if self._removals_to_tidying < 0 and len(self._heap) > self._crowded_at:
            self._keep([entry for entry in self._heap if not self._is_dead(*entry[4:7])])

    def _entry(self, trigger: Trigger, row: Row, time: int) -> AgendaEntry:
        rule = trigger.rule
        if rule.priority is None or self._random is not None:
            return _UNRANKED, 0, (), next(self._serials), trigger, row, time, None
        place = self._places[rule.number]
        if self.strategy.by_recency:
            place -= time * len(self._places)
        return -rule.priority, place, (), next(self._serials), trigger, row, time, None

    def _start(self, trigger: Trigger, row: Row, time: int) -> RankedJoin:
        if not time and trigger is trigger.rule.everything:
            self._unstarted.discard(trigger.rule)
        return self._search(trigger, row, time)

    def _search(self, trigger: Trigger, row: Row, time: int) -> RankedJoin:
        limit = time or self._store.version
        return trigger.search(self.strategy.by_recency)(
            self.relations, None, self._budget, self.fired, self._joins, row, time, limit
        )

    def _rank_each(self) -> None:
        """Replace the unranked seeds, which are at the top, with one for each of their matches."""
        heap, places = self._heap, [0]
        found: dict[Instantiation, tuple[tuple[Any, ...], int]] = {}
        for at in places:
            children = range(2 * at + 1, min(2 * at + 3, len(heap)))
            places += [child for child in children if heap[child][0] is _UNRANKED]
            trigger, row, time = heap[at][4:7]
            for rank, match in _all(self._start(trigger, row, time)):
                if match not in found or found[match][1] < time:
                    found[match] = rank, time
        matches = list(found)
        if self._random is not None:
            # In an order of their own, so that a seed repeats a run however they were found.
            matches.sort(key=lambda match: (match[0], found[match][0]))
        for match in matches:
            rule, (rank, time) = self._code.rule_of(match), found[match]
            priority = rule.priority
            if priority is None:
                priority = rule.priority_of(None, None, None, match)
            priority = _negated(priority, rule)
            place: float = self._places[rule.number]
            if self._random is not None:
                # Waiting times that have no memory make every match as likely, however old.
                place = self._random_clocks.get(priority, 0.0) + self._random.expovariate(1.0)
            elif self.strategy.by_recency:
                place -= time * len(self._places)
            heappush(
                heap, (priority, place, rank, next(self._serials), rule.recheck, match, time, None)
            )
        for _ in places:
            heappop(heap)

    def _seeds(self) -> list[Seed]:
        if self._inherited is None:
            return [(rule.everything, (), 0) for rule in self._code.productions]
        return [*self._inherited, *(entry[4:7] for entry in sorted(self._heap, key=_serial))]

    def rank_again(self, strategy: RunStrategy) -> None:
        """Put every seed in its place under the strategy, with its search yet to start."""
        self._is_ranked, self.strategy = False, strategy
        self._places = self._code.ranking(strategy).places
        self._random_clocks = {}
        self._joins = PartialJoins()
        seeds = self._seeds()
        # A search that starts again skips what has fired, so it does not stand in for new seeds.
        self._unstarted = set()
        if self.strategy.by_recency:
            rules = {trigger.rule for trigger, _, _ in seeds if trigger is trigger.rule.everything}
            replaced = {rule.everything for rule in rules if rule.aged_facts}
            seeds = [each for each in seeds if each[0] not in replaced]
            seeds += self._seeds_of_past_changes(rules)
        entries = [self._entry(*each) for each in seeds]
        heapify(entries)
        self._heap, self._inherited, self._is_ranked = entries, [], True

    def _seeds_of_past_changes(self, rules: set[CompiledProduction]) -> Iterator[Seed]:
        """`recent` needs to know which change made each match true, so one search will not do."""
        code, derived, told = self._code, self._code.watched.definitions, self._store.relations
        for key, switch in code.on_addition.items() if rules else ():
            for row, age in () if key in derived else told[key].rows.items():
                yield from ((t, row, age) for t in switch.woken_by(row, told) if t.rule in rules)
        for key, row, _, time in self._store.removals if rules else ():
            if key in code.on_removal and key not in derived:
                woken = code.on_removal[key].woken_by(row, told)
                yield from ((t, row, time) for t in woken if t.rule in rules)

    def _is_dead(self, trigger: Trigger, row: Row, time: int) -> bool:
        seed = trigger.sought.seed
        if seed is None or not trigger.adds:
            return False
        rows = self.relations[seed.key].rows
        return (
            row not in rows if seed.key in self._code.watched.definitions else rows.get(row) != time
        )

    def _may_match(self, trigger: Trigger, row: Row, time: int) -> bool:
        try:
            return next(self._search(trigger, row, time), None) is not None
        except LimitError:
            raise
        except Error:
            return True

    def _is_of_use(self, trigger: Trigger, row: Row, time: int) -> bool:
        if trigger.adds:
            return not self._is_dead(trigger, row, time)
        return trigger is trigger.rule.everything or self._may_match(trigger, row, time)

    def _tidy(self) -> None:
        """Forget the seeds and firings that removals have made pointless, or a long run leaks."""
        self._keep([entry for entry in self._heap if self._is_of_use(*entry[4:7])])
        earliest: dict[int, int] = {}
        for entry in self._heap:
            number = entry[4].rule.number
            earliest[number] = min(earliest.get(number, entry[6]), entry[6])
        later = self._store.version + 1
        for match, time in list(self.fired.items()):
            recheck = self._code.rule_of(match).recheck
            if time < earliest.get(match[0], later) or not self._may_match(recheck, match, later):
                del self.fired[match]
        self._removals_to_tidying = _TIDY_AFTER_REMOVALS + len(self._heap) + len(self.fired)

    def _keep(self, entries: list[AgendaEntry]) -> None:
        heapify(entries)
        self._heap = entries
        self._crowded_at = _TIDY_AFTER_REMOVALS + 2 * len(entries)


def _all(search: RankedJoin) -> Iterator[tuple[tuple[Any, ...], Instantiation]]:
    try:
        found = next(search)
        while True:
            yield found
            found = search.send(True)
    except StopIteration:
        return


def _priority(rule: CompiledProduction, match: Instantiation) -> Any:
    if rule.priority is None:
        with suppress(Error):
            return rule.priority_of(None, None, None, match)
    return rule.priority


def _negated(priority: Any, rule: CompiledProduction) -> Any:
    try:
        if math.isfinite(priority):
            return -priority
    except OverflowError:
        return -priority
    except TypeError:
        pass
    raise Error(f"a priority must be a finite number, not {priority}", rule.production.span)


def _serial(entry: AgendaEntry) -> int:
    return entry[3]
