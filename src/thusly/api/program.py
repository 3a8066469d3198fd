"""A program: rules that are read and checked once, and then serve any number of knowledge bases."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import starmap
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

from thusly.api.arguments import path_of
from thusly.api.code import Code
from thusly.api.engines import Engines
from thusly.api.knowledge import FilePath, KnowledgeBase
from thusly.core.budget import Budget
from thusly.core.decoding import collected_doubts, stated_encoding
from thusly.core.errors import Error, Problem, RuleWarning
from thusly.core.files import read_source
from thusly.core.memory import loading
from thusly.core.source import Source
from thusly.core.terms import Key, indicator
from thusly.syntax import Rules, read_program
from thusly.syntax.frontends import front_end_of

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from thusly.api.batch import Case
    from thusly.api.decisions import Decisions
    from thusly.prolog.protocol import Builtin
    from thusly.results.decision_table import Decision, DecisionTable
    from thusly.results.outcome import Outcome
    from thusly.results.test_report import TestReport
    from thusly.syntax.preprocessing import LoadTime
    from thusly.syntax.reader import Reader

Functions = Mapping[str, Callable[..., Any]]
_Functions = tuple[tuple[str, Callable[..., Any]], ...]
_Texts = tuple[tuple[str, str], ...]


class RulePlace(NamedTuple):
    """A production's name, and the lines of its file that it takes."""

    name: str | int
    file: str
    line: int
    last_line: int


def load(
    *paths: FilePath,
    functions: Functions | None = None,
    allow_files: bool = False,
    warn: bool = True,
    encoding: str | None = None,
    keep_going: bool = False,
) -> Program:
    """The program in `.rules`, `.pl` and `.dmn` files, or in a PDDL domain and problem.

    `functions` are pure Python functions that rules may call. `allow_files` lets the rules read
    and write files. `warn=False` keeps warnings from being issued as `RuleWarning`s.
    `encoding` is that of any of the files that is not Unicode. With `keep_going`, a clause that
    cannot be read and a directive that throws are reported, and the rest is loaded.
    """
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise Error("`load` takes one or more paths", hint="For rules in a string, use `parse`.")
    names = list(dict.fromkeys(map(os.fsdecode, paths)))
    with stated_encoding(encoding), collected_doubts() as doubts, loading(", ".join(names)):
        program = from_sources([*map(read_source, names)], functions, allow_files, keep_going)
    program._doubts = (*dict.fromkeys(doubts), *program._doubts)
    return _warned(program, warn)


def from_sources(
    sources: Sequence[Source],
    functions: Functions | None = None,
    allow_files: bool = False,
    keep_going: bool = False,
) -> Program:
    """As `load`, for files that have been read. It issues no warnings."""
    front_end = front_end_of(*sources)
    if front_end is None or front_end.translate is None:
        return Program(sources, functions, allow_files, (), keep_going)
    rule_file, doubts = front_end.translate(sources)
    program = Program([rule_file], functions, allow_files)
    program._doubts, program._translated_from = doubts, front_end.name
    return program


def parse(
    text: str,
    *,
    name: str = "<text>",
    functions: Functions | None = None,
    allow_files: bool = False,
    warn: bool = True,
    keep_going: bool = False,
) -> Program:
    """As `load`, for a string. Messages call it `name`; one that ends in `.pl` makes it Prolog."""
    if not isinstance(text, str):
        raise Error(
            f"`parse` takes text, not a {type(text).__name__}", hint="For a file, use `load`."
        )
    with loading(str(name)):
        return _warned(
            Program([Source(str(name), text)], functions, allow_files, (), keep_going), warn
        )


def _warned(program: Program, warn: bool) -> Program:
    if warn:
        # Rules that a front end wrote are not the user's to mend, so they are not checked.
        for problem in program._doubts if program.translated_from else program.warnings_given(()):
            warnings.warn(str(problem), RuleWarning, stacklevel=3)
    return program


