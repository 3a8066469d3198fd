"""Sorting statements into records, facts, clauses, chances and directives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

from thusly.core.cells import Row, Struct, freeze
from thusly.core.errors import Error, Problem
from thusly.core.memory import checked
from thusly.core.source import Span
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
from thusly.syntax.analysis.meta_predicates import CONNECTIVES
from thusly.syntax.arithmetic_functions import with_function_calls
from thusly.syntax.attribute_hooks import hook_head
from thusly.syntax.chances import choices_of, is_chance
from thusly.syntax.dcg import translate_rule
from thusly.syntax.facts import WrittenFacts
from thusly.syntax.fields import expand_whole
from thusly.syntax.heuristics import declares_heuristic
from thusly.syntax.load_order import LoadItem
from thusly.syntax.matching_rules import matching_clause, no_match_clause
from thusly.syntax.model import (
    Chance,
    Directive,
    Fact,
    WrittenClause,
)
from thusly.syntax.nodes import Node
from thusly.syntax.parser import Parser
from thusly.syntax.prolog_goals import prolog_goal
from thusly.syntax.quotes import read_quotes_as_codes
from thusly.syntax.reader import MOST_PROBLEMS, Dynamic, Reader, is_prolog
from thusly.syntax.record_declarations import WrittenRecord, declare_records
from thusly.syntax.records import Record
from thusly.syntax.rule_builder import written_keys
from thusly.syntax.statements import WrittenDefinition, WrittenProduction
from thusly.syntax.typed_rows import TypedRows
from thusly.syntax.wordings import declarations, declared_key

if TYPE_CHECKING:
    from thusly.syntax.decisions.table import Table

KEEP_GOING = (
    "To pass over what is broken and load the rest, use `--keep-going` (`keep_going=True`)."
)

_VALUE_WORDS = frozenset({"true", "false", "none", NIL})
_CONTROL = {(",", 2), (";", 2), ("->", 2), ("*->", 2), ("\\+", 1), ("!", 0), (":-", 2), (":-", 1)}
_MEANT = {
    **dict.fromkeys((",", "and"), "End each fact with a full stop, and no goal but a rule's last."),
    "->": "A rule puts its conclusion first: `head :- body.`",
    "!": "Is the full stop before it meant to be a comma?",
}


class Sorter:
    """Sorts the reader's statements, expands those that stand for clauses, and notes mistakes."""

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
        self._matching: dict[Key, Span] = {}
        """The predicates that have rules with `=>`, and the last rule of each."""
        self._block: WrittenFacts | None = None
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

            error = Error.of(sorted(self.reader.problems, key=place)[:MOST_PROBLEMS])
            if all(map(is_prolog, self.reader.sources)) and not self.reader.keeps_going:
                error.add_note(KEEP_GOING)
            raise error

    def _stop_at_broken_statements(self) -> None:
        """Unless the rest is to be loaded without them."""
        reader = self.reader
        if reader.keeps_going:
            reader.warnings += [replace(each, severity="warning") for each in reader.problems]
            reader.problems.clear()
        self._stop_at_mistakes()

    @cached_property
    def _own(self) -> set[Key]:
        """The program's own predicates, as far as they show before its clauses are taken apart."""
        own = {record.key for record in self.records.values()} | self.reader.dynamic | self.told
        for each in self.reader.statements:
            if isinstance(each, WrittenFacts):
                own.update(each.predicates)
            elif isinstance(each, WrittenProduction):
                own.update(written_keys(each.effects, self.records))
            elif isinstance(each, WrittenDefinition):
                own.add(self._key(each.head))
            elif isinstance(each, Node):
                head = each.args[0] if each.key in ((":-", 2), ("=>", 2)) else each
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
        for statement in checked(self.reader.statements):
            if type(statement) is WrittenFacts:
                self._take_facts(statement)
            elif isinstance(statement, Node):
                self._take_noting_mistakes(statement)
            elif isinstance(statement, WrittenDefinition) and self._is_chance(statement):
                with self._noting_mistakes(statement.span):
                    choices = choices_of(statement.head, self.records, self.functions)
                    self.chances_with_if[len(self.chances)] = statement
                    self.chances.append(Chance(choices, "true", statement.span))
            elif type(statement) is Dynamic:
                self.entries.append(statement)
        self._close_matching_rules()
        for goal in self.reader.initializations:
            with self._noting_mistakes(goal.span):
                self.entries.append(Directive(self._goal(goal), goal.span))

    def _take_noting_mistakes(self, node: Node) -> None:
        # Not `_noting_mistakes`, which would cost as much as reading a short statement.
        try:
            self._take(node)
        except Error as error:
            error.locate(node.span)
            self.reader.problems += error.problems

    def _take_facts(self, block: WrittenFacts) -> None:
        """The quick reader knows no records, so a fact that one may change is read again."""
        records = self.records
        has_nested = any(record.is_nested for record in records.values())
        if not records or not (has_nested or any(key[0] in records for key in block.predicates)):
            self.entries.append(block)
            return
        names = {key[0] for key in block.predicates} & records.keys()
        typed = {name: TypedRows(records[name]) for name in names}
        for fact in block:
            row: Row | None = fact.row
            if record := records.get(fact.key[0]):
                if not _fits_as_written(record, fact):
                    row = typed[record.name].row(fact)
            elif has_nested and Struct in map(type, fact.row):
                row = None
            if row is None:
                self._take_noting_mistakes(self._reread(fact))
            else:
                self._add_fact(fact if row is fact.row else Fact(fact.key, row, fact.span))

    def _add_fact(self, fact: Fact) -> None:
        block = self._block
        if not block or self.entries[-1] is not block or block.sources[0] is not fact.span.source:
            self.entries.append(block := WrittenFacts())
        block.append(fact)
        self._block = block

    def _is_chance(self, rule: WrittenDefinition) -> bool:
        return is_chance(rule.head) and "::" not in self.reader.own_operators

    def _reread(self, fact: Fact) -> Node:
        source, start, _ = fact.span
        parser = Parser(source, self.reader.operators, {}, not is_prolog(source), start)
        return parser.term(parser.statement())

    def _goal(self, node: Node) -> Pattern:
        goal = node.term
        if not is_prolog(node.source):
            goal = prolog_goal(node, self.records, self._own, self.functions)
        return with_function_calls(goal, self.reader.arithmetic_functions)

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
            self._take_matching_rule(node)
            return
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
            self._add_fact(Fact(key, tuple(map(freeze, args)), node.span))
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

    def _take_matching_rule(self, node: Node) -> None:
        if not is_prolog(node.source):
            hint = "Write `head if conditions.` or `Head :- Body.`"
            raise Error("rules with `=>` belong in Prolog files", node.span, hint)
        head, body = node.args
        head, guard = head.args if head.key == (",", 2) else (head, None)
        for goal in (body, guard or body):
            read_quotes_as_codes(goal, in_arithmetic=True)
        if head.key == (":", 2) and head.args[0].key in self.reader.modules:
            head = head.args[1]
        key = expand_whole(head, {}).key
        if key in _CONTROL:
            raise Error(f"`{indicator(key)}` is built in and cannot be defined", head.span)
        clause = matching_clause(head.term, self._goal(guard) if guard else None, self._goal(body))
        self.with_clauses.add(key)
        self._matching[key] = node.span
        self.entries.append(WrittenClause(*clause, node.span, node))

    def _close_matching_rules(self) -> None:
        """Give each predicate with `=>` its last clause, and refuse its other clauses."""
        for entry in self.entries if self._matching else ():
            others: list[tuple[Key, Span]] = []
            if type(entry) is WrittenFacts:
                others = [(key, entry.first(key).span) for key in entry.predicates]
            elif type(entry) is WrittenClause and not (entry.node and entry.node.key == ("=>", 2)):
                others = [(key_of(entry.head), entry.span)]
            for key, span in others:
                if key in self._matching:
                    message = f"`{indicator(key)}` has rules with `=>` too"
                    self._note(Error(message, span, "Write all its rules with `=>`, or none."))
        for key, span in self._matching.items():
            self.entries.append(WrittenClause(*no_match_clause(key), span))


def _fits_as_written(record: Record, fact: Fact) -> bool:
    """Whether a row is of atoms and integers that the record's fields take just as they are."""
    row = fact.row
    if fact.key != record.key or not {str, int}.issuperset(map(type, row)):
        return False
    if not _VALUE_WORDS.isdisjoint(row):
        return False
    try:
        return record.conform(row) is row
    except Error:
        return False
