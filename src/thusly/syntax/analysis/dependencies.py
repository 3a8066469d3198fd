"""What a predicate or relation depends on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from thusly.core.terms import Key, make_term
from thusly.syntax.analysis import binding, goals
from thusly.syntax.conditions import Call, Condition, Match
from thusly.syntax.model import Rules


def depends_on(rules: Rules, keys: Iterable[Key | None]) -> set[Key | None]:
    """All that `keys` reach through clauses and definitions; None for a goal made at run time."""
    found: set[Key | None] = set()
    new = set(keys)
    while new:
        new = goals.reach(new, rules.clauses) - found
        found |= new
        definitions = [each for key in new if key for each in rules.definitions.get(key, ())]
        new = {key for each in definitions for key in read_by(each.conditions)} - found
    return found


def read_by(conditions: Iterable[Condition]) -> Iterator[Key | None]:
    """The relations that conditions match and the predicates that they call."""
    for part in binding.walk(conditions):
        if isinstance(part, Match):
            yield part.key
        elif isinstance(part, Call):
            yield from goals.called(make_term(part.key[0], part.args))
