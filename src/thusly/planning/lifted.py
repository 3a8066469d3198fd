"""Lifted search: states are sets of facts, and joins find the moves. It suits every rule."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any

from thusly.compiler.matcher import calls_prolog
from thusly.compiler.runtime import Solver
from thusly.core.budget import Budget
from thusly.core.cells import Cell, Row, freeze
from thusly.core.ordering import row_key
from thusly.core.terms import Key, variables
from thusly.planning.code import PlanningCode
from thusly.planning.schemas import Schema, Transition, keeps_one
from thusly.planning.search import Edge, Space, Steps
from thusly.planning.successors import LiftedState, Maker, StateLayout, forward_moves, state_test
from thusly.store import Columns, Relation, Store
from thusly.syntax.conditions import Condition, Match, Not

RawMatch = tuple[Cell, Schema, Row, Cell, LiftedState]
"""The fields of a `Transition`, as generated code gives them."""

_INDEXES_KEPT = 256


class Lifted:
    """A lifted task: one planning call's moves, over its own fork of the facts.

    `asked` are the conditions, beside the rules' own, that will be tested on its states.
    """

    def __init__(
        self,
        code: PlanningCode,
        store: Store,
        solver_for: Callable[[Store], Solver],
        asked: Sequence[Condition],
        budget: Budget,
    ) -> None:
        self.code, self.rules, self.budget = code, code.rules, budget
        fluents = code.influence.fluents
        self.layout = StateLayout(
            fluents, frozenset(key for key in fluents if self._is_register(key, store))
        )
        slots = [
            next(iter(store.told(key)))
            if key in self.layout.registers
            else frozenset(store.told(key))
            for key in fluents
        ]
        self.start = LiftedState(slots[0] if len(slots) == 1 else tuple(slots))
        self.describe = self.layout.describer()
        self.told = store.relations
        # The search tree is worked out later, when the knowledge base may have changed.
        copy = store.fork()
        self.relations: Mapping[Key, Any] = copy.relations
        self.solver: Solver | None = None
        self._show: Callable[[LiftedState], None] | None = None
        self.conditions = [*code.conditions, *asked]
        self._derive(self.conditions, copy, solver_for)
        self._key_columns = {
            place: self.rules.records[key].key_columns
            for place, key in enumerate(fluents)
            if key in self.rules.records
        }
        self._index_of = lru_cache(_INDEXES_KEPT)(_index)

    def _is_register(self, key: Key, store: Store) -> bool:
        return (
            len(store.told(key)) == 1
            and key not in self.rules.definitions
            and all(keeps_one(schema, key) for schema in self.code.schemas)
        )

    def _derive(
        self, conditions: list[Condition], copy: Store, solver_for: Callable[[Store], Solver]
    ) -> None:
        """Give definitions and Prolog the fork, which follows the search if it must."""
        rules = self.code.rules_for(conditions)
        if not rules.definitions and not calls_prolog(conditions):
            return
        from thusly.datalog import Closure, ClosureCode

        self.solver = solver_for(copy)
        code = self.code.once(frozenset(rules.definitions), lambda: ClosureCode(rules))
        closure = Closure(code, copy, self.solver)
        closure.update(self.budget)
        self.relations = closure.relations
        shown = self.start

        def show(state: LiftedState) -> None:
            nonlocal shown
            if state is not shown:
                for key, old, new in zip(
                    self.layout.fluents,
                    self.layout.slots(shown),
                    self.layout.slots(state),
                    strict=True,
                ):
                    if old is not new:
                        _replace_rows(copy, key, old, new)
                shown = state
                closure.update(self.budget)

        if any(map(self.code.influence.is_indirect, conditions)):
            self._show = show

    def bind(self, make: Maker) -> Callable[[LiftedState], Any]:
        function = make(self.relations, self.solver, self.budget, self._index_of, self._apply)
        if (show := self._show) is None:
            return function

        def showing(state: LiftedState) -> Any:
            show(state)
            return function(state)

        return showing

    def _apply(self, state: Any, changes: list[tuple[int, bool, Row]]) -> object:
        """The state after the changes, or None if they give one key of a record two rows."""
        fluents, registers = self.layout.fluents, self.layout.registers
        slots = [state] if len(fluents) == 1 else list(state)
        touched: dict[int, tuple[list[Row], list[Row]]] = {}
        for place, is_added, row in changes:
            if fluents[place] in registers:
                slots[place] = row if is_added else slots[place]
            else:
                touched.setdefault(place, ([], []))[is_added].append(row)
        for place, (removed, added) in touched.items():
            rows = slots[place]
            if removed and not rows.isdisjoint(removed):
                rows = slots[place] = rows.difference(removed)
            if not rows.issuperset(added):
                rows = slots[place] = rows.union(added)
                columns = self._key_columns.get(place)
                if columns and len(set(map(itemgetter(*columns), rows))) < len(rows):
                    return None
        return slots[0] if len(slots) == 1 else tuple(slots)

    def moves(
        self, write: Callable[..., Maker], schemas: Sequence[Schema], in_full: bool
    ) -> Callable[[LiftedState], Any]:
        name = write, self.layout, in_full
        return self.bind(
            self.code.once(name, lambda: write(self.rules, self.layout, schemas, in_full))
        )

    @cached_property
    def matches(self) -> Callable[[LiftedState], list[RawMatch]]:
        return self.moves(forward_moves, self.code.schemas, True)

    @cached_property
    def steps(self) -> Steps[LiftedState]:
        """A state's conflict set, in the order that `first` tries it."""
        return ranked(self.matches)

    def goal_test(self, goal: Sequence[Condition]) -> Callable[[LiftedState], object]:
        return self.bind(state_test(self.rules, self.layout, goal))

    def space(self, goal: Sequence[Condition], in_order: bool = False) -> Space[LiftedState]:
        # Without sets of rows, whose order depends on hashes, the order is fixed unsorted.
        is_fixed = len(self.layout.registers) == len(self.layout.fluents) and not self._show
        return space_of(
            [self.start],
            self.goal_test(goal),
            ranked(lambda state: [each for each in self.matches(state) if each[-1] is not state]),
            self.moves(forward_moves, self.code.schemas, False)
            if is_fixed and not in_order
            else None,
        )

    def distance(self, goal: Sequence[Condition]) -> Callable[[LiftedState], int]:
        """A guess that needs no grounding: how far the facts' values are from the goal's."""
        fluents = self.layout.fluents
        aims = []
        for condition in goal:
            wanted = not isinstance(condition, Not)
            parts = condition.conditions if isinstance(condition, Not) else (condition,)
            if len(parts) == 1 and isinstance(parts[0], Match) and parts[0].key in fluents:
                args = enumerate(parts[0].args)
                cells = [(column, freeze(arg)) for column, arg in args if not variables(arg)]
                aims.append((fluents.index(parts[0].key), wanted, cells))

        def distance(state: LiftedState) -> int:
            slots, total = self.layout.slots(state), 0
            for place, wanted, cells in aims:
                gaps = [gap(row, cells) for row in slots[place]]
                total += min(gaps, default=len(cells) + 1) if wanted else gaps.count(0)
            return total

        return distance


