"""The conditions and postconditions of definitions and productions.

Record fields are already positional here, and a test inside a record (`total < 500`) is a
`Compare` that follows its `Match`. Every `_` is a Variable of its own.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from thusly.core import text
from thusly.core.source import Span
from thusly.core.terms import Key, Pattern, Variable, args_of

NUMERIC_TESTS = ("<", ">", "=<", ">=", "=:=", "=\\=")
TERM_TESTS = ("==", "\\==", "\\=", "@<", "@>", "@=<", "@>=")
TEXT_TESTS = tuple(name for name, _ in text.TESTS)
VALUE_TESTS = (*TEXT_TESTS, "in")
"""Their sides are values as they stand, or calls of functions."""
NUMERIC_AGGREGATES = ("sum", "min", "max", "avg")
"""Their template is an expression."""
PARTIAL_AGGREGATES = ("min", "max", "avg")
"""They do not hold of no rows."""
AGGREGATES = ("count", *NUMERIC_AGGREGATES, "bag", "set")


@dataclass(frozen=True, slots=True, eq=False)
class Match:
    """A fact of a told or defined relation. If it `is_told`, trying it is a mere look-up."""

    key: Key
    args: tuple[Pattern, ...]
    span: Span
    is_told: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Call:
    """A Prolog goal: a predicate with clauses, or a built-in.

    It is best called when all the variables of one of its `inputs` are bound.
    """

    key: Key
    args: tuple[Pattern, ...]
    span: Span
    inputs: tuple[frozenset[Variable], ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    """A registered Python function, on bound arguments. It holds when its result is true."""

    name: str
    args: tuple[Pattern, ...]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Compare:
    """One of NUMERIC_TESTS on two expressions, or of TERM_TESTS or VALUE_TESTS, all bound.

    `in` is a Compare only where its left side is computed, and otherwise a Member.
    """

    operator: str
    left: Pattern
    right: Pattern
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Unify:
    """`left = right`, once either side is bound."""

    left: Pattern
    right: Pattern
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Evaluate:
    """`target is expression`."""

    target: Pattern
    expression: Pattern
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Between:
    """`between(low, high, target)`. The bounds are expressions."""

    low: Pattern
    high: Pattern
    target: Pattern
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Member:
    """`element in items`, once the list is bound.

    Inside an aggregate it also binds `position`, so that equal elements are rows of their own.
    """

    element: Pattern
    items: Pattern
    span: Span
    position: Variable | None = None


class Lookup(Member):
    """A call of a decision table: its outputs are an element of what it gives for its inputs.

    `items` holds the table's name and the inputs, and `element` the outputs.
    """

    __slots__ = ()
    OUTPUTS = "$outputs"

    @classmethod
    def of(cls, table: str, args: tuple[Pattern, ...], input_count: int, span: Span) -> Lookup:
        return cls(
            (cls.OUTPUTS, *args[input_count:]), ("$inputs", table, *args[:input_count]), span
        )

    @property
    def table(self) -> str:
        return str(args_of(self.items)[0])

    @property
    def inputs(self) -> tuple[Pattern, ...]:
        return args_of(self.items)[1:]

    @property
    def goal(self) -> Pattern:
        return (self.table, *self.inputs, *args_of(self.element))


@dataclass(frozen=True, slots=True, eq=False)
class Not:
    """Negation as failure.

    No match of `conditions`. `shared` is bound outside; the other variables are local.
    """

    conditions: tuple[Condition, ...]
    shared: frozenset[Variable]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Or:
    """A disjunction.

    Any of `branches`, none meaning false. Only `shared` variables occur outside it.
    """

    branches: tuple[tuple[Condition, ...], ...]
    shared: frozenset[Variable]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Aggregate:
    """`aggregate_all(function(template), conditions, result)`, one row per distinct match.

    `shared` is bound outside. The template of count is None. Bag and set are in the standard order.
    """

    function: str
    template: Pattern | None
    conditions: tuple[Condition, ...]
    result: Pattern
    shared: frozenset[Variable]
    span: Span


Condition: TypeAlias = (
    Match | Call | Function | Compare | Unify | Evaluate | Between | Member | Not | Or | Aggregate
)


@dataclass(frozen=True, slots=True, eq=False)
class Add:
    """A fact to add."""

    key: Key
    args: tuple[Pattern, ...]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Remove:
    """`not fact`. An anonymous variable among the arguments removes every fact that matches."""

    key: Key
    args: tuple[Pattern, ...]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Update:
    """`set record(key: K, field: V)`. Both `where` (the key) and `changes` are by column."""

    key: Key
    where: tuple[tuple[int, Pattern], ...]
    changes: tuple[tuple[int, Pattern], ...]
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Halt:
    """`halt`: the run ends after this firing."""

    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class ForAll:
    """`forall(conditions, postconditions)`, matched against the facts as they were before."""

    conditions: tuple[Condition, ...]
    postconditions: tuple[Postcondition, ...]
    span: Span


Postcondition: TypeAlias = Add | Remove | Update | Halt | ForAll
