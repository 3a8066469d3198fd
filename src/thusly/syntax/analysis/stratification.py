"""Stratification (Apt, Blair and Walker, 1988): the order in which definitions are evaluated.

A stratum is a strongly connected component of the dependency graph.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from thusly.core.errors import Error
from thusly.core.terms import Key, indicator, make_term
from thusly.syntax.analysis import goals
from thusly.syntax.conditions import Aggregate, Call, Condition, Match, Not, Or
from thusly.syntax.model import Clause, Definition, Stratum

Vertex = TypeVar("Vertex", bound=Hashable)


def components(
    vertices: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]
) -> list[list[Vertex]]:
    """Strongly connected components, each after all it leads to (Tarjan, without recursion)."""
    found: list[list[Vertex]] = []
    place: dict[Vertex, int] = {}
    done: set[Vertex] = set()
    open_vertices: list[Vertex] = []
    lowest: list[int] = []
    path: list[tuple[Vertex | None, Iterator[Vertex]]] = [(None, iter(vertices))]
    while True:
        vertex, rest = path[-1]
        for successor in rest:
            if successor not in place:
                place[successor] = len(open_vertices)
                lowest.append(len(open_vertices))
                open_vertices.append(successor)
                path.append((successor, iter(successors(successor))))
                break
            if successor not in done:
                lowest[-1] = min(lowest[-1], place[successor])
        else:
            path.pop()
            if not path or vertex is None:
                return found
            low = lowest.pop()
            if low < place[vertex]:
                lowest[-1] = min(lowest[-1], low)
            else:
                found.append(open_vertices[low:])
                done.update(found[-1])
                del open_vertices[low:]


def stratify(
    definitions: Mapping[Key, tuple[Definition, ...]], clauses: Mapping[Key, tuple[Clause, ...]]
) -> tuple[Stratum, ...]:
    """The strata. Recursion through `not` or an aggregate is an error that names the cycle."""
    uses = {
        key: [use for rule in rules for use in _uses(rule.conditions, None, clauses)]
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
                cycle = " -> ".join(map(indicator, [key, *_path(used, key, graph)]))
                hint = (
                    "A relation must be complete before it is negated or counted. Split the cycle."
                )
                raise Error(f"recursion through {kind}: {cycle}", barrier.span, hint)
        strata.append(Stratum(tuple(keys), bool(inner)))
    return tuple(strata)


def _uses(
    conditions: Iterable[Condition],
    barrier: Not | Aggregate | None,
    clauses: Mapping[Key, tuple[Clause, ...]],
) -> Iterator[tuple[Key, Not | Aggregate | None]]:
    for condition in conditions:
        if isinstance(condition, Match):
            yield condition.key, barrier
        elif isinstance(condition, Call):
            reached = goals.reach(
                goals.called(make_term(condition.key[0], condition.args)), clauses
            )
            yield from ((key, barrier) for key in sorted(filter(None, reached)))
        elif isinstance(condition, Not | Aggregate):
            yield from _uses(condition.conditions, barrier or condition, clauses)
        elif isinstance(condition, Or):
            for branch in condition.branches:
                yield from _uses(branch, barrier, clauses)


def _path(start: Key, end: Key, graph: Mapping[Key, list[Key]]) -> list[Key]:
    before: dict[Key, Key | None] = {start: None}
    queue = [start]
    for key in queue:
        for successor in graph[key]:
            if successor not in before:
                before[successor] = key
                queue.append(successor)
    path = [end]
    while (previous := before[path[-1]]) is not None:
        path.append(previous)
    return path[::-1]
