"""Unification, type tests and arithmetic as built-ins. Compiled clauses have these inline."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import TYPE_CHECKING

from thusly.compiler.membership import RANGE_HINT
from thusly.core.arithmetic import COMPARISONS, compare_values, is_number, number_term
from thusly.core.terms import NIL, Boxed, Term, Var
from thusly.core.thrown import instantiation_error, type_error
from thusly.prolog.frames import Frame
from thusly.prolog.protocol import Registry, in_library
from thusly.prolog.unification import identical

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()

_TYPE_TESTS: dict[str, Callable[[Term], bool]] = {
    "var": lambda term: type(term) is Var,
    "nonvar": lambda term: type(term) is not Var,
    "integer": lambda term: type(term) is int,
    "float": lambda term: type(term) is Boxed and term[0] is float,
    "number": is_number,
    "atomic": lambda term: type(term) is not Var and type(term) is not tuple,
    "compound": lambda term: type(term) is tuple,
}


def _register_type_test(name: str, test: Callable[[Term], bool]) -> None:
    table.deterministic(name)(lambda m, term: test(term))


def _register_comparison(name: str) -> None:
    relation = COMPARISONS[name]

    @table.deterministic(name)
    def holds(m: Machine, left: Term, right: Term) -> bool:
        if type(left) is int and type(right) is int:
            return relation(left, right)
        return compare_values(name, left, right, m.functions, m.arithmetic())


for _name, _test in _TYPE_TESTS.items():
    _register_type_test(_name, _test)
for _name in COMPARISONS:
    _register_comparison(_name)

table.deterministic("true", "otherwise", "!")(lambda m: True)
table.deterministic("fail", "false")(lambda m: False)
table.deterministic("=")(lambda m, left, right: m.unify(left, right))
table.deterministic("==")(lambda m, left, right: identical(left, right))
table.deterministic("\\==")(lambda m, left, right: not identical(left, right))
table.deterministic("is")(lambda m, target, term: m.unify(target, number_term(m.value(term))))


@table.deterministic("same_term")
def same_term(m: Machine, left: Term, right: Term) -> bool:
    return left is right if type(left) is tuple else identical(left, right)


@table.deterministic("atom")
def is_atom(m: Machine, term: Term) -> bool:
    """The empty list is an atom in ISO, and not in SWI-Prolog."""
    return type(term) is str and (term != NIL or bool(m.flags.get("iso")))


@table.deterministic("callable")
def is_callable(m: Machine, term: Term) -> bool:
    return type(term) is tuple or is_atom(m, term)


@table.deterministic("\\=")
def differs(m: Machine, left: Term, right: Term) -> bool:
    mark = len(m.trail)
    unified = m.unify(left, right)
    if unified and m.defer(mark, in_library(("\\+", in_library(("=", left, right))))):
        return True
    m.undo(mark)
    return not unified


@table.control("between")
def between(m: Machine, then: Frame, low: Term, high: Term, number: Term) -> Frame | None:
    first = _integer(low)
    last = inf if high == "inf" or high == "infinite" else _integer(high)
    if type(number) is not Var:
        return then if first <= _integer(number) <= last else None
    return _count((_count, then, m, number, first - 1, last)) if first <= last else None


def _count(frame: Frame, offset: int = 1) -> Frame | None:
    _, then, m, variable, base, high = frame
    variable.ref = number = base + offset
    if number < high:
        m.choices.append((len(m.trail), frame, offset + 1))
    return None if m.refused(variable) else then


def _integer(term: Term) -> int:
    if type(term) is not int:
        hint = RANGE_HINT if type(term) is Boxed else None
        raise instantiation_error() if type(term) is Var else type_error("integer", term, hint)
    return term
