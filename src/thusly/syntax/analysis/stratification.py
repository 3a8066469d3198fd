"""Stratification (Apt, Blair and Walker, 1988): the order in which definitions are evaluated.

A stratum is a strongly connected component of the dependency graph.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping

from thusly.core.errors import Error
from thusly.core.terms import Key, indicator, make_term
from thusly.syntax.analysis import goals
from thusly.syntax.analysis.graphs import components, shortest_path
from thusly.syntax.conditions import Aggregate, Call, Condition, Match, Not, Or
from thusly.syntax.model import Clause, Definition, Stratum


def stratify(
    definitions: Mapping[Key, tuple[Definition, ...]],
    clauses: Mapping[Key, tuple[Clause, ...]],
    declared: Iterable[Key],
    moded: Container[Key],
) -> tuple[Stratum, ...]:
    """The strata. Recursion through `not` or an aggregate is an error that names the cycle."""
    own = {*definitions, *clauses, *declared}
    uses = {
        key: [use for rule in rules for use in _uses(rule.conditions, None, clauses, own)]
        for key, rules in definitions.items()
    }
    graph = {key: [used for used, _ in uses[key] if used in definitions] for key in definitions}
    strata = []
    for keys in components(graph, graph.__getitem__):
        members = set(keys)
        inner = [(key, *use) for key in keys for use in uses[key] if use[0] in members]
        for key, used, barrier in inner:
            if barrier is not None:
                kind = "`not`" if isinstance(barrier, Not) else "an aggregate"
                cycle = " -> ".join(
                    map(indicator, [key, *shortest_path(used, key, graph.__getitem__)])
                )
                hint = (
                    "A relation must be complete before it is negated or counted. Split the cycle."
                )
                raise Error(f"recursion through {kind}: {cycle}", barrier.span, hint)
        # Where a better row replaces another, rows bear on each other as they do in a recursion.
        strata.append(Stratum(tuple(keys), bool(inner) or keys[0] in moded))
    return tuple(strata)


def _uses(
    conditions: Iterable[Condition],
    barrier: Not | Aggregate | None,
    clauses: Mapping[Key, tuple[Clause, ...]],
    own: Container[Key],
) -> Iterator[tuple[Key, Not | Aggregate | None]]:
    for condition in conditions:
        if isinstance(condition, Match):
            yield condition.key, barrier
        elif isinstance(condition, Call):
            reached = goals.reach(
                goals.called(make_term(condition.key[0], condition.args), own), clauses, own
            )
            yield from ((key, barrier) for key in sorted(filter(None, reached)))
        elif isinstance(condition, Not | Aggregate):
            yield from _uses(condition.conditions, barrier or condition, clauses, own)
        elif isinstance(condition, Or):
            for branch in condition.branches:
                yield from _uses(branch, barrier, clauses, own)
