"""Deoptimisation (Hölzle, Chambers and Ungar, 1992): suspended direct functions become frames.

The exception's traceback holds each function's line and locals, and the line's safepoint says what
they mean. From the outermost call inwards, each function's outputs become real variables, the
choice points that it had put off are made, and the rest of its clause becomes a continuation.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from thusly.core.terms import Pattern, Term, Var, Variable, args_of, variables
from thusly.prolog.codegen import Mode, compile_continuation
from thusly.prolog.codegen.bodies import Continuation
from thusly.prolog.codegen.lowering import Cut, Instruction, Jump, used_by
from thusly.prolog.codegen.safepoints import Bindings, LaterClauses, Safepoint
from thusly.prolog.frames import Frame, Site, Step
from thusly.syntax.model import Clause

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine


class Version:
    """A predicate's direct function in one mode. It is given up when its `credit` is spent."""

    def __init__(
        self, mode: Mode, clauses: Sequence[Clause], ground: set[int], function: Callable[..., Any]
    ) -> None:
        self.mode = mode
        self.clauses = clauses
        self.ground = ground
        self.function = function
        self.credit = 0
        self.continuations: dict[tuple[int, int], tuple[Step, list[Any]]] = {}


class Activation(NamedTuple):
    """A call of a direct function that was in progress."""

    version: Version
    line: int
    point: Safepoint
    site: Site
    locals: Mapping[str, Any]


class Rebuilding:
    """Makes the frames and choice points that some activations stand for."""

    def __init__(self, m: Machine, activations: Sequence[Activation]) -> None:
        self._m = m
        self._activations = activations
        # Outputs are bound now, but must lie on the trail where frames would have bound them.
        self._end = len(m.trail)
        marks = (
            each.locals.get(p.mark, self._end) for each in activations for p in each.point.pending
        )
        self._restored = next(marks, self._end)
        self._later = m.trail[self._restored :][::-1]
        del m.trail[self._restored :]
        self._terms: dict[Any, Term] = {}
        self._known: set[Any] = set()
        self._ground: set[int] = set()

    def frame(self, then: Frame, outputs: Sequence[Term]) -> Frame:
        """The frame to go on with, given the outermost call's continuation and variables."""
        for activation in self._activations:
            then = self._continuation(activation, then, outputs)
            call, mode = activation.point.call, activation.point.mode
            if call is not None and mode is not None:
                outputs = [self._term(args_of(call.goal)[at]) for at in mode.outputs]
        self._restore_trail(self._end)
        if call is None or mode is None:
            return then
        # The innermost call has not begun.
        step = self._m.linker.step_for(call.target if call.is_builtin else mode)
        return (step, then, *map(self._term, args_of(call.goal)))

    def _continuation(self, activation: Activation, then: Frame, outputs: Sequence[Term]) -> Frame:
        m, point, held = self._m, activation.point, activation.locals
        self._terms = {height: len(m.choices) + kept for height, kept in point.heights.items()}
        self._known, self._ground = set(), activation.version.ground
        unbound = list(zip(point.outputs, outputs, strict=True))
        for number, pending in enumerate(point.pending):
            if isinstance(pending, LaterClauses):
                frame, state = self._call_again(activation, then, outputs), pending.start
            else:
                self._learn(unbound, pending.bindings, held)
                frame, state = self._frame_of(activation, number, pending.instructions, then), 0
            self._restore_trail(held.get(pending.mark, self._end))
            m.choices.append((len(m.trail), frame, state))
        self._learn(unbound, point.bindings, held)
        if point.call is not None:
            for variable in variables(point.call.goal):
                self._term(variable)
        return self._frame_of(activation, -1, point.rest, then)

    def _call_again(self, activation: Activation, then: Frame, outputs: Sequence[Term]) -> Frame:
        version, given = activation.version, iter(outputs)
        args = [
            next(given) if at in version.mode.outputs else activation.locals[f"a{at}"]
            for at in range(version.mode.key[1])
        ]
        return (self._m.linker.whole_step(version.mode.target, version.clauses), then, *args)

    def _restore_trail(self, length: int) -> None:
        while self._restored < length:
            self._m.trail.append(self._later.pop())
            self._restored += 1

    def _learn(
        self, outputs: list[tuple[Pattern, Term]], bindings: Bindings, held: Mapping[str, Any]
    ) -> None:
        """Bind what the clause has bound since the last choice point, which may be its outputs."""
        terms, known = self._terms, self._known
        for variable, local in bindings.names.items():
            if variable not in known:
                known.add(variable)
                if variable in terms:
                    self._bind(terms[variable], held[local])
                else:
                    terms[variable] = held[local]
        while outputs:
            self._equate(*outputs.pop())
        for variable, pattern in bindings.delayed.items():
            if variable not in known:
                known.add(variable)
                self._equate(pattern, self._term(variable))

    def _equate(self, pattern: Pattern, variable: Term) -> None:
        """A new variable of the clause just takes the place, so that a loop makes no chain."""
        if type(pattern) is Variable and pattern not in self._terms:
            self._terms[pattern] = variable
        else:
            self._bind(variable, self._term(pattern))

    def _bind(self, variable: Any, value: Term) -> None:
        variable.ref = value
        self._m.trail.append(variable)

    def _term(self, pattern: Pattern) -> Term:
        if type(pattern) is Variable:
            if pattern not in self._terms:
                self._terms[pattern] = Var()
            return self._terms[pattern]
        if type(pattern) is not tuple or id(pattern) in self._ground:
            return pattern
        return tuple([self._term(part) for part in pattern])

    def _frame_of(
        self, activation: Activation, number: int, instructions: Sequence[Instruction], then: Frame
    ) -> Frame:
        if not instructions:
            return then
        version, place = activation.version, (activation.line, number)
        if place not in version.continuations:
            parameters = [each for each in used_by(instructions) if each in self._terms]
            tentative = any(isinstance(each, Cut) and each.has_else for each in instructions)
            rest = Continuation(Jump("", parameters, tentative), instructions, activation.site)
            make = partial(compile_continuation, version.ground, each=rest)
            step = self._m.linker.step_made((version.function.__name__, *place), make)
            version.continuations[place] = step, parameters
        step, parameters = version.continuations[place]
        return (step, then, *[self._terms[each] for each in parameters])
