"""The engine's proofs about the agent, put in the cave's words.

Nothing is worked out here: each sentence words one step of a proof. A step that the phrases
do not cover, as in an edited agent, is shown as it is written.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from thusly.core.values import Term
from thusly.worlds.wording import counted, listed
from thusly.worlds.wumpus.percepts import PERCEPTS, Size, Square

if TYPE_CHECKING:
    from thusly.results.proof import Explanation

_SHOWN = 6
"""How many of a reason's grounds its text shows, so that it fits one screen."""

SIGNS = {"pit": "breeze", "wumpus": "stench", "gold": "glitter"}

_LACKS = {"pit": "no pit", "wumpus": "no Wumpus", "gold": "no gold"}
_HAS = {"pit": "a pit", "wumpus": "the Wumpus", "gold": "the gold"}
_ONE = {"wumpus": "there is one Wumpus", "gold": "there is one heap of gold"}
_UNSPOKEN = ("consistent", "square", "beside", "glitter_range")


@dataclass(frozen=True, slots=True)
class Reason:
    """One step of the explanation of a verdict, with the steps that it rests on."""

    text: str
    because: tuple[Reason, ...] = ()
    squares: frozenset[Square] = frozenset()
    """The visited squares that this rests on."""
    line: int | None = None
    """The line of the agent's clause that gave it."""

    def to_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "squares": [list(square) for square in sorted(self.squares)],
            "line": self.line,
            "because": [reason.to_json() for reason in self.because],
        }

    def lines(self) -> list[str]:
        shown = self.because if len(self.because) <= _SHOWN + 1 else self.because[:_SHOWN]
        below = [line for reason in shown for line in reason.lines()]
        if rest := len(self.because) - len(shown):
            below.append(f"... and so on for {counted(rest, 'more square')}.")
        return [self.text, *(f"  {line}" for line in below)]

    def __str__(self) -> str:
        return "\n".join(self.lines())


def resting_on(
    text: str, because: list[Reason], line: int | None = None, *squares: Square
) -> Reason:
    grounds = frozenset(squares).union(*(reason.squares for reason in because))
    return Reason(text, tuple(because), grounds, line)


def verdict_grounds(proof: Explanation, size: Size) -> list[Reason]:
    """What the proof of a verdict found out about pits, the Wumpus and the gold."""
    premises = [step for step in proof.because if step.name not in _UNSPOKEN]
    grounds = [finding(step, size) for step in premises if not _denies(step, "has")]
    return grounds or [Reason(f"{_by_decree(proof)}.", line=proof.line)]


def finding(step: Explanation, size: Size) -> Reason:
    match step.goal:
        case Term("no", (str(thing), int(x), int(y))) if thing in _LACKS:
            return _absence(step, thing, Square(x, y))
        case Term("has", (str(thing), int(x), int(y))) if thing in _HAS:
            return _presence(step, thing, Square(x, y), size)
    return Reason(f"{step.text} holds.", line=step.line)


def doubt(thing: str, square: Square, signs: list[Square]) -> Reason:
    """For a thing whose absence has no proof. `signs` are the neighbours that sensed it."""
    sensed = f"{listed(signs)} had a {SIGNS[thing]}, and " if signs else ""
    text = f"{square} may have {_HAS[thing]}: {sensed}nothing rules it out."
    return resting_on(text, [], None, *signs)


def clash_reason(proof: Explanation, size: Size) -> Reason | None:
    """What has nowhere to be, or None if the proof is not of that."""
    match proof.goal:
        case Term("clash", (str(thing),)) if thing in _HAS:
            sign, cleared = _elimination(proof, size)
            if sign is None:
                text = f"The cave must have {_HAS[thing]}, but every square is ruled out."
                return resting_on(text, cleared, proof.line)
            percept, where = sign
            text = f"{where} had a {percept}, but no square {_near(thing)} can have {_HAS[thing]}."
            return resting_on(text, cleared, proof.line, where)
    return None


def _absence(step: Explanation, thing: str, square: Square) -> Reason:
    phrases, visited = [], set()
    for premise in step.because:
        match premise.goal:
            case Term("explored", (int(x), int(y))):
                visited.add(Square(x, y))
                phrases.append(f"{'it' if (x, y) == square else Square(x, y)} was visited")
            case Term(percept, (int(x), int(y))) if percept in PERCEPTS:
                visited.add(Square(x, y))
                phrases.append(f"{Square(x, y)} had a {percept}")
            case Term("not", (Term(percept, where),)) if percept in PERCEPTS and where in visited:
                phrases.append(f"had no {percept}")
            case Term("not", (Term("beside", _),)) if thing == "wumpus":
                phrases.append("the one Wumpus must be beside that square")
            case Term("not", (Term("in_sight", _),)) if thing == "gold":
                phrases.append("the one heap of gold must be in sight of that square")
            case Term(name, _) if name not in _UNSPOKEN:
                phrases.append(premise.text)
    cause = " and ".join(phrases) or ("it is the start" if square == (1, 1) else _by_decree(step))
    return resting_on(f"{square} has {_LACKS[thing]}: {cause}.", [], step.line, *visited)


def _presence(step: Explanation, thing: str, square: Square, size: Size) -> Reason:
    sign, cleared = _elimination(step, size)
    claim = f"{square} has {_HAS[thing]}"
    if sign is None:
        only_one = f"{_ONE[thing]}, and every other square is ruled out" if thing in _ONE else None
        cause = only_one if cleared and only_one else _by_decree(step)
        return resting_on(f"{claim}: {cause}.", cleared, step.line)
    percept, where = sign
    cause = f"{'it' if where == square else where} had a {percept}"
    if cleared:
        others = "all else in its sight is" if thing == "gold" else "its other neighbours are"
        cause += f", and {others} ruled out"
    return resting_on(f"{claim}: {cause}.", cleared, step.line, where)


def _elimination(proof: Explanation, size: Size) -> tuple[tuple[str, Square] | None, list[Reason]]:
    """The percept that named the suspects, if any did, and why each suspect was cleared."""
    sign, cleared = None, []
    for step in _absences_and_percepts(proof):
        match step.goal:
            case Term("no", (_, int(x), int(y))) if 1 <= x <= size[0] and 1 <= y <= size[1]:
                cleared.append(finding(step, size))
            case Term(percept, (int(x), int(y))) if percept in PERCEPTS and sign is None:
                sign = percept, Square(x, y)
    return sign, cleared


def _absences_and_percepts(proof: Explanation) -> Iterator[Explanation]:
    """The topmost steps of those two kinds below a proof, in order."""
    stack = list(reversed(proof.because))
    while stack:
        step = stack.pop()
        # Only these goals are read: the others hold the rest of the suspects, however many.
        if step.name == "no" or step.name in PERCEPTS:
            yield step
        else:
            stack += reversed(step.because)


def _denies(step: Explanation, name: str) -> bool:
    return step.kind == "absent" and getattr(step.goal.args[0], "functor", None) == name


def _near(thing: str) -> str:
    return "in sight of it" if thing == "gold" else "beside it"


def _by_decree(step: Explanation) -> str:
    return f"line {step.line} of {PurePath(step.file).name} says so" if step.file else "it was told"
