"""The entry point of explanations, which chooses how each kind of question is explained."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from thusly.core.budget import Budget, collector_paused
from thusly.core.errors import Error, did_you_mean
from thusly.core.source import Source, Span
from thusly.core.terms import Key, key_of
from thusly.explain.cache import ExplanationCache
from thusly.explain.matching import Conditions
from thusly.explain.nodes import Bindings, ProofNode, finish
from thusly.explain.phrasing import as_goal, substitute
from thusly.explain.productions import acting, by_action, by_name
from thusly.explain.snapshots import FactFile, PresentFacts, Underivable
from thusly.explain.why.provenance import Prover
from thusly.explain.why_not.failures import FailureExplainer
from thusly.results.proof import Explanation
from thusly.store import Store
from thusly.syntax import conditions_of
from thusly.syntax.analysis.binding import walk
from thusly.syntax.conditions import Call, Match
from thusly.syntax.model import Production, Query, Rules

if TYPE_CHECKING:
    from thusly.datalog import Closure
    from thusly.datalog.demand import Demand
    from thusly.productions.interpreter import Interpreter
    from thusly.prolog.machine import Machine

_FIRINGS_PROVED = 200


class ChosenAnswer(NamedTuple):
    """One answer to a question: which of Prolog's solutions gave it, and its variables' values."""

    solution: int
    values: Bindings


class Explainer:
    """Explains goals in one knowledge base. The engines are asked for only if they are needed.

    `require_told` raises the error for a relation that is neither declared nor told.
    """

    def __init__(
        self,
        rules: Rules,
        store: Store,
        closure: Callable[[], Closure],
        machine: Callable[[], Machine],
        runner: Interpreter | None,
        require_told: Callable[[Key, Span], None],
        fact_files: Sequence[FactFile] = (),
        demand: Callable[[Key], Demand | None] = lambda key: None,
    ) -> None:
        self._rules = rules
        self._store = store
        self._runner = runner
        self._require_told = require_told
        self._present = partial(
            PresentFacts, rules, store, closure, machine, runner, fact_files, demand
        )
        self._caches: dict[tuple[int, int], ExplanationCache] = {}

    def why(
        self,
        query: Query,
        bindings: Bindings,
        budget: Budget,
        choose: Callable[[Machine], ChosenAnswer] | None = None,
        seed: int | None = None,
    ) -> Explanation:
        """The proof of the first answer, or of the one that `choose` finds; or else why not."""
        return self._explain(query, bindings, budget, False, choose, seed)

    def why_not(self, query: Query, bindings: Bindings, budget: Budget) -> Explanation:
        """As `why`, but of a production that has fired it says why it does not fire again."""
        return self._explain(query, bindings, budget, again=True)

    def why_fired(self, budget: Budget) -> Explanation:
        """One proof of the latest firings of every production."""
        prover, root = Prover(self._present(budget, None)), ProofNode(True, "conjunction", "true")
        firings = prover.present.cache.firings
        for rule in self._rules.productions:
            for firing in islice(firings.on_record(rule) if firings else (), _FIRINGS_PROVED):
                root.parts.append(ProofNode(True, "fired", rule.name))
                prover.credit(root.parts[-1], "fired", firing)
        try:
            FailureExplainer(prover).complete(root)
        except Underivable as underivable:
            raise underivable.error from None
        return finish(root, Source("", ""))

    def _explain(
        self,
        query: Query,
        bindings: Bindings,
        budget: Budget,
        again: bool,
        choose: Callable[[Machine], ChosenAnswer] | None = None,
        seed: int | None = None,
    ) -> Explanation:
        version = self._store.version, self._runner.firings if self._runner else 0
        present = self._present(budget, self._caches.pop(version, None))
        choice = ChosenAnswer(1, {})
        try:
            if seed is not None:
                present.sandbox.machine().seed_random(seed)
            if choose is not None:
                with present.sandbox.rehearsal() as machine:
                    choice = choose(machine)
            failures = FailureExplainer(Prover(present))
            explanation = self._build(failures, query, bindings, again, choice)
        except Underivable as underivable:
            raise underivable.error from None
        # Only now, as an explanation that is cut short may leave it half written.
        self._caches = {version: present.cache}
        return explanation

    def _build(
        self,
        failures: FailureExplainer,
        query: Query,
        bindings: Bindings,
        again: bool,
        choice: ChosenAnswer,
    ) -> Explanation:
        with collector_paused():
            if (production := named_production(self._rules, query)) is not None:
                root = by_name(failures, production, bindings, again=again)
            elif self._is_action(query):
                root = by_action(failures, query.goal, bindings)
            elif (conditions := self._conditions(query, bindings)) is not None:
                root = _of_conditions(failures, conditions, {**choice.values, **bindings})
            else:
                root = failures.prolog.answer(query.goal, bindings, choice.solution)
            failures.complete(root)
            return finish(root, query.span.source)

    def _is_action(self, query: Query) -> bool:
        if type(query.goal) not in (str, tuple):
            return False
        key = key_of(query.goal)
        is_predicate = _is_defined(self._rules, key) or self._store.relations.get(key)
        return not is_predicate and bool(acting(self._rules, key))

    def _conditions(self, query: Query, bindings: Bindings) -> Conditions | None:
        """The goal as conditions, unless it is for Prolog to answer."""
        try:
            conditions = conditions_of(query, self._rules, bindings)
        except Error:
            if query.unordered:
                raise
            return None
        parts = list(walk(conditions))
        if not query.unordered and any(isinstance(part, Call) for part in parts):
            return None
        matches = [part for part in parts if isinstance(part, Match)]
        for match in matches:
            self._require(match)
        return conditions if query.unordered or (self._rules.has_rule_syntax and matches) else None

    def _require(self, match: Match) -> None:
        try:
            self._require_told(match.key, match.span)
        except Error as error:
            names = [each.name for each in self._rules.productions if isinstance(each.name, str)]
            hint = None if match.args else did_you_mean(match.key[0], names)
            if match.key[0] in names:
                hint = f"To ask about the rule, give its name alone: `{match.key[0]}`."
            raise Error(error.message, match.span, hint or error.hint) from None


def _is_defined(rules: Rules, key: Key) -> bool:
    return key in rules.declared or key in rules.definitions or key in rules.clauses


def named_production(rules: Rules, query: Query) -> Production | None:
    """The production that a goal names, unless a predicate has the same name."""
    name = query.goal
    if type(name) not in (str, int) or _is_defined(rules, key_of(name)):
        return None
    named = next((each for each in rules.productions if each.name == name), None)
    if named is None and type(name) is int:
        raise Error(f"there is no rule {name}", query.span)
    return named


def _of_conditions(
    failures: FailureExplainer, conditions: Conditions, bindings: Bindings
) -> ProofNode:
    search, wording = failures.search, failures.prover.wording(conditions)
    found = next(search.matches(conditions, bindings), None)
    if found is not None:
        parts = failures.prover.premises(conditions, found, wording)
    else:
        miss = failures.ties.nearest(conditions, bindings)
        for _, error in () if miss.failed else miss.errors:
            raise error
        parts = failures.parts(conditions, miss, wording)
    if len(parts) == len(conditions) == 1:
        return parts[0]
    goal = substitute(as_goal(conditions), found or bindings)
    label = wording.conditions(conditions, found or bindings)
    return ProofNode(found is not None, "conjunction", goal, parts, label=label)
