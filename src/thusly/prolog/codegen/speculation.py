"""Speculation: direct code that is right only on an assumption, which it checks as it runs.

Arithmetic is written for integers alone, and a call of a predicate that is one clause of tests is
replaced by those tests. Where a check fails, the goal is run by frames instead.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

from thusly.core.terms import args_of
from thusly.prolog.codegen.arithmetic import is_arithmetic
from thusly.prolog.codegen.bodies import Bodies
from thusly.prolog.codegen.direct_context import Assumptions, is_cut
from thusly.prolog.codegen.emitter import Scope, Target
from thusly.prolog.codegen.inlining import is_quick
from thusly.prolog.codegen.lowering import (
    CallGoal,
    InlineTest,
    Instruction,
    NegatedTests,
    OnceTests,
)
from thusly.prolog.codegen.safepoints import Safepoint

_MOST_EXPANDED_GOALS = 6

Retreat: TypeAlias = Callable[[Scope], Safepoint]
"""Gives the safepoint from which frames would run the goal that is being written."""


class Speculation:
    """Writes the speculative goals of one direct function, which may be a `system` predicate's."""

    def __init__(self, bodies: Bodies, assumptions: Assumptions, system: bool) -> None:
        self._bodies = bodies
        self._out = bodies.out
        self._terms = bodies.terms
        self._assumptions = assumptions
        self._system = system
        self._sizes: dict[Target, int] = {}

    def test(self, test: InlineTest, scope: Scope, retreat: Retreat) -> None:
        if is_arithmetic(test.goal) and self._assumptions.has_only_integers(test.site.clause):
            self._out.site = test.site
            for variable in self._bodies.inliner.arithmetic.operands(test.goal, scope):
                self.expect_integer(variable, scope, retreat, "Mispredicted")
        self._bodies.in_line([test], scope)

    def expect_integer(self, variable: Any, scope: Scope, retreat: Retreat, signal: str) -> None:
        """Raise the signal unless the variable holds an integer."""
        out, local = self._out, self._terms.held(variable, scope)
        if scope.kinds.get(local) == "int":
            return
        if local in scope.settled or local in scope.kinds:
            out.line(f"if type({local}) is not int: raise {signal}", retreat(scope))
        else:
            local = scope.names[variable] = out.changeable(local, scope)
            with out.block(f"if type({local}) is not int:"):
                out.dereference(local, Scope())
                out.line(f"if type({local}) is not int: raise {signal}", retreat(scope))
        scope.kinds[local] = "int"

    def expands(self, call: CallGoal) -> bool:
        return self._size(call) <= _MOST_EXPANDED_GOALS

    def _size(self, each: Instruction) -> int:
        """How many goals an instruction comes to in line, or too many if it cannot run there."""
        too_many = _MOST_EXPANDED_GOALS + 1
        if isinstance(each, InlineTest):
            return 1 if is_quick(each) else too_many
        if isinstance(each, NegatedTests | OnceTests):
            return sum(map(self._size, each.tests))
        if not isinstance(each, CallGoal):
            return too_many
        # An error in a library is reported at the user's call, which must stay a line of its own.
        if each.target not in self._sizes and each.target.system == self._system:
            self._sizes[each.target] = too_many
            if found := self._assumptions.sole_clause(each.target):
                goals = [goal for goal in found[0].instructions if not is_cut(goal)]
                self._sizes[each.target] = 1 + sum(map(self._size, goals))
        return self._sizes.get(each.target, too_many)

    def expand(self, call: CallGoal, scope: Scope, point: Safepoint) -> None:
        """Write the clause in place of its call. From `point`, frames would make that call."""
        out = self._out
        out.site = call.site
        for target in self._called(call):
            step = out.constant(self._sole_clause(target)[1])
            out.line(f"if {out.link(target.whole)} is not {step}: raise Mispredicted", point)
        self._expand(call, scope, point)

    def _sole_clause(self, target: Target) -> Any:
        return self._assumptions.sole_clause(target)

    def _called(self, call: CallGoal) -> list[Target]:
        goals = self._sole_clause(call.target)[0].instructions
        inner = [self._called(each) for each in goals if isinstance(each, CallGoal)]
        return [call.target, *[target for targets in inner for target in targets]]

    def _expand(self, call: CallGoal, scope: Scope, point: Safepoint | None) -> None:
        out, terms, clause = self._out, self._terms, self._sole_clause(call.target)[0]
        outputs, args = call.mode(scope.names, False).outputs, args_of(call.goal)
        given = {at: terms.held(arg, scope) for at, arg in enumerate(args) if at not in outputs}
        # The clause has variables of its own, and shares what is known of the locals.
        inner = replace(scope, names={}, delayed={})
        terms.ground |= clause.ground
        for at in sorted(given, key=lambda at: type(clause.args[at]) is tuple):
            terms.match(given[at], clause.args[at], inner)
        bindings = out.bindings
        for each in clause.instructions:
            # To unify the head a second time does no harm, but the body's bindings might.
            retreat = point if out.bindings == bindings else None
            if isinstance(each, CallGoal):
                self._expand(each, inner, None)
            elif isinstance(each, InlineTest) and retreat is not None:
                self.test(each, inner, lambda _, retreat=retreat: retreat)  # type: ignore[misc]
            else:
                self._bodies.in_line([each], inner)
        for at in outputs:
            scope.names[args[at]] = terms.held(clause.args[at], inner)
