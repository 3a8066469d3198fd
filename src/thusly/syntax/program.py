"""Statements to a checked program."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import Any

from thusly.core.budget import collector_paused
from thusly.core.cells import freeze, thaw
from thusly.core.errors import Error, Problem
from thusly.core.operators import Operators
from thusly.core.source import Source, Span
from thusly.core.terms import Key, Pattern, Variable, indicator, key_of, make_term, variables
from thusly.syntax import binding, goals
from thusly.syntax.conditions import Condition, ForAll, Match, Postcondition
from thusly.syntax.fields import expand_whole, prolog_goal
from thusly.syntax.grammar import translate_rule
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
from thusly.syntax.queries import make_query
from thusly.syntax.quotes import read_quotes_as_codes
from thusly.syntax.reader import MOST_PROBLEMS, Dynamic, Reader, is_prolog
from thusly.syntax.records import Record
from thusly.syntax.rulemaker import RuleMaker, written_keys
from thusly.syntax.statements import WrittenDefinition, WrittenProduction
from thusly.syntax.strata import stratify

_CONTROL = {(",", 2), (";", 2), ("->", 2), ("*->", 2), ("\\+", 1), ("!", 0), (":-", 2), (":-", 1)}
_MEANT = {
    **dict.fromkeys((",", "and"), "End each fact with a full stop, and no goal but a rule's last."),
    "->": "A rule puts its conclusion first: `head :- body.`",
    "!": "Is the full stop before it meant to be a comma?",
}

_Entry = Fact | WrittenClause | Directive | Dynamic


def read_program(
    sources: Iterable[Source],
    *,
    functions: Mapping[str, Callable[..., Any]] | None = None,
    is_builtin: Callable[[Key], bool] = lambda key: False,
    has_library: Callable[[str], bool] = lambda name: True,
    open_file: Callable[[str], Source] | None = None,
    operators: Operators | None = None,
) -> Rules:
    """The program in these sources, or an Error with all its mistakes.

    `open_file` reads a file that a source consults; without it that is refused.
    """
    with collector_paused():
        reader = Reader(has_library, open_file, operators)
        for source in sources:
            reader.read(source)
        return _Assembly(reader).rules(dict(functions or {}), is_builtin)


class _Assembly:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.records: dict[str, Record] = {}
        self.entries: list[_Entry] = []
        self.chances: list[Chance] = []
        self.with_clauses: set[Key] = set()

    @contextmanager
    def _noting_mistakes(self, span: Span | None) -> Iterator[None]:
        try:
            yield
        except Error as error:
            error.locate(span)
            self.reader.problems += error.problems

    def _stop_at_mistakes(self) -> None:
        if self.reader.problems:
            files = {source.name: at for at, source in enumerate(self.reader.sources)}

            def place(problem: Problem) -> tuple[int, int]:
                return files.get(problem.file or "", 0), problem.line or 0

            raise Error.of(sorted(self.reader.problems, key=place)[:MOST_PROBLEMS])

    def rules(
        self, functions: dict[str, Callable[..., Any]], is_builtin: Callable[[Key], bool]
    ) -> Rules:
        reader = self.reader
        # Rules are not checked beside syntax errors, where one broken line would fault many others.
        self._stop_at_mistakes()
        self._take_statements()
        order = _LoadOrder(self.entries, self.with_clauses, reader)
        facts, directives = tuple(order.facts), tuple(order.directives)
        clauses = {key: tuple(each) for key, each in order.clauses.items()}
        written = [each for each in reader.statements if isinstance(each, WrittenProduction)]
        declared = {record.key for record in self.records.values()} | reader.dynamic
        declared.update(fact.key for fact in facts)
        declared.update(key for each in written for key in written_keys(each.effects, self.records))
        heads = [each for each in reader.statements if isinstance(each, WrittenDefinition)]
        relations = declared | {self._key(each.head) for each in heads}
        relations.update(key_of(head) for chance in self.chances for _, head in chance.choices)
        maker = RuleMaker(self.records, relations, clauses.keys(), functions.keys(), is_builtin)
        definitions = self._definitions(maker, heads)
        productions = self._productions(maker, written)
        self._check_keys(facts)
        self._stop_at_mistakes()
        conditions = [*_all_conditions(definitions, productions)]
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
            strata=stratify(definitions, clauses),
            operators=reader.operators,
            flags=reader.flags,
            strategy=reader.strategy,
            goal=make_query(reader.goal, self.records, rule_syntax=True) if reader.goal else None,
            functions=functions,
            is_builtin=is_builtin,
            has_rule_syntax=not all(map(is_prolog, reader.sources)),
            warnings=() if self.chances else tuple(_clashes(self.entries, reader)),
        )

    def _key(self, head: Node) -> Key:
        key = head.key or ("", 0)
        return self.records[key[0]].key if key[0] in self.records and head.args else key

    def _take_statements(self) -> None:
        for record in self.reader.statements:
            if (
                isinstance(record, Record)
                and self.records.setdefault(record.name, record) is not record
            ):
                first = self.records[record.name].span
                message = (
                    f"the record `{record.name}` is declared already, at {first.file}:{first.line}"
                )
                self.reader.problems.append(Problem.at(record.span, message))
        for statement in self.reader.statements:
            if type(statement) is Fact and statement.key[0] not in self.records:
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
            elif type(statement) is Dynamic:
                self.entries.append(statement)
        for goal in self.reader.initializations:
            with self._noting_mistakes(goal.span):
                self.entries.append(Directive(self._goal(goal), goal.span))

    def _reread(self, fact: Fact) -> Node:
        parser = Parser(fact.span.source, self.reader.operators, {}, offset=fact.span.start)
        return parser.term(parser.statement())

    def _goal(self, node: Node) -> Pattern:
        return node.term if is_prolog(node.source) else prolog_goal(node, self.records)

    def _take(self, node: Node) -> None:
        key = node.key
        if key and key[0] in (":-", "?-", "-->"):
            read_quotes_as_codes(node, in_arithmetic=is_prolog(node.source))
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
                Chance(tuple(map(self._choice, head.operands(";"))), body, node.span)
            )
            return
        if is_rule and head.key == ("\\+", 1):
            # ProbLog's negative head: the body rules the atom out.
            self.chances.append(Chance(((1, head.term),), body, node.span))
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
        _, head, body = translate_rule(node.term, lambda: Variable(f"S#{next(numbers)}"))
        self.with_clauses.add(key_of(head))
        self.entries.append(WrittenClause(head, body, node.span, node))

    def _choice(self, node: Node) -> tuple[Pattern, Pattern]:
        if node.key != ("::", 2):
            hint = "Give each alternative a chance, as in `0.3::a; 0.7::b.`"
            raise Error("a head cannot be a disjunction", node.span, hint)
        key, args, _, _ = expand_whole(node.args[1], self.records)
        return node.term[1], make_term(key[0], args)

    def _definitions(
        self, maker: RuleMaker, written: list[WrittenDefinition]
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
        self, maker: RuleMaker, written: list[WrittenProduction]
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


class _LoadOrder:
    """Sorts entries into what is there from the start, and what runs in its turn.

    Directives run after loading. One that uses a predicate that can change must not see or erase
    its clauses from further down the file, so those are asserted after it.
    """

    def __init__(self, entries: list[_Entry], with_clauses: set[Key], reader: Reader) -> None:
        self.facts: list[Fact] = []
        self.clauses: dict[Key, list[WrittenClause]] = {key: [] for key in sorted(with_clauses)}
        self.directives: list[Directive] = []
        self._entries = entries
        self._dynamic = reader.dynamic
        self._facts_may_change = not all(map(is_prolog, reader.sources))
        self._in_use: set[Key] = set()
        self._abolished: set[Key] = set()
        # The last directives have nothing below them, and so need no study.
        end = len(entries)
        while end and type(entries[end - 1]) is Directive:
            end -= 1
        facts, clauses, in_use = self.facts, self.clauses, self._in_use
        for at, entry in enumerate(entries):
            if type(entry) is Fact and entry.key not in clauses and entry.key not in in_use:
                facts.append(entry)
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
            if type(entry) is Fact:
                if entry.key not in places:
                    places[entry.key] = at
            elif type(entry) is WrittenClause:
                places.setdefault(key_of(entry.head), at)
        return places

    def _starts_below(self, key: Key, at: int) -> bool:
        return self._first_places.get(key, -1) > at

    def _erases_nothing(self, goal: Pattern, at: int) -> bool:
        """Whether it clears a predicate that has nothing yet, and so at most declares it."""
        key = goals.erased_by(goal)
        if key is None or goal[0] == "retract" or self.directives:
            return False
        if not self._starts_below(key, at):
            return False
        if goal[0] == "retractall":
            self._dynamic.add(key)
        return True

    def _note_uses(self, goal: Pattern, at: int) -> None:
        used, retracted, abolished = goals.footprint(
            goal, self.clauses, self._dynamic, self._facts_named
        )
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
            for fact in self.facts:
                if fact.key[0] == name:
                    yield from map(thaw, fact.row)

    def _declare_again(self, key: Key, span: Span) -> None:
        if key in self._abolished:
            self._abolished.remove(key)
            self._dynamic.add(key)
            self.directives.append(Directive(("dynamic", ("/", *key)), span))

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


def _clashes(entries: list[_Entry], reader: Reader) -> Iterator[Problem]:
    """Warn of each predicate that two Prolog files seem to have made, each for itself.

    A file that only gives facts, and does not call them, is taken to add to the other's.
    """
    files = {source for source in reader.sources if is_prolog(source)} - reader.included
    if len(files) < 2:
        return
    places: dict[Key, dict[Source, Span]] = {}
    own: dict[Source, set[Key | None]] = {source: set() for source in files}
    for entry in entries:
        source = entry.span.source
        if type(entry) is Fact:
            places.setdefault(entry.key, {}).setdefault(source, entry.span)
        elif type(entry) is WrittenClause and source in files:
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
