"""Random constraint problems have the solutions of brute force, in SWI-Prolog's order."""

import operator
import random
import subprocess
from itertools import combinations, pairwise, product

import pytest

from tests.prolog.prolog import answers, start

LOAD = ":- use_module(library(clpfd)).\n"
NAMES = ("A", "B", "C", "D")
COMPARISONS = {
    "#=": operator.eq,
    "#\\=": operator.ne,
    "#<": operator.lt,
    "#>": operator.gt,
    "#=<": operator.le,
    "#>=": operator.ge,
}
CONNECTIVES = {
    "#/\\": operator.and_,
    "#\\/": operator.or_,
    "#\\": operator.ne,
    "#==>": operator.le,
    "#<==": operator.ge,
    "#<==>": operator.eq,
}


def power(base, exponent):
    if exponent < 0 and abs(base) != 1:
        raise ZeroDivisionError
    return base ** abs(exponent)


FUNCTIONS = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({} * {})": operator.mul,
    "({} // {})": lambda x, y: int(x / y),
    "({} div {})": operator.floordiv,
    "({} mod {})": operator.mod,
    "({} rem {})": lambda x, y: x - y * int(x / y),
    "min({}, {})": min,
    "max({}, {})": max,
    "abs({} - {})": lambda x, y: abs(x - y),
}


def is_circuit(successors):
    node, seen = 1, set()
    while 1 <= node <= len(successors) and node not in seen:
        seen.add(node)
        node = successors[node - 1]
    return node == 1 and len(seen) == len(successors)


def apart(start, length, other_start, other_length):
    return start + length <= other_start or other_start + other_length <= start


class Author:
    """Writes each part of a problem as text, and as a function of the variables' values."""

    def __init__(self, seed, powers=0.12):
        self.powers = powers
        self.chance = random.Random(seed)

    def operand(self):
        if self.chance.random() < 0.75:
            name = self.chance.choice(NAMES)
            return name, operator.itemgetter(name)
        number = self.chance.randint(-3, 4)
        return f"({number})", lambda _: number

    def operands(self, count):
        texts, parts = zip(*[self.operand() for _ in range(count)], strict=True)
        return texts, f"[{', '.join(texts)}]", lambda v: [part(v) for part in parts]

    def expression(self, depth):
        if not depth or self.chance.random() < 0.3:
            return self.operand()
        if self.chance.random() < self.powers:
            (a, b), _, both = self.operands(2)
            return f"({a} ^ {b})", lambda v: power(*both(v))
        shape = self.chance.choice([*FUNCTIONS, *[*FUNCTIONS][:3]])
        (a, f), (b, g) = self.expression(depth - 1), self.expression(depth - 1)
        return shape.format(a, b), lambda v: FUNCTIONS[shape](f(v), g(v))

    def comparison(self):
        name = self.chance.choice([*COMPARISONS])
        (a, f), (b, g) = self.expression(2), self.expression(1)

        def holds(v):
            try:
                return COMPARISONS[name](f(v), g(v))
            except ZeroDivisionError:
                return False

        return f"{a} {name} {b}", holds

    def domain(self, name):
        low, hole = self.chance.randint(-3, 1), self.chance.randint(-1, 9)
        values = [n for n in range(low, low + 6) if n != hole]
        return (
            f"{name} in {low}.. {min(hole - 1, low + 5)} \\/ {max(hole + 1, low)}.. {low + 5}",
            values,
        )

    def formula(self, depth=2):
        roll = self.chance.random()
        if roll < 0.1:
            text, values = self.domain(name := self.chance.choice(NAMES))
            return text, lambda v: v[name] in values
        if not depth or roll < 0.55:
            return self.comparison()
        a, f = self.formula(depth - 1)
        if roll < 0.65:
            return f"#\\ ({a})", lambda v: not f(v)
        name, (b, g) = self.chance.choice([*CONNECTIVES]), self.formula(depth - 1)
        return f"({a}) {name} ({b})", lambda v: CONNECTIVES[name](f(v), g(v))

    def global_constraint(self):
        chance = self.chance
        (a, b, c, d), four, f = self.operands(4)
        _, three, g = self.operands(3)
        name, order = chance.choice([*COMPARISONS]), chance.choice(("#<", "#>=", "#=<"))
        numbers, lengths = [[chance.randint(low, 3) for _ in range(3)] for low in (-3, 1)]
        rows = [[chance.randint(-1, 3) for _ in range(3)] for _ in range(40)]
        sign = f"Order{chance.randrange(10**6)}"
        tour = chance.sample(NAMES, chance.choice((3, 4)))
        tasks = [f"task({s}, {n}, _, {n}, _)" for s, n in zip((a, b, c), lengths, strict=True)]
        return chance.choice(
            [
                (f"all_different({three})", lambda v: len({*g(v)}) == 3),
                (f"all_distinct({three})", lambda v: len({*g(v)}) == 3),
                ("all_distinct([A, B, C, D])", lambda v: len({*v.values()}) == 4),
                (f"{a} = {b}", lambda v: f(v)[0] == f(v)[1]),
                (f"dif({a}, {b})", lambda v: f(v)[0] != f(v)[1]),
                (f"sum({three}, {name}, {a})", lambda v: COMPARISONS[name](sum(g(v)), f(v)[0])),
                (
                    f"scalar_product({numbers}, {three}, {name}, {a})",
                    lambda v: COMPARISONS[name](sum(map(operator.mul, numbers, g(v))), f(v)[0]),
                ),
                (f"element({a}, {three}, {b})", lambda v: (*f(v)[:2],) in enumerate(g(v), 1)),
                (f"tuples_in([{three}], {rows})", lambda v: g(v) in rows),
                (
                    f"global_cardinality({three}, [0-{a}, 1-{b}, 2-_])",
                    lambda v: {*g(v)} <= {0, 1, 2} and [*map(g(v).count, (0, 1))] == f(v)[:2],
                ),
                (f"circuit([{', '.join(tour)}])", lambda v: is_circuit([v[n] for n in tour])),
                (
                    f"chain({four}, {order})",
                    lambda v: all(COMPARISONS[order](*pair) for pair in pairwise(f(v))),
                ),
                (f"lex_chain([[{a}, {b}, {c}], {three}])", lambda v: f(v)[:3] <= g(v)),
                (
                    f"serialized({three}, {lengths})",
                    lambda v: all(
                        apart(*x, *y) for x, y in combinations(zip(g(v), lengths, strict=True), 2)
                    ),
                ),
                (
                    f"disjoint2([r({a}, 2, {b}, 3), r({c}, 3, {d}, 1)])",
                    lambda v: apart(f(v)[0], 2, f(v)[2], 3) or apart(f(v)[1], 3, f(v)[3], 1),
                ),
                (f"zcompare({sign}, {a}, {b}), {sign} = (<)", lambda v: f(v)[0] < f(v)[1]),
                (
                    f"cumulative([{', '.join(tasks)}], [limit(4)])",
                    lambda v: all(
                        sum(n for s, n in zip(f(v), lengths, strict=False) if s <= t < s + n) <= 4
                        for t in f(v)
                    ),
                ),
            ]
        )

    def problem(self):
        """The goals that give domains, the other goals, and the solutions in order."""
        domains, values = zip(*map(self.domain, NAMES), strict=True)
        kinds = self.chance.choices((self.formula, self.global_constraint), k=3)
        goals, tests = zip(*[kind() for kind in kinds[: self.chance.randint(1, 3)]], strict=True)
        rows = (dict(zip(NAMES, row, strict=True)) for row in product(*values))
        return domains, goals, [[*v.values()] for v in rows if all(test(v) for test in tests)]


