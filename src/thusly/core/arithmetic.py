"""Evaluating arithmetic expressions, and calling the Python functions that a program was given."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from thusly.core.cells import Cell, Struct, thaw
from thusly.core.dates import MENDS, TIMES
from thusly.core.decimals import Part, apply_to_parts, values_of
from thusly.core.errors import Error, did_you_mean
from thusly.core.functions import FUNCTIONS, IMPURE, ISO_FUNCTIONS, TYPED
from thusly.core.numeric import COMPARISONS, NUMBER_TYPES, Value, not_a_number
from thusly.core.terms import (
    CONS,
    NIL,
    Boxed,
    Compound,
    Key,
    Term,
    TermOrPattern,
    Var,
    Variable,
    args_of,
    deref,
    fold,
    key_of,
)
from thusly.core.thrown import instantiation_error, standard_error, type_error
from thusly.core.values import from_term, to_term

__all__ = [
    "COMPARISONS",
    "FUNCTIONS",
    "IMPURE",
    "ISO_FUNCTIONS",
    "call_function",
    "evaluate",
    "is_number",
    "number_term",
]

_SHALLOW = 4

Registered: TypeAlias = Mapping[str, Callable[..., Any]]
FunctionTable: TypeAlias = Mapping[Key, Callable[..., Value]]


def is_number(term: TermOrPattern | Cell) -> bool:
    return type(term) is int or (type(term) is Boxed and term[0] in NUMBER_TYPES)


def number_term(number: Value) -> Term:
    """The term of a number, or of any other value that a registered function gave."""
    if type(number) is int:
        return number
    kind = type(number)
    # `to_term` gives every NaN the same object, without which a fact could not be found again.
    return Boxed((kind, number)) if kind in NUMBER_TYPES and number == number else to_term(number)


def evaluate(
    term: TermOrPattern | Cell,
    functions: Registered | None = None,
    table: FunctionTable = FUNCTIONS,
) -> Value:
    """The value of an expression, which may be a term or a cell."""
    term = thaw(term) if type(term) is Struct else deref(term)
    if type(term) is int:
        return term
    if type(term) is not tuple:
        return _leaf_value(term, functions, table)
    if not functions and (value := _shallow(term, table, _SHALLOW)) is not None:
        return value
    return evaluate_together((term,), functions, table)[0]


def _shallow(term: Any, table: FunctionTable, depth: int) -> Value | None:
    """The value of a few binary operations on integers and floats, or None for any other term.

    Most expressions are such, and recursion is several times as fast as `fold`.
    """
    while type(term) is Var and term.ref is not None:
        term = term.ref
    if type(term) is int:
        return term
    if type(term) is not tuple:
        return term[1] if type(term) is Boxed and term[0] is float else None
    if not depth or len(term) != 3 or (function := table.get((term[0], 2))) is None:
        return None
    left = _shallow(term[1], table, depth - 1)
    right = None if left is None else _shallow(term[2], table, depth - 1)
    return None if right is None else function(left, right)


def compare_values(
    operator: str,
    left: TermOrPattern | Cell,
    right: TermOrPattern | Cell,
    functions: Registered | None = None,
    table: FunctionTable = FUNCTIONS,
) -> bool:
    """Whether two expressions stand in one of the COMPARISONS."""
    if not functions:
        one, other = _shallow(left, table, _SHALLOW), _shallow(right, table, _SHALLOW)
        if one is not None and other is not None:
            return COMPARISONS[operator](one, other)
    if type(left) in (tuple, Struct) or type(right) in (tuple, Struct):
        return COMPARISONS[operator](*evaluate_together((left, right), functions, table))
    return COMPARISONS[operator](
        evaluate(left, functions, table), evaluate(right, functions, table)
    )


class _AsWritten(NamedTuple):
    """An argument of a typed function that is a value as it stands."""

    value: Value


class _MetDecimal(Exception):
    """The signal that evaluation must start again, in decimal arithmetic."""


def evaluate_together(
    terms: Sequence[TermOrPattern | Cell], functions: Registered | None, table: FunctionTable
) -> list[Value]:
    """The values of expressions, which are all decimal if one of them holds a Decimal."""
    roots = [thaw(term) if type(term) is Struct else term for term in terms]
    called: dict[int, Value] = {}

    def operands(node: Any) -> Sequence[Any] | None:
        if type(node) is not tuple or (functions and node[0] in functions):
            return None
        key = node[0], len(node) - 1
        if key in TYPED:
            args = map(deref, node[1:])
            return [arg if is_call(arg, functions) else _AsWritten(_as_given(arg)) for arg in args]
        return node[1:] if key in table else None

    def value(leaf: Any) -> Value:
        if type(leaf) is _AsWritten:
            return leaf.value
        if type(leaf) is not tuple:
            return leaf if type(leaf) is int else _leaf_value(leaf, functions, table)
        # Starting again must not call a registered function a second time.
        if id(leaf) not in called:
            called[id(leaf)] = _leaf_value(leaf, functions, table)
        return called[id(leaf)]

    def plain(leaf: Any) -> Value:
        result = leaf if type(leaf) is int else value(leaf)
        if type(result) is Decimal:
            raise _MetDecimal
        return result

    def apply(node: Compound, values: list[Value]) -> Value:
        if node[0] == "decimal":
            raise _MetDecimal
        return table[node[0], len(values)](*values)

    def apply_exactly(node: Compound, parts: list[Part]) -> Part:
        return apply_to_parts(key := key_of(node), table[key], parts)

    try:
        return [fold(root, operands, plain, apply) for root in roots]
    except _MetDecimal:
        pass
    return values_of([fold(x, operands, lambda y: Part.of(value(y)), apply_exactly) for x in roots])


def is_call(term: TermOrPattern, functions: Container[str] | None) -> bool:
    """Whether the term is a compound that names a function."""
    return type(term) is tuple and (key_of(term) in FUNCTIONS or term[0] in (functions or ()))


def argument_value(
    term: TermOrPattern | Cell,
    functions: Registered | None = None,
    table: FunctionTable = FUNCTIONS,
) -> Value:
    """A typed function's argument: the result if it is a call, and otherwise the value itself."""
    if type(term) is str and term != NIL:
        return term
    term = thaw(term) if type(term) is Struct else deref(term)
    return evaluate(term, functions, table) if is_call(term, functions) else _as_given(term)


