"""Mode specialisation: a predicate as a direct function, for calls that leave no choice.

A direct function takes its inputs as Python arguments, and returns its outputs, or None to fail.
As in Mercury (Somogyi, Henderson and Conway, 1996) an output needs no variable, trail or frame.
But nothing is proved here. An output is an argument that is a new variable at the call, and that
the call is determinate is a guess. Where it is wrong the function raises `Suspended` at a
safepoint, and the machine goes on with frames.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from thusly.core.terms import Pattern, Var, Variable, args_of, key_of, variables
from thusly.prolog.codegen.bodies import Bodies
from thusly.prolog.codegen.emitter import ClauseEmitter, Mode, Scope, Unit
from thusly.prolog.codegen.lowering import (
    Branch,
    CallGoal,
    Cut,
    Environment,
    Fail,
    InlineTest,
    Instruction,
    MarkChoices,
    TooLarge,
    ground_parts,
    is_variable,
    runs_in_line,
    used_by,
)
from thusly.prolog.codegen.safepoints import Bindings, LaterClauses, OtherBranch, Safepoint
from thusly.prolog.codegen.selection import Selector, lowered
from thusly.prolog.frames import Site
from thusly.syntax.model import Clause

SPARE_DEPTH = 40
"""How much deeper than its `room` a function with no outputs may be called."""
_MOST_REPEATED = 2

Instructions = Sequence[Instruction]


def compile_direct(mode: Mode, clauses: Sequence[Clause], environment: Environment) -> Unit:
    """The predicate's direct function. Raises `TooLarge` if it nests more than Python allows."""
    try:
        return _DirectFunction(mode, clauses, environment).write()
    except SyntaxError:
        raise TooLarge from None


@dataclass(frozen=True, slots=True)
class _Context:
    """What surrounds the instructions that are being written. `after` runs once they succeed.

    Within a branch that `joins` another, no term is delayed.
    """

    outputs: Sequence[Pattern]
    heights: dict[Var, int] = field(default_factory=dict)
    pending: tuple[LaterClauses | OtherBranch, ...] = ()
    after: Instructions = ()
    joins: bool = False

    def before(self, instructions: Instructions) -> _Context:
        return replace(self, after=[*instructions, *self.after])

    def trying(self, alternative: LaterClauses | OtherBranch) -> _Context:
        return replace(self, pending=(*self.pending, alternative))


