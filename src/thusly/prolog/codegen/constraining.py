"""Which comparisons of `library(clpfd)` are plain arithmetic once their variables are integers."""

from __future__ import annotations

from thusly.core.terms import Pattern, args_of, key_of
from thusly.prolog.codegen.lowering import is_variable

CONSTRAINTS = {"#<": "<", "#>": ">", "#=<": "<=", "#>=": ">=", "#=": "==", "#\\=": "!="}

_TOTAL = frozenset({("+", 2), ("-", 2), ("*", 2), ("min", 2), ("max", 2), ("-", 1), ("abs", 1)})
_DIVISIONS = frozenset({("//", 2), ("div", 2), ("mod", 2), ("rem", 2)})


def divisors(*expressions: Pattern) -> list[Pattern] | None:
    """The variables that must not be 0 for `is` to agree with the library, or None if it may not.

    A constraint fails where `is` reports a division by zero, and it refuses other functions.
    """
    found, stack = [], [*expressions]
    while stack:
        part = stack.pop()
        if is_variable(part) or type(part) is int:
            continue
        if key_of(part) in _DIVISIONS:
            divisor = args_of(part)[1]
            if is_variable(divisor):
                found.append(divisor)
            elif type(divisor) is not int or not divisor:
                return None
        elif key_of(part) not in _TOTAL:
            return None
        stack += args_of(part)
    return found
