"""The call graph: which predicates grounding must follow, and which it leaves to resolution."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from thusly.core.source import Span
from thusly.core.terms import (
    Compound,
    Key,
    Pattern,
    TermOrPattern,
    Var,
    Variable,
    args_of,
    deref,
    key_of,
    split_list,
    variables,
)
from thusly.syntax.analysis.graphs import components, reachable
from thusly.syntax.analysis.meta_predicates import META_PREDICATES, meta_arguments

SELECTIONS = frozenset([("select_uniform", 4), ("select_weighted", 4), ("select_weighted", 5)])
ANY_GOAL = ("$any", 0)
"""Stands for a goal that is known only at run time."""
_ANY_ARGUMENT = Variable("any#")


class ProgramRule(NamedTuple):
    """A clause, a definition as a clause, or one head of a chance."""

    head: Pattern
    body: Pattern
    span: Span | None
    choice: tuple[int, int] | None = None
    """The chance's number, and the head's place in it."""


def applied(goal: Compound) -> str | Compound | None:
    """The goal that `call(Closure, Arguments…)` calls, or None while the closure is unknown."""
    closure = deref(goal[1])
    if type(closure) is tuple:
        return (*closure, *goal[2:])
    if type(closure) is str:
        return (closure, *goal[2:]) if len(goal) > 2 else closure
    return None


def subgoals(body: TermOrPattern, own: Container[Key] = ()) -> Iterator[str | Compound]:
    """The body and all goals inside it. A closure is given arguments that stand for any."""
    stack: list[TermOrPattern | None] = [body]
    while stack:
        goal = stack.pop()
        goal = goal if goal is None else deref(goal)
        if goal is None or type(goal) in (Variable, Var):
            yield ANY_GOAL[0]
        elif type(goal) is tuple and goal[0] == "call":
            stack.append(applied(goal))
        elif type(goal) is tuple and goal[0] == ">>" and key_of(goal) not in own and len(goal) > 2:
            yield goal
            head = deref(goal[1])
            parameters = split_list(args_of(head)[1] if key_of(head) == ("/", 2) else head)[0]
            stack.append(("call", goal[2], *goal[3 + len(parameters) :]))
        elif type(goal) is str or type(goal) is tuple:
            yield goal
            for at, extra in meta_arguments(key_of(goal), own):
                if extra == "^":
                    stack.append(args_of(goal)[at])
                elif type(extra) is int:
                    stack.append(("call", args_of(goal)[at], *[_ANY_ARGUMENT] * extra))


def callees(body: TermOrPattern, own: Container[Key] = ()) -> set[Key]:
    if type(body) is tuple and body[0] != "call" and key_of(body) not in META_PREDICATES:
        return {key_of(body)}
    return set(map(key_of, subgoals(body, own)))


class CallGraph:
    """Who calls whom, and three sets of predicates, each holding the one before.

    `chancy` ones depend on a chance, and `uncertain` ones may, through a goal known only at run
    time. `followed` adds those that could loop without a table, as ProbLog tables everything.
    """

    def __init__(
        self,
        rules: Mapping[Key, Sequence[ProgramRule]],
        chances: Iterable[Key],
        relations: Iterable[Key],
        left_alone: Iterable[Key],
    ) -> None:
        self.own = {*rules, *relations}
        """The program's predicates, which may have the names of library ones."""
        self.calls = {
            key: set().union(
                # The heads of one chance share its body.
                *(
                    callees(body, self.own)
                    for body in {id(r.body): r.body for r in each}.values()
                    if body != "true"
                )
            )
            for key, each in rules.items()
        }
        self._callers: dict[Key, list[Key]] = {}
        for key, called in self.calls.items():
            for callee in called:
                self._callers.setdefault(callee, []).append(key)
        self.chancy = self._above([*chances, *(SELECTIONS - self.own)])
        self.uncertain = self._above([*self.chancy, ANY_GOAL, *({("is_list", 1)} - self.own)])
        committed = {key for key, called in self.calls.items() if ("!", 0) in called}
        self._cycle_of: dict[Key, int] = {}
        looping = set()
        for number, keys in enumerate(components(rules, lambda key: self.calls.get(key, ()))):
            self._cycle_of |= dict.fromkeys(keys, number)
            first = keys[0]
            if len(keys) > 1 or (
                first in self.calls.get(first, ()) and not _descends(first, rules[first])
            ):
                looping.update(keys)
        self.recursive = frozenset(looping)
        looping -= committed.union(left_alone)
        self.followed = self.uncertain | self._above(looping, committed)
        self._unknown = self._above([ANY_GOAL])

    def _above(self, keys: Iterable[Key], barred: Iterable[Key] = ()) -> set[Key]:
        """The keys, and all that call them however indirectly, except through a barred one."""
        stops = set(barred)
        return reachable(keys, lambda key: set(self._callers.get(key, ())) - stops)

    def is_called(self, key: Key) -> bool:
        return key in self._callers or ANY_GOAL in self._callers

    def leads_back(self, goal: TermOrPattern, key: Key) -> bool:
        """Whether a goal in a rule for `key` names a predicate that calls `key` again."""
        cycle = self._cycle_of[key]
        return any(self._cycle_of.get(callee) == cycle for callee in callees(goal, self.own))

    def may_lead_back(self, goal: TermOrPattern, key: Key) -> bool:
        """Whether a goal in a rule for `key` can call `key` again."""
        return self.leads_back(goal, key) or not self._unknown.isdisjoint(callees(goal, self.own))


def _descends(key: Key, rules: Sequence[ProgramRule]) -> bool:
    """Whether every recursive call takes a part of one same argument, as list predicates do."""
    calls = [
        (args_of(rule.head), args_of(goal))
        for rule in rules
        for goal in subgoals(rule.body)
        if key_of(goal) == key
    ]
    return any(
        all(
            type(head[at]) is tuple
            and type(goal[at]) is Variable
            and goal[at] in variables(head[at])
            for head, goal in calls
        )
        for at in range(key[1])
    )
