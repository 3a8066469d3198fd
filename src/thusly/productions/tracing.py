"""The cycles of a traced run."""

from __future__ import annotations

from collections.abc import Iterable

from thusly.compiler.effects import KeyedRow
from thusly.core.values import Term, fact_term
from thusly.productions.code import ProductionCode
from thusly.productions.compiled_rules import CompiledProduction, Instantiation
from thusly.results.cycle import Cycle
from thusly.store import Store


class CycleRecorder:
    """Records each cycle. It shows the told facts that postconditions can change, oldest first."""

    def __init__(self, code: ProductionCode, store: Store) -> None:
        self._code = code
        self.cycles: list[Cycle] = []
        aged = [(age, key, row) for key in code.writes for row, age in store.told(key).rows.items()]
        self._memory: dict[KeyedRow, Term] = {
            (key, row): fact_term(key[0], row) for _, key, row in sorted(aged)
        }

    def changed(self, fact: KeyedRow, added: bool) -> None:
        if not added:
            self._memory.pop(fact, None)
        elif fact[0] in self._code.writes:
            self._memory[fact] = fact_term(fact[0][0], fact[1])

    def record(
        self, conflict_set: Iterable[CompiledProduction], winner: Instantiation | None
    ) -> None:
        fired = action = None
        if winner is not None:
            rule = self._code.rule_of(winner)
            fired = rule.production.name
            if rule.action is not None:
                action = fact_term(rule.action, rule.arguments(None, None, None, winner))
        names = tuple(each.production.name for each in conflict_set)
        memory = tuple(self._memory.values())
        self.cycles.append(Cycle(len(self.cycles), memory, names, fired, action))
