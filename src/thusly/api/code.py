"""What is worked out once for a program, and shared by all its knowledge bases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

from thusly.api.merged_rows import Counted
from thusly.api.names import Names
from thusly.core.budget import collector_paused
from thusly.core.terms import Key
from thusly.store import Store
from thusly.syntax import Query, Rules, as_definitions, conditions_of, read_query
from thusly.syntax.analysis.binding import walk
from thusly.syntax.analysis.dependencies import depends_on, read_by
from thusly.syntax.analysis.goals import called
from thusly.syntax.analysis.meta_predicates import SEQUENCES
from thusly.syntax.analysis.side_effects import changes_state
from thusly.syntax.conditions import Call, Match
from thusly.syntax.told_words import with_relation

if TYPE_CHECKING:
    from thusly.datalog import ClosureCode
    from thusly.datalog.demand_code import DemandCode
    from thusly.planning import Planner
    from thusly.productions.interpreter import ProductionCode
    from thusly.prolog import PrologCode
    from thusly.prolog.protocol import Builtin

_QUERIES_KEPT = 512


class Code:
    """A program's compiled form. Each engine is imported, and its part compiled, on first use."""

    def __init__(self, rules: Rules, allow_files: bool) -> None:
        self.rules = rules
        self.allow_files = allow_files
        self.builtins: Callable[[], Mapping[Key, Builtin]] = dict
        """Makes the built-ins that need the layers above Prolog."""
        self.names = Names(rules)
        self.odds_cache: dict[Any, Any] = {}
        remembered = lru_cache(_QUERIES_KEPT)
        self.query: Callable[[str], Query] = remembered(partial(read_query, rules=rules))
        self.conditions = remembered(lambda query, given: conditions_of(query, rules, given))
        self.needed_by: Callable[[Query], frozenset[Key]] = remembered(self._needed_by)
        self.may_change: Callable[[Query], bool] = remembered(self._may_change)
        self.may_ask: Callable[[Query], bool] = remembered(self._may_ask)
        self.answers_are_a_set: Callable[[Query], bool] = remembered(self._answers_are_a_set)
        self.needed_for: Callable[[Key], frozenset[Key]] = cache(lambda key: self._needed([key]))
        self.with_relation: Callable[[Key], Code] = cache(self._with_relation)
        self.as_definitions: Callable[[frozenset[Key]], Code] = remembered(self._as_definitions)

    def empty_store(self) -> Store:
        records = self.rules.records.items()
        return Store({key: record.key_columns for key, record in records if record.key_columns})

    @cached_property
    def first_store(self) -> Store:
        """The program's own facts, which each knowledge base copies."""
        store = self.empty_store()
        with collector_paused():
            for key, run in self.rules.facts.runs():
                store.tell_all(key, self.rules.facts.rows[run.start : run.stop])
        return store

    @cached_property
    def counted(self) -> Counted:
        return Counted(self.rules)

    @cached_property
    def closure(self) -> ClosureCode:
        from thusly.datalog import ClosureCode

        return ClosureCode(self.rules)

    @cached_property
    def demand(self) -> DemandCode:
        from thusly.datalog.demand_code import DemandCode

        return DemandCode(self.rules)

    @cached_property
    def productions(self) -> ProductionCode:
        from thusly.productions.interpreter import ProductionCode

        return ProductionCode(self.rules)

    @cached_property
    def prolog(self) -> PrologCode:
        from thusly.prolog import PrologCode

        return PrologCode(self.rules, self.builtins())

    @cached_property
    def planner(self) -> Planner:
        from thusly.planning import Planner

        return Planner(self.rules)

    @cached_property
    def needed_to_fire(self) -> frozenset[Key]:
        """What productions read, however indirectly, and what any rule hopes will be told."""
        read = [key for rule in self.rules.productions for key in read_by(rule.conditions)]
        return self._needed(read).union(self.rules.undeclared)

    @cached_property
    def definitions_have_effects(self) -> bool:
        """Whether deriving facts may read, write or assert, through the Prolog that it calls."""
        rules = self.rules
        conditions = [each.conditions for group in rules.definitions.values() for each in group]
        if not any(isinstance(part, Call) for body in conditions for part in walk(body)):
            return False
        from thusly.prolog.system_predicates import has_effects

        reached = depends_on(rules, rules.definitions)
        return any(key is None or (key not in rules.own and has_effects(key)) for key in reached)

    @cached_property
    def matched(self) -> frozenset[Key]:
        """The relations that conditions take as sets of rows, without asking Prolog."""
        rules = self.rules
        bodies = [each.conditions for group in rules.definitions.values() for each in group]
        bodies += [each.conditions for each in rules.productions]
        return frozenset(
            part.key for body in bodies for part in walk(body) if isinstance(part, Match)
        )

    def _may_change(self, query: Query) -> bool:
        """Whether answering may change the knowledge base, as a goal made at run time may."""
        reached = depends_on(self.rules, called(query.goal))
        return any(key is None or changes_state(key) for key in reached - self.rules.own)

    def _may_ask(self, query: Query) -> bool:
        """Whether answering may come to an askable, also by a goal that is made or asserted."""
        rules = self.rules
        if not rules.vocabulary.askables:
            return False
        reached = depends_on(rules, called(query.goal, rules.own))
        return None in reached or not rules.dynamic.isdisjoint(reached)

    def _answers_are_a_set(self, query: Query) -> bool:
        rules = self.rules
        keys = set(filter(None, called(query.goal, rules.own)))
        is_relational = not (keys.isdisjoint(rules.definitions) and keys.isdisjoint(rules.records))
        # Rules speak of sets, so what differs only in a field that was left out is one answer,
        # unless the goal counts its answers, as `limit(3, …)` does.
        return keys.isdisjoint(rules.clauses) and (
            query.unordered or (is_relational and (keys & SEQUENCES) <= rules.own)
        )

    def _needed_by(self, query: Query) -> frozenset[Key]:
        return self._needed(called(query.goal))

    def _needed(self, keys: Iterable[Key | None]) -> frozenset[Key]:
        return frozenset(filter(None, depends_on(self.rules, keys)))

    def _with_relation(self, key: Key) -> Code:
        return Code(with_relation(self.rules, key), self.allow_files)

    def _as_definitions(self, keys: frozenset[Key]) -> Code:
        return Code(as_definitions(self.rules, keys), self.allow_files)
