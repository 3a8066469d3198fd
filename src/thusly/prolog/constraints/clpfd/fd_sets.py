"""FD sets: domains as terms, with the operations of sets. One is written as after `in`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from thusly.core.terms import Term, Var, deref, make_list
from thusly.core.thrown import PrologError, domain_error
from thusly.prolog.builtins.arguments import (
    BYTES_PER_CELL,
    Solutions,
    integer_of,
    items_of,
    require_room,
)
from thusly.prolog.constraints.clpfd import domains
from thusly.prolog.constraints.clpfd.domains import INF, SUP, Domain, domain_of
from thusly.prolog.protocol import Registry

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()

_EMPTY = ("..", 1, 0)


def _term(domain: Domain) -> Term:
    return domains.domain_term(domain) if domain else _EMPTY


def _without(one: Domain, other: Domain) -> Domain:
    return domains.intersection(one, domains.complement(other))


def _single(term: Term) -> Domain:
    return domains.of_values([integer_of(term)])


def _finite(term: Term) -> Domain:
    if (domain := domain_of(term)) and (domain[0] is INF or domain[-1] is SUP):
        raise domain_error("finite_fdset", term, "It has no end, so its members cannot be listed.")
    return domain


def _register_function(name: str, function: Callable[..., Domain]) -> None:
    """The predicate's last argument is the set that the function gives for the others."""

    @table.deterministic(name, arities=[function.__code__.co_argcount + 1])
    def gives(m: Machine, *args: Term) -> bool:
        return m.unify(args[-1], _term(function(*args[:-1])))


def _register_relation(name: str, test: Callable[[Domain, Domain], object]) -> None:
    table.deterministic(name)(lambda m, a, b: bool(test(domain_of(a), domain_of(b))))


_register_function("empty_fdset", lambda: ())
_register_function("range_to_fdset", lambda a: domain_of(a))
_register_function("fdset_to_range", lambda a: domain_of(a))
_register_function(
    "list_to_fdset", lambda items: domains.of_values(map(integer_of, items_of(items)))
)
_register_function("fdset_complement", lambda a: domains.complement(domain_of(a)))
_register_function("fdset_union", lambda sets: domains.union(map(domain_of, items_of(sets))))
_register_function("fdset_union", lambda a, b: domains.union([domain_of(a), domain_of(b)]))
_register_function(
    "fdset_intersection", lambda a, b: domains.intersection(domain_of(a), domain_of(b))
)
_register_function("fdset_subtract", lambda a, b: _without(domain_of(a), domain_of(b)))
_register_function("fdset_add_element", lambda a, x: domains.union([domain_of(a), _single(x)]))
_register_function("fdset_del_element", lambda a, x: _without(domain_of(a), _single(x)))
_register_relation("fdset_eq", lambda a, b: a == b)
_register_relation("fdset_subset", lambda a, b: not _without(a, b))
_register_relation("fdset_intersect", domains.intersection)
_register_relation("fdset_disjoint", lambda a, b: not domains.intersection(a, b))


@table.deterministic("is_fdset")
def is_fdset(m: Machine, term: Term) -> bool:
    try:
        domain_of(term)
    except PrologError:
        return False
    return type(term) is tuple


@table.deterministic("empty_interval")
def empty_interval(m: Machine, low: Term, high: Term) -> bool:
    return not domain_of(("..", low, high))


@table.deterministic("fdset_size")
def fdset_size(m: Machine, members: Term, size: Term) -> bool:
    return m.unify(size, domains.bound_term(domains.size(domain_of(members))))


@table.deterministic("fdset_min")
def fdset_min(m: Machine, members: Term, low: Term) -> bool:
    return bool(domain := domain_of(members)) and m.unify(low, domains.bound_term(domain[0]))


@table.deterministic("fdset_max")
def fdset_max(m: Machine, members: Term, high: Term) -> bool:
    return bool(domain := domain_of(members)) and m.unify(high, domains.bound_term(domain[-1] - 1))


@table.deterministic("fdset_parts")
def fdset_parts(m: Machine, members: Term, low: Term, high: Term, rest: Term) -> bool:
    """The first run of members, and the set of those after it."""
    if type(members) is Var:
        first, later = domain_of(("..", low, high)), domain_of(rest)
        is_before = bool(first) and (not later or first[-1] < later[0])
        return is_before and m.unify(members, _term(first + later))
    if not (domain := domain_of(members)):
        return False
    ends = domains.bound_term(domain[0]), domains.bound_term(domain[1] - 1)
    return m.unify(("", low, high, rest), ("", *ends, _term(domain[2:])))


@table.deterministic("fdset_interval")
def fdset_interval(m: Machine, members: Term, low: Term, high: Term) -> bool:
    return fdset_parts(m, members, low, high, _EMPTY)


@table.deterministic("fdset_singleton")
def fdset_singleton(m: Machine, members: Term, member: Term) -> bool:
    return fdset_interval(m, members, member, member) and type(deref(member)) is int


@table.deterministic("fdset_to_list")
def fdset_to_list(m: Machine, members: Term, items: Term) -> bool:
    require_room(domains.size(domain := _finite(members)), BYTES_PER_CELL)
    return m.unify(items, make_list([*domains.values(domain)]))


@table.nondeterministic("fdset_member")
def fdset_member(m: Machine, member: Term, members: Term) -> Solutions:
    if type(member) is Var:
        yield from ((value, None) for value in domains.values(_finite(members)))
    elif domains.contains(domain_of(members), integer_of(member)):
        yield None, None
