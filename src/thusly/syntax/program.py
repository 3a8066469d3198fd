"""Assembling statements into a checked program."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

from thusly.core.budget import collector_paused
from thusly.core.cells import Struct, freeze
from thusly.core.errors import Error, Problem
from thusly.core.operators import Operators
from thusly.core.source import Source, Span
from thusly.core.terms import (
    NIL,
    Key,
    Pattern,
    Variable,
    args_of,
    indicator,
    key_of,
    make_term,
    variables,
)
from thusly.syntax.analysis import binding
from thusly.syntax.analysis.meta_predicates import CONNECTIVES
from thusly.syntax.analysis.stratification import stratify
from thusly.syntax.attribute_hooks import hook_head
from thusly.syntax.chances import choices_of, is_chance, ordered_body
from thusly.syntax.conditions import Condition, ForAll, Match, Postcondition
from thusly.syntax.dcg import translate_rule
from thusly.syntax.everyday import IN, WORDS, changed_words, may_call_word, relation_words
from thusly.syntax.fields import expand_whole
from thusly.syntax.heuristics import declares_heuristic, read_heuristic
from thusly.syntax.load_order import LoadItem, LoadOrder, clashes
from thusly.syntax.model import (
    Chance,
    Definition,
    Directive,
    Fact,
    Production,
    Rules,
    WrittenClause,
)
from thusly.syntax.nodes import Node
from thusly.syntax.parser import Parser
from thusly.syntax.prolog_goals import prolog_goal
from thusly.syntax.queries import make_query
from thusly.syntax.quotes import read_quotes_as_codes
from thusly.syntax.reader import MOST_PROBLEMS, Dynamic, Reader, is_prolog
from thusly.syntax.record_declarations import WrittenRecord, declare_records
from thusly.syntax.records import Record
from thusly.syntax.repeats import without_repeats
from thusly.syntax.rule_builder import RuleBuilder, written_keys
from thusly.syntax.statements import WrittenDefinition, WrittenProduction
from thusly.syntax.table_modes import check_modes
from thusly.syntax.wordings import VocabularyReader, declarations, declared_key

if TYPE_CHECKING:
    from thusly.syntax.decisions.table import Table

_INTERNAL = (("$decide", 3), ("$run_tests", 1))
_CONTROL = {(",", 2), (";", 2), ("->", 2), ("*->", 2), ("\\+", 1), ("!", 0), (":-", 2), (":-", 1)}
_MEANT = {
    **dict.fromkeys((",", "and"), "End each fact with a full stop, and no goal but a rule's last."),
    "->": "A rule puts its conclusion first: `head :- body.`",
    "!": "Is the full stop before it meant to be a comma?",
}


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
) -> Rules:
    """The program in these sources, or an Error with all its mistakes.

    `open_file` reads a file that a source consults; without it that is refused. `told` are
    relations that exist although the program does not declare them. `unit` is the position of a
    unit of plunit to read with it.
    """
    with collector_paused():
        reader = Reader(has_library, open_file, operators)
        for source in sources:
            reader.read(source)
        if unit is not None:
            reader.read_unit(reader.units[unit])
        return _Assembly(reader, dict(functions or {}), told).rules(is_builtin)


class _Assembly:
    """Sorts the reader's statements into the parts of `Rules`, and collects their mistakes."""

    def __init__(
        self, reader: Reader, functions: dict[str, Callable[..., Any]], told: Iterable[Key]
    ) -> None:
        self.reader = reader
        self.functions = functions
        self.told = set(told)
        self.records: dict[str, Record] = {}
        self.tables: dict[str, Table] = {}
        self.entries: list[LoadItem] = []
        self.chances: list[Chance] = []
        self.chances_with_if: dict[int, WrittenDefinition] = {}
        """By their place among `chances`. Their bodies wait until all relations are known."""
        self.with_clauses: set[Key] = set()
        self.heuristics: list[Node] = []
        self.wordings: list[Node] = []

    @contextmanager
    def _noting_mistakes(self, span: Span | None) -> Iterator[None]:
        try:
            yield
        except Error as error:
            error.locate(span)
            self.reader.problems += error.problems

    def _note(self, error: Error) -> None:
        self.reader.problems += error.problems

    def _stop_at_mistakes(self) -> None:
        if self.reader.problems:
            files = {source.name: at for at, source in enumerate(self.reader.sources)}

            def place(problem: Problem) -> tuple[int, int]:
                return files.get(problem.file or "", 0), problem.line or 0

            raise Error.of(sorted(self.reader.problems, key=place)[:MOST_PROBLEMS])

    def rules(self, is_builtin: Callable[[Key], bool]) -> Rules:
        reader, functions = self.reader, self.functions
        # Rules are not checked beside syntax errors, where one broken line would fault many others.
        self._stop_at_mistakes()
        self._take_statements()
        self._define_tables()
        self._define_run_tests()
        self.entries = without_repeats(self.entries, reader)
        order = LoadOrder(self.entries, self.with_clauses, reader, is_builtin)
        facts, directives = tuple(order.facts), tuple(order.directives)
        clauses = {key: tuple(each) for key, each in order.clauses.items()}
        written = [each for each in reader.statements if isinstance(each, WrittenProduction)]
        declared = {record.key for record in self.records.values()} | reader.dynamic | self.told
        declared.update(fact.key for fact in facts)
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
        words = self._free_words(relations | clauses.keys())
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
            words -= _used_as_relations(maker, rule)
        maker = replace(maker, words=words)
        definitions = self._definitions(maker, heads)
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
                *(problem for table in self.tables.values() for problem in table.warnings),
                *(() if self.chances else clashes(self.entries, reader)),
            ),
            tables=self.tables,
            table_files=tuple(reader.table_files.values()),
            tests=tuple(reader.tests),
            units=tuple(reader.units),
            unit_tests=tuple(reader.unit_tests),
        )

    def _free_words(self, own: set[Key]) -> frozenset[Key]:
        """The everyday conditions whose names the program does not define or change."""
        reader = self.reader
        if all(map(is_prolog, reader.sources)):
            return frozenset()
        taken = own | reader.tabled | ({IN} if "in" in reader.operators else set())
        if reader.flags.get("unknown") == "fail":
            # Such a program may count on any relation that it does not define being empty.
            taken |= WORDS - {IN}
        for each in reader.statements:
            if isinstance(each, WrittenDefinition | WrittenProduction):
                taken.update(changed_words(each.body))
            elif isinstance(each, Node) and each.args and each.name in (":-", "?-"):
                taken.update(changed_words(each.args[-1]))
        for goal in reader.initializations:
            taken.update(changed_words(goal))
        names = self.functions.keys() | self.records.keys()
        return frozenset(key for key in WORDS - taken if key[0] not in names)

    @cached_property
    def _own(self) -> set[Key]:
        """The program's own predicates, as far as they show before its clauses are taken apart."""
        own = {record.key for record in self.records.values()} | self.reader.dynamic | self.told
        for each in self.reader.statements:
            if isinstance(each, Fact):
                own.add(each.key)
            elif isinstance(each, WrittenProduction):
                own.update(written_keys(each.effects, self.records))
            elif isinstance(each, WrittenDefinition):
                own.add(self._key(each.head))
            elif isinstance(each, Node):
                head = each.args[0] if each.key == (":-", 2) else each
                own.add(self._key(head.args[1] if head.key == ("::", 2) else head))
        return own - CONNECTIVES - {("and", 2), ("or", 2), ("\\+", 1)}

    def _key(self, head: Node) -> Key:
        key = head.key or ("", 0)
        return self.records[key[0]].key if key[0] in self.records and head.args else key

    def _take_statements(self) -> None:
        written = [each for each in self.reader.statements if type(each) is WrittenRecord]
        self.records = declare_records(written, self._note)
        self._stop_at_mistakes()
        if self.reader.tables:
            from thusly.syntax.decisions.assembly import assemble_tables

            self.tables = assemble_tables(self.reader.tables, self.records, self._note)
            self._stop_at_mistakes()
        has_nested = any(record.is_nested for record in self.records.values())
        for statement in self.reader.statements:
            if (
                type(statement) is Fact
                and statement.key[0] not in self.records
                and not (has_nested and Struct in map(type, statement.row))
            ):
                self.entries.append(statement)
            elif isinstance(statement, Fact | Node):
                # Not `_noting_mistakes`, which would cost as much as reading a short statement.
                try:
                    self._take(
                        statement if isinstance(statement, Node) else self._reread(statement)
                    )
                except Error as error:
                    error.locate(statement.span)
                    self.reader.problems += error.problems
            elif isinstance(statement, WrittenDefinition) and self._is_chance(statement):
                with self._noting_mistakes(statement.span):
                    choices = choices_of(statement.head, self.records, self.functions)
                    self.chances_with_if[len(self.chances)] = statement
                    self.chances.append(Chance(choices, "true", statement.span))
            elif type(statement) is Dynamic:
                self.entries.append(statement)
        for goal in self.reader.initializations:
            with self._noting_mistakes(goal.span):
                self.entries.append(Directive(self._goal(goal), goal.span))

    def _define_tables(self) -> None:
        if not self.tables:
            return
        from thusly.syntax.decisions.assembly import clause_of

        heads = [(x.key, x.span) for x in self.entries if type(x) is Fact]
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

    def _is_chance(self, rule: WrittenDefinition) -> bool:
        return is_chance(rule.head) and "::" not in self.reader.own_operators

    def _reread(self, fact: Fact) -> Node:
        parser = Parser(fact.span.source, self.reader.operators, {}, offset=fact.span.start)
        return parser.term(parser.statement())

    def _goal(self, node: Node) -> Pattern:
        if is_prolog(node.source):
            return node.term
        return prolog_goal(node, self.records, self._own, self.functions)

    def _take(self, node: Node) -> None:
        key = node.key
        if key and key[0] in (":-", "?-", "-->"):
            read_quotes_as_codes(node, in_arithmetic=is_prolog(node.source))
        if key == (":-", 1) and declares_heuristic(node.args[0], self.reader.statements):
            self.heuristics.append(node.args[0])
            return
        if key == (":-", 1) and (goals := declarations(node.args[0], self._own, self.functions)):
            keys = [declared_key(goal, self.records) for goal in goals if goal.name == "askable"]
            self.reader.dynamic.update(keys)
            self.wordings += goals
            return
        if key in ((":-", 1), ("?-", 1)):
            self.entries.append(Directive(self._goal(node.args[0]), node.span))
            return
        if key == ("-->", 2):
            self._take_grammar_rule(node)
            return
        if key == ("=>", 2) and "=>" not in self.reader.own_operators:
            raise Error("rules with `=>` are not provided", node.span, "Write `Head :- Body.`")
        is_rule = key == (":-", 2) or (key == ("<-", 2) and "<-" not in self.reader.operators)
        head, body = (node.args[0], self._goal(node.args[1])) if is_rule else (node, "true")
        if head.key in (("::", 2), (";", 2)) and "::" not in self.reader.own_operators:
            self.chances.append(
                Chance(choices_of(head, self.records, self.functions), body, node.span)
            )
            return
        if is_rule and head.key == ("\\+", 1):
            # ProbLog's negative head: the body rules the atom out.
            self.chances.append(Chance(((1, head.term),), body, node.span))
            return
        if hook := hook_head(head.term, self.reader.module_files.get(node.source)):
            self.with_clauses.add(key_of(hook))
            self.entries.append(WrittenClause(hook, body, node.span, node))
            return
        if head.key == (":", 2) and head.args[0].key in self.reader.modules:
            head = head.args[1]
        key, args, _, _ = expand_whole(head, self.records)
        if key in _CONTROL or (key == ("and", 2) and not is_prolog(node.source)):
            message = f"`{indicator(key)}` is built in and cannot be defined"
            raise Error(message, head.span, _MEANT.get(key[0]))
        if body == "true" and not variables(head.term):
            self.entries.append(Fact(key, tuple(map(freeze, args)), node.span))
        else:
            self.with_clauses.add(key)
            self.entries.append(WrittenClause(make_term(key[0], args), body, node.span, node))

    def _take_grammar_rule(self, node: Node) -> None:
        numbers = count()
        head, body = args_of(self._goal(node))
        head = hook_head(head, self.reader.module_files.get(node.source), extra=2) or head
        _, head, body = translate_rule(("-->", head, body), lambda: Variable(f"S#{next(numbers)}"))
        self.with_clauses.add(key_of(head))
        self.entries.append(WrittenClause(head, body, node.span, node))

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

    def _check_keys(self, facts: Iterable[Fact]) -> None:
        keyed = {record.key: record for record in self.records.values() if record.key_columns}
        seen: dict[tuple[Any, ...], Fact] = {}
        for fact in facts if keyed else ():
            if record := keyed.get(fact.key):
                first = seen.setdefault(
                    (fact.key, *(fact.row[at] for at in record.key_columns)), fact
                )
                if first.row != fact.row:
                    fields = ", ".join(record.fields[at] for at in record.key_columns)
                    message = f"a second `{record.name}` with the same `{fields}`"
                    hint = f"The first is at {first.span.file}:{first.span.line}."
                    self.reader.problems.append(Problem.at(fact.span, message, hint))


def _used_as_relations(maker: RuleBuilder, rule: WrittenDefinition | WrittenProduction) -> set[Key]:
    def is_valid(relations: set[Key]) -> bool:
        trial = replace(maker, words=maker.words - relations)
        try:
            if isinstance(rule, WrittenDefinition):
                trial.definition(0, rule)
            else:
                trial.production(0, rule)
        except binding.UnboundError:
            return False
        except Error:
            pass  # Reported when the rule is built in earnest.
        return True

    parts = [rule.body] if isinstance(rule, WrittenDefinition) else [rule.body, rule.effects]
    return relation_words(parts, is_valid) if any(map(may_call_word, parts)) else set()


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
