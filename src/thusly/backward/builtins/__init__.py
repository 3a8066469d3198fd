"""The built-in predicates that are written in Python, one module to a family."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from thusly.core.terms import Key

if TYPE_CHECKING:
    from thusly.backward.protocol import Builtin

_FAMILIES = (
    "atoms characters files formatting global_values inspection listing lists numbers "
    "reading settings solutions system type_tests writing"
)


@cache
def _everything() -> Mapping[Key, Builtin]:
    modules = (import_module(f"{__name__}.{family}") for family in _FAMILIES.split())
    return {key: builtin for module in modules for key, builtin in module.table.items()}


def find(key: Key) -> Builtin | None:
    return _everything().get(key)


def keys() -> Collection[Key]:
    return _everything().keys()
