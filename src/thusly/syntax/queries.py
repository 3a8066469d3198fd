"""Reading a query, as a Prolog goal and as conditions, and reading facts that are told as text."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from typing import Any

from thusly.core.cells import freeze
from thusly.core.errors import Error
from thusly.core.operators import Operators
from thusly.core.source import Source, Span
from thusly.core.terms import Key, Variable, variables
from thusly.syntax.arithmetic_functions import with_function_calls
from thusly.syntax.conditions import AGGREGATES, Condition
from thusly.syntax.fields import expand_whole
from thusly.syntax.libraries import load_library
from thusly.syntax.model import Fact, Query, Rules
from thusly.syntax.nodes import Node
from thusly.syntax.parser import Parser
from thusly.syntax.prolog_goals import prolog_goal
from thusly.syntax.quotes import read_quotes_as_codes
from thusly.syntax.records import Record
from thusly.syntax.rule_builder import RuleBuilder
from thusly.syntax.statements import with_keywords

_LOADS = re.compile(r"\b(?:use_module|ensure_loaded)\(\s*library\(\s*([\w/]+)\s*\)")
_NOT_TOLD = ((":-", 1), (":-", 2), ("::", 2), (";", 2), ("or", 2), ("not", 1), ("\\+", 1))


def read_query(
    text: str,
    rules: Rules,
    *,
    operators: Operators | None = None,
    flags: Mapping[str, Any] | None = None,
    name: str = "<goal>",
) -> Query:
    """One goal. Its `?-` and its full stop may be left out."""
    source = Source(name, text)
    operators = operators or rules.operators
    # A goal may use the operators of a library that it loads itself.
    for library in _LOADS.findall(text):
        load_library(library, operators := operators.copy(), {})
    parser = Parser(source, operators, flags or rules.flags, rules.has_rule_syntax)
    tokens = parser.statement(needs_stop=False)
    if not tokens:
        raise Error("the goal is empty", Span(source, 0, 0), "Ask something like `parent(X, bob)`.")
    node = parser.term(with_keywords(tokens) if rules.has_rule_syntax else tokens)
    if more := parser.statement(needs_stop=False):
        extra = Span(source, more[0].start, more[0].end)
        raise Error("the goal goes on after its full stop", extra, "Join goals with a comma.")
    node = node.args[0] if node.key == ("?-", 1) else node
    query = make_query(
        node, records_by_name(rules), rules.own, rules.functions, rules.has_rule_syntax
    )
    query = replace(query, operators=operators)
    if not rules.arithmetic_functions:
        return query
    return replace(query, goal=with_function_calls(query.goal, rules.arithmetic_functions))


def read_facts(text: str, rules: Rules) -> list[Fact]:
    """Facts that are told as text. The last full stop may be left out."""
    parser = Parser(Source("<told>", text), rules.operators, rules.flags, rules.has_rule_syntax)
    facts = []
    while tokens := parser.statement(needs_stop=False):
        facts += facts_of(parser.term(tokens), rules)
    return facts


def facts_of(conjunction: Node, rules: Rules) -> list[Fact]:
    records, facts = records_by_name(rules), []
    for node in conjunction.operands(",", "and"):
        key, args, _, _ = expand_whole(node, records)
        if variables(node.term) or key in _NOT_TOLD:
            hint = "Rules belong in the program. Text that starts with a capital goes in quotes."
            raise Error("only facts without variables can be told", node.span, hint)
        facts.append(Fact(key, tuple(map(freeze, args)), node.span))
    return facts


def make_query(
    node: Node,
    records: Mapping[str, Record],
    own: Container[Key],
    functions: Container[str],
    rule_syntax: bool,
) -> Query:
    read_quotes_as_codes(node, in_arithmetic=not rule_syntax)
    goal = prolog_goal(node, records, own, functions) if rule_syntax else node.term
    shown = tuple(each for each in variables(node.term) if not each.name.startswith("_"))
    return Query(goal, shown, node, node.span, rule_syntax and _is_in_rule_words(node))


def _is_in_rule_words(goal: Node) -> bool:
    """Whether `and` joins the goal, or `and` or `or` what one of its aggregates is taken over."""
    parts = [(goal, False)]
    while parts:
        part, is_aggregated = parts.pop()
        if part.key == ("and", 2) or (is_aggregated and part.key == ("or", 2)):
            return True
        if part.key in ((",", 2), ("or", 2), ("not", 1)):
            parts += [(each, is_aggregated) for each in part.args]
        elif part.key == ("aggregate_all", 3):
            name, arity = part.args[0].key or ("", 0)
            if name in AGGREGATES and arity <= 1:
                parts.append((part.args[1], True))
    return False


def records_by_name(rules: Rules) -> dict[str, Record]:
    return {record.name: record for record in rules.records.values()}


def maker_for(rules: Rules) -> RuleBuilder:
    relations = rules.declared | rules.definitions.keys()
    return RuleBuilder(
        records_by_name(rules),
        relations,
        rules.clauses,
        rules.functions.keys(),
        rules.is_builtin,
        rules.words,
        rules.definitions.keys() | rules.uncertain | rules.vocabulary.askables.keys(),
        rules.tables,
        rules.definitions,
    )


def conditions_of(
    query: Query, rules: Rules, bound: Iterable[Variable] = ()
) -> tuple[Condition, ...]:
    """The goal as conditions, in which the variables `bound` are given."""
    return maker_for(rules).goal(query.node, frozenset(bound))
