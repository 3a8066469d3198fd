"""Successor generators: code that finds the moves of a state, by the shared compiler's joins.

A state has a slot for each relation that moves write. A *register*, which always holds exactly one
fact, is that row; any other is a frozenset of rows. A state of one slot is that slot alone.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import repeat
from typing import Any, NewType

from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.function_writer import tuple_text
from thusly.compiler.matcher import calls_prolog
from thusly.compiler.module import Module
from thusly.compiler.steps import Scan, steps_of
from thusly.core.cells import Row
from thusly.core.ordering import row_key
from thusly.core.terms import Key, Pattern
from thusly.core.values import Term, fact_term
from thusly.planning.schemas import Schema, SchemaEffect, clears, matches_of
from thusly.store import Columns
from thusly.syntax.analysis.binding import variables_of
from thusly.syntax.conditions import Add, Condition, Match, Remove
from thusly.syntax.model import Rules

LiftedState = NewType("LiftedState", object)
"""The facts that moves can change, in slots. Only a `StateLayout` can tell what its parts are."""
Maker = Callable[..., Callable[[Any], Any]]
"""Takes `relations, solver, budget, index_of, apply`, and gives a function of a state."""

_TERMS_KEPT = 65_536


@dataclass(frozen=True, slots=True)
class StateLayout:
    """The relation in each slot of a state, and which of them are registers."""

    fluents: tuple[Key, ...]
    registers: frozenset[Key]

    @property
    def is_token(self) -> bool:
        """Whether a state is one fact, like the place of a token on a board."""
        return len(self.fluents) == len(self.registers) == 1

    def slots(self, state: LiftedState) -> list[Collection[Row]]:
        """The rows of each relation in `fluents`."""
        slots: Any = (state,) if len(self.fluents) == 1 else state
        return [
            (slot,) if key in self.registers else slot
            for key, slot in zip(self.fluents, slots, strict=True)
        ]

    def difference(self, state: LiftedState, other: LiftedState) -> list[tuple[Key, Row]]:
        """The facts of one state that the other lacks."""
        slots = zip(self.fluents, self.slots(state), self.slots(other), strict=True)
        return [
            (key, row)
            for key, rows, others in slots
            if rows is not others
            for row in sorted(frozenset(rows).difference(others), key=row_key)
        ]

    def describer(self) -> Callable[[LiftedState], tuple[Term, ...]]:
        """Gives a state's facts. States have most facts in common, and so share their terms."""
        term, order = lru_cache(_TERMS_KEPT)(fact_term), lru_cache(_TERMS_KEPT)(row_key)

        def describe(state: LiftedState) -> tuple[Term, ...]:
            facts: list[Term] = []
            for key, rows in zip(self.fluents, self.slots(state), strict=True):
                facts += map(term, repeat(key[0]), sorted(rows, key=order))
            return tuple(facts)

        return describe


def is_typed(rules: Rules, key: Key) -> bool:
    return key in rules.records and any(rules.records[key].types)