class Program:
    """Checked rules and their compiled code.

    Made by `load` or `parse`. It never changes, so threads may share it. It can be pickled.
    """

    def __init__(
        self,
        sources: Iterable[Source],
        functions: Functions | None = None,
        allow_files: bool = False,
        consulted: Iterable[Source] = (),
        keep_going: bool = False,
    ) -> None:
        if functions:
            _check_functions(functions)
        self._sources = tuple(sources)
        rules = _read_rules(self._sources, functions, allow_files, consulted, keep_going)
        if rules.chances:
            from thusly.probability import check_chances

            rules = replace(rules, warnings=(*rules.warnings, *check_chances(rules)))
        self._code = Code(rules, allow_files)
        if rules.units:
            self._code.builtins = self._test_builtins
        self._doubts = rules.warnings
        self._translated_from: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # As its text: compiled code cannot be pickled, and long terms would overflow.
        functions = tuple(self._code.rules.functions.items())
        return _unpickled, (
            _texts(self._sources),
            functions,
            self._code.allow_files,
            _texts(self._consulted),
            self._code.rules.keeps_going,
        )

    @property
    def _consulted(self) -> list[Source]:
        """The files that the program's own files load."""
        rules = self._code.rules
        return [each for each in (*rules.sources, *rules.table_files) if each not in self._sources]

    def __repr__(self) -> str:
        return f"<Program {', '.join(source.name for source in self._sources)}>"

    @property
    def text(self) -> str:
        """The rules as they were written or, for PDDL, as it was translated."""
        return "\n".join(source.text for source in self._sources)

    @property
    def translated_from(self) -> str | None:
        """The language that `text` was translated from, such as "PDDL", if it was."""
        return self._translated_from

    @cached_property
    def warnings(self) -> tuple[Problem, ...]:
        """What is allowed but looks like a mistake, with all that `check_tables` finds."""
        return (*self.warnings_given(()), *self.check_tables())

    def check_tables(self) -> tuple[Problem, ...]:
        """The decision tables' forbidden overlaps, rows that can never win, and gaps."""
        tables = self._code.rules.tables.values()
        if not tables:
            return ()
        from thusly.syntax.decisions.checks import check_table

        return tuple(problem for table in tables for problem in check_table(table))

    def warnings_given(self, told: Iterable[str]) -> tuple[Problem, ...]:
        """The warnings that remain if the relations with these names will be told."""
        from thusly import prolog
        from thusly.syntax.lint import lint

        rules, names = self._code.rules, set(told)
        if names:
            given = {key for key in self._code.names.mentioned if key[0] in names}
            undeclared = {key: span for key, span in rules.undeclared.items() if key not in given}
            declared, dynamic = rules.declared | given, rules.dynamic | given
            rules = replace(rules, declared=declared, dynamic=dynamic, undeclared=undeclared)
        return (*self._doubts, *lint(rules, rules.is_builtin, prolog.builtin_names))

    @property
    def askables(self) -> tuple[str, ...]:
        """The relations that a consultation may ask about, each as `name/arity`."""
        return tuple(map(indicator, self._code.rules.vocabulary.askables))

    @property
    def productions(self) -> tuple[RulePlace, ...]:
        """Each production's name and place, in order."""
        return tuple(
            RulePlace(
                rule.name,
                rule.span.file,
                rule.span.line,
                rule.span.source.position(rule.span.end)[0],
            )
            for rule in self._code.rules.productions
        )

    def fields(self, name: str) -> tuple[str, ...] | None:
        """The fields of the record with this name, or None if there is no such record."""
        record = self._code.names.record(str(name))
        return record.fields if record else None

    def defines(self, name: str, arity: int) -> bool:
        """Whether the program declares this relation, or has facts or rules for it."""
        return (name, arity) in self._code.names.known

    @cached_property
    def _decisions(self) -> Decisions:
        from thusly.api.decisions import Decisions

        return Decisions(self._code.rules.tables)

    @property
    def tables(self) -> dict[str, DecisionTable]:
        """The decision tables, by name."""
        return dict(self._decisions.plain)

    def decide(self, name: str, inputs: Mapping[str, Any]) -> Any:
        """A decision table's outputs for these inputs, as a dict, or None if no row fits.

        The policies `collect`, `rule_order` and `output_order` give a list of dicts.
        """
        return self._decisions.decide(name, inputs)

    def decision(self, name: str, inputs: Mapping[str, Any]) -> Decision:
        """As `decide`, with the rows that the result comes from."""
        return self._decisions.decision(name, inputs)

    def test(
        self, *, coverage: bool = False, max_steps: int | None = None, timeout: float | None = None
    ) -> TestReport:
        """Run the program's `test` statements and plunit units, each with this budget."""
        from thusly.api.testing import run_tests

        return run_tests(self, coverage, max_steps, timeout)

    def _test_builtins(self) -> Mapping[Key, Builtin]:
        from thusly.api.testing.plunit import run_tests_builtin

        return run_tests_builtin(self)

    def _code_with_unit(self, position: int) -> Code:
        """The program together with one of its units of plunit."""
        functions, allow_files = self._code.rules.functions, self._code.allow_files
        rules = _read_rules(
            self._sources,
            functions,
            allow_files,
            self._consulted,
            self._code.rules.keeps_going,
            position,
        )
        return Code(rules, allow_files)

    def code(self) -> str:
        """The Python that the rules are compiled to."""
        code = self._code
        parts = [code.closure.source(), code.productions.source(), code.prolog.source()]
        return "\n\n".join(part for part in parts if part.strip())

    def start(self, *, max_steps: int | None = None, timeout: float | None = None) -> KnowledgeBase:
        """A new knowledge base that holds the program's facts and has run its directives."""
        return self._start(max_steps, timeout, None)

    def _start(
        self, max_steps: int | None, timeout: float | None, output: TextIO | None
    ) -> KnowledgeBase:
        return KnowledgeBase(self, self._started_engines(Budget(max_steps, timeout), output))

    def _started_engines(self, budget: Budget, output: TextIO | None) -> Engines:
        code = self._code
        engines = Engines(code, code.first_store.fork())
        if code.rules.directives:
            engines.output = output
            engines.machine().run_directives(budget)
        return engines

    def restore(
        self, path: FilePath, *, max_steps: int | None = None, timeout: float | None = None
    ) -> KnowledgeBase:
        """A knowledge base in memory that goes on from the state in a file, which is only read."""
        from thusly.api.storage import restore

        return KnowledgeBase(self, restore(self, path_of(path), Budget(max_steps, timeout)))

    def open(
        self, path: FilePath, *, max_steps: int | None = None, timeout: float | None = None
    ) -> KnowledgeBase:
        """The durable knowledge base in a file, which is made if it is absent.

        Each call that changes it is on disk when it returns. Close it, or use it in a `with`.
        """
        from thusly.api.storage import open_file

        engines, journal = open_file(self, path_of(path), Budget(max_steps, timeout))
        kb = KnowledgeBase(self, engines)
        kb._keep_in(journal)
        return kb

    def map(
        self,
        cases: Iterable[Case],
        query: str | Callable[[KnowledgeBase], Any],
        *,
        executor: Executor | None = None,
        shared: Case | None = None,
        chunk_size: int = 200,
        max_steps: int | None = None,
        timeout: float | None = None,
    ) -> Iterator[Outcome]:
        """Decide independent cases, each in a knowledge base of its own, lazily and in order.

        A case is facts as text, or a mapping from relations to rows; `shared` is told to all.
        With a goal as `query`, productions are run and the value is the list of answers. A
        function is given the knowledge base as it was told, and returns the value.
        """
        from thusly.api.batch import Batch

        batch = Batch(self, query, shared, max_steps, timeout)
        return batch.outcomes(cases, executor, chunk_size)


