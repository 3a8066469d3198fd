"""The textbook searches, as in Russell and Norvig's AIMA, chapter 3, with no pruning of their own.

Each tests for the goal when it takes a node from the frontier, and ties go to the node made first.
Each yields once for every node that it takes, so that its caller can mind the budget.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count

from thusly.planning.problem import SearchProblem
from thusly.planning.search import PathNode, Price, Search, State


def breadth_first_search(problem: SearchProblem[State]) -> Search:
    """Take the shallowest node."""
    frontier = deque(problem.roots())
    reached = {node.state for node in frontier}
    while frontier:
        node = problem.take(frontier.popleft(), len(frontier))
        if problem.is_goal(node):
            return
        yield
        for child in problem.expand(node):
            if child.state not in reached:
                reached.add(child.state)
                frontier.append(child)


def depth_first_search(problem: SearchProblem[State]) -> Search:
    """Take the deepest node, and no state twice."""
    frontier = problem.roots()[::-1]
    explored: set[State] = set()
    while frontier:
        if (node := frontier.pop()).state in explored:
            continue
        if problem.is_goal(problem.take(node, len(frontier))):
            return
        yield
        explored.add(node.state)
        frontier += [child for child in problem.expand(node) if child.state not in explored][::-1]


def iterative_deepening_search(problem: SearchProblem[State]) -> Search:
    """Search depth first to depth 0, 1, 2 and so on. Only a state on the path is left out."""
    for limit in count():
        frontier, is_cut_off = problem.roots()[::-1], False
        while frontier:
            node = problem.take(frontier.pop(), len(frontier))
            if problem.is_goal(node):
                return
            yield
            if node.depth == limit:
                is_cut_off = True
            else:
                frontier += [child for child in problem.expand(node) if not child.is_cycle()][::-1]
        if not is_cut_off:
            return


def uniform_cost_search(problem: SearchProblem[State]) -> Search:
    """Take the node of least cost so far."""
    return best_first_search(problem, lambda node: node.cost, reopens=True)


def a_star_search(problem: SearchProblem[State]) -> Search:
    """Take the node of least cost so far plus estimate (Hart, Nilsson and Raphael, 1968)."""
    return best_first_search(problem, lambda node: node.cost + problem.h(node.state), reopens=True)


def greedy_best_first_search(problem: SearchProblem[State]) -> Search:
    """Take the node of least estimate."""
    return best_first_search(problem, lambda node: problem.h(node.state), reopens=False)


def best_first_search(
    problem: SearchProblem[State], f: Callable[[PathNode[State]], Price], reopens: bool
) -> Search:
    """Take the node of least `f`. If it `reopens`, a cheaper path to a state replaces the old."""
    made = count()
    reached = {node.state: node for node in problem.roots()}
    frontier = sorted((f(node), next(made), node) for node in reached.values())
    waiting = set(reached)
    while frontier:
        _, _, node = heappop(frontier)
        if node is not reached[node.state]:
            continue
        waiting.remove(node.state)
        if problem.is_goal(problem.take(node, len(waiting))):
            return
        yield
        for child in problem.expand(node):
            known = reached.get(child.state)
            if known is None or (reopens and child.cost < known.cost):
                reached[child.state] = child
                waiting.add(child.state)
                heappush(frontier, (f(child), next(made), child))
