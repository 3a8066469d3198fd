"""Graph algorithms: reachability, shortest paths and strongly connected components."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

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


def reachable(
    starts: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]
) -> set[Vertex]:
    """The starts, and all that they lead to however indirectly."""
    found = set(starts)
    waiting = list(found)
    while waiting:
        new = set(successors(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def shortest_path(
    start: Vertex, end: Vertex, successors: Callable[[Vertex], Iterable[Vertex]]
) -> list[Vertex]:
    """The vertices from `start` to `end`, which it must lead to, by breadth-first search."""
    before = {start: start}
    queue = [start]
    for vertex in queue:
        for successor in successors(vertex):
            if successor not in before:
                before[successor] = vertex
                queue.append(successor)
    path = [end]
    while path[-1] != start:
        path.append(before[path[-1]])
    return path[::-1]
