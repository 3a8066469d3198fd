"""Determinism analysis: a guess at which calls leave a choice, from clauses and from experience."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from thusly.core.terms import variables
from thusly.prolog.codegen.direct import MOST_CLAUSES
from thusly.prolog.codegen.direct_context import is_cut
from thusly.prolog.codegen.emitter import ClauseEmitter, Mode, Target, TooLarge
from thusly.prolog.codegen.heads import LoweredClause, lowered
from thusly.prolog.codegen.lowering import (
    Branch,
    CallGoal,
    Environment,
    Fail,
    Instruction,
    used_by,
)
from thusly.prolog.codegen.selection import Selector
from thusly.prolog.codegen.unifying import Terms
from thusly.prolog.frames import Site
from thusly.syntax.model import Clause

_DEEPEST_CALL = 12


class Determinism:
    """Says whether a call in some mode is open: whether it may well leave a choice point.

    `clauses_of` gives a static predicate's own target and clauses, if it has any. When in doubt,
    and for a recursive call, the guess is that there is no choice.
    """

    def __init__(
        self,
        environment: Callable[[], Environment],
        clauses_of: Callable[[Target], tuple[Target, Sequence[Clause]]],
    ) -> None:
        self._environment = environment
        self._clauses_of = clauses_of
        self._seen_open: set[Mode] = set()
        self._guesses: dict[Mode, bool] = {}
        self._overlaps: dict[tuple[object, ...], bool] = {}
        self._depth = 0

    def learn(self, mode: Mode) -> None:
        """Calls in this mode have been seen to leave choices."""
        self._seen_open.add(mode)

    def forget_guesses(self) -> None:
        self._guesses.clear()

    def is_open(self, mode: Mode) -> bool:
        if mode not in self._guesses:
            target, clauses = self._clauses_of(mode.target)
            self._guesses[mode] = mode._replace(target=target) in self._seen_open
            if not self._guesses[mode] and not mode.once and self._depth < _DEEPEST_CALL:
                self._depth += 1
                try:
                    self._guesses[mode] = self._guess(mode, clauses)
                except TooLarge:
                    pass
                finally:
                    self._depth -= 1
        return self._guesses[mode]

    def _guess(self, mode: Mode, written: Sequence[Clause]) -> bool:
        if not written:
            return mode.key in (("between", 3), ("clause", 2)) and mode.key[1] - 1 in mode.outputs
        if len(written) > MOST_CLAUSES:
            return False
        environment = self._environment()
        clauses = [lowered(mode.key, clause, environment) for clause in written]
        if (asked := (mode, *written)) not in self._overlaps:
            self._overlaps[asked] = _overlap(mode, clauses, environment)
        if self._overlaps[asked]:
            return True
        for clause in clauses:
            inputs = [arg for at, arg in enumerate(clause.args) if at not in mode.outputs]
            if self._leaves_choice(clause.instructions, set(variables(("", *inputs)))):
                return True
        return False

    def _leaves_choice(self, instructions: Sequence[Instruction], known: set[Any]) -> bool:
        if _fails(instructions):
            return False
        start = max((at for at, each in enumerate(instructions) if is_cut(each)), default=0)
        known = {*known, *used_by(instructions[:start])}
        for each in instructions[start:]:
            if isinstance(each, CallGoal) and self.is_open(each.mode(known, False)):
                return True
            if isinstance(each, Branch) and not each.is_shortcut:
                if each.condition is None and not (
                    _fails(each.then) or any(map(is_cut, each.then))
                ):
                    return True
                tested = {*known, *used_by(each.condition or ())}
                if self._leaves_choice(each.then, tested) or self._leaves_choice(
                    each.otherwise, known
                ):
                    return True
            known.update(used_by([each]))
        return False


def _overlap(mode: Mode, clauses: Sequence[LoweredClause], environment: Environment) -> bool:
    """Whether a clause that can succeed without a cut always has an alternative."""
    terms = Terms(ClauseEmitter(0, Site(mode.key), environment.symbol), set())
    selector = Selector(terms, clauses, mode.outputs, mode.inputs)
    for number, clause in enumerate(clauses[:-1]):
        if clause.height not in used_by(clause.instructions) and not _fails(clause.instructions):
            alternatives = selector.alternatives(number)
            if alternatives is not None and not alternatives.wanted:
                return True
    return False


def _fails(instructions: Sequence[Instruction]) -> bool:
    return bool(instructions) and isinstance(instructions[-1], Fail)