def _read_rules(
    sources: Iterable[Source],
    functions: Functions | None,
    allow_files: bool,
    consulted: Iterable[Source],
    keep_going: bool = False,
    unit: int | None = None,
) -> Rules:
    kept = {source.name: source for source in consulted}

    def open_file(path: str) -> Source:
        names = (path + ending for ending in ("", ".pl", ".rules"))
        if source := next(filter(None, map(kept.get, names)), None):
            return source
        if not allow_files:
            raise Error(f"{path} is not among the program's files")
        from thusly.syntax.decisions.sheets import read_table_file

        return read_table_file(path)

    return read_program(
        sources,
        functions=functions,
        is_builtin=_is_builtin,
        has_library=_has_library,
        open_file=open_file if allow_files or kept else None,
        unit=unit,
        load_time=partial(_load_time, functions, allow_files),
        keep_going=keep_going,
    )


def _load_time(functions: Functions | None, allow_files: bool, reader: Reader) -> LoadTime:
    from thusly.prolog.load_time import LoadTimeMachine

    empty = Code(_read_rules([Source("empty.pl", "")], functions, False, ()), allow_files)
    return LoadTimeMachine(reader, Engines(empty, empty.empty_store()).machine())


def _check_functions(functions: Functions) -> None:
    from inspect import iscoroutinefunction, isgeneratorfunction

    if not isinstance(functions, Mapping) or not all(isinstance(name, str) for name in functions):
        raise Error('`functions` maps names to functions, as in {"distance": math.dist}')
    for name, function in functions.items():
        if not callable(function):
            raise Error(f"the function `{name}` cannot be called: it is {function!r:.40}")
        # What these return counts as true, whatever they would go on to give.
        if iscoroutinefunction(function) or isgeneratorfunction(function):
            raise Error(f"the function `{name}` must return its result, without `async` or `yield`")


def _texts(sources: Iterable[Source]) -> _Texts:
    return tuple((source.name, source.text) for source in sources)


def _unpickled(
    texts: _Texts,
    functions: _Functions,
    allow_files: bool,
    consulted: _Texts,
    keep_going: bool = False,
) -> Program:
    try:
        hash(functions)
    except TypeError:
        return _read_once.__wrapped__(texts, functions, allow_files, consulted, keep_going)
    return _read_once(texts, functions, allow_files, consulted, keep_going)


# A batch sends its program with every chunk, and a worker should compile it only once.
@lru_cache(maxsize=2)
def _read_once(
    texts: _Texts, functions: _Functions, allow_files: bool, consulted: _Texts, keep_going: bool
) -> Program:
    return Program(
        starmap(Source, texts), dict(functions), allow_files, starmap(Source, consulted), keep_going
    )


def _is_builtin(key: Key) -> bool:
    from thusly import prolog

    if key[0].startswith("select_"):
        from thusly.probability import SELECTIONS

        if key in SELECTIONS:
            return True
    return prolog.is_builtin(key)


def _has_library(name: str) -> bool:
    from thusly import prolog

    return prolog.has_library(name)