def solutions(kb, goal):
    return [answer["L"] for answer in kb.ask(goal)]


@pytest.mark.parametrize("batch", range(4))
def test_solutions_are_those_of_brute_force(batch):
    for seed in range(20 * batch, 20 * batch + 20):
        author = Author(seed)
        domains, goals, expected = author.problem()
        mixed = author.chance.sample([*domains, *goals], len(domains) + len(goals))
        program = f"""{LOAD}
            stated([A, B, C, D]) :- {", ".join(mixed)}.
            checked([A, B, C, D]) :- {", ".join(domains)}, label([A, B, C, D]), {", ".join(goals)}.
            copied(L) :- findall(L, stated(L), [L]).
            """
        kb = start(program)
        assert solutions(kb, "stated(L), label(L)") == expected, program
        options = [author.chance.choice(each) for each in OPTIONS]
        found = solutions(kb, f"copied(L), labeling([{', '.join(options)}], L)")
        assert sorted(found) == expected, (program, options)
        if seed % 4 == 0:
            assert solutions(kb, "checked(L)") == expected, program


OPTIONS = (("leftmost", "ff", "ffc", "min", "max"), ("up", "down"), ("step", "enum", "bisect"))


@pytest.mark.parametrize("shape", [*FUNCTIONS, "({} ^ {})"])
def test_bounds_on_a_function_lose_no_solution(shape):
    """Domains are half open, and narrowed after posting, so that only intervals can be used."""
    chance, kb, function = random.Random(shape), start(LOAD), FUNCTIONS.get(shape, power)
    for _ in range(150):
        x, y = chance.randint(-40, 40), chance.randint(-5, 5)
        try:
            z = function(x, y)
        except ZeroDivisionError:
            continue
        goals = [f"{shape.format('X', 'Y')} #= Z"]
        for name, value in zip("XYZ", (x, y, z), strict=True):
            low, high = [chance.choice((0, 1, 7, 300, None)) for _ in range(2)]
            low, high = (
                "inf" if low is None else value - low,
                "sup" if high is None else value + high,
            )
            goals.append(f"{name} in {low}.. {high}")
        chance.shuffle(goals)
        assert kb.holds(goal := f"{', '.join(goals)}, [X, Y, Z] = {[x, y, z]}"), goal


def test_solutions_come_in_the_order_of_swi_prolog(swipl, tmp_path):
    ways = ["[]", "[]", "[down, bisect]", "[min(A + B), max(C)]", "[max(A * D), down, enum]"]
    clauses = []
    for seed in range(1000, 1040):
        # SWI-Prolog fails on a negative exponent even under negation, unlike on a zero divisor.
        domains, goals, _ = Author(seed, powers=0).problem()
        body = ", ".join([*domains, *goals, f"labeling({ways[seed % 5]}, [A, B, C, D])"])
        clauses.append(f"p({seed}, [A, B, C, D]) :- {body}.\n")
    path = tmp_path / "problems.pl"
    path.write_text(LOAD + "".join(clauses))
    command = [swipl, "-q", "-g", "forall(p(N, L), format('~w ~w~n', [N, L]))", "-t", "halt", path]
    theirs = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    ours = answers(start(path.read_text()), "p(N, L)")
    assert len(ours) > 1000
    assert [each.replace(", ", ",") for each in ours] == theirs.splitlines()
