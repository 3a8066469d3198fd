"""Replays explanations against the naive interpreter. Nothing here comes from the engine."""

from dataclasses import dataclass

from tests.oracle import language
from tests.oracle.interpreter import Interpreter
from tests.oracle.language import Aggregate, Atom, Between, Compare, Is, Not, Or, Var
from tests.oracle.matching import aggregate, exact, fact_of, matches, satisfy, unify, value_of
from thusly import Term, Variable


class Rejected(Exception):
    pass


def require(truth, step, complaint):
    if not truth:
        raise Rejected(f"{step.text}: {complaint}")


@dataclass
class State:
    """`writers` gives each stored fact's firing, or None if it was told."""

    facts: set
    writers: dict


@dataclass
class Fired:
    before: State
    production: language.Production
    bindings: dict


class Witness(Interpreter):
    """An interpreter that remembers how things stood before each firing."""

    def __init__(self, program):
        self.firings, self.writers, self.removers = [], {}, {}
        super().__init__(program)

    def state(self):
        return State(self.everything(), dict(self.writers))

    def _change(self, removals, additions, firing=None):
        before = self.state() if firing else None
        super()._change(removals, additions, firing)
        if firing:
            self.firings.append(Fired(before, firing[0], dict(firing[1])))
        number = len(self.firings) if firing else None
        self.removers |= dict.fromkeys(self.writers.keys() - self.ages.keys(), number)
        self.writers = {fact: self.writers.get(fact, number) for fact in self.ages}


class Checker:
    def __init__(self, witness):
        self.witness = witness
        self.now = witness.state()
        lines = str(witness.program).split("\n")
        self.lines = dict(enumerate(lines, 1))
        self.accepted = {}
        self.definitions = {str(each): each for each in witness.program.definitions}

    def accept(self, step, state=None):
        """Raise Rejected unless the step proves its fact, from told facts alone."""
        state, fact = state or self.now, fact_in(step)
        if (id(step), id(state)) not in self.accepted:
            self.accept_fact(step, fact, state)
            # Steps are shared, and replaying each at every use takes exponential time.
            self.accepted[id(step), id(state)] = step

    def accept_fact(self, step, fact, state):
        require(step.holds, step, "is no proof")
        if step.kind == "definition":
            rule = self.definitions.get(self.lines.get(step.line))
            require(rule is not None and rule.head.name == fact[0], step, "cites no such rule")
            heads = unify(rule.head.args, fact[1], {})
            require(heads, step, "is not what the rule gives")
            self.replay(step, rule.written, heads[0], state)
        elif step.kind == "written":
            require(state.writers.get(fact, 0) == step.firing, step, "was not written then")
            self.accept_firing(step)
        else:
            require(step.kind == "told" and not step.because, step, f"rests on {step.kind}")
            require(state.writers.get(fact, 0) is None, step, "was not told")
            if step.line is not None:
                stated = {str(each) + ".": each for each in self.witness.program.facts}
                cited = stated.get(self.lines[step.line])
                require(cited and fact_of(cited, {}) == fact, step, "is not on that line")

    def accept_firing(self, step):
        fired = self.witness.firings[step.firing - 1]
        require(fired.production.name == step.rule, step, "names another rule")
        self.replay(step, fired.production.written, fired.bindings, fired.before)

    def replay(self, step, conditions, bindings, state, parts=None):
        """The bindings under which the step's parts are proofs of the conditions."""
        rejection = Rejected(f"{step.text}: its parts are not the rule's conditions")
        parts = step.because if parts is None else parts
        for flat in without_or(conditions):
            if len(flat) == len(parts):
                try:
                    pairs = list(zip(flat, parts, strict=True))
                    known = bindings
                    for condition, part in pairs:
                        known = bind(condition, part, known)
                    for condition, part in pairs:
                        self.accept_condition(condition, part, known, state)
                    return known
                except Rejected as error:
                    rejection = error
        raise rejection

    def accept_condition(self, condition, step, bindings, state):
        if isinstance(condition, Atom):
            return self.accept(step, state)
        require(step.holds and satisfy(condition, state.facts, bindings), step, "was false")
        require(solutions(step.goal, state.facts, {}), step, "says something false")
        for failure in step.because if isinstance(condition, Not) else ():
            self.accept_failure(failure)
        if isinstance(condition, Aggregate):
            rows = [
                self.replay(row, condition.conditions, bindings, state, parts_of(row))
                for row in step.because
            ]
            expected = matches(condition.conditions, state.facts, bindings)
            require(all(row in expected for row in rows), step, "has a row too many")
            require(len(rows) == len(expected), step, "lacks a row")
            require(all(row in rows for row in expected), step, "lacks a row")
        return None

    def accept_failure(self, failure):
        """Raise Rejected unless all that is blamed fails, and all that is said to hold does."""
        if self.accepted.get(id(failure)) is failure:
            return None
        require(not failure.holds, failure, "is no failure")
        require(not solutions(failure.goal, self.now.facts, {}), failure, "really holds")
        if failure.kind == "removed":
            return self.accept_firing(failure)
        if failure.kind in ("definition", "rules", "either", "conjunction"):
            require(not all(each.holds for each in failure.because), failure, "blames nothing")
        require(failure.because or failure.kind != "blocked", failure, "has no blocker")
        for part in failure.because:
            if not part.holds:
                self.accept_failure(part)
            elif part.kind in ("told", "written", "definition"):
                self.accept(part)
            else:
                require(solutions(part.goal, self.now.facts, {}), part, "really fails")
        self.accepted[id(failure)] = failure
        return None


