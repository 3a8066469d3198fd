"""Program transformation: the program that the Prolog engine runs to ground another.

A followed predicate `p/n` gets a copy with one more argument, for the literals that a solution
rests on. Where solutions may repeat or recur, a tabled entry in front of the copy records each
as a ground rule, and passes on one literal for each answer. Under `findall`, a predicate that
is not recursive is called through a second copy, which has no table and keeps the written order.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from math import inf
from typing import Any, cast

from thusly.core.cells import Row, freeze, thaw
from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import (
    Boxed,
    Compound,
    Key,
    Pattern,
    Variable,
    args_of,
    fold,
    indicator,
    key_of,
    make_term,
    variables,
)
from thusly.probability.ground.bodies import BodyRewriting, Scheme
from thusly.probability.ground.call_graph import SELECTIONS, CallGraph, ProgramRule, callees
from thusly.probability.ground.program import TRUE, GroundProgram
from thusly.probability.ground.propositional import Propositions
from thusly.probability.ground.supports import RULE, Goal, conjunction, conjuncts, site, support
from thusly.probability.ground.weights import weights_of
from thusly.prolog.definitions import clauses_of
from thusly.prolog.protocol import in_library
from thusly.syntax.analysis.meta_predicates import ALL_SOLUTIONS, CONNECTIVES, NEGATIONS
from thusly.syntax.facts import WrittenFacts
from thusly.syntax.model import Chance, Clause, Rules
from thusly.syntax.records import Record

# Names that a program can only write in quotes. `plain_names` takes them out of messages.
_COPY, _ENTRY, _EACH, _ROWS, _DENIAL = "$copy ", "$entry ", "$each ", "$rows ", "$not "
_CONTROL = {("true", 0), ("fail", 0), ("!", 0), (",", 2), (";", 2), ("->", 2), ("\\+", 1)}
DRIVER = "$tasks"
"""`DRIVER(Last)` runs the recorder's tasks, from number 0."""


@dataclass(frozen=True, slots=True, eq=False)
class Instances:
    """A chance with variables or a body. Each binding of `variables` is a choice of its own."""

    chance: Chance
    variables: tuple[Variable, ...]
    weights: tuple[float, ...] | None
    """None when they depend on the variables."""
    shown: Pattern
    """A term of the variables of the heads and the chances, which must all be bound."""


@dataclass(frozen=True, slots=True, eq=False)
class Listing:
    """A goal whose solutions do not depend on the call, and so are stored once, as `row`."""

    row: Pattern
    goal: Pattern


def rows_key(key: Key) -> Key:
    """The relation of a followed predicate's facts, each with its literal."""
    return (_ROWS + key[0], key[1] + 1)


