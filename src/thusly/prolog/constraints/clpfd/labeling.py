"""Labeling: depth-first search for values, and branch and bound (Land and Doig, 1960) for the best.

Each node of the search is a frame of the machine, and each alternative one of its choice points.
So cuts, budgets and woken goals act on it as on any other goal.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from thusly.core.errors import Problem
from thusly.core.numerals import integer_text
from thusly.core.source import Span
from thusly.core.terms import NIL, Term, Var, args_of, deref, key_of, make_list
from thusly.core.thrown import PrologError, domain_error, instantiation_error
from thusly.prolog.builtins.arguments import bound, items_of
from thusly.prolog.constraints.clpfd import domains
from thusly.prolog.constraints.clpfd.domains import INF, SUP, Bound
from thusly.prolog.constraints.clpfd.expressions import post_comparison
from thusly.prolog.constraints.clpfd.propagation import FdVar, Propagation, impose
from thusly.prolog.frames import Frame
from thusly.prolog.protocol import Registry

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()

# The leftmost variable with the least key is labeled next.
_KEYS: Mapping[str, Callable[[FdVar], Any] | None] = {
    "leftmost": None,
    "ff": lambda x: domains.size(x.domain),
    "ffc": lambda x: (domains.size(x.domain), -len(x.propagators())),
    "min": lambda x: x.low,
    "max": lambda x: -x.high,
}
_GROUPS = ((*_KEYS,), ("up", "down"), ("step", "enum", "bisect"))
_GIVE_BOUNDS = "Give it both bounds first, as in `X in 0..100`."
_CALL = re.compile(r"\b(?:label\(|indomain\(|labeling\((?:\[.*?\]|\w+),)\s*(\[[\w\s,]+\]|\w+)\s*\)")


class Best:
    """The least value of an objective so far. Backtracking leaves it as it is."""

    def __init__(self, objective: Var) -> None:
        self.objective = objective
        self.value: Bound = SUP


class Search(NamedTuple):
    """How to label. While it has a `best`, it looks only for solutions that are better."""

    m: Machine
    key: Callable[[FdVar], Any] | None
    is_upward: bool
    branching: str
    best: Best | None = None


class UnboundedVariable(PrologError):
    """The error for labeling a variable with endless values. The goal's text gives its name."""

    def __init__(self, x: FdVar, position: int) -> None:
        low, high = (
            name if type(end) is not int else integer_text(end)
            for name, end in (("inf", x.low), ("sup", x.high))
        )
        self._position, self._range = position, f"{low:.40}..{high:.40}"
        message = self._message_for(f"item {position} of the list")
        super().__init__(instantiation_error().term, message, _GIVE_BOUNDS)

    def _message_for(self, name: str) -> str:
        return f"{name} cannot be labeled, as its domain {self._range} is unbounded"

    def locate(self, span: Span | None) -> None:
        if span is not None and len(calls := _CALL.findall(span.text)) == 1:
            name = f"item {self._position} of `{calls[0]}`"
            if calls[0].startswith("["):
                name = f"`{calls[0][1:-1].split(',')[: self._position][-1].strip()}`"
            elif "indomain" in span.text:
                name = f"`{calls[0]}`"
            if not self.file:
                self.problems = (Problem(self._message_for(name), hint=_GIVE_BOUNDS),)
        super().locate(span)

    def __reduce__(self) -> tuple[Any, ...]:
        return PrologError(self.term, self.message, self.hint).__reduce__()


@table.control("indomain")
def indomain(m: Machine, then: Frame, term: Term) -> Frame | None:
    return labeling(m, then, NIL, make_list([term]))


@table.control("label")
def label(m: Machine, then: Frame, terms: Term) -> Frame | None:
    return labeling(m, then, NIL, terms)


@table.control("labeling")
def labeling(m: Machine, then: Frame, options: Term, terms: Term) -> Frame | None:
    (selection, order, branching), expressions = _options_of(options)
    if type(deref(terms)) is Var:
        raise instantiation_error("Labeling takes a list of variables, as in `label([X])`.")
    variables = [*map(Propagation(m).variable, items_of(terms))]
    for position, x in enumerate(variables, 1):
        if x.low is INF or x.high is SUP:
            raise UnboundedVariable(x, position)
    objectives = [Var() for _ in expressions]
    for objective, expression in zip(objectives, expressions, strict=True):
        if not impose(m, post_comparison, objective, expression, "#="):
            return None
    search = Search(m, _KEYS[selection], order == "up", branching)
    return (_optimise, then, search, variables, objectives)


