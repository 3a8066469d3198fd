"""A predicate as one function, which tries its clauses in turn.

Each clause is screened on the outermost part of every argument. Its head and first tests then run
with no choice point. One is made only if no cut follows and a later clause would pass its screen.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from thusly.core.terms import Key, Pattern, Var, args_of, key_of
from thusly.prolog.codegen.bodies import Bodies, Continuation
from thusly.prolog.codegen.emitter import ClauseEmitter, Scope, Target, Unit
from thusly.prolog.codegen.inlining import RELATIONS, is_quick
from thusly.prolog.codegen.lowering import (
    Branch,
    CallGoal,
    Cut,
    Environment,
    InlineTest,
    Instruction,
    Lowering,
    TooLarge,
    ground_parts,
    is_variable,
    runs_in_line,
    used_by,
)
from thusly.prolog.codegen.waking import with_wake_points
from thusly.prolog.frames import Site
from thusly.syntax.model import Clause

# Past this many clauses, an index finds the right one sooner than screening each.
_MOST_CLAUSES = 40
_MOST_ALTERNATIVES = 6


class _Lowered(NamedTuple):
    """A clause whose body has been lowered to instructions."""

    site: Site
    args: tuple[Pattern, ...]
    height: Var
    instructions: list[Instruction]


def compile_predicate(
    target: Target, clauses: Sequence[Clause], environment: Environment, may_loop: bool = True
) -> Unit | None:
    """The predicate's code, or None if it is too large. `may_loop` lets it loop on itself."""
    if len(clauses) > _MOST_CLAUSES:
        return None
    try:
        procedure = _Procedure(target.key, clauses, environment)
    except TooLarge:
        return None
    return procedure.whole(target if may_loop else None)


def compile_clause(key: Key, clause: Clause, environment: Environment) -> Unit | None:
    """The code of one clause, whose frame holds the height to cut to and then the arguments."""
    try:
        procedure = _Procedure(key, [clause], environment)
    except TooLarge:
        return None
    return procedure.alone()


