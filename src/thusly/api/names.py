"""From the name that a caller gives to a relation, with a did-you-mean for a slip."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from thusly.core.cells import Cell
from thusly.core.errors import Error, Problem, did_you_mean, is_slip
from thusly.core.source import Span
from thusly.core.terms import Key, indicator
from thusly.core.writer import dynamic_declaration
from thusly.syntax import Rules
from thusly.syntax.analysis.dependencies import depends_on, read_by
from thusly.syntax.analysis.goals import called
from thusly.syntax.analysis.meta_predicates import DATABASE
from thusly.syntax.queries import records_by_name
from thusly.syntax.records import Record
from thusly.syntax.told_words import words_in_conditions

_WORD_FOR_A_VALUE = re.compile(r"(?m)^(?![ \t]*%).*\b(?:true|false|none)\b")


class Names:
    """The relations that a program declares or reads, by name."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.records = records_by_name(rules)

    @property
    def known(self) -> frozenset[Key]:
        return self._rules.own

    @cached_property
    def mentioned(self) -> frozenset[Key]:
        """What is known, and what rules read in the hope that it will be told."""
        rules = self._rules
        bodies = [clause.body for clauses in rules.clauses.values() for clause in clauses]
        bodies += [chance.body for chance in rules.chances]
        read = {key for body in bodies for key in called(body, rules.own) if key}
        return self.known.union(
            rules.undeclared,
            self.words_in_conditions,
            (key for key in read if key in rules.words or not rules.is_builtin(key)),
        )

    @cached_property
    def words_in_conditions(self) -> set[Key]:
        return words_in_conditions(self._rules)

    @cached_property
    def by_name(self) -> dict[str, list[Key]]:
        keys: dict[str, list[Key]] = {}
        for key in sorted(self.mentioned):
            keys.setdefault(key[0], []).append(key)
        return keys

    @cached_property
    def awaited_words(self) -> dict[Key, dict[tuple[int, Cell], Problem]]:
        rules = self._rules
        if not any(_WORD_FOR_A_VALUE.search(source.text) for source in rules.sources):
            return {}
        from thusly.syntax.lint.words import awaited_words

        return awaited_words(rules)

    def record(self, name: str) -> Record | None:
        """The record that `name` or `name/arity` stands for."""
        bare, _, arity = name.partition("/")
        record = self.records.get(bare)
        return record if record and arity in ("", str(len(record.fields))) else None

    def arities(self, name: str, told: Iterable[Key] = ()) -> list[int]:
        keys = self.by_name.get(name) or sorted(key for key in told if key[0] == name)
        return [arity for _, arity in keys]

    def existing(self, name: str, told: Collection[Key]) -> list[Key]:
        """The relations that `name` or `name/arity` stands for."""
        require_name(name)
        keys = [(name, arity) for arity in self.arities(name, told)]
        keys = keys or [key for key in (*self.mentioned, *told) if indicator(key) == name][:1]
        if not keys:
            hint = did_you_mean(name, {other for other, _ in (*self.mentioned, *told)})
            raise Error(f"there is no relation `{name}`", hint=hint)
        return keys

    def require_possible(self, names: Iterable[str], told: Collection[Key]) -> None:
        """Refuse, before a run, the names of relations that cannot exist after it."""
        rules = self._rules
        read = [key for rule in rules.productions for key in read_by(rule.conditions)]
        # What Prolog asserts may have any name.
        if DATABASE.isdisjoint(reached := depends_on(rules, read)) and None not in reached:
            for name in names:
                self.existing(name, told)

    def admit(self, key: Key, span: Span | None = None) -> None:
        """Refuse to tell a new relation that looks like a slip for one of the program's."""
        name, arity = key
        if name in self._rules.tables and arity:
            raise self._rules.tables[name].addition(span)
        if key in self.mentioned:
            return
        require_name(name)
        declare = f"If it is meant, declare it: `{dynamic_declaration(key)}`"
        if name in self.records:
            fields = self.records[name].fields
            message = f"the record `{name}` has {len(fields)} fields, not {arity}"
            raise Error(message, span, f"Its fields are {', '.join(fields)}.")
        if name != "evidence" and (arities := self.arities(name)):
            wanted = " or ".join(map(str, arities))
            raise Error(f"`{name}` takes {wanted} values, not {arity}", span, declare)
        for other in self.by_name:
            if is_slip(name, other):
                message = f"no rule reads `{indicator(key)}`"
                raise Error(message, span, f"Did you mean `{other}`? {declare}")

    def unknown(self, key: Key, told: Iterable[Key], span: Span | None) -> Error:
        keys = {*self.known, *told}
        others = sorted(indicator(other) for other in keys if other[0] == key[0])
        hint = f"Did you mean `{others[0]}`?" if others else None
        hint = hint or did_you_mean(indicator(key), map(indicator, keys))
        hint = hint or f"Tell its facts, or if it may be empty declare `{dynamic_declaration(key)}`"
        return Error(f"nothing defines `{indicator(key)}`", span, hint)


def require_name(name: object) -> None:
    if not isinstance(name, str) or not name:
        raise Error(f"a relation's name is text, not {name!r:.40}")
    if re.fullmatch(r"\w+\(.*\)\.?", name):
        hint = 'Give the name and the values apart, as in add("likes", "ann", 3), or use `tell`.'
        raise Error(f"`{name:.60}` is a fact, not a relation's name", hint=hint)
