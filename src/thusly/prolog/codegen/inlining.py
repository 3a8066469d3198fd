"""Deterministic built-ins in line: type tests, comparisons, and arithmetic with integers first."""

from __future__ import annotations

from collections.abc import Container, Sequence

from thusly.compiler.integer_arithmetic import RELATIONS, integer_code
from thusly.core.arithmetic import COMPARISONS, FUNCTIONS, ISO_FUNCTIONS
from thusly.core.decimal_code import DecimalBranch, holds_decimal
from thusly.core.functions import IMPURE, TYPED
from thusly.core.ordering import compare
from thusly.core.terms import Pattern, args_of, key_of, variables
from thusly.prolog.codegen.constraining import CONSTRAINTS, divisors
from thusly.prolog.codegen.emitter import Scope
from thusly.prolog.codegen.inspecting import INSPECTIONS, Inspector
from thusly.prolog.codegen.lowering import InlineTest, is_variable
from thusly.prolog.codegen.unifying import Terms

_ORDER_TESTS = {"@<": "<", "@>": ">", "@=<": "<=", "@>=": ">="}
_ORDERS = ("=", ">", "<")
TYPE_TESTS = {
    "var": "{0}_type is Var",
    "nonvar": "{0}_type is not Var",
    "atom": "{0}_type is str and ({0} != NIL or m.flags.get('iso'))",
    "integer": "{0}_type is int",
    "number": "{0}_type is int or is_number({0})",
    "atomic": "{0}_type is not Var and {0}_type is not tuple",
    "compound": "{0}_type is tuple",
}
_DEEPEST_EXPRESSION = 20


def is_quick(test: InlineTest) -> bool:
    if key_of(test.goal) in INSPECTIONS:
        return True
    name = key_of(test.goal)[0]
    if name in CONSTRAINTS:
        # The solver spends the budget itself.
        return True
    return name in TYPE_TESTS or name in RELATIONS or name in ("=", "==", "\\==", "\\=", "is")


