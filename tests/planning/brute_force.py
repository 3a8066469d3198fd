"""Random tasks, and their whole state spaces as the naive matcher finds them."""

from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

from tests.oracle.generators import FEATURES, Author
from tests.oracle.language import (
    RECORD,
    Atom,
    Compare,
    ForAll,
    Is,
    Not,
    Or,
    Production,
    Program,
    Remove,
    Set,
    Var,
)
from tests.oracle.matching import closure, fact_of, matches, plain, unify, value_of

X, Y = Var("X"), Var("Y")


@dataclass
class Task:
    program: Program
    costs: dict
    goal: tuple = ()

    def __repr__(self):
        text = str(self.program)
        for name, cost in self.costs.items():
            text = text.replace(f"rule {name}:", f"rule {name} cost {cost}:")
        return f"{text}:- goal({' and '.join(map(str, self.goal)) or 'true'}).\n"

    @property
    def start(self):
        return frozenset(fact_of(fact, {}) for fact in self.program.facts)

    def meets_goal(self, state):
        return bool(matches(self.goal, closure(self.program.definitions, state)))

    def moves(self, state):
        """Each `(action, cost, next state)`."""
        facts = closure(self.program.definitions, state)
        for rule in self.program.productions:
            for bindings in matches(rule.conditions, facts):
                removed, added = set(), set()
                if not _fire(rule.postconditions, bindings, state, facts, removed, added, True):
                    continue
                after = state - removed | added
                keys = [row[0] for name, row in after if name == RECORD]
                if len(keys) == len(set(keys)):
                    name, row = fact_of(rule.action or Atom(rule.name), bindings)
                    yield (name, [*map(plain, row)]), self.costs.get(rule.name, 1), after

    def distances(self, most):
        """The least cost of each state, or None if there are more than `most`."""
        settled, turns = {}, count()
        frontier = [(0, 0, self.start)]
        while frontier:
            cost, _, state = heappop(frontier)
            if state not in settled:
                settled[state] = cost
                if len(settled) > most or len(state) > 30:
                    return None
                for _, price, after in sorted(self.moves(state), key=lambda m: repr(sorted(m[2]))):
                    heappush(frontier, (cost + price, next(turns), after))
        return settled

    def accepts(self, plan):
        """Whether the steps can be taken, and reach the goal at the cost that the plan claims."""
        ends = {(self.start, 0)}
        for step in plan.steps:
            ends = {
                (after, cost + price)
                for state, cost in ends
                for action, price, after in self.moves(state)
                if action == (step.functor, list(step.args))
            }
        return any(cost == plan.cost and self.meets_goal(state) for state, cost in ends)


def _fire(postconditions, bindings, state, facts, removed, added, is_top):
    for each in postconditions:
        match each:
            case Atom():
                added.add(fact_of(each, bindings))
            case Remove(Atom(name, args)):
                removed.update(f for f in state if f[0] == name and unify(args, f[1], bindings))
            case Set(key, value):
                key = value_of(key, bindings)
                if not (old := [f for f in state if f[0] == RECORD and f[1][0] == key]):
                    return not is_top
                removed.update(old)
                added.add((RECORD, (key, value_of(value, bindings))))
            case ForAll(conditions, inner):
                for known in matches(conditions, facts, bindings):
                    _fire(inner, known, state, facts, removed, added, False)
    return True


def _production(name, conditions, postconditions, action=None):
    return Production(name, 0, tuple(conditions), tuple(conditions), action, tuple(postconditions))


