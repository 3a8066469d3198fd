"""The reader: source files to statements.

Declarations are obeyed on the way, as they change how the rest reads.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from operator import is_not
from typing import TYPE_CHECKING, Any, NamedTuple

from thusly.core.errors import Error, Problem, did_you_mean
from thusly.core.memory import check_memory
from thusly.core.operators import KINDS, Operators
from thusly.core.source import Source, Span
from thusly.core.terms import CONS, Key
from thusly.core.writer import write_term
from thusly.syntax.directives import at_once, declared_items, declares_modes, indicated, runs_tests
from thusly.syntax.fact_reader import FactReader
from thusly.syntax.facts import WrittenFacts
from thusly.syntax.foreign import PYTHON_HINT, foreign_language
from thusly.syntax.frontends import front_end_of
from thusly.syntax.libraries import load_library
from thusly.syntax.model import TableMode
from thusly.syntax.nodes import Node
from thusly.syntax.parser import Parser
from thusly.syntax.preprocessing import Conditionals, LoadTime, defines_expansion
from thusly.syntax.run_strategies import RUN_STRATEGIES
from thusly.syntax.statements import Statement, read_statement
from thusly.syntax.table_modes import modes_of
from thusly.syntax.test_statements import (
    PlunitUnit,
    WrittenTest,
    head_of,
    make_local,
    pass_over_unit,
)
from thusly.syntax.tokens import CONVERSIONS, LAYOUT, conversions, with_conversion

if TYPE_CHECKING:
    from thusly.syntax.decisions.statement import WrittenTable
    from thusly.syntax.decisions.table import Table

MOST_PROBLEMS = 100

_FACTS_IN_A_BLOCK = 4096
_IGNORED = (
    "discontiguous",
    "meta_predicate",
    "public",
    "module_transparent",
    "style_check",
    "encoding",
)
_READING_FLAGS = ("double_quotes", "unknown", "char_conversion")
_LOADERS = ("consult", "include", "ensure_loaded", "use_module", "autoload", "reexport")
_DECISION = re.compile(rf"{LAYOUT}(decision)(?=\s){LAYOUT}([^\W\dA-Z_]\w*+|'[^'\n]*+')\s*+\(")
_RULE_WORDS = ("if", "then", "and", "or", "in")
PASSED_OVER = "`run_tests` is passed over here, so a test may fail unseen"


class Dynamic(NamedTuple):
    """A declaration in its place among the statements, as a directive above it may abolish."""

    keys: list[Key]
    span: Span


def is_prolog(source: Source) -> bool:
    return source.name.lower().endswith((".pl", ".pro", ".prolog", ".plt"))


class Reader:
    """Collects the statements of one program's files, and every mistake in them."""

    def __init__(
        self,
        has_library: Callable[[str], bool],
        open_file: Callable[[str], Source] | None,
        operators: Operators | None,
        load_time: Callable[[Reader], LoadTime] | None = None,
        keeps_going: bool = False,
    ) -> None:
        self.keeps_going = keeps_going
        self._start_load_time = load_time
        self._expands = False
        self.arithmetic_functions: set[Key] = set()
        self.has_library = has_library
        self.open_file = open_file
        self.sources: list[Source] = []
        self.statements: list[Statement | WrittenFacts | Dynamic] = []
        self.problems: list[Problem] = []
        self.operators = operators or Operators.standard()
        self.flags: dict[str, Any] = {}
        self.dynamic: set[Key] = set()
        self.tabled: set[Key] = set()
        self.modes: dict[Key, tuple[TableMode, ...]] = {}
        self.strategy: str | None = None
        self.goal: Node | None = None
        self.tables: list[WrittenTable | Table] = []
        self.table_files: dict[str, Source] = {}
        self.tests: list[WrittenTest] = []
        self.units: list[PlunitUnit] = []
        self.unit_tests: list[Node] = []
        self.warnings: list[Problem] = []
        self.initializations: list[Node] = []
        self.own_operators: set[str] = set()
        self.modules: set[Key | None] = {("user", 0)}
        self.module_files: dict[Source, str] = {}
        self.included: set[Source] = set()
        self.multifile: set[Key] = set()

    def read(self, source: Source) -> None:
        if source in self.sources:
            return
        self.sources.append(source)
        if (front_end := front_end_of(source)) and front_end.read:
            try:
                self.tables += front_end.read(source)
            except Error as error:
                self.problems += error.problems
            return
        before = len(self.problems)
        self._read(source)
        if len(self.problems) > before and (problem := foreign_language(source)):
            self.problems[before:] = [problem]

    def read_unit(self, unit: PlunitUnit) -> None:
        """Read a unit of plunit after the program. Its `test` clauses are kept apart."""
        outer = [head_of(each).key for each in self.statements if isinstance(each, Node)]
        outer += [
            key for each in self.statements if type(each) is WrittenFacts for key in each.predicates
        ]
        source, first = unit.body.source, len(self.statements)
        parser = Parser(source, self.operators, self.flags, offset=unit.body.start)
        conditionals = Conditionals(parser, self._holds)
        while parser.offset < unit.body.end and self._may_go_on():
            try:
                statement = parser.read() or Node("true", (), *unit.span)
                self._take_prolog(statement, parser, conditionals)
            except Error as error:
                self.problems += error.problems
        own, self.statements[first:] = self.statements[first:], []
        make_local(unit, [each for each in own if type(each) is Node], outer)
        for each in own:
            if type(each) is Node and head_of(each).key in (("test", 1), ("test", 2)):
                self.unit_tests.append(each)
            else:
                self.statements.append(each)

    def _read(self, source: Source) -> None:
        parser = Parser(source, self.operators, self.flags, rule_syntax=not is_prolog(source))
        if source.text.startswith("#!"):
            parser.offset = len(source.line_text(1))
        facts, conditionals = FactReader(parser), Conditionals(parser, self._holds)
        while self._may_go_on():
            is_plain = not (self._expands or conversions(self.flags))
            if is_plain and (block := facts.read(_FACTS_IN_A_BLOCK)):
                self.statements.append(block)
                if len(block) == _FACTS_IN_A_BLOCK:
                    check_memory()
                continue
            if len(self.statements) % 256 == 255:
                check_memory()
            try:
                if parser.rule_syntax and self._read_table(parser):
                    continue
                statement = read_statement(parser) if parser.rule_syntax else parser.read()
                if statement is None or (
                    isinstance(statement, Node) and statement.key == ("end_of_file", 0)
                ):
                    break
                if isinstance(statement, Node) and not parser.rule_syntax:
                    self._take_prolog(statement, parser, conditionals)
                else:
                    self._take(statement, parser)
            except Error as error:
                self.problems += error.problems
        if unended := conditionals.unended():
            self.problems.append(unended)

    def _may_go_on(self) -> bool:
        return self.keeps_going or len(self.problems) < MOST_PROBLEMS

    @cached_property
    def _load_time(self) -> LoadTime:
        if self._start_load_time is None:
            raise Error("this text may not run goals while it is read")
        return self._start_load_time(self)

    def _holds(self, goal: Node) -> bool:
        return self._load_time.holds(goal)

    def _take_prolog(self, statement: Node, parser: Parser, conditionals: Conditionals) -> None:
        if conditionals.obey(statement):
            return
        for each in self._load_time.expanded(statement) if self._expands else [statement]:
            self._take(each, parser)
            self._expands |= defines_expansion(each)

    def _read_table(self, parser: Parser) -> bool:
        """Read a `decision` statement, if the next starts as nothing else can."""
        found = _DECISION.match(parser.source.text, parser.offset)
        if not found or found[2] in _RULE_WORDS or any(x in self.operators for x in found.groups()):
            return False
        from thusly.syntax.decisions.statement import read_table

        parser.offset = found.start(1)
        table = read_table(parser, self._open_table)
        self.tables.append(table)
        self.statements.append(table.record)
        return True

    def _open_table(self, name: str, span: Span) -> Source:
        path = os.path.join(os.path.dirname(span.file), name)
        if path not in self.table_files:
            self.table_files[path] = self._open(path, span, "Load it with `allow_files=True`.")
        return self.table_files[path]

    def _open(self, path: str, span: Span, permission: str) -> Source:
        if self.open_file is None:
            raise Error("this program may not read other files", span, permission)
        try:
            return self.open_file(path)
        except Error as error:
            raise Error(f"{path}: {error.message}", span, error.hint) from None

    def _take(self, statement: Statement, parser: Parser) -> None:
        if type(statement) is WrittenTest:
            self.tests.append(statement)
            return
        if isinstance(statement, Node) and statement.key in ((":-", 1), ("?-", 1)):
            goals = statement.args[0].operands(",")
            left = [goal for goal in map(at_once, goals) if not self._declare(goal, parser)]
            if not left:
                return
            if len(left) < len(goals) or any(map(is_not, left, goals)):
                body = left[-1]
                for goal in reversed(left[:-1]):
                    body = Node(
                        (",", goal.term, body.term), (goal, body), goal.source, goal.start, body.end
                    )
                statement = Node((":-", body.term), (body,), *statement.span)
        self.statements.append(statement)

    def _declare(self, goal: Node, parser: Parser) -> bool:
        """Obey the goal if it is a declaration, and say whether that is all there is to it."""
        name, arity = goal.key or ("", 0)
        if self.units and runs_tests(goal):
            hint = "Run the tests with `thusly test`."
            self.warnings.append(Problem.at(goal.span, PASSED_OVER, hint, "warning"))
            return True
        if not arity:
            return False
        if name in ("dynamic", "table"):
            items = [item for arg in goal.args for item in declared_items(arg)]
            keys = list(map(indicated if name == "dynamic" else self._tabled, items))
            (self.dynamic if name == "dynamic" else self.tabled).update(keys)
            if name == "dynamic":
                self.statements.append(Dynamic(keys, goal.span))
        elif name == "multifile":
            for item in declared_items(goal.args[0]):
                # A hook of another module, such as `prolog:message//1`, need not make sense here.
                with suppress(Error):
                    self.multifile.add(indicated(item))
        elif (name, arity) == ("op", 3):
            self._operator(goal)
        elif (name, arity) == ("module", 2):
            self.modules.add(goal.args[0].key)
            self.module_files[parser.source] = goal.args[0].name
            for export in goal.args[1].items():
                if export.key == ("op", 3):
                    self._operator(export)
        elif name == "initialization":
            self.initializations.append(goal.args[0])
        elif name in _LOADERS or name == CONS:
            for target in (goal if name == CONS else goal.args[0]).items():
                self._load(target, parser, is_included=name == "include")
        elif (name, arity) == ("strategy", 1) and parser.rule_syntax:
            self.strategy = known_strategy(goal.args[0].span.text, goal.args[0].span)
        elif (name, arity) == ("goal", 1) and parser.rule_syntax:
            self.goal = goal.args[0]
        elif (name, arity) == ("arithmetic_function", 1):
            self.arithmetic_functions.add(indicated(goal.args[0]))
        elif (name, arity) == ("char_conversion", 2):
            old, new = (arg.name for arg in goal.args)
            if len(old) == len(new) == 1:
                self.flags[CONVERSIONS] = with_conversion(self.flags.get(CONVERSIONS, ""), old, new)
            return False
        elif name == "begin_tests" and not parser.rule_syntax:
            self.units.append(pass_over_unit(goal, parser))
        elif (name, arity) == ("unknown", 1):
            self.flags["unknown"] = goal.args[0].span.text
        elif (name, arity) == ("unknown", 2):
            if goal.args[1].name in ("fail", "warning"):
                self.flags["unknown"] = goal.args[1].name
            return False
        elif (name, arity) == ("set_prolog_flag", 2):
            flag, value = (arg.term for arg in goal.args)
            if type(flag) is str and flag in _READING_FLAGS and type(value) is str:
                self.flags[flag] = value
            return False
        else:
            return name in _IGNORED or declares_modes(goal)
        return True

    def _tabled(self, node: Node) -> Key:
        """The predicate that `path/2` or `path(_, _, min)` names. The latter's modes are noted."""
        head = node.args[1] if node.key == (":", 2) else node
        if head.key is None or not head.args or head.key in (("/", 2), ("//", 2)):
            return indicated(node)
        if modes := modes_of(head.term, head.span):
            self.modes[head.key] = modes
        return head.key

    def _operator(self, goal: Node) -> None:
        priority, kind, names = goal.args
        if type(priority.term) is not int or not 0 <= priority.term <= 1200:
            raise Error("an operator's priority is a whole number from 0 to 1200", priority.span)
        if type(kind.term) is not str or kind.term not in KINDS:
            raise Error(f"an operator's kind is one of {', '.join(KINDS)}", kind.span)
        for name in names.items():
            if type(name.term) is not str or name.term == ",":
                raise Error(f"`{name.span.text:.40}` cannot be made an operator", name.span)
            self.operators.declare(priority.term, kind.term, name.term)
            self.own_operators.add(name.term)

    def _load(self, target: Node, parser: Parser, is_included: bool) -> None:
        name = write_term((target.args[0] if target.key == ("library", 1) else target).term)
        if target.key == ("library", 1):
            if not self.has_library(name):
                # What follows may use that library's operators, and would bury this error.
                if not self.keeps_going:
                    parser.offset = len(parser.source.text)
                raise Error(f"the library `{name:.40}` is not provided", target.span)
            load_library(name, self.operators, self.flags)
            return
        if type(target.term) is str and target.term.lower().endswith(".py"):
            message = "loading a Python module, as ProbLog does, is not provided"
            raise Error(message, target.span, PYTHON_HINT)
        name = target.term if type(target.term) is str else name
        path = os.path.join(os.path.dirname(parser.source.name), name)
        path = next((path + end for end in (".pl", ".rules") if os.path.isfile(path + end)), path)
        loaded = (os.path.abspath(source.name) for source in self.sources)
        if self.open_file is None or os.path.abspath(path) not in loaded:
            hint = "Load it with `allow_files=True`, or give both files to `thusly.load`."
            source = self._open(path, target.span, hint)
            if is_included:
                self.included.add(source)
            self.read(source)


def known_strategy(name: str, span: Span | None = None) -> str:
    if name not in RUN_STRATEGIES:
        hint = (
            did_you_mean(name, RUN_STRATEGIES) or f"The strategies are {', '.join(RUN_STRATEGIES)}."
        )
        raise Error(f"there is no strategy `{name:.40}`", span, hint)
    return name