class Inliner:
    """Writes the Python for one deterministic built-in goal."""

    def __init__(self, terms: Terms, functions: Container[str]) -> None:
        self._terms = terms
        self._out = terms.out
        self._functions = functions

    def test(self, test: InlineTest, scope: Scope) -> None:
        out, terms = self._out, self._terms
        out.site = test.site
        name, arity = key_of(test.goal)
        args = args_of(test.goal)
        if arity == 1 and name in TYPE_TESTS:
            out.check(TYPE_TESTS[name].format(terms.value(args[0], scope)))
        elif arity == 2 and name == "=":
            terms.unify(args[0], args[1], scope)
        elif arity == 2 and name in ("==", "\\==", "\\="):
            self._compare_terms(test, scope)
        elif arity == 2 and name in _ORDER_TESTS:
            out.check(f"{self._order(args[0], args[1], scope)} {_ORDER_TESTS[name]} 0")
        elif (name, arity) == ("compare", 3) and self._is_output(args[0], args[1:], scope):
            order, result = self._order(args[1], args[2], scope), out.local("v")
            out.line(f"{result} = {out.constant(_ORDERS)}[{order}]")
            scope.names[args[0]] = result
        elif arity == 2 and name == "is":
            self._evaluate(args[0], args[1], scope)
        elif arity == 2 and name in RELATIONS:
            self._compare_numbers(name, args[0], args[1], scope)
        elif arity == 2 and name in CONSTRAINTS and self._constrain(test, scope):
            return
        elif (name, arity) not in INSPECTIONS or not Inspector(terms).write(test, scope):
            values = "".join([f", {self._argument(arg, scope)}" for arg in args])
            out.check(f"{out.constant(test.function)}(m{values})")
            out.may_bind(scope)

    def _is_output(self, pattern: Pattern, inputs: Sequence[Pattern], scope: Scope) -> bool:
        return self._terms.is_new(pattern, scope) and pattern not in variables(("", *inputs))

    def _order(self, left: Pattern, right: Pattern, scope: Scope) -> str:
        """Python for -1, 0 or 1, by the standard order of terms."""
        one, other = self._terms.build(left, scope), self._terms.build(right, scope)
        general = f"{self._out.constant(compare)}({one}, {other})"
        if not (is_variable(left) and is_variable(right)):
            return general
        plain = " or ".join(f"type({one}) is {kind} is type({other})" for kind in ("int", "str"))
        return (
            f"((-1 if {one} < {other} else 1 if {one} > {other} else 0) if {plain} else {general})"
        )

    def _argument(self, pattern: Pattern, scope: Scope) -> str:
        if is_variable(pattern) and pattern in scope.names:
            return self._terms.value(pattern, scope)
        return self._terms.build(pattern, scope)

    def _compare_terms(self, test: InlineTest, scope: Scope) -> None:
        name, (left, right) = key_of(test.goal)[0], args_of(test.goal)
        if is_variable(right) or type(right) is tuple:
            left, right = right, left
        one = self._terms.value(left, scope)
        if not is_variable(right) and type(right) is not tuple:
            other, simple = self._out.constant(right), f"{one}_type is not Var"
        else:
            other = self._terms.value(right, scope)
            simple = f"({one}_type is int or {one}_type is str) and {other}_type is not Var"
        quick = f"{one} {'==' if name == '==' else '!='} {other}"
        self._out.check(
            f"({quick} if {simple} else {self._out.constant(test.function)}(m, {one}, {other}))"
        )

    def _compare_numbers(self, name: str, left: Pattern, right: Pattern, scope: Scope) -> None:
        guard = self._integer_guard(("", left, right), scope)
        one, other = self._on_integers(left, scope), self._on_integers(right, scope)
        relation = self._out.constant(COMPARISONS[name])
        condition = self._applied(relation, [left, right], scope)
        if one and other:
            condition = f"({one} {RELATIONS[name]} {other} if {guard} else {condition})"
        self._out.check(condition)

    def _evaluate(self, target: Pattern, expression: Pattern, scope: Scope) -> None:
        out = self._out
        guard = self._integer_guard(expression, scope)
        result, quick = out.local("n"), self._on_integers(expression, scope)
        value = self._applied("number_term", [expression], scope)
        out.line(f"{result} = {quick} if {guard} else {value}" if quick else f"{result} = {value}")
        if not is_variable(target):
            self._terms.match(result, target, scope)
        elif target not in scope.names:
            scope.names[target] = result
        else:
            local = self._terms.value(target, scope)
            with out.block(f"if {local}_type is Var:"):
                self._terms.bind(local, result, scope)
            with out.block(f"elif not unify({local}, {result}):"):
                out.fail()

    def _constrain(self, test: InlineTest, scope: Scope) -> bool:
        """Write a comparison of library(clpfd) that needs no solver on integers, if it is one."""
        out, terms = self._out, self._terms
        name, (left, right) = key_of(test.goal)[0], args_of(test.goal)
        if (
            name == "#="
            and is_variable(right)
            and (type(left) is tuple or right not in scope.names)
        ):
            left, right = right, left
        has_target = name == "#=" and is_variable(left) and left not in variables(right)
        sides = [right] if has_target else [left, right]
        nonzero = divisors(*sides)
        if nonzero is None or any(each not in scope.names for each in variables(("", *sides))):
            return False
        guard = self._integer_guard(("", *sides), scope)
        guard += "".join(f" and {scope.names[each]}" for each in nonzero)
        quick = [self._on_integers(side, scope) for side in sides]
        if None in quick:
            return False
        solve, value = out.constant(test.function), str(quick[-1])
        if has_target and left not in scope.names:
            result = out.local("n")
            with out.block(f"if {guard}:"):
                out.line(f"{result} = {value}")
            with out.block("else:"):
                terms.make_variable(result)
                out.check(f"{solve}(m, {result}, {terms.build(right, scope)})")
            scope.names[left] = result
        else:
            one, other = self._argument(left, scope), self._argument(right, scope)
            known = f"unify({one}, {value})"
            if not has_target:
                known = f"{quick[0]} {CONSTRAINTS[name]} {value}"
            else:
                guard += f" and ({one}_type is Var or {one}_type is int)"
            out.check(f"({known} if {guard} else {solve}(m, {one}, {other}))")
        out.may_bind(scope)
        return True

    def _applied(self, function: str, expressions: list[Pattern], scope: Scope) -> str:
        """A call on the expressions' values, whatever their variables hold."""
        plain = f"{function}({', '.join(self._on_any(each, scope) for each in expressions)})"
        branch = DecimalBranch.of(expressions, self._functions)
        if branch is None:
            return plain
        terms = "".join(f"{scope.names[each]}, " for each in branch.inputs)
        values = f"{self._out.constant(branch.values)}(m.functions, m.arithmetic(), {terms})"
        exact = f"{function}(*{values})"
        if branch.always:
            return exact
        return f"({exact} if {self._out.constant(holds_decimal)}({terms}) else {plain})"

    def _integer_guard(self, expression: Pattern, scope: Scope) -> str:
        locals_ = [self._terms.value(variable, scope) for variable in variables(expression)]
        return " and ".join(f"{local}_type is int" for local in locals_) or "True"

    def _is_plain(self, expression: Pattern, depth: int) -> bool:
        """Whether this is a function that means the same under any flags."""
        if type(expression) is not tuple or depth > _DEEPEST_EXPRESSION:
            return False
        key = key_of(expression)
        is_standard = key in FUNCTIONS and FUNCTIONS[key] is ISO_FUNCTIONS[key]
        return is_standard and key not in IMPURE and key[0] not in self._functions

    def _on_integers(self, expression: Pattern, scope: Scope) -> str | None:
        return integer_code(
            expression, scope.names.__getitem__, self._out.constant, self._functions
        )

    def _on_any(self, expression: Pattern, scope: Scope, depth: int = 0) -> str:
        if type(expression) is int:
            return self._out.constant(expression)
        if key_of(expression) in TYPED:
            return f"value({self._terms.build(expression, scope)})"
        if self._is_plain(expression, depth):
            function = self._out.constant(FUNCTIONS[key_of(expression)])
        elif (
            type(expression) is tuple
            and key_of(expression) in FUNCTIONS
            and expression[0] not in self._functions
            and depth <= _DEEPEST_EXPRESSION
        ):
            function = f"m.arithmetic()[{self._out.constant(key_of(expression))}]"
        else:
            return f"value({self._terms.build(expression, scope)})"
        parts = [self._on_any(part, scope, depth + 1) for part in args_of(expression)]
        return f"{function}({', '.join(parts)})"
