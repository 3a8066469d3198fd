"""Regression where a state is one fact. A goal is then one fact too, and needs no grounding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from thusly.compiler.matcher import calls_prolog, matcher
from thusly.core.budget import with_culprits
from thusly.core.errors import LimitError
from thusly.core.ordering import row_key
from thusly.core.terms import Variable
from thusly.planning.lifted import Lifted, RawMatch, ranked, space_of
from thusly.planning.schemas import matches_of
from thusly.planning.search import SearchLog, Space, Steps, breadth_first, finish
from thusly.planning.successors import LiftedState, backward_moves, is_typed
from thusly.syntax.analysis.binding import settle, variables_of
from thusly.syntax.conditions import Condition, Match


class SingleFactRegression:
    """The backward space of a task whose state is one fact."""

    def __init__(self, lifted: Lifted) -> None:
        self._lifted = lifted
        [self._key] = lifted.layout.fluents
        self._schemas = [schema for schema in lifted.code.schemas if schema.sure.adds]

    def space(
        self, goal: Sequence[Condition], in_order: bool
    ) -> tuple[Space[LiftedState], Steps[LiftedState]]:
        lifted, wanted = self._lifted, self._solved(goal, set())
        if wanted is None or not self._rules_invert():
            return self._over_reachable_facts(goal, wanted, in_order)
        steps = ranked(lifted.moves(backward_moves, self._schemas, True))
        unordered = None if in_order else lifted.moves(backward_moves, self._schemas, False)
        return space_of(self._goals(goal, wanted), lifted.start.__eq__, steps, unordered), steps

    def _order(self, state: LiftedState) -> tuple[Any, ...]:
        [[row]] = self._lifted.layout.slots(state)
        return row_key(row)

    def _rules_invert(self) -> bool:
        """Whether each rule's new fact and the static facts are enough to tell its old one."""
        return not is_typed(self._lifted.rules, self._key) and all(
            self._solved(schema.sure.conditions, variables_of(*schema.sure.adds[0].args))
            for schema in self._schemas
        )

    def _solved(self, conditions: Sequence[Condition], given: set[Variable]) -> Match | None:
        """The one changing condition, if the others give all its values."""
        changing = [each for each in conditions if self._lifted.code.influence.changes(each)]
        matches = matches_of(self._key, changing)
        if len(changing) != 1 or not matches or calls_prolog(conditions):
            return None
        bound, stuck = settle([each for each in conditions if each is not matches[0]], given)
        # A rule that takes a term apart would, run backward, build ever larger ones.
        grows = any(type(arg) is tuple and variables_of(arg) for arg in matches[0].args)
        return None if stuck or grows or variables_of(*matches[0].args) - bound else matches[0]

    def _goals(self, goal: Sequence[Condition], wanted: Match) -> list[LiftedState]:
        lifted = self._lifted
        rows = matcher(lifted.rules, [each for each in goal if each is not wanted], (), wanted.args)
        found = set(rows(lifted.relations, lifted.solver, lifted.budget))
        return [*map(LiftedState, sorted(found, key=row_key))]

    def _over_reachable_facts(
        self, goal: Sequence[Condition], wanted: Match | None, in_order: bool
    ) -> tuple[Space[LiftedState], Steps[LiftedState]]:
        """Arithmetic cannot be run backward, so rules are applied to each fact that can hold."""
        lifted = self._lifted
        forward = lifted.space(goal)
        sources: dict[LiftedState, list[LiftedState]] = defaultdict(list)

        def noted(fact: LiftedState) -> list[LiftedState]:
            made = list(forward.successors(fact))
            for each in made:
                sources[each].append(fact)
            return made

        def matches(fact: LiftedState) -> list[RawMatch]:
            return [
                (*match[:-1], source)
                for source in dict.fromkeys(sources[fact])
                for match in lifted.matches(source)
                if match[-1] == fact and match[1].sure.adds
            ]

        log = SearchLog[LiftedState]()
        listing = Space(forward.starts, lambda fact: False, noted, forward.edges)
        try:
            finish(breadth_first(listing, log), log, lifted.budget)
        except LimitError as error:
            hint = (
                "Regressing arithmetic lists every fact that can hold. Bound it, or plan forward."
            )
            raise with_culprits(
                LimitError(error.message, hint=hint), lifted.code.rule_names()
            ) from None
        if wanted is None:
            goals = sorted(filter(forward.is_goal, log.explored), key=self._order)
        else:
            goals = self._goals(goal, wanted)
        steps, unordered = ranked(matches), None if in_order else sources.__getitem__
        return space_of(goals, lifted.start.__eq__, steps, unordered), steps
