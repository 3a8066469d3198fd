"""Warnings about a program that loads, but probably does not say what its author meant."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from thusly.core.errors import Problem
from thusly.core.terms import Key
from thusly.syntax.lint.chances import doubtful_chances, doubtful_questions
from thusly.syntax.lint.columns import ColumnData
from thusly.syntax.lint.dead_rules import dead_changes, dead_rules
from thusly.syntax.lint.everyday import hidden_membership
from thusly.syntax.lint.idle_tests import idle_tests
from thusly.syntax.lint.misread_values import misread_values
from thusly.syntax.lint.names import doubtful_names
from thusly.syntax.lint.pitfalls import pitfalls
from thusly.syntax.lint.scopes import doubtful_scopes
from thusly.syntax.lint.singletons import singletons
from thusly.syntax.lint.spellings import doubtful_spellings
from thusly.syntax.lint.type_mismatch import mismatched_types
from thusly.syntax.lint.unbound_arithmetic import unbound_arithmetic
from thusly.syntax.lint.uncomputed import uncomputed
from thusly.syntax.lint.uses import Uses
from thusly.syntax.lint.values import doubtful_values
from thusly.syntax.model import Rules

__all__ = ["doubtful_questions", "lint"]


def lint(
    rules: Rules, is_builtin: Callable[[Key], bool], builtin_names: Callable[[], Iterable[Key]]
) -> list[Problem]:
    """Every warning, in the order of the program's text."""
    uses, columns = Uses(rules), ColumnData(rules)
    problems = [
        *doubtful_names(
            uses, is_builtin, lambda: [*filter(is_builtin, builtin_names()), *rules.words]
        ),
        *hidden_membership(uses),
        *doubtful_values(uses),
        *doubtful_chances(uses),
        *mismatched_types(uses),
        *unbound_arithmetic(rules),
        *singletons(rules),
        *dead_rules(rules),
        *dead_changes(uses),
        *pitfalls(rules),
        *uncomputed(columns),
        *misread_values(columns),
        *doubtful_scopes(columns),
        *idle_tests(columns),
        *doubtful_spellings(rules),
    ]
    order = {source.name: place for place, source in enumerate(rules.sources)}
    return sorted(
        dict.fromkeys(problems),
        key=lambda each: (order.get(each.file or "", 0), each.line or 0, each.column or 0),
    )
