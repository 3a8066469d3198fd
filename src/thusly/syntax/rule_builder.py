"""Building checked definitions and productions from their syntax trees."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from thusly.core import limits
from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import Key, Pattern, Variable, args_of, indicator, make_term, variables
from thusly.syntax.analysis import binding
from thusly.syntax.analysis.meta_predicates import GOAL_ARGUMENTS, META_PREDICATES, NEGATIONS
from thusly.syntax.analysis.modes import Modes
from thusly.syntax.compared_literals import type_literals
from thusly.syntax.conditions import (
    AGGREGATES,
    NUMERIC_TESTS,
    TERM_TESTS,
    Add,
    Aggregate,
    Between,
    Call,
    Compare,
    Condition,
    Evaluate,
    ForAll,
    Function,
    Halt,
    Match,
    Member,
    Not,
    Or,
    Postcondition,
    Remove,
    Unify,
    Update,
)
from thusly.syntax.counting import Counting
from thusly.syntax.empty_fields import OptionalFields
from thusly.syntax.everyday import IN, WORDS, check_regular_expression, is_computed
from thusly.syntax.fields import (
    FieldTest,
    expand,
    expand_membership,
    expand_whole,
    refuse_tests,
)
from thusly.syntax.model import Clause, Definition, Production
from thusly.syntax.nodes import Membership, Node
from thusly.syntax.prolog_goals import prolog_goal
from thusly.syntax.records import Record
from thusly.syntax.statements import WrittenDefinition, WrittenProduction

if TYPE_CHECKING:
    from thusly.syntax.decisions.table import Table

_NEGATIONS = (("not", 1), ("\\+", 1))
_TESTS = {(name, 2) for name in NUMERIC_TESTS + TERM_TESTS}
_NOT_FACTS = {
    *_TESTS,
    *_NEGATIONS,
    *((name, 2) for name in (",", "and", "or", ";", "->", "is", "=")),
}
_UNSCOPED: frozenset[Variable] = frozenset()


@dataclass(frozen=True)
class RuleBuilder:
    """Resolves the names in a rule, builds its conditions and checks that it is safe."""

    records: Mapping[str, Record]
    relations: AbstractSet[Key]
    """Declared or defined."""
    predicates: Mapping[Key, Sequence[Clause]] | AbstractSet[Key]
    """Those with Prolog clauses."""
    functions: AbstractSet[str]
    is_builtin: Callable[[Key], bool]
    words: AbstractSet[Key]
    """The everyday conditions that are in force."""
    derived: AbstractSet[Key] | None = None
    """The relations that have definitions or chances. None if any may have."""
    tables: Mapping[str, Table] = field(default_factory=dict)
    definitions: Mapping[Key, Sequence[Definition]] = field(default_factory=dict)
    """Those that have been built. They decide where a `between` goes."""

    @cached_property
    def _own(self) -> set[Key]:
        """The names of meta-predicates and everyday conditions that the program has taken."""
        own = {key for key in META_PREDICATES if key in self.relations or key in self.predicates}
        return own | (WORDS - self.words)

    @cached_property
    def _modes(self) -> Modes:
        return Modes(
            self.predicates if isinstance(self.predicates, Mapping) else {}, self.relations
        )

    def definition(self, number: int, written: WrittenDefinition) -> Definition:
        key, args, _, _ = expand_whole(_fact(written.head), self.records)
        head = binding.variables_of(*args)
        conditions, bound = self.conditions(written.body, head)
        if head - bound:
            raise binding.unbound(head - bound, bound, written.head.span, _why(head - bound))
        # Going backward, an error is placed at the whole definition.
        span = OptionalFields(conditions, self.records).place(written.span, conditions)
        return Definition(number, key, args, conditions, span)

    def production(self, number: int, written: WrittenProduction) -> Production:
        parts = [node for node in (written.priority, written.cost, written.action) if node]
        action = written.action
        is_quoted = action and action.key and action.span.text.startswith(f"'{action.key[0]}'(")
        if action and (action.key is None or (action.key in _NOT_FACTS and not is_quoted)):
            hint = (
                "An action is one term, such as `drive(From, To)`; postconditions follow the `;`."
            )
            raise Error("this is not an action", action.span, hint)
        outer = binding.variables_of(*(node.term for node in parts))
        for effect in written.effects.operands(",", "and"):
            if effect.key != ("forall", 2):
                outer |= binding.variables_of(effect.term)
        conditions, bound = self.conditions(written.body, outer)
        for node in parts:
            _require(binding.variables_of(node.term), bound, node.span)
        texts = [node.term for node in (written.priority, written.cost, written.body) if node]
        patterns = [term for part in binding.walk(conditions) for term in binding.patterns_of(part)]
        return Production(
            number,
            number if written.name is None else written.name,
            written.priority.term if written.priority else 0,
            written.cost.term if written.cost else 1,
            conditions,
            written.action.term if written.action else None,
            tuple(self._postconditions(written.effects, bound, 0)),
            tuple(each for each in variables(("", *texts, *patterns)) if each in bound),
            sum(part.key != ("true", 0) for part in written.body.operands(",", "and")),
            written.span,
        )

    def goal(self, body: Node, given: AbstractSet[Variable]) -> tuple[Condition, ...]:
        """A question's conditions. They share whatever every way of meeting them binds."""
        type_literals(body, self.records, self._own)
        conditions = self._conjunction(body, 0)
        conditions = binding.scoped(conditions, binding.always_bound(conditions) | given)
        binding.require_bound(conditions, given)
        return conditions

    def conditions(
        self, body: Node, outer: AbstractSet[Variable], given: AbstractSet[Variable] = _UNSCOPED
    ) -> tuple[tuple[Condition, ...], set[Variable]]:
        """The conditions, and what they bind. `outer` occur around them, and `given` are bound."""
        type_literals(body, self.records, self._own)
        conditions = binding.scoped(self._conjunction(body, 0), outer | given)
        conditions = OptionalFields(conditions, self.records).marked(conditions)
        return conditions, binding.require_bound(conditions, given)

    def _conjunction(self, body: Node, depth: int) -> tuple[Condition, ...]:
        if depth > limits.CONDITION_NESTING.value:
            raise limits.CONDITION_NESTING.refusal("this condition", body.span)
        parts = body.operands(",", "and")
        conditions = [each for part in parts for each in self._condition(part, depth + 1)]
        if any(isinstance(each, Between) for each in conditions):
            conditions = Counting(self.records, self.definitions).arranged(conditions)
        return tuple(conditions)

    def _condition(self, node: Node, depth: int) -> Sequence[Condition]:
        # `X in 1..9` is a constraint of library(clpfd), and so a call of Prolog.
        is_domain = node.key == ("in", 2) and node.args[1].key in (("..", 2), ("\\/", 2))
        if node.key in self.words and not is_domain:
            return self._everyday(node)
        key, args, tests, _ = expand(node, self.records)
        span, checks = node.span, [*self._field_tests(tests)]
        if args and key[0] in self.tables:
            from thusly.syntax.decisions.assembly import lookup_of

            return [lookup_of(self.tables[key[0]], args, span), *checks]
        if key in self.predicates:
            return [self._call(key, args, span), *checks]
        if key not in self.relations:
            special = self._special(node, key, args, depth)
            if special is not None:
                return [*special, *checks]
            if key[0] in self.functions:
                return [Function(key[0], args, span), *checks]
            if key not in META_PREDICATES and self.is_builtin(key):
                return [self._call(key, args, span), *checks]
            if key in GOAL_ARGUMENTS or self.is_builtin(key):
                goal = prolog_goal(node, self.records, self._own, self.functions)
                return [self._call(key, args_of(goal), span)]
        match = Match(key, args, span, self.derived is not None and key not in self.derived)
        return [match, *checks]

    def _field_tests(self, tests: Iterable[FieldTest]) -> Iterator[Condition]:
        for (operator, left, right), node in tests:
            if operator == "in" and not is_computed(node, self.records, self.functions):
                yield Member(left, right, node.span)
            else:
                yield _test(operator, left, right, node.span)

    def _everyday(self, node: Node) -> Sequence[Condition]:
        if node.key == IN and not is_computed(node, self.records, self.functions):
            _, (element, items), tests, _ = expand_membership(node, self.records)
            return [Member(element, items, node.span), *self._field_tests(tests)]
        if node.name == "matches":
            check_regular_expression(node)
        return [Compare(node.name, node.args[0].term, node.args[1].term, node.span)]

    def _call(self, key: Key, args: tuple[Pattern, ...], span: Span) -> Call:
        return Call(key, args, span, self._modes.inputs(make_term(key[0], args)))

    def _special(
        self, node: Node, key: Key, terms: Sequence[Pattern], depth: int
    ) -> Sequence[Condition] | None:
        """The conditions that are not calls: connectives, tests, arithmetic and aggregates."""
        span = node.span
        if key in _TESTS:
            return [_test(key[0], terms[0], terms[1], span)]
        match key:
            case ("true", 0):
                return []
            case ("fail" | "false", 0):
                return [Or((), _UNSCOPED, span)]
            case _ if key in NEGATIONS:
                return [Not(self._conjunction(node.args[0], depth), _UNSCOPED, span)]
            case ("or" | ";", 2):
                branches = node.operands("or", ";")
                if not any(branch.key in (("->", 2), ("*->", 2)) for branch in branches):
                    parts = tuple(self._conjunction(branch, depth) for branch in branches)
                    return [Or(parts, _UNSCOPED, span)]
            case ("forall", 2):
                unmet = Not(self._conjunction(node.args[1], depth), _UNSCOPED, node.args[1].span)
                return [Not((*self._conjunction(node.args[0], depth), unmet), _UNSCOPED, span)]
            case ("=", 2):
                return [Unify(terms[0], terms[1], span)]
            case ("dif", 2):
                return [Compare("\\==", terms[0], terms[1], span)]
            case ("is", 2):
                return [Evaluate(terms[0], terms[1], span)]
            case ("between", 3):
                return [Between(terms[0], terms[1], terms[2], span)]
            case ("aggregate_all", 3):
                return [self._aggregate(node, depth)]
            case ("=>", 2):
                raise Error("`=>` is not a test", span, "Write `>=` for greater than or equal.")
            case ("!", 0):
                hint = (
                    "A rule's conditions have no order. A Prolog clause, `head :- body`, may cut."
                )
                raise Error("a cut cannot be a condition", span, hint)
        return None

    def _aggregate(self, node: Node, depth: int) -> Aggregate:
        function, body, result = node.args
        name, arity = function.key or ("", 0)
        if name not in AGGREGATES or arity > 1 or (arity == 0 and name != "count"):
            hint = "The aggregates are count, sum(X), avg(X), min(X), max(X), bag(X) and set(X)."
            raise Error(f"there is no aggregate `{function.span.text:.40}`", function.span, hint)
        template = None if name == "count" else function.args[0].term
        conditions = _with_positions(self._conjunction(body, depth))
        return Aggregate(name, template, conditions, result.term, _UNSCOPED, node.span)

    def _postconditions(
        self, effects: Node, bound: AbstractSet[Variable], depth: int
    ) -> Iterator[Postcondition]:
        if depth > limits.CONDITION_NESTING.value:
            raise limits.CONDITION_NESTING.refusal("this postcondition", effects.span)
        for node in effects.operands(",", "and"):
            if node.key == ("halt", 0):
                yield Halt(node.span)
            elif node.key == ("forall", 2):
                outer = binding.variables_of(node.args[1].term)
                conditions, inside = self.conditions(node.args[0], outer, bound)
                inner = tuple(self._postconditions(node.args[1], inside, depth + 1))
                yield ForAll(conditions, inner, node.span)
            elif node.key != ("true", 0):
                yield self._change(node, bound)

    def _change(self, node: Node, bound: AbstractSet[Variable]) -> Postcondition:
        change: Add | Remove | Update
        if node.key in _NEGATIONS:
            key, args, _, _ = refuse_tests(expand(_fact(node.args[0]), self.records))
            change = Remove(key, args, node.span)
            used = {each for each in binding.variables_of(*args) if not each.anonymous}
        elif _is_update(node, self.records):
            change = self._update(node)
            used = binding.variables_of(*(term for _, term in change.where + change.changes))
        else:
            key, args, _, _ = expand_whole(_fact(node), self.records)
            change, used = Add(key, args, node.span), binding.variables_of(*args)
        if change.key[0] in self.tables and change.key in self.predicates:
            raise self.tables[change.key[0]].addition(node.span)
        if change.key in self.predicates:
            message = f"`{indicator(change.key)}` has Prolog clauses, so a rule cannot change it"
            raise Error(message, node.span, self._clause_hint(change.key))
        _require(used, bound, node.span)
        return change

    def _clause_hint(self, key: Key) -> str:
        clauses = self.predicates[key] if isinstance(self.predicates, Mapping) else ()
        if clauses and all(each.body == "true" for each in clauses):
            for each in clauses:
                if each.span and binding.variables_of(each.head):
                    return (
                        f"`{each.span.text:.60}` has a variable, so it is a clause and not a fact."
                        " A name starts with a small letter."
                    )
        return "Keep the facts that rules change under another name."

    def _update(self, node: Node) -> Update:
        key, args, _, given = refuse_tests(expand(node.args[0], self.records, True))
        record = self.records.get(key[0])
        if record is None or not record.key_columns:
            hint = f"Declare it with one: record {key[0]}(id, …) key id."
            raise Error(f"`set` needs a record with a key, and `{key[0]}` is none", node.span, hint)
        for column in record.key_columns:
            if column not in given:
                message = f"`set` needs the key field `{record.fields[column]}` of `{record.name}`"
                raise Error(message, node.span)
        where = tuple((column, args[column]) for column in record.key_columns)
        changes = tuple(
            (column, args[column]) for column in given if column not in record.key_columns
        )
        return Update(key, where, changes, node.span)


