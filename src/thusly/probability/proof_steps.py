"""A ground proof as an explanation, in the goals that the program's rules have."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from thusly.core.cells import Cell, Struct, key_of_cell
from thusly.core.source import Span
from thusly.core.terms import Boxed
from thusly.probability.ground.program import TRUE
from thusly.probability.ground.recorder import Recorder
from thusly.probability.ground.supports import RULE, STEP
from thusly.probability.proof_search import GroundProof
from thusly.results.proof import Explanation, Proof
from thusly.syntax.analysis.meta_predicates import ALL_SOLUTIONS, META_PREDICATES, NEGATIONS


class ProofSteps:
    """Builds the steps of one proof. `explain` proves a goal that no chance affects."""

    def __init__(
        self, recorder: Recorder, proof: GroundProof, explain: Callable[[Cell], Explanation]
    ) -> None:
        self._recorder, self._proof, self._explain = recorder, proof, explain
        self._chances = recorder.program.chances()
        self._built: dict[int, list[Explanation]] = {}

    def of(self, goal: Cell, support: Cell) -> Explanation:
        """The proof of a goal from its support, as a rewritten rule gave it."""
        for atom in self._inputs_first(support):
            if (reason := self._reason(atom)) is not None:
                self._built[atom] = self._steps(*reason)
            else:
                body = self._proof.bodies.get(atom, ())
                self._built[atom] = [step for n in body for step in self._built.get(n, ())]
        steps = self._steps(None, support)
        return steps[0] if len(steps) == 1 else Proof("conjunction", goal, tuple(steps))

    def _reason(self, atom: int) -> tuple[Cell, Cell] | None:
        body = () if atom in self._recorder.certain else self._proof.bodies.get(atom)
        return self._recorder.reasons.get((atom, body or ()))

    def _inputs_first(self, support: Cell) -> Iterator[int]:
        """The proof's atoms, so ordered that a long chain needs no recursion."""
        rules, seen = self._recorder.program.rules, set()
        stack = [(atom, False) for atom in _literals(support)]
        while stack:
            atom, is_done = stack.pop()
            if is_done:
                yield atom
            elif atom in rules and atom not in seen:
                seen.add(atom)
                reason = self._reason(atom)
                below = _literals(reason[1]) if reason else self._proof.bodies.get(atom, ())
                stack += [(atom, True), *((each, False) for each in below)]

    def _steps(self, goal: Cell | None, support: Cell) -> list[Explanation]:
        """The steps that a support stands for. `goal` is the one that it proves, if any."""
        if type(support) is int:
            if support in self._chances and goal is not None:
                span = self._recorder.rewriting.head_spans.get(support)
                return [_step("chance", goal, [], self._chance(support), span)]
            if support == TRUE and goal is not None:
                return [Proof("told", goal, note="told")]
            return self._built.get(support, [])
        assert type(support) is Struct
        if support.functor == STEP:
            return self._goal_steps(*support.args)
        if support.functor == RULE and goal is not None:
            place, choice, body = support.args
            assert type(place) is Boxed and type(choice) is int
            kind, note = ("chance", self._chance(choice)) if choice != TRUE else ("clause",) * 2
            because = self._steps(None, body)
            return [
                _step(
                    kind,
                    goal,
                    because,
                    note if because or choice != TRUE else "told",
                    place[1].span,
                )
            ]
        return [step for part in support.args for step in self._steps(goal, part)]

    def _goal_steps(self, goal: Cell, support: Cell) -> list[Explanation]:
        key = key_of_cell(goal)
        if key[0].startswith("$") or key == (":", 2):
            return self._steps(None, support)
        if key in self._recorder.rewriting.entries:
            return self._steps(goal, support)
        if key in NEGATIONS:
            return [Proof("absent", goal, note="" if support == TRUE else "by chance")]
        if support == TRUE:
            is_own = key in self._recorder.rewriting.reach.own
            return [self._explain(goal) if is_own else Proof("builtin", goal)]
        if key not in META_PREDICATES:
            return self._steps(goal, support)
        inner = self._steps(None, support)
        if key in ALL_SOLUTIONS:
            return [Proof("aggregate", goal, tuple(inner))]
        return (
            [Proof("builtin", goal, tuple(inner))]
            if key[0].isidentifier() and key[0] != "call"
            else inner
        )

    def _chance(self, node: int) -> str:
        return f"chance {self._chances[node]:.6g}"


def _step(kind: str, goal: Cell, because: list[Explanation], note: str, span: Span | None) -> Proof:
    file, line = (span.file, span.line) if span else (None, None)
    return Proof(kind, goal, tuple(because), note, file, line)


def _literals(support: Cell) -> Iterator[int]:
    stack = [support]
    while stack:
        part = stack.pop()
        if type(part) is int:
            yield part
        elif type(part) is Struct:
            stack += part.args[1:] if part.functor in (STEP, RULE) else part.args
