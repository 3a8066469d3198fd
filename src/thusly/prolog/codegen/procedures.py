"""A predicate as one step of the machine, which tries its clauses in turn.

A clause's head and first tests run with no choice point (shallow backtracking: Carlsson, 1989).
One is made only if no cut follows and a later clause may match.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from thusly.core.terms import Key
from thusly.prolog.codegen.bodies import Bodies, Continuation
from thusly.prolog.codegen.emitter import ClauseEmitter, Scope, Target, TooLarge, Unit
from thusly.prolog.codegen.heads import LoweredClause, ground_in, lowered
from thusly.prolog.codegen.inlining import is_quick
from thusly.prolog.codegen.lowering import (
    Branch,
    CallGoal,
    Cut,
    Environment,
    InlineTest,
    Instruction,
    runs_in_line,
    used_by,
)
from thusly.prolog.codegen.selection import Selector
from thusly.prolog.codegen.waking import with_wake_points
from thusly.prolog.frames import Site
from thusly.syntax.model import Clause

# Past this many clauses, compiling them all would take long, and an index finds the right one.
_MOST_CLAUSES = 40


def compile_predicate(
    target: Target, clauses: Sequence[Clause], environment: Environment, may_loop: bool = True
) -> Unit | None:
    """The predicate's code, or None if it is too large. `may_loop` lets it loop on itself."""
    if len(clauses) > _MOST_CLAUSES:
        return None
    try:
        return compile_whole(target, clauses, environment, may_loop)
    except TooLarge:
        return None


def compile_whole(
    target: Target, clauses: Sequence[Clause], environment: Environment, may_loop: bool = True
) -> Unit:
    """As `compile_predicate`, for any number of clauses. Raises `TooLarge` for a huge one."""
    return _Procedure(target.key, clauses, environment).whole(target if may_loop else None)


def compile_clause(key: Key, clause: Clause, environment: Environment) -> Unit | None:
    """The code of one clause, whose frame holds the height to cut to and then the arguments."""
    try:
        return _Procedure(key, [clause], environment).alone()
    except TooLarge:
        return None


def compile_continuation(
    ground: set[int], environment: Environment, each: Continuation, waking: bool = False
) -> Unit:
    """The code of the rest of a clause, apart from its predicate's."""
    out = ClauseEmitter(environment.next_number(), each.site, environment.symbol)
    jump = replace(each.jump, label=out.function_name("then"))
    instructions = with_wake_points(each.instructions, each.site) if waking else each.instructions
    bodies = Bodies(out, ground, environment.functions)
    written = bodies.write_continuations(Continuation(jump, instructions, each.site))
    if not waking:
        out.waking_versions.update(_waking_versions(ground, environment, written))
    return out.finish(jump.label, ground)


