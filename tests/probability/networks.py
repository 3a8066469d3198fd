"""Random Bayesian networks, and their marginals by plain variable elimination."""

from dataclasses import dataclass
from itertools import product
from math import prod
from random import Random


@dataclass
class Network:
    """`tables[node][parents' values]` are whole-number weights, one for each value."""

    sizes: list
    parents: list
    tables: list
    evidence: dict

    def text(self, style="fractions"):
        """`sparse` leaves zeros out and has certain rows as rules; `generic` is one predicate."""

        def atom(node, value):
            return f"v(n{node},{value})" if style == "generic" else f"x{node}({value})"

        lines = []
        for node, table in enumerate(self.tables):
            for given, weights in table.items():
                shown = [(w, v) for v, w in enumerate(weights) if w or style != "sparse"]
                heads = "; ".join(f"{w}/{sum(weights)}::{atom(node, v)}" for w, v in shown)
                heads = atom(node, shown[0][1]) if len(shown) == 1 else heads
                body = ", ".join(map(atom, self.parents[node], given))
                lines.append(f"{heads} :- {body}." if body else f"{heads}.")
            lines += [f"query({atom(node, value)})." for value in range(self.sizes[node])]
        return "\n".join(lines + [f"evidence({atom(*seen)})." for seen in self.evidence.items()])

    def factors(self):
        for node, table in enumerate(self.tables):
            rows = {
                (*given, value): weight / sum(weights) * (self.evidence.get(node, value) == value)
                for given, weights in table.items()
                for value, weight in enumerate(weights)
            }
            yield [*self.parents[node], node], rows

    def marginal(self, wanted):
        factors = list(self.factors())
        for node in [*(n for n in reversed(range(len(self.sizes))) if n != wanted), None]:
            joined = [each for each in factors if node is None or node in each[0]]
            factors = [each for each in factors if node is not None and node not in each[0]]
            scope = sorted({n for each, _ in joined for n in each})
            sums = {}
            for values in product(*(range(self.sizes[n]) for n in scope)):
                at = dict(zip(scope, values, strict=True))
                kept = tuple(at[n] for n in scope if n != node)
                weight = prod(rows[tuple(at[n] for n in each)] for each, rows in joined)
                sums[kept] = sums.get(kept, 0) + weight
            factors.append(([n for n in scope if n != node], sums))
        return [weight / sum(sums.values()) for weight in sums.values()]

    def joint(self):
        factors = list(self.factors())
        return {
            values: prod(rows[tuple(values[n] for n in scope)] for scope, rows in factors)
            for values in product(*map(range, self.sizes))
        }


def random_network(seed, nodes, values=(2, 4), width=3, most_parents=3, zeros=0.0):
    """Parents come from the `width` nodes before, which bounds the treewidth."""
    random = Random(seed)
    sizes = [random.randint(*values) for _ in range(nodes)]
    parents, tables, world = [], [], []
    for node in range(nodes):
        before = range(max(0, node - width), node)
        parents.append(random.sample(before, min(len(before), random.randint(1, most_parents))))
        tables.append({})
        for given in product(*(range(sizes[parent]) for parent in parents[node])):
            weights = [
                random.randint(1, 9) * (random.random() >= zeros) for _ in range(sizes[node])
            ]
            weights[random.randrange(sizes[node])] += not any(weights)
            tables[node][given] = weights
        weights = tables[node][tuple(world[parent] for parent in parents[node])]
        world += random.choices(range(sizes[node]), weights)
    seen = random.sample(range(nodes), random.randint(0, nodes // 3))
    return Network(sizes, parents, tables, {node: world[node] for node in seen})
