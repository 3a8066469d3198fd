"""Predicates that two files define alike, as course files that share their helpers do."""

from __future__ import annotations

from collections.abc import Iterable

from thusly.core.cells import Cell, freeze
from thusly.core.source import Source
from thusly.core.terms import Key, Variable, key_of, map_leaves, variables
from thusly.syntax.facts import WrittenFacts
from thusly.syntax.load_order import LoadItem
from thusly.syntax.model import WrittenClause
from thusly.syntax.reader import Reader


def without_repeats(entries: list[LoadItem], reader: Reader) -> list[LoadItem]:
    """The entries, less each file's clauses for a predicate if an earlier file has just those."""
    if len(reader.sources) < 2:
        return entries
    stated: dict[Key, dict[Source, list[WrittenFacts | WrittenClause]]] = {}
    for entry in entries:
        if isinstance(entry, WrittenFacts):
            for key in entry.predicates:
                stated.setdefault(key, {}).setdefault(entry.sources[0], []).append(entry)
        elif isinstance(entry, WrittenClause):
            by_file = stated.setdefault(key_of(entry.head), {})
            by_file.setdefault(entry.span.source, []).append(entry)
    repeated: set[tuple[Key, Source]] = set()
    for key in stated.keys() - reader.dynamic - reader.multifile:
        seen = set()
        for source, items in stated[key].items() if len(stated[key]) > 1 else ():
            definition = tuple(each for item in items for each in _variants(item, key))
            if definition in seen:
                repeated.add((key, source))
            seen.add(definition)
    if not repeated:
        return entries
    kept: list[LoadItem] = []
    for entry in entries:
        if isinstance(entry, WrittenFacts):
            if facts := WrittenFacts(x for x in entry if (x.key, x.span.source) not in repeated):
                kept.append(facts)
        elif not (
            isinstance(entry, WrittenClause) and (key_of(entry.head), entry.span.source) in repeated
        ):
            kept.append(entry)
    return kept


def _variants(item: WrittenFacts | WrittenClause, key: Key) -> Iterable[Cell | tuple[Cell, ...]]:
    """For each clause, what is the same for two that differ only in their variables' names."""
    if isinstance(item, WrittenFacts):
        return item.rows_of(key)
    whole = (":-", item.head, item.body)
    numbered = {each: Variable(str(at)) for at, each in enumerate(variables(whole))}
    return [freeze(map_leaves(whole, lambda leaf: numbered.get(leaf, leaf)))]
