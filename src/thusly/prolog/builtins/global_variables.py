"""Global variables, `flag/3`, the recorded database and `gensym/2`, kept per knowledge base."""

from __future__ import annotations

from typing import Any, NamedTuple

from thusly.core.arithmetic import number_term
from thusly.core.terms import Key, Term, Var, key_of
from thusly.core.thrown import existence_error
from thusly.prolog.builtins.arguments import (
    Solutions,
    atom_of,
    atomic_text,
    bound,
    integer_of,
    is_compound,
    value_of,
    wrong,
)
from thusly.prolog.copying import copy_term
from thusly.prolog.protocol import Context, Registry

table = Registry()


class Recorded(NamedTuple):
    """An entry of the recorded database. `key` is the name and arity of `name`."""

    key: Key
    name: Term
    term: Term


def _kept(m: Context, family: str) -> dict[Any, Any]:
    """The knowledge base's variables, counters, records or stems, by name or number."""
    kept: dict[Any, Any] = m.globals.setdefault(family, {})
    return kept


@table.deterministic("nb_setval")
def nb_setval(m: Context, name: Term, value: Term) -> bool:
    _kept(m, "variables")[atom_of(name)] = copy_term(value)
    return True


@table.deterministic("b_setval")
def b_setval(m: Context, name: Term, value: Term) -> bool:
    values = _kept(m, "variables")
    if atom_of(name) in values:
        before = values[name]
        m.on_backtrack(lambda: values.update({name: before}))
    else:
        m.on_backtrack(lambda: values.pop(name, None))
    values[name] = value
    return True


@table.deterministic("nb_getval", "b_getval")
def getval(m: Context, name: Term, value: Term) -> bool:
    values = _kept(m, "variables")
    if atom_of(name) not in values:
        raise existence_error("variable", name, "Give it a value first, with nb_setval/2.")
    return m.unify(value, values[name])


@table.nondeterministic("nb_current")
def nb_current(m: Context, name: Term, value: Term) -> list[tuple[Term, Term]]:
    return list(_kept(m, "variables").items())


@table.deterministic("nb_delete")
def nb_delete(m: Context, name: Term) -> bool:
    _kept(m, "variables").pop(atom_of(name), None)
    return True


@table.deterministic("flag")
def flag(m: Context, name: Term, old: Term, new: Term) -> bool:
    counters, key = _kept(m, "counters"), key_of(bound(name))
    if not m.unify(old, counters.get(key, 0)):
        return False
    new = bound(new)
    counters[key] = new if type(new) is str else number_term(value_of(m, new))
    return True


def _record(m: Context, name: Term, term: Term, reference: Term | None, *, first: bool) -> bool:
    counters = _kept(m, "counters")
    number = counters["records"] = counters.get("records", 0) + 1
    # Records are listed by their numbers, so one that goes first gets the lowest so far.
    place = -number if first else number
    _kept(m, "records")[place] = Recorded(key_of(bound(name)), copy_term(name), copy_term(term))
    return reference is None or m.unify(reference, ("$record", place))


@table.deterministic("recorda", arities=(2, 3))
def recorda(m: Context, name: Term, term: Term, reference: Term | None = None) -> bool:
    return _record(m, name, term, reference, first=True)


@table.deterministic("recordz", arities=(2, 3))
def recordz(m: Context, name: Term, term: Term, reference: Term | None = None) -> bool:
    return _record(m, name, term, reference, first=False)


@table.nondeterministic("recorded", arities=(2, 3))
def recorded(m: Context, name: Term, *rest: Term) -> Solutions:
    records = _kept(m, "records")
    wanted = None if type(name) is Var else key_of(name)
    for place in sorted(at for at, record in records.items() if wanted in (None, record.key)):
        if place in records:
            _, given, term = records[place]
            row = copy_term(given) if wanted is None else None, copy_term(term), ("$record", place)
            yield row[: len(rest) + 1]


@table.deterministic("erase")
def erase(m: Context, reference: Term) -> bool:
    if not is_compound(reference, "$record", 1):
        raise wrong("db_reference", reference)
    if _kept(m, "records").pop(integer_of(reference[1]), None) is None:
        raise existence_error("db_reference", reference)
    return True


@table.deterministic("gensym")
def gensym(m: Context, base: Term, fresh: Term) -> bool:
    counts, stem = _kept(m, "stems"), atomic_text(base)
    counts[stem] = counts.get(stem, 0) + 1
    return m.unify(fresh, f"{stem}{counts[stem]}")


@table.deterministic("reset_gensym", arities=(0, 1))
def reset_gensym(m: Context, base: Term | None = None) -> bool:
    if base is None:
        _kept(m, "stems").clear()
    else:
        _kept(m, "stems").pop(atomic_text(base), None)
    return True
