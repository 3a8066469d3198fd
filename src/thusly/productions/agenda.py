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
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from copy import copy
from heapq import heapify, heappop, heappush, heapreplace
from itertools import count, islice, starmap
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeAlias

from thusly.compiler.ranked_scans import PartialJoins
from thusly.compiler.runtime import Relations
from thusly.core.budget import Budget
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key
from thusly.productions.code import MANY_RULES, ProductionCode
from thusly.productions.compiled_rules import CompiledProduction, Instantiation, RankedJoin, Trigger
from thusly.productions.progress import Pending
from thusly.productions.reasons import Candidate
from thusly.productions.seeds import Seed, as_pending, seeds_of
from thusly.store import Store
from thusly.syntax.run_strategies import DEFAULT_STRATEGY, RunStrategy

if TYPE_CHECKING:
    from random import Random

    from thusly.productions.restarts import Restart


class AgendaEntry(NamedTuple):
    """A seed under the best rank that it may still give. The least entry wins.

    The hot loops make plain tuples with these fields, which is several times faster.
    """

    negated_priority: Any
    place: float
    """The rule's place among those of equal priority, with the strategy's say in it."""
    rank: tuple[Any, ...]
    serial: int
    trigger: Trigger
    row: Row
    time: int
    search: RankedJoin | None

    @property
    def seed(self) -> Seed:
        return self.trigger, self.row, self.time


_RawEntry: TypeAlias = tuple[Any, float, tuple[Any, ...], int, Trigger, Row, int, RankedJoin | None]
_TRIGGER: Final = 4

