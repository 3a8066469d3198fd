"""The agenda: conflict resolution and refraction, by lazy matching.

As in LEAPS (Miranker, Brant, Lofaso and Gadbois, 1990), the conflict set is never built. Each
change that can make a match true leaves a seed: a trigger, the row, and the time. The seeds are a
heap, each under the rank of its best match so far, so only the one on top ever has to search.

Refraction: a match may fire if the search from some seed finds it, and it has not fired since that
seed's time.
"""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Iterator
from copy import copy
from heapq import heapify, heappop, heappush, heapreplace
from itertools import count, starmap
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Final, TypeAlias

from thusly.compiler.ranked_scans import Wasteful
from thusly.compiler.runtime import Relations
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.terms import Key
from thusly.productions.code import MANY_RULES, ProductionCode
from thusly.productions.compiled_rules import (
    CompiledProduction,
    Instantiation,
    RankedJoin,
    Trigger,
    every_match,
)
from thusly.productions.conflict_set import ConflictSet
from thusly.productions.progress import Pending
from thusly.productions.reasons import Candidate
from thusly.productions.searches import Listed, Searches
from thusly.productions.seeds import (
    AgendaEntry,
    Seed,
    as_pending,
    drawing_order,
    seeds_of,
    seeds_of_past_changes,
)
from thusly.productions.tidying import forget_firings, is_dead, is_of_use
from thusly.store import Store
from thusly.syntax.run_strategies import DEFAULT_STRATEGY, RunStrategy

if TYPE_CHECKING:
    from thusly.productions.crowds import Crowd


_RawEntry: TypeAlias = tuple[Any, float, tuple[Any, ...], int, Trigger, Any, int, Any]
_TRIGGER: Final = 4

# Where a match's rank is not its order in a search, all matches are found before any is chosen.
_UNRANKED = -math.inf
_TIDY_AFTER_REMOVALS = 2_000
ROWS_FOR_A_SEED = 4
"""To move a seed on to its next match costs as much as passing over this many rows."""
MANY_OVERTAKEN = 4
"""Seeds are parked if for long more than this lose their best match at each firing."""


