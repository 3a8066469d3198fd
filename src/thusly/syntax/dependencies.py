"""What a predicate or relation depends on."""

from __future__ import annotations

from collections.abc import Iterable

from thusly.core.terms import Key
from thusly.syntax import binding, goals
from thusly.syntax.conditions import Call, Match
from thusly.syntax.model import Rules


def depends_on(rules: Rules, keys: Iterable[Key | None]) -> set[Key | None]:
    """All that `keys` depend on, through clauses and definitions."""
    found: set[Key | None] = set()
    new: set[Key | None] = set(keys)
    while new:
        new = goals.reach(new, rules.clauses) - found
        found |= new
        used = {
            part.key
            for key in new
            if key
            for rule in rules.definitions.get(key, ())
            for part in binding.walk(rule.conditions)
            if isinstance(part, Match | Call)
        }
        new = set(used - found)
    return found
