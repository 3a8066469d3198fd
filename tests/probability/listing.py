"""Random programs with chances, and their odds from a listing of all worlds."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import prod
from random import Random

CONSTANTS = (1, 2)
MOST_WORLDS = 600


def spell(atom):
    return f"{atom[0]}({','.join(map(str, atom[1:]))})" if atom[1:] else atom[0]


def bind(atom, binding):
    return tuple(binding.get(part, part) for part in atom)


@dataclass
class Rule:
    """`heads` are (tenths or None, atom). `body` is an and of ors of (sign, atom)."""

    layer: int
    heads: list
    body: list

    @property
    def variables(self):
        atoms = [atom for _, atom in self.heads] + [atom for each in self.body for _, atom in each]
        return sorted({part for atom in atoms for part in atom[1:] if isinstance(part, str)})

    def __str__(self):
        heads = "; ".join(f"{'' if p is None else f'{p / 10}::'}{spell(a)}" for p, a in self.heads)
        goals = [
            "(" + "; ".join(("" if sign else "\\+") + spell(atom) for sign, atom in each) + ")"
            for each in self.body
        ]
        # A variable that only plain atoms use is left for them to bind, so calls come in all modes.
        plain = [each[0][1] for each in self.body if len(each) == 1 and each[0][0]]
        tested = [atom for each in self.body for _, atom in each if len(each) > 1 or not each[0][0]]
        loose = {part for atom in plain for part in atom} - {part for a in tested for part in a}
        goals = [f"thing({name})" for name in self.variables if name not in loose] + goals
        return f"{heads} :- {', '.join(goals)}." if goals else f"{heads}."


@dataclass
class Model:
    rules: list
    evidence: list
    queries: list

    def __str__(self):
        lines = [f"thing({constant})." for constant in CONSTANTS] + [*map(str, self.rules)]
        lines += [f"evidence({spell(a)}, {str(value).lower()})." for a, value in self.evidence]
        return "\n".join(lines + [f"query({spell(atom)})." for atom in self.queries])

    def instances(self):
        """Each ground rule's layer, body and outcomes: (weight, head or None)."""
        for rule in self.rules:
            for values in product(CONSTANTS, repeat=len(rule.variables)):
                binding = dict(zip(rule.variables, values, strict=True))
                body = [[(sign, bind(atom, binding)) for sign, atom in each] for each in rule.body]
                outcomes = [(10 if p is None else p, bind(a, binding)) for p, a in rule.heads]
                outcomes.append((10 - sum(weight for weight, _ in outcomes), None))
                yield rule.layer, body, [each for each in outcomes if each[0]]

    def chance_heads(self):
        return {
            bind(atom, dict(zip(rule.variables, values, strict=True)))
            for rule in self.rules
            for values in product(CONSTANTS, repeat=len(rule.variables))
            for p, atom in rule.heads
            if p is not None
        }

    def worlds(self):
        """Each world's weight, and the atoms of its least model."""
        instances = list(self.instances())
        for chosen in product(*(outcomes for _, _, outcomes in instances)):
            true = set()
            for layer in sorted({rule.layer for rule in self.rules}):
                while new := {
                    head
                    for (at, body, _), (_, head) in zip(instances, chosen, strict=True)
                    if at == layer and head and head not in true
                    if all(any((atom in true) == sign for sign, atom in each) for each in body)
                }:
                    true |= new
            yield prod(weight for weight, _ in chosen), true

    def odds(self, evidence=None):
        """None when no world fits the evidence."""
        evidence = self.evidence if evidence is None else evidence
        fitting = [
            (weight, true)
            for weight, true in self.worlds()
            if all((atom in true) == value for atom, value in evidence)
        ]
        total = sum(weight for weight, _ in fitting)
        return (
            total
            and {
                spell(atom): float(Fraction(sum(w for w, true in fitting if atom in true), total))
                for atom in self.queries
            }
        ) or None


def random_model(seed):
    random = Random(seed)
    while True:
        model = _attempt(random)
        if 8 <= prod(len(outcomes) for _, _, outcomes in model.instances()) <= MOST_WORLDS:
            return model


def _attempt(random):
    predicates = [(f"p{i}", random.choice((0, 0, 1, 1, 2)), i // 2) for i in range(6)]

    def atom(predicate, variables="XXYY"):
        return (predicate[0], *random.choices((*CONSTANTS, *variables), k=predicate[1]))

    def literal(layer):
        predicate = random.choice([each for each in predicates if each[2] <= layer])
        return predicate[2] == layer or random.random() < 0.65, atom(predicate)

    rules = []
    for predicate in predicates + random.choices(predicates, k=random.randint(2, 7)):
        layer = predicate[2]
        is_first = len(rules) < len(predicates)
        size = 0 if is_first and not layer else random.choice((1, 1, 2, 2, 3))
        body = [[literal(layer) for _ in range(random.choice((1, 1, 1, 2)))] for _ in range(size)]
        heads = [(None, atom(predicate))]
        if not body or random.random() < 0.25:
            heads = [(random.choice((0, 1, 3, 5, 7, 7, 10)), heads[0][1])]
            while random.random() < 0.4 and (left := 10 - sum(p for p, _ in heads)):
                other = random.choice([each for each in predicates if each[2] == layer])
                heads.append((random.choice((left, random.randint(1, left))), atom(other)))
        rules.append(Rule(layer, heads, body))
    random.shuffle(rules)
    atoms = [(name, *args) for name, n, _ in predicates for args in product(CONSTANTS, repeat=n)]
    evidence = [
        (each, random.random() < 0.5) for each in random.sample(atoms, random.randint(0, 3))
    ]
    return Model(rules, evidence, atoms)
