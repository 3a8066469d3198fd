"""Call-pattern specialisation (Peyton Jones, 2007): a compound argument is passed as its parts.

`member(Key-Value, Pairs)` calls a version of `member/2` that takes `Key` and `Value`. Its head
has the pair in it, so each item is matched in line, and `Value` may be an output with no variable.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from thusly.core.terms import Pattern, Variable, args_of, key_of, map_leaves, variables
from thusly.prolog.codegen.emitter import Spread, Target
from thusly.prolog.codegen.lowering import in_parts
from thusly.prolog.frames import Frame, Step
from thusly.prolog.goals import LIBRARY_MODULES, is_connective
from thusly.syntax.model import Clause

_MOST_CLAUSES = 6
_MOST_PARTS = 12
_DEEPEST_CALL = 6


class CallPatterns:
    """Chooses the arguments to spread in a program's calls, and makes the clauses that take them.

    `written` gives the own target and the clauses of a predicate that is static in the program.
    """

    def __init__(self, written: Callable[[Target], tuple[Target, Sequence[Clause]]]) -> None:
        self._written = written
        self._matched: dict[tuple[Target, int], bool] = {}
        self._clauses: dict[Target, Sequence[Clause]] = {}

    def spread_of(self, target: Target, goal: Pattern) -> Spread:
        """The columns of a call that are better passed in parts, each with its name and arity."""
        chosen: dict[int, Pattern] = {}
        for at, arg in enumerate(args_of(goal)):
            is_small = type(arg) is tuple and len(arg) <= _MOST_PARTS
            if is_small and variables(arg) and self._is_only_matched(target, at, 0):
                heads = [args_of(clause.head) for clause in self._written(target)[1]]
                if not any(head[at] == head[other] for head in heads for other in chosen):
                    chosen[at] = arg
        return tuple([(at, key_of(arg)) for at, arg in chosen.items()])

    def _is_only_matched(self, target: Target, column: int, depth: int) -> bool:
        """Whether every clause takes the argument whole, only to unify it or to pass it on so."""
        target, clauses = self._written(target)
        if (target, column) not in self._matched:
            # A recursive call is taken to be harmless.
            self._matched[target, column] = True
            self._matched[target, column] = (
                0 < len(clauses) <= _MOST_CLAUSES
                and depth < _DEEPEST_CALL
                and all(type(args_of(each.head)[column]) is Variable for each in clauses)
                and all(self._only_matches(each, column, depth) for each in clauses)
            )
        return self._matched[target, column]

    def _only_matches(self, clause: Clause, column: int, depth: int) -> bool:
        whole = args_of(clause.head)[column]
        for target, goal in _calls(clause.body):
            for at, arg in enumerate(args_of(goal) if type(goal) is tuple else [goal]):
                if whole not in variables(arg):
                    continue
                if type(goal) is not tuple or type(arg) is tuple:
                    return False
                if target.key != ("=", 2) and not self._is_only_matched(target, at, depth + 1):
                    return False
        return True

    def clauses(self, target: Target, present: Sequence[Clause]) -> Sequence[Clause]:
        """Those of a target with spread arguments, if its `present` ones are as they were read."""
        own, written = self._written(target.whole)
        if present is not written:
            return ()
        if (own := own._replace(spread=target.spread)) not in self._clauses:
            self._clauses.setdefault(own, [_taking_parts(each, own.spread) for each in written])
        return self._clauses[own]


def _calls(body: Pattern) -> Iterator[tuple[Target, Pattern]]:
    stack: list[tuple[Any, bool]] = [(body, False)]
    while stack:
        goal, system = stack.pop()
        if is_connective(goal) or key_of(goal) == ("\\+", 1):
            stack += [(part, system) for part in goal[1:]]
        elif key_of(goal) == (":", 2) and type(goal[1]) is str:
            stack.append((goal[2], goal[1] in LIBRARY_MODULES))
        else:
            yield Target(key_of(goal), system), goal


def _taking_parts(clause: Clause, spread: Spread) -> Clause:
    args, compounds = args_of(clause.head), {}
    for at, (name, arity) in spread:
        compounds[args[at]] = (name, *[Variable(f"Part#{at}.{each}") for each in range(arity)])
    head, body = (
        map_leaves(part, lambda leaf: compounds.get(leaf, leaf))
        for part in (clause.head, clause.body)
    )
    return replace(clause, head=in_parts(head, spread), body=body)


def joining_step(step: Step, spread: Spread) -> Step:
    """The step that puts spread arguments together again, for a predicate that takes them whole."""

    def join(frame: Frame) -> Frame | None:
        args = list(frame[2:])
        for at, (name, arity) in spread:
            args[at : at + arity] = [(name, *args[at : at + arity])]
        return step((step, frame[1], *args))

    return join
