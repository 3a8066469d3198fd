"""Deoptimisation (Hölzle, Chambers and Ungar, 1992): suspended direct functions become frames.

The exception's traceback holds each function's line and locals, and the line's safepoint says what
they mean. From the outermost call inwards, each function's outputs become real variables, the
choice points that it had put off are made, and the rest of its clause becomes a continuation.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple

from thusly.core.terms import Pattern, Term, Var, Variable, args_of, make_list, variables
from thusly.prolog.codegen import Mode, Routine, compile_continuation
from thusly.prolog.codegen.bodies import Continuation
from thusly.prolog.codegen.lowering import CallGoal, Cut, Gather, Instruction, Jump, used_by
from thusly.prolog.codegen.safepoints import (
    Bindings,
    LaterClauses,
    OtherBranch,
    Safepoint,
    front_of,
)
from thusly.prolog.frames import Frame, Site, Step
from thusly.syntax.model import Clause

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

# A safepoint's continuations are numbered as its pending alternatives are, but for these two.
_REST, _CALL_AND_REST = -1, -2


class Version(NamedTuple):
    """A predicate's direct function in one mode.

    `guesses` are what it was compiled on: whether each of some calls leaves a choice.
    `continuations` are those that have been compiled for its safepoints, with their parameters.
    """

    mode: Mode
    clauses: Sequence[Clause]
    ground: set[int]
    function: Callable[..., Any]
    routine: Routine
    guesses: Mapping[Mode, bool]
    continuations: dict[tuple[int, int], tuple[Step, list[Any]]]


class Activation(NamedTuple):
    """A call of a direct function that is in progress, or a generator between two solutions."""

    version: Version
    line: int
    locals: Mapping[str, Any]

    @property
    def point(self) -> Safepoint:
        return self.version.routine.safepoints[self.line]


def activation_of(
    versions: Mapping[str, Version], frame: FrameType, line: int
) -> Activation | None:
    version = versions.get(frame.f_code.co_name)
    return None if version is None else Activation(version, line, frame.f_locals)


def _next_solution(frame: Frame) -> Frame | None:
    """Resume the generator of a foreign predicate, telling it that its bindings are undone."""
    _, then, m, solutions, outputs = frame
    try:
        found = solutions.send(True)
    except StopIteration:
        return None
    more, *values = found if outputs else [found]
    if more:
        m.choices.append((solutions.gi_frame.f_locals.get("mark", len(m.trail)), frame, 0))
    return then if all(map(m.unify, outputs, values)) else None


class Rebuilding:
    """One deoptimisation. `modes` are those of the calls that it has turned into frames.

    It takes the trail apart, so that outputs can be bound where frames would have bound them.
    """

    def __init__(self, m: Machine) -> None:
        self.m = m
        self.modes: list[Mode] = []
        self._trail = m.trail
        self._end = self._restored = len(m.trail)
        self._bound: list[Var] = []
        self._later: list[Any] | None = None

    def frame(
        self, activations: Sequence[Activation], then: Frame, outputs: Sequence[Term]
    ) -> Frame:
        """The frame to go on with, given the outermost call's continuation and output variables."""
        for activation in activations:
            clause, point = _ClauseBinder(self, activation, then, outputs), activation.point
            clause.catch_up()
            if point.call is not None:
                outputs = clause.outputs_of(*point.call)
            if activation is not activations[-1]:
                then = clause.frame_of(_REST, point.rest)
        self.restore(None)
        if point.call is None:
            return clause.frame_of(_REST, point.rest)
        # The innermost call has not begun. A built-in's errors have a place only in compiled code.
        call, mode = point.call
        if call.is_builtin:
            return clause.frame_of(_CALL_AND_REST, [call, *point.rest])
        # A call that was being passed on must not come round again.
        step = self.m.linker.step_for(call.target if mode.generality else mode.plain)
        return (step, clause.frame_of(_REST, point.rest), *map(clause.term, args_of(call.goal)))

    def bind(self, variable: Any, value: Term) -> None:
        variable.ref = value
        self._bound.append(variable)

    def restore(self, length: int | None) -> int:
        """Wind on to where the trail had this length, or to its end. Gives its length now."""
        length = self._end if length is None else length
        if self._later is None:
            self._later, self._restored = self._trail[length:][::-1], length
            del self._trail[length:]
        self._trail += self._bound
        self._bound.clear()
        while self._restored < length:
            self._trail.append(self._later.pop())
            self._restored += 1
        return len(self._trail)


