"""Predicates that two files define alike, as course files that share their helpers do."""

from __future__ import annotations

from thusly.core.cells import Cell, freeze
from thusly.core.source import Source
from thusly.core.terms import Key, Variable, key_of, map_leaves, variables
from thusly.syntax.load_order import LoadItem
from thusly.syntax.model import Fact, WrittenClause
from thusly.syntax.reader import Reader


def without_repeats(entries: list[LoadItem], reader: Reader) -> list[LoadItem]:
    """The entries, less each file's clauses for a predicate if an earlier file has just those."""
    if len(reader.sources) < 2:
        return entries
    stated: dict[Key, dict[Source, list[Fact | WrittenClause]]] = {}
    for entry in entries:
        if isinstance(entry, Fact | WrittenClause):
            key = entry.key if isinstance(entry, Fact) else key_of(entry.head)
            stated.setdefault(key, {}).setdefault(entry.span.source, []).append(entry)
    repeated: set[int] = set()
    for key in stated.keys() - reader.dynamic - reader.multifile:
        seen = set()
        for clauses in stated[key].values() if len(stated[key]) > 1 else ():
            definition = tuple(map(_variant, clauses))
            if definition in seen:
                repeated.update(map(id, clauses))
            seen.add(definition)
    return [entry for entry in entries if id(entry) not in repeated] if repeated else entries


def _variant(clause: Fact | WrittenClause) -> Cell | tuple[Cell, ...]:
    """What is the same for two clauses that differ only in their variables' names."""
    if isinstance(clause, Fact):
        return clause.row
    whole = (":-", clause.head, clause.body)
    numbered = {each: Variable(str(at)) for at, each in enumerate(variables(whole))}
    return freeze(map_leaves(whole, lambda leaf: numbered.get(leaf, leaf)))
