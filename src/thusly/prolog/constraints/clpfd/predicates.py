"""The predicates of `library(clpfd)` that state constraints, and those that look at domains."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, Any, TypeVar

from thusly.core.cells import freeze
from thusly.core.terms import CONS, NIL, Term, Var, args_of, deref, key_of, make_list, variables
from thusly.core.thrown import domain_error, type_error
from thusly.prolog.builtins.arguments import bound, integer_of, is_compound, items_of, pairs_of
from thusly.prolog.constraints.clpfd import domains, linear
from thusly.prolog.constraints.clpfd.distinct import AllDifferent, Matching, NoSubtour
from thusly.prolog.constraints.clpfd.domains import INTEGERS, SUP, Domain
from thusly.prolog.constraints.clpfd.expressions import (
    COMPARISONS,
    Flattener,
    Sum,
    known_value,
    post_comparison,
)
from thusly.prolog.constraints.clpfd.propagation import (
    FINITE_DOMAIN,
    POSTERS,
    FdVar,
    Inconsistent,
    Propagation,
    impose,
)
from thusly.prolog.constraints.clpfd.reification import CONNECTIVES, post_formula
from thusly.prolog.constraints.clpfd.relations import (
    CountPropagator,
    ElementPropagator,
    Label,
    Lexicographic,
    TuplesPropagator,
    post_order,
)
from thusly.prolog.constraints.clpfd.scheduling import Cumulative, ScheduledTask
from thusly.prolog.protocol import Builtin, Registry

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()

_Poster = TypeVar("_Poster", bound=Callable[..., None])
_TESTS = {
    "#=": operator.eq,
    "#\\=": operator.ne,
    "#<": operator.lt,
    "#>": operator.gt,
    "#=<": operator.le,
    "#>=": operator.ge,
}


def _constraint(name: str, *arities: int) -> Callable[[_Poster], _Poster]:
    """Register a function of a `Propagation` and the goal's arguments."""

    def register(poster: _Poster) -> _Poster:
        for arity in arities:
            POSTERS[name, arity] = poster
            table[name, arity] = Builtin("deterministic", lambda m, *args: impose(m, poster, *args))
        return poster

    return register


def _register_comparison(name: str) -> None:
    poster = POSTERS[name, 2] = partial(post_comparison, name=name)
    test, is_equation = _TESTS[name], name == "#="

    @table.deterministic(name)
    def compare(m: Machine, left: Term, right: Term) -> bool:
        one = left if type(left) is int else None if type(left) is Var else known_value(left)
        other = right if type(right) is int else None if type(right) is Var else known_value(right)
        if one is not None and other is not None:
            return bool(test(one, other))
        if is_equation and other is not None and type(left) is Var:
            return m.unify(left, other)
        if is_equation and one is not None and type(right) is Var:
            return m.unify(right, one)
        return impose(m, poster, left, right)


def _register_connective(name: str, arity: int) -> None:
    _constraint(name, arity)(lambda p, *args: post_formula(p, (name, *args)))


for _name in COMPARISONS:
    _register_comparison(_name)
for _name in CONNECTIVES:
    _register_connective(_name, 2)
_register_connective("#\\", 1)
_constraint("zcompare", 3)(post_order)


def _variables(p: Propagation, terms: Term) -> list[FdVar]:
    return [*map(p.variable, items_of(terms))]


def _shown_as(p: Propagation, *goal: Any) -> None:
    """Show this goal in answers, and not the propagators that are added from now on."""
    p.add(Label(goal, [*map(p.variable, variables(goal))]))
    p.shows = False


@_constraint("in_set", 2)
@_constraint("in", 2)
def in_domain(p: Propagation, term: Term, domain: Term) -> None:
    if is_compound(deref(term), CONS, 2):
        raise type_error("integer", term, "For a list of variables, write `ins`.")
    p.restrict(p.variable(term), domains.domain_of(domain))


@_constraint("ins", 2)
def ins(p: Propagation, terms: Term, domain: Term) -> None:
    values = domains.domain_of(domain)
    for x in _variables(p, terms):
        p.restrict(x, values)


@_constraint("all_different", 1)
def all_different(p: Propagation, terms: Term) -> None:
    p.add(AllDifferent(_variables(p, terms)))


@_constraint("all_distinct", 1)
def all_distinct(p: Propagation, terms: Term) -> None:
    p.add(AllDifferent(xs := _variables(p, terms), "all_distinct"))
    p.add(Matching(xs))


def _comparison_of(term: Term, kind: str, allowed: Sequence[str] = (*COMPARISONS,)) -> str:
    if type(name := bound(term)) is not str or name not in allowed:
        raise domain_error(kind, name, f"Use one of {' '.join(allowed)}")
    return name


@_constraint("sum", 3)
def sum_of(p: Propagation, terms: Term, comparison: Term, other: Term) -> None:
    scalar_product(p, make_list([1] * len(items_of(terms))), terms, comparison, other)


