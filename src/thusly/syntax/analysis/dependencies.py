"""The dependency graph: what a predicate, a relation or a condition reads."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator

from thusly.core.terms import Key, make_term
from thusly.syntax.analysis import binding, goals
from thusly.syntax.analysis.graphs import reachable
from thusly.syntax.conditions import Call, Condition, Match
from thusly.syntax.model import Rules


def depends_on(rules: Rules, keys: Iterable[Key | None]) -> set[Key | None]:
    """All that `keys` reach through clauses and definitions; None for a goal made at run time."""

    def successors(key: Key | None) -> Iterator[Key | None]:
        yield from goals.called_by(key, rules.clauses, rules.own)
        for definition in rules.definitions.get(key, ()) if key else ():
            yield from read_by(definition.conditions, rules.own)

    return reachable(keys, successors)


def read_by(conditions: Iterable[Condition], own: Container[Key] = ()) -> Iterator[Key | None]:
    """The relations that conditions match and the predicates that they call."""
    for part in binding.walk(conditions):
        if isinstance(part, Match):
            yield part.key
        elif isinstance(part, Call):
            yield from goals.called(make_term(part.key[0], part.args), own)
