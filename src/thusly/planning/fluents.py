"""Which conditions moves can change, and those conditions as plain tests of changing facts."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import count
from typing import Any

from thusly.core import limits
from thusly.core.errors import Error, LimitError
from thusly.core.terms import Key, Pattern, Variable, indicator, map_leaves
from thusly.syntax.analysis.binding import variables_of, walk
from thusly.syntax.analysis.dependencies import depends_on, read_by
from thusly.syntax.conditions import Aggregate, Call, Condition, Match, Not, Or, Unify
from thusly.syntax.model import Rules

MOST_ALTERNATIVES = 4096


class NotRegressable(Error):
    """A condition on changing facts that cannot be put as a test of single facts."""

    def __init__(self, condition: Condition, subject: str) -> None:
        super().__init__(
            f"backward planning cannot regress {subject}, as it may read facts that moves change",
            condition.span,
            "Plan forward, or say it with facts, `not`, `or` and definitions without recursion.",
        )


def too_many_alternatives() -> LimitError:
    return LimitError(
        f"a condition can be met in more than {MOST_ALTERNATIVES:,} ways", hint="Plan forward."
    )


class Fluents:
    """The analysis of which conditions moves can change.

    `fluents` are the relations that moves write. `mixed` are defined, and have told facts.
    """

    def __init__(self, rules: Rules, fluents: Iterable[Key], mixed: Iterable[Key]) -> None:
        self._rules = rules
        self.fluents = tuple(dict.fromkeys(fluents))
        self._told = {*self.fluents, *mixed}
        self._recursive = {key for each in rules.strata if each.recursive for key in each.keys}

    def reads(self, conditions: Iterable[Condition]) -> set[Key | None]:
        """All that the conditions depend on, with None for a goal known only at run time."""
        return depends_on(self._rules, read_by(conditions, self._rules.own))

    def changes(self, condition: Condition) -> bool:
        """Whether a move can change the condition's matches."""
        return not self.reads([condition]).isdisjoint([None, *self.fluents])

    def is_indirect(self, condition: Condition) -> bool:
        """Whether the condition sees changing facts through a definition or through Prolog."""
        return any(
            (isinstance(part, Call) or part.key in self._rules.definitions) and self.changes(part)
            for part in walk([condition])
            if isinstance(part, Match | Call)
        )

    def derived(self, conditions: Iterable[Condition]) -> tuple[Key, ...]:
        """The changing definitions that the conditions depend on, and that axioms can stand for."""
        read = self.reads(conditions)
        return tuple(
            key
            for key, [first, *_] in self._rules.definitions.items()
            if key in read
            and key not in (*self.fluents, *self._rules.modes)
            and self.changes(Match(key, first.args, first.span))
        )

    def unfolded(
        self, conditions: Sequence[Condition], kept: Container[Key] = ()
    ) -> tuple[Condition, ...]:
        """The conditions with each changing definition, but those `kept`, replaced by its rules."""
        return self._unfold(conditions, kept, count(), 0)

    def _unfold(
        self,
        conditions: Sequence[Condition],
        kept: Container[Key],
        serials: Iterator[int],
        depth: int,
    ) -> tuple[Condition, ...]:
        if depth > limits.CONDITION_NESTING.value:
            raise limits.CONDITION_NESTING.spent("unfolding the definitions")
        unfolded: list[Condition] = []
        for each in conditions:
            if not self.changes(each):
                unfolded.append(each)
            elif isinstance(each, Not):
                inner = self._unfold(each.conditions, kept, serials, depth + 1)
                unfolded.append(replace(each, conditions=inner))
            elif isinstance(each, Or):
                branches = tuple(
                    self._unfold(part, kept, serials, depth + 1) for part in each.branches
                )
                unfolded.append(replace(each, branches=branches))
            elif isinstance(each, Aggregate):
                raise NotRegressable(each, "this `aggregate_all`")
            elif isinstance(each, Call):
                raise NotRegressable(each, f"the Prolog predicate `{indicator(each.key)}`")
            elif isinstance(each, Match):
                unfolded.append(self._definition(each, kept, serials, depth))
        return tuple(unfolded)

    def _definition(
        self, match: Match, kept: Container[Key], serials: Iterator[int], depth: int
    ) -> Condition:
        if match.key not in self._rules.definitions or match.key in kept:
            return match
        if match.key in self._rules.modes:
            raise NotRegressable(match, f"the table `{indicator(match.key)}`")
        if match.key in self._recursive:
            raise NotRegressable(match, f"the recursive definition `{indicator(match.key)}`")
        # From here on, the match stands for the relation's told facts alone.
        branches: list[tuple[Condition, ...]] = [(match,)] if match.key in self._told else []
        for definition in self._rules.definitions[match.key]:
            if (serial := next(serials)) > MOST_ALTERNATIVES:
                raise too_many_alternatives()
            rename = _renaming(serial)
            body = [_renamed(part, rename) for part in definition.conditions]
            heads = [map_leaves(arg, rename) for arg in definition.args]
            links = [Unify(*pair, match.span) for pair in zip(heads, match.args, strict=True)]
            branches.append((*self._unfold(body, kept, serials, depth + 1), *links))
        return Or(tuple(branches), frozenset(variables_of(*match.args)), match.span)

    def variants(self, conditions: Sequence[Condition]) -> list[tuple[Condition, ...]]:
        """Unfolded conditions with a variant for each branch of each changing `or`."""
        variants: list[tuple[Condition, ...]] = [()]
        for each in conditions:
            tails: list[tuple[Condition, ...]] = [(each,)]
            if isinstance(each, Or) and self.changes(each):
                tails = [tail for branch in each.branches for tail in self.variants(branch)]
            if len(variants) * len(tails) > MOST_ALTERNATIVES:
                raise too_many_alternatives()
            variants = [(*head, *tail) for head in variants for tail in tails]
        return variants


def _renaming(serial: int) -> Callable[[Pattern], Pattern]:
    return lambda leaf: Variable(f"{leaf.name}#d{serial}") if type(leaf) is Variable else leaf


def _renamed(condition: Condition, rename: Callable[[Pattern], Pattern]) -> Condition:
    changed: dict[str, Any] = {}
    for name in (field.name for field in fields(condition)):
        value = getattr(condition, name)
        if name == "conditions":
            changed[name] = tuple(_renamed(part, rename) for part in value)
        elif name == "branches":
            changed[name] = tuple(tuple(_renamed(part, rename) for part in each) for each in value)
        elif name in ("args", "shared"):
            changed[name] = type(value)(map_leaves(term, rename) for term in value)
        elif name == "inputs":
            changed[name] = tuple(frozenset(map(rename, each)) for each in value)
        elif name not in ("key", "span"):
            changed[name] = map_leaves(value, rename)
    return replace(condition, **changed)
