"""What the odds engine needs of a knowledge base."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from thusly.api.engines import Engines
from thusly.api.queries import given_values
from thusly.core.budget import Budget
from thusly.core.cells import Cell, Struct, thaw
from thusly.core.errors import Error, RuleWarning
from thusly.core.terms import Key, Variable, make_term, variables
from thusly.core.values import Term
from thusly.core.writer import write_term
from thusly.probability import SELECTIONS, GroundingRequest, OddsProblem, likeliest_proof
from thusly.results.proof import Explanation
from thusly.syntax import Query
from thusly.syntax.lint import doubtful_questions
from thusly.syntax.model import Clause


def odds_problem(
    engines: Engines,
    goals: Sequence[str],
    evidence: str | Sequence[str],
    values: Mapping[str, Any],
    budget: Budget,
) -> OddsProblem:
    code = engines.code
    queries = [code.query(goal) for goal in goals]
    seen = _observed(engines, evidence)
    given = given_values(code.rules, [*queries, *seen], values)
    return _problem(engines, GroundingRequest(queries, seen, given), budget)


def explain_by_chance(
    engines: Engines,
    query: Query,
    evidence: str | Sequence[str],
    values: Mapping[str, Any],
    budget: Budget,
) -> Explanation | None:
    """The likeliest proof of a goal, or None if it rests on no chance."""
    rules = engines.code.rules
    seen = _observed(engines, evidence)
    if (rules.uncertain | (SELECTIONS - rules.own)).isdisjoint(engines.code.needed_by(query)):
        return None
    given = given_values(rules, [query, *seen], values)

    def explain_certain(goal: Cell) -> Explanation:
        name, cells = (goal.functor, goal.args) if type(goal) is Struct else (str(goal), ())
        names = [Variable(f"A{at}") for at in range(len(cells))]
        text = write_term(make_term(name, names), quoted=True)
        known = {
            each: cell for each, cell in zip(names, cells, strict=True) if not variables(thaw(cell))
        }
        return engines.explainer().why(engines.query(text), known, budget)

    return likeliest_proof(
        _problem(engines, GroundingRequest([query], seen, given), budget), explain_certain
    )


def _observed(engines: Engines, evidence: str | Sequence[str]) -> list[Query]:
    texts = [evidence] if isinstance(evidence, str | Term) else evidence
    if not isinstance(texts, Iterable):
        raise Error(f"`evidence` is a goal or a list of goals, not {evidence!r:.40}")
    queries = [engines.code.query(str(goal)) for goal in texts]
    for query in queries:
        match query.goal:
            case ("=", str(name), str(value)) if name != value:
                goal = {"true": name, "false": f"\\+ {name}"}.get(value, f"{name}({value})")
                message = f"evidence is a goal that holds, and `{query.span.text:.60}` cannot"
                raise Error(message, query.span, f"Write `{goal:.80}`.")
            case ("evidence", _) | ("evidence", _, "true" | "false"):
                hint = "Write `rain` if it holds, and `\\+ rain` if it does not."
                raise Error("give the goal alone, without `evidence(…)`", query.span, hint)
    return queries


def _problem(engines: Engines, question: GroundingRequest, budget: Budget) -> OddsProblem:
    code, rules = engines.code, engines.code.rules
    if rules.flags.get("unknown") != "fail":
        for key, span in rules.undeclared.items():
            engines.require_told(key, span)
    clauses = _changed_clauses(engines)
    if asked := [(each.goal, each.span) for each in (*question.queries, *question.evidence)]:
        changed = {*clauses, *engines.store.keys()}
        for problem in doubtful_questions(rules, asked, changed):
            warnings.warn(str(problem), RuleWarning, stacklevel=2)
    return OddsProblem(
        rules, engines.store, question, budget, code.allow_files, code.odds_cache, clauses
    )


def _changed_clauses(engines: Engines) -> dict[Key, Sequence[Clause]]:
    """The predicates that neither the program's text nor the store shows as they are now."""
    machine, known = engines.started_machine, engines.code.names.known
    emptied = [key for key in engines.told - known if not engines.store.told(key)]
    changed: dict[Key, Sequence[Clause]] = dict.fromkeys(emptied, ())
    if machine is not None and machine.version:
        for key in machine.names():
            if key in engines.code.rules.clauses or engines.has_asserted_rules(key):
                changed[key] = machine.clauses(key)
    return changed
