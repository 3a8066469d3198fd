"""Mode specialisation: a predicate as a direct function, which Python calls with no frames.

A direct function takes its inputs as Python arguments, and returns its outputs, or None to fail.
As in Mercury (Somogyi, Henderson and Conway, 1996) an output needs no variable, trail or frame. If
the call may have several solutions the function is a generator, of `(more may follow, *outputs)`.

Nothing is proved here. An output is an argument that is a new variable at the call, and which calls
are determinate is a guess, as is that arithmetic is on integers. Where one is wrong, or the stack
runs short, the function raises `Suspended` at a safepoint, and the machine goes on with frames.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import pairwise

from thusly.core.terms import Variable, args_of
from thusly.prolog.codegen.bodies import Bodies
from thusly.prolog.codegen.direct_bodies import DirectBodies
from thusly.prolog.codegen.direct_context import Assumptions, Surroundings, is_cut, is_disjunction
from thusly.prolog.codegen.emitter import ClauseEmitter, Mode, Scope, Unit
from thusly.prolog.codegen.heads import LoweredClause, ground_in, lowered
from thusly.prolog.codegen.inlining import is_quick
from thusly.prolog.codegen.list_building import NeedsFronts
from thusly.prolog.codegen.lowering import (
    CallGoal,
    Cut,
    Environment,
    InlineTest,
    Instruction,
    NegatedTests,
    OnceTests,
    is_variable,
    runs_in_line,
    used_by,
    within,
)
from thusly.prolog.codegen.safepoints import DeferredChoice, LaterClauses, front_of
from thusly.prolog.codegen.selection import Selector
from thusly.prolog.codegen.switching import DecisionTree
from thusly.prolog.frames import Site
from thusly.syntax.model import Clause

MOST_CLAUSES = 128
UNNAMED = ""
"""The name of facts that are no predicate's. Frames cannot call them, so they never give way."""
FLOOR = -350
"""The `room` at which the stack is used up. Python has integers from -5 to 256 ready made."""
SPARE_DEPTH = 40
"""How much deeper than that a function may be called, unless it recurses to make outputs."""


def compile_direct(
    mode: Mode,
    clauses: Sequence[Clause],
    environment: Environment,
    assumptions: Assumptions,
    bound: Collection[int],
) -> Unit:
    """The predicate's direct function.

    The `bound` columns are expected to be so. If one is not, a more general function is called.
    Raises `TooLarge` if the code nests more deeply than Python allows.
    """
    fronts: set[int] = set()
    while True:
        try:
            return _DirectFunction(mode, clauses, environment, assumptions, bound).write(fronts)
        except NeedsFronts as need:
            fronts |= need.columns


