"""Random programs and changes, small enough that their facts meet.

Each column and variable has a sort: `n` holds whole numbers, and `x` anything. Arithmetic touches
only the first, so no order of evaluation meets a type error.
"""

from itertools import count

from hypothesis import strategies

from tests.oracle.language import (
    RECORD,
    Aggregate,
    Atom,
    Between,
    Change,
    Compare,
    Definition,
    ForAll,
    Halt,
    Is,
    Not,
    Or,
    Production,
    Program,
    Remove,
    Set,
    Var,
)
from tests.oracle.matching import BY_STANDARD_ORDER, NUMERIC

TOLD = {"p": "x", "q": "xx", "n": "n", "e": "nn", "v": "xn", "flag": ""}
SHAPES = ("x", "n", "xx", "nn", "nn", "xn", "")
FEATURES = frozenset({"recursion", "not", "or", "aggregate", "list", "arithmetic", "mixed"})
"""`list` is the aggregates bag and set; `mixed` is the values 1.0 and True beside 1."""
EFFECTS = frozenset({"priority", "set", "halt", "wildcard", "forall"})


def cases(features=FEATURES, *, definitions=True, productions=False, effects=EFFECTS, changes=12):
    """A Hypothesis strategy for `(Program, [Change, …])`."""
    return strategies.randoms(use_true_random=True).map(
        lambda random: Author(random, features, effects).case(definitions, productions, changes)
    )