class _Procedure:
    """Writes the function that selects among one predicate's clauses, `waking` goals or not."""

    def __init__(
        self, key: Key, clauses: Sequence[Clause], environment: Environment, waking: bool = False
    ) -> None:
        ground = ground_parts([part for each in clauses for part in (each.head, each.body)])
        self._clauses = []
        for clause in clauses:
            site, height = Site(key, clause), Var()
            instructions = Lowering(environment, site).body(clause.body, height)
            if waking:
                instructions = with_wake_points(instructions, site, after_head=True)
            args = args_of(clause.head)
            self._clauses.append(_Lowered(site, args, height, instructions))
        self._out = ClauseEmitter(environment.next_number(), Site(key), environment.symbol)
        self._bodies = Bodies(self._out, ground, environment.functions)
        self._twin = None if waking else partial(_Procedure, key, clauses, environment, True)
        self._continuation_twin = partial(_waking_continuation, ground, environment)
        self._name = self._out.function_name("predicate")
        self._args = [f"a{at}" for at in range(key[1])]
        self._frame = f"({', '.join([self._name, 'k', *self._args])})"

    def alone(self) -> Unit:
        out, (clause,) = self._out, self._clauses
        out.site = clause.site
        with out.function(self._name, "frame"):
            out.line(f"{', '.join(['_', 'k', 'height', *self._args])} = frame")
            scope = self._enter()
            scope.names[clause.height] = "height"
            if screens := self._screens(clause):
                out.check(" and ".join(screens))
            self._head(clause, scope)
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
        if twin := self._twin:
            out.twins[self._name] = _once_only(lambda: write(twin()))
            for each in continuations:
                out.twins[each.jump.label] = _once_only(partial(self._continuation_twin, each))
        return out.finish(self._name)

    def _loop(self, then: str, args: list[str]) -> None:
        pairs = [(a, b) for a, b in zip(["k", *self._args], [then, *args], strict=True) if a != b]
        if pairs:
            self._out.line(" = ".join(", ".join(side) for side in zip(*pairs, strict=True)))
        self._out.line("start = 0; continue" if len(self._clauses) > 1 else "continue")

    def _enter(self) -> Scope:
        scope = Scope()
        guarded = {at for clause in self._clauses[1:] for at in _guard(clause)[1]}
        for at, local in enumerate(self._args):
            if at in guarded or not all(is_variable(each.args[at]) for each in self._clauses):
                self._out.dereference(local, scope)
        return scope

    def _try_each(self) -> None:
        out, scope = self._out, self._enter()
        for number, clause in enumerate(self._clauses):
            out.site = clause.site
            screens = self._screens(clause)
            if number < len(self._clauses) - 1:
                screens.insert(0, f"start <= {number}")
            if not screens:
                return self._try(number, clause, scope)
            with out.block(f"if {' and '.join(screens)}:"):
                self._try(number, clause, scope.copy())
        return out.line("return None")

    def _screens(self, clause: _Lowered) -> list[str]:
        return [
            f"({self._bodies.terms.screen(local, pattern)})"
            for local, pattern in zip(self._args, clause.args, strict=True)
            if not is_variable(pattern)
        ]

    def _head(self, clause: _Lowered, scope: Scope) -> None:
        pairs = list(zip(self._args, clause.args, strict=True))
        # A variable that is a whole argument needs no code, so it is named first.
        for local, pattern in pairs:
            if is_variable(pattern):
                scope.names.setdefault(pattern, local)
        for local, pattern in pairs:
            if not is_variable(pattern) or scope.names[pattern] != local:
                self._bodies.terms.match_screened(local, pattern, scope)

    def _try(self, number: int, clause: _Lowered, scope: Scope) -> None:
        out, bodies = self._out, self._bodies
        tests = list(takewhile(runs_in_line, clause.instructions))
        rest = clause.instructions[len(tests) :]
        cuts = bool(rest) and isinstance(rest[0], Cut)
        alternatives = self._alternatives(clause, self._clauses[number + 1 :])

        def match(inner: Scope) -> None:
            self._head(clause, inner)
            bodies.in_line(tests, inner)

        def leave_choice(inner: Scope, mark: str) -> None:
            if clause.height in used_by(rest[cuts:]):
                bodies.mark(clause.height, inner)
            if alternatives and not cuts:
                push = f"choices.append(({mark}, {self._frame}, {number + 1}))"
                wanted = " or ".join(" and ".join(each) for each in alternatives)
                out.line(f"if {wanted}: {push}" if wanted else push)

        def go_on(inner: Scope, mark: str) -> None:
            leave_choice(inner, mark)
            bodies.write(rest[cuts:], inner)

        # Where only an unbound argument lets another clause match, this one nearly always does.
        is_likely = all(any(c.endswith("is Var") for c in each) for each in alternatives)
        if not alternatives or (is_likely and not cuts):
            leave_choice(scope, "len(trail)")
            match(scope)
            bodies.write(rest[cuts:], scope)
        else:
            out.attempt(scope, match, go_on)

    def _alternatives(self, clause: _Lowered, later: Sequence[_Lowered]) -> list[list[str]]:
        """Given that the clause passed its screen, the conditions under which a later one may."""
        found = {frozenset(self._conditions(clause, other)) for other in later}
        least = sorted(sorted(each) for each in found if not any(o < each for o in found))
        return least if len(least) <= _MOST_ALTERNATIVES else [[]]

    def _conditions(self, clause: _Lowered, other: _Lowered) -> list[str]:
        conditions = []
        for local, own, theirs in zip(self._args, clause.args, other.args, strict=True):
            if is_variable(theirs):
                continue
            if is_variable(own):
                conditions.append(f"({self._bodies.terms.screen(local, theirs)})")
            elif _outermost(own) != _outermost(theirs):
                conditions.append(f"{local}_type is Var")
        comparison, columns = _guard(other)
        if columns:
            unknown = "".join(f"a{at}_type is not int or " for at in columns)
            conditions.append(f"({unknown}{comparison})")
        return conditions


def _waking_continuation(ground: set[int], environment: Environment, each: Continuation) -> Unit:
    out = ClauseEmitter(environment.next_number(), each.site, environment.symbol)
    jump = replace(each.jump, label=out.function_name("then"))
    twin = Continuation(jump, with_wake_points(each.instructions, each.site), each.site)
    Bodies(out, ground, environment.functions).write_continuations(twin)
    return out.finish(jump.label)


def _once_only(make: Callable[[], Unit]) -> Callable[[], Unit]:
    """As `functools.cache`, which would cost a large part of compiling a small clause."""
    made: list[Unit] = []

    def unit() -> Unit:
        if not made:
            made.append(make())
        return made[0]

    return unit


def _outermost(pattern: Pattern) -> Pattern:
    return key_of(pattern) if type(pattern) is tuple else pattern


def _guard(clause: _Lowered) -> tuple[str, list[int]]:
    """If the clause begins by comparing arguments, that test on integers, and their columns."""
    first = clause.instructions[0] if clause.instructions else None
    if (
        not isinstance(first, InlineTest)
        or key_of(first.goal)[1] != 2
        or key_of(first.goal)[0] not in RELATIONS
    ):
        return "", []
    sides, columns = [], []
    for side in args_of(first.goal):
        if is_variable(side) and side in clause.args:
            columns.append(clause.args.index(side))
            sides.append(f"a{columns[-1]}")
        elif type(side) is int and abs(side) < 1 << 62:
            sides.append(str(side))
        else:
            return "", []
    return f" {RELATIONS[key_of(first.goal)[0]]} ".join(sides), columns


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
