"""Running `test` statements: start afresh, tell what is given, run, and ask what is expected."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from thusly.api import explaining, queries, updates
from thusly.api.engines import Engines
from thusly.api.knowledge import KnowledgeBase
from thusly.api.testing.amounts import with_decimals
from thusly.api.testing.trial import PASSED, Trial, Verdict, result_of
from thusly.core.errors import Error
from thusly.core.terms import key_of
from thusly.core.values import to_cell
from thusly.results.run import Run
from thusly.results.test_report import TestResult
from thusly.syntax.queries import facts_of, make_query, records_by_name
from thusly.syntax.test_statements import WrittenTest

if TYPE_CHECKING:
    from thusly.api.program import Program


def statement_results(
    program: Program, trial: Trial, tests: Sequence[WrittenTest]
) -> Iterator[TestResult]:
    if not tests:
        return
    try:
        start = trial.start(program._code)
    except Error as error:
        yield from (result_of(test.name, test.span, Verdict.of(error)) for test in tests)
        return
    # A relation that one test gives is empty in the others, and not unknown.
    given = {x.key for test in tests if test.given for x in test.given.operands(",", "and")}
    start.told |= (program._code.names.mentioned - program._code.names.known) & given
    for test in tests:
        engines = start.fork()
        yield trial.result(
            test.name, test.span, engines, partial(_run, program, trial, test, engines)
        )


def _run(program: Program, trial: Trial, test: WrittenTest, engines: Engines) -> Verdict:
    if test.given is not None:
        updates.tell_facts(engines, facts_of(test.given, engines.code.rules))
    rules = engines.code.rules
    if rules.productions:
        run = KnowledgeBase(program, engines).run(max_steps=trial.max_steps, timeout=trial.timeout)
        if run.status == "limit":
            return Verdict("limit", run.message or "")
        if trial.coverage:
            with suppress(Error):
                trial.coverage.note(explaining.explainer_of(engines).why_fired(trial.budget()))
        _tell_actions(engines, run, test)
    expect = with_decimals(test.expect, engines, trial.budget())
    query = make_query(expect, records_by_name(rules), rules.own, rules.functions, True)
    engines.require_known(engines.code.needed_by(query), query.span)
    holds = next(queries.ask_backward(engines, query, {}, trial.budget()), None) is not None
    explanation = trial.explain(engines, query, {}) if trial.coverage or not holds else None
    if trial.coverage and explanation is not None:
        trial.coverage.note(explanation)
    if holds:
        return PASSED
    return Verdict("failed", f"expected {' '.join(test.expect.span.text.split())}", explanation)


def _tell_actions(engines: Engines, run: Run, test: WrittenTest) -> None:
    """The actions that were taken can be expected, as if they were facts."""
    rules, text = engines.code.rules, test.expect.span.text
    keys = {key_of(rule.action) for rule in rules.productions if rule.action is not None}
    keys = {
        x for x in keys - engines.code.names.mentioned if x[0] in text and not rules.is_builtin(x)
    }
    engines.told |= keys
    for action in run.actions if keys else ():
        if (key := (action.functor, len(action.args))) in keys:
            updates.tell_one(engines, key, tuple(map(to_cell, action.args)))