@_constraint("scalar_product", 4)
def scalar_product(p: Propagation, factors: Term, terms: Term, comparison: Term, to: Term) -> None:
    name = _comparison_of(comparison, "scalar_product_relation")
    coefficients, xs = [*map(integer_of, items_of(factors))], _variables(p, terms)
    if len(coefficients) != len(xs):
        raise Inconsistent
    total, flattener = Sum({}), Flattener(p)
    for a, x in zip(coefficients, xs, strict=True):
        total.add(Sum.of(x), a)
    linear.post(p, *flattener.compared(name, total, flattener.sum(to)))


@_constraint("chain", 2)
def chain(p: Propagation, terms: Term, comparison: Term) -> None:
    name = _comparison_of(comparison, "chain_relation", ("#=", "#<", "#=<", "#>", "#>="))
    for x, y in pairwise(_variables(p, terms)):
        post_comparison(p, x.term, y.term, name)


@_constraint("element", 3)
def element(p: Propagation, index: Term, items: Term, value: Term) -> None:
    xs = _variables(p, items)
    p.between(at := p.variable(index), 1, len(xs))
    p.add(ElementPropagator((at, p.variable(value), *xs)))


@_constraint("tuples_in", 2)
def tuples_in(p: Propagation, tuples: Term, relation: Term) -> None:
    rows = [tuple(map(integer_of, items_of(row))) for row in items_of(relation)]
    for each in items_of(tuples):
        xs = _variables(p, each)
        p.add(TuplesPropagator(xs, [row for row in rows if len(row) == len(xs)]))


@_constraint("global_cardinality", 2, 3)
def global_cardinality(p: Propagation, terms: Term, pairs: Term, options: Term = NIL) -> None:
    xs = _variables(p, terms)
    counts = {integer_of(key): p.variable(count) for _, key, count in pairs_of(pairs)}
    if len(counts) < len(items_of(pairs)):
        raise domain_error("gcc_unique_key_pairs", pairs)
    for option in map(bound, items_of(options)):
        if key_of(option) == ("cost", 2):
            _post_cost(p, xs, [*counts], *args_of(option))
        elif key_of(option) != ("consistency", 1):
            raise domain_error("global_cardinality_option", option)
    _shown_as(p, "global_cardinality", terms, pairs)
    keys = domains.of_values(counts)
    for x in xs:
        p.restrict(x, keys)
    for key, count in counts.items():
        p.add(CountPropagator(count, xs, key))
    sum_of(p, make_list([count.term for count in counts.values()]), "#=", len(xs))


def _post_cost(p: Propagation, xs: list[FdVar], keys: list[int], cost: Term, matrix: Term) -> None:
    """The matrix has a row for each variable, and a column for each key."""
    rows = [[*map(integer_of, items_of(row))] for row in items_of(matrix)]
    if len(rows) != len(xs) or any(len(row) != len(keys) for row in rows):
        raise domain_error("cost_matrix", matrix, "It has a row a variable, and a column a key.")
    costs = [p.fresh() for _ in xs]
    for x, own, row in zip(xs, costs, rows, strict=True):
        p.add(TuplesPropagator((x, own), [*zip(keys, row, strict=True)]))
    sum_of(p, make_list([each.term for each in costs]), "#=", cost)


@_constraint("circuit", 1)
def circuit(p: Propagation, terms: Term) -> None:
    xs = _variables(p, terms)
    _shown_as(p, "circuit", terms)
    for node, x in enumerate(xs, 1):
        p.between(x, 1, len(xs))
        if len(xs) > 1:
            p.remove(x, node)
    all_distinct(p, terms)
    p.add(NoSubtour(xs))


@_constraint("lex_chain", 1)
def lex_chain(p: Propagation, lists: Term) -> None:
    rows = [_variables(p, each) for each in items_of(lists)]
    _shown_as(p, "lex_chain", lists)
    for one, other in pairwise(rows):
        if len(one) != len(other):
            raise Inconsistent
        p.add(Lexicographic((*one, *other)))


def _post_apart(p: Propagation, boxes: Sequence[Sequence[tuple[Term, Term]]]) -> None:
    """A box is a start and a length in each dimension. Any two are apart in some dimension."""
    for one, other in combinations(boxes, 2):
        ways: list[Term] = [
            ("#=<", ("+", *first), second[0])
            for pair in zip(one, other, strict=True)
            for first, second in (pair, pair[::-1])
        ]
        post_formula(p, reduce(lambda a, b: ("#\\/", a, b), ways))
        p.m.budget.spend()


@_constraint("serialized", 2)
def serialized(p: Propagation, starts: Term, durations: Term) -> None:
    xs, lengths = _variables(p, starts), _variables(p, durations)
    if len(xs) != len(lengths):
        raise Inconsistent
    _shown_as(p, "serialized", starts, durations)
    _post_apart(p, [[(x.term, length.term)] for x, length in zip(xs, lengths, strict=True)])