class Rewriting:
    """A program with its copies, which is `rules`. `start` has the choices that are ground already.

    `rows` are the facts that go with those, and `with_facts` the predicates whose told facts the
    new program expects under `rows_key`.
    """

    def __init__(
        self,
        rules: Rules,
        clauses: Mapping[Key, Sequence[Clause]],
        with_derivations: bool,
        explaining: bool,
    ) -> None:
        self.start = GroundProgram()
        self.heads: dict[int, Pattern] = {}
        self.head_spans: dict[int, Span] = {}
        self.rows: dict[Key, list[Row]] = {}
        self._functions = rules.functions
        self._explaining = explaining
        self._numbers = count()
        self.instances: list[Instances] = []
        self._written: dict[Key, list[ProgramRule]] = {}
        self._spans: dict[Key, Span | None] = {}
        for chance in rules.chances:
            self._take_chance(chance)
        chances = list(self._written)
        self._denied = {key for key in chances if (_DENIAL + key[0], key[1]) in self._written}
        for key, each in clauses.items():
            self._written.setdefault(key, []).extend(
                ProgramRule(c.head, c.body, c.span) for c in each
            )
        for key in rules.definitions:
            self._written.setdefault(key, []).extend(_definitions(rules, key))
        heads = {key: self._general(key) for key in self._written}
        denials = {
            key: [ProgramRule(heads[key], ("\\+", _denial(heads[key])), self._spans[key])]
            for key in self._denied
        }
        self.reach = CallGraph(
            {key: [*each, *denials.get(key, ())] for key, each in self._written.items()},
            chances,
            rules.declared,
            left_alone={*rules.definitions, *rules.tabled, *rules.dynamic},
        )
        followed = [key for key in self._written if key in self.reach.followed]
        self.propositions = Propositions(
            self._written,
            self.rows,
            () if with_derivations or explaining else self._maybe_ground(followed, rules),
            rules.declared - rules.dynamic - self._written.keys(),
        )
        for key in self.propositions.keys:
            self._spans.setdefault(key, self._written[key][0].span if self._written[key] else None)
            self._written[key], self.rows[key] = [], []
        self.with_facts = [
            k for k in followed if k not in clauses and k not in self.propositions.keys
        ]
        self.entries = {k: (_ENTRY if self._needs_table(k) else _COPY) + k[0] for k in followed}
        untabled = set(followed) - self.reach.recursive - self._denied - rules.tabled
        untabled -= rules.definitions.keys()
        derivations = self.entries | {key: _EACH + key[0] for key in untabled}
        self.scheme = Scheme(
            self.reach,
            self.entries,
            derivations if with_derivations else None,
            explaining,
            ("in", 2) in rules.words,
        )
        self._clauses = {
            key: tuple(map(self._watched, each)) if key in self.reach.recursive else tuple(each)
            for key, each in clauses.items()
        }
        self._relations = {rows_key(key) for key in followed}
        for key in followed:
            self._add_copy(key, heads[key], key in self.rows or key not in clauses)
            if self.entries[key].startswith(_ENTRY):
                self._add_entry(key, heads[key])
            if with_derivations and key in untabled:
                self._add_derivations(key, heads[key], rules, key not in clauses)
        for key in chances:
            self._add_guard(key, heads[key])
        self._clauses[DRIVER, 1] = (_driver(),)
        self.rules = replace(
            rules,
            facts=WrittenFacts(fact for fact in rules.facts if fact.key not in self._clauses),
            clauses=cast(Any, self._clauses),  # Told and added clauses have no place in a file.
            definitions={k: each for k, each in rules.definitions.items() if k not in chances},
            chances=(),
            directives=(),
            declared=rules.declared | self._relations,
            tabled=rules.tabled.union(
                (name, key[1] + 1) for key, name in self.entries.items() if name.startswith(_ENTRY)
            ),
        )

    def _maybe_ground(self, followed: Sequence[Key], rules: Rules) -> list[Key]:
        """Those that rest on chances, unless they are denied, dynamic or chosen with variables."""
        barred = self._denied.union(rules.dynamic)
        for each in self.instances:
            if each.variables:
                barred |= {key_of(head) for _, head in each.chance.choices}
        return [
            key
            for key in followed
            if key in self.reach.chancy and key not in barred and not key[0].startswith(_DENIAL)
        ]

    def _fresh(self) -> Variable:
        return Variable(f"G#{next(self._numbers)}")

    def _general(self, key: Key) -> Pattern:
        return make_term(key[0], [self._fresh() for _ in range(key[1])])

    def _take_chance(self, chance: Chance) -> None:
        chances = [each for each, _ in chance.choices]
        heads = []
        for _, head in chance.choices:
            denies = key_of(head) in (("\\+", 1), ("not", 1))
            atom = args_of(head)[0] if denies else head
            if type(atom) not in (str, tuple) or key_of(atom) in _CONTROL:
                hint = "Give the chance to one fact, and use that in a rule."
                raise Error("a chance cannot be given to this", chance.span, hint)
            heads.append(_denial(atom) if denies else atom)
            for each in (atom, heads[-1]):
                self._written.setdefault(key_of(each), [])
                self._spans.setdefault(key_of(each), chance.span)
        weights = None
        if not (open_chances := variables(("chances", *chances))):
            weights = weights_of(chances, chance.span, self._functions)
        shown = ("shown", "true", *variables(("chance", *heads, *open_chances)))
        unbound = variables((",", shown, chance.body))
        if weights is not None and not unbound and chance.body == "true":
            first = self.start.add_choice(weights, len(heads))
            for node, head in enumerate(heads, first):
                self.heads[node], self.head_spans[node] = head, chance.span
                row = (*map(freeze, args_of(head)), node)
                self.rows.setdefault(key_of(head), []).append(row)
            return
        for place, head in enumerate(heads):
            choice = (len(self.instances), place)
            self._written[key_of(head)].append(ProgramRule(head, chance.body, chance.span, choice))
        self.instances.append(Instances(chance, tuple(unbound), weights, shown))

    def _needs_table(self, key: Key) -> bool:
        rules = self._written[key]
        if key in self._denied:
            return True
        if not self.reach.is_called(key):
            return False
        rows = [row[:-1] for row in self.rows.get(key, ())]
        if not rules:
            return len(set(rows)) < len(rows)
        if rows or len(rules) > 1:
            return True
        rule = rules[0]
        return not self._can_be_listed(rule) and not (
            callees(rule.body, self.reach.own).isdisjoint(self.reach.followed)
            and set(variables(rule.body)) <= set(variables(rule.head))
        )

    def _can_be_listed(self, rule: ProgramRule) -> bool:
        """Whether the rule selects a value, and nothing before that depends on its head."""
        if self._explaining or SELECTIONS.isdisjoint(self.reach.calls[key_of(rule.head)]):
            return False
        *before, last = conjuncts(rule.body) or ["true"]
        return (
            rule.choice is None
            and key_of(last) in SELECTIONS
            and key_of(last) not in self.reach.own
            and callees(conjunction(before), self.reach.own).isdisjoint(self.reach.uncertain)
            and set(variables(rule.head)) <= set(variables(("out", *args_of(last)[-2:])))
            and set(variables(rule.head)).isdisjoint(
                variables(("in", *args_of(last)[:-2], *before))
            )
        )

    def _add_copy(self, key: Key, general: Pattern, has_rows: bool) -> None:
        name = _COPY + key[0]
        rules = self._written[key]
        if key in self._spans and ("!", 0) in self.reach.calls[key]:
            cutting = next(rule for rule in rules if ("!", 0) in callees(rule.body, self.reach.own))
            message = f"odds cannot follow a cut in `{indicator(key)}`, which has chances"
            raise Error(message, cutting.span, "Use `\\+`, or move the cut to its own predicate.")
        clauses = [self._copy_clause(name, key, rule) for rule in rules]
        if has_rows:
            arguments = (*args_of(general), self._fresh())
            span = self._spans[key] if key in self._spans else rules[0].span
            clauses.append(Clause((name, *arguments), (rows_key(key)[0], *arguments), span))
        self._clauses[name, key[1] + 1] = tuple(clauses)

    def _add_derivations(self, key: Key, general: Pattern, rules: Rules, has_facts: bool) -> None:
        """The copy that `findall` calls: chances, rules and facts as written, then told facts."""
        name, stored = _EACH + key[0], rows_key(key)[0]
        clauses = [self._copy_clause(name, key, rule) for rule in self._written[key]]
        for *row, node in self.rows.get(key, ()):
            assert type(node) is int
            clauses.append(Clause((name, *map(thaw, row), node), "true", self.head_spans[node]))
        facts = list(rules.facts.of(key)) if has_facts else []
        for fact in facts:
            arguments = (*map(thaw, fact.row), TRUE)
            clauses.append(Clause((name, *arguments), (stored, *arguments), fact.span))
        files = {source.name: number for number, source in enumerate(rules.sources)}
        clauses.sort(
            key=lambda c: (files.get(c.span.source.name, 0), c.span.start) if c.span else (inf, 0)
        )
        if has_facts:
            arguments = (*args_of(general), TRUE)
            written = Boxed((frozenset, frozenset(fact.row for fact in facts)))
            body = (",", (stored, *arguments), ("$unwritten", general, written))
            clauses.append(Clause((name, *arguments), body, self._spans.get(key)))
        self._clauses[name, key[1] + 1] = tuple(clauses)

    def _watched(self, clause: Clause) -> Clause:
        """The clause, where a `findall` that calls it again is stopped if it meets its own goal."""
        key = key_of(clause.head)

        def parts(goal: Pattern) -> tuple[Pattern, ...] | None:
            return args_of(goal) if key_of(goal) in CONNECTIVES | NEGATIONS else None

        def watch(goal: Pattern) -> Pattern:
            if key_of(goal) not in ALL_SOLUTIONS or not self.reach.leads_back(goal, key):
                return goal
            outer = self._fresh()
            place = site(clause.span)
            return (",", ("$open", place, goal, outer), (",", goal, ("$close", outer)))

        body = fold(clause.body, parts, watch, lambda node, inner: (node[0], *inner))
        return replace(clause, body=body)

    def _copy_clause(self, name: str, key: Key, rule: ProgramRule) -> Clause:
        whole: Compound = (":-", rule.head, rule.body)
        if rule.choice is not None:
            instances = self.instances[rule.choice[0]]
            whole = (*whole, instances.shown)
        body = BodyRewriting(
            self.scheme, self._fresh, rule.span, whole, key, name.startswith(_EACH)
        )
        goal, literals = body.rewrite(rule.body)
        arguments = args_of(rule.head)
        choice: Pattern = TRUE
        if rule.choice is not None:
            choice = self._fresh()
            chosen = ("$choose", Boxed((Instances, instances)), rule.choice[1])
            goal = (",", goal, (*chosen, make_term("values", instances.variables), choice))
        elif self._can_be_listed(rule):
            row = (f"$listing {next(self._numbers)}", *arguments, support(literals))
            self._relations.add(key_of(row))
            goal = (",", ("$list", Boxed((Listing, Listing(row, conjunction([goal]))))), row)
        if self._explaining:
            literals = [(RULE, site(rule.span), choice, support(literals))]
        elif rule.choice is not None:
            literals.append(choice)
        return Clause((name, *arguments, support(literals)), conjunction([goal]), rule.span)

    def _add_entry(self, key: Key, general: Pattern) -> None:
        call, found, atom = self._fresh(), self._fresh(), self._fresh()
        span = self._spans.get(key) or self._written[key][0].span
        goals: list[Goal] = [("$enter", general, call), (_COPY + key[0], *args_of(general), found)]
        literals: list[Goal] = [found]
        if key in self._denied:
            body = BodyRewriting(self.scheme, self._fresh, span, general, key)
            goal, more = body.rewrite(("\\+", _denial(general)))
            goals.append(goal)
            literals += more
        goals.append(("$derive", site(span), call, general, support(literals), atom))
        head = (_ENTRY + key[0], *args_of(general), atom)
        self._clauses[key_of(head)] = (Clause(head, conjunction(goals), span),)

    def _add_guard(self, key: Key, general: Pattern) -> None:
        """Under its own name a chance is reached only by what grounding cannot follow."""
        feature = (
            f"the call of `{indicator(key)}` by a built-in such as `predsort`,"
            " or by a condition or `once` that binds variables"
        )
        span = self._spans[key]
        self._clauses[key] = (Clause(general, ("$refuse", site(span, feature)), span),)


