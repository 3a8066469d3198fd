"""What is worked out once for a program, to answer questions under demand."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

from thusly.compiler.matcher import matcher
from thusly.compiler.selections import selection_of
from thusly.core.cells import Row
from thusly.core.terms import Key, Pattern, Variable
from thusly.datalog.adornments import Adornment, adornment, adornment_of, ends_of
from thusly.datalog.code import ClosureCode
from thusly.datalog.magic_sets import Method, Rewritten, rewrite
from thusly.datalog.sideways import subgoals
from thusly.syntax.analysis.binding import mentioned, walk
from thusly.syntax.analysis.dependencies import depends_on, read_by
from thusly.syntax.conditions import Aggregate, Between, Call, Compare, Condition, Match, Unify
from thusly.syntax.model import Rules

_KEPT = 512


class Foundation(NamedTuple):
    """All that a defined relation rests on.

    `is_fit`: it can be derived under demand, as no Prolog goal in it leads back to a definition.
    `is_bulky`: resolution would be slow on it, even with a bound argument.
    `has_modes`: some of it keeps only best values.
    """

    relations: tuple[Key, ...]
    is_fit: bool
    is_bulky: bool
    has_modes: bool
    calls_prolog: bool


class Stage(NamedTuple):
    """A question's demand on one relation: the values of `args` wherever `before` hold."""

    call: Adornment
    args: tuple[Pattern, ...]
    before: tuple[Condition, ...]


class DemandProgram(NamedTuple):
    """The rewritten rules for some calls, and their code."""

    rewritten: Rewritten
    code: ClosureCode


class DemandCode:
    """The rewritings of one program's definitions, each made when it is first needed."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.recursion_of = {
            key: stratum.keys
            for stratum in rules.strata
            if stratum.recursive
            for key in stratum.keys
        }
        self.foundation = cache(self._foundation)
        self.adornment = lru_cache(_KEPT)(lambda key, columns: adornment(rules, key, columns))
        self.program = lru_cache(_KEPT)(self._program)
        self.ends = lru_cache(_KEPT)(partial(ends_of, rules))
        self.selection = lru_cache(_KEPT)(partial(selection_of, rules))
        self.finder = lru_cache(_KEPT)(self._finder)
        self.stages = lru_cache(_KEPT)(self._stages)

    def _foundation(self, key: Key) -> Foundation:
        rules = self.rules
        reached = depends_on(rules, [key])
        keys = sorted(filter(None, reached))
        definitions = [rule for each in keys for rule in rules.definitions.get(each, ())]
        parts = [part for rule in definitions for part in walk(rule.conditions)]
        calls = [part for part in parts if isinstance(part, Call)]
        called = depends_on(rules, read_by(calls, rules.own))
        has_modes = any(each in rules.modes and each in rules.definitions for each in keys)
        return Foundation(
            relations=tuple(dict.fromkeys([key, *(p.key for p in parts if isinstance(p, Match))])),
            is_fit=None not in reached
            and called.isdisjoint(rules.definitions)
            and not rules.chances,
            is_bulky=not reached.isdisjoint(self.recursion_of)
            or any(self.is_bulky(rule.conditions) for rule in definitions),
            has_modes=has_modes,
            calls_prolog=not called.isdisjoint(rules.own) or not all(map(self._is_builtin, called)),
        )

    def _is_builtin(self, key: Key | None) -> bool:
        return key is not None and self.rules.is_builtin(key)

    def _program(self, calls: tuple[Adornment, ...], method: Method) -> DemandProgram:
        rewritten = rewrite(self.rules, calls, method)
        return DemandProgram(rewritten, ClosureCode(rewritten.rules))

    def _finder(
        self, conditions: Sequence[Condition], given: Sequence[Variable], args: Sequence[Pattern]
    ) -> Callable[..., Iterator[Row]]:
        return matcher(self.rules, conditions, given, args)

    def _stages(
        self, conditions: Sequence[Condition], given: tuple[Variable, ...]
    ) -> tuple[Stage, ...]:
        stages = []
        for match, columns, before in subgoals(self.rules, conditions, (), given):
            call = adornment_of(self.rules, match, columns)
            stages.append(Stage(call, call.select(match.args), before))
        return tuple(stages)

    @staticmethod
    def is_bulky(conditions: Sequence[Condition]) -> bool:
        """Whether they aggregate, or join by a comparison, or join in a cycle."""
        kinds = [type(part) for part in walk(conditions)]
        matches = kinds.count(Match)
        compares = Compare in kinds or Between in kinds or any(map(_equates, conditions))
        return Aggregate in kinds or (compares and matches > 1) or _is_cyclic(conditions)


def _equates(condition: Condition) -> bool:
    return (
        isinstance(condition, Unify) and type(condition.left) is type(condition.right) is Variable
    )


def _is_cyclic(conditions: Sequence[Condition]) -> bool:
    """Whether matches are left once those that hang on to another are taken off (GYO reduction)."""
    edges = [mentioned(each) for each in conditions if isinstance(each, Match)]
    while len(edges) > 2:
        uses = Counter(variable for edge in edges for variable in edge)
        for at, edge in enumerate(edges):
            shared = {variable for variable in edge if uses[variable] > 1}
            if any(shared <= other for other in edges if other is not edge):
                del edges[at]
                break
        else:
            return True
    return False
