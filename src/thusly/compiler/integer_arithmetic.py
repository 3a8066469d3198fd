"""Arithmetic in Python's own operators, for when every variable holds an integer.

Both compilers write this beside the general code, under a test of the variables' types.
"""

from __future__ import annotations

from collections.abc import Callable, Container

from thusly.core.arithmetic import FUNCTIONS
from thusly.core.terms import Pattern, Var, Variable, key_of

RELATIONS = {"<": "<", ">": ">", "=<": "<=", ">=": ">=", "=:=": "==", "=\\=": "!="}
"""Python's operator for each comparison of numbers."""

_OPERATORS = {
    ("+", 2): "({} + {})",
    ("-", 2): "({} - {})",
    ("/\\", 2): "({} & {})",
    ("\\/", 2): "({} | {})",
    ("xor", 2): "({} ^ {})",
    ("min", 2): "min({}, {})",
    ("max", 2): "max({}, {})",
    ("-", 1): "(-{})",
    ("abs", 1): "abs({})",
}
_BY_POSITIVE_CONSTANT = {
    ("mod", 2): "({} % {})",
    ("div", 2): "({} // {})",
    (">>", 2): "({} >> {})",
}
_INTEGER_VALUED = frozenset(
    {*_BY_POSITIVE_CONSTANT, ("*", 2), ("//", 2), ("rem", 2), ("gcd", 2), ("<<", 2)}
)
_DEEPEST = 20
# Only a product of two unknowns can grow fast enough to need the limit on digits.
_SMALL = 1 << 62


def integer_code(
    expression: Pattern,
    local: Callable[[Pattern], str],
    constant: Callable[[object], str],
    redefined: Container[str],
    depth: int = 0,
) -> str | None:
    """Python for an expression over integers, or None if its value may be something else.

    `local` names a variable and `constant` any other value. `redefined` are the user's functions.
    """
    if type(expression) in (Variable, Var):
        return local(expression)
    if type(expression) is int:
        return str(expression) if abs(expression) < _SMALL else constant(expression)
    if type(expression) is not tuple or expression[0] in redefined or depth > _DEEPEST:
        return None
    key, args = key_of(expression), expression[1:]
    if key not in _OPERATORS and key not in _INTEGER_VALUED:
        return None
    parts = [integer_code(arg, local, constant, redefined, depth + 1) for arg in args]
    if None in parts:
        return None
    if key in _OPERATORS:
        return _OPERATORS[key].format(*parts)
    left, right = parts
    if key[0] == "*" and any(type(arg) is int and abs(arg) < _SMALL for arg in args):
        return f"({left} * {right})"
    if key in _BY_POSITIVE_CONSTANT and type(args[1]) is int and args[1] > 0:
        return _BY_POSITIVE_CONSTANT[key].format(left, right)
    general = f"{constant(FUNCTIONS[key])}({left}, {right})"
    if any(type(arg) is tuple for arg in args):
        return general
    # Operands that are only names may be written twice, to see whether the operator will do.
    if key[0] == "*":
        return f"({left} * {right} if {-_SMALL} < {right} < {_SMALL} else {general})"
    if key[0] == "mod":
        return f"({left} % {right} if {right} else {general})"
    if key[0] == "//":
        return f"({left} // {right} if {left} >= 0 < {right} else {general})"
    return general
