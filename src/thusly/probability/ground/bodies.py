"""A rule's body, rewritten to give with each solution the literals that the solution rests on.

Those are a literal, or `&(…)` of such terms. Goals that start with `$` are the recorder's.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Any

from thusly.core import limits
from thusly.core.source import Span
from thusly.core.terms import (
    Boxed,
    Key,
    Pattern,
    Var,
    Variable,
    args_of,
    deref,
    indicator,
    key_of,
    make_list,
    variables,
)
from thusly.probability.ground.call_graph import SELECTIONS, CallGraph, applied, callees
from thusly.probability.ground.program import TRUE
from thusly.prolog.protocol import in_library
from thusly.syntax.analysis.meta_predicates import DATABASE, GOAL_ARGUMENTS, NEGATIONS
from thusly.syntax.conditions import AGGREGATES

Rewritten = tuple[Pattern, list[Pattern]]
"""A goal, and the literals that it binds."""


@dataclass(frozen=True, slots=True, eq=False)
class GroundingSite:
    """A place in a rule, for the recorder to key on and to blame."""

    span: Span | None
    feature: str = ""
    settled: bool = False
    """Whether all solutions of the goal there are known once it has been run."""


def site(span: Span | None, feature: str = "", settled: bool = False) -> Pattern:
    return Boxed((GroundingSite, GroundingSite(span, feature, settled)))


def conjunction(goals: Sequence[Pattern]) -> Pattern:
    joined = goals[-1] if goals else "true"
    for goal in goals[-2::-1]:
        joined = (",", goal, joined)
    return joined


def conjuncts(body: Pattern) -> list[Pattern]:
    found, stack = [], [body]
    while stack:
        goal = deref(stack.pop())
        if type(goal) is tuple and key_of(goal) == (",", 2):
            stack += goal[:0:-1]
        elif goal != "true":
            found.append(goal)
    return found


def support(literals: Sequence[Pattern]) -> Pattern:
    return ("&", *literals) if len(literals) > 1 else literals[0] if literals else TRUE


def occurrences(term: Pattern) -> Counter[Any]:
    counts: Counter[Any] = Counter()
    stack = [term]
    while stack:
        term = deref(stack.pop())
        if type(term) is tuple:
            stack += term[1:]
        elif type(term) in (Var, Variable):
            counts[term] += 1
    return counts


@dataclass(slots=True)
class Body:
    """The rewriting of one body. `entries` names the predicate that stands for each followed one.

    `whole` is the rule around the body. It and `key` are None for a goal that comes at run time.
    """

    reach: CallGraph
    entries: dict[Key, str]
    fresh: Callable[[], Pattern]
    span: Span | None
    whole: Pattern | None = None
    key: Key | None = None
    _depth: int = 0
    _followed: Set[Key] = frozenset()

    def rewrite(self, body: Pattern) -> Rewritten:
        if type(body) is tuple and key_of(body) in self.entries:
            return self._followed_call(body)
        # A cut relies on the order of solutions, which a table does not keep.
        cuts = ("!", 0) in callees(body, self.reach.own)
        self._followed = self.reach.uncertain if cuts else self.reach.followed
        return self._sequence(body, [])

    def _sequence(self, body: Pattern, before: list[Pattern]) -> Rewritten:
        self._depth += 1
        if self._depth > limits.CONDITION_NESTING.value:
            raise limits.CONDITION_NESTING.refusal("this rule", self.span)
        goals, literals = [], list(before)
        for part in self._with_aggregates(conjuncts(body)):
            goal, more = self._goal(part, literals)
            goals.append(goal)
            literals += more
        self._depth -= 1
        return conjunction(goals), literals[len(before) :]

    def _with_aggregates(self, goals: list[Pattern]) -> list[Pattern]:
        """A definition's aggregate comes as a `findall` and a fold. Over chances it is one goal."""
        joined: list[Pattern] = []
        for goal in goals:
            if (
                key_of(goal) == ("$aggregate", 3)
                and callees(joined[-1], self.reach.own) & self.reach.chancy
            ):
                _, row, inner, _ = joined.pop()
                goal = (
                    "aggregate_all",
                    "count" if goal[1] == "count" else (goal[1], row[1]),
                    inner,
                    goal[3],
                )
            joined.append(goal)
        return joined

    def _goal(self, goal: Pattern, before: list[Pattern]) -> Rewritten:
        if type(goal) in (Var, Variable):
            return self._call(("call", goal))
        if type(goal) not in (str, tuple):
            return goal, []
        key = key_of(goal)
        if key == ("!", 0) or key in DATABASE:
            return self._effect(goal, before), []
        called = callees(goal, self.reach.own)
        if called.isdisjoint(self._followed) and not (before and called & {("!", 0), *DATABASE}):
            return goal, []
        if key in self.entries:
            return self._followed_call(goal)
        if key in self.reach.own:
            return goal, []
        if key in SELECTIONS:
            return self._selection(goal)
        if key[0] == "call":
            return self._call(goal)
        if key == ("is_list", 1):
            return ("$is_list", goal[1]), []
        if key in NEGATIONS:
            return self._negation(goal[1])
        if key == ("forall", 2):
            return self._negation((",", goal[1], ("\\+", goal[2])))
        if key in (("once", 1), ("ignore", 1)):
            return self._conditional(goal[1], "true", "fail" if key[0] == "once" else "true", [])
        if key in ((";", 2), ("|", 2), ("->", 2)):
            return self._alternatives(goal, before)
        if key not in GOAL_ARGUMENTS or called.isdisjoint(self.reach.chancy):
            return goal, []
        if key == ("aggregate_all", 3) and key_of(deref(goal[1]))[0] in AGGREGATES:
            return self._aggregate(*map(deref, goal[1:]))
        return ("$refuse", site(self.span, f"`{indicator(key)}` over a chance")), []

    def _followed_call(self, goal: Pattern) -> Rewritten:
        literal = self.fresh()
        arguments = args_of(goal)
        return (self.entries[key_of(goal)], *arguments, literal), [literal]

    def _effect(self, goal: Pattern, before: list[Pattern]) -> Pattern:
        """A cut or a change of the database, which cannot happen in some worlds only."""
        name = "a cut" if goal == "!" else f"`{indicator(key_of(goal))}`"
        if goal != "!":
            changed = deref(goal[1])
            changed = deref(changed[1]) if key_of(changed) == (":-", 2) else changed
            if key_of(changed) in self.entries:
                return ("$refuse", site(self.span, f"{name} of `{indicator(key_of(changed))}`"))
        if not before:
            return goal
        return (",", ("$certain", site(self.span, f"{name} after a chance"), support(before)), goal)

    def _call(self, goal: Pattern) -> Rewritten:
        known = applied(goal)
        if known is not None:
            inner, literals = self._sequence(known, [])
            return ("call", inner), literals
        rewritten, literal = self.fresh(), self.fresh()
        return (
            ",",
            ("$rewrite", site(self.span), goal, rewritten, literal),
            ("call", rewritten),
        ), [literal]

    def _selection(self, goal: Pattern) -> Rewritten:
        literal, rest = self.fresh(), deref(goal[-1])
        # Building the rest for each of n values would take n² steps, and is seldom wanted.
        unused = self.whole is not None and type(rest) is Variable
        wanted = "false" if unused and occurrences(self.whole)[rest] == 1 else "true"
        return ("$select", site(self.span), goal[:-2], wanted, goal[-2], rest, literal), [literal]

    def _search(
        self, goal: Pattern, answer: Pattern, after: Callable[[Pattern, Pattern], Pattern]
    ) -> Pattern:
        """Record every solution of the goal as `answer`, then go on with `after(site, call)`."""
        settled = self.key is not None and not self.reach.may_lead_back(goal, self.key)
        place, call = site(self.span, settled=settled), self.fresh()
        inner, literals = self._sequence(goal, [])
        record = ("$derive", place, call, answer, support(literals), self.fresh())
        search = conjunction([inner, record, "fail"])
        if ("!", 0) in callees(goal, self.reach.own):
            search = ("call", search)
        enter = ("$enter", ("?", place, goal), call)
        return (",", enter, (";", search, after(place, call)))

    def _negation(self, goal: Pattern) -> Rewritten:
        literal = self.fresh()
        rewritten = self._search(
            goal, "true", lambda at, call: ("$test", at, call, "false", literal)
        )
        return rewritten, [literal]

    def _aggregate(self, specification: Pattern, goal: Pattern, result: Pattern) -> Rewritten:
        literal = self.fresh()
        function, arity = key_of(specification)
        row = ("row", specification[1] if arity else 1, *variables(goal))
        rewritten = self._search(
            goal, row, lambda at, call: ("$outcome", at, call, function, result, literal)
        )
        return rewritten, [literal]

    def _alternatives(self, goal: Pattern, before: list[Pattern]) -> Rewritten:
        branches = []
        while key_of(goal) in ((";", 2), ("|", 2)) and key_of(deref(goal[1]))[0] not in (
            "->",
            "*->",
        ):
            branches.append(goal[1])
            goal = deref(goal[2])
        if not branches:
            test, otherwise = (goal, "fail") if goal[0] == "->" else (deref(goal[1]), goal[2])
            if test[0] == "*->":
                if callees(test[1], self.reach.own).isdisjoint(self.reach.uncertain):
                    return self._either(
                        [test[2], otherwise], before, lambda a, b: (";", ("*->", test[1], a), b)
                    )
                return ("$refuse", site(self.span, "`*->` on a chance")), []
            return self._conditional(test[1], test[2], otherwise, before)
        return self._either([*branches, goal], before, _disjunction)

    def _either(
        self, branches: Sequence[Pattern], before: list[Pattern], join: Callable[..., Pattern]
    ) -> Rewritten:
        literal = self.fresh()
        rewritten = [self._sequence(branch, before) for branch in branches]
        ends = [(",", goal, ("=", literal, support(literals))) for goal, literals in rewritten]
        return join(*ends), [literal]

    def _conditional(
        self, test: Pattern, then: Pattern, otherwise: Pattern, before: list[Pattern]
    ) -> Rewritten:
        if callees(test, self.reach.own).isdisjoint(self.reach.uncertain):
            return self._either([then, otherwise], before, lambda a, b: (";", ("->", test, a), b))
        outcome, literal = self.fresh(), self.fresh()
        decide = self._search(test, "true", lambda at, call: ("$test", at, call, outcome, literal))
        # A test that binds a variable commits to its first solution, which differs between worlds.
        # It is left to plain resolution, and is refused if it then comes to a chance.
        inside = occurrences(test)
        everywhere = None if self.whole is None else occurrences(self.whole)
        shared = [v for v in inside if everywhere is None or everywhere[v] > inside[v]]
        plainly: Pattern = (";", ("->", test, ("=", outcome, "true")), ("=", outcome, "false"))
        plainly = (",", plainly, ("=", literal, TRUE))
        decide = (";", ("->", in_library(("ground", make_list(shared))), decide), plainly)
        rest, literals = self._either(
            [then, otherwise],
            [*before, literal],
            lambda a, b: (";", ("->", ("==", outcome, "true"), a), b),
        )
        return (",", decide, rest), [literal, *literals]


def _disjunction(*branches: Pattern) -> Pattern:
    joined = branches[-1]
    for branch in branches[-2::-1]:
        joined = (";", branch, joined)
    return joined
