"""Random programs that also use `in`, `avg`, and the functions and tests on text.

They add two sorts of variable: `t` holds text, and `l` a list of whole numbers.
"""

from tests.oracle.generators import Author
from tests.oracle.language import Aggregate, Call, In, Is


class EverydayAuthor(Author):
    def __init__(self, random):
        super().__init__(random)
        self.told = {"n": "n", "v": "xn", "word": "tn", "basket": "nl"}

    def condition(self, positive, lower, bound, depth):
        if self.chance(0.35):
            return super().condition(positive, lower, bound, depth)
        if self.chance(0.5):
            return self.membership(bound)
        if depth == 0 and self.chance(0.4):
            inner = list(bound)
            rows = (self.atom(lower, inner), each := In(self.fresh("n"), self.items(inner)))
            function = self.random.choice(["avg", "sum", "count", "bag"])
            return Aggregate(function, each.element, rows, self.bind("x", bound))
        if self.chance(0.3):
            value = Call("length", (self.text(bound),))
            return In(value, (1, 3)) if self.chance(0.5) else Is(self.bind("n", bound), value)
        test = self.random.choice(["starts_with", "ends_with", "contains", "matches"])
        return Call(test, (self.text(bound), self.text(bound)))

    def membership(self, bound):
        items = self.items(bound)
        return In(self.known("n", bound) if self.chance(0.5) else self.bind("n", bound), items)

    def items(self, bound):
        if (lists := self.of_sort("l", bound)) and self.chance(0.8):
            return self.random.choice(lists)
        return tuple(self.known("n", bound) for _ in range(self.random.randint(1, 3)))

    def text(self, bound):
        if self.chance(0.6):
            return self.known("t", bound)
        if self.chance(0.5):
            return Call("concat", (self.text(bound), self.known(self.random.choice("tn"), bound)))
        return Call(self.random.choice(["lower", "upper", "trim"]), (self.text(bound),))

    def value(self, sort, spelt):
        if sort == "t":
            return self.random.choice(["e", "pi", "eP", "pie"])
        if sort == "l":
            return [self.random.randrange(3) for _ in range(self.random.randint(0, 3))]
        return super().value(sort, spelt)
