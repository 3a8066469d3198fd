"""The demand transformation, or magic sets (Bancilhon, Maier, Sagiv and Ullman, 1986).

Each way of calling a relation gets a magic relation, which holds the values asked for. Rules gain a
guard on it, and new rules pass the demand on. Relations keep their names, and every row in one is
true; all the rows are there only for values that were asked for.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import combinations, count
from typing import NamedTuple

from thusly.core.terms import Key, Pattern, Variable
from thusly.datalog.linear_recursion import LinearRules, Transitive, right_linear, transitive
from thusly.datalog.sideways import subgoals
from thusly.store import Columns
from thusly.syntax.analysis.binding import binds, variables_of, walk
from thusly.syntax.analysis.dependencies import depends_on, read_by
from thusly.syntax.analysis.graphs import components
from thusly.syntax.analysis.ordering import order
from thusly.syntax.analysis.stratification import stratify
from thusly.syntax.conditions import Aggregate, Call, Condition, Match, Not, Or
from thusly.syntax.model import Definition, Rules

HELPER = "\0"
"""How the name of each relation that is made here starts."""
_UNCONVERTED = (None, "int", "text")


class Adornment(NamedTuple):
    """A way to call a relation: with values for these columns."""

    key: Key
    columns: Columns

    def named(self, role: str, copies: int = 1) -> Key:
        """A helper relation for this call."""
        return f"{HELPER}{role} {self.key} {self.columns}", copies * len(self.columns)

    def select(self, args: Sequence[Pattern]) -> tuple[Pattern, ...]:
        return tuple([args[at] for at in self.columns])


class Rewritten(NamedTuple):
    """Definitions under demand.

    `whole` are the relations that are derived in full, `aliases` other names for told rows, and
    `factored` the calls that could be factored.
    """

    rules: Rules
    whole: Collection[Key]
    aliases: dict[Key, Key]
    factored: list[Adornment]


def adornment(rules: Rules, key: Key, columns: Iterable[int]) -> Adornment:
    """A call, with only those of its bound columns that may restrict the relation's rules."""
    # A best value is found among all the values, and a clash of keys among all of a key's rows.
    useful = set(columns) - {mode.column for mode in rules.modes.get(key, ())}
    if record := rules.records.get(key):
        useful &= set(record.key_columns or useful)
        # Nor can a value be looked for among those that have yet to be converted to its type.
        useful = {
            at for at in useful if record.types[at] in _UNCONVERTED and not record.optional[at]
        }
    bound = tuple(sorted(useful))
    if bound and (closure := transitive(rules, key, bound)):
        return Adornment(key, closure.columns)
    if len(bound) > 1 and not right_linear(rules, key, bound):
        # A recursion that grows at both ends would ask for every pair between two bound ones.
        for fewer in combinations(bound, len(bound) - 1):
            if (linear := right_linear(rules, key, fewer)) and linear.left:
                return Adornment(key, fewer)
    return Adornment(key, bound)


def guard_of(rule: Definition) -> list[Key]:
    """The helper relation that a rewritten rule starts with, if it does."""
    first = [each.key for each in rule.conditions[:1] if rule.source and isinstance(each, Match)]
    return [key for key in first if key[0].startswith(HELPER)]


def rewrite(rules: Rules, calls: Collection[Adornment], *, factoring: bool) -> Rewritten:
    """The rules that answer these calls. The values are told to `call.named("magic")`."""
    whole: set[Key] = set()
    untouched: set[Key] = set()
    while True:
        rewriting = _MagicRewriting(rules, whole, untouched, factoring)
        if not rewriting.run(calls):
            continue
        # Demand can close a cycle through a negation. What is negated is then derived as written.
        if not (negated := _negated_in_a_cycle(rewriting.definitions)):
            break
        untouched |= rules.definitions.keys() & depends_on(rules, negated)
        whole |= untouched
    definitions = {key: tuple(each) for key, each in rewriting.definitions.items()}
    strata = stratify(definitions, rules.clauses, rules.declared, rules.modes)
    rewritten = replace(rules, definitions=definitions, strata=strata, productions=())
    return Rewritten(rewritten, whole, rewriting.aliases, rewriting.factored)


