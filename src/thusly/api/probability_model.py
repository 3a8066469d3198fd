"""What the odds engine needs of a knowledge base."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from thusly.api.engines import Engines
from thusly.api.queries import given_values
from thusly.core.budget import Budget
from thusly.core.terms import Key
from thusly.syntax.model import Clause


def model_of(
    engines: Engines, goals: Sequence[str], values: Mapping[str, Any], budget: Budget
) -> dict[str, Any]:
    """The arguments of `probability.steps`."""
    code, rules = engines.code, engines.code.rules
    if rules.flags.get("unknown") != "fail":
        for key, span in rules.undeclared.items():
            engines.require_told(key, span)
    queries = [code.query(goal) for goal in goals]
    return {
        "rules": rules,
        "store": engines.store,
        "queries": queries,
        "given": given_values(rules, queries, values),
        "budget": budget,
        "allow_files": code.allow_files,
        "cache": code.odds_cache,
        "clauses": _changed_clauses(engines),
    }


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