class _DirectFunction:
    """Writes the direct function of one predicate in one mode."""

    def __init__(self, mode: Mode, clauses: Sequence[Clause], environment: Environment) -> None:
        key = mode.key
        ground = ground_parts([part for each in clauses for part in (each.head, each.body)])
        self._mode = mode
        self._clauses = [lowered(key, clause, environment) for clause in clauses]
        self._out = ClauseEmitter(environment.next_number(), Site(key), environment.symbol)
        self._bodies = Bodies(self._out, ground, environment.functions)
        self._terms = self._bodies.terms
        self._selector = Selector(self._terms, self._clauses, mode.outputs)
        self._inputs = [f"a{at}" for at in range(key[1]) if at not in mode.outputs]

    def write(self) -> Unit:
        out, mode = self._out, self._mode
        name = out.function_name("direct")
        with out.function(name, ", ".join([*self._inputs, "room"])):
            # Each call and each turn of a loop takes fuel, so the machine gets to see the budget.
            with out.block("for _ in fuel:"):
                if any(_calls_any(each.instructions) for each in self._clauses):
                    out.line(f"if room < {0 if mode.outputs else -SPARE_DEPTH}: break")
                for number, scope in self._selector.screened(self._selector.enter(), False):
                    self._clause(number, scope)
            self._give_way()
        return out.finish(name)

    def _give_way(self) -> None:
        """What runs in place of the clauses when there is no fuel, or no room on the stack."""
        out, mode = self._out, self._mode
        out.site = Site(mode.key)
        args = [Variable(f"a{at}") for at in range(mode.key[1])]
        scope = Scope({each: each.name for each in args if each.name in self._inputs})
        call = CallGoal((mode.key[0], *args), mode.target, out.site)
        context = _Context([args[at] for at in mode.outputs])
        if mode.outputs:
            # With variables for outputs a last call is a loop again, however long a list it makes.
            with out.block("if room < 0:"):
                inner = scope.copy()
                for each in context.outputs:
                    self._terms.build(each, inner)
                self._tail([call], inner, context)
        point = self._safepoint((), scope, context)._replace(call=call, mode=mode)
        out.line(f"if room < {-SPARE_DEPTH}: raise Suspended", point)
        out.line("raise Suspended", point._replace(is_obstacle=False))

    def _clause(self, number: int, scope: Scope) -> None:
        out, clause = self._out, self._clauses[number]
        body = clause.instructions
        context = _Context([clause.args[at] for at in self._mode.outputs], {clause.height: 0})
        alternatives = self._selector.alternatives(number)
        if alternatives is None:
            self._selector.head(clause, scope)
            self._tail(body, scope, context)
            return
        mark = out.local("mark")
        trying = context.trying(LaterClauses(mark, number + 1))
        tests = next((at for at, each in enumerate(body) if not runs_in_line(each)), len(body))
        cut = next((at for at, each in enumerate(body) if _cuts(each, clause.height)), None)
        recurs = _calls_any(body, self._mode)
        if cut is not None:
            tried, wanted = cut, None
        elif alternatives.are_rare and (recurs or not self._mode.once):
            tried, wanted = tests, alternatives.wanted
        else:
            tried, wanted = len(body), None if self._mode.once else alternatives.wanted or "True"
        rest = body[tried:]

        def test(inner: Scope) -> None:
            self._selector.head(clause, inner)
            self._inline(body[:tried], inner, trying.before(rest))

        def then(inner: Scope, _: str) -> None:
            if wanted:
                with out.block(f"if {wanted}:"):
                    self._suspend(rest, inner, trying)
            self._tail(rest, inner, context)

        out.attempt(scope, test, then, mark=mark)

    def _tail(self, instructions: Instructions, scope: Scope, context: _Context) -> None:
        """Write the end of a clause, with nothing pending. Every path leaves the function."""
        out = self._out
        for at, each in enumerate(instructions):
            rest = instructions[at + 1 :]
            if isinstance(each, CallGoal) and not rest and self._last_call(each, scope, context):
                return
            if isinstance(each, Branch) and not each.soft and _is_short(each, rest):
                self._fork(each, rest, scope, context)
                return
            if not self._step(each, scope, context.before(rest)):
                return
        values = [self._output(each, scope) for each in context.outputs]
        out.line(f"return {', '.join(values) or True}")

    def _output(self, pattern: Pattern, scope: Scope) -> str:
        self._force(variables(pattern), scope)
        return self._terms.build(pattern, scope)

    def _force(self, wanted: Sequence[Any], scope: Scope) -> None:
        """Build the delayed terms of these variables."""
        for variable in wanted:
            if variable in scope.delayed:
                pattern = scope.delayed.pop(variable)
                self._force(variables(pattern), scope)
                self._terms.unify(variable, pattern, scope)

    def _inline(self, instructions: Instructions, scope: Scope, context: _Context) -> bool:
        """Write instructions that the next line follows, and say whether it can be reached."""
        return all(
            self._step(each, scope, context.before(instructions[at + 1 :]))
            for at, each in enumerate(instructions)
        )

    def _step(self, each: Instruction, scope: Scope, context: _Context) -> bool:
        out = self._out
        match each:
            case InlineTest() if self._delays(each, scope, context):
                pass
            case _ if runs_in_line(each):
                self._bodies.in_line([each], scope)
            case MarkChoices():
                context.heights[each.height] = len(context.pending)
            case Cut() if context.heights[each.height] == len(context.pending):
                pass
            case Fail():
                out.fail()
                return False
            case CallGoal():
                self._call(each, scope, context)
            case Branch(condition=[*condition], is_shortcut=True):
                with out.block(f"if not ({self._bodies.condition(condition, scope)}):"):
                    self._suspend([each], scope, context)
                return self._inline(each.then, scope, context)
            case Branch(soft=False):
                return self._join(each, scope, context)
            case _:
                self._suspend([each], scope, context)
                return False
        return True

    def _delays(self, test: InlineTest, scope: Scope, context: _Context) -> bool:
        """Put off `Output = Term` until the return, so that calls may yet give the term's parts."""
        if key_of(test.goal) != ("=", 2) or context.joins:
            return False
        left, right = args_of(test.goal)
        for one, other in ((left, right), (right, left)):
            is_new = is_variable(one) and one not in scope.names
            if is_new and one not in variables(other) and one not in used_by(context.after):
                scope.delayed[one] = other
                return True
        return False

    def _invocation(
        self, call: CallGoal, scope: Scope, context: _Context
    ) -> tuple[Mode, list[str]]:
        self._out.site = call.site
        once = _is_cut(context.after[0]) if context.after else self._mode.once
        mode, args = call.mode(scope.names, once), args_of(call.goal)
        inputs = [arg for at, arg in enumerate(args) if at not in mode.outputs]
        return mode, [self._terms.build(arg, scope) for arg in inputs]

    def _call_text(self, mode: Mode, inputs: list[str]) -> str:
        return f"{self._out.link(mode._replace(direct=True))}({', '.join([*inputs, 'room - 1'])})"

    def _call(self, call: CallGoal, scope: Scope, context: _Context) -> None:
        out = self._out
        mode, inputs = self._invocation(call, scope, context)
        results = [args_of(call.goal)[at] for at in mode.outputs]
        point = self._safepoint((), scope, context)._replace(call=call, mode=mode)
        result = out.local("v")
        out.line(f"{result} = {self._call_text(mode, inputs)}", point)
        out.may_bind(scope)
        out.check(f"{result} is not None")
        names = [result] if len(results) == 1 else [out.local("v") for _ in results]
        if len(results) > 1:
            out.line(f"{', '.join(names)} = {result}")
        scope.names.update(zip(results, names, strict=True))

    def _last_call(self, call: CallGoal, scope: Scope, context: _Context) -> bool:
        """If the call's outputs are just the function's own, write it as a loop or a return."""
        results = [args_of(call.goal)[at] for at in call.mode(scope.names, False).outputs]
        if results != [_final(each, scope) for each in context.outputs]:
            return False
        mode, inputs = self._invocation(call, scope, context)
        if mode == self._mode:
            self._out.assign(self._inputs, inputs)
            self._out.line("continue")
        else:
            point = self._safepoint((), scope, context)._replace(call=call, mode=mode)
            self._out.line(f"return {self._call_text(mode, inputs)}", point)
        return True

    def _split(
        self, branch: Branch, scope: Scope, context: _Context
    ) -> tuple[str, Callable[[Scope], None], Instructions | None, _Context]:
        """A branch as a mark, a test, and what follows it: None if the other branch is left open.

        The context that is given is the one in which that other branch is pending.
        """
        mark, height = self._out.local("mark"), Var()
        context.heights[height] = len(context.pending)
        other = OtherBranch(mark, [*branch.otherwise, *context.after], _bindings(scope))
        trying = context.trying(other)
        once = _is_cut(context.after[0]) if context.after else self._mode.once
        condition, then = branch.condition, None if branch.condition is None else branch.then
        if condition is None:
            condition, cut = branch.then, next(filter(_is_cut, branch.then), None)
            if isinstance(cut, Cut) and context.heights.get(cut.height) == len(context.pending):
                at = branch.then.index(cut)
                condition, then = branch.then[:at], branch.then[at:]
            elif once:
                then = []
        ending = [] if then is None else [Cut(height, has_else=True), *then]
        if branch.condition is None:
            ending = list(then or ())

        def test(inner: Scope) -> None:
            self._inline(condition, inner, trying.before(ending))

        return mark, test, then, trying

    def _fork(self, branch: Branch, rest: Instructions, scope: Scope, context: _Context) -> None:
        """Write a branch with the end of the clause in each arm."""
        mark, test, then, trying = self._split(branch, scope, context.before(rest))

        def go_on(inner: Scope, _: str) -> None:
            if then is None:
                self._suspend((), inner, trying)
            else:
                self._tail([*then, *rest], inner, context)

        self._out.attempt(scope, test, go_on, mark=mark)
        self._tail([*branch.otherwise, *rest], scope, context)

    def _join(self, branch: Branch, scope: Scope, context: _Context) -> bool:
        """Write a branch whose arms meet again, each leaving its variables in the same locals."""
        out, context = self._out, replace(context, joins=True)
        later = {*used_by(context.after), *variables(("", *context.outputs))}
        later.update(variables(("", *scope.delayed.values())))
        shared = {
            variable: out.local("v")
            for variable in used_by([branch])
            if variable in later and variable not in scope.names and type(variable) is Variable
        }
        mark, test, then, trying = self._split(branch, scope, context)
        reached = []

        def arm(instructions: Instructions | None, inner: Scope) -> None:
            if instructions is None:
                self._suspend((), inner, trying)
            elif self._inline(instructions, inner, context):
                out.assign(list(shared.values()), [self._terms.build(v, inner) for v in shared])
                reached.append(True)

        out.choose(scope, test, lambda s: arm(then, s), lambda s: arm(branch.otherwise, s), mark)
        scope.names.update(shared)
        return bool(reached)

    def _safepoint(self, first: Instructions, scope: Scope, context: _Context) -> Safepoint:
        pending, rest = context.pending, [*first, *context.after]
        return Safepoint(
            pending,
            dict(context.heights),
            context.outputs,
            _bindings(scope),
            None,
            None,
            rest,
            True,
        )

    def _suspend(self, first: Instructions, scope: Scope, context: _Context) -> None:
        self._out.line("raise Suspended", self._safepoint(first, scope, context))


def _bindings(scope: Scope) -> Bindings:
    return Bindings(dict(scope.names), dict(scope.delayed))


def _final(pattern: Pattern, scope: Scope) -> Pattern:
    while is_variable(pattern) and pattern in scope.delayed:
        pattern = scope.delayed[pattern]
    return pattern


def _is_cut(each: Instruction) -> bool:
    return isinstance(each, Cut) and not each.soft


def _cuts(each: Instruction, height: Var) -> bool:
    return isinstance(each, Cut) and each.height is height


def _is_short(branch: Branch, rest: Instructions) -> bool:
    """Whether to repeat what follows a branch in each of its arms, where it may be a last call."""
    if branch.is_shortcut:
        return False
    return len(rest) <= _MOST_REPEATED and not any(isinstance(each, Branch) for each in rest)


def _calls_any(instructions: Instructions, mode: Mode | None = None) -> bool:
    """Whether there is a call among the instructions: of this mode's predicate, if one is given."""
    for each in instructions:
        if isinstance(each, CallGoal) and (mode is None or each.target == mode.target):
            return True
        if isinstance(each, Branch) and not each.is_shortcut:
            inside = [*(each.condition or ()), *each.then, *each.otherwise]
            if _calls_any(inside, mode):
                return True
    return False
