"""The cycles of a traced run."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress

from thusly.compiler.effects import KeyedRow
from thusly.core import limits
from thusly.core.errors import Error
from thusly.core.values import Term, fact_term, from_cell
from thusly.productions.agenda import Agenda
from thusly.productions.code import ProductionCode
from thusly.productions.compiled_rules import CompiledProduction, Instantiation
from thusly.productions.reasons import reason
from thusly.results.cycle import Cycle, RuleMatch
from thusly.store import Store


class CycleRecorder:
    """Records each cycle. It shows the told facts that postconditions can change, oldest first."""

    def __init__(self, code: ProductionCode, store: Store) -> None:
        self._code = code
        self.cycles: list[Cycle] = []
        self._most = max(limits.TRACED_MATCHES.value, 2)
        # Most matches wait for many cycles, which can share one description.
        self._described: dict[Instantiation, RuleMatch] = {}
        aged = [(age, key, row) for key in code.writes for row, age in store.told(key).rows.items()]
        self._memory: dict[KeyedRow, Term] = {
            (key, row): fact_term(key[0], row) for _, key, row in sorted(aged)
        }

    def changed(self, fact: KeyedRow, added: bool) -> None:
        if not added:
            self._memory.pop(fact, None)
        elif fact[0] in self._code.writes:
            self._memory[fact] = fact_term(fact[0][0], fact[1])

    def record(self, agenda: Agenda, winner: Instantiation | None) -> None:
        """Add a cycle, with its matches in order of rule, and then of their facts' ages."""
        found = agenda.conflict_set(self._most + 1)
        why = None
        if winner is not None:
            chosen = next(each for each in found if each.match == winner)
            why = reason(agenda.strategy, chosen, found)
        counts: Counter[CompiledProduction] = Counter()
        listed = []
        for each in found:
            counts[each.rule] += 1
            if counts[each.rule] <= self._most:
                listed.append(each)
        listed.sort(key=lambda each: (each.rule.number, each.rank))
        described = self._described = {
            each.match: self._described.get(each.match) or _described(each.rule, each.match)
            for each in listed
        }
        fired = action = None
        if winner is not None:
            rule = self._code.rule_of(winner)
            fired, action = rule.production.name, _action(rule, winner)
        self.cycles.append(
            Cycle(
                len(self.cycles),
                tuple(self._memory.values()),
                tuple(dict.fromkeys(each.rule for each in described.values())),
                fired,
                action,
                tuple(described.values()),
                why,
                None if winner is None else described[winner],
                is_cut=len(listed) < len(found),
            )
        )


def _action(rule: CompiledProduction, match: Instantiation) -> Term | None:
    if rule.action is None:
        return None
    return fact_term(rule.action, rule.arguments(None, None, None, match))


def _described(rule: CompiledProduction, match: Instantiation) -> RuleMatch:
    name, action = rule.production.name, None
    # A match that never fires must not raise the errors of its action.
    with suppress(Error):
        action = _action(rule, match)
    cells = zip(rule.variables, match[1:], strict=True)
    bindings = {each.name: from_cell(cell) for each, cell in cells if not each.anonymous}
    if action is None:
        action = Term(name) if isinstance(name, str) else Term("rule", [name])
    return RuleMatch(name, action, bindings)