class _ClauseBinder:
    """Gives the variables of one activation's clause their terms, a choice point at a time."""

    def __init__(
        self, whole: Rebuilding, call: Activation, then: Frame, outputs: Sequence[Term]
    ) -> None:
        whole.modes.append(call.version.mode.plain)
        self._m = whole.m
        self._whole = whole
        self._activation = call
        self._then = then
        self._outputs = list(map(self._after_front, call.version.mode.outputs, outputs))
        self._unbound = list(zip(call.point.outputs, self._outputs, strict=True))
        self._terms: dict[Any, Term] = {}
        self._known: set[Any] = set()

    def _after_front(self, column: int, output: Term) -> Term:
        """Give an output the items that earlier turns of a loop made. Gives the rest of it."""
        if not (items := self._activation.locals.get(front_of(column))):
            return output
        rest = Var()
        self._whole.bind(output, make_list(items, rest))
        return rest

    def catch_up(self) -> None:
        """Make the choice points and bindings that frames would have made by the safepoint."""
        m, point, held = self._m, self._activation.point, self._activation.locals
        for number, (alternative, mark, flag) in enumerate(point.pending):
            self._note_heights(number)
            if flag is not None and not held[flag]:
                continue
            state, length = 0, held.get(mark)
            if isinstance(alternative, LaterClauses):
                frame, state = self._call_again(), alternative.start
            elif isinstance(alternative, OtherBranch):
                self._learn(alternative.bindings)
                frame = self.frame_of(number, alternative.instructions)
            else:
                self._learn(alternative.bindings)
                outputs = self.outputs_of(alternative.call, alternative.mode)
                then = self.frame_of(number, alternative.rest, alternative.call.site)
                solutions = held[alternative.local]
                paused = solutions.gi_frame
                if inner := activation_of(m.linker.specialiser.versions, paused, paused.f_lineno):
                    _ClauseBinder(self._whole, inner, then, outputs).catch_up()
                    args = args_of(alternative.call.goal)
                    self._known.update(args[at] for at in alternative.mode.outputs)
                    continue
                frame, length = (
                    (_next_solution, then, m, solutions, outputs),
                    paused.f_locals["mark"],
                )
            m.choices.append((self._whole.restore(length), frame, state))
        self._note_heights(len(point.pending))
        self._learn(point.bindings)

    def _note_heights(self, pending: int) -> None:
        for height, kept in self._activation.point.heights.items():
            if kept == pending:
                self._terms[height] = len(self._m.choices)

    def _call_again(self) -> Frame:
        version, given = self._activation.version, iter(self._outputs)
        args = [
            next(given) if at in version.mode.outputs else self._activation.locals[f"a{at}"]
            for at in range(version.mode.target.arity)
        ]
        return (self._m.linker.whole_step(version.mode.target, version.clauses), self._then, *args)

    def _learn(self, bindings: Bindings) -> None:
        """Bind what the clause has bound since the last choice point, which may be its outputs."""
        terms, known, held = self._terms, self._known, self._activation.locals
        for variable, local in bindings.names.items():
            if variable not in known:
                known.add(variable)
                if variable in terms:
                    self._whole.bind(terms[variable], held[local])
                else:
                    terms[variable] = held[local]
        while self._unbound:
            self._equate(*self._unbound.pop())
        for variable, pattern in bindings.delayed.items():
            if variable not in known:
                known.add(variable)
                self._equate(pattern, self.term(variable))

    def _equate(self, pattern: Pattern, variable: Term) -> None:
        """A new variable of the clause just takes the place, so that a loop makes no chain."""
        if type(pattern) is Variable and pattern not in self._terms:
            self._terms[pattern] = variable
        else:
            self._whole.bind(variable, self.term(pattern))

    def outputs_of(self, call: CallGoal, mode: Mode) -> list[Term]:
        for variable in variables(call.goal):
            self.term(variable)
        return [self.term(args_of(call.goal)[at]) for at in mode.outputs]

    def term(self, pattern: Pattern) -> Term:
        if type(pattern) is Variable:
            if pattern not in self._terms:
                self._terms[pattern] = Var()
            return self._terms[pattern]
        if type(pattern) is tuple and id(pattern) not in self._activation.version.ground:
            return tuple([self.term(part) for part in pattern])
        return pattern

    def frame_of(
        self, number: int, instructions: Sequence[Instruction], site: Site | None = None
    ) -> Frame:
        """The frame that runs these instructions, which belong to the numbered alternative.

        `site` is the call that they follow, if that is not the safepoint's own.
        """
        if not instructions:
            return self._then
        linker, (version, line, _) = self._m.linker, self._activation
        if (line, number) not in version.continuations:
            parameters = [each for each in used_by(instructions) if each in self._terms]
            tentative = any(_is_tentative(each) for each in instructions)
            site = site or version.routine.lines[line]
            rest = Continuation(Jump("", parameters, tentative), instructions, site)
            unit = compile_continuation(version.ground, linker.environment(), rest)
            version.continuations[line, number] = linker.install(unit), parameters
        step, parameters = version.continuations[line, number]
        return (step, self._then, *[self._terms[each] for each in parameters])


def _is_tentative(each: Instruction) -> bool:
    return isinstance(each, Gather) or (isinstance(each, Cut) and each.has_else)