def _as_given(term: TermOrPattern) -> Value:
    if type(term) is Var or type(term) is Variable:
        raise instantiation_error("A function needs a value for each of its arguments.")
    return term[1] if type(term) is Boxed else from_term(term)


def _leaf_value(term: TermOrPattern, functions: Registered | None, table: FunctionTable) -> Value:
    if type(term) is Boxed:
        return _as_number(term[1])
    if type(term) is Var or type(term) is Variable:
        raise instantiation_error("Arithmetic needs a value for each of its variables.")
    name, arity = key_of(term)
    args = args_of(term)
    if functions and name in functions:
        return from_term(call_function(functions[name], name, args, functions))
    if not arity:
        if (name, 0) in table:
            return table[name, 0]()
        raise not_a_number(name)
    if name == CONS and arity == 2 and deref(args[1]) == NIL:
        item = deref(args[0])
        if type(item) is str and len(item) == 1:
            return ord(item)
        if type(item) is not tuple:
            return evaluate(item)
    known = [*(other for other, count in table if count == arity), *(functions or ())]
    if arities := [count for other, count in TYPED if other == name]:
        wanted = f"{min(arities)} to {max(arities)}" if len(arities) > 1 else arities[0]
        hint = f"`{name}` takes {wanted} argument{'s' * (wanted != 1)}."
        raise type_error("evaluable", ("/", name, arity), hint)
    raise type_error("evaluable", ("/", name, arity), MENDS.get(name) or did_you_mean(name, known))


def _as_number(value: Any) -> Value:
    if type(value) in NUMBER_TYPES or isinstance(value, TIMES):
        return value
    if isinstance(value, float):
        return float(value)
    if hasattr(type(value), "__index__") and type(value) is not bool:
        return int(value)
    raise not_a_number(value)


def call_function(
    function: Callable[..., Any],
    name: str,
    args: Sequence[TermOrPattern | Cell],
    functions: Registered | None = None,
) -> Term:
    """Call a registered function. Arguments that are arithmetic are evaluated first."""
    try:
        values = [_argument(name, arg, functions) for arg in args]
    except RecursionError:
        raise Error(f"calls of the function `{name}` are nested too deeply") from None
    try:
        result = function(*values)
    except Error:
        raise
    except Exception as error:
        kind = type(error).__name__
        raise standard_error(
            ("python_error", kind, str(error)), f"the function `{name}` raised {kind}: {error}"
        ) from error
    return to_term(result)


def _argument(name: str, term: TermOrPattern | Cell, functions: Registered | None) -> Any:
    term = thaw(term) if type(term) is Struct else deref(term)
    if type(term) is Var or type(term) is Variable:
        raise instantiation_error(f"The function `{name}` needs a value for each argument.")
    if type(term) is tuple and _is_arithmetic(term, functions or {}):
        return evaluate(term, functions)
    return from_term(term)


def _is_arithmetic(term: Term, functions: Registered) -> bool:
    """Whether a compound is an expression, and not data such as the pair `a-1`.

    The names of typed functions are common in data too, as in `date(2026, 1, 31)`, and stay data.
    """

    def operands(node: Term) -> Sequence[Term] | None:
        is_operation = (
            type(node) is tuple and node[0] not in functions and key_of(node) not in TYPED
        )
        return args_of(node) if is_operation and key_of(node) in FUNCTIONS else None

    def has_value(leaf: Term) -> bool:
        if type(leaf) is tuple:
            return leaf[0] in functions
        return type(leaf) is not str or (leaf, 0) in FUNCTIONS

    return bool(fold(term, operands, has_value, lambda node, parts: all(parts)))