def gap(row: Row, cells: Iterable[tuple[int, Cell]]) -> int:
    """The Manhattan distance to the cells, where two values that are no integers differ by 1."""
    total = 0
    for column, cell in cells:
        value = row[column]
        total += abs(value - cell) if type(value) is int and type(cell) is int else value != cell
    return total


def ranked(matches: Callable[[LiftedState], list[RawMatch]]) -> Steps[LiftedState]:
    """The matches as transitions, in the order that `first` tries them."""

    def steps(state: LiftedState) -> list[Transition[LiftedState]]:
        found = matches(state)
        if len(found) > 1:
            found.sort(key=lambda match: match[1].rank(match[0], match[2]))
        return list(map(Transition._make, found))

    return steps


def space_of(
    starts: Sequence[LiftedState],
    is_goal: Callable[[LiftedState], object],
    steps: Steps[LiftedState],
    unordered: Callable[[LiftedState], Iterable[LiftedState]] | None,
) -> Space[LiftedState]:
    def successors(state: LiftedState) -> list[LiftedState]:
        return [step.successor for step in steps(state)]

    def edges(state: LiftedState) -> list[Edge[LiftedState]]:
        return [(step.successor, step.price(), step) for step in steps(state)]

    return Space(starts, is_goal, unordered or successors, edges)


def _index(rows: Iterable[Row], columns: Columns) -> Mapping[Any, Any]:
    return Relation(rows).index(columns)


def _replace_rows(store: Store, key: Key, old: Iterable[Row], new: Iterable[Row]) -> None:
    before, after = frozenset(old), frozenset(new)
    for row in before - after:
        store.untell(key, row)
    # Prolog sees facts in the order they were told, which must not depend on hashes.
    for row in sorted(after - before, key=row_key):
        store.tell(key, row)
