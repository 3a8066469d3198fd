"""Splits productions into plain conditions, which are searched lazily, and definitions of the rest.

A condition is plain if one changed fact shows which matches it made true: a fact, the absence of a
fact, or anything that reads no facts. An `or`, an aggregate, a longer `not` and Prolog are not.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from thusly.core.terms import Key, Variable
from thusly.syntax.analysis.binding import binds, mentioned, walk
from thusly.syntax.analysis.dependencies import depends_on
from thusly.syntax.analysis.ordering import order
from thusly.syntax.conditions import Call, Condition, Match, Not
from thusly.syntax.model import Definition, Production, Rules, Stratum


@dataclass(frozen=True, slots=True)
class NormalForm:
    """A production with plain `conditions`, one of which matches `definition`, if there is one."""

    production: Production
    variables: tuple[Variable, ...]
    conditions: tuple[Condition, ...]
    definition: Definition | None


def normalise(rules: Rules, production: Production) -> NormalForm:
    variables = _match_variables(production)
    if all(map(_is_plain, production.conditions)):
        return NormalForm(production, variables, production.conditions, None)
    ordered = order(production.conditions)
    end = max(at for at, each in enumerate(ordered, 1) if not _is_plain(each))
    # What is written ahead of a condition goes with it, as it may bind or guard it.
    ahead, rest = ordered[:end], ordered[end:]
    bound = set[Variable]().union(*map(binds, ahead))
    args = tuple(each for each in variables if each in bound)
    key = f"conditions of rule #{production.number}", len(args)
    aged = [each for each in ahead if isinstance(each, Match) and each.key not in rules.definitions]
    return NormalForm(
        production,
        variables,
        (Match(key, args, production.span), *aged, *rest),
        Definition(0, key, args, ahead, production.span),
    )


def blocker(absence: Not) -> tuple[Match, tuple[Condition, ...]] | None:
    """The fact that a plain `not` forbids, and the test that a row of it did block the match."""
    facts = [each for each in absence.conditions if isinstance(each, Match)]
    if not facts:
        return None
    tests = tuple(each for each in absence.conditions if each is not facts[0])
    if not tests:
        return facts[0], ()
    known = absence.shared | binds(facts[0])
    shared = frozenset(known & set[Variable]().union(*map(mentioned, tests)))
    return facts[0], (Not((Not(tests, shared, absence.span),), shared, absence.span),)


def watched_rules(rules: Rules, splits: Iterable[NormalForm]) -> tuple[Rules, set[Key | None]]:
    """The program with just the definitions that productions read, and all that those read."""
    own: dict[Key, tuple[Definition, ...]] = {}
    read: set[Key] = set()
    number = sum(map(len, rules.definitions.values()))
    for each in splits:
        read.update(part.key for part in walk(each.conditions) if isinstance(part, Match))
        if each.definition:
            own[each.definition.key] = (replace(each.definition, number=number + len(own)),)
    whole = replace(rules, definitions={**rules.definitions, **own})
    needed = depends_on(whole, read & whole.definitions.keys())
    strata = [each for each in rules.strata if None in needed or each.keys[0] in needed]
    strata += [Stratum((key,), recursive=False) for key in own]
    definitions = {key: whole.definitions[key] for each in strata for key in each.keys}
    return replace(rules, definitions=definitions, strata=tuple(strata)), needed


def _is_plain(condition: Condition) -> bool:
    readers = [each for each in walk([condition]) if isinstance(each, Match | Call)]
    if not readers or isinstance(condition, Match):
        return True
    return (
        isinstance(condition, Not)
        and len(readers) == 1
        and isinstance(readers[0], Match)
        and readers[0] in condition.conditions
    )


def _match_variables(production: Production) -> tuple[Variable, ...]:
    """All but a `_` in a Prolog goal, which may be left unbound and so tells no matches apart."""
    ignored = {
        variable
        for each in production.conditions
        if isinstance(each, Call)
        for variable in mentioned(each)
        if variable.anonymous
    }
    return tuple(each for each in production.variables if each not in ignored)
