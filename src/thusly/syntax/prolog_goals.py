"""A goal in rule syntax, with its `and`, `or`, `not` and named fields, as plain Prolog."""

from __future__ import annotations

from collections.abc import Container, Mapping

from thusly.core.terms import Key, Pattern, Variable, fold, make_list, make_term, variables
from thusly.syntax.analysis.meta_predicates import meta_arguments
from thusly.syntax.compared_literals import type_literals
from thusly.syntax.everyday import IN, check_regular_expression, is_computed
from thusly.syntax.fields import (
    Expansion,
    expand,
    expand_membership,
    expand_whole,
    refuse_tests,
)
from thusly.syntax.nodes import Membership, Node
from thusly.syntax.records import Record
from thusly.syntax.written_goals import written_goals

_AS_PROLOG = {("and", 2): ",", ("or", 2): ";", ("not", 1): "\\+"}


def prolog_goal(
    node: Node, records: Mapping[str, Record], own: Container[Key], functions: Container[str]
) -> Pattern:
    """`own` are the program's predicates, whose arguments are no goals whatever their names."""
    type_literals(node, records, own)
    goals = set(written_goals(node, own))

    def is_record(part: Node) -> bool:
        """A record's name is taken at every arity, except at that of a built-in."""
        return bool(part.args) and part.name in records and not meta_arguments(part.key, own)

    def parts(part: Node) -> tuple[Node, ...] | None:
        is_simple = part in goals and not meta_arguments(part.key, own) and part.key != ("-->", 2)
        return None if is_simple else part.args or None

    def simple(part: Node) -> Pattern:
        if part in goals and part.key not in own and part.name not in functions:
            if type(part) is Membership and is_computed(part, records, functions):
                value, (expression, items) = Variable(f"value#{part.start}"), part.args
                return ",", ("is", value, expression.term), ("in", value, items.term)
            if type(part) is Membership:
                return tested(expand_membership(part, records))
            if part.key == ("matches", 2):
                check_regular_expression(part)
        is_goal = part in goals and part.args and part.name not in records
        return tested(expand(part, records)) if is_record(part) or is_goal else part.term

    def tested(fact: Expansion) -> Pattern:
        goal: Pattern = make_term(fact.key[0], fact.args)
        for (name, *sides), _ in fact.tests:
            is_hidden = name == "in" and (IN in own or name in functions)
            goal = (",", goal, ("$in" if is_hidden else name, *sides))
        return goal

    def head(part: Node, is_stated: bool) -> Pattern:
        fact = expand_whole(part, records) if is_stated else refuse_tests(expand(part, records))
        return make_term(fact.key[0], fact.args)

    def compound(part: Node, args: list[Pattern]) -> Pattern:
        if part not in goals:
            return (part.name, *args)
        for at, specifier in meta_arguments(part.key, own):
            arg = part.args[at]
            if specifier == ":" and is_record(arg):
                args[at] = head(arg, part.name.startswith("assert"))
            elif specifier == "^":
                # Fields that were left out must not split the answers into groups.
                for each in _left_out(args[at], arg):
                    args[at] = ("^", each, args[at])
        if part.key == ("foreach", 2) and _left_out(args[1], part.args[1]):
            # Nor must they be the same in every instance: a lambda's own variables are copied.
            shared = make_list(variables(part.args[1].term))
            args[1] = (">>", ("/", shared, make_list([])), args[1])
        return (_AS_PROLOG.get((part.name, len(args)), part.name), *args)

    goal: Pattern = fold(node, parts, simple, compound)
    return goal


def _left_out(goal: Pattern, written: Node) -> list[Pattern]:
    named = set(variables(written.term))
    return [each for each in variables(goal) if each not in named]
