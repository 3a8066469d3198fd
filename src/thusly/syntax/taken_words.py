"""Which everyday conditions a program leaves built in, and which names it takes for itself."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace

from thusly.core.errors import Error
from thusly.core.terms import (
    Key,
)
from thusly.syntax.analysis import binding
from thusly.syntax.everyday import IN, WORDS, changed_words, may_call_word, relation_words
from thusly.syntax.libraries import has_clpfd
from thusly.syntax.nodes import Node
from thusly.syntax.reader import Reader, is_prolog
from thusly.syntax.rule_builder import RuleBuilder
from thusly.syntax.statements import WrittenDefinition, WrittenProduction


def free_words(reader: Reader, own: set[Key], names: Container[str]) -> frozenset[Key]:
    """The everyday conditions whose names the program does not define or change."""
    if all(map(is_prolog, reader.sources)):
        return frozenset()
    has_own_in = "in" in reader.operators and not has_clpfd(reader.flags)
    taken = own | reader.tabled | ({IN} if has_own_in else set())
    if reader.flags.get("unknown") == "fail":
        # Such a program may count on any relation that it does not define being empty.
        taken |= WORDS - {IN}
    for each in reader.statements:
        if isinstance(each, WrittenDefinition | WrittenProduction):
            taken.update(changed_words(each.body))
        elif isinstance(each, Node) and each.args and each.name in (":-", "?-"):
            taken.update(changed_words(each.args[-1]))
    for goal in reader.initializations:
        taken.update(changed_words(goal))
    return frozenset(key for key in WORDS - taken if key[0] not in names)


def used_as_relations(maker: RuleBuilder, rule: WrittenDefinition | WrittenProduction) -> set[Key]:
    def is_valid(relations: set[Key]) -> bool:
        trial = replace(maker, words=maker.words - relations)
        try:
            if isinstance(rule, WrittenDefinition):
                trial.definition(0, rule)
            else:
                trial.production(0, rule)
        except binding.UnboundError:
            return False
        except Error:
            pass  # Reported when the rule is built in earnest.
        return True

    parts = [rule.body] if isinstance(rule, WrittenDefinition) else [rule.body, rule.effects]
    return relation_words(parts, is_valid) if any(map(may_call_word, parts)) else set()
