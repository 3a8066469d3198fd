"""The list predicates that are too slow in Prolog: length, membership and sorting."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import Any, cast

from thusly.core.cells import Cell
from thusly.core.ordering import sort_key
from thusly.core.terms import CONS, NIL, Term, Var, deref, make_list, refuse_cycles, split_list
from thusly.core.thrown import domain_error, existence_error, resource_error, type_error
from thusly.prolog.builtins.arguments import (
    BYTES_PER_CELL,
    Solutions,
    atom_of,
    count_of,
    items_of,
    optional_integer,
    pairs_of,
    require_partial_list,
    require_room,
    wrong,
)
from thusly.prolog.protocol import Context, Registry, in_library

table = Registry()

_WATCH_FOR_CYCLES_AFTER = 10_000
_NUMBER, _, _EXACT = sort_key(0)
_ATOM, _COMPOUND = sort_key("")[0], sort_key(cast(Cell, ("", "")))[0]


def _fresh_list(length: int) -> Term:
    require_room(length, BYTES_PER_CELL)
    return make_list([Var() for _ in range(length)])


@table.nondeterministic("length")
def length(m: Context, items: Term, size: Term) -> Solutions:
    wanted = optional_integer(size)
    known, tail = split_list(items)
    if tail == NIL:
        yield None, len(known)
    elif type(tail) is not Var:
        raise type_error("list", items)
    elif tail is size:
        raise resource_error("memory", "no list can end in its own length")
    elif wanted is None:
        for more in count():
            yield make_list(known, _fresh_list(more)), len(known) + more
    elif count_of(wanted) >= len(known):
        yield make_list(known, _fresh_list(wanted - len(known))), None


@table.deterministic("memberchk")
def memberchk(m: Context, item: Term, items: Term) -> bool:
    is_atomic = type(item) not in (Var, tuple)
    key = deref(item[1]) if type(item) is tuple and len(item) > 1 else None
    has_key = type(key) is str or type(key) is int
    rest, seen = items, 0
    while type(rest) is tuple and len(rest) == 3 and rest[0] == CONS:
        _, head, tail = rest
        if type(head) is Var:
            head = deref(head)
        if is_atomic and type(head) is not Var:
            if head == item:
                return True
        # Pairs are mostly told apart by their keys, with no unification.
        elif not (
            has_key
            and type(head) is tuple
            and len(head) > 1
            and type(head[1]) is not Var
            and head[1] != key
        ):
            mark = m.mark()
            if m.unify(item, head):
                m.defer(mark, in_library(("once", in_library(("member", item, rest)))))
                return True
            m.undo(mark)
        rest = deref(tail) if type(tail) is Var else tail
        seen += 1
        if seen == _WATCH_FOR_CYCLES_AFTER:
            split_list(rest)
    if type(rest) is Var:
        return m.unify(rest, (CONS, item, Var()))
    if rest != NIL:
        raise type_error("list", rest)
    return False


def order_key(term: Term) -> tuple[Any, ...]:
    """A flat key that sorts terms in the standard order, and is equal for identical terms."""
    key: list[Any] = []
    stack: list[Any] = [term]
    compounds = 0
    while stack:
        part = stack.pop()
        while type(part) is Var and part.ref is not None:
            part = part.ref
        # `sort_key` ranks any term by its outermost part. The commonest are spared the call.
        if type(part) is int:
            key += _NUMBER, part, _EXACT
        elif type(part) is str:
            key += _ATOM, part
        elif type(part) is not tuple:
            key += sort_key(part)
        else:
            key += _COMPOUND, len(part) - 1, part[0]
            stack += part[:0:-1]
            compounds += 1
            if compounds % _WATCH_FOR_CYCLES_AFTER == 0:
                require_room(len(key) // 3, BYTES_PER_CELL)
                if compounds == _WATCH_FOR_CYCLES_AFTER:
                    refuse_cycles(term)
    return tuple(key)


def ordered(
    items: Sequence[Term], by: Sequence[Term], *, unique: bool = False, descending: bool = False
) -> list[Term]:
    """The items, stably sorted by the terms in `by`. `unique` keeps the first of each."""
    is_plain = set(map(type, by)) in ({int}, {str})
    keys: Sequence[Any] = by if is_plain else list(map(order_key, by))
    places = sorted(range(len(items)), key=keys.__getitem__, reverse=descending)
    if unique:
        places = [at for n, at in enumerate(places) if not n or keys[at] != keys[places[n - 1]]]
    return [items[at] for at in places]


@table.deterministic("sort")
def sort(m: Context, unsorted: Term, result: Term) -> bool:
    items = items_of(unsorted)
    require_partial_list(result)
    return m.unify(result, make_list(ordered(items, items, unique=True)))


@table.deterministic("msort")
def msort(m: Context, unsorted: Term, result: Term) -> bool:
    items = items_of(unsorted)
    return m.unify(result, make_list(ordered(items, items)))


@table.deterministic("keysort")
def keysort(m: Context, unsorted: Term, result: Term) -> bool:
    pairs = pairs_of(unsorted)
    return m.unify(result, make_list(ordered(pairs, [deref(pair[1]) for pair in pairs])))


@table.deterministic("sort")
def sort_on(m: Context, position: Term, order: Term, unsorted: Term, result: Term) -> bool:
    if (order := atom_of(order)) not in ("@<", "@=<", "@>", "@>=", "<", "=<", ">", ">="):
        raise domain_error("sort_order", order, "Use one of @<, @=<, @> and @>=.")
    items = items_of(unsorted)
    at = count_of(position)
    by = [_argument(at, item) for item in items] if at else items
    return m.unify(
        result, make_list(ordered(items, by, unique="=" not in order, descending=">" in order))
    )


def _argument(position: int, term: Term) -> Term:
    if type(term) is not tuple:
        raise wrong("compound", term)
    if position >= len(term):
        raise existence_error("argument", position)
    return deref(term[position])


@table.deterministic("list_to_set")
def list_to_set(m: Context, items: Term, result: Term) -> bool:
    firsts: dict[Any, Term] = {}
    for item in items_of(items):
        firsts.setdefault(order_key(item), item)
    return m.unify(result, make_list(list(firsts.values())))
