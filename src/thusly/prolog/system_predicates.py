"""Every predicate that a program has without defining it: built in, or in a library."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from itertools import count
from typing import Any

from thusly.core.operators import Operators
from thusly.core.source import Source
from thusly.core.terms import Key, Variable, args_of, key_of
from thusly.prolog import (
    builtins,
    clause_references,
    cleanup,
    consulting,
    control,
    depth_limit,
    dynamic,
    library,
    mutation,
    primitives,
    time_limit,
)
from thusly.prolog.constraints import coroutines, dif, residuals, user_defined
from thusly.prolog.goals import qualified
from thusly.prolog.protocol import Builtin
from thusly.syntax.analysis.side_effects import changes_state
from thusly.syntax.dcg import translate_rule
from thusly.syntax.model import Clause
from thusly.syntax.parser import Parser

_OWN: Mapping[Key, Builtin] = {
    key: builtin
    for module in (
        *(cleanup, consulting, control, depth_limit, primitives, dynamic),
        *(clause_references, mutation, time_limit),
        *(coroutines, dif, residuals, user_defined),
    )
    for key, builtin in module.table.items()
}

_LIBRARIES_WITH_EFFECTS = {
    f"library({name})" for name in ("backcomp", "date", "debug", "quintus", "readutil", "tty")
}


def find_builtin(key: Key) -> Builtin | None:
    return _OWN.get(key) or builtins.find(key)


def is_builtin(key: Key) -> bool:
    return key in _OWN or key in builtins.keys() or key in library.keys()  # noqa: SIM118


def has_effects(key: Key) -> bool:
    """Whether a built-in or library predicate may read, write, or change the knowledge base."""
    if changes_state(key):
        return True
    if (source := library.find(key)) is not None:
        return source.name in _LIBRARIES_WITH_EFFECTS
    stateful = (clause_references, consulting, dynamic, mutation, time_limit)
    return any(key in module.table for module in stateful) or key in builtins.with_effects()


def builtin_names() -> list[Key]:
    return sorted(key for key in {*_OWN, *builtins.keys(), *library.keys()} if key[0][:1] != "$")


@cache
def library_clauses(source: Source) -> Mapping[Key, tuple[Clause, ...]]:
    """The predicates of one library, private ones too."""
    parser = Parser(source, Operators.standard(), {})
    numbers = count()
    found: dict[Key, tuple[Clause, ...]] = {}
    while (node := parser.read()) is not None:
        term: Any = node.term
        if node.key == ("-->", 2):
            term = translate_rule(term, lambda: Variable(f"S#{next(numbers)}"))
        if key_of(term) != (":-", 1):
            head, body = args_of(term) if key_of(term) == (":-", 2) else (term, None)
            clause = Clause(head, "true" if body is None else qualified(body), node.span)
            found[key_of(head)] = (*found.get(key_of(head), ()), clause)
    return found