def written_keys(effects: Node, records: Mapping[str, Record]) -> Iterator[Key]:
    """The relations that postconditions add to or remove from."""
    waiting = [effects]
    while waiting:
        for node in waiting.pop().operands(",", "and"):
            if node.key == ("forall", 2):
                waiting.append(node.args[1])
            elif not _is_update(node, records):
                key = (node.args[0] if node.key in _NEGATIONS else node).key
                if key and key[0] not in records and key not in (("halt", 0), ("true", 0)):
                    yield key


def _with_positions(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The conditions of an aggregate, in which each element of a list is a row of its own."""

    def counted(each: Condition) -> Condition:
        if isinstance(each, Or):
            return replace(each, branches=tuple(map(_with_positions, each.branches)))
        if isinstance(each, Member):
            return replace(each, position=Variable(f"position#{each.span.start}"))
        return each

    return tuple(map(counted, conditions))


def _is_update(node: Node, records: Mapping[str, Record]) -> bool:
    """`set record(…)`, and not a fact `set(x)`."""
    if node.key != ("set", 1) or not node.args[0].args:
        return False
    return node.args[0].name in records or node.span.text[3:4] != "("


def _fact(node: Node) -> Node:
    if node.key in _NOT_FACTS or (type(node) is Membership and type(node.args[1].term) is tuple):
        hint = "Tests, `or` and `is` belong in the conditions; only facts can be concluded."
        raise Error(f"`{node.span.text:.40}` is not a fact", node.span, hint)
    return node


def _test(operator: str, left: Pattern, right: Pattern, span: Span) -> Condition:
    has_wildcard = any(each.name.startswith("_#") for each in binding.variables_of(left, right))
    if operator == "\\=" and has_wildcard:
        return Not((Unify(left, right, span),), _UNSCOPED, span)
    return Compare(operator, left, right, span)


def _require(used: AbstractSet[Variable], bound: AbstractSet[Variable], span: Span) -> None:
    if lacking := used - bound:
        raise binding.unbound(lacking, bound, span, _why(lacking))


def _why(lacking: Iterable[Variable]) -> str | None:
    is_wildcard = all(each.anonymous for each in lacking)
    return "A conclusion needs a value in every place." if is_wildcard else None
