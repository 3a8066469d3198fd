"""A program's compiled predicates, which all its knowledge bases share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

from thusly.core.cells import Row
from thusly.core.source import Span, printable
from thusly.core.terms import Key, indicator
from thusly.prolog import decisions, definitions, everyday, library
from thusly.prolog.call_patterns import CallPatterns
from thusly.prolog.codegen import Environment, Mode, Target, Unit, compile_predicate
from thusly.prolog.mutation import may_mutate
from thusly.prolog.optional_libraries import loaded_builtin
from thusly.prolog.protocol import Builtin
from thusly.prolog.system_predicates import find_builtin, is_builtin, library_clauses
from thusly.syntax.libraries import NOUNS, is_loaded
from thusly.syntax.model import Clause, Rules

if TYPE_CHECKING:
    from thusly.prolog.consultation import ConsultationCode


class PrologCode:
    """A program's Prolog code, compiled on first use. `builtins` are extra ones."""

    def __init__(self, rules: Rules, builtins: Mapping[Key, Builtin] | None = None) -> None:
        self.rules = rules
        self.defined = frozenset(
            {*rules.clauses, *rules.definitions, *rules.declared, *rules.dynamic, *rules.tabled}
        )
        self._builtins = {
            **definitions.table,
            **everyday.table,
            **decisions.table,
            **(builtins or {}),
        }
        self._builtins.update({key: everyday.words[key] for key in rules.words})
        if rules.vocabulary.askables:
            from thusly.prolog import consultation

            self._builtins.update(consultation.table)
        self._hidden = NOUNS if rules.has_rule_syntax else frozenset()
        self._numbers = count()
        self._symbols: dict[Target | Mode, str] = {}
        self._lowered: dict[frozenset[Key], dict[Any, Any]] = {}
        self._library: dict[Key, Sequence[Clause]] = {}
        self.call_patterns = CallPatterns(self._written)
        self._units: dict[Any, Unit | None] = {}
        self._definitions: dict[tuple[Key, int], Sequence[Clause]] = {}
        self._spans: dict[Key, dict[Row | None, Span]] = {}
        self._repeating: dict[Key, list[Row]] = {}

    def builtin(self, key: Key) -> Builtin | None:
        if key in self._hidden:
            return None
        return self._builtins.get(key) or find_builtin(key) or loaded_builtin(key, self.rules.flags)

    def shadows(self, key: Key) -> bool:
        """Whether defining this predicate would hide one that compiled code may have in line."""
        if key in self._hidden:
            return False
        return key in self._builtins or is_builtin(key) or is_loaded(key, self.rules.flags)

    @cached_property
    def overridden(self) -> frozenset[Key]:
        return frozenset(filter(self.shadows, self.defined))

    @cached_property
    def mutates(self) -> bool:
        return any(may_mutate(source.text) for source in self.rules.sources)

    def symbol(self, target: Target | Mode) -> str:
        """The name by which compiled code calls a predicate."""
        return self._symbols.get(target) or self._symbols.setdefault(
            target, f"p{next(self._numbers)}"
        )

    def environment(self, overridden: frozenset[Key]) -> Environment:
        functions = self.rules.functions
        numbers, lowered = self._numbers.__next__, self._lowered.setdefault(overridden, {})
        spread_of = self.call_patterns.spread_of
        return Environment(
            self.builtin, overridden, functions, self.symbol, numbers, lowered, spread_of
        )

    def _written(self, target: Target) -> tuple[Target, Sequence[Clause]]:
        """A predicate's own target, and its clauses if it is static in the program or a library."""
        key, rules = target.key, self.rules
        if key in self.defined and not target.system:
            is_static = key not in rules.dynamic and key not in rules.tabled
            is_static = is_static and key not in rules.definitions and key not in rules.uncertain
            return target, rules.clauses.get(key, ()) if is_static else ()
        clauses = None if self.builtin(key) else self.library_clauses(key)
        return Target(key, system=True), clauses or ()

    def library_clauses(self, key: Key) -> Sequence[Clause] | None:
        """Those of a library's predicate, which may be private to a library that has been read."""
        if key not in self._library and (source := library.find(key)):
            self._library.update(library_clauses(source))
        return self._library.get(key)

    def unit(self, identity: Any, make: Callable[[], Unit | None]) -> Unit | None:
        """The unit that `make` gave when this was first asked for."""
        if identity not in self._units:
            self._units.setdefault(identity, make())
        return self._units[identity]

    def definition_clauses(self, key: Key, bound: int) -> Sequence[Clause]:
        if (key, bound) not in self._definitions:
            clauses = definitions.clauses_of(self.rules, key, bound)
            self._definitions.setdefault((key, bound), clauses)
        return self._definitions[key, bound]

    @cached_property
    def consultation(self) -> ConsultationCode:
        from thusly.prolog.consultation import ConsultationCode

        return ConsultationCode(self.rules)

    def has_static_facts(self, key: Key) -> bool:
        """In plain Prolog, only what is declared dynamic may change. In a rule file, any fact."""
        rules = self.rules
        return (
            not rules.has_rule_syntax and key in rules.facts.predicates and key not in rules.dynamic
        )

    def repeating_facts(self, key: Key) -> Sequence[Row]:
        """The facts as they are written, if one of them is written twice; otherwise none."""
        if key not in self._repeating:
            rows = list(self.rules.facts.rows_of(key))
            self._repeating[key] = rows if len(set(rows)) < len(rows) else []
        return self._repeating[key]

    def fact_spans(self, key: Key) -> Mapping[Row | None, Span]:
        if key not in self._spans:
            spans: dict[Row | None, Span] = {}
            for fact in self.rules.facts.of(key):
                spans.setdefault(fact.row, fact.span)
            self._spans[key] = spans
        return self._spans[key]

    def source(self) -> str:
        """The Python that the program's clauses become, with a key to the names in it."""
        return "\n".join(self._listing(key, each) for key, each in self.rules.clauses.items())

    def _listing(self, key: Key, clauses: Sequence[Clause]) -> str:
        unit = None
        if key not in self.rules.dynamic:
            environment = self.environment(self.overridden)
            unit = compile_predicate(
                Target(key), clauses, environment, key not in self.rules.tabled
            )
        if unit is None:
            return _comment(f"{indicator(key)} is called through an index of its clauses")
        notes = [indicator(key)]
        notes += [f"  {name}: {indicator(target.key)}" for name, target in unit.links.items()]
        notes += [
            f"  {name}: {each!r}" for name, each in unit.constants.items() if type(each) is str
        ]
        return "".join(map(_comment, notes)) + unit.source


def _comment(text: str) -> str:
    return f"# {' '.join(printable(text).splitlines())}\n"
