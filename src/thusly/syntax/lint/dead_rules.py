"""Rules that can never fire, and postconditions that can have no effect."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from thusly.core.cells import Cell, freeze
from thusly.core.errors import Problem
from thusly.core.numeric import COMPARISONS, NUMBER_TYPES
from thusly.core.terms import Boxed, Key, Pattern, Variable, indicator
from thusly.core.writer import dynamic_declaration
from thusly.syntax.conditions import (
    Add,
    Between,
    Compare,
    Condition,
    Match,
    Not,
    Or,
    Remove,
    Unify,
    Update,
)
from thusly.syntax.lint.places import warning
from thusly.syntax.lint.uses import Uses, changes
from thusly.syntax.model import Definition, Production, Rules

_MIRRORED = {"<": ">", ">": "<", "=<": ">=", ">=": "=<", "=:=": "=:=", "=\\=": "=\\="}

_Flaw = tuple[Condition, str]
"""A condition that cannot hold, and the reason."""


def dead_rules(rules: Rules) -> Iterator[Problem]:
    baseless = _baseless(rules)
    every: list[Definition | Production] = [*chain(*rules.definitions.values()), *rules.productions]
    for rule in every:
        if flaw := next(_flaws(rule.conditions, rules), None):
            yield warning(flaw[0].span, f"{_never(rule)}: {flaw[1]}")
    for key in baseless:
        first = rules.definitions[key][0]
        hint = f"Add a base case or, if facts come later, `{dynamic_declaration(key)}`"
        message = f"`{indicator(key)}` can never hold: its recursion has nowhere to start"
        yield warning(first.span, message, hint, key[0])
    for production in rules.productions:
        yield from _undone(production)


def dead_changes(uses: Uses) -> Iterator[Problem]:
    """Postconditions that remove or set facts which only definitions give."""
    rules = uses.rules
    written = [each for rule in rules.productions for each in changes(rule.postconditions)]
    derived = rules.definitions.keys() - rules.dynamic - uses.made
    derived -= {each.key for each in written if isinstance(each, Add)}
    doubtful = [
        each for each in written if isinstance(each, Remove | Update) and each.key in derived
    ]
    if not doubtful or uses.makes_unknown:
        return
    derived -= rules.facts.predicates.keys()
    for each in doubtful:
        if each.key in derived:
            verb = "remove" if isinstance(each, Remove) else "set"
            message = (
                f"there is nothing to {verb}, as only definitions give `{indicator(each.key)}`"
            )
            hint = (
                "A derived fact holds while its conditions do, so change a fact that it rests on. "
                f"If some are told later, declare it: `{dynamic_declaration(each.key)}`"
            )
            yield warning(each.span, message, hint)


def _never(rule: Definition | Production) -> str:
    if isinstance(rule, Production):
        return f"rule `{rule.name}` can never fire"
    return f"this definition of `{indicator(rule.key)}` can never hold"


def _quoted(part: Condition | Add) -> str:
    text = " ".join(part.span.text.split())
    return f"`{text}`" if len(text) < 60 else f"`{text[:60]}…`"


def _flaws(conditions: Sequence[Condition], rules: Rules) -> Iterator[_Flaw]:
    matches = [each for each in conditions if isinstance(each, Match)]
    for each in conditions:
        if isinstance(each, Not) and len(each.conditions) == 1:
            for match in matches:
                if _forbids(each, match):
                    yield each, f"it needs {_quoted(match)}, and also forbids it"
        elif isinstance(each, Or) and all(any(_flaws(side, rules)) for side in each.branches):
            yield each, f"{_quoted(each)} is never true"
    for match in matches:
        if _matches_no_head(match, rules):
            yield match, f"no definition of `{indicator(match.key)}` gives {_quoted(match)}"
    yield from _key_clashes(matches, rules)
    yield from _unequal_constants(conditions)
    yield from _empty_ranges(conditions)


def _forbids(negation: Not, match: Match) -> bool:
    inner = negation.conditions[0]
    if not isinstance(inner, Match) or inner.key != match.key:
        return False
    local: dict[Pattern, Cell] = {}
    for absent, present in zip(inner.args, map(freeze, match.args), strict=True):
        is_local = type(absent) is Variable and absent not in negation.shared
        if (local.setdefault(absent, present) if is_local else freeze(absent)) != present:
            return False
    return True


def _is_constant(pattern: Pattern) -> bool:
    return type(pattern) not in (tuple, Variable)


def _differ(ones: Sequence[Pattern], others: Sequence[Pattern]) -> bool:
    pairs = zip(ones, others, strict=True)
    return any(_is_constant(one) and _is_constant(other) and one != other for one, other in pairs)


def _matches_no_head(match: Match, rules: Rules) -> bool:
    if match.key in rules.declared or match.key not in rules.definitions:
        return False
    return all(_differ(match.args, each.args) for each in rules.definitions[match.key])


def _key_clashes(matches: list[Match], rules: Rules) -> Iterator[_Flaw]:
    seen: dict[Any, Match] = {}
    for match in matches:
        record = rules.records.get(match.key)
        if record is not None and record.key_columns:
            key = (match.key, *[freeze(match.args[column]) for column in record.key_columns])
            other = seen.setdefault(key, match)
            if _differ(match.args, other.args):
                yield match, f"{_quoted(other)} has the same key, so both cannot hold"


def _unequal_constants(conditions: Sequence[Condition]) -> Iterator[_Flaw]:
    values: dict[Variable, tuple[Pattern, Condition]] = {}
    for each in conditions:
        if isinstance(each, Unify) or (isinstance(each, Compare) and each.operator == "=="):
            left, right = sorted((each.left, each.right), key=_is_constant)
            if _differ([left], [right]):
                yield each, f"{_quoted(each)} is never true"
            elif type(left) is Variable and _is_constant(right):
                value, other = values.setdefault(left, (right, each))
                if value != right:
                    yield each, f"{_quoted(each)} contradicts {_quoted(other)}"
        elif (
            isinstance(each, Compare)
            and each.operator in ("<", ">", "\\=", "\\==", "@<", "@>")
            and type(each.left) is Variable
            and each.left == each.right
        ):
            yield each, f"{_quoted(each)} is never true"


def _number(pattern: Pattern) -> Any:
    if type(pattern) is Boxed and pattern[0] in NUMBER_TYPES:
        return pattern[1]
    return pattern if type(pattern) is int else None


def _empty_ranges(conditions: Sequence[Condition]) -> Iterator[_Flaw]:
    bounds: dict[Variable, list[tuple[str, Any, Condition]]] = {}
    for each in conditions:
        if isinstance(each, Between):
            low, high = _number(each.low), _number(each.high)
            if type(low) is type(high) is int and low > high:
                yield each, f"{_quoted(each)} is never true"
        if not isinstance(each, Compare | Unify):
            continue
        operator = each.operator if isinstance(each, Compare) else "=:="
        if operator not in _MIRRORED:
            continue
        subject, limit = each.left, _number(each.right)
        if limit is None:
            subject, operator, limit = each.right, _MIRRORED[operator], _number(each.left)
        if limit is None:
            continue
        if _number(subject) is not None and not COMPARISONS[operator](_number(subject), limit):
            yield each, f"{_quoted(each)} is never true"
        elif type(subject) is Variable:
            for other_operator, other_limit, other in bounds.setdefault(subject, []):
                if not _overlap(operator, limit, other_operator, other_limit):
                    yield each, f"{_quoted(each)} contradicts {_quoted(other)}"
            bounds[subject].append((operator, limit, each))


def _overlap(operator: str, limit: Any, other_operator: str, other_limit: Any) -> bool:
    """Whether some number passes both tests."""
    # Only the order of the limits matters, so stand them at 0 and -2, 0 or 2, and try around them.
    other = 2 * (COMPARISONS[">"](other_limit, limit) - COMPARISONS["<"](other_limit, limit))
    return any(
        COMPARISONS[operator](number, 0) and COMPARISONS[other_operator](number, other)
        for number in range(-3, 4)
    )


def _baseless(rules: Rules) -> list[Key]:
    """One relation of each recursion in which every definition needs the recursion's own facts."""
    found = []
    for stratum in rules.strata:
        own = set(stratum.keys)
        if stratum.recursive and own.isdisjoint(rules.declared):
            definitions = (each for key in stratum.keys for each in rules.definitions[key])
            if all(_needs_any(each.conditions, own) for each in definitions):
                found.append(stratum.keys[0])
    return found


def _needs_any(conditions: Sequence[Condition], keys: set[Key]) -> bool:
    return any(
        (isinstance(each, Match) and each.key in keys)
        or (isinstance(each, Or) and all(_needs_any(side, keys) for side in each.branches))
        for each in conditions
    )


def _undone(production: Production) -> Iterator[Problem]:
    changes = production.postconditions
    removed = {(each.key, freeze(("", *each.args))) for each in changes if isinstance(each, Remove)}
    for each in changes:
        if isinstance(each, Add) and (each.key, freeze(("", *each.args))) in removed:
            message = f"rule `{production.name}` both adds and removes {_quoted(each)}"
            yield warning(each.span, message, "Removals apply first, so the fact always stays.")
