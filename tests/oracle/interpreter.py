"""Recognise and act, with the closure and the conflict set made afresh after every change."""

from dataclasses import dataclass

from tests.oracle.language import RECORD, Atom, ForAll, Halt, Remove, Set, variables
from tests.oracle.matching import (
    closure,
    evaluate,
    exact,
    fact_of,
    matches,
    satisfy,
    standard_order,
    unify,
    value_of,
)

LONGEST_ADDITIONS = 2_000


class Refused(Exception):
    """A second value for a key, or a `set` of a record that is not there. Nothing has changed."""


@dataclass
class Outcome:
    """`actions` are `(name, row)`, and `conflict_sets` the names of the rules in each cycle.

    The status is `refused` if the run ended at a firing that is an error, and `too large` if at
    one with a huge term: a rule like `p([X, X])` from `p(X)` doubles it each time.
    """

    status: str
    actions: list
    conflict_sets: list
    ranks: list
    """For each cycle before a halt, the rank of each match."""


class Interpreter:
    """A match is `(production, frozenset of bindings)`.

    `ambiguous` is set once a firing makes a match true while one of its conditions, true before
    and after, is false part-way. Which change made that match true is then a matter of opinion.
    """

    def __init__(self, program):
        self.program = program
        self.clock = 0
        self.ages = {}
        self.born = dict.fromkeys(self._matches(), 0)
        self.fired = set()
        self.ambiguous = False
        for fact in program.facts:
            self.add(fact.name, *fact.args)

    def add(self, name, *values):
        self._change([], [(name, tuple(map(exact, values)))])

    def remove(self, name, *values):
        self._change([(name, tuple(map(exact, values)))], [])

    def everything(self):
        """All facts, told and derived, as `(name, row)`."""
        return closure(self.program.definitions, self.ages, self.program.modes)

    def facts(self, name):
        """The rows of a relation, to compare with `exact_rows(kb.facts(name))`."""
        return {row for relation, row in self.everything() if relation == name}

    def run(self, strategy="order", max_steps=None):
        outcome = Outcome("complete", [], [], [])
        while True:
            conflict_set = [match for match in self.born if match not in self.fired]
            names = {production.name for production, _ in conflict_set}
            outcome.conflict_sets.append(names)
            outcome.ranks.append({match: self._rank(match, strategy) for match in conflict_set})
            if not conflict_set:
                return outcome
            winner = min(conflict_set, key=lambda match: self._rank(match, strategy))
            production, bindings = winner[0], dict(winner[1])
            try:
                removals, additions, halts = self.effects(production.postconditions, bindings)
                self._check_keys(removals, additions)
            except Refused:
                outcome.status = "refused"
                return outcome
            if len(repr(additions)) > LONGEST_ADDITIONS:
                outcome.status = "too large"
                return outcome
            if len(outcome.conflict_sets) - 1 == max_steps:
                outcome.status = "limit"
                return outcome
            self._change(removals, additions, firing=winner)
            if production.action:
                outcome.actions.append(fact_of(production.action, bindings))
            if halts:
                outcome.conflict_sets.append({m[0].name for m in self.born if m not in self.fired})
                outcome.status = "halted"
                return outcome

    def effects(self, postconditions, bindings):
        """The facts to remove, the facts to add, and whether to halt."""
        removals, additions, halts = [], [], False
        changed = {}
        for postcondition, known in self._unfold(postconditions, bindings):
            match postcondition:
                case Atom():
                    additions.append(fact_of(postcondition, known))
                case Remove(Atom(name, args)):
                    removals += [f for f in self.ages if f[0] == name and unify(args, f[1], known)]
                case Set(key, value):
                    key = value_of(key, known)
                    old = [f for f in self.ages if f[0] == RECORD and f[1][0] == key]
                    if not old:
                        raise Refused
                    removals += old
                    if key not in changed:
                        changed[key] = len(additions)
                        additions.append(None)
                    additions[changed[key]] = RECORD, (key, value_of(value, known))
                case Halt():
                    halts = True
        return removals, additions, halts

    def _unfold(self, postconditions, bindings):
        for postcondition in postconditions:
            if isinstance(postcondition, ForAll):
                found = matches(postcondition.conditions, self.everything(), bindings)
                for each in sorted(found, key=lambda known: _by_values(postcondition, known)):
                    yield from self._unfold(postcondition.postconditions, each)
            else:
                yield postcondition, bindings

    def _change(self, removals, additions, firing=None):
        """Apply changes as one event: a match that is true before and after has stayed true."""
        self._check_keys(removals, additions)
        removals = [fact for fact in removals if fact not in additions]
        born, states = self.born, [self.everything()] if firing else []
        for fact in removals + additions:
            if (fact in self.ages) == (fact in additions):
                continue
            self.clock += 1
            if self.ages.pop(fact, None) is None:
                self.ages[fact] = self.clock
            born = {match: born.get(match, self.clock) for match in self._matches()}
            states += [self.everything()] if firing else []
        if len(states) > 2:
            self.ambiguous |= any(_flickers(m, states) for m in born if m not in self.born)
        self.born = {match: self.born.get(match, time) for match, time in born.items()}
        self.fired = (self.fired | {firing}) & self.born.keys()

    def _check_keys(self, removals, additions):
        after = (self.ages.keys() - set(removals)) | set(additions)
        keys = [row[0] for name, row in after if name == RECORD]
        if len(keys) != len(set(keys)):
            raise Refused

    def _matches(self):
        facts = self.everything() if self.program.productions else ()
        return [
            (production, frozenset(bindings.items()))
            for production in self.program.productions
            for bindings in matches(production.conditions, facts)
        ]

    def _rank(self, match, strategy):
        """The least rank wins."""
        production, bindings = match[0], dict(match[1])
        place = self.program.productions.index(production)
        ages = [
            self.ages[fact_of(condition, bindings)]
            for condition in production.written
            if isinstance(condition, Atom) and condition.name not in self.program.defined
        ]
        by_strategy = {
            "order": (place, ages),
            "recent": (-self.born[match], place, [-age for age in ages]),
            "specific": (-len(production.written), place, ages),
        }
        priority = evaluate(production.priority, bindings)
        written = production.priority, production.written
        return -priority, by_strategy[strategy], _by_values(written, bindings)


def _by_values(written, bindings):
    """The standard order of the variables' values, as they first appear in what is written."""
    return [standard_order(bindings[each]) for each in variables(written) if each in bindings]


def _flickers(match, states):
    production, bindings = match[0], dict(match[1])
    for condition in production.conditions:
        truth = [bindings in satisfy(condition, facts, bindings) for facts in states]
        if truth[0] and not all(truth):
            return True
    return False
