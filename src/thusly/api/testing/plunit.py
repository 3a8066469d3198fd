"""Running units of plunit, SWI-Prolog's test framework, with the meanings that it gives options.

A unit is read together with the program. Its tests share one database, as they do there.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from thusly.api.engines import Engines
from thusly.api.testing.trial import PASSED, Trial, Verdict, result_of
from thusly.core.cells import freeze
from thusly.core.errors import Error, did_you_mean
from thusly.core.terms import (
    NIL,
    Key,
    Term,
    Var,
    Variable,
    args_of,
    instantiate,
    key_of,
    make_list,
    split_list,
    variables,
)
from thusly.core.thrown import PrologError, existence_error
from thusly.core.writer import write_term
from thusly.prolog.copying import copy_term
from thusly.prolog.goals import conjunction
from thusly.prolog.protocol import Builtin, Context, Registry, in_library
from thusly.results.proof import Explanation
from thusly.results.test_report import TestReport, TestResult
from thusly.syntax import Query
from thusly.syntax.nodes import Node
from thusly.syntax.quotes import read_quotes_as_codes
from thusly.syntax.test_statements import head_of

if TYPE_CHECKING:
    from thusly.api.program import Program

_COMPARISONS = {(name, 2) for name in ("=", "==", "=:=", "=@=", "\\=", "\\==", "=\\=", "\\=@=")}
_OPTIONS = {
    *((name, 0) for name in ("true", "fail", "false", "nondet")),
    *((name, 1) for name in ("true", "all", "set", "throws", "exception", "error", "forall")),
    *((name, 1) for name in ("setup", "cleanup", "blocked", "condition", "fixme")),
    *((name, 1) for name in ("sto", "occurs_check", "timeout")),
    ("error", 2),
    *_COMPARISONS,
}


class _Case(NamedTuple):
    """A test's terms as far as they are bound: its options, its body, and its variables' values."""

    options: Term
    body: Term
    values: Term

    def arguments(self, *names: str) -> list[Term]:
        options = split_list(self.options)[0]
        return [args_of(x)[0] for x in options if key_of(x)[0] in names and key_of(x)[1] == 1]

    def has(self, *keys: Key) -> list[Term]:
        return [each for each in split_list(self.options)[0] if key_of(each) in keys]


def unit_results(program: Program, trial: Trial, position: int) -> Iterator[TestResult]:
    unit = program._code.rules.units[position]
    try:
        code = program._code_with_unit(position)
    except Error as error:
        yield result_of(unit.name, unit.span, Verdict.of(error))
        return
    tests = [(f"{unit.name}: {_name(each)}", each) for each in code.rules.unit_tests]
    try:
        engines = trial.start(code)
        runner = _UnitRunner(trial, engines, unit.options, None)
        prepared = runner.prepared(runner.case)
    except Error as error:
        prepared = Verdict.of(error)
    if isinstance(prepared, Verdict):
        yield from (result_of(name, clause.span, prepared) for name, clause in tests)
        return
    for name, clause in tests:
        yield trial.result(name, clause.span, engines, partial(_run, trial, engines, clause))
    ending = trial.result(unit.name, unit.span, engines, partial(runner.clean_up, prepared))
    if not ending.passed:
        yield ending


def run_tests_builtin(program: Program) -> dict[Key, Builtin]:
    """What `run_tests/0,1` call. It reports the tests that fail, and then fails itself."""
    table = Registry()

    @table.deterministic("$run_tests")
    def run_tests(m: Context, chosen: Term) -> bool:
        names = [each.name for each in program._code.rules.units]
        items, tail = split_list(chosen)
        wanted = items if tail == NIL else [chosen]
        for name in wanted:
            if type(name) is not str or name not in names:
                raise existence_error("unit_test", name, f"The units are {', '.join(names)}.")
        trial, found = Trial(m.budget.max_steps, m.budget.timeout), list[TestResult]()
        for at, name in enumerate(names):
            for result in unit_results(program, trial, at) if name in wanted or not wanted else ():
                m.budget.spend(0)
                found.append(result)
        report = TestReport(
            tuple(each for each in found if each.status != "skipped"),
            tuple(each for each in found if each.status == "skipped"),
        )
        m.streams.user_error.write(f"{report}\n")
        return bool(report)

    return dict(table)


def _name(clause: Node) -> str:
    name = head_of(clause).args[0]
    return name.term if type(name.term) is str else name.span.text


def _run(trial: Trial, engines: Engines, clause: Node) -> Verdict:
    read_quotes_as_codes(clause, in_arithmetic=True)
    head = head_of(clause)
    body = Node("true", (), *clause.span) if head is clause else clause.args[1]
    runner = _UnitRunner(trial, engines, head.args[1] if head.args[1:] else None, body)
    try:
        return runner.run()
    except Error as error:
        error.locate(clause.span)
        raise


class _UnitRunner:
    """Runs one test, or a unit's own options. Each step works on a copy of the terms."""

    def __init__(
        self, trial: Trial, engines: Engines, options: Node | None, body: Node | None
    ) -> None:
        self.trial = trial
        self.engines = engines
        self.body = body
        self.budget = trial.budget()
        written = options.items() if options else []
        for each in written:
            if each.key not in _OPTIONS:
                hint = did_you_mean(each.name, {name for name, _ in _OPTIONS})
                raise Error(f"there is no test option `{each.span.text:.40}`", each.span, hint)
        self.names: dict[Variable, Term] = {}
        listed = instantiate(make_list([each.term for each in written]), self.names)
        goal = instantiate(body.term if body else "true", self.names)
        self.case = _Case(listed, goal, make_list([*self.names.values()]))

    def run(self) -> Verdict:
        generators = self.case.arguments("forall")
        if not generators or self.case.arguments("blocked", "fixme"):
            return self._instance(self.case)
        endings = set()
        for case in [*self._solutions(generators[0], self.case)]:
            verdict = self._instance(case)
            if verdict.status not in ("passed", "skipped"):
                instance = self._spelt(case.arguments("forall")[0])
                return verdict._replace(message=f"{verdict.message}\nThis is for {instance}.")
            endings.add(verdict.status)
        if "passed" in endings:
            return PASSED
        return Verdict("skipped", "its `forall` gives no case that can run")

    def prepared(self, case: _Case) -> _Case | Verdict:
        """The case after its `condition` and `setup`, or why it is not to run."""
        for reason in case.arguments("blocked", "fixme"):
            return Verdict("skipped", reason if type(reason) is str else self._spelt(reason))
        for option in ("condition", "setup"):
            if goals := case.arguments(option):
                after = next(self._solutions(conjunction(goals), case), None)
                if after is None:
                    message = f"its {option} fails: {self._spelt(conjunction(goals))}"
                    return Verdict("skipped" if option == "condition" else "error", message)
                case = after
        return case

    def clean_up(self, case: _Case) -> Verdict:
        self.budget = self.trial.budget()
        for goal in case.arguments("cleanup"):
            next(self._solutions(goal, case), None)
        return PASSED

    def _instance(self, case: _Case) -> Verdict:
        prepared = self.prepared(case)
        if isinstance(prepared, Verdict):
            return prepared
        budget = self.budget
        try:
            return self._verdict(prepared)
        finally:
            self.clean_up(prepared)
            self.budget = budget

    def _verdict(self, case: _Case) -> Verdict:
        coverage = self.trial.coverage
        if (
            coverage
            and (used := self._explanation(case, bool(case.arguments("all", "set")))) is not None
        ):
            coverage.note(used)
        balls = case.arguments("throws", "exception")
        balls += [("error", *args_of(x), Var())[:3] for x in case.has(("error", 1), ("error", 2))]
        try:
            complaint = self._complaint(case)
        except PrologError as error:
            if not balls:
                raise
            if coverage:
                coverage.note_throw(error)
            if self._holds(in_library(("subsumes_term", balls[0], error.term))):
                return PASSED
            return Verdict(
                "failed",
                f"expected {self._spelt(balls[0])}, but it throws {self._spelt(error.term)}",
            )
        if balls:
            complaint = f"expected {self._spelt(balls[0])}, but nothing is thrown"
        return Verdict("failed", complaint, self._explanation(case)) if complaint else PASSED

    def _complaint(self, case: _Case) -> str:
        """Run the body, and say what is wrong with its answers."""
        for option in case.has(("all", 1), ("set", 1)):
            return self._compare_answers(case, key_of(option)[0], args_of(option)[0])
        checks = conjunction([*case.arguments("true"), *case.has(*_COMPARISONS)])
        is_right = Var()
        checked = (";", ("->", checks, in_library(("=", is_right, "yes"))), "true")
        found = self._first((",", ("call", case.body), checked), ("", is_right, checks))
        if case.has(("fail", 0), ("false", 0)):
            return "" if found is None else "expected it to fail, but it succeeds"
        if found is None:
            return "it fails"
        outcome, bound = args_of(found)
        return "" if outcome == "yes" else f"wrong answer: {self._spelt(bound)} does not hold"

    def _compare_answers(self, case: _Case, option: str, comparison: Term) -> str:
        operator, arity = key_of(comparison)
        if arity != 2:
            raise Error(f"`{option}` takes a comparison, as in `{option}(X == [1, 2])`")
        (template, expected), answers = args_of(comparison), Var()
        found = self._first(in_library(("findall", template, case.body, answers)), answers)
        lists = [found or NIL, expected]
        if option == "set":
            ordered = Var()
            lists = [self._first(in_library(("sort", x, ordered)), ordered) or NIL for x in lists]
        (got, _), (wanted, tail) = map(split_list, lists)
        pairs: Sequence[Term] = [(operator, *pair) for pair in zip(got, wanted, strict=False)]
        if tail == NIL and len(got) == len(wanted) and self._holds(conjunction(pairs)):
            return ""
        return f"wrong answers: expected {self._spelt(lists[1])}, but got {self._spelt(lists[0])}"

    def _explanation(self, case: _Case, of_all: bool = False) -> Explanation | None:
        if self.body is None:
            return None
        values = zip(self.names, split_list(case.values)[0], strict=True)
        given = {name: freeze(term) for name, term in values if not variables(term)}
        node = self.body
        if of_all:
            template, found = (Node(x, (), *node.span) for x in ("answer", Variable("_#answers")))
            term = ("findall", template.term, node.term, found.term)
            node = Node(term, (template, node, found), *node.span)
        return self.trial.explain(self.engines, Query(node.term, (), node, node.span), given)

    def _copies(self, goal: Term, template: Term) -> Iterator[Term]:
        """A copy of the template for each solution of the goal."""
        machine = self.engines.machine()
        goal, template = args_of(copy_term(("", ("call", goal), template)))
        return (copy_term(template) for _ in machine.solve(goal, self.budget))

    def _first(self, goal: Term, template: Term) -> Term | None:
        return next(self._copies(goal, template), None)

    def _holds(self, goal: Term) -> bool:
        return self._first(goal, NIL) is not None

    def _solutions(self, goal: Term, case: _Case) -> Iterator[_Case]:
        return (_Case(*args_of(copy)) for copy in self._copies(goal, ("", *case)))

    def _spelt(self, term: Term) -> str:
        return f"`{write_term(term, quoted=True):.300}`"