class _StateEmitter(JoinEmitter):
    """Reads changing relations from the slots of `state`, and all others from `relations`."""

    def __init__(self, rules: Rules, layout: StateLayout) -> None:
        super().__init__(Module(), rules, "make", (), ("index_of", "apply"))
        self.layout = layout
        self.slots = {key: f"slot{place}" for place, key in enumerate(layout.fluents)}
        self.carried = tuple(self.slots.values())
        # The closure has a defined relation's told facts together with the derived ones.
        self._held = self.slots.keys() - rules.definitions.keys()

    def compiled(self, body: Callable[[], object]) -> Maker:
        with self.function("of_state", ["state"]) as name:
            self.line(f"{self.state(self.carried)} = state")
            self.locals += self.carried
            body()
        self.line(f"return {name}")
        self.finish()
        make: Maker = self.module.load()["make"]
        return make

    def listing(self, write: Callable[[Schema], object], schemas: Iterable[Schema]) -> Maker:
        def body() -> None:
            self.line("found = []")
            for schema in schemas:
                self.span = schema.production.span
                write(schema)
            self.line("return found")

        return self.compiled(body)

    @staticmethod
    def state(slots: Sequence[str]) -> str:
        return slots[0] if len(slots) == 1 else tuple_text(slots)

    def rows(self, key: Key) -> str:
        if key not in self._held:
            return super().rows(key)
        return f"({self.slots[key]},)" if key in self.layout.registers else self.slots[key]

    def index(self, key: Key, columns: Columns) -> str:
        if key not in self._held:
            return super().index(key, columns)
        return f"index_of({self.rows(key)}, {columns})"

    def scan(self, step: Scan) -> None:
        if step.condition.key in self.layout.registers:
            self.unpack(step.condition.args, self.slots[step.condition.key])
        else:
            super().scan(step)

    def each_match(
        self, conditions: Sequence[Condition], wanted: Iterable[Pattern], then: Callable[[], object]
    ) -> None:
        def size(condition: Condition) -> int:
            if isinstance(condition, Match) and condition.key in self.slots:
                return 0 if condition.key in self.layout.registers else 1
            return 2

        # A state has few facts, so the join starts from them.
        ordered = sorted(conditions, key=size)
        self.snapshot = calls_prolog(conditions)
        self.join(steps_of(self.rules, ordered, self.names, variables_of(*wanted)), then)

    def found(self, schema: Schema, successor: str, in_full: bool) -> None:
        if in_full:
            production = schema.production
            priority, cost = self.computed(production.priority), self.computed(production.cost)
            match = f"{self.constant(schema)}, {self.row(schema.variables)}, {cost}, {successor}"
            self.line(f"found.append(({priority}, {match}))")
        else:
            self.line(f"found.append({successor})")

    def forward(self, schema: Schema, in_full: bool) -> None:
        def fire() -> None:
            self.found(schema, self._successor(schema), in_full)

        self.each_match(schema.sure.conditions, schema.variables, fire)

    def _successor(self, schema: Schema) -> str:
        registers = self.layout.registers
        quantified = [
            change
            for change in schema.quantified
            if not any(clears(schema, change, key) for key in registers)
        ]
        if not quantified and all(
            each.key in registers and not is_typed(self.rules, each.key)
            for each in schema.written()
        ):
            added = {add.key: self.row(add.args) for add in schema.sure.adds}
            return self.state([added.get(key, slot) for key, slot in self.slots.items()])
        self.line(f"changes = [{self._changes(schema.sure)}]")
        for change in quantified:
            passed = [*self._passed(), "changes"]
            with self.function("for_all", passed) as for_all:
                wanted = [arg for each in change.written() for arg in each.args]
                self.each_match(change.conditions, wanted, partial(self._extend, change))
            self.line(f"{for_all}({', '.join(passed)})")
        self.require("((after := apply(state, changes)) is not None)")
        return "after"

    def _extend(self, change: SchemaEffect) -> None:
        self.line(f"changes += [{self._changes(change)}]")

    def _changes(self, change: SchemaEffect) -> str:
        return ", ".join(
            f"({self.layout.fluents.index(each.key)}, {type(each) is Add}, {self._row(each)})"
            for each in change.written()
        )

    def _row(self, written: Add | Remove) -> str:
        row = self.row(written.args)
        if not is_typed(self.rules, written.key):
            return row
        return f"{self.constant(self.rules.records[written.key].conform)}({row})"

    def backward(self, schema: Schema, in_full: bool) -> None:
        [key] = self.layout.fluents
        [before] = matches_of(key, schema.sure.conditions)
        static = [each for each in schema.sure.conditions if each is not before]

        def regress() -> None:
            self.found(schema, self.row(before.args), in_full)

        def match_rest() -> None:
            self.unpack(schema.sure.adds[0].args, "state")
            self.each_match(static, schema.variables, regress)

        self.join((), match_rest)


def forward_moves(
    rules: Rules, layout: StateLayout, schemas: Sequence[Schema], in_full: bool
) -> Maker:
    """Lists a state's successors or, in full, the fields of each `Transition`."""
    emitter = _StateEmitter(rules, layout)
    return emitter.listing(partial(emitter.forward, in_full=in_full), schemas)


def backward_moves(
    rules: Rules, layout: StateLayout, schemas: Sequence[Schema], in_full: bool
) -> Maker:
    """The same for a token's goal: the rules that add it, and the fact that each needs."""
    emitter = _StateEmitter(rules, layout)
    return emitter.listing(partial(emitter.backward, in_full=in_full), schemas)


def state_values(
    rules: Rules, layout: StateLayout, conditions: Sequence[Condition], value: Pattern
) -> Maker:
    """Lists the cell of `value` in each match of the conditions. An expression is worked out."""
    emitter = _StateEmitter(rules, layout)

    def note() -> None:
        cell = emitter.computed(value) if type(value) is tuple else f"{emitter.row([value])}[0]"
        emitter.line(f"found.append({cell})")

    def body() -> None:
        emitter.line("found = []")
        emitter.each_match(conditions, [value], note)
        emitter.line("return found")

    return emitter.compiled(body)


def state_test(rules: Rules, layout: StateLayout, conditions: Sequence[Condition]) -> Maker:
    emitter = _StateEmitter(rules, layout)
    return emitter.compiled(
        lambda: emitter.each_match(conditions, (), lambda: emitter.line("return True"))
    )
