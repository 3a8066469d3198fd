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
from thusly.worlds.wording import counted
from thusly.worlds.wumpus.percepts import PERCEPTS, Size, Square

if TYPE_CHECKING:
    from thusly.results.proof import Explanation

_SHOWN = 6
"""How many of a reason's grounds its text shows, so that it fits one screen."""

_LACKS = {"pit": "no pit", "wumpus": "no Wumpus", "gold": "no gold"}
_HAS = {"pit": "a pit", "wumpus": "the Wumpus", "gold": "the gold"}
_ONE = {"wumpus": "there is one Wumpus", "gold": "there is one heap of gold"}
_UNSPOKEN = ("consistent", "square", "beside", "glitter_range")


@dataclass(frozen=True, slots=True)
class Reason:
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
    premises = [step for step in proof.because if step.goal.functor not in _UNSPOKEN]
    grounds = [finding(step, size) for step in premises if not _denies(step, "has")]
    return grounds or [Reason(f"{_by_decree(proof)}.", line=proof.line)]


def finding(step: Explanation, size: Size) -> Reason:
    match step.goal:
        case Term("no", (str(thing), int(x), int(y))) if thing in _LACKS:
            return _absence(step, thing, Square(x, y))
        case Term("has", (str(thing), int(x), int(y))) if thing in _HAS:
            return _presence(step, thing, Square(x, y), size)
    return Reason(f"{step.text} holds.", line=step.line)


def doubt(thing: str, square: Square) -> Reason:
    return Reason(f"{square} may have {_HAS[thing]}: nothing that was sensed rules it out.")


def clash_reason(proof: Explanation, size: Size) -> Reason | None:
    """What has nowhere to be, or None if the proof is not of that."""
    match proof.goal:
        case Term("clash", (str(thing),)) if thing in _HAS:
            sign, cleared = _elimination(proof, size)
            if sign is None:
                text = f"{_ONE.get(thing, 'there is a pit')}, but no square can have it."
                return resting_on(text.replace("t", "T", 1), cleared, proof.line)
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
                phrases.append("there is only one heap of gold")
            case Term(name, _) if name not in _UNSPOKEN:
                phrases.append(premise.text)
    cause = " and ".join(phrases) or ("it is the start" if square == (1, 1) else _by_decree(step))
    return resting_on(f"{square} has {_LACKS[thing]}: {cause}.", [], step.line, *visited)


def _presence(step: Explanation, thing: str, square: Square, size: Size) -> Reason:
    sign, cleared = _elimination(step, size)
    claim = f"{square} has {_HAS[thing]}"
    if sign is None:
        only_one = f"{_ONE[thing]}, and no other square can have it" if thing in _ONE else None
        cause = only_one if cleared and only_one else _by_decree(step)
        return resting_on(f"{claim}: {cause}.", cleared, step.line)
    percept, where = sign
    cause = f"{'it' if where == square else where} had a {percept}"
    if cleared:
        cause += (
            f", and no other square {_near(thing)} can have {'one' if thing == 'pit' else 'it'}"
        )
    return resting_on(f"{claim}: {cause}.", cleared, step.line, where)


def _elimination(proof: Explanation, size: Size) -> tuple[tuple[str, Square] | None, list[Reason]]:
    """The percept that named the suspects, if any did, and why each suspect was cleared."""
    sign, cleared = None, []
    for step in _down_to_absences(proof):
        match step.goal:
            case Term("no", (_, int(x), int(y))) if 1 <= x <= size[0] and 1 <= y <= size[1]:
                cleared.append(finding(step, size))
            case Term(percept, (int(x), int(y))) if percept in PERCEPTS and sign is None:
                sign = percept, Square(x, y)
    return sign, cleared


def _down_to_absences(proof: Explanation) -> Iterator[Explanation]:
    """The steps below a proof, in order, without the insides of each `no/3`."""
    stack = list(reversed(proof.because))
    while stack:
        step = stack.pop()
        # A step's goal holds the rest of the suspects, so reading each would be quadratic.
        is_list_step = any(below.line == step.line for below in step.because)
        if is_list_step or step.kind == "aggregate":
            stack += reversed(step.because) if is_list_step else ()
            continue
        yield step
        if step.goal.functor != "no":
            stack += reversed(step.because)


def _denies(step: Explanation, name: str) -> bool:
    return step.kind == "absent" and getattr(step.goal.args[0], "functor", None) == name


def _near(thing: str) -> str:
    return "in sight of it" if thing == "gold" else "beside it"


def _by_decree(step: Explanation) -> str:
    return f"line {step.line} of {PurePath(step.file).name} says so" if step.file else "it was told"