class Agenda:
    """The instantiations that have yet to fire, held as the searches that would find them.

    `fired` has the time at which each last fired, for as long as a seed could find it.
    """

    def __init__(self, code: ProductionCode, store: Store) -> None:
        self._code = code
        self._store = store
        self.fired: dict[Instantiation, int] = {}
        self._searches = Searches(store, self.fired)
        self._heap: list[_RawEntry] = []
        self._serials = count()
        self.strategy = DEFAULT_STRATEGY
        self._is_ranked = False
        self._places = code.ranking(self.strategy).places
        # How many seeds have lost their best match, less those that the firings excuse.
        self._overtaken = 0
        # Rules whose first search has yet to start, and so will see any change.
        self._unstarted: set[CompiledProduction] = set()
        # The seeds that are not yet ranked. None stands for those of a first run.
        self._inherited: list[Seed] | None = None
        self._removals_to_tidying = self._crowded_at = _TIDY_AFTER_REMOVALS

    @property
    def relations(self) -> Relations:
        return self._searches.relations

    @relations.setter
    def relations(self, relations: Relations) -> None:
        self._searches.relations = relations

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
        self._is_ranked, self._unstarted, self._searches.fired = False, set(), fired
        self._searches.forget()

    def begin(self, strategy: RunStrategy, seed: int | None, budget: Budget) -> bool:
        """Get ready for a run, and say whether it is a first one that takes the rules in turn."""
        self._searches.spending.budget = budget
        if self._inherited is None and strategy.takes_rules_in_turn:
            ranking = self._code.ranking(strategy)
            self.strategy, self._serials = strategy, count()
            self._searches.newest, self._searches.lottery = False, None
            self._places = ranking.places
            if ranking.openings is None:
                ranking.openings = sorted(self._entry(*each) for each in self._seeds())
            self._serials = count(len(ranking.openings) + 1)
            self._unstarted = set(self._code.productions)
            self._heap, self._inherited, self._is_ranked = ranking.openings.copy(), [], True
            return True
        if strategy is not self.strategy or strategy.by_chance or not self._is_ranked:
            self._searches.lottery = None
            if strategy.by_chance:
                from thusly.productions.lottery import Lottery

                self._searches.lottery = Lottery(seed)
            self.rank_again(strategy)
        return False

    def abandon_searches(self) -> None:
        """An exception ends a search as if it had no more matches, so all must start again."""
        self._is_ranked = False

    def forget_relations(self) -> None:
        """Start again whatever may be holding a relation's rows."""
        self._searches.forget()
        if self._heap:
            self.abandon_searches()

    def changed(self, key: Key, row: Row, added: bool, time: int) -> None:
        self._searches.joins.note(key, row, added)
        if added:
            net = self._code.on_addition.get(key)
        else:
            net = self._code.on_removal.get(key)
            self._removals_to_tidying -= 1
        if net is None:
            return
        relations = self._store.relations
        for trigger in net.woken_by(row, relations):
            if trigger.rule in self._unstarted:
                continue
            # A told fact that is missing now will leave a seed of its own when it comes.
            for needed, columns, select, constants in trigger.guards:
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
        heap, overtaken = self._heap, 0
        while heap:
            priority, place, rank, serial, trigger, row, time, started = heap[0]
            if not time and (rule := trigger.rule) in self._unstarted:
                # Among many rules most have nothing to match, and are not worth compiling.
                if len(self._places) > MANY_RULES and rule.lacks_a_fact(self._store.relations):
                    self.batched(rule)
                    continue
                if rule in batchable:
                    return rule
                self._unstarted.discard(rule)
            if priority is _UNRANKED:
                self._rank_each()
                continue
            if row is None:
                self._move_crowd_on()
                continue
            search = started or self._searches.start(trigger, row, time)
            try:
                found = next(search, None)
            except Wasteful:
                heapreplace(heap, (priority, place, rank, serial, trigger, row, time, None))
                continue
            if found is None:
                heappop(heap)
                continue
            if found[0] != rank or started is None:
                if trigger is not trigger.rule.recheck:
                    if trigger.rule.priority is None:
                        priority = trigger.rule.negated_priority(found[1])
                    if self._searches.lottery is not None:
                        (place,) = found[0]
                entry = priority, place, found[0], serial, trigger, row, time, search
                heapreplace(heap, entry)
                if heap[0] is not entry:
                    if started and (overtaken := overtaken + 1) > MANY_OVERTAKEN:
                        self._note_overtaken(trigger)
                        heap = self._heap
                    continue
            if self._searches.lottery is not None:
                self._searches.lottery.clocks[priority] = place
            self._overtaken -= MANY_OVERTAKEN
            return found[1]
        self.fired.clear()
        return None

    def start(self, rule: CompiledProduction) -> None:
        """Search for the rule's matches one at a time after all."""
        self._unstarted.discard(rule)

    def batched(self, rule: CompiledProduction) -> None:
        self._unstarted.discard(rule)
        if self._heap and self._heap[0][_TRIGGER] is rule.everything:
            heappop(self._heap)

    def conflict_set(self, most: int) -> list[Candidate]:
        """The matches that could fire now, up to `most` of each rule and the best first.

        Looking changes neither the winner, nor any error, nor the steps that are left.
        """
        budget = copy(self._searches.spending.budget)
        budget.max_steps = budget.progress = None
        matches = ConflictSet(self._searches.apart(budget), self.strategy.by_recency, most)
        entries: list[_RawEntry] = []
        for entry in sorted(self._entries()):
            has_matches = sum(map(matches.add, entry.seeds))
            is_drawing = self._searches.lottery and entry.trigger.sought.seed
            # A seed without matches would be searched again in every cycle, but one that makes
            # draws must stay, or the later draws would differ.
            if has_matches or is_drawing or entry.trigger.rule in self._unstarted:
                entries.append(entry)
        self._heap = entries
        return list(matches.found.values())

    def waiting(self, rule: CompiledProduction, budget: Budget) -> Iterator[Instantiation]:
        """The rule's matches that have yet to fire."""
        for trigger, row, time in self._seeds():
            if trigger.rule is rule:
                search = self._searches.apart(budget).search(trigger, False, row, time)
                yield from (match for _, match in every_match(search))

    def drop_dead_seeds(self) -> None:
        """Between runs nothing searches, but facts that come and go must leave nothing behind."""
        if self._removals_to_tidying < 0 and len(self._heap) > self._crowded_at:
            self._keep([entry for entry in self._entries() if not is_dead(entry, self.relations)])

    def _entries(self) -> Iterator[AgendaEntry]:
        return map(AgendaEntry._make, self._heap)

    def _entry(self, trigger: Trigger, row: Row, time: int) -> _RawEntry:
        rule = trigger.rule
        if rule.priority is None or self._searches.lottery is not None:
            return _UNRANKED, 0, (), next(self._serials), trigger, row, time, None
        place = self._places[rule.number]
        if self.strategy.by_recency:
            place -= time * len(self._places)
        return -rule.priority, place, (), next(self._serials), trigger, row, time, None

    def _place(self, rule: CompiledProduction, time: int) -> float:
        return self._places[rule.number] - self.strategy.by_recency * time * len(self._places)

    def _rank_each(self) -> None:
        """Replace the unranked seeds, which are at the top, with one for each of their matches.

        A seed whose search can go by priority, or by chance, stays one seed.
        """
        heap, places = self._heap, [0]
        found: Listed = {}
        ranked: list[_RawEntry] = []
        for at in places:
            children = range(2 * at + 1, min(2 * at + 3, len(heap)))
            places += [child for child in children if heap[child][0] is _UNRANKED]
        seeds = [heap[at][_TRIGGER:-1] for at in places]
        if self._searches.lottery is not None:
            seeds.sort(key=drawing_order)
        for seed in seeds:
            if seed[0] is seed[0].rule.everything:
                self._unstarted.discard(seed[0].rule)
            search = self._searches.list_matches(seed, found)
            if search is not None and (best := next(search, None)) is not None:
                ranked.append(self._ranked(*best, seed, search))
        matches = list(found)
        if self._searches.lottery is not None:
            # In an order of their own, so that a seed repeats a run however they were found.
            matches.sort(key=lambda match: (match[0], found[match][0]))
        for match in matches:
            rank, time = found[match]
            ranked.append(
                self._ranked(rank, match, (self._code.rule_of(match).recheck, match, time))
            )
        for entry in ranked:
            heappush(heap, entry)
        for _ in places:
            heappop(heap)

    def _ranked(
        self,
        rank: tuple[Any, ...],
        match: Instantiation,
        seed: Seed,
        search: RankedJoin | None = None,
    ) -> _RawEntry:
        trigger, row, time = seed
        priority = trigger.rule.negated_priority(match)
        if self._searches.lottery is None:
            place = self._place(trigger.rule, time)
        elif search is None:
            place = self._searches.lottery.finishing_time(trigger.rule, match, priority)
        else:
            (place,) = rank
        return priority, place, rank, next(self._serials), trigger, row, time, search

    def _note_overtaken(self, trigger: Trigger) -> None:
        """Park the trigger's seeds once they have cost as much as a search of the whole rule."""
        facts = trigger.rule.aged_facts
        if self._searches.lottery or trigger.sought.seed is None:
            return
        if not (trigger.adds and trigger.sought.seed in facts):
            # Searches through kept matches end sooner, and so fewer of them wait.
            self._searches.joins.begin_spell(trigger.sought)
            return
        rows = len(self._heap) + sum(len(self.relations[fact.key].rows) for fact in facts)
        self._overtaken = max(self._overtaken, -rows) + 1
        if self._overtaken * ROWS_FOR_A_SEED < rows:
            return
        from thusly.productions.crowds import Crowd

        self._overtaken = 0
        parked = [each for each in self._entries() if each.trigger is trigger]
        seeds = [seed for entry in parked for seed in entry.seeds]
        crowd = Crowd(trigger, seeds, self._searches.state(), self.strategy.by_recency)
        entry = min(parked)._replace(row=None, time=min(seed[2] for seed in seeds), search=crowd)
        self._keep([entry, *(each for each in self._heap if each[_TRIGGER] is not trigger)])

    def _move_crowd_on(self) -> None:
        """Put the crowd that is at the top in its place, or else the seeds that are due back."""
        heap, top = self._heap, AgendaEntry._make(self._heap[0])
        crowd: Crowd = top.search
        for seed in (due := crowd.due()):
            heappush(heap, self._entry(*seed))
        if due:
            crowd.release(due)
        elif crowd and crowd.bound:
            priority, age, rank = crowd.bound
            place = self._place(top.trigger.rule, age)
            heapreplace(heap, top._replace(negated_priority=priority, place=place, rank=rank))
        else:
            heappop(heap)

    def _seeds(self) -> list[Seed]:
        if self._inherited is None:
            return [(rule.everything, (), 0) for rule in self._code.productions]
        entries = sorted(self._entries(), key=attrgetter("serial"))
        return [*self._inherited, *(seed for entry in entries for seed in entry.seeds)]

    def rank_again(self, strategy: RunStrategy) -> None:
        """Put every seed in its place under the strategy, with its search yet to start."""
        self._is_ranked, self.strategy = False, strategy
        self._places = self._code.ranking(strategy).places
        if self._searches.lottery is not None:
            self._searches.lottery.begin_again()
        self._searches.newest = strategy.by_recency
        self._searches.forget()
        seeds = self._seeds()
        # A search that starts again skips what has fired, so it does not stand in for new seeds.
        self._unstarted = set()
        if self.strategy.by_recency:
            rules = {trigger.rule for trigger, _, _ in seeds if trigger is trigger.rule.everything}
            replaced = {rule.everything for rule in rules if rule.aged_facts}
            seeds = [each for each in seeds if each[0] not in replaced]
            seeds += seeds_of_past_changes(self._code, self._store, rules) if rules else ()
        entries = [self._entry(*each) for each in seeds]
        heapify(entries)
        self._heap, self._inherited, self._is_ranked = entries, [], True

    def _tidy(self) -> None:
        self._keep([entry for entry in self._entries() if is_of_use(entry, self._searches)])
        forget_firings(self._code, self._entries(), self._searches)
        self._removals_to_tidying = _TIDY_AFTER_REMOVALS + len(self._heap) + len(self.fired)

    def _keep(self, entries: list[_RawEntry]) -> None:
        heapify(entries)
        self._heap = entries
        self._crowded_at = _TIDY_AFTER_REMOVALS + 2 * len(entries)
