"""Definite clause grammars: `-->` rules as ordinary clauses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from thusly.core.terms import (
    CONS,
    NIL,
    Term,
    Var,
    Variable,
    deref,
    fold,
    key_of,
    make_list,
    split_list,
)
from thusly.core.thrown import instantiation_error, type_error

Fresh = Callable[[], Term]


def translate_rule(rule: Term, fresh: Fresh) -> Term:
    """The clause for `Head --> Body`. `fresh` makes a new variable."""
    _, head, body = deref(rule)
    head, start, end = deref(head), fresh(), fresh()
    if key_of(head) != (",", 2):
        return (":-", _extend(head, start, end), translate_body(body, start, end, fresh))
    rest = fresh()
    pushed_back = (",", translate_body(body, start, rest, fresh), _terminals(head[2], end, rest))
    return (":-", _extend(deref(head[1]), start, end), pushed_back)


def translate_body(body: Term, start: Term, end: Term, fresh: Fresh) -> Term:
    """The goal that holds when `body` covers the list from `start` to `end`."""
    # `fold` knows parts by identity, so each is kept until it is done.
    kept: list[Any] = []

    def parts(part: list[Term]) -> list[list[Term]] | None:
        term, before, after = deref(part[0]), part[1], part[2]
        name, arity = key_of(term)
        if arity == 2 and name in (",", "->", "*->"):
            middle = fresh()
            below = [[term[1], before, middle], [term[2], middle, after]]
        elif arity == 2 and name in (";", "|"):
            below = [[term[1], before, after], [term[2], before, after]]
        elif (name, arity) == ("\\+", 1):
            below = [[term[1], before, fresh()]]
        else:
            return None
        kept.append(below)
        return below

    def join(part: list[Term], goals: list[Term]) -> Term:
        name = deref(part[0])[0]
        if name == "\\+":
            return (",", (name, goals[0]), ("=", part[1], part[2]))
        return (";" if name == "|" else name, *goals)

    return fold([body, start, end], parts, lambda part: _simple(deref(part[0]), *part[1:]), join)


def _simple(term: Term, start: Term, end: Term) -> Term:
    if type(term) in (Var, Variable):
        return ("phrase", term, start, end)
    key = key_of(term)
    if key in ((NIL, 0), (CONS, 2)):
        return _terminals(term, start, end)
    if key in (("!", 0), ("{}", 1), ("{}", 0)):
        return (",", term[1] if key[1] else "!" if term == "!" else "true", ("=", start, end))
    return _extend(term, start, end)


def _terminals(term: Term, start: Term, end: Term) -> Term:
    items, tail = split_list(term)
    if tail != NIL:
        raise type_error("list", term)
    return ("=", start, make_list(items, end))


def _extend(term: Term, start: Term, end: Term) -> Term:
    if type(term) in (Var, Variable):
        raise instantiation_error()
    if type(term) not in (str, tuple):
        raise type_error("callable", term)
    return (term, start, end) if type(term) is str else (*term, start, end)
