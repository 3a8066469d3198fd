"""The library predicates that are written in Prolog. Each file's header lists its public ones."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

from thusly.core.source import Source
from thusly.core.terms import Key
from thusly.syntax.libraries import CLPFD_NAMES

_HEADER = re.compile(r":- module\(\w+, \[(.*?)\]\)\.", re.DOTALL)
_EXPORT = re.compile(r"([\w>]+)'?/(\d+)")


_AMONG_THE_BUILT_INS = (
    "aggregate apply_macros dif edinburgh error gensym listing occurs plunit "
    "ansi_term arithmetic porter_stem readln system time "
    "pio pure_input solution_sequences sort statistics strings tabling writef"
)


def _files() -> list[Path]:
    return sorted(Path(__file__).parent.glob("*.pl"))


@cache
def _sources() -> Mapping[Key, Source]:
    sources = {}
    for path in _files():
        source = Source(f"library({path.stem})", path.read_text(encoding="utf-8"))
        for name, arity in _EXPORT.findall(_HEADER.findall(source.text)[0]):
            sources[name, int(arity)] = source
    return sources


def find(key: Key) -> Source | None:
    """The text that defines a public predicate."""
    return _sources().get(key)


def keys() -> Collection[Key]:
    return _sources().keys()


def has_library(name: str) -> bool:
    """Whether `use_module(library(Name))` names predicates that are here."""
    return name in (*_AMONG_THE_BUILT_INS.split(), *CLPFD_NAMES) or any(
        path.stem == name.replace("/", "_") for path in _files()
    )
