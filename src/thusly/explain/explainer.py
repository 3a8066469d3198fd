"""From a question to its explanation."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from thusly.core.budget import Budget, collector_paused
from thusly.core.errors import Error, did_you_mean
from thusly.core.source import Span
from thusly.core.terms import Key, indicator
from thusly.explain.blaming import Blamer
from thusly.explain.drafts import Bindings, Draft, finish
from thusly.explain.misses import nearest_miss
from thusly.explain.moments import Present
from thusly.explain.proving import Prover
from thusly.explain.search import Conditions
from thusly.explain.wording import as_goal, counted, substitute
from thusly.results.proof import Explanation
from thusly.store import Store
from thusly.syntax import conditions_of
from thusly.syntax.binding import walk
from thusly.syntax.conditions import Call, Match
from thusly.syntax.lint.names import nearest
from thusly.syntax.model import Production, Query, Rules

if TYPE_CHECKING:
    from thusly.backward.machine import Machine
    from thusly.forward.closure import Closure
    from thusly.forward.runner import Runner


class Explainer:
    """Explains goals in one knowledge base. The engines are asked for only if they are needed."""

    def __init__(
        self,
        rules: Rules,
        store: Store,
        closure: Callable[[], Closure],
        machine: Callable[[], Machine],
        runner: Callable[[], Runner | None],
    ) -> None:
        self._present = partial(Present, rules, store, closure, machine)
        self._runner = runner

    def why(self, query: Query, bindings: Bindings, budget: Budget) -> Explanation:
        """The proof of the goal's first answer or, if it has none, why not."""
        return _Inquiry(self._present(self._runner(), budget), query, bindings).answer(True)

    def why_not(self, query: Query, bindings: Bindings, budget: Budget) -> Explanation:
        """As `why`, but of a production that has fired it says why it does not fire again."""
        return _Inquiry(self._present(self._runner(), budget), query, bindings).answer(False)


class _Inquiry:
    def __init__(self, present: Present, query: Query, bindings: Bindings) -> None:
        self.present = present
        self.rules = present.rules
        self.query = query
        self.bindings = bindings
        self.prover = Prover(present)
        self.blamer = Blamer(self.prover, self._require)

    def answer(self, expects_proof: bool) -> Explanation:
        with collector_paused():
            if (production := self._production()) is not None:
                root = self._of_production(production, expects_proof)
            elif (conditions := self._conditions()) is not None:
                root = self._of_conditions(conditions)
            else:
                root = self.blamer.prolog.answer(self.query.goal, self.bindings)
            self.blamer.complete(root)
            return finish(root)

    def _is_known(self, key: Key) -> bool:
        rules = self.rules
        if key in rules.declared or key in rules.definitions or key in rules.clauses:
            return True
        return bool(self.present.store.told(key)) or self.present.machine().knows(key)

    def _require(self, key: Key, span: Span | None = None) -> None:
        if not self._is_known(key):
            rules = self.rules
            known = [
                *rules.declared,
                *rules.definitions,
                *rules.clauses,
                *self.present.store.keys(),
            ]
            names = [each.name for each in rules.productions if isinstance(each.name, str)]
            hint = nearest(key, known) or did_you_mean(key[0], names)
            if key[0] in names:
                hint = f"To ask about the rule, give its name alone: `{key[0]}`."
            raise Error(
                f"nothing defines `{indicator(key)}`", span or rules.undeclared.get(key), hint
            )

    def _production(self) -> Production | None:
        name = self.query.goal
        if type(name) not in (str, int):
            return None
        named = next((each for each in self.rules.productions if each.name == name), None)
        if named is None and type(name) is int:
            raise Error(f"there is no rule {name}", self.query.span)
        rules, key = self.rules, (name, 0)
        is_predicate = key in rules.declared or key in rules.definitions or key in rules.clauses
        return None if is_predicate else named

    def _conditions(self) -> Conditions | None:
        """The goal as conditions, unless it takes Prolog to answer."""
        try:
            conditions = conditions_of(self.query, self.rules, self.bindings)
        except Error:
            return None
        parts = list(walk(conditions))
        if any(isinstance(part, Call) for part in parts):
            return None
        matches = [part for part in parts if isinstance(part, Match)]
        for match in matches:
            self._require(match.key, match.span)
        return conditions if self.rules.has_rule_syntax and matches else None

    def _of_conditions(self, conditions: Conditions) -> Draft:
        search, wording = self.prover.search, self.prover.wording(conditions)
        for found in search.matches(conditions, self.bindings):
            parts = self.prover.premises(conditions, found, wording)
            return self._whole(parts, conditions, found)
        miss = nearest_miss(search, conditions, self.bindings)
        parts = self.blamer.parts(conditions, miss, wording)
        return self._whole(parts, conditions, self.bindings)

    def _whole(self, parts: list[Draft], conditions: Conditions, bindings: Bindings) -> Draft:
        if len(parts) == 1 and len(conditions) == 1:
            return parts[0]
        goal = substitute(as_goal(conditions), bindings)
        label = self.prover.wording(conditions).conditions(conditions, bindings)
        return Draft(all(part.holds for part in parts), "conjunction", goal, parts, label=label)

    def _of_production(self, production: Production, expects_proof: bool) -> Draft:
        runner, search = self.present.runner, self.prover.search
        conditions, label = production.conditions, f"rule {production.name}"
        for variable in self.bindings.keys() - set(production.variables):
            hint = did_you_mean(variable.name, map(str, production.variables))
            raise Error(f"{label} has no variable `{variable}`", hint=hint)
        times = runner.fired(production) if runner else 0
        firing = runner.latest(production, self.bindings) if runner else None
        search.enter(conditions, (), ())
        miss = None if expects_proof and firing else nearest_miss(search, conditions, self.bindings)
        if firing and (
            miss is None or (not miss.unmet and runner.has_fired(production, miss.bindings))
        ):
            draft = Draft(True, "fired", production.name, label=f"{label} fired")
            self.prover.credit(draft, "fired", firing)
            draft.note = f"firing {firing.number:,}" + (f", the last of {times:,}" * (times > 1))
            return draft
        draft = self.blamer.rule(production.name, production, conditions, miss)
        draft.label = f"{label} does not fire"
        draft.note = f"it fired {counted(times, 'time')} before" if times else ""
        if not miss.unmet:
            draft.note = f"it {self.blamer.idleness(production, miss.bindings)}"
        return draft
