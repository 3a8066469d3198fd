"""`copy_term`, groundness and variant keys: walks of a whole term, quick for small ones."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from thusly.core import limits
from thusly.core.terms import (
    Term,
    TermOrPattern,
    Var,
    Variable,
    deref,
    fold,
    key_of,
    map_leaves,
    refuse_cycles,
)

# A plain walk would never leave a cyclic term, and may take very long over shared parts.
_PLAIN_WALK = 20_000


def copy_term(term: TermOrPattern, fresh: dict[Any, Var] | None = None) -> Term:
    """A copy of a term or pattern with new variables, which `fresh` gains under the old ones."""
    if type(term) is int or type(term) is str:
        return term
    if fresh is None:
        fresh = {}
    left = _PLAIN_WALK
    stack: list[tuple[Iterator[Any], list[Term]]] = []
    is_compound = type(term) is tuple
    rest: Iterator[Any] = iter(term if type(term) is tuple else (term,))
    parts: list[Term] = []
    while True:
        for part in rest:
            kind = type(part)
            while kind is Var and part.ref is not None:
                part = part.ref
                kind = type(part)
            if kind is tuple:
                left -= 1
                if not left:
                    return _copy_large(term, fresh)
                stack.append((rest, parts))
                rest, parts = iter(part), []
                break
            if kind is Var or kind is Variable:
                part = fresh.get(part) or fresh.setdefault(part, Var())
            parts.append(part)
        else:
            if not stack:
                return tuple(parts) if is_compound else parts[0]
            done = tuple(parts)
            rest, parts = stack.pop()
            parts.append(done)


def _copy_large(term: TermOrPattern, fresh: dict[Any, Var]) -> Term:
    def leaf(part: Any) -> Term:
        if type(part) is Var or type(part) is Variable:
            return fresh.get(part) or fresh.setdefault(part, Var())
        atomic: Term = part
        return atomic

    return map_leaves(term, leaf)


def is_ground(term: TermOrPattern) -> bool:
    seen: set[int] = set()
    stack: list[tuple[Any, ...]] = [(term,)]
    while stack:
        for part in stack.pop():
            kind = type(part)
            while kind is Var and part.ref is not None:
                part = part.ref
                kind = type(part)
            if kind is tuple:
                if id(part) not in seen:
                    seen.add(id(part))
                    stack.append(part)
            elif kind is Var or kind is Variable:
                return False
    return True


def variant_key(term: Term, numbers: dict[Var, tuple[int]] | None = None) -> tuple[Any, ...]:
    """A flat key that only variants share. `numbers` gains the term's variables, in order."""
    if numbers is None:
        numbers = {}
    key: list[Any] = []
    left, checked = _PLAIN_WALK, False
    stack: list[Any] = [term]
    while stack:
        part = stack.pop()
        kind = type(part)
        while kind is Var and part.ref is not None:
            part = part.ref
            kind = type(part)
        if kind is tuple:
            key.append((part[0], len(part)))
            stack += part[:0:-1]
            left -= 1
            if not left:
                if checked:
                    raise limits.TABLE_SIZE.spent("the size of a term")
                refuse_cycles(term)
                left, checked = limits.TABLE_SIZE.value, True
        elif kind is Var:
            key.append(numbers.get(part) or numbers.setdefault(part, (len(numbers),)))
        else:
            key.append(part)
    return tuple(key)


def sharing_ground_parts(term: Term, copy: Term) -> Term:
    """The copy, with the term's own ground parts. So a lambda can change a term from outside it."""
    if is_ground(term):
        return term
    # One pair for each part of the copy, so that `fold` knows a part that it has met.
    pairs: dict[int, list[Term]] = {}

    def parts(pair: list[Term]) -> Iterable[list[Term]] | None:
        old, new = map(deref, pair)
        if type(old) is not tuple or type(new) is not tuple:
            return None
        return [pairs.setdefault(id(b), [a, b]) for a, b in zip(old[1:], new[1:], strict=True)]

    def leaf(pair: list[Term]) -> tuple[Term, bool]:
        return pair[1], type(deref(pair[0])) is not Var

    def branch(pair: list[Term], done: list[tuple[Term, bool]]) -> tuple[Term, bool]:
        if all(is_shared for _, is_shared in done):
            return deref(pair[0]), True
        return (key_of(pair[1])[0], *[part for part, _ in done]), False

    shared: Term = fold([term, copy], parts, leaf, branch)[0]
    return shared


def own_values(kept: Any) -> dict[str, Any]:
    """Copies of the global variables, whose values `nb_getval/2` gives to be changed in place."""
    if "variables" not in kept:
        return {}
    return {"variables": {name: copy_term(value) for name, value in kept["variables"].items()}}
