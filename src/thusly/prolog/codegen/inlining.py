"""Deterministic built-ins in line: type tests and comparisons of terms here, others by family."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence

from thusly.core.ordering import compare
from thusly.core.terms import Pattern, args_of, key_of, variables
from thusly.prolog.codegen.arithmetic import Arithmetic, is_arithmetic
from thusly.prolog.codegen.emitter import ATOMIC_KINDS, Kind, Scope
from thusly.prolog.codegen.inspecting import INSPECTIONS, Inspector
from thusly.prolog.codegen.lowering import InlineTest, is_variable
from thusly.prolog.codegen.unifying import Terms

_ORDER_TESTS = {"@<": "<", "@>": ">", "@=<": "<=", "@>=": ">="}
_ORDERS = ("=", ">", "<")
TYPE_TESTS = {
    "var": "type({0}) is Var",
    "nonvar": "type({0}) is not Var",
    "atom": "type({0}) is str and ({0} != NIL or m.flags.get('iso'))",
    "integer": "type({0}) is int",
    "number": "type({0}) is int or is_number({0})",
    "atomic": "type({0}) is not Var and type({0}) is not tuple",
    "compound": "type({0}) is tuple",
}
_KIND_IF_PASSED: Mapping[str, Kind] = {
    "nonvar": "nonvar",
    "atom": "str",
    "integer": "int",
    "number": "atomic",
    "atomic": "atomic",
    "compound": "tuple",
}


def is_quick(test: InlineTest) -> bool:
    """Whether it cannot take long unnoticed. The solver of constraints spends the budget itself."""
    key = key_of(test.goal)
    is_simple = key[0] in TYPE_TESTS or key[0] in ("=", "==", "\\==", "\\=")
    return is_simple or key in INSPECTIONS or is_arithmetic(test.goal)


class Inliner:
    """Writes the Python for one deterministic built-in goal."""

    def __init__(self, terms: Terms, functions: Container[str]) -> None:
        self._terms = terms
        self._out = terms.out
        self.arithmetic = Arithmetic(terms, functions)

    def test(self, test: InlineTest, scope: Scope) -> None:
        out, terms = self._out, self._terms
        out.site = test.site
        name, arity = key_of(test.goal)
        args = args_of(test.goal)
        if arity == 1 and name in TYPE_TESTS:
            self._test_type(name, terms.value(args[0], scope), scope)
        elif arity == 2 and name == "=":
            terms.unify(args[0], args[1], scope)
        elif arity == 2 and name in ("==", "\\==", "\\="):
            self._compare_terms(test, scope)
        elif arity == 2 and name in _ORDER_TESTS:
            out.check(f"{self._order(args[0], args[1], scope)} {_ORDER_TESTS[name]} 0")
        elif (name, arity) == ("compare", 3) and self._is_output(args[0], args[1:], scope):
            order, result = self._order(args[1], args[2], scope), out.local()
            out.line(f"{result} = {out.constant(_ORDERS)}[{order}]")
            scope.names[args[0]], scope.kinds[result] = result, "str"
        elif is_arithmetic(test.goal) and self.arithmetic.write(test, scope):
            return
        elif (name, arity) not in INSPECTIONS or not Inspector(terms).write(test, scope):
            values = "".join([f", {terms.argument(arg, scope)}" for arg in args])
            out.check(f"{out.constant(test.function)}(m{values})")
            out.may_bind(scope)

    def _test_type(self, name: str, local: str, scope: Scope) -> None:
        known, kind = scope.kinds.get(local), _KIND_IF_PASSED.get(name)
        if known and name == "atomic":
            self._out.check(f"type({local}) is not tuple")
        elif not (known and name == "nonvar"):
            self._out.check(TYPE_TESTS[name].format(local))
        if kind and known in (None, "nonvar"):
            scope.kinds[local] = kind

    def _is_output(self, pattern: Pattern, inputs: Sequence[Pattern], scope: Scope) -> bool:
        return self._terms.is_new(pattern, scope) and pattern not in variables(("", *inputs))

    def _order(self, left: Pattern, right: Pattern, scope: Scope) -> str:
        """Python for -1, 0 or 1, by the standard order of terms."""
        one, other = self._terms.argument(left, scope), self._terms.argument(right, scope)
        general = f"{self._out.constant(compare)}({one}, {other})"
        if not (is_variable(left) and is_variable(right)):
            return general
        values = f"-1 if {one} < {other} else 1 if {one} > {other} else 0"
        ages = f"0 if {one} is {other} else -1 if {one}.serial < {other}.serial else 1"
        return (
            f"(({values}) if type({one}) is type({other}) in PLAIN "
            f"else ({ages}) if type({one}) is Var is type({other}) else {general})"
        )

    def _compare_terms(self, test: InlineTest, scope: Scope) -> None:
        name, (left, right) = key_of(test.goal)[0], args_of(test.goal)
        if is_variable(right) or type(right) is tuple:
            left, right = right, left
        one = self._terms.value(left, scope)
        is_constant = not is_variable(right) and type(right) is not tuple
        other = self._out.constant(right) if is_constant else self._terms.value(right, scope)
        quick = f"{one} {'==' if name == '==' else '!='} {other}"
        kinds = scope.kinds.get(one), "atomic" if is_constant else scope.kinds.get(other)
        # Python compares variables by identity, so only two compounds need more than its `==`.
        cases = [] if {*kinds} & {*ATOMIC_KINDS} else [f"type({one}) is not tuple"]
        if name == "\\=":
            cases += [
                f"type({e}) is not Var" for e, k in zip((one, other), kinds, strict=True) if not k
            ]
        general = f"{self._out.constant(test.function)}(m, {one}, {other})"
        self._out.check(f"({quick} if {' and '.join(cases)} else {general})" if cases else quick)
