"""Productions, split into plain conditions, which are searched lazily, and definitions of the rest.

A condition is plain if one changed fact shows which matches it made true: a fact, the absence of a
fact, or anything that reads no facts. An `or`, an aggregate, a longer `not` and Prolog are not.

Saved knowledge bases hold rows of these definitions, so their names and columns must not change,
unless `former_view` says what they were.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from itertools import chain

from thusly.compiler.join_order import outer_variables
from thusly.compiler.ranked_join_plan import VIEW, has_age, linked_to
from thusly.compiler.steps import by_name
from thusly.core.terms import Key, Variable
from thusly.productions.negations import as_lookups
from thusly.productions.purity import are_pure
from thusly.syntax.analysis.binding import binds, mentioned, walk
from thusly.syntax.analysis.dependencies import depends_on
from thusly.syntax.analysis.ordering import can_raise, order
from thusly.syntax.conditions import Aggregate, Call, Condition, Evaluate, Match, Not
from thusly.syntax.model import Definition, Production, Rules, Stratum

_EXACT_NUMBERS = ("int", "decimal")


@dataclass(frozen=True, slots=True)
class NormalForm:
    """A production with plain `conditions`, some of which match its own `definitions`.

    `former_view` is the first condition as files may have it, with more columns.
    """

    production: Production
    variables: tuple[Variable, ...]
    conditions: tuple[Condition, ...]
    definitions: tuple[Definition, ...]
    former_view: Match | None = None


def normalise(rules: Rules, production: Production) -> NormalForm:
    variables = _match_variables(production)
    if all(map(_is_plain, production.conditions)):
        return NormalForm(production, variables, as_lookups(rules, production.conditions), ())
    ordered = order(production.conditions)
    end = max(at for at, each in enumerate(ordered, 1) if not _is_plain(each))
    # Prolog may answer differently when it is told less, so nothing is taken apart around it.
    if end > 1 and not any(isinstance(each, Call) for each in walk(ordered)):
        views = _Views(rules, production)
        for each in ordered:
            views.add(each)
        plain = as_lookups(rules, views.plain)
        return NormalForm(production, variables, plain, tuple(views.definitions))
    return _around_one_view(rules, production, ordered[:end], ordered[end:])


def _around_one_view(
    rules: Rules, production: Production, ahead: Sequence[Condition], rest: Sequence[Condition]
) -> NormalForm:
    """What is written ahead of a condition goes with it, as it may bind or guard it.

    A part that shares no variable with it, such as a counter, can only guard it. The view then asks
    just whether that part holds, and so keeps its rows when the counter changes.
    """
    variables, span = _match_variables(production), production.span
    name = f"{VIEW}{production.number}"

    def view_of(conditions: Sequence[Condition]) -> Match:
        bound = _variables(conditions)
        args = tuple(each for each in variables if each in bound)
        return Match((name, len(args)), args, span)

    inside, definitions = list(ahead), list[Definition]()
    for part, guard in _bystanders(rules, ahead):
        key = f"{name}.{len(definitions) + 1}", 0
        definitions.append(Definition(0, key, (), guard, span))
        inside[inside.index(part[0])] = Match(key, (), span)
        inside = [each for each in inside if each not in part]
    view = view_of(inside)
    outside = [each for each in ahead if each not in inside or has_age(rules, each)]
    return NormalForm(
        production,
        variables,
        (view, *outside, *rest),
        (*definitions, Definition(0, view.key, view.args, tuple(inside), span)),
        view_of(ahead) if definitions else None,
    )


def _bystanders(
    rules: Rules, conditions: Sequence[Condition]
) -> Iterator[tuple[list[Condition], tuple[Condition, ...]]]:
    """Each connected part that is plain, with those of its conditions that can fail."""
    seen: set[Condition] = set()
    for first in conditions:
        if first in seen or not (isinstance(first, Match) and binds(first)):
            continue
        seen.update(part := linked_to(first, conditions, set()))
        if not all(map(_is_plain, part)):
            continue
        guard: list[Condition] = []
        for at, each in reversed(list(enumerate(part))):
            read = _variables(part[:at]).union(*map(mentioned, guard))
            is_name = isinstance(each, Evaluate) and type(each.target) is Variable
            if not (is_name and read.isdisjoint(binds(each))):
                guard.insert(0, each)
        # A test that can raise an error must not be parted from what is written ahead of it.
        last = max((conditions.index(each) for each in guard if can_raise(each)), default=0)
        # An impure goal, as one that throws dice, is meant to be called again for each new row.
        if all(each in part for each in conditions[:last]) and are_pure(rules, conditions):
            yield part, tuple(guard)


class _Views:
    """Gives each condition that is not plain a definition, over as few variables as it can.

    A sum is then one row for each group, which changes as a counter does, and not a column of
    every match.
    """

    def __init__(self, rules: Rules, production: Production) -> None:
        self._rules = rules
        self._production = production
        self.plain: list[Condition] = []
        self.definitions: list[Definition] = []
        self._projections: dict[tuple[tuple[Condition, ...], frozenset[Variable]], Match] = {}

    def add(self, condition: Condition) -> None:
        if not _is_plain(condition):
            condition = self._over_one_view(condition) or self._view_of(condition)
        self.plain.append(condition)

    def _define(self, conditions: Sequence[Condition], wanted: AbstractSet[Variable]) -> Match:
        production, args = self._production, by_name(wanted)
        key = f"{VIEW}{production.number}.{len(self.definitions) + 1}", len(args)
        self.definitions.append(Definition(0, key, args, tuple(conditions), production.span))
        return Match(key, args, production.span)

    def _view_of(self, condition: Condition) -> Match:
        known = _variables(self.plain)
        outer = outer_variables(condition)
        inputs = condition.shared if isinstance(condition, Aggregate) else outer
        return self._define([*self._domain(condition, known & inputs), condition], outer)

    def _domain(self, condition: Condition, given: AbstractSet[Variable]) -> Iterator[Condition]:
        """The values of `given` for which to try the condition.

        All that is written ahead of it may be its guard. Parts of that which share no variable are
        projected apart, so that a change to one does not touch the rows of another.
        """
        if self._is_harmless(condition):
            facts = [each for each in self.plain if isinstance(each, Match)]
            if not given:
                return
            if first := next((each for each in facts if given <= binds(each)), None):
                yield first
                return
        parts: list[tuple[Condition, ...]] = []
        for each in self.plain:
            joined = [part for part in parts if _variables(part) & outer_variables(each)]
            parts = [part for part in parts if part not in joined]
            guards = [self._projected(part, set()) for part in parts if can_raise(each)]
            parts.append(tuple(dict.fromkeys([*chain(*joined), *guards, each])))
        yield from (self._projected(part, given & _variables(part)) for part in parts)

    def _projected(self, part: tuple[Condition, ...], wanted: AbstractSet[Variable]) -> Match:
        match part:
            case (Match() as fact,) if wanted or not binds(fact):
                return fact
        if (projection := self._projections.get((part, frozenset(wanted)))) is None:
            projection = self._projections[part, frozenset(wanted)] = self._define(part, wanted)
        return projection

    def _is_harmless(self, condition: Condition) -> bool:
        """Whether it is an aggregate of one fact, and can raise no error."""
        match condition:
            case Aggregate(conditions=(Match() as fact,), function=function, template=template):
                if function == "count":
                    return True
                record = self._rules.records.get(fact.key)
                if record and type(template) is Variable and template in fact.args:
                    column = fact.args.index(template)
                    return record.types[column] in _EXACT_NUMBERS and not record.optional[column]
        return False

    def _over_one_view(self, condition: Condition) -> Not | None:
        """A `not` of some rows and a comparison, as in "no open task is earlier", made plain."""
        if not isinstance(condition, Not):
            return None
        readers = [each for each in condition.conditions if _readers(each)]
        tests = [each for each in condition.conditions if each not in readers]
        fact = next((each for each in readers if isinstance(each, Match)), None)
        if fact is None or any(map(can_raise, readers)):
            return None
        own = binds(fact)
        compared = set[Variable]().union(*map(mentioned, tests))
        if not (compared & condition.shared) - own:
            return None
        if not all(outer_variables(each) <= own for each in readers):
            return None
        view = self._define(readers, own & (compared | condition.shared))
        return replace(condition, conditions=(view, *tests))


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
        for view in each.definitions:
            own[view.key] = (replace(view, number=number + len(own)),)
    whole = replace(rules, definitions={**rules.definitions, **own})
    needed = depends_on(whole, read & whole.definitions.keys())
    strata = [each for each in rules.strata if None in needed or each.keys[0] in needed]
    strata += [Stratum((key,), recursive=False) for key in own]
    definitions = {key: whole.definitions[key] for each in strata for key in each.keys}
    return replace(rules, definitions=definitions, strata=tuple(strata)), needed


def _variables(conditions: Iterable[Condition]) -> set[Variable]:
    return set[Variable]().union(*map(binds, conditions))


def _readers(condition: Condition) -> list[Condition]:
    return [each for each in walk([condition]) if isinstance(each, Match | Call)]


def _is_plain(condition: Condition) -> bool:
    readers = _readers(condition)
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