class _MagicRewriting:
    """One attempt at the transformation. It adds to `whole` what turns out to be asked in full."""

    def __init__(self, rules: Rules, whole: set[Key], untouched: set[Key], factoring: bool) -> None:
        self.definitions: dict[Key, list[Definition]] = {}
        self.aliases: dict[Key, Key] = {}
        self.factored: list[Adornment] = []
        self._rules = rules
        self._whole = whole
        self._untouched = untouched
        self._factoring = factoring
        self._stratum_of = {key: stratum for stratum in rules.strata for key in stratum.keys}
        self._calls: dict[Adornment, None] = {}
        self._waiting: list[Adornment] = []
        self._numbers = count()

    def run(self, calls: Collection[Adornment]) -> bool:
        """Say whether the result stands: no relation is both guarded and whole."""
        for call in calls:
            self._demand(call)
        while self._waiting:
            self._define(self._waiting.pop())
        return not any(call.columns and call.key in self._whole for call in self._calls)

    def _demand(self, call: Adornment) -> bool:
        """Have a call's rules written, and say whether they are guarded."""
        if not call.columns:
            self._whole.update(self._stratum_of[call.key].keys)
        if call.key in self._whole:
            call = Adornment(call.key, ())
        if call not in self._calls:
            self._calls[call] = None
            self._waiting.append(call)
        return bool(call.columns)

    def _define(self, call: Adornment) -> None:
        rules = self._rules
        self.definitions.setdefault(call.key, [])
        if call.columns and (closure := transitive(rules, *call)):
            self._linearise(call, closure)
            return
        if call.columns and (linear := right_linear(rules, *call)):
            self.factored.append(call)
            if self._factoring:
                self._factor(call, linear)
                return
        for rule in rules.definitions[call.key]:
            self._guard(rule, self._magic(call, "magic", rule) if call.columns else None)

    def _magic(self, call: Adornment, role: str, rule: Definition) -> Match:
        """The guard of a rule. A Prolog goal is given no more than the rule itself gives it."""
        matched = [binds(each) for each in rule.conditions if isinstance(each, Match)]
        if Call in map(type, walk(rule.conditions)):
            hidden = variables_of(*rule.args).difference(*matched)
            args = [
                self._fresh() if variables_of(a) & hidden else a for a in call.select(rule.args)
            ]
            return Match(call.named(role), tuple(args), rule.span)
        return Match(call.named(role), call.select(rule.args), rule.span)

    def _fresh(self) -> Variable:
        return Variable(f"asked#{next(self._numbers)}#")

    def _add(
        self, key: Key, args: Sequence[Pattern], conditions: Sequence[Condition], like: Definition
    ) -> None:
        rule = _derived(like, key, args, _with_own_aggregates(conditions))
        self.definitions.setdefault(key, []).append(rule)

    def _guard(
        self,
        rule: Definition,
        guard: Match | None,
        exit_only: tuple[Match, Adornment] | None = None,
    ) -> None:
        """Add a guarded rule, and the rules that pass its demand on."""
        guards = (guard,) if guard else ()
        # With the guard's variables bound, a test could otherwise go ahead of its own guards.
        conditions = order(rule.conditions) if guard else rule.conditions
        self._add(rule.key, rule.args, (*guards, *conditions), rule)
        given = variables_of(*guard.args) if guard else ()
        last = exit_only[0] if exit_only else None
        for match, columns, before in subgoals(self._rules, rule.conditions, given, last=last):
            bound = () if rule.key in self._untouched else columns
            call, role = adornment(self._rules, match.key, bound), "magic"
            if exit_only and match is last and set(exit_only[1].columns) <= set(columns):
                call, role = exit_only[1], "exit"
            if self._demand(call):
                key, args = call.named(role), call.select(match.args)
                if not (guard and key == guard.key and _are_same_variables(args, guard.args)):
                    self._add(key, args, (*guards, *before), rule)

    def _linearise(self, call: Adornment, closure: Transitive) -> None:
        """A transitive closure is complete if its second match finds only the exit rules' rows."""
        rule = closure.rule
        values = tuple([self._fresh() for _ in call.columns])
        self._add(call.named("exit"), values, [Match(call.named("magic"), values, rule.span)], rule)
        for each in closure.exits:
            self._guard(each, self._magic(call, "exit", each))
        self._guard(rule, self._magic(call, "magic", rule), (closure.second, call))

    def _factor(self, call: Adornment, linear: LinearRules) -> None:
        """The context transformation (Kemp, Ramamohanarao and Somogyi, 1990).

        A context row pairs values that were asked for with values that they lead to. Only the
        former get rows of the relation, which the exit rules give for the latter.
        """
        context, like = call.named("context", copies=2), linear.right[0].rule
        asked = tuple([self._fresh() for _ in call.columns])
        self._add(context, asked * 2, [Match(call.named("magic"), asked, like.span)], like)

        def reached(rule: Definition) -> Match:
            return Match(context, (*asked, *call.select(rule.args)), rule.span)

        for rule, recursive, rest in linear.right:
            args = (*asked, *call.select(recursive.args))
            self._guard(_derived(rule, context, args, rest), reached(rule))
        told = self.aliases.setdefault(call.key, (f"{HELPER}told {call.key[0]}", call.key[1]))
        cells = tuple([self._fresh() for _ in range(call.key[1])])
        as_told = _derived(like, call.key, cells, [Match(told, cells, like.span)])
        for rule in (as_told, *linear.exits):
            head = dict(enumerate(rule.args)) | dict(zip(call.columns, asked, strict=True))
            self._guard(_derived(rule, call.key, [*head.values()], rule.conditions), reached(rule))
        for step in linear.left:
            self._guard(step.rule, self._magic(call, "magic", step.rule))


def _derived(
    rule: Definition, key: Key, args: Sequence[Pattern], conditions: Sequence[Condition]
) -> Definition:
    return Definition(rule.number, key, tuple(args), tuple(conditions), rule.span, rule.written)


def _with_own_aggregates(conditions: Sequence[Condition]) -> tuple[Condition, ...]:
    """Running results are kept by aggregate, and each rule that has one brings it up to date."""

    def copy(each: Condition) -> Condition:
        if isinstance(each, Not | Aggregate):
            return replace(each, conditions=_with_own_aggregates(each.conditions))
        if isinstance(each, Or):
            return replace(each, branches=tuple(map(_with_own_aggregates, each.branches)))
        return each

    return tuple(map(copy, conditions))


def _are_same_variables(args: Sequence[Pattern], others: Sequence[Pattern]) -> bool:
    pairs = zip(args, others, strict=True)
    return all(type(arg) is Variable and arg == other for arg, other in pairs)


def _negated_in_a_cycle(definitions: dict[Key, list[Definition]]) -> set[Key]:
    """The relations that recur through a `not` or an aggregate."""

    def read(conditions: Iterable[Condition]) -> list[Key]:
        return [key for key in read_by(conditions) if key is not None and key in definitions]

    parts = {
        key: [part for rule in rules for part in walk(rule.conditions)]
        for key, rules in definitions.items()
    }
    negated: set[Key] = set()
    for keys in components(definitions, lambda key: read(parts[key])):
        barriers = [
            part for key in keys for part in parts[key] if isinstance(part, Not | Aggregate)
        ]
        negated.update(set(keys).intersection(read(barriers)))
    return negated
