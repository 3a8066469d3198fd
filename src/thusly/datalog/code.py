"""A program's definitions, stratified and compiled, and shared by all its knowledge bases."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import TypeAlias

from thusly.compiler.discrimination import DiscriminationNet, Guard, guards_of
from thusly.compiler.matcher import matcher
from thusly.compiler.module import Module
from thusly.compiler.selections import selector
from thusly.compiler.steps import by_name
from thusly.core.cells import Row
from thusly.core.terms import Key, Variable, make_term
from thusly.datalog.binary_joins import write_round
from thusly.datalog.binary_relations import BINARY, Pairing
from thusly.datalog.compiled_rules import CompiledDefinition, DeltaRule, compiled
from thusly.datalog.effort import makes_values
from thusly.datalog.emitters import keeps_types
from thusly.syntax.analysis.binding import binds, variables_of, walk
from thusly.syntax.analysis.dependencies import depends_on
from thusly.syntax.analysis.goals import called
from thusly.syntax.conditions import Call, Condition, Match
from thusly.syntax.model import Definition, Rules, Stratum

_MOST_CONDITIONS_FOR_PAIRS = 6
_QUESTIONS_KEPT = 512
_VALUES_FOR_AN_INDEX = 5


class StratumCode:
    """The compiled definitions of one stratum.

    A stamp in a recursive stratum is `round * width + position`.
    """

    def __init__(
        self, rules: Rules, number: int, stratum: Stratum, guards: dict[Definition, Guard]
    ) -> None:
        self.rules = rules
        self.number = number
        self.keys = stratum.keys
        self.recursive = stratum.recursive
        self.modes = {key: rules.modes[key][0] for key in self.keys if key in rules.modes}
        own = frozenset(self.keys)
        self.derivations = {
            key: [
                CompiledDefinition(rules, definition, position, own, guards.get(definition))
                for position, definition in enumerate(rules.definitions[key], 1)
            ]
            for key in self.keys
        }
        self.all = [each for derivations in self.derivations.values() for each in derivations]
        self.width = 1 + max(map(len, self.derivations.values()))
        self.key_columns = {
            key: record.key_columns
            for key in self.keys
            if (record := rules.records.get(key)) and 0 < len(record.key_columns) < key[1]
        }
        parts = [part for each in self.all for part in walk(each.definition.conditions)]
        self.reads = {part.key for part in parts if isinstance(part, Match)}
        goals = [make_term(part.key[0], part.args) for part in parts if isinstance(part, Call)]
        self.calls = {key for goal in goals for key in called(goal, rules.own)}

    @cached_property
    def starters(self) -> list[CompiledDefinition]:
        """The definitions that can hold before the stratum has any rows."""
        return [
            each
            for each in self.all
            if not any(
                isinstance(condition, Match) and condition.key in self.derivations
                for condition in each.definition.conditions
            )
        ]

    @cached_property
    def loops(self) -> list[DeltaRule]:
        """Where the stratum reads itself."""
        triggers = [trigger for each in self.all for trigger in each.triggers]
        return [each for each in triggers if each.occurrence.match.key in self.derivations]

    @cached_property
    def may_not_end(self) -> bool:
        return any(makes_values(trigger.derivation.definition) for trigger in self.loops)

    def input_triggers(self) -> list[DeltaRule]:
        """Where the stratum, and the accumulators of its aggregates, read other relations."""
        parts = [part for each in self.all for part in (*each.tallied, each)]
        triggers = [trigger for part in parts for trigger in part.triggers]
        return [each for each in triggers if each.occurrence.match.key not in self.derivations]

    @cached_property
    def readers(self) -> dict[Key, DiscriminationNet[DeltaRule]]:
        readers: dict[Key, DiscriminationNet[DeltaRule]] = {
            key: DiscriminationNet() for key in self.keys
        }
        for trigger in self.loops:
            readers[trigger.seed.key].add(trigger.seed.args, trigger)
        return readers

    @cached_property
    def heads(self) -> dict[Key, DiscriminationNet[CompiledDefinition]]:
        heads: dict[Key, DiscriminationNet[CompiledDefinition]] = {
            key: DiscriminationNet() for key in self.keys
        }
        for each in self.all:
            heads[each.key].add(each.definition.args, each)
        return heads

    @cached_property
    def holds_pairs(self) -> bool:
        """Whether this is a linear recursion over pairs, with no key or type to check."""
        return (
            self.recursive
            and (self.pairing is not BINARY or all(arity == 2 for _, arity in self.keys))
            and not (self.key_columns or self.modes)
            and not self.calls
            and all(map(self._is_plain_loop, self.loops))
        )

    def _is_plain_loop(self, trigger: DeltaRule) -> bool:
        conditions = trigger.occurrence.conditions
        own = [c for c in walk(conditions) if isinstance(c, Match) and c.key in self.derivations]
        args = trigger.seed.args
        return (
            len(own) == 1
            and keeps_types(self.rules, trigger.derivation.definition)
            and len(conditions) <= _MOST_CONDITIONS_FOR_PAIRS
            and all(type(arg) is Variable for arg in args)
            and len(set(args)) == len(args)
        )

    @cached_property
    def _kept_columns(self) -> list[int]:
        """The columns that every step of the recursion passes on as they are."""
        steps = [(each.derivation.definition.args, each.seed.args) for each in self.loops]
        return [
            column
            for column in range(min(arity for _, arity in self.keys))
            if all(
                type(head[column]) is Variable
                and len(seed) > column
                and head[column] == seed[column]
                for head, seed in steps
            )
        ]

    @cached_property
    def kept_column(self) -> int | None:
        return next(iter(self._kept_columns), None)

    @cached_property
    def pairing(self) -> Pairing:
        """If the recursion changes just one column of its relation, that one is the second."""
        (_, arity), *others = self.keys
        if others or arity < 2 or any(each.occurrence.within for each in self.loops):
            return BINARY
        changing = [column for column in range(arity) if column not in self._kept_columns]
        if len(changing) != 1 or (arity, *changing) == (2, 1):
            return BINARY
        return Pairing(arity, changing[0])

    @cached_property
    def pair_rounds(self) -> dict[Key, list[tuple[CompiledDefinition, Callable[..., None]]]]:
        rounds: dict[Key, list[tuple[CompiledDefinition, Callable[..., None]]]] = {
            k: [] for k in self.keys
        }
        for each in self.loops:
            rounds[each.seed.key].append(
                (each.derivation, compiled(partial(write_round, each, self.pairing)))
            )
        return rounds


ReadingRule: TypeAlias = tuple[StratumCode, DeltaRule]


class ClosureCode:
    """All the strata of a program, and which relations each reads.

    `through_prolog` gives the strata whose goals can read a relation, or for None, any one.

    `calling_clauses` are those whose goals go beyond the built-ins.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        facts = {
            each: [c for c in each.conditions if isinstance(c, Match) and variables_of(*c.args)]
            for group in rules.definitions.values()
            for each in group
        }
        guards = guards_of(facts, _VALUES_FOR_AN_INDEX)
        self.strata = [StratumCode(rules, *each, guards) for each in enumerate(rules.strata)]
        self.stratum_of = {key: stratum for stratum in self.strata for key in stratum.keys}
        self.through_prolog: dict[Key | None, list[StratumCode]] = {}
        for stratum in self.strata:
            for key in depends_on(rules, stratum.calls) if stratum.calls else ():
                self.through_prolog.setdefault(key, []).append(stratum)
        self.calling_clauses = [
            stratum
            for stratum in self.strata
            if any(
                not key or key in rules.clauses or not rules.is_builtin(key)
                for key in stratum.calls
            )
        ]
        self.inputs = {*self.stratum_of, *self.through_prolog}.union(
            *(s.reads for s in self.strata)
        )
        self.question = lru_cache(_QUESTIONS_KEPT)(self._question)

    @cached_property
    def readers(self) -> dict[Key, DiscriminationNet[ReadingRule]]:
        """For each relation, where the strata above it read it."""
        readers: dict[Key, DiscriminationNet[ReadingRule]] = {}
        for stratum in self.strata:
            for trigger in stratum.input_triggers():
                match = trigger.occurrence.match
                net = readers.setdefault(match.key, DiscriminationNet())
                net.add(match.args, (stratum, trigger), trigger.relaying_guard())
        return readers

    def _question(
        self, conditions: Sequence[Condition], bound: Sequence[Variable]
    ) -> tuple[tuple[Variable, ...], Callable[..., Iterator[Row]]]:
        """The variables that the conditions bind, and the function that finds their values."""
        found = {
            variable
            for condition in conditions
            for variable in binds(condition)
            if not (variable.anonymous and isinstance(condition, Call))
        }
        wanted = by_name(found.difference(bound))
        if selected := selector(self.rules, conditions, bound, wanted):
            return wanted, selected
        return wanted, matcher(self.rules, conditions, bound, wanted, snapshot=True, indexed=True)

    def source(self) -> str:
        """The functions that derive each definition, at first and after a change."""
        module = Module()
        for stratum in self.strata:
            for derivation in stratum.all:
                name = f"definition_{derivation.definition.number + 1}"
                if derivation in stratum.starters:
                    derivation.write_whole(module, name)
                for number, trigger in enumerate(derivation.triggers, 1):
                    if stratum.holds_pairs and trigger in stratum.loops:
                        write_round(trigger, stratum.pairing, module, f"{name}_round_{number}")
                    trigger.write(module, f"{name}_change_{number}")
        return module.listing() if self.strata else ""
