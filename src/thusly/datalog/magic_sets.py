"""The demand transformation, or magic sets (Bancilhon, Maier, Sagiv and Ullman, 1986).

Each way of calling a relation gets a magic relation, which holds the values asked for. Rules gain a
guard on it, and new rules pass the demand on. Relations keep their names, and every row in one is
true; all the rows are there only for values that were asked for.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from thusly.core.terms import Key, Pattern, Variable
from thusly.datalog.adornments import HELPER, Adornment, adornment_of, derived_rule, ends_of
from thusly.datalog.factoring import FUNCTIONS, Factoring, exactness_tests
from thusly.datalog.linear_recursion import LinearRules, Step, Transitive, right_linear, transitive
from thusly.datalog.sideways import subgoals
from thusly.syntax.analysis.binding import binds, variables_of, walk
from thusly.syntax.analysis.dependencies import depends_on, read_by
from thusly.syntax.analysis.graphs import components
from thusly.syntax.analysis.ordering import order
from thusly.syntax.analysis.stratification import stratify
from thusly.syntax.conditions import Aggregate, Call, Condition, Match, Not, Or
from thusly.syntax.model import Definition, Rules


class Method(NamedTuple):
    """A way to rewrite recursions. Which is quickest depends on the values that are asked for.

    With `drops_an_end`, a path with both ends bound is factored from one. With `is_exact`, the
    terms of totals may be reordered.
    """

    factoring: bool = True
    drops_an_end: bool = False
    is_exact: bool = True


class Rewritten(NamedTuple):
    """Definitions under demand.

    `whole` are the relations that are derived in full, `aliases` other names for told rows, and
    `factored` the calls that could be factored. `capped` are the relations that grow too large if
    the method is the wrong one for the facts. With `has_totals`, some contexts accumulate.
    `methods` are this one and the others that would give other rules.
    """

    rules: Rules
    whole: Collection[Key]
    aliases: dict[Key, Key]
    factored: list[Adornment]
    capped: list[Key]
    has_totals: bool
    methods: list[Method]


def guard_of(rule: Definition) -> list[Key]:
    """The helper relation that a rewritten rule starts with, if it does."""
    first = [each.key for each in rule.conditions[:1] if rule.source and isinstance(each, Match)]
    return [key for key in first if key[0].startswith(HELPER)]


def rewrite(rules: Rules, calls: Collection[Adornment], method: Method) -> Rewritten:
    """The rules that answer these calls. The values are told to `call.named("magic")`."""
    whole: set[Key] = set()
    untouched: set[Key] = set()
    while True:
        rewriting = _MagicRewriting(rules, whole, untouched, method)
        if not rewriting.run(calls):
            continue
        # Demand can close a cycle through a negation. What is negated is then derived as written.
        if not (negated := _negated_in_a_cycle(rewriting.definitions)):
            break
        untouched |= rules.definitions.keys() & depends_on(rules, negated)
        whole |= untouched
    definitions = {key: tuple(each) for key, each in rewriting.definitions.items()}
    strata = stratify(definitions, rules.clauses, rules.declared, rewriting.modes)
    rewritten = replace(
        rules,
        definitions=definitions,
        strata=strata,
        productions=(),
        modes=rewriting.modes,
        functions={**rules.functions, **FUNCTIONS},
    )
    return Rewritten(
        rewritten,
        whole,
        rewriting.aliases,
        rewriting.factored,
        rewriting.capped,
        rewriting.has_totals,
        list(rewriting.methods),
    )


class _MagicRewriting:
    """One attempt at the transformation. It adds to `whole` what turns out to be asked in full."""

    def __init__(self, rules: Rules, whole: set[Key], untouched: set[Key], method: Method) -> None:
        self.definitions: dict[Key, list[Definition]] = {}
        self.aliases: dict[Key, Key] = {}
        self.factored: list[Adornment] = []
        self.capped: list[Key] = []
        self.has_totals = False
        self.methods = {method: None}
        self.modes = dict(rules.modes)
        self._rules = rules
        self._whole = whole
        self._untouched = untouched
        self._method = method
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
        if call.columns and self._define_recursion(call):
            return
        for rule in rules.definitions[call.key]:
            self._guard(rule, self._magic(call, "magic", rule) if call.columns else None)

    def _define_recursion(self, call: Adornment) -> bool:
        """Write rules that are quicker than guarded ones, and say whether there were any."""
        rules, method = self._rules, self._method
        if (closure := transitive(rules, *call)) and (method.is_exact or not closure.accumulation):
            self._linearise(call, closure)
            return True
        for end in (call, *ends_of(rules, *call)):
            linear = right_linear(rules, *end)
            if not linear or (linear.right[0].accumulation and not method.is_exact):
                continue
            if end is not call and not any(self._binds_end(s, call, end) for s in linear.right):
                continue
            self.factored.append(call)
            other = (False, False) if end is call else (True, True)
            self.methods[Method(*other, method.is_exact)] = None
            if end is call and method.factoring:
                self._factor(call, linear)
            elif end is not call and method.drops_an_end:
                self._ask_for_one_end(call, end)
            else:
                self.capped += call.key, call.named("magic")
                return False
            return True
        return False

    def _binds_end(self, step: Step, call: Adornment, end: Adornment) -> bool:
        """Whether the rule, guarded as usual, would also walk the paths from that end."""
        given = variables_of(*call.select(step.rule.args))
        passed = subgoals(self._rules, step.rule.conditions, given)
        return any(each.match is step.call and {*end.columns} <= {*each.columns} for each in passed)

    def _ask_for_one_end(self, call: Adornment, end: Adornment) -> None:
        """With both ends bound, each value of the far end would have the paths walked again."""
        values = {column: self._fresh() for column in call.columns}
        like = self._rules.definitions[call.key][0]
        asked = Match(call.named("magic"), tuple(values.values()), like.span)
        self.capped.append(call.key)
        if self._demand(end):
            self._add(end.named("magic"), [values[at] for at in end.columns], [asked], like)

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
        rule = derived_rule(like, key, args, _with_own_aggregates(conditions))
        self.definitions.setdefault(key, []).append(rule)

    def _guard(
        self,
        rule: Definition,
        guard: Match | None,
        exit_only: tuple[Match, Adornment] | None = None,
        after: Sequence[Condition] = (),
    ) -> None:
        """Add a guarded rule, and the rules that pass its demand on."""
        guards = (guard,) if guard else ()
        # With the guard's variables bound, a test could otherwise go ahead of its own guards.
        conditions = order(rule.conditions) if guard else rule.conditions
        self._add(rule.key, rule.args, (*guards, *conditions, *after), rule)
        given = variables_of(*guard.args) if guard else ()
        last = exit_only[0] if exit_only else None
        for match, columns, before in subgoals(self._rules, rule.conditions, given, last=last):
            bound = () if rule.key in self._untouched else columns
            call, role = adornment_of(self._rules, match, bound), "magic"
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
        tests = exactness_tests(closure, self._fresh)
        self._guard(rule, self._magic(call, "magic", rule), (closure.second, call), tests)

    def _factor(self, call: Adornment, linear: LinearRules) -> None:
        factoring = Factoring(call, linear, self._fresh)
        self.aliases |= factoring.told
        self.capped += factoring.contexts.values()
        self.has_totals |= factoring.total is not None
        for key, context in factoring.contexts.items():
            if factoring.total and (modes := self._rules.modes.get(key)):
                self.modes[context] = (modes[0]._replace(column=context[1] - 1),)
        for rule, guard, after in factoring.rules():
            self._guard(rule, guard, after=after)
        for step in linear.left:
            self._guard(step.rule, self._magic(call, "magic", step.rule))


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
