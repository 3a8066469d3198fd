"""The built-in predicates that are written in Python, one module to a family."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from thusly.core.terms import Key, Term

if TYPE_CHECKING:
    from thusly.prolog.protocol import Builtin, Context

_FAMILIES = (
    "atoms characters files formatting global_variables inspection listing lists numbers "
    "reading flags all_solutions system type_tests writing positions times words"
)
_WITH_EFFECTS = (
    "files formatting global_variables listing reading flags system writing positions times"
)
_BULKY = (
    "atom_chars atom_codes atomic_list_concat copy_term format ground is_list keysort length "
    "list_to_set msort nb_setval sort split_string term_to_atom term_variables write writeq"
)


@cache
def _everything() -> Mapping[Key, Builtin]:
    modules = (import_module(f"{__name__}.{family}") for family in _FAMILIES.split())
    bulky = _BULKY.split()
    return {
        key: _watching_the_clock(builtin) if key[0] in bulky else builtin
        for module in modules
        for key, builtin in module.table.items()
    }


def _watching_the_clock(builtin: Builtin) -> Builtin:
    """The machine looks at the clock once in thousands of steps, and these may each take long."""
    function = builtin.function

    def watching(m: Context, *args: Term) -> Any:
        if m.budget.deadline is not None:
            m.budget.spend(0)
        return function(m, *args)

    return builtin._replace(function=watching)


@cache
def with_effects() -> frozenset[Key]:
    """The built-ins of the families that read, write or keep something."""
    modules = (import_module(f"{__name__}.{family}") for family in _WITH_EFFECTS.split())
    return frozenset(key for module in modules for key in module.table)


def find(key: Key) -> Builtin | None:
    return _everything().get(key)


def keys() -> Collection[Key]:
    return _everything().keys()
