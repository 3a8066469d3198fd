"""What generated code calls for an expression that turns out to hold a Decimal.

Both compilers write an expression as nested calls, each of which sees its own operands only. Where
that can differ from decimal arithmetic throughout, they put a `DecimalBranch` before it.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from decimal import Decimal
from operator import itemgetter
from typing import Any

from thusly.core.arithmetic import FunctionTable, Registered, evaluate_together, is_number
from thusly.core.cells import Struct, thaw
from thusly.core.decimals import DECIMAL_FUNCTIONS, without_float
from thusly.core.functions import FLOAT_VALUED, FUNCTIONS, IMPURE, TYPED
from thusly.core.numeric import NUMBER_TYPES, Value
from thusly.core.terms import (
    Boxed,
    Pattern,
    Variable,
    args_of,
    arguments,
    fold,
    instantiate,
    key_of,
    variables,
)
from thusly.core.values import box

_DEEPEST = 20
_Closure = Callable[[Sequence[Value]], Value]


def holds_decimal(*terms: Any) -> bool:
    """Whether a Decimal is among these dereferenced terms or cells, or inside one."""
    for term in terms:
        kind = type(term)
        if kind is Boxed:
            if term[0] is Decimal:
                return True
        elif (kind is tuple or kind is Struct) and _has_decimal_inside(term):
            return True
    return False


def _has_decimal_inside(compound: Any) -> bool:
    return bool(fold(thaw(compound), arguments, holds_decimal, lambda node, parts: any(parts)))


class DecimalBranch:
    """One expression, or the two sides of a comparison, evaluated with regard for Decimals.

    It is needed `always`, or else when `holds_decimal` is true of the values of `inputs`.
    """

    def __init__(self, expressions: Sequence[Pattern], registered: Container[str]) -> None:
        self._expressions = expressions
        self.inputs: list[Variable] = variables(("", *expressions))
        calls = any(
            type(part) in (str, tuple) and key_of(part)[0] in registered
            for part in _parts(expressions)
        )
        self.always = calls or any(
            key_of(part) == ("decimal", 1) if type(part) is tuple else holds_decimal(part)
            for part in _parts(expressions)
        )
        closures = [None if calls else self._closure(each, 0) for each in expressions]
        self._closures = [each for each in closures if each] if all(closures) else None

    @classmethod
    def of(cls, expressions: Sequence[Pattern], registered: Container[str]) -> DecimalBranch | None:
        """None where no operation's result goes on to another, or no Decimal can come in."""
        inner = expressions if len(expressions) > 1 else args_of(expressions[0])
        if not any(type(x) is tuple and key_of(x) in DECIMAL_FUNCTIONS for x in _parts(inner)):
            return None
        branch = cls(expressions, registered)
        return branch if branch.always or branch.inputs else None

    def values(self, functions: Registered, table: FunctionTable, *given: Any) -> list[Value]:
        """The value of each expression, given a term or a cell for each of `inputs`."""
        if self._closures:
            numbers = []
            for each in given:
                if type(each) is Boxed and each[0] in NUMBER_TYPES:
                    each = each[1]
                elif type(each) is not int:
                    break
                numbers.append(each)
            else:
                return [closure(numbers) for closure in self._closures]
        bindings: dict[Variable, Any] = dict(zip(self.inputs, map(thaw, given), strict=True))
        terms = [instantiate(each, bindings) for each in self._expressions]
        return evaluate_together(terms, functions, table)

    def _closure(self, expression: Pattern, depth: int) -> _Closure | None:
        """The expression as a function of its inputs' numbers, if it is decimal in every part."""
        if type(expression) is Variable:
            return itemgetter(self.inputs.index(expression))
        if is_number(expression):
            number = expression[1] if type(expression) is Boxed else expression
            return lambda numbers: number
        key = key_of(expression)
        if type(expression) is not tuple or key not in FUNCTIONS or depth > _DEEPEST:
            return None
        args = expression[1:]
        if key in DECIMAL_FUNCTIONS:
            # Converted once, and not for each row.
            args = tuple(box(without_float(x[1])) if type(x) is Boxed else x for x in args)
        parts = [self._closure(each, depth + 1) for each in args]
        if key in FLOAT_VALUED or key in TYPED or key in IMPURE or not all(parts):
            return None
        function = DECIMAL_FUNCTIONS.get(key) or FUNCTIONS[key]
        first, *rest = filter(None, parts)
        if not rest:
            return lambda numbers: function(first(numbers))
        (second,) = rest
        return lambda numbers: function(first(numbers), second(numbers))


def _parts(expressions: Sequence[Pattern]) -> Iterator[Pattern]:
    waiting = list(expressions)
    while waiting:
        yield (part := waiting.pop())
        waiting += args_of(part)
