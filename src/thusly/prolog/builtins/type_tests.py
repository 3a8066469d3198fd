"""Tests of a term's type, and `must_be/2`."""

from __future__ import annotations

from collections.abc import Callable

from thusly.core.arithmetic import is_number
from thusly.core.terms import (
    NIL,
    Boxed,
    CyclicTermError,
    Term,
    Var,
    deref,
    refuse_cycles,
    split_list,
)
from thusly.core.thrown import (
    PrologError,
    domain_error,
    existence_error,
    instantiation_error,
    type_error,
    uninstantiation_error,
)
from thusly.prolog.builtins.arguments import bound, is_compound, items_of
from thusly.prolog.copying import is_ground
from thusly.prolog.protocol import Context, Registry

table = Registry()


def _is_list(term: Term) -> bool:
    try:
        return bool(split_list(term)[1] == NIL)
    except CyclicTermError:
        return False


def _is_acyclic(term: Term) -> bool:
    try:
        refuse_cycles(term)
    except CyclicTermError:
        return False
    return True


_TYPES: dict[str, Callable[[Term], bool]] = {
    "any": lambda term: True,
    "acyclic": _is_acyclic,
    "atom": lambda term: type(term) is str,
    "atomic": lambda term: type(term) not in (Var, tuple),
    "boolean": lambda term: term in ("true", "false"),
    "callable": lambda term: type(term) in (str, tuple),
    "char": lambda term: type(term) is str and len(term) == 1,
    "compound": lambda term: type(term) is tuple,
    "float": lambda term: type(term) is Boxed and term[0] is float,
    "ground": is_ground,
    "integer": lambda term: type(term) is int,
    "list": _is_list,
    "negative_integer": lambda term: type(term) is int and term < 0,
    "nonneg": lambda term: type(term) is int and term >= 0,
    "nonvar": lambda term: type(term) is not Var,
    "number": is_number,
    "pair": lambda term: is_compound(term, "-", 2),
    "positive_integer": lambda term: type(term) is int and term > 0,
    "string": lambda term: type(term) is str and term != NIL,
    "var": lambda term: type(term) is Var,
}


def _register(name: str, test: Callable[[Term], bool]) -> None:
    table.deterministic(name)(lambda m, term: test(term))


_register("is_list", _is_list)
_register("ground", _TYPES["ground"])
_register("string", _TYPES["string"])
_register("rational", _TYPES["integer"])
_register("acyclic_term", _is_acyclic)
_register("cyclic_term", lambda term: not _is_acyclic(term))


def _mismatch(m: Context, kind: Term, term: Term) -> PrologError | None:
    if type(kind) is str and kind in _TYPES and _TYPES[kind](term):
        return None
    kind = bound(kind)
    if is_compound(kind, "list", 1) and _is_list(term):
        item_kind = kind[1]
        return next(filter(None, (_mismatch(m, item_kind, item) for item in items_of(term))), None)
    if is_compound(kind, "list", 1):
        kind = "list"
    if type(kind) is str and kind in _TYPES:
        if _TYPES[kind](term):
            return None
        if kind == "var":
            return uninstantiation_error(term)
        if kind == "ground" or type(split_list(term)[1] if kind == "list" else term) is Var:
            return instantiation_error()
        is_range = kind in ("nonneg", "positive_integer", "negative_integer")
        return type_error("integer" if is_range and type(term) is not int else kind, term)
    if type(term) is Var:
        return instantiation_error()
    if is_compound(kind, "oneof", 1):
        return None if term in items_of(kind[1]) else domain_error(kind, term)
    if is_compound(kind, "between", 2):
        low, high = deref(kind[1]), deref(kind[2])
        if type(term) is not int:
            return type_error("integer", term)
        too_low, too_high = type(low) is int and term < low, type(high) is int and term > high
        return domain_error(kind, term) if too_low or too_high else None
    raise existence_error("type", kind)


@table.deterministic("must_be")
def must_be(m: Context, kind: Term, term: Term) -> bool:
    if error := _mismatch(m, kind, term):
        raise error
    return True


@table.deterministic("is_of_type")
def is_of_type(m: Context, kind: Term, term: Term) -> bool:
    return _mismatch(m, kind, term) is None
