"""Arithmetic in line: `is`, the comparisons and their kin in `library(clpfd)`, integers first."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any

from thusly.compiler.integer_arithmetic import RELATIONS, integer_code
from thusly.core.arithmetic import COMPARISONS, FUNCTIONS, ISO_FUNCTIONS
from thusly.core.decimal_code import DecimalBranch, holds_decimal
from thusly.core.functions import IMPURE, TYPED
from thusly.core.terms import Pattern, Var, args_of, key_of, variables
from thusly.prolog.codegen.constraining import CONSTRAINTS, divisors
from thusly.prolog.codegen.emitter import Scope
from thusly.prolog.codegen.lowering import InlineTest, is_variable
from thusly.prolog.codegen.unifying import Terms

_DEEPEST_EXPRESSION = 20
# The code for these is quick only on operands that are names, which it can write twice.
_NEED_NAMES = frozenset({("*", 2), ("//", 2), ("mod", 2), ("min", 2), ("max", 2)})
_CHOICES = {"min": "<", "max": ">"}


def is_arithmetic(goal: Pattern) -> bool:
    name, arity = key_of(goal)
    return arity == 2 and (name == "is" or name in RELATIONS or name in CONSTRAINTS)


class Arithmetic:
    """Writes the Python for one arithmetic goal."""

    def __init__(self, terms: Terms, functions: Container[str]) -> None:
        self._terms = terms
        self._out = terms.out
        self._functions = functions

    def write(self, test: InlineTest, scope: Scope) -> bool:
        """Write the goal, unless the built-in must run it."""
        name, (left, right) = key_of(test.goal)[0], args_of(test.goal)
        if name in CONSTRAINTS:
            return self._constrain(test, scope)
        if name == "is":
            self._evaluate(left, right, scope)
        else:
            self._compare(name, left, right, scope)
        return True

    def operands(self, goal: Pattern, scope: Scope) -> Sequence[Any]:
        """The variables that must hold integers for Python's own operators to do, if they can."""
        expressions = _target_and_expressions(goal, scope)[1]
        found = variables(("", *expressions))
        if any(each not in scope.names for each in found):
            return ()
        return found if all(self._on_integers(each, scope) for each in expressions) else ()

    def _compare(self, name: str, left: Pattern, right: Pattern, scope: Scope) -> None:
        guard = self._integer_guard(("", left, right), scope)
        one, other = self._on_integers(left, scope), self._on_integers(right, scope)
        if one and other and not guard:
            one, other = self._integer(left, scope), self._integer(right, scope)
            self._out.check(f"{one} {RELATIONS[name]} {other}")
            return
        condition = self._applied(self._out.constant(COMPARISONS[name]), [left, right], scope)
        if one and other:
            condition = f"({one} {RELATIONS[name]} {other} if {guard} else {condition})"
        self._out.check(condition)

    def _evaluate(self, target: Pattern, expression: Pattern, scope: Scope) -> None:
        out, guard = self._out, self._integer_guard(expression, scope)
        result, quick = out.local(), self._on_integers(expression, scope)
        if quick and not guard:
            out.line(f"{result} = {self._integer(expression, scope)}")
        else:
            value = self._applied("number_term", [expression], scope)
            out.line(f"{result} = {f'{quick} if {guard} else ' if quick else ''}{value}")
        scope.kinds[result] = "int" if quick and not guard else "nonvar"
        self._terms.match(result, target, scope)

    def _constrain(self, test: InlineTest, scope: Scope) -> bool:
        """Write a comparison of library(clpfd) that needs no solver on integers, if it is one."""
        out, terms, name = self._out, self._terms, key_of(test.goal)[0]
        target, sides = _target_and_expressions(test.goal, scope)
        nonzero = divisors(*sides)
        if nonzero is None or any(each not in scope.names for each in variables(("", *sides))):
            return False
        guard = self._integer_guard(("", *sides), scope)
        guard = " and ".join(filter(None, [guard, *[scope.names[each] for each in nonzero]]))
        quick = [self._on_integers(side, scope) for side in sides]
        if None in quick:
            return False
        solve, value = out.constant(test.function), str(quick[-1])
        if not guard and target is None:
            out.check(f"{self._integer(sides[0], scope)} {CONSTRAINTS[name]} {value}")
        elif not guard and target is not None and target not in scope.names:
            self._evaluate(target, sides[0], scope)
        elif target is not None and target not in scope.names:
            result = out.local()
            with out.block(f"if {guard}:"):
                out.line(f"{result} = {value}")
            with out.block("else:"):
                terms.make_variable(result)
                out.check(f"{solve}(m, {result}, {terms.build(sides[0], scope)})")
            scope.names[target] = result
            out.may_bind(scope)
        else:
            one = terms.argument(sides[0] if target is None else target, scope)
            other = terms.argument(sides[-1], scope)
            known = f"unify({one}, {value})"
            if target is None:
                known = f"{quick[0]} {CONSTRAINTS[name]} {value}"
            else:
                guard = f"{guard or True} and (type({one}) is Var or type({one}) is int)"
            out.check(f"({known} if {guard} else {solve}(m, {one}, {other}))")
            out.may_bind(scope)
        return True

    def _integer_guard(self, expression: Pattern, scope: Scope) -> str:
        """Python for whether every variable holds an integer. It is empty if that is known."""
        locals_ = [self._terms.value(variable, scope) for variable in variables(expression)]
        return " and ".join(f"type({e}) is int" for e in locals_ if scope.kinds.get(e) != "int")

    def _on_integers(self, expression: Pattern, scope: Scope) -> str | None:
        return integer_code(
            expression, scope.names.__getitem__, self._out.constant, self._functions
        )

    def _integer(self, expression: Pattern, scope: Scope) -> str:
        """As `_on_integers`, for variables that are known to hold them. It may write lines."""
        inner = Scope(dict(scope.names))

        def named(text: str | None) -> Any:
            if text is None or text.isidentifier():
                name = text
            else:
                self._out.line(f"{(name := self._out.local())} = {text}")
            inner.names[stand_in := Var()] = str(name)
            return stand_in

        def flat(part: Pattern) -> Pattern:
            if type(part) is not tuple:
                return part
            args = [flat(each) for each in part[1:]]
            if key_of(part) in _NEED_NAMES:
                args = [named(self._on_integers(e, inner)) if type(e) is tuple else e for e in args]
            if part[0] in _CHOICES:
                one, other = (self._on_integers(each, inner) for each in args)
                chosen: Pattern = named(f"{one} if {one} {_CHOICES[part[0]]} {other} else {other}")
                return chosen
            return (part[0], *args)

        return str(self._on_integers(flat(expression), inner))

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

    def _is_plain(self, expression: Pattern, depth: int) -> bool:
        """Whether this is a function that means the same under any flags."""
        if type(expression) is not tuple or depth > _DEEPEST_EXPRESSION:
            return False
        key = key_of(expression)
        is_standard = key in FUNCTIONS and FUNCTIONS[key] is ISO_FUNCTIONS[key]
        return is_standard and key not in IMPURE and key[0] not in self._functions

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


def _target_and_expressions(goal: Pattern, scope: Scope) -> tuple[Pattern | None, list[Pattern]]:
    """What the goal may bind to a value, if anything, and what it evaluates."""
    name, (left, right) = key_of(goal)[0], args_of(goal)
    if name == "#=" and is_variable(right) and (type(left) is tuple or right not in scope.names):
        left, right = right, left
    if name == "is" or (name == "#=" and is_variable(left) and left not in variables(right)):
        return left, [right]
    return None, [left, right]
