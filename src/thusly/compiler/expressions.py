"""Python expressions for patterns, arithmetic and tests, once their variables are bound."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from thusly.compiler.function_writer import FunctionWriter, tuple_text
from thusly.compiler.integer_arithmetic import RELATIONS, integer_code
from thusly.compiler.membership import elements
from thusly.compiler.module import Module
from thusly.compiler.patterns import fill, is_small
from thusly.compiler.runtime import number_cell, number_reader
from thusly.core import text
from thusly.core.arithmetic import (
    COMPARISONS,
    FUNCTIONS,
    ISO_FUNCTIONS,
    argument_value,
    call_function,
    is_call,
    is_number,
)
from thusly.core.cells import Struct, freeze
from thusly.core.decimal_code import DecimalBranch, holds_decimal
from thusly.core.durations import UNITS
from thusly.core.functions import TYPED
from thusly.core.ordering import sort_key
from thusly.core.terms import NIL, Boxed, Pattern, Variable, key_of, split_list, variables
from thusly.core.values import from_term
from thusly.syntax.conditions import TEXT_TESTS, Compare, Function, Lookup, Member
from thusly.syntax.model import Rules

_EQUALITY_TESTS = {"==": "==", "\\==": "!=", "\\=": "!="}
_ORDER_TESTS = {"@<": "<", "@>": ">", "@=<": "<=", "@>=": ">="}
_TEST_NAMES = {"<": "lt", ">": "gt", "=<": "le", ">=": "ge", "=:=": "eq", "=\\=": "ne"}
_FUNCTION_NAMES = {
    ("+", 2): "plus",
    ("-", 2): "minus",
    ("*", 2): "times",
    ("/", 2): "divide",
    ("//", 2): "quotient",
    ("mod", 2): "mod",
    ("rem", 2): "rem",
}
_LITERAL_BITS = 62


class ExpressionWriter(FunctionWriter):
    """A function writer that also spells patterns, arithmetic and tests."""

    def __init__(
        self,
        module: Module,
        rules: Rules,
        name: str,
        bound: Iterable[Variable] = (),
        parameters: Sequence[str] = (),
    ) -> None:
        super().__init__(module, name, bound, parameters)
        self.rules = rules
        self._table = ISO_FUNCTIONS if rules.flags.get("iso") in (True, "true") else FUNCTIONS

    def is_bound(self, pattern: Pattern) -> bool:
        return all(variable in self.names for variable in variables(pattern))

    def cell(self, pattern: Pattern) -> str:
        if type(pattern) is Variable:
            return self.names[pattern]
        if _is_literal(pattern):
            return str(pattern)
        inside = variables(pattern)
        if not inside:
            return self.constant(freeze(pattern))
        if type(pattern) is tuple and is_small(pattern):
            functor = self.constant(pattern[0])
            return f"{self.constant(Struct, 'Struct')}({functor}, {self.row(pattern[1:])})"
        bindings = ", ".join(f"{self.constant(each)}: {self.names[each]}" for each in inside)
        return f"{self.constant(fill, 'fill')}({self.constant(pattern)}, {{{bindings}}})"

    def row(self, patterns: Iterable[Pattern]) -> str:
        return tuple_text(map(self.cell, patterns))

    def number(self, expression: Pattern) -> str:
        """The expression's value, as a plain Python number."""
        return self._either([expression], "{}", self._general([expression], "({})"))

    def computed(self, expression: Pattern) -> str:
        """The expression's value, as a cell."""
        boxed = self._general([expression], f"{self.constant(number_cell, 'number_cell')}({{}})")
        return self._either([expression], "{}", boxed)

    def elements(self, items: Pattern) -> str:
        """A list's cells, as a Python sequence."""
        written, tail = split_list(items)
        if tail != NIL:
            return f"{self.constant(elements, 'elements')}({self.cell(items)})"
        return self.row(written) if variables(items) else self.constant(tuple(map(freeze, written)))

    def members(self, member: Member) -> str:
        """The cells that a list has, or that a decision table gives."""
        if not isinstance(member, Lookup):
            return self.elements(member.items)
        decide = self.constant(self.rules.tables[member.table].decider.output_cells, "decide")
        return f"{decide}({self.row(member.inputs)})"

    def _is_among(self, cell: str, items: Pattern) -> str:
        written, tail = split_list(items)
        if tail == NIL and not variables(items):
            return f"({cell} in {self.constant(frozenset(map(freeze, written)))})"
        return f"({cell} in {self.elements(items)})"

    def test(self, condition: Compare | Function | Member) -> str:
        if isinstance(condition, Lookup):
            return f"({self.cell(condition.element)} in {self.members(condition)})"
        if isinstance(condition, Member):
            return self._is_among(self.cell(condition.element), condition.items)
        if isinstance(condition, Function):
            functions, name = self.rules.functions, condition.name
            call = self.constant(call_function, "call_function")
            called = f"{self.constant(functions[name])}, {self.constant(name)}"
            result = f"{call}({called}, {self.row(condition.args)}, {self.constant(functions)})"
            return f"{self.constant(from_term, 'from_term')}({result})"
        operator, sides = condition.operator, [condition.left, condition.right]
        if operator in RELATIONS:
            compare = self.constant(COMPARISONS[operator], _TEST_NAMES[operator])
            general = self._general(sides, f"{compare}({{}})")
            return self._either(sides, f"{{}} {RELATIONS[operator]} {{}}", general)
        if operator == "in":
            return self._is_among(self.computed(condition.left), condition.right)
        if operator in TEXT_TESTS:
            test = self.constant(text.TESTS[operator, 2], f"text_{operator}")
            return f"{test}({', '.join(map(self._typed_argument, sides))})"
        left, right = map(self.cell, sides)
        if operator in _EQUALITY_TESTS:
            return f"({left} {_EQUALITY_TESTS[operator]} {right})"
        key = self.constant(sort_key, "sort_key")
        return f"({key}({left}) {_ORDER_TESTS[operator]} {key}({right}))"

    def _general(self, expressions: list[Pattern], form: str) -> str:
        """The form, filled with the expressions' values, whatever their variables hold."""
        plain = form.format(", ".join(map(self._any_number, expressions)))
        branch = DecimalBranch.of(expressions, self.rules.functions)
        if branch is None:
            return plain
        cells = "".join(f"{self.names[each]}, " for each in branch.inputs)
        tables = f"{self.constant(self.rules.functions)}, {self.constant(self._table)}"
        values = f"{self.constant(branch.values)}({tables}, {cells})"
        exact = form.format(f"{values}[0]" if len(expressions) == 1 else f"*{values}")
        if branch.always:
            return exact
        return f"({exact} if {self.constant(holds_decimal, 'holds_decimal')}({cells}) else {plain})"

    def _typed_argument(self, argument: Pattern) -> str:
        if is_call(argument, self.rules.functions):
            return self._general([argument], "({})")
        if type(argument) is str and argument != NIL:
            return self.constant(argument)
        value = self.constant(argument_value, "argument_value")
        return f"{value}({self.cell(argument)}, {self.constant(self.rules.functions)})"

    def _either(self, expressions: list[Pattern], form: str, general: str) -> str:
        """Python's own operators while every variable holds an integer, else the general rules."""
        parts = [self._integer(each) if is_small(each) else None for each in expressions]
        if None in parts:
            return general
        inside = variables(("", *expressions))
        if not inside:
            return f"({form.format(*parts)})"
        all_integers = " is ".join(f"type({self.names[each]})" for each in inside)
        return f"({form.format(*parts)} if {all_integers} is int else {general})"

    def _integer(self, expression: Pattern) -> str | None:
        return integer_code(expression, self.cell, self.constant, self.rules.functions)

    def _any_number(self, expression: Pattern) -> str:
        if type(expression) is int:
            return self.cell(expression)
        if type(expression) is Boxed and is_number(expression):
            return self.constant(expression[1])
        if (
            type(expression) is tuple
            and (key := key_of(expression)) in self._table
            and key[0] not in self.rules.functions
            and is_small(expression)
        ):
            if key[0] in UNITS and type(expression[1]) is int and abs(expression[1]) < 10**8:
                return self.constant(self._table[key](expression[1]))
            function = self.constant(self._table[key], _FUNCTION_NAMES.get(key))
            operand = self._typed_argument if key in TYPED else self._any_number
            return f"{function}({', '.join(map(operand, expression[1:]))})"
        number = self.constant(number_reader(self.rules.functions, self._table), "number")
        return f"{number}({self.cell(expression)})"


def _is_literal(pattern: Pattern) -> bool:
    return type(pattern) is int and pattern.bit_length() < _LITERAL_BITS
