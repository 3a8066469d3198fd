"""Clause bodies in direct style: a call is a Python call, or a `for` over a generator.

Failure is `return None`, or `break` or `continue` to the innermost alternative that is pending.
Code is written either `inline`, to go on at the next line, or as a `tail` that ends the clause.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from thusly.core.terms import Pattern, Var, Variable, args_of, key_of, variables
from thusly.prolog.codegen.bodies import Bodies
from thusly.prolog.codegen.direct_context import (
    Assumptions,
    Instructions,
    Surroundings,
    bindings_of,
    is_cut,
)
from thusly.prolog.codegen.emitter import Mode, Scope
from thusly.prolog.codegen.list_building import NeedsFronts, items_before, undelayed
from thusly.prolog.codegen.lowering import (
    Branch,
    CallGoal,
    Collect,
    Cut,
    Deliver,
    Fail,
    Gather,
    InlineTest,
    Instruction,
    MarkChoices,
    runs_in_line,
    used_by,
    within,
)
from thusly.prolog.codegen.safepoints import (
    DeferredChoice,
    MoreSolutions,
    OtherBranch,
    front_of,
)
from thusly.prolog.codegen.speculation import Speculation

# Resuming a generator nests a call of C, and threads and browsers have little stack for those.
_ROOM_OF_A_GENERATOR = 4
_MOST_REPEATED = 2


class DirectBodies:
    """Writes the instructions of the clause bodies of one direct function."""

    def __init__(self, bodies: Bodies, mode: Mode, assumptions: Assumptions) -> None:
        self.terms = bodies.terms
        self.inputs = [f"a{at}" for at in mode.inputs]
        self.fronts: set[int] = set()
        """The outputs that are built by a loop."""
        self.may_loop = True
        """Whether a last call of the predicate itself is sure to find these same clauses."""
        self._out = bodies.out
        self._bodies = bodies
        self._mode = mode
        self._is_open = assumptions.is_open
        self._speculation = Speculation(bodies, assumptions, mode.target.system)
        self.expands = self._speculation.expands

    def tail(self, instructions: Instructions, scope: Scope, context: Surroundings) -> None:
        """Write the end of a clause, or of a goal that ends in failure."""
        with ExitStack() as blocks:
            at = 0
            while at < len(instructions):
                each, rest = instructions[at], instructions[at + 1 :]
                at += 1
                if is_cut(each) and context.pending and not context.heights[each.height]:
                    blocks.enter_context(self._out.failing("return None"))
                    context = replace(context, pending=())
                elif isinstance(each, CallGoal) and self._last_call(each, rest, scope, context):
                    return
                elif isinstance(each, CallGoal) and self._opens(each, scope, context.before(rest)):
                    if (reach := self._reach(rest, context)) is None:
                        context = blocks.enter_context(self._loop(each, rest, scope, context))
                        continue
                    if not self.inline([each, *rest[:reach]], scope, context.before(rest[reach:])):
                        return
                    at += reach
                elif isinstance(each, Branch) and self._is_worth_forking(each, rest):
                    self._fork(each, rest, scope, context)
                    return
                elif not self._step(each, scope, context.before(rest)):
                    return
            self._exit(scope, context)

    def inline(self, instructions: Instructions, scope: Scope, context: Surroundings) -> bool:
        """Write instructions that the next line follows, and say whether it can be reached."""
        for at, each in enumerate(instructions):
            rest = instructions[at + 1 :]
            opens = isinstance(each, CallGoal) and self._opens(each, scope, context.before(rest))
            if isinstance(each, CallGoal) and opens and (to := self._reach(rest, context)):
                following = context.before(rest[to:])
                with self._loop(each, rest[:to], scope, following, is_cut_off=True) as inside:
                    if is_reached := self.inline(rest[:to], scope, inside):
                        self._out.line("break")
                return is_reached and self.inline(rest[to:], scope, context)
            if not self._step(each, scope, context.before(rest)):
                return False
        return True

    def pass_on(self, call: CallGoal, scope: Scope, context: Surroundings) -> None:
        """Leave the function's own call to its more general version."""
        mode = self._mode._replace(generality=self._mode.generality + 1)
        if mode.form == "generator":
            with self._loop(call, (), scope, context, mode=mode) as inside:
                self._exit(scope, inside)
        elif self.fronts:
            self._call(call, scope, context, mode)
            self._exit(scope, context)
        else:
            invocation = self._invocation(call, mode, scope)
            self._out.line(f"return {invocation}", context.safepoint(scope, (call, mode)))

    def _is_once(self, context: Surroundings) -> bool:
        return is_cut(context.after[0]) if context.after else self._mode.once

    def _opens(self, call: CallGoal, scope: Scope, context: Surroundings) -> bool:
        return not self._is_once(context) and self._is_open(call.mode(scope.names, False))

    def _reach(self, rest: Instructions, context: Surroundings) -> int | None:
        """How many of the instructions after a call run before its choices are cut, if they are."""
        inner = {each.height for each in rest if isinstance(each, MarkChoices)}
        for at, each in enumerate(rest):
            if is_cut(each) and each.height not in inner:
                return at
        return len(rest) if self._is_once(context) else None

    def _step(self, each: Instruction, scope: Scope, context: Surroundings) -> bool:
        out = self._out
        match each:
            case InlineTest() if self._delays(each, scope, context):
                pass
            case InlineTest():
                self._speculation.test(each, scope, partial(context.safepoint_before, each))
            case _ if runs_in_line(each):
                self._bodies.in_line([each], scope)
            case MarkChoices():
                context.heights[each.height] = len(context.pending)
            case Cut() if context.heights[each.height] == len(context.pending):
                pass
            case Fail() | Gather():
                self._bodies.write([each], scope)
                return False
            case Deliver():
                self._bodies.deliver(each, scope)
            case CallGoal() if self.expands(each):
                self._speculation.expand(each, scope, context.safepoint_before(each, scope))
            case CallGoal():
                self._call(each, scope, context)
            case Collect():
                scope.names[each.found] = out.local()
                out.line(f"{scope.names[each.found]} = []")
                self._exhaust(each.goals, scope, context)
            case Branch(condition=[InlineTest(goal=goal)], is_shortcut=True):
                point = partial(context.safepoint_before, each)
                self._speculation.expect_integer(args_of(goal)[0], scope, point, "Suspended")
                return self.inline(each.then, scope, context)
            case Branch(condition=None, then=[*_, Fail()]):
                self._exhaust(each.then, scope, context.before(each.otherwise))
                return self.inline(each.otherwise, scope, context)
            case Branch(soft=False):
                return self._join(each, scope, context)
            case _:
                out.line("raise Suspended", context.safepoint_before(each, scope))
                return False
        return True

    def _exhaust(self, goals: Instructions, scope: Scope, context: Surroundings) -> None:
        """Write goals that end in failure, after which the next line runs."""
        pending = DeferredChoice(OtherBranch(context.after, bindings_of(scope)), self._out.local())
        with self._out.alternative(pending.mark, scope) as inner:
            self.tail(goals, inner, replace(context.trying(pending, is_loop=True), after=()))

    def _exit(self, scope: Scope, context: Surroundings) -> None:
        out = self._out
        more = " or ".join(each.flag or "True" for each in reversed(context.pending))
        if more and self._mode.form == "function" and not self._mode.once:
            out.line(f"if {more}: raise LeavesChoice", context.safepoint(scope))
        for each in context.outputs:
            self._force(variables(each), scope)
        values = [self.terms.build(each, scope) for each in context.outputs]
        for number, at in enumerate(self._mode.outputs):
            if at in self.fronts:
                whole = out.local()
                out.line(f"{whole} = {values[number]}")
                with out.block(f"if {front_of(at)}:"):
                    out.line(f"for item in {front_of(at)}[::-1]: {whole} = (CONS, item, {whole})")
                values[number] = whole
        if self._mode.form == "function":
            out.line(f"return {', '.join(values) or True}")
        else:
            out.line(f"yield {', '.join([more or 'False', *values])}", context.safepoint(scope))
            out.fail()

    def _delays(self, test: InlineTest, scope: Scope, context: Surroundings) -> bool:
        """Put off `Output = Term` until the return, so that calls may yet give the term's parts."""
        if key_of(test.goal) != ("=", 2) or context.joins:
            return False
        left, right = args_of(test.goal)
        for one, other in ((left, right), (right, left)):
            is_new = self.terms.is_new(one, scope) and one not in variables(other)
            if is_new and one not in used_by(context.after):
                scope.delayed[one] = other
                return True
        return False

    def _force(self, wanted: Sequence[Any], scope: Scope) -> None:
        """Build the delayed terms of these variables."""
        for variable in wanted:
            if variable in scope.delayed:
                pattern = scope.delayed.pop(variable)
                self._force(variables(pattern), scope)
                self.terms.unify(variable, pattern, scope)

    def _inputs_of(self, call: CallGoal, mode: Mode, scope: Scope) -> list[str]:
        self._out.site = call.site
        given = [arg for at, arg in enumerate(args_of(call.goal)) if at not in mode.outputs]
        return [self.terms.build(arg, scope) for arg in given]

    def _invocation(self, call: CallGoal, mode: Mode, scope: Scope) -> str:
        room = f"room - {1 if mode.form == 'function' else _ROOM_OF_A_GENERATOR}"
        return f"{self._out.link(mode)}({', '.join([*self._inputs_of(call, mode, scope), room])})"

    def _call(
        self, call: CallGoal, scope: Scope, context: Surroundings, mode: Mode | None = None
    ) -> None:
        out, mode = self._out, mode or call.mode(scope.names, self._is_once(context), "function")
        result, invocation = out.local(), self._invocation(call, mode, scope)
        out.line(f"{result} = {invocation}", context.safepoint(scope, (call, mode)))
        out.may_bind(scope)
        out.check(f"{result} is not None")
        names = [result] if len(mode.outputs) == 1 else [out.local() for _ in mode.outputs]
        if len(names) > 1:
            out.line(f"{', '.join(names)} = {result}")
        scope.names.update(zip(_results(call, mode), names, strict=True))

    @contextmanager
    def _loop(
        self,
        call: CallGoal,
        rest: Instructions,
        scope: Scope,
        context: Surroundings,
        is_cut_off: bool = False,
        mode: Mode | None = None,
    ) -> Iterator[Surroundings]:
        """Write a loop over a call's solutions. One that `is_cut_off` is left by `break`."""
        out, mode = self._out, mode or call.mode(scope.names, False, "generator")
        invocation, following = self._invocation(call, mode, scope), context.before(rest)
        local, flag = out.local(), out.local()
        more = MoreSolutions(local, call, mode, following.after, bindings_of(scope))
        names, undoable = [out.local() for _ in mode.outputs], scope.undoable
        header = f"for {', '.join([flag, *names])} in ({local} := {invocation}):"
        with out.block(header, following.safepoint(scope, (call, mode))), out.failing("continue"):
            scope.undoable = -1
            out.may_bind(scope)
            scope.names.update(zip(_results(call, mode), names, strict=True))
            yield context.trying(DeferredChoice(more, "", flag), is_loop=True)
        scope.undoable = undoable
        if is_cut_off:
            with out.block("else:"):
                out.fail()
        else:
            out.fail()

    def _last_call(
        self, call: CallGoal, rest: Instructions, scope: Scope, at: Surroundings
    ) -> bool:
        """If the call's outputs end the function's own, write it as a loop or a return."""
        own = self._mode
        mode = call.mode(scope.names, own.once, own.form)
        if rest or at.pending or self.expands(call):
            return False
        results = _results(call, mode)
        loops = self.may_loop and mode.plain == own.plain and not at.is_in_loop
        if loops and (items := items_before(at.outputs, results, scope)) is not None:
            fronts = {column: e for column, e in zip(own.outputs, items, strict=True) if e}
            if not fronts.keys() <= self.fronts:
                raise NeedsFronts(set(fronts))
            for column, front in fronts.items():
                for item in front:
                    self._out.line(f"{front_of(column)}.append({self.terms.build(item, scope)})")
            self._out.assign(self.inputs, self._inputs_of(call, mode, scope))
            self._out.line("continue")
            return True
        if self.fronts or results != [undelayed(each, scope) for each in at.outputs]:
            return False
        if own.form == "generator" or self._opens(call, scope, at):
            return False
        invocation = self._invocation(call, mode, scope)
        self._out.line(f"return {invocation}", at.safepoint(scope, (call, mode)))
        return True

    def _is_worth_forking(self, branch: Branch, rest: Instructions) -> bool:
        """Whether to repeat what follows a branch in each arm: for a last call, or for choices."""
        if branch.soft or branch.is_shortcut:
            return False
        branches = sum(isinstance(e, Branch) and not e.is_shortcut for e in within(rest))
        if len(rest) <= _MOST_REPEATED and not branches:
            return True
        if branch.then and isinstance(branch.then[-1], Fail):
            return False
        arms = [*branch.then, *branch.otherwise]
        needs = any(isinstance(each, CallGoal | Cut) for each in within(arms))
        return (branch.condition is None or needs) and branches <= _MOST_REPEATED

    def _as_condition(
        self, branch: Branch, scope: Scope, context: Surroundings
    ) -> tuple[DeferredChoice, Callable[[Scope], None], Instructions | None]:
        """A branch's alternative, its test, and what follows that: None if nothing commits."""
        height = Var()
        context.heights[height] = len(context.pending)
        other = OtherBranch([*branch.otherwise, *context.after], bindings_of(scope))
        pending = DeferredChoice(other, self._out.unique_local("mark"))
        then: Instructions | None
        if branch.condition is None:
            condition, then = branch.then, [] if self._is_once(context) else None
            ending: Instructions = []
        else:
            condition, then = branch.condition, branch.then
            ending = [Cut(height, has_else=True), *then]

        def test(inner: Scope) -> None:
            self.inline(condition, inner, context.trying(pending).before(ending))

        return pending, test, then

    def _fork(
        self, branch: Branch, rest: Instructions, scope: Scope, context: Surroundings
    ) -> None:
        """Write a branch with the end of the clause in each arm."""
        pending, test, then = self._as_condition(branch, scope, context.before(rest))
        if then is None or (branch.condition is None and any(map(is_cut, within(branch.then)))):
            with self._out.alternative(pending.mark, scope) as inner:
                self.tail([*branch.then, *rest], inner, context.trying(pending, is_loop=True))
        else:
            end = [*then, *rest]
            self._out.attempt(scope, test, lambda s, _: self.tail(end, s, context), pending.mark)
        self.tail([*branch.otherwise, *rest], scope, context)

    def _join(self, branch: Branch, scope: Scope, context: Surroundings) -> bool:
        """Write a branch whose arms meet again, each leaving its variables in the same locals."""
        out, context = self._out, replace(context, joins=True)
        later = {*used_by(context.after), *variables(("", *context.outputs))}
        later.update(variables(("", *scope.delayed.values())))
        shared = {
            variable: out.local()
            for variable in used_by([branch])
            if variable in later and variable not in scope.names and type(variable) is Variable
        }
        pending, test, then = self._as_condition(branch, scope, context)
        reached = []

        def arm(instructions: Instructions | None, inner: Scope) -> None:
            if instructions is None:
                out.line("raise Suspended", context.trying(pending).safepoint(inner))
            elif self.inline(instructions, inner, context):
                out.assign(list(shared.values()), [self.terms.build(v, inner) for v in shared])
                reached.append(True)

        arms = (lambda inner: arm(then, inner)), (lambda inner: arm(branch.otherwise, inner))
        out.choose(scope, test, *arms, pending.mark)
        scope.names.update(shared)
        return bool(reached)


def _results(call: CallGoal, mode: Mode) -> list[Pattern]:
    return [args_of(call.goal)[at] for at in mode.outputs]
