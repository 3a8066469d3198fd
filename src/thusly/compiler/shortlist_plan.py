"""Plans for a ranked join that starts again and again, as when each firing changes a counter.

The rule's conditions fall into parts. The context is the seed and the facts that have just one row
to offer. The core is the facts whose matches are worth keeping in order of rank. Partners depend on
the core alone. Limits compare one key of the core with the context. What is left is the completion
of each match of the core.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass

from thusly.compiler.join_order import outer_variables
from thusly.compiler.priority_weights import Weight, spelt_out, weights_of
from thusly.compiler.ranked_join_plan import branches, has_age, linked_to, varying_range
from thusly.compiler.shortlist_limits import KeyLimit, limits_of
from thusly.core.terms import Pattern, Variable
from thusly.syntax.analysis.binding import binds, mentioned, needs, settle, variables_of, walk
from thusly.syntax.conditions import Between, Compare, Condition, Evaluate, Match, Not
from thusly.syntax.model import Rules


@dataclass(frozen=True, slots=True)
class Core:
    """The facts whose matches are kept, and how they are ranked and thinned out.

    Matches that agree in `split` go by descending `weight`, then by their ages, and then by the
    values of `loose`. If the core `leads`, that is the rank of the whole matches too. If it
    `is_uniform`, they all have the same completions. One of the two is always true.

    A `not` that is `witnessed` is a partner for which it pays to note the very row that blocks it.
    """

    facts: tuple[Match, ...]
    weight: Weight
    split: frozenset[Variable]
    loose: tuple[Variable, ...]
    partners: tuple[Condition, ...]
    witnessed: tuple[Not, ...]
    limits: tuple[KeyLimit, ...]
    leads: bool
    is_uniform: bool


def context_of(
    ordered: Sequence[Condition], given: AbstractSet[Variable], single: AbstractSet[Match]
) -> tuple[list[Condition], set[Variable]]:
    """The conditions that hold in one way at most, and all that is then known."""
    known = set(given).union(*map(binds, single))
    found: set[Condition] = set(single)
    while due := [
        each
        for each in ordered
        if not (each in found or needs(each, known) or branches(each, known))
    ]:
        found.update(due)
        known.update(*map(binds, due))
    return [each for each in ordered if each in found], known


class CorePlanner:
    """Chooses cores among the conditions that the context leaves, which are `rest`."""

    def __init__(
        self,
        rules: Rules,
        rest: Sequence[Condition],
        known: AbstractSet[Variable],
        priority: Pattern,
        tie_breakers: Sequence[Variable],
    ) -> None:
        self._rules, self._rest, self._known = rules, rest, known
        self._tie_breakers = [each for each in tie_breakers if each not in known]
        self._named_priority = priority
        self._priority = spelt_out(priority, rest, known)
        self._weighed = variables_of(self._priority or 0) - known
        facts = [each for each in rest if isinstance(each, Match)]
        # Ages rank in written order and ahead of values.
        self._facts = sorted(facts, key=lambda each: not has_age(rules, each))

    def cores(self) -> Iterator[Core]:
        """The best first. Each serves if the one before has too many matches or rounds weights."""
        if self._priority is None or not self._facts:
            return
        weighing = [each for each in self._facts if binds(each) & self._weighed]
        leading = self._leading()
        choices = [leading] if leading and self._are_joined(leading) else []
        if (one := (weighing or self._facts)[:1]) not in choices:
            choices.append(one)
        if not weighing and not self._takes_extreme(one[0]):
            # Its limit ends a search that would otherwise go on to each next extreme row.
            apart = [[each] for each in self._facts if self._takes_extreme(each)]
            choices[:0] = [each for each in apart if not self._link(each)][:1]
        for chosen in choices:
            yield from self._cores_of(chosen, leads=chosen is leading)

    def whole_core(self) -> Core | None:
        """A core with a strict weight, each of whose matches has one completion at most."""
        chosen: list[Match] = []
        keyed: set[Match] = set()
        while True:
            settled, known = context_of(self._rest, self._known, {*chosen, *keyed})
            if not (left := [each for each in self._facts if each not in settled]):
                break
            if found := [each for each in left if self._is_found_by_key(each, known)]:
                keyed.update(found)
            else:
                chosen.append(min(left, key=self._may_be_found_by_key))
        if self._priority is None or len(settled) < len(self._rest) or not self._are_joined(chosen):
            return None
        if not self._weighed <= _bound_by(chosen):
            return None
        core = self._core(chosen, next(weights_of(self._priority, _bound_by(chosen), self._known)))
        return core if core.weight.is_strict and not core.split else None

    def _takes_extreme(self, fact: Match) -> bool:
        limits = limits_of(self._rules, fact, self._rest, self._known)
        return any(isinstance(each.condition, Not) for each in limits)

    def _may_be_found_by_key(self, fact: Match) -> bool:
        others = _bound_by([each for each in self._facts if each is not fact])
        return self._is_found_by_key(fact, others | self._known)

    def _is_found_by_key(self, fact: Match, known: AbstractSet[Variable]) -> bool:
        record = self._rules.records.get(fact.key)
        if not (record and record.key_columns) or (binds(fact) - known) & self._weighed:
            return False
        return variables_of(*(fact.args[column] for column in record.key_columns)) <= known

    def _leading(self) -> list[Match] | None:
        """The facts that decide the rank: those of the priority, and all that outrank them."""
        needed = [next((f for f in self._facts if v in binds(f)), None) for v in self._weighed]
        if None in needed:
            return None
        ranked = [f for f in self._facts if has_age(self._rules, f) or f in (needed or [f])]
        return ranked[: max((ranked.index(each) + 1 for each in needed if each), default=1)]

    def _are_joined(self, facts: Sequence[Match]) -> bool:
        return bool(facts) and len(linked_to(facts[0], facts, self._known)) == len(facts)

    def _cores_of(self, chosen: list[Match], *, leads: bool) -> Iterator[Core]:
        assert self._priority is not None
        bound, link = _bound_by(chosen), self._link(chosen)
        leads = leads and self._ranks_by_own_values(chosen, set())
        others = _bound_by(self._facts) - bound
        if not (leads or self._ranks_by_own_values(chosen, others)):
            return
        for weight in weights_of(self._priority, bound, self._known):
            core = self._core(chosen, weight, frozenset(() if leads else link), leads, link)
            is_window = varying_range(self._rules, chosen[0], self._known, self._rest)
            # An ordered index serves a narrow window better.
            if self._weighed or core.limits or core.witnessed or not is_window:
                yield core

    def _core(
        self,
        chosen: list[Match],
        weight: Weight,
        split: frozenset[Variable] = frozenset(),
        leads: bool = True,
        link: AbstractSet[Variable] | None = None,
    ) -> Core:
        rules, rest, known = self._rules, self._rest, self._known
        limits = next(filter(None, (limits_of(rules, each, rest, known) for each in chosen)), ())
        partners, split = self._partners(chosen, limits), split | weight.split
        is_uniform = link is not None and link <= split
        loose = self._loose(chosen)
        witnessed = tuple(
            each
            for each in partners
            if isinstance(each, Not) and each.shared <= _bound_by(chosen) and _compares_twice(each)
        )
        partners = tuple(each for each in partners if each not in witnessed)
        return Core(
            tuple(chosen), weight, split, loose, partners, witnessed, limits, leads, is_uniform
        )

    def _loose(self, chosen: Sequence[Match]) -> tuple[Variable, ...]:
        loose = _bound_by(chosen) - self._fixed_by_ages(chosen)
        return tuple(each for each in self._tie_breakers if each in loose)

    def _fixed_by_ages(self, chosen: Sequence[Match]) -> set[Variable]:
        return _bound_by([each for each in chosen if has_age(self._rules, each)])

    def _ranks_by_own_values(self, chosen: Sequence[Match], ignored: set[Variable]) -> bool:
        """Whether no value but those `ignored` breaks a tie ahead of the facts' own."""
        loose, fixed = self._loose(chosen), self._fixed_by_ages(chosen) | ignored
        unranked = [
            each
            for each in self._tie_breakers
            if each not in fixed and (each in loose or each is not self._named_priority)
        ]
        return tuple(unranked[: len(loose)]) == loose

    def _link(self, chosen: Sequence[Match]) -> set[Variable]:
        """The facts' variables that decide which completions a match of them has."""
        bound = _bound_by(chosen)
        settled, decided = context_of(self._rest, self._known, set(chosen))
        uses = Counter(variable for each in self._rest for variable in outer_variables(each))
        read = self._weighed - bound
        for each in reversed(self._rest):
            is_name = isinstance(each, Evaluate) and type(each.target) is Variable
            if each in settled:
                is_read = bool((binds(each) - bound - self._known) & read)
            else:
                # A value that no other condition reads cannot make a match fail.
                unread = {v for v in binds(each) - decided - read if uses[v] == 1}
                is_read = not (is_name and unread)
            if is_read:
                read |= outer_variables(each)
        return (read & bound) - self._known

    def _partners(self, core: Sequence[Match], limits: Sequence[KeyLimit]) -> tuple[Condition, ...]:
        bound = _bound_by(core)
        taken = {*core, *(each.condition for each in limits)}
        apart = [
            each
            for each in self._rest
            if each not in taken
            and (self._known - bound).isdisjoint(outer_variables(each))
            and not isinstance(each, Between)
        ]
        _, stuck = settle(apart, bound)
        linked = linked_to(core[0], [*core, *(each for each in apart if each not in stuck)], set())
        return tuple(linked[len(core) :])


def is_costly_to_keep(core: Core, rest: Sequence[Condition], known: AbstractSet[Variable]) -> bool:
    """Whether one change can touch many of the core's matches, or each search must look at many.

    That is so where the core is joined to other facts, or compared with them.
    """
    if len(core.facts) > 1 or core.split - core.weight.split:
        return True
    own, limits = _bound_by(core.facts) - known, [each.condition for each in core.limits]
    inside = list(walk(each for each in rest if each not in limits))
    others = _bound_by([each for each in inside if isinstance(each, Match)]) - own - known
    compared = [mentioned(each) for each in inside if isinstance(each, Compare)]
    compared += [variables_of(each.expression) for each in inside if isinstance(each, Evaluate)]
    return any(each & own and each & others for each in compared)


def _compares_twice(absence: Not) -> bool:
    """Whether it has a fact and several tests of the match, which no one key can answer."""
    facts = [each for each in absence.conditions if isinstance(each, Match)]
    tests = [each for each in walk(absence.conditions) if isinstance(each, Compare)]
    return bool(facts) and sum(bool(mentioned(each) & absence.shared) for each in tests) > 1


def _bound_by(facts: Sequence[Match]) -> set[Variable]:
    return set[Variable]().union(*map(binds, facts))