class _DirectFunction:
    """Writes the direct function of one predicate in one mode."""

    def __init__(
        self,
        mode: Mode,
        clauses: Sequence[Clause],
        environment: Environment,
        assumptions: Assumptions,
        bound: Collection[int],
    ) -> None:
        key = mode.key
        self._mode = mode
        self._expects_choices = mode.form == "generator" or assumptions.is_open(mode.plain)
        self._clauses = [lowered(key, clause, environment) for clause in clauses]
        self._out = ClauseEmitter(environment.next_number(), Site(key), environment.symbol)
        bodies = Bodies(self._out, ground_in(self._clauses), environment.functions)
        bodies.terms.was_unbound = {f"a{at}": at not in bound for at in mode.inputs}
        self._bodies = DirectBodies(bodies, mode, assumptions)
        self._goals = [each for clause in self._clauses for each in within(clause.instructions)]
        self._bodies.may_loop = assumptions.is_static(mode.target) or all(
            _changes_no_clause(each, mode) for each in self._goals
        )
        self._selector = Selector(bodies.terms, self._clauses, mode.outputs, bound)

    def write(self, fronts: set[int]) -> Unit:
        out, mode = self._out, self._mode
        name = out.function_name("direct")
        with out.function(name, ", ".join([*self._bodies.inputs, "room"])):
            self._bodies.fronts = fronts
            for at in sorted(fronts):
                out.line(f"{front_of(at)} = []")
            changing = [at for at in self._selector.bound if not self._is_invariant(at)]
            self._expect_bound([at for at in self._selector.bound if at not in changing])
            calls = [each for each in self._goals if isinstance(each, CallGoal)]
            # Loops over generators can nest, so even one that calls nothing must take fuel.
            is_looped_over = mode.form == "generator" and mode.key[0] != UNNAMED
            if is_looped_over or not all(map(self._bodies.expands, calls)):
                floor = FLOOR if self._spills else FLOOR - SPARE_DEPTH
                # Each call and each turn of a loop takes fuel, so that the budget is looked at.
                with out.block(f"for _ in fuel if room >= {floor} else ():"):
                    self._try_each(changing)
                self._give_way()
            else:
                self._try_each(changing)
            if mode.form == "generator":
                out.line("yield")
        return out.finish(name, self._bodies.terms.ground)

    def _own_calls(self, clause: LoweredClause) -> list[CallGoal]:
        calls = [each for each in within(clause.instructions) if isinstance(each, CallGoal)]
        return [each for each in calls if each.target == self._mode.target]

    def _is_invariant(self, column: int) -> bool:
        """Whether each turn of the loop has the same argument, so that one look at it will do."""
        return all(
            is_variable(clause.args[column]) and args_of(call.goal)[column] == clause.args[column]
            for clause in self._clauses
            for call in self._own_calls(clause)
        )

    def _try_each(self, unchecked: Sequence[int]) -> None:
        self._expect_bound(unchecked)
        for number, scope in DecisionTree(self._selector).selected(self._selector.enter()):
            self._clause(number, scope)

    @property
    def _spills(self) -> bool:
        has_outputs = bool(self._mode.outputs) and self._mode.form == "function"
        return has_outputs and any(map(self._own_calls, self._clauses))

    def _expect_bound(self, columns: Sequence[int]) -> None:
        out = self._out
        for local in [f"a{at}" for at in columns]:
            with out.block(f"if type({local}) is Var:"):
                with out.block(f"while {local}.ref is not None:"):
                    out.line(f"{local} = {local}.ref")
                    out.line(f"if type({local}) is not Var: break")
                with out.block("else:"):
                    out.reuse_locals()
                    self._bodies.pass_on(*self._own_call())

    def _own_call(self) -> tuple[CallGoal, Scope, Surroundings]:
        out, mode, bodies = self._out, self._mode, self._bodies
        out.site = Site(mode.key)
        args = [Variable(f"a{at}") for at in range(mode.target.arity)]
        scope = Scope({each: each.name for each in args if each.name in bodies.inputs})
        call = CallGoal((mode.key[0], *args), mode.target, out.site)
        return call, scope, Surroundings([args[at] for at in mode.outputs], {})

    def _give_way(self) -> None:
        """What runs in place of the clauses when there is no fuel, or no room on the stack."""
        out, mode, bodies = self._out, self._mode, self._bodies
        call, scope, context = self._own_call()
        out.reuse_locals()
        if self._spills:
            # With variables for outputs a last call is a loop again, however long a list it makes.
            with out.block(f"if room < {FLOOR}:"):
                inner = scope.copy()
                for each in context.outputs:
                    bodies.terms.build(each, inner)
                bodies.tail([call], inner, context)
        out.line("raise Suspended", context.safepoint(scope, (call, mode)))

    def _clause(self, number: int, scope: Scope) -> None:
        out, bodies, clause = self._out, self._bodies, self._clauses[number]
        body = clause.instructions
        context = Surroundings([clause.args[at] for at in self._mode.outputs], {clause.height: 0})
        alternatives = self._selector.alternatives(number)
        if alternatives is None:
            self._selector.head(number, scope)
            bodies.tail(body, scope, context)
            return
        pending = DeferredChoice(LaterClauses(number + 1), out.unique_local("mark"))
        cuts = [at for at, e in enumerate(body) if isinstance(e, Cut) and e.height is clause.height]
        guard, wanted = body[: cuts[0]] if cuts else None, None
        if guard is not None and (clause.height in used_by(guard) or _needs_both_arms(guard)):
            guard = None
        elif guard is None and alternatives.are_rare and not self._expects_choices:
            tests = next((at for at, each in enumerate(body) if not runs_in_line(each)), len(body))
            if tests < len(body) or not self._mode.once:
                guard, wanted = body[:tests], alternatives.wanted
        if guard is None:
            if alternatives.wanted and not self._mode.once:
                pending = pending._replace(flag=out.local())
                out.line(f"{pending.flag} = {alternatives.wanted}")
            with out.alternative(pending.mark, scope) as inner:
                self._selector.head(number, inner)
                bodies.tail(body, inner, context.trying(pending, is_loop=True))
            return
        rest = body[len(guard) :]

        def test(inner: Scope) -> None:
            self._selector.head(number, inner)
            bodies.inline(guard, inner, context.trying(pending).before(rest))

        def then(inner: Scope, _: str) -> None:
            if wanted:
                point = context.trying(pending).before(rest).safepoint(inner)
                out.line(f"if {alternatives.given(inner)}: raise LeavesChoice", point)
            bodies.tail(rest, inner, context)

        out.attempt(scope, test, then, pending.mark)


def _changes_no_clause(each: Instruction, own: Mode) -> bool:
    if isinstance(each, NegatedTests | OnceTests):
        return all(_changes_no_clause(test, own) for test in each.tests)
    if isinstance(each, CallGoal):
        return each.target == own.target
    return not isinstance(each, InlineTest) or is_quick(each)


def _needs_both_arms(guard: Sequence[object]) -> bool:
    """Whether a goal before the cut may fail back into a disjunction."""
    return any(
        is_disjunction(each) and not is_cut(following) for each, following in pairwise(guard)
    )
