"""Assembling statements into a checked program."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from thusly.core.budget import collector_paused
from thusly.core.errors import Error, Problem
from thusly.core.operators import Operators
from thusly.core.source import Source, Span
from thusly.core.terms import (
    NIL,
    Key,
    Variable,
    indicator,
    key_of,
)
from thusly.syntax.analysis import binding
from thusly.syntax.analysis.stratification import stratify
from thusly.syntax.chances import ordered_body
from thusly.syntax.conditions import Between, Condition, ForAll, Match, Postcondition
from thusly.syntax.facts import WrittenFacts
from thusly.syntax.heuristics import read_heuristic
from thusly.syntax.libraries import NOUNS, is_loaded
from thusly.syntax.load_order import LoadOrder, clashes
from thusly.syntax.model import (
    Definition,
    Fact,
    Production,
    Rules,
    WrittenClause,
)
from thusly.syntax.preprocessing import LoadTime
from thusly.syntax.queries import make_query
from thusly.syntax.reader import Reader, is_prolog
from thusly.syntax.repeats import without_repeats
from thusly.syntax.rule_builder import RuleBuilder, written_keys
from thusly.syntax.sorting import Sorter
from thusly.syntax.statements import WrittenDefinition, WrittenProduction
from thusly.syntax.table_modes import check_modes
from thusly.syntax.taken_words import free_words, used_as_relations
from thusly.syntax.wordings import VocabularyReader, declared_key

if TYPE_CHECKING:
    pass

_INTERNAL = (("$decide", 3), ("$run_tests", 1))


def read_program(
    sources: Iterable[Source],
    *,
    functions: Mapping[str, Callable[..., Any]] | None = None,
    is_builtin: Callable[[Key], bool] = lambda key: False,
    has_library: Callable[[str], bool] = lambda name: True,
    open_file: Callable[[str], Source] | None = None,
    operators: Operators | None = None,
    told: Iterable[Key] = (),
    unit: int | None = None,
    load_time: Callable[[Reader], LoadTime] | None = None,
    keep_going: bool = False,
) -> Rules:
    """The program in these sources, or an Error with all its mistakes.

    `open_file` reads a file that a source consults; without it that is refused. `told` are
    relations that exist although the program does not declare them. `unit` is the position of a
    unit of plunit to read with it. `load_time` runs the goals of `:- if` and `term_expansion/2`.
    With `keep_going`, a statement that cannot be read is a warning.
    """
    with collector_paused():
        reader = Reader(has_library, open_file, operators, load_time, keep_going)
        for source in sources:
            reader.read(source)
        if unit is not None:
            reader.read_unit(reader.units[unit])
        flags = reader.flags
        assembly = _Assembly(reader, dict(functions or {}), told)
        return assembly.rules(lambda key: is_builtin(key) or is_loaded(key, flags))


class _Assembly(Sorter):
    """Builds and checks the rules among the sorted statements, and gives the whole program."""

    def rules(self, is_builtin: Callable[[Key], bool]) -> Rules:
        reader, functions = self.reader, self.functions
        # Rules are not checked beside syntax errors, where one broken line would fault many others.
        self._stop_at_broken_statements()
        self._take_statements()
        if reader.keeps_going:
            self._stop_at_broken_statements()
        if not all(map(is_prolog, reader.sources)):
            is_builtin = _without_nouns(is_builtin)
        self._define_tables()
        self._define_run_tests()
        self.entries = without_repeats(self.entries, reader)
        order = LoadOrder(self.entries, self.with_clauses, reader, is_builtin)
        facts, directives = order.facts, tuple(order.directives)
        clauses = {key: tuple(each) for key, each in order.clauses.items()}
        written = [each for each in reader.statements if isinstance(each, WrittenProduction)]
        declared = {record.key for record in self.records.values()} | reader.dynamic | self.told
        declared.update(facts.predicates)
        declared.update(key for each in written for key in written_keys(each.effects, self.records))
        heads = [each for each in reader.statements if isinstance(each, WrittenDefinition)]
        heads = [each for each in heads if not self._is_chance(each)]
        derived = {self._key(each.head) for each in heads}
        derived.update(key_of(head) for chance in self.chances for _, head in chance.choices)
        relations = declared | derived
        ruled = derived | clauses.keys()
        # An askable is no mere look-up, so it keeps its place among a rule's conditions.
        derived.update(
            declared_key(each, self.records) for each in self.wordings if each.name == "askable"
        )
        words = free_words(
            reader, relations | clauses.keys(), functions.keys() | self.records.keys()
        )
        maker = RuleBuilder(
            self.records,
            relations,
            clauses,
            functions.keys(),
            is_builtin,
            words,
            derived,
            self.tables,
        )
        stated: list[WrittenDefinition | WrittenProduction] = [*heads, *written]
        for rule in stated:
            words -= used_as_relations(maker, rule)
        maker = replace(maker, words=words)
        definitions = self._definitions(maker, heads)
        maker = replace(maker, definitions=definitions)
        definitions = {
            key: tuple(_with_between_placed(maker, heads[each.number], each) for each in built)
            for key, built in definitions.items()
        }
        productions = self._productions(maker, written)
        for at, rule in self.chances_with_if.items():
            with self._noting_mistakes(rule.span):
                body = self._goal(ordered_body(rule, maker))
                self.chances[at] = replace(self.chances[at], body=body)
        vocabulary = VocabularyReader(self.records)
        for goal in self.wordings:
            with self._noting_mistakes(goal.span):
                vocabulary.read(goal, ruled, productions)
        heuristic = None
        for goal in self.heuristics:
            with self._noting_mistakes(goal.span):
                heuristic = read_heuristic(goal, maker, heuristic)
        self._check_keys(facts)
        self._stop_at_mistakes()
        conditions = [*_all_conditions(definitions, productions)]
        conditions += binding.walk(heuristic.conditions if heuristic else ())
        check_modes(reader.modes, definitions, self.records.values(), conditions)
        undeclared: dict[Key, Span] = {}
        for condition in conditions:
            if isinstance(condition, Match) and condition.key not in relations:
                undeclared.setdefault(condition.key, condition.span)
        return Rules(
            sources=tuple(reader.sources),
            facts=facts,
            clauses=clauses,
            definitions=definitions,
            productions=productions,
            records={record.key: record for record in self.records.values()},
            chances=tuple(self.chances),
            directives=directives,
            declared=frozenset(declared),
            undeclared=undeclared,
            dynamic=frozenset(reader.dynamic),
            tabled=frozenset(reader.tabled),
            modes=reader.modes,
            strata=stratify(definitions, clauses, declared, reader.modes),
            operators=reader.operators,
            flags=reader.flags,
            strategy=reader.strategy,
            goal=make_query(reader.goal, self.records, self._own, functions, True)
            if reader.goal
            else None,
            heuristic=heuristic,
            vocabulary=vocabulary.vocabulary(),
            functions=functions,
            is_builtin=lambda key: key in words or key in _INTERNAL or is_builtin(key),
            words=words,
            has_rule_syntax=not all(map(is_prolog, reader.sources)),
            warnings=(
                *reader.warnings,
                *vocabulary.slips(relations.union(clauses, undeclared), productions),
                *(problem for table in self.tables.values() for problem in table.warnings),
                *(() if self.chances else clashes(self.entries, reader)),
            ),
            tables=self.tables,
            table_files=tuple(reader.table_files.values()),
            tests=tuple(reader.tests),
            units=tuple(reader.units),
            unit_tests=tuple(reader.unit_tests),
            arithmetic_functions=frozenset(reader.arithmetic_functions),
            keeps_going=reader.keeps_going,
        )

    def _define_tables(self) -> None:
        if not self.tables:
            return
        from thusly.syntax.decisions.assembly import clause_of

        blocks = [x for x in self.entries if type(x) is WrittenFacts]
        heads = [
            (x.key, x.span)
            for y in blocks
            for key in y.predicates
            if key[0] in self.tables
            for x in y.of(key)
        ]
        heads += [(key_of(x.head), x.span) for x in self.entries if type(x) is WrittenClause]
        for each in self.reader.statements:
            if type(each) is WrittenDefinition:
                heads.append((self._key(each.head), each.head.span))
        for (name, arity), span in heads:
            if arity and name in self.tables:
                self._note(self.tables[name].addition(span))
        self._stop_at_mistakes()
        self.entries[:0] = map(clause_of, self.tables.values())
        self.with_clauses.update(table.record.key for table in self.tables.values())

    def _define_run_tests(self) -> None:
        """A program with units of plunit can run them, unless it has a `run_tests` of its own."""
        units = Variable("Units")
        for unit in self.reader.units[:1]:
            for head, chosen in (("run_tests", NIL), (("run_tests", units), units)):
                if key_of(head) not in self._own:
                    self.with_clauses.add(key_of(head))
                    self.entries.insert(0, WrittenClause(head, ("$run_tests", chosen), unit.span))

    def _definitions(
        self, maker: RuleBuilder, written: list[WrittenDefinition]
    ) -> dict[Key, tuple[Definition, ...]]:
        definitions: dict[Key, list[Definition]] = {}
        for number, each in enumerate(written):
            with self._noting_mistakes(each.span):
                definition = maker.definition(number, each)
                if definition.key in maker.predicates:
                    message = f"`{indicator(definition.key)}` has Prolog clauses too"
                    hint = "Write all its rules with `if`, or all with `:-`."
                    raise Error(message, each.head.span, hint)
                definitions.setdefault(definition.key, []).append(definition)
        return {key: tuple(each) for key, each in definitions.items()}

    def _productions(
        self, maker: RuleBuilder, written: list[WrittenProduction]
    ) -> tuple[Production, ...]:
        productions: dict[str | int, Production] = {}
        for number, each in enumerate(written, 1):
            with self._noting_mistakes(each.span):
                production = maker.production(number, each)
                first = productions.setdefault(production.name, production)
                if first is not production:
                    message = (
                        f"a rule at {first.span.file}:{first.span.line} is named `{first.name}` too"
                    )
                    raise Error(message, each.span, "Give each rule a name of its own.")
        return tuple(productions.values())

    def _check_keys(self, facts: WrittenFacts) -> None:
        keyed = {record.key: record for record in self.records.values() if record.key_columns}
        seen: dict[tuple[Any, ...], Fact] = {}
        for fact in facts if keyed.keys() & facts.predicates.keys() else ():
            if record := keyed.get(fact.key):
                first = seen.setdefault(
                    (fact.key, *(fact.row[at] for at in record.key_columns)), fact
                )
                if first.row != fact.row:
                    fields = ", ".join(record.fields[at] for at in record.key_columns)
                    message = f"a second `{record.name}` with the same `{fields}`"
                    hint = f"The first is at {first.span.file}:{first.span.line}."
                    self.reader.problems.append(Problem.at(fact.span, message, hint))


def _with_between_placed(
    maker: RuleBuilder, written: WrittenDefinition, built: Definition
) -> Definition:
    """Build a definition again if it has a `between`, whose place depends on other definitions."""
    if any(isinstance(each, Between) for each in binding.walk(built.conditions)):
        return maker.definition(built.number, written)
    return built


def _without_nouns(is_builtin: Callable[[Key], bool]) -> Callable[[Key], bool]:
    return lambda key: key not in NOUNS and is_builtin(key)


def _all_conditions(
    definitions: Mapping[Key, tuple[Definition, ...]], productions: Iterable[Production]
) -> Iterator[Condition]:
    for each in definitions.values():
        for definition in each:
            yield from binding.walk(definition.conditions)
    for production in productions:
        yield from binding.walk(production.conditions)
        effects: list[Postcondition] = list(production.postconditions)
        for effect in effects:
            if isinstance(effect, ForAll):
                yield from binding.walk(effect.conditions)
                effects += effect.postconditions
