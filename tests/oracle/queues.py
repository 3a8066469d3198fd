"""Random rules that take jobs, with counters, stocks, workers, guards and priorities."""

from decimal import Decimal
from itertools import count

from tests.oracle import language as o

I, G, A, J, B, L, K, N, M, S, T, V, W, X, Y, Z = map(o.Var, "IGAJBLKNMSTVWXYZ")  # noqa: E741
TOLD = {"job": 3, "seen": 1, "tier": 2, "level": 1, "count": 1, "hand": 2, "stock": 2}
# Adding this to a small number rounds it, so that different amounts give one priority.
COARSE = 2.0**52


class QueueAuthor:
    def __init__(self, rng):
        self.rng = rng
        self._serials = count()
        self.amounts = rng.choice(
            [[*range(6)]] * 2 + [[0, 1, 2, 0.5, 2.5, 2.25, 2.0], [1, Decimal("1.5"), Decimal(3)]]
        )
        self.has_decimals = Decimal(3) in self.amounts

    def fact(self, name, *args):
        return o.Atom(
            name, tuple(o.Var(f"_{next(self._serials)}") if a is ... else a for a in args)
        )

    def compare(self, left, right):
        return o.Compare(self.rng.choice(["<", ">", "=<", ">="]), left, right)

    def strictly(self, left, right):
        return o.Compare(self.rng.choice("<>"), left, right)

    def guard(self):
        rng, fact, compare, strictly = self.rng, self.fact, self.compare, self.strictly
        group, unseen = rng.choice([G, ..., ...]), o.Not((fact("seen", J),))
        rival, other = fact("job", J, group, B), o.Compare(rng.choice(["\\==", "=\\="]), J, I)
        tied = o.Compare(rng.choice(["==", "==", "=:="]), *rng.sample([A, B], 2)), strictly(J, I)
        better = o.Or(tuple(rng.sample([(strictly(B, A),), tied], 2)))
        return rng.choice(
            [
                [o.Not((fact("job", ..., group, B), strictly(B, A)))],
                [o.Not((fact("job", J, group, ...), unseen, o.Compare("<", J, I)))],
                [o.Not((rival, o.Compare(">", B, A), compare(B, ("+", A, 1))))],
                [o.Not((rival, compare(B, ("+", A, rng.choice([1, -1])))))],
                [o.Not((rival, better))],
                [o.Not((rival, unseen, better))],
                [o.Not((rival, other, compare(B, A)))],
                [o.Not((rival, strictly(B, A), strictly(J, I)))],
                [o.Aggregate("sum", B, (fact("job", ..., group, B),), S), compare(("+", S, A), 9)],
                [fact("tier", ..., B), compare(B, A), compare(B, ("+", A, 2))],
            ]
        )

    def rule(self, name):
        rng, fact, compare = self.rng, self.fact, self.compare
        conditions = [fact(rng.choice(["job", "job", "open"]), I, G, A)]
        priorities = [0, 0, A, ("-", 0, A), G]
        changes = [rng.choice([o.Remove(fact("job", I, G, A))] * 2 + [fact("seen", I)])]
        if rng.random() < 0.6:
            conditions += [fact("count", N), o.Is(M, ("+", N, 1))]
            changes += [o.Remove(fact("count", N)), fact("count", M)]
            age = ("-", N, A)
            priorities += [age, ("+", G, N), ("*", A, N), N, ("*", age, G), ("+", G, ("*", 2, age))]
            priorities += [("*", ("-", 2, N), ("+", A, G)), ("mod", ("+", I, N), 3)]
            priorities += [("*", age, ("-", ("*", 2, G), 1))] * 2
            if not self.has_decimals:
                priorities += [("-", ("+", A, ("+", N, COARSE)), COARSE), ("*", age, 0.5)] * 2
        if rng.random() < 0.25:
            conditions += [fact("level", L), compare(A, L), o.Is(K, ("+", L, rng.choice([1, -1])))]
            changes += [o.Remove(fact("level", L)), fact("level", K)]
        if rng.random() < 0.2:
            conditions += [fact("stock", G, Y), o.Compare("=<", A, Y), o.Is(Z, ("-", Y, 1))]
            changes += [o.Remove(fact("stock", G, Y)), fact("stock", G, Z)]
        if rng.random() < 0.2:
            conditions.append(fact("tier", G, T))
            priorities += [T, ("+", T, A)]
        if rng.random() < 0.4:
            skill = rng.choice([X, X, X, G])
            conditions.append(fact(rng.choice(["hand", "hand", "free"]), V, skill))
            conditions += rng.choice([[], [], [compare(skill, A)], [o.Not((fact("seen", V),))]])
            changes += rng.choice([[], *[[o.Remove(fact("hand", V, skill))]] * 3])
            priorities += [skill, ("+", A, skill), ("-", skill, A), ("*", skill, A)]
        unblocked = [o.Is(W, ("-", I, 1)), o.Not((fact("job", W, ..., ...),))]
        conditions += rng.choice([[], [], [o.Not((fact("seen", I),))], unblocked])
        conditions += self.guard() if rng.random() < 0.6 else []
        if rng.random() < 0.3:
            changes.reverse()
        written = tuple(rng.sample(conditions, len(conditions)))
        action = fact("took", *[each for each in (I, V) if each in o.variables(written)])
        return o.Production(
            name, rng.choice(priorities), tuple(conditions), written, action, tuple(changes)
        )

    def job(self):
        rng = self.rng
        return self.fact("job", rng.randrange(8), rng.randrange(2), rng.choice(self.amounts))

    def hand(self):
        return self.fact("hand", self.rng.randrange(8), self.rng.randrange(3))

    def case(self):
        """A program, the facts that it starts with, and later changes."""
        rng, fact = self.rng, self.fact
        waiting, idle = (fact("job", I, G, A), o.Not((fact("seen", I),))), (fact("hand", V, X),)
        definitions = (
            o.Definition(fact("open", I, G, A), waiting, waiting),
            o.Definition(fact("free", V, X), idle, idle),
        )
        rules = tuple(self.rule(f"r{n}") for n in range(rng.choice([1, 1, 2])))
        first = [*(self.job() for _ in range(8)), *(self.hand() for _ in range(4))]
        first += [fact("level", 3), fact("count", 0), fact("tier", 0, 1), fact("tier", 1, 2)]
        first += [fact("stock", 0, 4), fact("stock", 1, 3)]
        rng.shuffle(first)

        def other():
            tier, seen = fact("tier", *rng.choices([0, 1, 2], k=2)), fact("seen", rng.randrange(8))
            return rng.choice([self.job(), self.job(), self.hand(), tier, seen])

        later = [
            o.Change(True, other()) if rng.random() < 0.8 else o.Change(False, rng.choice(first))
            for _ in range(12)
        ]
        return o.Program(TOLD, {"open": 3, "free": 2}, (), definitions, rules), first, later