def switches(random):
    """Facts without arguments, with `not`, `or` and conditional effects."""
    facts = [Atom(f"f{n}") for n in range(random.randint(4, 7))]
    negation, conditional = random.choice([0, 0.3]), random.choice([0, 0, 0.5])

    def literals(least, most):
        chosen = random.sample(facts, random.randint(least, most))
        return tuple(Not((fact,)) if random.random() < negation else fact for fact in chosen)

    def changes():
        removed = random.sample(facts, random.randint(0, 2))
        return [*random.sample(facts, random.randint(1, 2)), *map(Remove, removed)]

    rules = []
    for number in range(random.randint(4, 10)):
        conditions, postconditions = [*literals(1, 2)], changes()
        if random.random() < 0.15:
            conditions.append(Or((literals(1, 2), literals(1, 1))))
        if type(conditions[0]) is Atom and random.random() < 0.6:
            postconditions.append(Remove(conditions[0]))
        while random.random() < conditional:
            postconditions.append(ForAll(literals(1, 2), tuple(changes())))
        rules.append(_production(f"r{number}", conditions, postconditions))
    start = tuple(random.sample(facts, random.randint(1, 3)))
    return Program({fact.name: 0 for fact in facts}, {}, start, (), tuple(rules))


def board(random):
    """One token, moved along links, by constants and by arithmetic."""
    links = [Atom("link", (random.randrange(9), random.randrange(9))) for _ in range(10)]
    walls = [Atom("wall", (random.randrange(9),)) for _ in range(2)]
    here, there, leave = Atom("at", (X,)), Atom("at", (Y,)), Remove(Atom("at", (X,)))
    first, second = (Atom("at", (n,)) for n in random.sample(range(9), 2))
    link, go = Atom("link", (X, Y)), Atom("go", (Y,))
    choices = [
        ([here, link, Not((Atom("wall", (Y,)),))], [there, leave], go),
        ([Atom("link", (Y, X)), here], [Remove(Atom("at", (Var("_"),))), there], go),
        ([first], [second, Remove(first)], None),
        ([here, Compare("<", X, 7), Is(Y, ("+", X, 2))], [there, leave], go),
        ([here, Atom("wall", (X,))], [first, leave], None),
    ]
    chosen = random.sample(choices, random.randint(1, 3))
    rules = tuple(_production(f"r{number}", *each) for number, each in enumerate(chosen))
    facts = (Atom("at", (random.randrange(9),)), *links, *walls)
    return Program({"at": 1, "link": 2, "wall": 1}, {}, facts, (), rules)


def general(random):
    """Variables, arithmetic, definitions, aggregates, records, wildcards and `forall`."""
    features = FEATURES - {"mixed", "list"}
    if random.random() < 0.7:
        features -= {"aggregate", "recursion"}
    while True:
        author = Author(random, features, frozenset({"set", "wildcard", "forall"}))
        program, _ = author.case(random.random() < 0.5, True, 0)
        # Two `set`s of one key merge, which this brute force does not copy.
        if all(str(rule).count("set slot") < 2 for rule in program.productions):
            return program


def task_and_cost(random, make_program, most=120):
    """A task with a few states or more, and the least cost of its goal or None."""
    while True:
        program = make_program(random)
        prices = random.choice([[1], [1], [0, 1, 2, 5]])
        task = Task(program, {rule.name: random.choice(prices) for rule in program.productions})
        if (distances := task.distances(most)) and len(distances) > 3:
            break
    far = list(distances)[random.choice([-1, -1, -2, random.randrange(len(distances))])]
    changing = sorted(set().union(*(state ^ task.start for state in distances)), key=repr)
    goal, blanks = [], count()
    for name, row in random.sample(changing, min(len(changing), random.randint(1, 5))):
        args = [Var(f"_{next(blanks)}") if random.random() < 0.1 else plain(each) for each in row]
        fact = Atom(name, tuple(args))
        goal.append(fact if ((name, row) in far) != (random.random() < 0.1) else Not((fact,)))
    if make_program is board and random.random() < 0.7:
        goal = [Atom("at", (random.randrange(9),))]
    if random.random() < 0.15:
        goal = [Or((tuple(goal[1:]) or tuple(goal), (Not((goal[0],)), goal[-1])))]
    task.goal = tuple(goal)
    return task, min((c for state, c in distances.items() if task.meets_goal(state)), default=None)
