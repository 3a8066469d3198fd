"""The all-solutions predicates (`bagof`, `setof`, `aggregate_all`, `distinct`), and `phrase`."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from thusly.compiler.aggregates import average
from thusly.core.arithmetic import COMPARISONS, FUNCTIONS, number_term
from thusly.core.cells import freeze, thaw
from thusly.core.durations import UNITS
from thusly.core.ordering import compare
from thusly.core.terms import (
    CONS,
    NIL,
    Boxed,
    Compound,
    Term,
    Var,
    args_of,
    deref,
    key_of,
    make_list,
    make_term,
    refuse_cycles,
    variables,
)
from thusly.core.thrown import PrologError, domain_error, type_error
from thusly.prolog.builtins.arguments import (
    bound,
    conjunction,
    goal_of,
    is_compound,
    items_of,
    pairs_of,
    require_partial_list,
    value_of,
)
from thusly.prolog.builtins.lists import ordered
from thusly.prolog.constraints.attributes import Constrained
from thusly.prolog.copying import copy_term, variant_key
from thusly.prolog.protocol import Context, Registry, in_library
from thusly.syntax.dcg import translate_body, translate_rule

table = Registry()


def _bags(template: Term, goal: Term, bag: Term) -> Term:
    """The goal that gives a bag for each binding of the free variables."""
    quantified = [template]
    if is_compound(goal, "^", 2):
        refuse_cycles(goal)
    while is_compound(goal, "^", 2):
        quantified.append(goal[1])
        goal = deref(goal[2])
    local = set(variables(("v", *quantified)))
    free = [each for each in variables(goal_of(goal)) if each not in local]
    found, groups = Var(), Var()
    if not free:
        return conjunction(
            ("findall", template, goal, found), ("\\==", found, NIL), ("=", bag, found)
        )
    witness = ("v", *free)
    return conjunction(
        ("findall", ("-", witness, template), goal, found),
        ("$group_by_witness", found, groups),
        in_library(("member", ("-", witness, bag), groups)),
    )


@table.rewriting("bagof")
def bagof(m: Context, template: Term, goal: Term, bag: Term) -> Term:
    require_partial_list(bag)
    return _bags(template, goal, bag)


@table.rewriting("setof")
def setof(m: Context, template: Term, goal: Term, result: Term) -> Term:
    require_partial_list(result)
    bag = Var()
    return conjunction(_bags(template, goal, bag), in_library(("sort", bag, result)))


@table.deterministic("$group_by_witness")
def group_by_witness(m: Context, pairs: Term, result: Term) -> bool:
    groups: dict[Hashable, list[Compound]] = {}
    for pair in pairs_of(pairs):
        groups.setdefault(variant_key(pair[1]), []).append(pair)
    for first, *others in groups.values():
        if variables(first[1]):
            for other in others:
                m.unify(first[1], other[1])
    bags = [("-", group[0][1], make_list([pair[2] for pair in group])) for group in groups.values()]
    return m.unify(result, make_list(ordered(bags, [bag[1] for bag in bags])))


_DATA = {("date", 3), *((unit, 1) for unit in UNITS)}


class _Accumulator:
    """What `aggregate_all` has seen so far. It is not a term, so it outlives backtracking."""

    def __init__(self, spec: Term) -> None:
        self.args = args_of(spec)
        self.name = key_of(spec)[0]
        self.total: Any = 0
        self.items: list[Term] = []
        self.bag: list[Term | Constrained] = []

    def add(self, m: Context) -> None:
        if self.name == "count":
            self.total += 1
        elif self.name == "sum":
            self.total = FUNCTIONS["+", 2](self.total, value_of(m, self.args[0]))
        elif self.name == "avg":
            self.items.append(number_term(value_of(m, self.args[0])))
        elif self.name in ("bag", "set"):
            self.bag.append(m.copy_out(self.args[0]))
        else:
            self._keep_extreme(m)

    def _keep_extreme(self, m: Context) -> None:
        test, sign = (">", 1) if self.name == "max" else ("<", -1)
        term = bound(self.args[0])
        try:
            # Prolog programs keep dates as terms, and expect the term back.
            if key_of(term) in _DATA and key_of(term)[0] not in m.functions:
                raise type_error("number", term)
            value = value_of(m, term)
            wins = not self.items or COMPARISONS[test](value, self.total)
            term = number_term(value)
        except PrologError as error:
            if key_of(args_of(error.term)[0])[0] != "type_error":
                raise
            # What is not a number goes by the standard order.
            value, wins = None, not self.items or compare(term, self.items[0]) == sign
        if wins:
            self.total, self.items = value, [copy_term(part) for part in (term, *self.args[1:])]

    def result(self, m: Context) -> Term | None:
        """The aggregate, or None where it has no value."""
        if self.name in ("count", "sum"):
            return number_term(self.total)
        bag = m.copy_in(self.bag)
        if self.name == "avg":
            mean = average([*map(freeze, self.items)])
            return None if mean is None else thaw(mean)
        if self.name == "bag":
            return make_list(bag)
        if self.name == "set":
            return make_list(ordered(bag, bag, unique=True))
        if len(self.items) == 2:
            return (self.name, *self.items)
        return self.items[0] if self.items else None


_AGGREGATES = {("count", 0), ("max", 2), ("min", 2)} | {
    (name, 1) for name in ("count", "sum", "avg", "max", "min", "bag", "set")
}


def _is_aggregate(spec: Term) -> bool:
    return type(spec) in (str, tuple) and key_of(spec) in _AGGREGATES


@table.rewriting("aggregate_all")
def aggregate_all(m: Context, spec: Term, goal: Term, result: Term) -> Term:
    is_several = type(bound(spec)) is tuple and not _is_aggregate(spec)
    specs = list(map(bound, args_of(spec))) if is_several else [spec]
    if not all(map(_is_aggregate, specs)):
        raise domain_error(
            "aggregate", spec, "Use count, sum(X), avg(X), max(X), min(X), bag(X) or set(X)."
        )
    state = Boxed((tuple, tuple(map(_Accumulator, specs))))
    values = [Var() for _ in specs] if is_several else [result]
    finish: Term = ("$aggregated", state, make_list(values))
    if is_several:
        finish = (",", finish, ("=", result, (key_of(spec)[0], *values)))
    return (";", conjunction(("call", goal), ("$aggregate", state), "fail"), finish)


def _aggregates(state: Term) -> tuple[_Accumulator, ...]:
    if type(state) is not Boxed or state[0] is not tuple:
        raise type_error("aggregate", state)
    return tuple(state[1])


@table.deterministic("$aggregate")
def aggregate_one(m: Context, state: Term) -> bool:
    for aggregate in _aggregates(state):
        aggregate.add(m)
    return True


@table.deterministic("$aggregated")
def aggregated(m: Context, state: Term, values: Term) -> bool:
    aggregates = _aggregates(state)
    results = [result for each in aggregates if (result := each.result(m)) is not None]
    return len(results) == len(aggregates) and m.unify(values, make_list(results))


class _Seen(set[Hashable]):
    """The solutions that `distinct` or `call_nth` has met, hashed by identity so as to be boxed."""

    __hash__ = object.__hash__  # type: ignore[assignment]


@table.rewriting("distinct", arities=(1, 2))
def distinct(m: Context, witness: Term, goal: Term | None = None) -> Term:
    check = ("$unseen", Boxed((_Seen, _Seen())), witness, Var())
    return (",", ("call", witness if goal is None else goal), check)


@table.rewriting("call_nth")
def call_nth(m: Context, goal: Term, number: Term) -> Term:
    counted = (",", ("call", goal), ("$unseen", Boxed((_Seen, _Seen())), NIL, number))
    return counted if type(number) is Var else ("once", counted)


@table.deterministic("$unseen")
def unseen(m: Context, state: Term, witness: Term, number: Term) -> bool:
    if type(state) is not Boxed or state[0] is not _Seen:
        raise type_error("solutions", state)
    seen = state[1]
    before = len(seen)
    seen.add(before if witness == NIL else variant_key(witness))
    return len(seen) > before and m.unify(number, len(seen))


@table.rewriting("apply")
def apply(m: Context, goal: Term, extra: Term) -> Term:
    if is_compound(goal, ":", 2):
        return (":", goal[1], apply(m, deref(goal[2]), extra))
    return make_term(key_of(goal_of(goal))[0], [*args_of(goal), *items_of(extra)])


@table.rewriting("phrase", arities=(2, 3))
def phrase(m: Context, body: Term, tokens: Term, rest: Term = NIL) -> Term:
    for each in (tokens, rest):
        if type(each) is not Var and each != NIL and not is_compound(each, CONS, 2):
            hint = "Text in double quotes is an atom; for its codes, use back quotes: `abc`."
            raise type_error("list", each, hint if type(each) is str else None)
    if type(body) is tuple and body[0].isidentifier():
        return (*body, tokens, rest)
    refuse_cycles(goal_of(body))
    return translate_body(body, tokens, rest, Var)


@table.rewriting("expand_term")
def expand_term(m: Context, term: Term, clause: Term) -> Term:
    plain = in_library(("$expand_grammar", term, clause))
    if type(term) is Var or not m.knows(("term_expansion", 2)):
        return plain
    hook = (":", "user", ("term_expansion", term, expanded := Var()))
    return (";", ("->", hook, in_library(("$expand_grammar", expanded, clause))), plain)


@table.deterministic("$expand_grammar")
def expand_grammar(m: Context, term: Term, clause: Term) -> bool:
    return m.unify(clause, translate_rule(term, Var) if is_compound(term, "-->", 2) else term)


@table.deterministic("dcg_translate_rule")
def dcg_translate_rule(m: Context, rule: Term, clause: Term) -> bool:
    return is_compound(rule, "-->", 2) and expand_grammar(m, rule, clause)
