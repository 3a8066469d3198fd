"""Load order: which clauses exist before the directives run, and clashes between files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

from thusly.core.cells import thaw
from thusly.core.errors import Problem
from thusly.core.source import Source, Span
from thusly.core.terms import Key, Pattern, indicator, key_of, make_term
from thusly.syntax.analysis import goals
from thusly.syntax.facts import WrittenFacts
from thusly.syntax.model import (
    Directive,
    Fact,
    WrittenClause,
)
from thusly.syntax.reader import Dynamic, Reader, is_prolog

LoadItem = WrittenFacts | WrittenClause | Directive | Dynamic
"""The facts of one item are all from one source."""


class LoadOrder:
    """Sorts entries into what is there from the start, and what runs in its turn.

    Directives run after loading. One that uses a predicate that can change must not see or erase
    its clauses from further down the file, so those are asserted after it.
    """

    def __init__(
        self,
        entries: list[LoadItem],
        with_clauses: set[Key],
        reader: Reader,
        is_builtin: Callable[[Key], bool],
    ) -> None:
        self.facts = WrittenFacts()
        self.clauses: dict[Key, list[WrittenClause]] = {key: [] for key in sorted(with_clauses)}
        self.directives: list[Directive] = []
        self._entries = entries
        self._dynamic = reader.dynamic
        self._is_builtin = is_builtin
        self._facts_may_change = not all(map(is_prolog, reader.sources))
        self._in_use: set[Key] = set()
        self._abolished: set[Key] = set()
        # The last directives have nothing below them, and so need no study.
        end = len(entries)
        while end and type(entries[end - 1]) is Directive:
            end -= 1
        for at, entry in enumerate(entries):
            if isinstance(entry, WrittenFacts):
                self._take_facts(entry)
            elif isinstance(entry, Dynamic):
                for key in entry.keys:
                    self._declare_again(key, entry.span)
            elif not isinstance(entry, Directive):
                self._take_clause(entry)
            elif at >= end:
                self.directives.append(entry)
            elif not self._erases_nothing(entry.goal, at):
                self.directives.append(entry)
                self._note_uses(entry.goal, at)

    @cached_property
    def _first_places(self) -> dict[Key, int]:
        """Where each predicate's first clause is among the entries."""
        places: dict[Key, int] = {}
        for at, entry in enumerate(self._entries):
            if type(entry) is WrittenFacts:
                for key in set(entry.keys):
                    places.setdefault(key, at)
            elif type(entry) is WrittenClause:
                places.setdefault(key_of(entry.head), at)
        return places

    @cached_property
    def _every_clause(self) -> dict[Key, list[WrittenClause]]:
        """A directive can call those below it too."""
        clauses: dict[Key, list[WrittenClause]] = {}
        for entry in self._entries:
            if type(entry) is WrittenClause:
                clauses.setdefault(key_of(entry.head), []).append(entry)
        return clauses

    def _starts_below(self, key: Key, at: int) -> bool:
        return self._first_places.get(key, -1) > at

    def _erases_nothing(self, goal: Pattern, at: int) -> bool:
        """Whether it clears a predicate that has nothing yet, and so at most declares it."""
        key = goals.erased_by(goal)
        if key is None or key_of(goal)[0] == "retract" or self.directives:
            return False
        if not self._starts_below(key, at):
            return False
        if key_of(goal)[0] == "retractall":
            self._dynamic.add(key)
        return True

    def _note_uses(self, goal: Pattern, at: int) -> None:
        used, retracted, abolished = goals.footprint(
            goal, self._every_clause, self._dynamic, self._facts_named
        )
        # In a file that is consulted, this may be a predicate of the running program.
        foreign = used - self._dynamic - retracted - abolished - self._first_places.keys()
        if not self._facts_may_change and not all(map(self._is_builtin, foreign)):
            used |= self._dynamic
        self._abolished |= abolished
        self._in_use |= abolished | (used & self._dynamic)
        for key in retracted:
            if self._starts_below(key, at):
                self._dynamic.add(key)
                self._in_use.add(key)
            elif self._facts_may_change and key not in self.clauses:
                self._in_use.add(key)

    def _facts_named(self, name: str) -> Iterator[Pattern]:
        if any(key[0] == name for key in self._first_places):
            for key in self.facts.predicates:
                for row in self.facts.rows_of(key) if key[0] == name else ():
                    yield from map(thaw, row)

    def _declare_again(self, key: Key, span: Span) -> None:
        if key in self._abolished:
            self._abolished.remove(key)
            self._dynamic.add(key)
            self.directives.append(Directive(("dynamic", ("/", *key)), span))

    def _take_facts(self, block: WrittenFacts) -> None:
        as_clauses = {key for key in set(block.keys) if key in self.clauses or key in self._in_use}
        if not as_clauses:
            self.facts.extend(block)
        for fact in block if as_clauses else ():
            if fact.key in as_clauses:
                self._take_clause(fact)
            else:
                self.facts.append(fact)

    def _take_clause(self, entry: Fact | WrittenClause) -> None:
        if isinstance(entry, Fact):
            head = make_term(entry.key[0], [*map(thaw, entry.row)])
            entry = WrittenClause(head, "true", entry.span)
        if (key := key_of(entry.head)) in self._in_use:
            self._declare_again(key, entry.span)
            self.directives.append(
                Directive(("assertz", (":-", entry.head, entry.body)), entry.span)
            )
        else:
            self.clauses[key].append(entry)


def clashes(entries: list[LoadItem], reader: Reader) -> Iterator[Problem]:
    """Warn of each predicate that two Prolog files seem to have made, each for itself.

    A file that only gives facts, and does not call them, is taken to add to the other's.
    """
    files = {source for source in reader.sources if is_prolog(source)} - reader.included
    if len(files) < 2:
        return
    places: dict[Key, dict[Source, Span]] = {}
    own: dict[Source, set[Key | None]] = {source: set() for source in files}
    for entry in entries:
        if type(entry) is WrittenFacts:
            for key in entry.predicates:
                places.setdefault(key, {}).setdefault(entry.sources[0], entry.first(key).span)
        elif type(entry) is WrittenClause and (source := entry.span.source) in files:
            places.setdefault(key_of(entry.head), {}).setdefault(source, entry.span)
            own[source].update([key_of(entry.head), *goals.called(entry.body)])
    for key in sorted(places.keys() - reader.dynamic - reader.multifile):
        spans = [
            span
            for source, span in places[key].items()
            if source in files and (key in own[source] or source in reader.module_files)
        ]
        for span in spans[1:]:
            name, first = indicator(key), f"{spans[0].file}:{spans[0].line}"
            message = f"`{name}` is defined at {first} too, and gets the clauses of both files"
            hint = f"Rename one or, if they belong together, declare `:- multifile {name}.`"
            yield Problem.at(span, message, hint, "warning")
