"""Warnings of tests whose outcome is settled by how they are written."""

from __future__ import annotations

from collections.abc import Iterator

from thusly.core.errors import Problem
from thusly.core.terms import Pattern, Variable, args_of, key_of
from thusly.syntax.conditions import Compare, Condition, Evaluate, Or
from thusly.syntax.lint.columns import ColumnData
from thusly.syntax.lint.places import warning
from thusly.syntax.lint.uncomputed import shown

_UNEQUAL = ("\\=", "\\==", "=\\=")


def idle_tests(columns: ColumnData) -> Iterator[Problem]:
    for body in columns.bodies:
        for each in body.conditions:
            if isinstance(each, Evaluate) and _is_increment(each):
                message = f"`{shown(each.target)} is {shown(each.expression)}` is never true"
                hint = "A variable keeps its value. Give the new value a name of its own."
                yield warning(each.span, message, hint)
            elif body.is_prolog:
                continue
            elif isinstance(each, Or) and (subject := _always_differs(each)):
                message = f"this is always true, as `{subject}` cannot be both values"
                yield warning(each.span, message, "For neither of them, write `and`.")
            elif isinstance(each, Compare) and each.operator in _UNEQUAL[:2]:
                left, right = each.left, each.right
                if type(left) is str and _is_constant(right) and left != right:
                    message = f"this is always true, as `{shown(left)}` is text"
                    hint = "A variable starts with a capital. Test a field inside its record."
                    yield warning(each.span, message, hint, left)


def _is_constant(pattern: Pattern) -> bool:
    return type(pattern) not in (tuple, Variable)


def _is_increment(evaluation: Evaluate) -> bool:
    """`N is N + 1`, as an assignment is written."""
    target, args = evaluation.target, args_of(evaluation.expression)
    if type(target) is not Variable or key_of(evaluation.expression) not in (("+", 2), ("-", 2)):
        return False
    return bool(args[0] == target and args[1] != 0)


def _always_differs(either: Or) -> Variable | None:
    """The `T` of `T \\= a or T \\= b`."""
    excluded: dict[Variable, Pattern] = {}
    for branch in either.branches:
        test: Condition | None = branch[0] if len(branch) == 1 else None
        if not isinstance(test, Compare) or type(test.left) is not Variable:
            continue
        is_exclusion = test.operator in _UNEQUAL and _is_constant(test.right)
        if is_exclusion and excluded.setdefault(test.left, test.right) != test.right:
            return test.left
    return None
