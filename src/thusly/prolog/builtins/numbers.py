"""Arithmetic relations (`succ/2`, `plus/3`, `divmod/4`) and random numbers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thusly.core.arithmetic import is_number, number_term
from thusly.core.terms import Term, Var, make_list
from thusly.core.thrown import domain_error, type_error
from thusly.core.writer import write_term
from thusly.prolog.builtins.arguments import (
    bound,
    integer_of,
    is_compound,
    items_of,
    value_of,
    wrong,
)
from thusly.prolog.protocol import Context, Registry

if TYPE_CHECKING:
    from random import Random

table = Registry()


def _natural(term: Term) -> int:
    if (number := integer_of(term)) < 0:
        raise type_error("not_less_than_zero", term)
    return number


def _number(term: Term) -> Term:
    if not is_number(term):
        raise wrong("number", term)
    return term


@table.deterministic("succ")
def succ(m: Context, before: Term, after: Term) -> bool:
    if type(before) is Var:
        return (number := _natural(after)) > 0 and m.unify(before, number - 1)
    if type(after) is not Var:
        _natural(after)
    return m.unify(after, _natural(before) + 1)


@table.deterministic("plus")
def plus(m: Context, left: Term, right: Term, total: Term) -> bool:
    unknown: Term
    if type(left) is Var:
        unknown, expression = left, ("-", _number(total), _number(right))
    elif type(right) is Var:
        unknown, expression = right, ("-", _number(total), _number(left))
    else:
        unknown, expression = total, ("+", _number(left), _number(right))
    return m.unify(unknown, number_term(value_of(m, expression)))


@table.deterministic("divmod")
def divide(m: Context, dividend: Term, divisor: Term, quotient: Term, remainder: Term) -> bool:
    operands = integer_of(dividend), integer_of(divisor)
    return m.unify(quotient, value_of(m, ("div", *operands))) and m.unify(
        remainder, value_of(m, ("mod", *operands))
    )


def generator(m: Context) -> Random:
    """The knowledge base's own source of chance."""
    if "random" not in m.globals:
        from random import Random

        m.globals["random"] = Random()
    own: Random = m.globals["random"]
    return own


@table.deterministic("set_random")
def set_random(m: Context, option: Term) -> bool:
    if not is_compound(option := bound(option), "seed", 1):
        raise domain_error("random_option", option)
    seed = bound(option[1])
    generator(m).seed(None if seed == "random" else write_term(seed))
    return True


@table.deterministic("random", "random_float")
def random(m: Context, fraction: Term) -> bool:
    return m.unify(fraction, number_term(generator(m).random()))


@table.deterministic("random_between")
def random_between(m: Context, low: Term, high: Term, chosen: Term) -> bool:
    least, most = integer_of(low), integer_of(high)
    return least <= most and m.unify(chosen, generator(m).randint(least, most))


@table.deterministic("random")
def random_below(m: Context, low: Term, high: Term, chosen: Term) -> bool:
    if type(_number(low)) is int and type(_number(high)) is int:
        return random_between(m, low, integer_of(high) - 1, chosen)
    point = ("+", low, ("*", ("-", high, low), number_term(generator(m).random())))
    return m.unify(chosen, number_term(value_of(m, point)))


@table.deterministic("random_permutation")
def random_permutation(m: Context, one: Term, other: Term) -> bool:
    if type(one) is Var:
        one, other = other, one
    items = items_of(one)
    generator(m).shuffle(items)
    return m.unify(other, make_list(items))
