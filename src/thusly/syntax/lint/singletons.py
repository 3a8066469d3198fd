"""Warnings of singleton variables, which is how a misspelt variable looks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from thusly.core.errors import Problem, did_you_mean
from thusly.core.source import Span
from thusly.core.terms import Pattern, Variable
from thusly.syntax.analysis.binding import patterns_of, walk
from thusly.syntax.conditions import Add, Condition, ForAll, Remove, Update
from thusly.syntax.foreign import PYTHON_WORDS
from thusly.syntax.lint.places import warning
from thusly.syntax.lint.uses import QUESTIONS, changes
from thusly.syntax.model import Production, Rules
from thusly.syntax.reader import is_prolog


def singletons(rules: Rules) -> Iterator[Problem]:
    for patterns, span in _statements(rules):
        counts = _occurrences(patterns)
        lone = [name for name, count in counts.items() if count == 1]
        if not is_prolog(span.source):
            # These have a warning of their own.
            lone = [name for name in lone if name not in PYTHON_WORDS]
        if not lone:
            continue
        first = lone[0]
        meant = did_you_mean(first, counts) if len(first) > 2 else None
        hint = meant or f"If any value will do, write `_` or `_{first}`."
        if not meant and len(first) > 1:
            hint += f" If it is text, write `'{first}'`."
        names = ", ".join(f"`{name}`" for name in lone)
        subject = f"variable {names} occurs" if len(lone) == 1 else f"variables {names} occur"
        yield warning(span, f"the {subject} only once", hint, first)


def _statements(rules: Rules) -> Iterator[tuple[list[Pattern], Span]]:
    for key, clauses in rules.clauses.items():
        # `query(path(X, Y)).` asks for every instance, and is always written with named variables.
        if key not in QUESTIONS:
            for clause in clauses:
                yield [clause.head, clause.body], clause.span
    for chance in rules.chances:
        if chance.body != "true":
            yield (
                [*(part for choice in chance.choices for part in choice), chance.body],
                chance.span,
            )
    for definitions in rules.definitions.values():
        for definition in definitions:
            yield [*definition.args, *_patterns(definition.conditions)], definition.span
    for production in rules.productions:
        yield _production_patterns(production), production.span


def _patterns(conditions: Iterable[Condition]) -> list[Pattern]:
    return [pattern for each in walk(conditions) for pattern in patterns_of(each)]


def _production_patterns(production: Production) -> list[Pattern]:
    found = [production.priority, production.cost, *_patterns(production.conditions)]
    if production.action is not None:
        found.append(production.action)
    for change in changes(production.postconditions):
        if isinstance(change, Add | Remove):
            found += change.args
        elif isinstance(change, Update):
            found += [pattern for _, pattern in change.where + change.changes]
        elif isinstance(change, ForAll):
            found += _patterns(change.conditions)
    return found


def _occurrences(patterns: list[Pattern]) -> dict[str, int]:
    """How often each variable occurs, of those whose names do not start with `_`."""
    counts: dict[str, int] = {}
    stack = patterns[::-1]
    while stack:
        part = stack.pop()
        if type(part) is tuple:
            stack += part[:0:-1]
        elif type(part) is Variable and part.name[0] != "_" and not part.anonymous:
            counts[part.name] = counts.get(part.name, 0) + 1
    return counts
