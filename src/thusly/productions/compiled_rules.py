"""One production as code: its searches, its postconditions, its action and its priority."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeAlias

from thusly.compiler.effects import EffectWriter, every_postcondition, write_effects
from thusly.compiler.module import Module
from thusly.compiler.ranked_join_plan import SeedGuard, constant_cells, has_age, seed_guards
from thusly.compiler.ranked_joins import Sought, load_search, write_search
from thusly.core.arithmetic import evaluate
from thusly.core.cells import Row
from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import Key, Pattern, args_of, key_of, variables
from thusly.productions.normalise import NormalForm, blocker
from thusly.store import Relation
from thusly.syntax.analysis.binding import walk
from thusly.syntax.conditions import Add, ForAll, Match, Not, Remove, Update
from thusly.syntax.model import Rules

Instantiation: TypeAlias = tuple[Any, ...]
"""A match: the production's number, and then its variables' cells."""
RankedMatch: TypeAlias = tuple[tuple[Any, ...], Instantiation]
RankedJoin: TypeAlias = Generator[RankedMatch, bool | None, None]

_CHANGES_IN_A_SET = 3


class Trigger:
    """An entry to a production's join: from a row that came or went, a whole match, or nothing."""

    def __init__(self, rule: CompiledProduction, sought: Sought, *, adds: bool = False) -> None:
        self.rule = rule
        self.sought = sought
        self.adds = adds
        self._searches: list[Callable[..., RankedJoin] | None] = [None, None]
        self.restarts: dict[tuple[bool, bool], Any] = {}
        """What `restarts` has compiled for it."""

    @cached_property
    def guards(self) -> list[SeedGuard]:
        seed = self.sought.seed
        return seed_guards(self.rule.watched, self.sought.conditions, seed) if seed else []

    def search(self, newest: bool) -> Callable[..., RankedJoin]:
        search = self._searches[newest]
        if search is None:
            search = self._searches[newest] = load_search(self.rule.watched, self.sought, newest)
        return search


class CompiledProduction:
    """One production. Its functions are compiled when they are first needed."""

    def __init__(self, rules: Rules, watched: Rules, parts: NormalForm) -> None:
        production = self.production = parts.production
        self.rules = rules
        self.watched = watched
        self.number = production.number
        self.variables = parts.variables
        self.conditions = parts.conditions
        self.action = None if production.action is None else key_of(production.action)[0]
        self.priority = _fixed_priority(rules, production.priority)
        self.aged_facts = [
            each for each in parts.conditions if isinstance(each, Match) and has_age(watched, each)
        ]

        sought = partial(Sought, self.number, self.variables, parts.conditions)
        self.everything = Trigger(self, sought())
        self.recheck = Trigger(self, sought(given=self.variables))
        self.triggers = [Trigger(self, each, adds=adds) for each, adds in seeded(sought())]
        self.former = Trigger(self, sought(parts.former_view)) if parts.former_view else None
        """The entry for the seeds that a file has for the view's former columns."""

        effects = list(every_postcondition(production.postconditions))
        added = {each.key for each in effects if isinstance(each, Add | Update)}
        removed = {each.key for each in effects if isinstance(each, Remove | Update)}
        self.writes = added | removed
        changes = sum(_CHANGES_IN_A_SET if isinstance(each, Update) else 1 for each in effects)
        # How many more firings of a plain counter, with its two changes, would take as long.
        self.extra_effort = max(changes - 1, 0) // 2
        self.may_restore = not added.isdisjoint(removed)
        # A `set` keeps its record's key, so only an addition can clash.
        self.may_clash = any(
            isinstance(each, Add)
            and each.key in rules.records
            and rules.records[each.key].key_columns
            for each in effects
        )
        match production.postconditions:
            case (Add() as add,):
                self.sole_addition: Add | None = add
            case _:
                self.sole_addition = None
        self.for_all_reads_definitions = any(
            isinstance(part, Match) and part.key in rules.definitions
            for each in effects
            if isinstance(each, ForAll)
            for part in walk(each.conditions)
        )

    @cached_property
    def effects(self) -> Callable[..., bool]:
        return self._loaded(self._write_effects)

    @cached_property
    def arguments(self) -> Callable[..., Row]:
        """From a match to the cells of its action's arguments."""
        return self._loaded(self._write_arguments)

    @cached_property
    def _priority_of(self) -> Callable[..., Any]:
        return self._loaded(self._write_priority)

    def negated_priority(self, match: Instantiation) -> Any:
        if self.priority is not None:
            return -self.priority
        return negated(self._priority_of(None, None, None, match), self.production.span)

    def lacks_a_fact(self, relations: Mapping[Key, Relation]) -> bool:
        """Whether some told fact that it needs has no row even with the right constants."""
        for fact in self.aged_facts:
            cells = constant_cells(fact)
            if not relations[fact.key].lookup(tuple(cells), list(cells.values())):
                return True
        return False

    def listing(self, newest: bool) -> str:
        module = Module()
        for place, trigger in enumerate([self.everything, *self.triggers]):
            name = f"rule{self.number}_search{place}"
            write_search(module, self.watched, name, trigger.sought, newest)
        self._write_effects(module, f"rule{self.number}_effects")
        return module.listing()

    def _loaded(self, write: Callable[[Module, str], None]) -> Callable[..., Any]:
        module = Module()
        write(module, "function")
        function: Callable[..., Any] = module.load()["function"]
        return function

    def _write_effects(self, module: Module, name: str) -> None:
        write_effects(module, self.rules, name, self.variables, self.production.postconditions)

    def _write_arguments(self, module: Module, name: str) -> None:
        arguments = args_of(self.production.action or "")
        self._write_value(module, name, lambda e: e.row(arguments))

    def _write_priority(self, module: Module, name: str) -> None:
        self._write_value(module, name, lambda e: e.number(self.production.priority))

    def _write_value(self, module: Module, name: str, value: Callable[[EffectWriter], str]) -> None:
        emitter = EffectWriter(module, self.rules, name, (), ["match"])
        emitter.span = self.production.span
        emitter.unpack([None, *self.variables], "match")
        emitter.line(f"return {value(emitter)}")
        emitter.finish()


def seeded(whole: Sought) -> Iterator[tuple[Sought, bool]]:
    """A search from each change that can make a match true, and whether that change adds a row."""
    for each in whole.conditions:
        if isinstance(each, Match):
            yield replace(whole, seed=each), True
        elif isinstance(each, Not) and (found := blocker(each)):
            yield replace(whole, seed=found[0], seed_tests=found[1]), False


def following(search: RankedJoin) -> RankedMatch | None:
    """The match after the one that a search has just given."""
    try:
        return search.send(True)
    except StopIteration:
        return None


def every_match(search: RankedJoin) -> Iterator[RankedMatch]:
    """All that a search gives while no fact changes."""
    try:
        found = next(search)
        while True:
            yield found
            found = search.send(True)
    except StopIteration:
        return


def negated(priority: Any, span: Span | None) -> Any:
    try:
        if math.isfinite(priority):
            return -priority
    except OverflowError:
        return -priority
    except TypeError:
        pass
    raise Error(f"a priority must be a finite number, not {priority}", span)


def _fixed_priority(rules: Rules, priority: Pattern) -> Any:
    """The priority, or None if each match must work it out, and so meet any error in it."""
    try:
        value = None if variables(priority) else evaluate(priority, rules.functions)
        return value if value is not None and math.isfinite(value) else None
    except (Error, TypeError, OverflowError):
        return None