def _definitions(rules: Rules, key: Key) -> Iterator[ProgramRule]:
    """A relation's definitions as the engine runs them, less its check that a key has one row."""
    for clause in clauses_of(rules, key, bound=0):
        goals = conjuncts(clause.body)
        if goals and key_of(goals[-1]) == ("$conclude", 3):
            goals[-1] = ("$conform", Boxed((Record, rules.records[key])), *args_of(goals[-1])[1:])
        yield ProgramRule(clause.head, conjunction(goals), clause.span)


def _driver() -> Clause:
    last, number, goal = Variable("Last"), Variable("Number"), Variable("Goal")
    each = in_library(("between", 0, last, number))
    body = conjunction([each, ("$task", number, goal), ("call", goal), "$found"])
    return Clause((DRIVER, last), body, None)


def plain_names(message: str) -> str:
    """A message of the engine, with each copy and entry named as the user's predicate."""
    start, mark, culprits = message.partition(", in `")
    made = re.findall(r"`(\$(?:copy|entry|each|rows) )?([^`]*)/(\d+)`", f"`{culprits}")
    names = [f"`{name}/{int(n) - bool(ours)}`" for ours, name, n in made if name[:1] != "$"]
    return f"{start}, in {', '.join(dict.fromkeys(names))}" if mark and names else start


def _denial(atom: Pattern) -> Pattern:
    """What a negative head derives. The atom holds when it is derived and this is not."""
    return make_term(_DENIAL + key_of(atom)[0], args_of(atom))