# Where a match's rank is not its order in a search, all matches are found before any is chosen.
_UNRANKED = -math.inf
_TIDY_AFTER_REMOVALS = 2_000
MANY_MATCHES = 16
"""It is wasteful to rank more than this for one seed, if one firing may undo them all."""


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
        self._heap: list[_RawEntry] = []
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
                if trigger.rule.priority is None and trigger is not trigger.rule.recheck:
                    priority = _negated_priority(trigger.rule, found[1])
                entry = priority, place, found[0], serial, trigger, row, time, search
                heapreplace(heap, entry)
                if heap[0] is not entry:
                    continue
            if self._random is not None:
                self._random_clocks[priority] = place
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
        budget, joins = copy(self._budget.budget), PartialJoins()
        budget.max_steps = budget.progress = None
        found: dict[Instantiation, Candidate] = {}
        counts: Counter[CompiledProduction] = Counter()
        entries: list[_RawEntry] = []
        for entry in sorted(self._entries()):
            trigger, row, time = entry.seed
            rule, room = trigger.rule, most - counts[trigger.rule]
            state = self.relations, None, budget, self.fired, joins
            search = trigger.search(self.strategy.by_recency)(
                *state, row, time, time or self._store.version
            )
            own: list[Candidate] = []
            try:
                # Where priorities vary, the best may come last.
                for rank, match in islice(
                    _all(search), None if room and rule.priority is None else room
                ):
                    own.append(Candidate(rule, match, _priority(rule, match), time, rank))
                is_spent = room > 0 and not own
            except LimitError:
                raise
            except Error:
                is_spent = False
            own.sort(key=lambda each: math.inf if each.priority is None else -each.priority)
            for each in own[:room]:
                counts[rule] += each.match not in found
                if each.match not in found or found[each.match].time < time:
                    found[each.match] = each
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
            self._keep([entry for entry in self._entries() if not self._is_dead(*entry.seed)])

    def _entries(self) -> Iterator[AgendaEntry]:
        return map(AgendaEntry._make, self._heap)

    def _entry(self, trigger: Trigger, row: Row, time: int) -> _RawEntry:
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
        if trigger.sought in self._joins.wasteful and (again := self._restart(trigger, row, time)):
            return again.search
        return self._search(trigger, row, time)

    def _search(self, trigger: Trigger, row: Row, time: int) -> RankedJoin:
        limit = time or self._store.version
        return trigger.search(self.strategy.by_recency)(
            self.relations, None, self._budget, self.fired, self._joins, row, time, limit
        )

    def _restart(self, trigger: Trigger, row: Row, time: int) -> Restart | None:
        if trigger.sought.seed is None or trigger.sought not in self._joins.wasteful:
            return None
        # Most programs never need it, and start faster without.
        from thusly.productions.restarts import SearchState, restart

        state = SearchState(self.relations, None, self._budget, self.fired, self._joins)
        return restart(trigger, self.strategy.by_recency, state, row, time, time)

    def _rank_each(self) -> None:
        """Replace the unranked seeds, which are at the top, with one for each of their matches.

        A seed whose search can go by priority stays one seed.
        """
        heap, places = self._heap, [0]
        found: dict[Instantiation, tuple[tuple[Any, ...], int]] = {}
        ranked: list[_RawEntry] = []
        for at in places:
            children = range(2 * at + 1, min(2 * at + 3, len(heap)))
            places += [child for child in children if heap[child][0] is _UNRANKED]
            _, _, _, _, trigger, row, time, _ = heap[at]
            again = self._restart(trigger, row, time)
            if again and again.is_by_priority and self._random is None:
                if (best := next(again.search, None)) is not None:
                    ranked.append(self._ranked(*best, (trigger, row, time), again.search))
                continue
            before = len(found)
            for rank, match in _all(again.search if again else self._start(trigger, row, time)):
                if match not in found or found[match][1] < time:
                    found[match] = rank, time
            if len(found) - before > MANY_MATCHES and self._random is None:
                self._joins.begin_spell(trigger.sought)
        matches = list(found)
        if self._random is not None:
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
        priority = _negated_priority(trigger.rule, match)
        place: float = self._places[trigger.rule.number]
        if self._random is not None:
            # Waiting times that have no memory make every match as likely, however old.
            place = self._random_clocks.get(priority, 0.0) + self._random.expovariate(1.0)
        elif self.strategy.by_recency:
            place -= time * len(self._places)
        return priority, place, rank, next(self._serials), trigger, row, time, search

    def _seeds(self) -> list[Seed]:
        if self._inherited is None:
            return [(rule.everything, (), 0) for rule in self._code.productions]
        return [
            *self._inherited,
            *(entry.seed for entry in sorted(self._entries(), key=attrgetter("serial"))),
        ]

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
        for key, net in code.on_addition.items() if rules else ():
            for row, age in () if key in derived else told[key].rows.items():
                yield from ((t, row, age) for t in net.woken_by(row, told) if t.rule in rules)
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
            again = self._restart(trigger, row, time)
            return (
                next(again.search if again else self._search(trigger, row, time), None) is not None
            )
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
        self._keep([entry for entry in self._entries() if self._is_of_use(*entry.seed)])
        earliest: dict[int, int] = {}
        for entry in self._entries():
            number = entry.trigger.rule.number
            earliest[number] = min(earliest.get(number, entry.time), entry.time)
        later = self._store.version + 1
        for match, time in list(self.fired.items()):
            recheck = self._code.rule_of(match).recheck
            if time < earliest.get(match[0], later) or not self._may_match(recheck, match, later):
                del self.fired[match]
        self._removals_to_tidying = _TIDY_AFTER_REMOVALS + len(self._heap) + len(self.fired)

    def _keep(self, entries: list[_RawEntry]) -> None:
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
            return -_negated_priority(rule, match)
    return rule.priority


def _negated_priority(rule: CompiledProduction, match: Instantiation) -> Any:
    if rule.priority is not None:
        return -rule.priority
    priority = rule.priority_of(None, None, None, match)
    try:
        if math.isfinite(priority):
            return -priority
    except OverflowError:
        return -priority
    except TypeError:
        pass
    raise Error(f"a priority must be a finite number, not {priority}", rule.production.span)
