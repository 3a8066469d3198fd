"""Warnings of undefined predicates and functions, and of names that look misspelt."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from thusly.core.arithmetic import is_call
from thusly.core.dates import MENDS
from thusly.core.errors import Problem, did_you_mean, is_slip
from thusly.core.functions import FUNCTIONS, TYPED
from thusly.core.source import Span
from thusly.core.terms import CONS, NIL, Key, args_of, indicator, key_of
from thusly.core.writer import dynamic_declaration
from thusly.syntax.analysis.goals import called
from thusly.syntax.conditions import Add, Remove
from thusly.syntax.everyday import HINTS
from thusly.syntax.lint.places import warning
from thusly.syntax.lint.uses import Uses, changes
from thusly.syntax.model import Clause, Rules
from thusly.syntax.unsupported import unsupported_hint

_MOST_HINTS = 50


def doubtful_names(
    uses: Uses, is_builtin: Callable[[Key], bool], builtin_names: Callable[[], Iterable[Key]]
) -> Iterator[Problem]:
    rules = uses.rules
    defined = {*rules.declared, *rules.clauses, *rules.definitions, *rules.tabled, *uses.made}
    for chance in rules.chances:
        defined.update(key_of(head) for _, head in chance.choices)
    if rules.flags.get("unknown") != "fail":
        unknown: dict[Key, Span] = {}
        for key, span in uses.calls:
            if key not in defined and key[0] not in rules.functions and not is_builtin(key):
                unknown.setdefault(key, span)
        yield from _unknown(unknown, defined, builtin_names, uses.makes_unknown)
    yield from _unknown_functions(uses)
    read = {key for key, _ in uses.calls} & defined
    slips = dict(_unread(rules, read))
    yield from {**dict(_only_removed(uses, read)), **slips}.values()


def nearest(key: Key, known: Iterable[Key]) -> str | None:
    """A hint that names the predicate that `key` was probably meant to be."""
    name, arity = key
    known = sorted(known, key=lambda other: (abs(other[1] - arity), other))
    if others := [f"`{indicator(other)}`" for other in known if other[0] == name]:
        return f"It has {_arguments(arity)} here. Did you mean {' or '.join(others[:3])}?"
    arities = dict(reversed(known))
    hint = did_you_mean(name, arities)
    meant = hint and hint.partition("`")[2].rpartition("`")[0]
    return f"Did you mean `{indicator((meant, arities[meant]))}`?" if meant else None


def _nearest_builtin(key: Key, builtins: Iterable[Key]) -> str | None:
    """Among so many names, one that is merely alike is probably a coincidence."""
    return nearest(
        key, [each for each in builtins if each[0] == key[0] or is_slip(key[0], each[0])]
    )


def _arguments(count: int) -> str:
    return "1 argument" if count == 1 else f"{count} arguments"


def _unknown(
    unknown: dict[Key, Span],
    defined: set[Key],
    builtin_names: Callable[[], Iterable[Key]],
    may_be_made: bool,
) -> Iterator[Problem]:
    for count, (key, span) in enumerate(unknown.items()):
        hint = None
        # A hint costs a pass over all names, and nobody reads past the first few.
        if count < _MOST_HINTS:
            hint = nearest(key, defined) or unsupported_hint(key) or _everyday(key)
            hint = hint or _nearest_builtin(key, builtin_names())
        if hint or not may_be_made:
            yield warning(
                span, f"nothing defines `{indicator(key)}`", hint or _declare(key), key[0]
            )


def _everyday(key: Key) -> str | None:
    return f"{HINTS[key]} {_declare(key)}" if key in HINTS else None


def _declare(key: Key) -> str:
    return f"If its facts come later, declare it: `{dynamic_declaration(key)}`"


def _unknown_functions(uses: Uses) -> Iterator[Problem]:
    registered = uses.rules.functions
    hint: str | None
    for expression, span in uses.expressions:
        stack = [expression]
        while stack:
            part = stack.pop()
            if type(part) not in (tuple, str) or (key := key_of(part))[0] in registered:
                continue
            if part == "none" or part == ("not", "none"):
                hint = "Test for an empty value with `= none` or `\\= none`."
                yield warning(span, "`none` is no number, so arithmetic cannot test for it", hint)
            elif key in TYPED:
                # Its arguments are values as they stand, text too.
                stack += [arg for arg in args_of(part) if is_call(arg, registered)]
            elif key in FUNCTIONS:
                stack += args_of(part)
            elif key[1] and key != (CONS, 2):
                known = [*FUNCTIONS, *((name, key[1]) for name in registered)]
                hint = MENDS.get(key[0]) or nearest(key, known)
                hint = hint or "A Python function is registered with `functions=` when loading."
                message = f"`{indicator(key)}` is not an arithmetic function"
                yield warning(span, message, hint, key[0])
            elif not key[1] and part != NIL:
                hint = "A variable starts with a capital. Text is compared with =, \\=, @< or @>."
                hint = MENDS.get(key[0], hint)
                yield warning(span, f"`{part}` is text, where a number is needed", hint, key[0])


def _unread(rules: Rules, read: set[Key]) -> Iterator[tuple[Key, Problem]]:
    """Relations that no rule reads, and that are one slip from a relation that some rule does."""
    statements = Counter({key: len(each) for key, each in rules.facts.predicates.items()})
    places = {key: rules.facts.first(key).span for key in statements if key not in read}
    for production in rules.productions:
        for change in changes(production.postconditions):
            if isinstance(change, Add | Remove):
                statements[change.key] += 1
                places.setdefault(change.key, change.span)
    for key, definitions in rules.definitions.items():
        statements[key] += len(definitions)
        places.setdefault(key, definitions[0].span)
    for key, clauses in rules.clauses.items():
        statements[key] += len(clauses)
        if len(clauses) == 1:
            places.setdefault(key, clauses[0].span)
    unread = [key for key in places if key not in read and key not in rules.records]
    if not unread:
        return
    by_stem: dict[str, list[Key]] = {}
    for key in sorted(read):
        for stem in _stems(key[0]):
            by_stem.setdefault(stem, []).append(key)
    for key in unread:
        for meant in (other for stem in _stems(key[0]) for other in by_stem.get(stem, ())):
            # A name that is used more often than its neighbour is hardly the mistaken one.
            is_rarer = statements[key] <= statements[meant] or not statements[meant]
            if is_rarer and key not in rules.dynamic and _is_slip(key, meant, rules):
                hint = f"Did you mean `{indicator(meant)}`?"
                yield key, warning(places[key], f"no rule reads `{indicator(key)}`", hint, key[0])
                break


def _only_removed(uses: Uses, read: set[Key]) -> Iterator[tuple[Key, Problem]]:
    """Relations that a postcondition removes from, and that nothing else mentions."""
    rules = uses.rules
    written = [each for rule in rules.productions for each in changes(rule.postconditions)]
    known = {*read, *uses.made, *rules.dynamic, *rules.records, *rules.definitions}
    known.update(each.key for each in written if isinstance(each, Add))
    removals = [each for each in written if isinstance(each, Remove) and each.key not in known]
    known.update(rules.facts.predicates)
    for each in reversed(removals[:_MOST_HINTS]):
        if each.key not in known:
            message = f"this removes `{indicator(each.key)}`, which nothing adds or reads"
            hint = nearest(each.key, read) or _declare(each.key)
            yield each.key, warning(each.span, message, hint, each.key[0])


def _stems(name: str) -> list[str]:
    """The name, and what is left without each letter: names one slip apart share one of these."""
    name = name.lower()[:60]
    return [name, *(name[:place] + name[place + 1 :] for place in range(len(name)))]


def _is_stray_clause(clause: Clause, meant: Key, rules: Rules) -> bool:
    """Whether it looks like the base case or the recursive case of `meant`, and no entry point."""
    if meant not in rules.clauses:
        return False
    if clause.body == "true":
        return any(meant in called(each.body) for each in rules.clauses[meant])
    return meant in called(clause.body)


def _is_slip(key: Key, meant: Key, rules: Rules) -> bool:
    """Whether the two differ only in their number of arguments, or only by a letter."""
    is_rule = key in rules.definitions or key in rules.clauses
    if key[0] == meant[0]:
        # A rule with fewer or more arguments than its namesake is a common way to write a wrapper.
        return not is_rule and meant not in rules.clauses
    if is_rule and (key[0] == meant[0] + "s" or meant[0] == key[0] + "s"):
        return False
    if key in rules.clauses and not _is_stray_clause(rules.clauses[key][0], meant, rules):
        return False
    return key[1] == meant[1] and is_slip(key[0], meant[0])
