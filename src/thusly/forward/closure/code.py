"""A program's definitions, arranged for the closure and shared by all its knowledge bases."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

from thusly.compiler.matcher import matcher
from thusly.compiler.module import Module
from thusly.compiler.steps import by_name
from thusly.core.cells import Row
from thusly.core.terms import Key, Variable, make_term
from thusly.forward.closure.derivations import Derivation, Trigger, compiled
from thusly.forward.closure.dispatch import Dispatch, constants_of
from thusly.forward.closure.pair_joins import write_round
from thusly.store import Columns
from thusly.syntax.binding import binds, walk
from thusly.syntax.conditions import Call, Condition, Match
from thusly.syntax.dependencies import depends_on
from thusly.syntax.goals import called
from thusly.syntax.model import Definition, Rules, Stratum

_RULES_FOR_AN_INDEX = 5
_MOST_CONDITIONS_FOR_PAIRS = 6
_QUESTIONS_KEPT = 512


class StratumCode:
    """`gates` are what a definition's first condition must find in an index for it to be worth
    compiling and running. A stamp in a recursive stratum is `round * width + position`."""

    def __init__(self, rules: Rules, number: int, stratum: Stratum, crowded: set[Any]) -> None:
        self.rules = rules
        self.number = number
        self.keys = stratum.keys
        self.recursive = stratum.recursive
        self.gates: dict[Derivation, tuple[Key, Columns, Any]] = {}
        self.derivations: dict[Key, list[Derivation]] = {key: [] for key in self.keys}
        for key, derivations in self.derivations.items():
            for position, definition in enumerate(rules.definitions[key], 1):
                gate = _gate(definition)
                indexed = gate is not None and gate[:2] in crowded
                derivations.append(
                    Derivation(rules, definition, position, self.derivations, indexed)
                )
                if gate and indexed:
                    self.gates[derivations[-1]] = gate
        self.all = [each for derivations in self.derivations.values() for each in derivations]
        self.width = 1 + max(map(len, self.derivations.values()))
        self.key_columns = {
            key: record.key_columns
            for key in self.keys
            if (record := rules.records.get(key)) and record.key_columns
        }
        parts = [part for each in self.all for part in walk(each.definition.conditions)]
        self.reads = {part.key for part in parts if isinstance(part, Match)}
        goals = [make_term(part.key[0], part.args) for part in parts if isinstance(part, Call)]
        self.calls = {key for goal in goals for key in called(goal)}

    @cached_property
    def starters(self) -> list[Derivation]:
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
    def loops(self) -> list[Trigger]:
        """Where the stratum reads itself."""
        triggers = [trigger for each in self.all for trigger in each.triggers]
        return [each for each in triggers if each.occurrence.match.key in self.derivations]

    @cached_property
    def readers(self) -> dict[Key, Dispatch[Trigger]]:
        readers: dict[Key, Dispatch[Trigger]] = {key: Dispatch() for key in self.keys}
        for trigger in self.loops:
            readers[trigger.seed.key].add(trigger.seed.args, trigger)
        return readers

    @cached_property
    def heads(self) -> dict[Key, Dispatch[Derivation]]:
        heads: dict[Key, Dispatch[Derivation]] = {key: Dispatch() for key in self.keys}
        for each in self.all:
            heads[each.key].add(each.definition.args, each)
        return heads

    @cached_property
    def holds_pairs(self) -> bool:
        """Whether this is a linear recursion over relations of two plain columns."""
        records = [self.rules.records.get(key) for key in self.keys]
        return (
            self.recursive
            and all(arity == 2 for _, arity in self.keys)
            and not any(record.key_columns or any(record.types) for record in records if record)
            and not self.calls
            and all(map(self._is_plain_loop, self.loops))
        )

    def _is_plain_loop(self, trigger: Trigger) -> bool:
        conditions = trigger.occurrence.conditions
        own = [c for c in walk(conditions) if isinstance(c, Match) and c.key in self.derivations]
        first, second = trigger.seed.args
        return (
            len(own) == 1
            and len(conditions) <= _MOST_CONDITIONS_FOR_PAIRS
            and type(first) is type(second) is Variable
            and first != second
        )

    @cached_property
    def pair_rounds(self) -> dict[Key, list[tuple[Derivation, Callable[..., None]]]]:
        rounds: dict[Key, list[tuple[Derivation, Callable[..., None]]]] = {k: [] for k in self.keys}
        for each in self.loops:
            rounds[each.seed.key].append((each.derivation, compiled(partial(write_round, each))))
        return rounds


def _gate(definition: Definition) -> tuple[Key, Columns, Any] | None:
    first = definition.conditions[0] if definition.conditions else None
    if not isinstance(first, Match):
        return None
    columns, values = constants_of(first.args)
    return (first.key, columns, values) if 0 < len(columns) < len(first.args) else None


class ClosureCode:
    """`through_prolog` gives the strata whose goals can read a relation, or for None, any one.

    `calling_clauses` are those whose goals go beyond the built-ins.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        gates = [_gate(each) for group in rules.definitions.values() for each in group]
        counts = Counter(gate[:2] for gate in gates if gate)
        crowded = {gate for gate, count in counts.items() if count >= _RULES_FOR_AN_INDEX}
        self.strata = [StratumCode(rules, *each, crowded) for each in enumerate(rules.strata)]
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
    def readers(self) -> dict[Key, Dispatch[tuple[StratumCode, Trigger]]]:
        """For each relation, where the strata above it read it."""
        readers: dict[Key, Dispatch[tuple[StratumCode, Trigger]]] = {}
        for stratum in self.strata:
            for derivation in stratum.all:
                for part in (*derivation.tallied, derivation):
                    for trigger in part.triggers:
                        match = trigger.occurrence.match
                        if match.key not in stratum.derivations:
                            dispatch = readers.setdefault(match.key, Dispatch())
                            dispatch.add(match.args, (stratum, trigger))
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
        return wanted, matcher(self.rules, conditions, bound, wanted, snapshot=True)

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
                        write_round(trigger, module, f"{name}_round_{number}")
                    trigger.write(module, f"{name}_change_{number}")
        return module.listing() if self.strata else ""
