"""The value of a long sum or product of integers that a program has built as a term."""

from __future__ import annotations

from typing import Any

from thusly.core.arithmetic import FUNCTIONS
from thusly.core.terms import Var

_OPERATIONS = {name: FUNCTIONS[name, 2] for name in ("+", "-", "*")}
# Any larger term may be cyclic or share its parts, and is left to the general evaluator.
_MOST_OPERATIONS = 20_000


def integer_value(term: Any) -> int | None:
    """That of `+`, `-` and `*` on integers, or None for any other term."""
    # Each operation waits here for its left operand, and then with that for its right one.
    waiting: list[Any] = []
    for _ in range(_MOST_OPERATIONS):
        while type(term) is Var:
            term = term.ref
        if type(term) is tuple and len(term) == 3 and term[0] in _OPERATIONS:
            waiting.append(term)
            term = term[1]
            continue
        if type(term) is not int:
            return None
        while waiting:
            name, left, right = operation = waiting.pop()
            if type(operation) is list:
                term = _OPERATIONS[name](left, term)
            elif type(right) is int:
                term = term + right if name == "+" else _OPERATIONS[name](term, right)
            else:
                waiting.append([name, term, None])
                term = right
                break
        else:
            return int(term)
    return None
