"""The rewriting of a rule's body, so that each solution comes with its support.

Goals that start with `$` are the built-ins of `builtins.py`, which record the ground program.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

from thusly.core import limits
from thusly.core.source import Span
from thusly.core.terms import (
    Compound,
    Key,
    Var,
    Variable,
    args_of,
    deref,
    fold,
    indicator,
    key_of,
    make_list,
    variables,
)
from thusly.probability.ground.aggregates import FOLDS
from thusly.probability.ground.call_graph import ANY_GOAL, SELECTIONS, CallGraph, applied, callees
from thusly.probability.ground.higher_order import PRIVATE, is_higher_order
from thusly.probability.ground.program import TRUE
from thusly.probability.ground.supports import (
    STEP,
    Goal,
    conjunction,
    conjuncts,
    occurrences,
    site,
    support,
)
from thusly.prolog.protocol import in_library
from thusly.syntax.analysis.meta_predicates import (
    ALL_SOLUTIONS,
    DATABASE,
    GOAL_ARGUMENTS,
    NEGATIONS,
    SEQUENCES,
)

Rewritten = tuple[Goal, list[Goal]]
"""A goal, and the literals that it binds."""
_LIST_FOLDS = {
    "length": "count",
    "sum_list": "sum",
    "sumlist": "sum",
    "max_list": "max",
    "min_list": "min",
}


class NeedsDerivations(Exception):
    """A `findall` was met in a program that was rewritten without the copies that it calls."""


@dataclass(frozen=True, slots=True)
class Scheme:
    """What all bodies of a program are rewritten by.

    `entries` names the predicate that stands for each followed one. `derivations` does so under
    `findall`, where an answer comes once for each way to derive it.
    """

    reach: CallGraph
    entries: dict[Key, str]
    derivations: dict[Key, str] | None
    explaining: bool
    has_in: bool
    """Whether `in/2` is the built-in condition."""


@dataclass(slots=True)
class BodyRewriting:
    """The rewriting of one body.

    `whole` is the rule around the body. It and `key` are None for a goal that comes at run time.
    """

    scheme: Scheme
    fresh: Callable[[], Goal]
    span: Span | None
    whole: Goal | None = None
    key: Key | None = None
    by_derivation: bool = False
    _depth: int = 0
    _followed: Set[Key] = frozenset()

    @property
    def reach(self) -> CallGraph:
        return self.scheme.reach

    @property
    def entries(self) -> dict[Key, str]:
        if not self.by_derivation:
            return self.scheme.entries
        if self.scheme.derivations is None:
            raise NeedsDerivations
        return self.scheme.derivations

    def rewrite(self, body: Goal) -> Rewritten:
        if type(body) is tuple and key_of(body) in self.entries and not self.scheme.explaining:
            return self._followed_call(body)
        # A cut relies on the order of solutions, which a table does not keep.
        cuts = ("!", 0) in callees(body, self.reach.own)
        self._followed = self.reach.uncertain if cuts else self.reach.followed
        return self._sequence(body, [])

    def _sequence(self, body: Goal, before: list[Goal]) -> Rewritten:
        self._depth += 1
        if self._depth > limits.CONDITION_NESTING.value:
            raise limits.CONDITION_NESTING.refusal("this rule", self.span)
        goals, literals = [], list(before)
        for part in self._with_aggregates(conjuncts(body)):
            goal, more = self._goal(part, literals)
            goals.append(goal)
            literals += [(STEP, part, support(more))] if self.scheme.explaining else more
        self._depth -= 1
        return conjunction(goals), literals[len(before) :]

    def _with_aggregates(self, goals: list[Goal]) -> list[Goal]:
        """A `findall` over chances and the fold of its list are one goal, with fewer results."""
        joined: list[Goal] = []
        for goal in goals:
            name, arity = key_of(goal)
            last, given = joined[-1] if joined else "true", args_of(goal)
            is_fold = (name, arity) == ("$aggregate", 3) or (name in _LIST_FOLDS and arity == 2)
            if is_fold and callees(last, self.reach.own) & self.reach.chancy:
                if name == "$aggregate":
                    row, inner, _ = args_of(joined.pop())
                    function = "count" if given[0] == "count" else (given[0], row[1])
                    goal = ("aggregate_all", function, inner, given[2])
                elif self._only_feeds(last, goal):
                    template, inner, _ = args_of(joined.pop())
                    template = 1 if name == "length" else template
                    goal = ("$fold", _LIST_FOLDS[name], template, inner, given[1])
            joined.append(goal)
        return joined

    def _only_feeds(self, collecting: Goal, folding: Goal) -> bool:
        """Whether the first goal is a `findall` whose list only the second reads."""
        found = args_of(folding)[0]
        return (
            key_of(collecting) == ("findall", 3)
            and key_of(folding) not in self.reach.own
            and args_of(collecting)[2] == found
            and type(found) is Variable
            and self.whole is not None
            and not self.scheme.explaining
            and occurrences(self.whole)[found] == 2
        )

    def _goal(self, goal: Goal, before: list[Goal]) -> Rewritten:
        if type(goal) in (Var, Variable):
            return self._call(("call", goal))
        if type(goal) is not str and type(goal) is not tuple:
            return goal, []
        key, given = key_of(goal), args_of(goal)
        if key == ("$fold", 4):
            return self._findall(*given)
        if key[0].startswith(PRIVATE):
            return self._unfolding(goal)
        if key == ("!", 0) or key in DATABASE:
            return self._effect(goal, before), []
        called = callees(goal, self.reach.own)
        is_plain = called.isdisjoint(self._followed) and not any(
            name.startswith(PRIVATE) for name, _ in called
        )
        if is_plain and not (before and called & {("!", 0), *DATABASE}):
            return goal, []
        if key in self.entries:
            return self._followed_call(goal)
        if key in self.reach.own:
            return goal, []
        if type(goal) is not tuple:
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
        if is_higher_order(key) and not called.isdisjoint(self.reach.uncertain):
            return self._unfolding(goal)
        is_collecting = key in ALL_SOLUTIONS or key in SEQUENCES
        if key not in GOAL_ARGUMENTS or called.isdisjoint(self.reach.chancy):
            is_open = is_collecting and ANY_GOAL in called and self.whole is not None
            return self._at_run_time(("call", goal)) if is_open else (goal, [])
        if key == ("findall", 3):
            return self._findall("findall", *given)
        if key == ("aggregate_all", 3) and _is_fold(deref(goal[1])):
            return self._aggregate(*map(deref, given))
        if is_collecting:
            return self._over_solutions(goal)
        return ("$refuse", site(self.span, f"`{indicator(key)}` over a chance")), []

    def _followed_call(self, goal: Goal) -> Rewritten:
        literal = self.fresh()
        arguments = args_of(goal)
        return (self.entries[key_of(goal)], *arguments, literal), [literal]

    def _effect(self, goal: Goal, before: list[Goal]) -> Goal:
        """A cut or a change of the database, which cannot happen in some worlds only."""
        name = "a cut" if goal == "!" else f"`{indicator(key_of(goal))}`"
        if goal != "!":
            changed = deref(args_of(goal)[0])
            changed = deref(args_of(changed)[0]) if key_of(changed) == (":-", 2) else changed
            if key_of(changed) in self.entries:
                return ("$refuse", site(self.span, f"{name} of `{indicator(key_of(changed))}`"))
        if not before:
            return goal
        return (",", ("$certain", site(self.span, f"{name} after a chance"), support(before)), goal)

    def _call(self, goal: Compound) -> Rewritten:
        known = applied(goal)
        if known is not None:
            inner, literals = self._sequence(known, [])
            return ("call", inner), literals
        return self._at_run_time(goal)

    def _at_run_time(self, call: Compound) -> Rewritten:
        rewritten, literal = self.fresh(), self.fresh()
        rewrite = ("$rewrite", site(self.span), int(self.by_derivation), call, rewritten, literal)
        return (",", rewrite, ("call", rewritten)), [literal]

    def _unfolding(self, goal: Goal) -> Rewritten:
        body = self.fresh()
        rest, literals = self._at_run_time(("call", body))
        return (",", ("$unfold", goal, body), rest), literals

    def _selection(self, goal: Compound) -> Rewritten:
        literal, rest = self.fresh(), goal[-1]
        # Building the rest for each of n values would take n² steps, and is seldom wanted.
        is_unused = (
            type(rest) is Variable and self.whole is not None and occurrences(self.whole)[rest] == 1
        )
        wanted = "false" if is_unused else "true"
        return ("$select", site(self.span), goal[:-2], wanted, goal[-2], rest, literal), [literal]

    def _search(self, goal: Goal, answer: Goal, after: Callable[[Goal, Goal], Goal]) -> Goal:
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

    def _negation(self, goal: Goal) -> Rewritten:
        literal = self.fresh()
        rewritten = self._search(
            goal, "true", lambda at, call: ("$test", at, call, "false", literal)
        )
        return rewritten, [literal]

    def _aggregate(self, specification: Goal, goal: Goal, result: Goal) -> Rewritten:
        literal = self.fresh()
        function, arity = key_of(specification)
        goal = self._with_positions(goal) if self.scheme.has_in else goal
        row = ("row", args_of(specification)[0] if arity else 1, *variables(goal))
        rewritten = self._search(
            goal, row, lambda at, call: ("$outcome", at, call, function, result, literal)
        )
        return rewritten, [literal]

    def _with_positions(self, goal: Goal) -> Goal:
        """Rows differ by their variables, so each `in` gets one that tells equal elements apart."""
        positioned: Goal = fold(
            goal,
            lambda part: part[1:] if key_of(part) in ((",", 2), (";", 2)) else None,
            lambda part: (
                ("$member", *part[1:], self.fresh()) if key_of(part) == ("in", 2) else part
            ),
            lambda part, goals: (part[0], *goals),
        )
        return positioned

    def _findall(
        self, function: str, template: Goal, goal: Goal, result: Goal, is_distinct: bool = False
    ) -> Rewritten:
        """Each list that the goal's solutions may make, or with `function` each fold of one."""
        place, bag, literal = site(self.span), self.fresh(), self.fresh()
        inner, literals = replace(self, by_derivation=not is_distinct)._sequence(goal, [])
        search = conjunction(
            [("call", inner), ("$collect", bag, template, support(literals)), "fail"]
        )
        lists = ("$collected", bag, function, result, literal)
        return (",", ("$bag", place, goal, bag), (";", search, lists)), [literal]

    def _over_solutions(self, goal: Compound) -> Rewritten:
        """`bagof`, `limit` and the like, run as usual on each list that `findall` may give."""
        at = 1 + GOAL_ARGUMENTS[key_of(goal)][0]
        inner, hidden = deref(goal[at]), []
        while key_of(inner) == ("^", 2):
            hidden.append(args_of(inner)[0])
            inner = deref(args_of(inner)[1])
        row, rows = ("row", "true", *variables(inner)), self.fresh()
        collect, literals = self._findall("findall", row, inner, rows, goal[0] == "aggregate_all")
        replay: Goal = in_library(("member", row, rows))
        if goal[0] in ("bagof", "setof", "aggregate"):
            replay = ("^", make_list([rows, *hidden]), replay)
        return (",", collect, (*goal[:at], replay, *goal[at + 1 :])), literals

    def _alternatives(self, goal: Any, before: list[Goal]) -> Rewritten:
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
        self, branches: Sequence[Goal], before: list[Goal], join: Callable[..., Goal]
    ) -> Rewritten:
        literal = self.fresh()
        rewritten = [self._sequence(branch, before) for branch in branches]
        ends = [(",", goal, ("=", literal, support(literals))) for goal, literals in rewritten]
        return join(*ends), [literal]

    def _conditional(
        self, test: Goal, then: Goal, otherwise: Goal, before: list[Goal]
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
        plainly: Goal = (";", ("->", test, ("=", outcome, "true")), ("=", outcome, "false"))
        plainly = (",", plainly, ("=", literal, TRUE))
        decide = (";", ("->", in_library(("ground", make_list(shared))), decide), plainly)
        rest, literals = self._either(
            [then, otherwise],
            [*before, literal],
            lambda a, b: (";", ("->", ("==", outcome, "true"), a), b),
        )
        return (",", decide, rest), [literal, *literals]


def _is_fold(specification: Goal) -> bool:
    name, arity = key_of(specification)
    return name in FOLDS and arity <= 1


def _disjunction(*branches: Goal) -> Goal:
    joined = branches[-1]
    for branch in branches[-2::-1]:
        joined = (";", branch, joined)
    return joined
