"""Random programs with Prolog goals that call goals, and with values that need care.

Each new part is a `Spelt`: the engines get its text, and the naive interpreter gets conditions
that mean the same. Conditions are always shuffled, guards and all.
"""

import math
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from tests.oracle.generators import Author
from tests.oracle.language import Aggregate, Atom, Change, Compare, Is, Not, variables
from tests.oracle.matching import NUMERIC

PRELUDE = """
record aged(id: int, age: optional(int)).
record priced(id: int, price: decimal).
record gauged(id: int, level: float).
record stamped(id: int, at: datetime).
level_sum(I, S) if between(0, 3, I) and aggregate_all(sum(F), gauged(I, F), S).
twice(X, Y) :- Y is 2 * X.
"""
# Ways to ask whether the goal {g} holds. {name} and {args} are its parts.
HOLDS = (
    "once({g})",
    "call({g})",
    "limit(1, {g})",
    "offset(0, {g})",
    "distinct({g})",
    "call_nth({g}, 1)",
    "order_by([asc(1)], {g})",
    "catch({g}, _, fail)",
    "call_cleanup({g}, true)",
    "with_output_to(atom(_), {g})",
    "foreach(member(_, [1]), {g})",
    "findall(x, {g}, [_|_])",
    "findnsols(1, x, {g}, [_])",
    "aggregate_all(count, x, {g}, 1)",
    "apply({name}, [{args}])",
    "maplist([_]>>{g}, [1])",
    "include([_]>>{g}, [1], [_])",
    "phrase({{{g}}}, [])",
)
FAILS = ("tnot({g})", "findall(x, {g}, [])", "exclude([_]>>{g}, [1], [_])", "foreach({g}, fail)")

BERLIN = ZoneInfo("Europe/Berlin")
VALUES = {
    "aged": [None, None, 0, 1, 2, 6],
    "priced": [Decimal(each) for each in ("0.10", "0.20", "0.30", "1.00", "10.50")],
    "gauged": [math.nan, -0.0, 0.0, 0.5, 1.5],
    # The night on which the clocks go back has two of 02:30.
    "stamped": [
        datetime(2026, 10, 25, 2, 30, tzinfo=BERLIN),
        datetime(2026, 10, 25, 2, 30, tzinfo=BERLIN, fold=1),
        datetime(2026, 10, 25, 2, 15, tzinfo=BERLIN, fold=1),
        datetime(2026, 10, 25, 0, 30, tzinfo=UTC),
    ],
}


@dataclass(frozen=True, eq=False)
class Spelt:
    """A condition as `text`. `shown` are its variables in the order of the text."""

    text: str
    shown: tuple
    meaning: tuple

    def __str__(self):
        return self.text


def meaning_of(conditions):
    return tuple(
        part for each in conditions for part in (each.meaning if type(each) is Spelt else [each])
    )


def for_the_interpreter(change):
    """Python compares two times of one zone by their clocks, so the interpreter gets UTC."""
    args = [a.astimezone(UTC) if isinstance(a, datetime) else a for a in change.fact.args]
    return Change(change.adds, Atom(change.fact.name, tuple(args)))


class WiderAuthor(Author):
    """`text(program)` is what the engines load."""

    def case(self, definitions=True, productions=False, changes=12):
        self.clauses = []
        self.with_values = not productions
        program, steps = super().case(definitions, productions, changes)

        def plain(rules):
            return tuple(replace(each, conditions=meaning_of(each.conditions)) for each in rules)

        rules = {"definitions": program.definitions, "productions": program.productions}
        program = replace(program, **{name: plain(each) for name, each in rules.items()})
        if self.with_values:
            told = [self.valued_fact() for _ in range(16)]
            later = [Change(self.chance(0.3), self.random.choice(told)) for _ in range(changes)]
            steps = [Change(True, each) for each in told] + list(self.shuffled(steps + later))
        return program, steps

    def text(self, program):
        return PRELUDE + "\n".join([*self.clauses, str(program)])

    def valued_fact(self):
        name = self.random.choice(list(VALUES))
        return Atom(name, (self.random.randrange(3), self.random.choice(VALUES[name])))

    def shuffled(self, parts):
        return tuple(self.random.sample(parts, len(parts)))

    def conditions(self, positive, lower, bound, depth=0):
        conditions = super().conditions(positive, lower, bound, depth)
        if depth:
            return conditions
        makers = [self.called, self.called, self.chained]
        if self.with_values:
            makers += [self.optional, self.decimal, self.float, self.instant]
        return conditions + tuple(self.random.choice(makers)(lower, bound))

    def called(self, lower, bound):
        name = self.random.choice(list(lower))
        goal = self.ground(name, lower[name], bound)
        holds = self.chance(0.6)
        ways = HOLDS if holds else FAILS
        text = self.random.choice(ways).format(
            g=goal, name=name, args=", ".join(map(str, goal.args))
        )
        shown = tuple(dict.fromkeys(variables(goal)))
        if self.chance(0.6) or "_" in text:
            # Behind a clause, whose `_` are no variables of the rule.
            head = Atom(f"via{len(self.clauses)}", shown)
            self.clauses.append(f"{head} :- {text}.")
            text = str(head)
        return [Spelt(text, shown, (goal if holds else Not((goal,)),))]

    def chained(self, lower, bound):
        """Prolog goals, each of which needs what the one before it gives."""
        start, middle, end = self.known("n", bound), self.fresh("k"), self.fresh("k")
        first = Spelt(f"twice({start}, {middle})", (start, middle), (Is(middle, ("*", 2, start)),))
        second = Spelt(f"plus({middle}, 1, {end})", (middle, end), (Is(end, ("+", middle, 1)),))
        return [first, second, self.test(end, 3)]

    def optional(self, lower, bound):
        age, share = self.fresh("o"), self.fresh("k")
        guard = self.random.choice(["{} \\= none", "not {} = none", "integer({})"]).format(age)
        return [
            Atom("aged", (self.known("n", bound), age)),
            Spelt(guard, (age,), (Compare("\\==", age, None),)),
            Compare(">", age, 0),
            Is(share, ("mod", 7, age)),
            self.test(share, 1),
        ]

    def decimal(self, lower, bound):
        price, net = self.fresh("m"), self.fresh("m")
        rate = (self.random.choice("+-"), 1, Decimal(self.random.choice(["0.07", "0.1", "0.7"])))
        result = Decimal(self.random.choice(["0.093", "0.33", "0.09", "0.3", "9.765"]))
        return [
            Atom("priced", (self.known("n", bound), price)),
            Is(net, ("*", price, rate)),
            self.test(net, result),
        ]

    def float(self, lower, bound):
        key, level, total = self.random.randrange(3), self.fresh("f"), self.fresh("f")
        if self.chance(0.4):
            return [Atom("gauged", (key, level)), self.test(level, 0.5)]
        summed = Aggregate("sum", level, (Atom("gauged", (key, level)),), total)
        return [Spelt(f"level_sum({key}, {total})", (total,), (summed,)), self.test(total, 0.5)]

    def instant(self, lower, bound):
        one, other = self.fresh("t"), self.fresh("t")
        keys = self.known("n", bound), self.random.randrange(3)
        if self.chance(0.3):
            return [Atom("stamped", (key, one)) for key in keys]
        return [
            *map(Atom, ["stamped"] * 2, zip(keys, (one, other), strict=True)),
            self.test(one, other),
        ]

    def test(self, left, right):
        return Compare(self.random.choice(list(NUMERIC)), left, right)