def fact_in(step):
    return step.goal.functor, tuple(map(exact, step.goal.args))


def parts_of(row):
    return row.because if row.kind == "conjunction" else (row,)


def without_or(conditions):
    """Each list of conditions that comes from choosing one branch of every `or`."""
    if not conditions:
        return [[]]
    first, rest = conditions[0], without_or(conditions[1:])
    is_or = isinstance(first, Or)
    heads = [flat for side in first.branches for flat in without_or(side)] if is_or else [[first]]
    return [head + tail for head in heads for tail in rest]


def bind(condition, step, bindings):
    """The bindings, with the values that the step gives to the condition."""
    goal = step.goal
    match condition:
        case Atom(name, args):
            values = goal.args
        case Is(target):
            name, args, values = "is", [target], goal.args[:1]
        case Between(_, _, target):
            name, args, values = "between", [target], goal.args[2:]
        case Aggregate(_, _, _, result):
            name, args, values = "aggregate_all", [result], goal.args[2:]
        case Compare(name):
            args = values = ()
        case Not():
            name, args, values = "not", (), ()
    require(goal.functor == name and len(args) == len(values), step, f"is not `{condition}`")
    found = unify(args, [exact(value) for value in values], bindings)
    require(found, step, f"has other values than `{condition}`")
    return found[0]


def solutions(goal, facts, bindings):
    """Every way in which the goal of a step holds, read from its term alone."""
    name, args = (goal.functor, goal.args) if isinstance(goal, Term) else (goal, ())
    if name == ",":
        firsts = solutions(args[0], facts, bindings)
        return [each for first in firsts for each in solutions(args[1], facts, first)]
    if name == ";":
        return [each for side in args for each in solutions(side, facts, bindings)]
    if name == "not":
        return [] if solutions(args[0], facts, bindings) else [bindings]
    if name == "aggregate_all":
        rows = {frozenset(each.items()) for each in solutions(args[1], facts, bindings)}
        function, template = (
            ("count", 0) if args[0] == "count" else (args[0].functor, *args[0].args)
        )
        total = aggregate(function, [value_of(argument(template), dict(row)) for row in rows])
        return [] if total is None else unify([argument(args[2])], [total], bindings)
    if name == "=":
        left, right = (each.args if isinstance(each, Term) else [each] for each in args)
        return unify(list(map(argument, right)), list(map(exact, left)), bindings)
    args = tuple(map(argument, args))
    makers = {"is": Is, "between": Between}
    if name in makers:
        return satisfy(makers[name](*args), facts, bindings)
    condition = Atom(name, args) if name.isidentifier() else Compare(name, *args)
    return satisfy(condition, facts, bindings)


def argument(value):
    if isinstance(value, Term):
        return value.functor, *map(argument, value.args)
    return Var(value.name) if isinstance(value, Variable) else value