class Author:
    def __init__(self, random, features=FEATURES, effects=EFFECTS):
        self.random = random
        self.features = features | effects
        self.told = dict(TOLD)
        self.serials = count()

    def case(self, definitions=True, productions=False, changes=12):
        if productions and "set" in self.features:
            self.told[RECORD] = "xn"
        # A few relations at a time, so that rules read what other rules write.
        self.told = dict(self.random.sample(list(self.told.items()), self.random.randint(2, 4)))
        defined, rules = self.definitions() if definitions else ({}, ())
        facts = [self.fact(self.told, spelt=True) for _ in range(self.random.randint(0, 16))]
        keyed = {repr(fact.args[0]): fact for fact in facts if fact.name == RECORD}
        facts = [fact for fact in facts if fact.name != RECORD or fact in keyed.values()]
        names = [f"r{n}" for n in range(self.random.randint(1, 4) if productions else 0)]
        program = Program(
            told={name: len(shape) for name, shape in self.told.items()},
            defined={name: len(shape) for name, shape in defined.items()},
            facts=tuple(facts),
            definitions=rules,
            productions=tuple(self.production(name, self.told | defined) for name in names),
        )
        return program, self.changes(facts, defined, changes)

    def changes(self, facts, defined, number):
        seen, changes = list(facts), []
        for _ in range(number):
            if seen and self.chance(0.55):
                changes.append(Change(self.chance(0.3), self.random.choice(seen)))
            else:
                # A defined relation may be told facts as well.
                seen.append(self.fact(defined if defined and self.chance(0.1) else self.told))
                changes.append(Change(True, seen[-1]))
        return changes

    def definitions(self):
        defined, rules = {}, []
        for level in range(self.random.randint(1, 3)):
            lower = self.told | defined
            for _ in range(self.random.randint(1, 2)):
                defined[f"d{len(defined)}"] = self.random.choice(SHAPES)
            own = {name: shape for name, shape in defined.items() if name not in lower}
            for name, shape in own.items():
                for number in range(self.random.randint(1, 3)):
                    bound = []
                    recursive = number > 0 and self.may("recursion", 0.7)
                    first = (self.atom(own, bound),) if recursive else ()
                    positive = lower | own if recursive else lower
                    conditions = first + self.conditions(positive, lower, bound)
                    head = self.ground(name, shape, bound)
                    rules.append(Definition(head, conditions, self.shuffled(conditions), level))
        return defined, self.shuffled(rules)

    def production(self, name, relations):
        bound = []
        conditions = self.conditions(relations, relations, bound)
        priority = 0
        if self.may("priority", 0.3):
            priority = self.random.choice([1, 2, ("-", 0, 1), self.expression(bound)])
        postconditions = [
            self.postcondition(conditions, relations, bound)
            for _ in range(self.random.choice([0, 1, 1, 1, 2, 2, 3]))
        ]
        action = Atom(f"did_{name}", tuple(bound))
        written = self.shuffled(conditions)
        return Production(name, priority, conditions, written, action, tuple(postconditions))

    def postcondition(self, conditions, relations, bound):
        if self.may("halt", 0.05):
            return Halt()
        if relations and self.may("forall", 0.08):
            inner = list(bound)
            each = (self.atom(relations, inner, wildcards=False),)
            return ForAll(each, (self.postcondition(each, {}, inner),))
        matched = [each for each in conditions if isinstance(each, Atom) and each.name in self.told]
        name = self.random.choice(list(self.told))
        atom = self.ground(name, self.told[name], bound)
        if matched and self.chance(0.4):
            own = self.random.choice(matched)
            if all(not isinstance(arg, Var) or arg in bound for arg in own.args):
                sets = own.name == RECORD and self.chance(0.7)
                return Set(own.args[0], self.known("n", bound)) if sets else Remove(own)
        if name == RECORD and self.chance(0.5):
            return Set(*atom.args)
        if self.may("wildcard", 0.1):
            args = [self.fresh("_") if self.chance(0.6) else arg for arg in atom.args]
            return Remove(Atom(name, tuple(args)))
        return Remove(atom) if self.chance(0.2) else atom

    def conditions(self, positive, lower, bound, depth=0):
        """Conditions that can run left to right. The variables that they bind join `bound`."""
        starts_with_fact = self.chance(0.9)
        return tuple(
            self.atom(positive, bound)
            if (place == 0 and starts_with_fact) or self.chance(0.35)
            else self.condition(positive, lower, bound, depth)
            for place in range(self.random.choice([1, 2] if depth else [1, 1, 2, 2, 2, 3, 3, 4]))
        )

    def condition(self, positive, lower, bound, depth):
        if depth < 2 and self.may("not", 0.35):
            if self.chance(0.7):
                return Not((self.atom(lower, list(bound)),))
            return Not(self.conditions(lower, lower, list(bound), depth + 1))
        if depth == 0 and self.may("or", 0.15):
            return self.disjunction(positive, lower, bound)
        if depth == 0 and self.may("aggregate", 0.25):
            return self.aggregate(lower, bound)
        if self.may("arithmetic", 0.35):
            expression = ("mod", self.expression(bound), 4)
            high = self.known("n", bound)
            target = self.known("n", bound) if self.chance(0.15) else None
            target = target if isinstance(target, Var) else self.bind("n", bound)
            return Is(target, expression) if self.chance(0.7) else Between(1, high, target)
        if self.may("arithmetic", 0.6):
            test = self.random.choice(list(NUMERIC))
            return Compare(test, self.expression(bound), self.known("n", bound))
        tests = list(BY_STANDARD_ORDER) if "arithmetic" in self.features else ["\\=="]
        return Compare(self.random.choice(tests), self.known("x", bound), self.known("x", bound))

    def disjunction(self, positive, lower, bound):
        sort = self.random.choice("xn")
        binders = [name for name, shape in positive.items() if sort in shape]
        binds = (self.fresh(sort),) if binders and self.chance(0.6) else ()
        branches = []
        for _ in range(2):
            inner, first = list(bound), ()
            if binds:
                name = self.random.choice(binders)
                args = [self.known(each, bound) for each in positive[name]]
                args[positive[name].index(sort)] = binds[0]
                inner, first = [*bound, *binds], (Atom(name, tuple(args)),)
            alone = first and self.chance(0.6)
            branches.append(first if alone else first + self.conditions(positive, lower, inner, 1))
        bound += binds
        return Or(tuple(branches), binds)

    def aggregate(self, lower, bound):
        inner = list(bound)
        conditions = self.conditions(lower, lower, inner, 1)
        own = inner[len(bound) :]
        numbers = [variable for variable in own if variable.name.startswith("N")]
        if own and self.may("list", 0.25):
            function, template = self.random.choice(["bag", "set"]), self.random.choice(own)
            return Aggregate(function, template, conditions, self.bind("x", bound))
        if numbers and self.chance(0.7):
            function = self.random.choice(["sum", "min", "max"])
            return Aggregate(function, numbers[-1], conditions, self.bind("n", bound))
        return Aggregate("count", None, conditions, self.bind("n", bound))

    def atom(self, relations, bound, wildcards=True):
        name = self.random.choice(list(relations))
        args = []
        for sort in relations[name]:
            candidates = self.of_sort(sort, bound)
            if candidates and self.chance(0.45):
                args.append(self.random.choice(candidates))
            elif self.chance(0.12):
                args.append(self.value(sort, spelt=True))
            elif wildcards and self.chance(0.15):
                args.append(self.fresh("_"))
            else:
                args.append(self.bind(sort, bound))
        return Atom(name, tuple(args))

    def expression(self, bound):
        if self.chance(0.4):
            return self.known("n", bound)
        return self.random.choice("++-*"), self.known("n", bound), self.known("n", bound)

    def ground(self, name, shape, bound):
        return Atom(name, tuple(self.known(sort, bound) for sort in shape))

    def known(self, sort, bound):
        candidates = self.of_sort(sort, bound)
        if candidates and self.chance(0.85):
            return self.random.choice(candidates)
        return self.value(sort, spelt=True)

    def fact(self, relations, spelt=False):
        name = self.random.choice(list(relations))
        return Atom(name, tuple(self.value(sort, spelt) for sort in relations[name]))

    def value(self, sort, spelt):
        if sort == "n":
            return self.random.randrange(4)
        if "mixed" not in self.features:
            return self.random.choice(["a", "b", 1])
        return self.random.choice(["a", "b", 1, 1.0, "a" if spelt else True])

    def bind(self, sort, bound):
        bound.append(self.fresh(sort))
        return bound[-1]

    def fresh(self, sort):
        return Var(f"{sort.upper()}{next(self.serials)}")

    def of_sort(self, sort, bound):
        return [variable for variable in bound if variable.name.startswith(sort.upper())]

    def shuffled(self, parts):
        return tuple(self.random.sample(parts, len(parts)) if self.chance(0.4) else parts)

    def chance(self, odds):
        return self.random.random() < odds

    def may(self, feature, odds):
        return feature in self.features and self.chance(odds)