def _options_of(options: Term) -> tuple[list[str], list[Term]]:
    """The choice in each group of options, and the expressions to minimise."""
    chosen: dict[tuple[str, ...], str] = {}
    expressions = []
    for option in map(bound, items_of(options)):
        name, arity = key_of(option)
        group = next((group for group in _GROUPS if name in group and not arity), None)
        if (name, arity) in (("min", 1), ("max", 1)):
            expressions.append(args_of(option)[0] if name == "min" else ("-", *args_of(option)))
        elif group is None:
            known = ", ".join(name for group in _GROUPS for name in group)
            hint = f"The options are {known}, min(Expression) and max(Expression)."
            raise domain_error("labeling_option", option, hint)
        elif group in chosen:
            kind = "nonrepeating" if chosen[group] == name else "consistent"
            hint = f"Give at most one of {', '.join(group)}."
            raise domain_error(f"{kind}_labeling_options", options, hint)
        else:
            chosen[group] = name
    return [chosen.get(group, group[0]) for group in _GROUPS], expressions


def _choose(frame: Frame) -> Frame | None:
    """Pick a variable, and branch on it. All before `start` have values."""
    then: Frame = frame[1]
    _, _, search, variables, start = frame
    if search.key is None:
        while start < len(variables) and variables[start].low == variables[start].high:
            start += 1
        x = variables[start] if start < len(variables) else None
    else:
        variables = [x for x in variables if x.low != x.high]
        x = min(variables, key=search.key, default=None)
    if x is None:
        return then
    if x.term.ref is not None:
        # It was unified with another variable, which stands for it now.
        p = Propagation(search.m)
        return (_choose, then, search, [p.variable(x.term) for x in variables], start)
    return _branch((_branch, (_choose, then, search, variables, start), search, x))


def _branch(frame: Frame) -> Frame | None:
    """Split a domain in two: try one part now, and the other on backtracking."""
    _, then, search, x = frame
    if x.low == x.high or x.term.ref is not None:
        return _narrow((_narrow, then, search, x, INF, SUP))
    if search.branching == "bisect":
        last_low = (x.low + x.high) // 2
    else:
        last_low = x.low if search.is_upward else x.high - 1
    parts = ((INF, last_low), (last_low + 1, SUP))
    first, second = parts if search.is_upward else parts[::-1]
    # Under `enum` the same variable goes on to its next value, and no other is picked first.
    later = frame if search.branching == "enum" else then
    search.m.choices.append((len(search.m.trail), (_narrow, later, search, x, *second), 0))
    return _narrow((_narrow, then, search, x, *first))


def _narrow(frame: Frame) -> Frame | None:
    then: Frame = frame[1]
    _, _, search, x, low, high = frame
    return then if impose(search.m, _take_part, x, low, high, search.best) else None


def _take_part(p: Propagation, x: FdVar, low: Bound, high: Bound, best: Best | None) -> None:
    p.between(x, low, high)
    if best is not None:
        p.between(p.variable(best.objective), INF, best.value - 1)


def _optimise(frame: Frame) -> Frame:
    """Give the solutions in order of the objectives: first find the least value of the first."""
    _, then, search, variables, objectives = frame
    if not objectives:
        return (_choose, then, search, variables, 0)
    best, m = Best(objectives[0]), search.m
    m.choices.append((len(m.trail), (_take_best, then, frame, best), 0))
    return (_choose, (_improve, then, m, best), search._replace(best=best), variables, 0)


def _improve(frame: Frame) -> None:
    _, _, m, best = frame
    x = Propagation(m).variable(best.objective)
    if x.low != x.high:
        hint = "Labeling left the expression in min(…) or max(…) open. Label its variables too."
        raise instantiation_error(hint)
    best.value = min(best.value, x.low)


def _take_best(frame: Frame) -> Frame | None:
    _, then, again, best = frame
    search: Search = again[2]
    variables: Sequence[FdVar] = again[3]
    if best.value is SUP:
        return None
    m, x = search.m, Propagation(search.m).variable(best.objective)
    if x.high > best.value:
        m.choices.append((len(m.trail), (_narrow, again, search, x, best.value + 1, SUP), 0))
    rest = (_optimise, then, search, variables, again[4][1:])
    return (_narrow, rest, search, x, best.value, best.value)