@_constraint("disjoint2", 1)
def disjoint2(p: Propagation, rectangles: Term) -> None:
    boxes = []
    for each in map(bound, items_of(rectangles)):
        if len(args_of(each)) != 4:
            raise domain_error("rectangle", each, "A rectangle is like r(X, Width, Y, Height).")
        x, width, y, height = [p.variable(part).term for part in args_of(each)]
        boxes.append([(x, width), (y, height)])
    _shown_as(p, "disjoint2", rectangles)
    _post_apart(p, boxes)


@_constraint("cumulative", 1, 2)
def cumulative(p: Propagation, terms: Term, options: Term = NIL) -> None:
    limit = p.variable(1)
    for option in map(bound, items_of(options)):
        if key_of(option) != ("limit", 1):
            raise domain_error("cumulative_option", option, "The one option is limit(Amount).")
        limit = p.variable(args_of(option)[0])
    tasks, written = [], []
    for each in map(bound, items_of(terms)):
        if key_of(each) != ("task", 5):
            raise type_error("task", each, "A task is task(Start, Duration, End, Use, Name).")
        tasks.append(ScheduledTask(*map(p.variable, args_of(each)[:4])))
        written.append(each)
    goal = ("cumulative", make_list(written), options)
    p.add(Label(goal, [*(x for task in tasks for x in task), limit]))
    p.shows = False
    for start, duration, end, use in tasks:
        p.between(duration, 1, SUP)
        p.between(use, 0, SUP)
        post_comparison(p, ("+", start.term, duration.term), end.term, "#=")
    p.add(Cumulative(tasks, limit))


@_constraint("automaton", 3)
def automaton(p: Propagation, terms: Term, nodes: Term, arcs: Term) -> None:
    """A variable for the state after each item, and a table of the arcs between them."""
    numbers: dict[Any, int] = {}

    def number(node: Term) -> int:
        return numbers.setdefault(freeze(bound(node)), len(numbers))

    ends: dict[str, list[int]] = {"source": [], "sink": []}
    for node in map(bound, items_of(nodes)):
        if key_of(node) not in (("source", 1), ("sink", 1)):
            raise domain_error("automaton_node", node, "A node is source(Name) or sink(Name).")
        ends[key_of(node)[0]].append(number(args_of(node)[0]))
    rows = []
    for arc in map(bound, items_of(arcs)):
        if key_of(arc) != ("arc", 3):
            raise domain_error("automaton_arc", arc, "An arc is arc(From, Integer, To).")
        before, item, after = args_of(arc)
        rows.append((number(before), integer_of(item), number(after)))
    xs = _variables(p, terms)
    _shown_as(p, "automaton", terms, nodes, arcs)
    states = [p.fresh() for _ in range(len(xs) + 1)]
    p.restrict(states[0], domains.of_values(ends["source"]))
    p.restrict(states[-1], domains.of_values(ends["sink"]))
    for x, (earlier, later) in zip(xs, pairwise(states), strict=True):
        p.add(TuplesPropagator((earlier, x, later), rows))


@table.deterministic("transpose")
def transpose(m: Machine, rows: Term, columns: Term) -> bool:
    lists = [*map(items_of, items_of(rows))]
    if len({*map(len, lists)}) > 1:
        return False
    return m.unify(columns, make_list([*map(make_list, zip(*lists, strict=True))]))


def _attribute(m: Machine, term: Term) -> FdVar | None:
    store = m.search.attributes
    return store.get(term, FINITE_DOMAIN) if store and type(term) is Var else None


def _domain(m: Machine, term: Term) -> Domain:
    if type(term) is not Var:
        return (value := integer_of(term), value + 1)
    return x.domain if (x := _attribute(m, term)) else INTEGERS


@table.deterministic("fd_var")
def fd_var(m: Machine, term: Term) -> bool:
    return _attribute(m, term) is not None


@table.deterministic("fd_dom", "fd_set")
def fd_dom(m: Machine, term: Term, domain: Term) -> bool:
    return m.unify(domain, domains.domain_term(_domain(m, term)))


@table.deterministic("fd_inf")
def fd_inf(m: Machine, term: Term, low: Term) -> bool:
    return m.unify(low, domains.bound_term(_domain(m, term)[0]))


@table.deterministic("fd_sup")
def fd_sup(m: Machine, term: Term, high: Term) -> bool:
    return m.unify(high, domains.bound_term(_domain(m, term)[-1] - 1))


@table.deterministic("fd_size")
def fd_size(m: Machine, term: Term, size: Term) -> bool:
    return m.unify(size, domains.bound_term(domains.size(_domain(m, term))))


@table.deterministic("fd_degree")
def fd_degree(m: Machine, term: Term, degree: Term) -> bool:
    return m.unify(degree, len(x.propagators()) if (x := _attribute(m, term)) else 0)
