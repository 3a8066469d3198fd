"""Random decision tables, and a plain row-by-row reference that shares no code with the index."""

import itertools
import operator
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

POLICIES = ["unique", "any", "first", "priority", "collect", "rule_order", "output_order"]
POLICIES += ["sum", "min", "max", "count"]
RANKS = ["high", "mid", "low"]
DAYS = [date(2024, 2, 27) + timedelta(days) for days in range(5)]
# For each type: the values that cells name, and enough values to reach every case.
TYPES = {
    "int": ([0, 1, 2, 4], [-1, 0, 1, 2, 3, 4, 5]),
    "decimal": (
        [Decimal(x) / 2 for x in (-1, 2, 3)],
        [Decimal(x) / 4 for x in (-3, -2, 0, 4, 5, 6, 7)],
    ),
    "text": (["de", "fr", "New York"], ["de", "fr", "New York", "other"]),
    "optional(int)": ([1, 2], [0, 1, 2, 3, None]),
    "one_of([a, b, c])": (["a", "b", "c"], ["a", "b", "c"]),
    "bool": ([True, False], [True, False]),
    "date": (DAYS[1:4], DAYS),
}
OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Clash(Exception):
    pass


def random_option(draw, values):
    """Its text, and a function that gives True, False or, for a comparison with None, None."""
    value = draw.choice(values)
    kind = draw.random() if type(value) not in (str, bool) else 0
    if kind < 0.35:
        text = f'"{value}"' if type(value) is str and draw.random() < 0.5 else str(value)
        return text, lambda x: x == value
    if kind < 0.7:
        name, compare = draw.choice([*OPERATORS.items()])
        return f"{name} {value}", lambda x: None if x is None else compare(x, value)
    low, high = sorted(draw.sample(values, 2))
    opener, closer = draw.choice("[(]"), draw.choice("])[")
    above, below = (
        OPERATORS[">=" if opener == "[" else ">"],
        OPERATORS["<=" if closer == "]" else "<"],
    )
    return (
        f"{opener}{low}..{high}{closer}",
        lambda x: None if x is None else above(x, low) and below(x, high),
    )


def random_cell(draw, values):
    if draw.random() < 0.3:
        return draw.choice(["-", ""]), lambda x: True
    options = [random_option(draw, values) for _ in range(draw.choice([1, 1, 2]))]
    text = ", ".join(text for text, _ in options)
    if draw.random() < 0.2:
        return f"not({text})", lambda x: all(fits(x) is False for _, fits in options)
    return text, lambda x: any(fits(x) for _, fits in options)


class RandomTable(NamedTuple):
    policy: str
    types: list
    rows: list

    @classmethod
    def of(cls, draw, policy, size=None):
        types = [draw.choice([*TYPES]) for _ in range(draw.randint(1, 3))]
        outputs = RANKS if policy in ("priority", "output_order") else [1, 2, 3]
        rows = [
            ([random_cell(draw, TYPES[kind][0]) for kind in types], draw.choice(outputs))
            for _ in range(size or draw.randint(1, 7))
        ]
        return cls(policy, types, rows)

    @property
    def names(self):
        return [f"i{at}" for at in range(len(self.types))]

    @property
    def text(self):
        inputs = ", ".join(
            f"{name}: {kind}" for name, kind in zip(self.names, self.types, strict=True)
        )
        kind = "int" if type(self.rows[0][1]) is int else f"one_of([{', '.join(RANKS)}])"
        lines = [[*self.names, "out"]]
        lines += [[*(text for text, _ in cells), str(out)] for cells, out in self.rows]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return f"decision t({inputs}) gives (out: {kind}) by {self.policy}:\n{grid}.\n"

    def points(self):
        return itertools.product(*(TYPES[kind][1] for kind in self.types))

    def fitting(self, point):
        return [
            number
            for number, (cells, _) in enumerate(self.rows, 1)
            if all(fits(value) for (_, fits), value in zip(cells, point, strict=True))
        ]

    def output(self, number):
        return self.rows[number - 1][1]

    def winners(self, point):
        rows, policy = self.fitting(point), self.policy
        if policy == "unique" and len(rows) > 1:
            raise Clash
        if policy == "any" and len(set(map(self.output, rows))) > 1:
            raise Clash
        if policy in ("priority", "output_order"):
            rows.sort(key=lambda number: RANKS.index(self.output(number)))
        if policy in ("min", "max"):
            rows.sort(key=self.output, reverse=policy == "max")
        return rows[:1] if policy in ("unique", "any", "first", "priority", "min", "max") else rows

    def outputs(self, point):
        outputs = [*map(self.output, self.winners(point))]
        if outputs and self.policy in ("sum", "count"):
            return [sum(outputs) if self.policy == "sum" else len(outputs)]
        return outputs