class _Procedure:
    """Writes the function that selects among one predicate's clauses, `waking` goals or not."""

    def __init__(
        self, key: Key, clauses: Sequence[Clause], environment: Environment, waking: bool = False
    ) -> None:
        self._clauses = [lowered(key, clause, environment, waking) for clause in clauses]
        ground = ground_in(self._clauses)
        if waking:
            for each in self._clauses:
                each.instructions[:] = with_wake_points(each.instructions, each.site, True)
        self._out = ClauseEmitter(environment.next_number(), Site(key), environment.symbol)
        self._bodies = Bodies(self._out, ground, environment.functions)
        self._selector = Selector(self._bodies.terms, self._clauses)
        self._waking_version = (
            None if waking else partial(_Procedure, key, clauses, environment, True)
        )
        self._waking_versions = partial(_waking_versions, ground, environment)
        self._name = self._out.function_name("predicate")
        self._args = [f"a{at}" for at in range(len(self._clauses[0].args))]
        self._frame = f"({', '.join([self._name, 'k', *self._args])})"

    def alone(self) -> Unit:
        out, (clause,) = self._out, self._clauses
        out.site = clause.site
        with out.function(self._name, "frame"):
            out.line(f"{', '.join(['_', 'k', 'height', *self._args])} = frame")
            scope = self._selector.enter()
            scope.names[clause.height] = "height"
            self._selector.head(0, scope)
            self._bodies.write(clause.instructions, scope)
        return self._finish(_Procedure.alone)

    def whole(self, itself: Target | None = None) -> Unit:
        out = self._out
        with out.function(self._name, "frame, start=0"):
            out.line(f"{', '.join(['_', 'k', *self._args])} = frame")
            if any(_calls_at_once(clause.instructions, itself) for clause in self._clauses):
                self._bodies.looping, self._bodies.loop = itself, self._loop
                # The loop is short, so that the machine gets back to look at the budget.
                with out.block("for _ in burst:"):
                    self._try_each()
                out.line(f"return {self._frame}")
            else:
                self._try_each()
        return self._finish(_Procedure.whole)

    def _finish(self, write: Callable[[_Procedure], Unit]) -> Unit:
        out, continuations = self._out, self._bodies.write_continuations()
        if waking_version := self._waking_version:
            out.waking_versions[self._name] = _once_only(lambda: write(waking_version()))
            out.waking_versions.update(self._waking_versions(continuations))
        return out.finish(self._name, self._bodies.terms.ground)

    def _loop(self, then: str, args: list[str]) -> None:
        self._out.assign(["k", *self._args], [then, *args])
        self._out.line("start = 0; continue" if len(self._clauses) > 1 else "continue")

    def _try_each(self) -> None:
        for number, scope in self._selector.screened(self._selector.enter(), resumable=True):
            self._try(number, self._clauses[number], scope)

    def _try(self, number: int, clause: LoweredClause, scope: Scope) -> None:
        out, bodies = self._out, self._bodies
        tests = list(takewhile(runs_in_line, clause.instructions))
        rest = clause.instructions[len(tests) :]
        cuts = bool(rest) and isinstance(rest[0], Cut)
        alternatives = self._selector.alternatives(number)

        def match(inner: Scope) -> None:
            self._selector.head(number, inner)
            bodies.in_line(tests, inner)

        def leave_choice(inner: Scope, mark: str) -> None:
            if clause.height in used_by(rest[cuts:]):
                bodies.mark(clause.height, inner)
            if alternatives and not cuts:
                push = f"choices.append(({mark}, {self._frame}, {number + 1}))"
                out.line(f"if {alternatives.wanted}: {push}" if alternatives.wanted else push)

        def go_on(inner: Scope, mark: str) -> None:
            leave_choice(inner, mark)
            bodies.write(rest[cuts:], inner)

        # With no tests, a clause that has passed its screen nearly always matches.
        if not alternatives or (alternatives.are_rare and not cuts and not tests):
            leave_choice(scope, "len(trail)")
            match(scope)
            bodies.write(rest[cuts:], scope)
        else:
            out.attempt(scope, match, go_on)


def _waking_versions(
    ground: set[int], environment: Environment, continuations: Sequence[Continuation]
) -> dict[str, Callable[[], Unit]]:
    return {
        each.jump.label: _once_only(partial(compile_continuation, ground, environment, each, True))
        for each in continuations
    }


def _once_only(make: Callable[[], Unit]) -> Callable[[], Unit]:
    """As `functools.cache`, which would cost a large part of compiling a small clause."""
    made: list[Unit] = []

    def unit() -> Unit:
        if not made:
            made.append(make())
        return made[0]

    return unit


def _calls_at_once(instructions: Sequence[Instruction], target: Target | None) -> bool:
    """Whether `target` may be the first call, with nothing before it that can take long."""
    for each in instructions:
        if isinstance(each, InlineTest) and not is_quick(each):
            return False
        if isinstance(each, CallGoal):
            return each.target == target
        if isinstance(each, Branch):
            first = [*(each.condition or ()), *each.then]
            if _calls_at_once(first, target) or _calls_at_once(each.otherwise, target):
                return True
    return False
