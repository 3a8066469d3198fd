"""Definite clause grammars: `-->` rules as ordinary clauses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from thusly.core.terms import (
    CONS,
    NIL,
    Compound,
    TermOrPattern,
    Var,
    Variable,
    args_of,
    deref,
    fold,
    key_of,
    make_list,
    split_list,
)
from thusly.core.thrown import instantiation_error, type_error

Fresh = Callable[[], TermOrPattern]


def translate_rule(rule: TermOrPattern, fresh: Fresh) -> Compound:
    """The clause for `Head --> Body`. `fresh` makes a new variable."""
    head, body = args_of(deref(rule))
    head, start, end = deref(head), fresh(), fresh()
    if key_of(head) != (",", 2):
        return (":-", _extend(head, start, end), translate_body(body, start, end, fresh))
    rest, (nonterminal, pushback) = fresh(), args_of(head)
    pushed_back = (",", translate_body(body, start, rest, fresh), _terminals(pushback, end, rest))
    return (":-", _extend(deref(nonterminal), start, end), pushed_back)


def translate_body(
    body: TermOrPattern, start: TermOrPattern, end: TermOrPattern, fresh: Fresh
) -> Compound:
    """The goal that holds when `body` covers the list from `start` to `end`."""
    # `fold` knows parts by identity, so each is kept until it is done.
    kept: list[Any] = []

    def parts(part: list[Any]) -> list[list[Any]] | None:
        term, before, after = deref(part[0]), part[1], part[2]
        (name, arity), args = key_of(term), args_of(term)
        if arity == 2 and name in (",", "->", "*->"):
            middle = fresh()
            below = [[args[0], before, middle], [args[1], middle, after]]
        elif arity == 2 and name in (";", "|"):
            below = [[args[0], before, after], [args[1], before, after]]
        elif (name, arity) == ("\\+", 1):
            below = [[args[0], before, fresh()]]
        else:
            return None
        kept.append(below)
        return below

    def join(part: list[TermOrPattern], goals: list[TermOrPattern]) -> Compound:
        name = key_of(deref(part[0]))[0]
        if name == "\\+":
            return (",", (name, goals[0]), ("=", part[1], part[2]))
        return (";" if name == "|" else name, *goals)

    goal: Compound = fold(
        [body, start, end], parts, lambda part: _simple(deref(part[0]), *part[1:]), join
    )
    return goal


def _simple(term: TermOrPattern, start: TermOrPattern, end: TermOrPattern) -> Compound:
    if type(term) in (Var, Variable):
        return ("phrase", term, start, end)
    key = key_of(term)
    if key in ((NIL, 0), (CONS, 2)):
        return _terminals(term, start, end)
    if key in (("!", 0), ("{}", 1), ("{}", 0)):
        return (
            ",",
            args_of(term)[0] if key[1] else "!" if term == "!" else "true",
            ("=", start, end),
        )
    return _extend(term, start, end)


def _terminals(term: TermOrPattern, start: TermOrPattern, end: TermOrPattern) -> Compound:
    items, tail = split_list(term)
    if tail != NIL:
        raise type_error("list", term)
    return ("=", start, make_list(items, end))


def _extend(term: TermOrPattern, start: TermOrPattern, end: TermOrPattern) -> Compound:
    if type(term) in (Var, Variable):
        raise instantiation_error()
    if type(term) not in (str, tuple):
        raise type_error("callable", term)
    return (key_of(term)[0], *args_of(term), start, end)
