"""Unification without the occurs check (Robinson, 1965), and the test of identity `==`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from thusly.core.ordering import compare
from thusly.core.terms import Term, Var, deref, refuse_cycles

Binder: TypeAlias = Callable[[Var], Any]
"""Puts a variable that was just bound on the trail. A true result refuses the binding."""
Unifier: TypeAlias = Callable[[Term, Term], bool]

_PLAIN_WALK = 20_000
_PLAIN = frozenset({int, str})


def unifier(refused: Binder) -> Unifier:
    """A unification that reports to `refused`."""

    # Both are terms. mypy cannot narrow by a type that is kept in a local, which saves calls.
    def unify(left: Any, right: Any) -> bool:
        kind = type(left)
        while kind is Var:
            if left.ref is None:
                while type(right) is Var and right.ref is not None:
                    right = right.ref
                if left is right:
                    return True
                left.ref = right
                return not refused(left)
            left = left.ref
            kind = type(left)
        other_kind = type(right)
        while other_kind is Var:
            if right.ref is None:
                right.ref = left
                return not refused(right)
            right = right.ref
            other_kind = type(right)
        if kind is not tuple or other_kind is not tuple:
            return kind is other_kind and left == right

        # Pairs still to do are a linked stack, which costs nothing until there is one.
        pending: Any = None
        walk = _PLAIN_WALK
        while True:
            at = len(left)
            if at != len(right) or left[0] != right[0]:
                return False
            if at == 3:
                # Lists mostly have the same items, and pairs mostly differ in their keys.
                _, one, rest = left
                _, other, other_rest = right
                if one is not other:
                    if type(one) is type(other) in _PLAIN and one != other:
                        return False
                elif type(rest) is tuple is type(other_rest) and (walk := walk - 1) > 0:
                    left, right = rest, other_rest
                    continue
            while at := at - 1:
                one = left[at]
                other = right[at]
                if one is other:
                    continue
                while type(other) is Var:
                    if other.ref is None:
                        while type(one) is Var and one.ref is not None:
                            one = one.ref
                        if one is not other:
                            other.ref = one
                            if refused(other):
                                return False
                        break
                    other = other.ref
                else:
                    while type(one) is Var:
                        if one.ref is None:
                            one.ref = other
                            if refused(one):
                                return False
                            break
                        one = one.ref
                    else:
                        if one is other:
                            continue
                        if type(one) is tuple is type(other):
                            pending = (one, other, pending)
                        elif one != other:
                            return False
            if pending is None:
                return True
            walk -= 1
            if walk <= 0:
                return _unify_large(pending, unify)
            left, right, pending = pending

    return unify


def ordered_unifier(refused: Binder) -> Unifier:
    """A slower unification that binds from left to right, the order in which goals are woken."""
    unordered = unifier(refused)

    def unify(left: Term, right: Term) -> bool:
        pairs, walk = [(left, right)], _PLAIN_WALK
        while pairs:
            left, right = map(deref, pairs.pop())
            if type(left) is tuple and type(right) is tuple and walk:
                if len(left) != len(right) or left[0] != right[0]:
                    return False
                if left is not right:
                    walk -= 1
                    pairs += zip(left[:0:-1], right[:0:-1], strict=True)
            elif not unordered(left, right):
                return False
        return True

    return unify


def _unify_large(pending: Any, unify: Unifier) -> bool:
    """Visit each pair of compounds once, as these may be shared or cyclic."""
    seen: set[tuple[int, int]] = set()
    checked = False
    while pending is not None:
        left, right, pending = pending
        if (pair := (id(left), id(right))) in seen:
            if not checked:
                refuse_cycles(left)
                checked = True
            continue
        seen.add(pair)
        if len(left) != len(right):
            return False
        for one, other in zip(map(deref, left), map(deref, right), strict=True):
            if one is other:
                continue
            if type(one) is tuple and type(other) is tuple:
                pending = (one, other, pending)
            elif not unify(one, other):
                return False
    return True


def bindings_to_unify(left: Term, right: Term) -> list[tuple[Var, Term]] | None:
    """What unifying the terms would bind, or None if they do not unify. Nothing stays bound."""
    bound: list[Var] = []
    try:
        if not unifier(bound.append)(left, right):
            return None
        return [(var, var.ref) for var in bound if var.ref is not None]
    finally:
        for var in bound:
            var.ref = None


def identical(left: Term, right: Term) -> bool:
    """`==` on dereferenced terms."""
    if type(left) is tuple and type(right) is tuple:
        return left[0] == right[0] and not compare(left, right)
    return type(left) is type(right) and left == right
