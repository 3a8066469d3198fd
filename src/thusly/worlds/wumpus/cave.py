"""A cave: its percepts go to the agent as facts, and verdicts come back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

from thusly.api import KnowledgeBase
from thusly.core.errors import Error, Problem
from thusly.worlds.reading import check_side, quoted
from thusly.worlds.rulebook import Rulebook
from thusly.worlds.wording import listed
from thusly.worlds.wumpus import reasons
from thusly.worlds.wumpus.chances import RiskMap, risk_map
from thusly.worlds.wumpus.percepts import (
    DEFAULT_SIZE,
    GLITTER_RANGES,
    PERCEPTS,
    Percepts,
    Size,
    Square,
    check_square,
    read_percepts,
    saved_settings,
    write_percepts,
)
from thusly.worlds.wumpus.picture import cave_svg
from thusly.worlds.wumpus.reasons import Reason

VERDICTS = ("safe", "unsafe", "deadly", "useless", "promising", "golden")

_NEEDS = (
    {(verdict, 2): "one of the six verdicts" for verdict in VERDICTS}
    | {("consistent", 0): "which says whether any cave fits"}
    | {(name, 2): "which the agent is told" for name in ("size", "visited", *PERCEPTS)}
)
_FOR_PHYSICS = "A copy of what --odds --show-rules prints goes to --physics."
_DOUBTS = {"unsafe": ("pit", "wumpus"), "promising": ("gold",)}


def agent_rules() -> Rulebook:
    return Rulebook.built_in("wumpus", "agent.pl")


def physics_rules() -> Rulebook:
    return Rulebook.built_in("wumpus", "physics.pl")


class Clash(Error):
    """Percepts that fit no cave. `squares` are those that cannot all be as they were told."""

    def __init__(self, squares: Iterable[Square], reason: Reason | None) -> None:
        self.squares = tuple(sorted(squares))
        self.reason = reason
        super().__init__(
            f"no cave fits what was sensed at {listed(self.squares)}",
            hint="\n  ".join(reason.lines()) if reason else None,
        )


class _Change(NamedTuple):
    """What each changed square held before, None if it was not visited, and the change before.

    Where a file brought another size or glitter range, `earlier` is the whole cave before.
    """

    before: Mapping[Square, frozenset[str] | None]
    earlier: _Change | Cave | None


class Cave:
    """A cave and what was sensed in it. It never changes: telling it something gives a new one.

    Where `size` or `glitter` is not given, a fact in the agent decides, and failing that the
    cave is 4×4 with a glitter on the gold's own square. `budget` is the `max_steps` and
    `timeout` of each question.
    """

    def __init__(
        self,
        size: Size | None = None,
        glitter: str | None = None,
        agent: Rulebook | None = None,
        physics: Rulebook | None = None,
        **budget: Any,
    ) -> None:
        if glitter not in (None, *GLITTER_RANGES):
            raise Error(f"the glitter range is `same` or `adjacent`, not {quoted(str(glitter))}")
        self.agent = agent or agent_rules()
        self.physics = physics or physics_rules()
        self.agent.require(_NEEDS, _FOR_PHYSICS if self.agent.program.defines("risk", 2) else None)
        self._budget = budget
        # Every verdict asks `consistent` first, which would be half the work of a board.
        self._untold = self.agent.tabling("consistent/0").start(**budget)
        self.size = self._settle_size(size)
        self.glitter = self._settle_glitter(glitter)
        self.percepts: Percepts = {}
        self.warnings: tuple[Problem, ...] = ()
        """Doubts about the text that was last loaded."""
        self._last_change: _Change | None = None
        self._verdicts: dict[str, frozenset[Square]] = {}
        if not self._holds("consistent"):
            hint = "`consistent` must hold until percepts clash."
            raise self.agent.mistake("no cave fits these rules, even with nothing told", hint)

    def tell(self, square: tuple[int, int], percepts: Iterable[str] = ()) -> Cave:
        """The cave with this square visited. Raises `Clash` if no cave fits."""
        return self.tell_all({square: percepts})

    def tell_in_turn(self, told: Percepts) -> list[Cave]:
        """The cave after each of several new squares, for the cost of one check of them all."""
        if not self.percepts.keys().isdisjoint(told):
            raise Error("only squares that were not visited can be told in turn")
        # A cave that fits them all fits each first few.
        self.tell_all(told)
        caves = [self]
        for square, sensed in told.items():
            change = _Change({square: None}, caves[-1]._last_change)
            caves.append(caves[-1]._with({square: sensed}, change))
        return caves[1:]

    def tell_all(self, told: Mapping[Any, Iterable[str]]) -> Cave:
        """Several squares at once, which is one step to undo."""
        changes = {self._square(square): frozenset(sensed) for square, sensed in told.items()}
        if unknown := set().union(*changes.values()).difference(PERCEPTS):
            hint = "Percepts are breeze, stench and glitter."
            raise Error(f"{quoted(min(map(str, unknown)))} is not a percept", hint=hint)
        return self._changed(changes)

    def forget(self, square: tuple[int, int]) -> Cave:
        """The cave with this square not visited."""
        return self._changed({self._square(square): None})

    def undo(self) -> Cave:
        if self._last_change is None:
            raise Error("there is nothing to undo")
        before, earlier = self._last_change
        return earlier if isinstance(earlier, Cave) else self._with(before, earlier)

    def load(self, text: str, name: str = "percepts.txt") -> Cave:
        """The cave with a percept file's squares in place of its own."""
        file = read_percepts(text, name, self.size)
        try:
            cave = self._changed({**dict.fromkeys(self.percepts), **file.percepts})
        except Clash as clash:
            spans = [file.spans[square] for square in clash.squares if square in file.spans]
            clash.locate(max(spans, key=lambda span: span.start, default=None))
            raise
        cave.warnings = file.warnings
        return cave

    def restore(self, text: str, name: str = "percepts.txt") -> Cave:
        """As `load`, but with the size and the glitter range that the file notes, if it does."""
        size, glitter = saved_settings(text)
        if size is None or (size, glitter) == (self.size, self.glitter):
            return self.load(text, name)
        cave = Cave(size, glitter, self.agent, self.physics, **self._budget).load(text, name)
        cave._last_change = _Change({}, self)
        return cave

    def to_text(self) -> str:
        """The percept file that `load` reads."""
        return write_percepts(self.percepts, self.size, self.glitter)

    def all_squares(self) -> list[Square]:
        """Row by row from the bottom left."""
        width, height = self.size
        return [Square(x, y) for y in range(1, height + 1) for x in range(1, width + 1)]

    def squares(self, verdict: str) -> frozenset[Square]:
        """Every square that has the verdict."""
        if verdict not in self._verdicts:
            answers = self._kb.ask(f"{self._verdict(verdict)}(X, Y)", **self._budget)
            found = frozenset([Square(answer["X"], answer["Y"]) for answer in answers])
            if not all(type(x) is int and type(y) is int for x, y in found):
                hint = "Each verdict must give a square's two numbers: begin it with square(X, Y)."
                raise self.agent.mistake(f"`{verdict}(X, Y)` gave what is not a square", hint)
            self._verdicts[verdict] = found
        return self._verdicts[verdict]

    def holds(self, verdict: str, square: tuple[int, int]) -> bool:
        square = self._square(square)
        if verdict in self._verdicts:
            return square in self._verdicts[verdict]
        return self._holds(f"{self._verdict(verdict)}{square}")

    def verdicts(self, square: tuple[int, int]) -> list[str]:
        return [verdict for verdict in VERDICTS if self.holds(verdict, square)]

    def why(self, square: tuple[int, int]) -> list[Reason]:
        """The reasons for the square's strongest verdict on danger, and then on gold."""
        square = self._square(square)
        held = self.verdicts(square)
        implied = {"deadly": "unsafe", "golden": "promising"}
        weaker = {implied[verdict] for verdict in held if verdict in implied}
        return [self._reason(verdict, square) for verdict in held if verdict not in weaker]

    def odds(self, *, samples: int | None = None, seed: int | None = None) -> RiskMap:
        """Each square's exact odds or, with `samples`, estimates of them."""
        options = {"samples": samples, "seed": seed, **self._budget}
        return risk_map(self.physics, self.size, self.glitter, self.percepts, **options)

    def to_json(self, odds: RiskMap | None = None) -> dict[str, Any]:
        verdicts = [(verdict, self.squares(verdict)) for verdict in VERDICTS]
        squares = [
            {
                "x": square.x,
                "y": square.y,
                "visited": square in self.percepts,
                "percepts": [name for name in PERCEPTS if name in self.percepts.get(square, ())],
                "verdicts": [verdict for verdict, members in verdicts if square in members],
                **(odds.square_json(square) if odds else {}),
            }
            for square in self.all_squares()
        ]
        document = {"status": "complete", "size": list(self.size), "glitter": self.glitter}
        if odds and not odds.exact:
            return {**document, "samples": odds.samples, "seed": odds.seed, "squares": squares}
        return {**document, "squares": squares}

    def _repr_svg_(self) -> str:
        return cave_svg(self)

    def _settle_size(self, size: Size | None) -> Size:
        stated = self._untold.facts("size")
        width, height = size or (stated[0] if stated else DEFAULT_SIZE)
        if type(width) is not int or type(height) is not int:
            raise Error("a cave's size is two whole numbers, its width and its height")
        check_side(width, 2, "cave")
        check_side(height, 2, "cave")
        for row in stated:
            self._untold.remove("size", *row)
        self._untold.add("size", width, height)
        return width, height

    def _settle_glitter(self, glitter: str | None) -> str:
        if glitter == "adjacent":
            self.agent.require({("glitter_range", 1): "which --glitter adjacent needs"})
            self._untold.add("glitter_range", glitter)
        if not self.agent.program.defines("glitter_range", 1):
            return "same"
        if glitter == "same":
            self._untold.remove("glitter_range", "adjacent")
        return "adjacent" if self._untold.holds("glitter_range(adjacent)") else "same"

    def _changed(self, changes: Mapping[Square, frozenset[str] | None]) -> Cave:
        before = {square: self.percepts.get(square) for square in changes}
        cave = self._with(changes, _Change(before, self._last_change))
        if not cave._holds("consistent"):
            reason = None
            if self.agent.program.defines("clash", 1):
                reason = reasons.clash_reason(cave._kb.why("clash(_)", **self._budget), self.size)
            named = reason.squares if reason else ()
            raise Clash(named or [square for square in changes if square in cave.percepts], reason)
        return cave

    def _with(self, changes: Mapping[Square, frozenset[str] | None], last: _Change | None) -> Cave:
        cave = copy(self)
        merged = {**self.percepts, **changes}
        cave.percepts = {square: sensed for square, sensed in merged.items() if sensed is not None}
        cave.warnings, cave._last_change, cave._verdicts = (), last, {}
        vars(cave).pop("_kb", None)
        return cave

    @cached_property
    def _kb(self) -> KnowledgeBase:
        kb, percepts = self._untold.fork(), self.percepts
        kb.add_all("visited", [(x, y) for x, y in percepts])
        for name in PERCEPTS:
            kb.add_all(name, [(x, y) for (x, y), sensed in percepts.items() if name in sensed])
        return kb

    def _reason(self, verdict: str, square: Square) -> Reason:
        proof = self._kb.why(f"{verdict}{square}", **self._budget)
        grounds = self._doubts(verdict, square) or reasons.verdict_grounds(proof, self.size)
        return reasons.resting_on(f"{square} is {verdict}.", grounds, proof.line)

    def _doubts(self, verdict: str, square: Square) -> list[Reason]:
        """Unsafe and promising hold for lack of a proof, so their grounds are what lacks one."""
        program = self.agent.program
        if not (program.defines("no", 3) and program.defines("beside", 4)):
            return []
        attempts = {
            thing: self._kb.why(f"no({thing}, {square.x}, {square.y})", **self._budget)
            for thing in _DOUBTS.get(verdict, ())
        }
        if all(attempts.values()):
            return []
        return [
            reasons.finding(attempt, self.size)
            if attempt
            else reasons.doubt(thing, square, self._sensed_beside(square, reasons.SIGNS[thing]))
            for thing, attempt in attempts.items()
        ]

    def _sensed_beside(self, square: Square, percept: str) -> list[Square]:
        goal = f"beside({square.x}, {square.y}, X, Y), {percept}(X, Y)"
        return sorted({Square(each["X"], each["Y"]) for each in self._kb.ask(goal, **self._budget)})

    def _holds(self, goal: str) -> bool:
        return self._kb.holds(goal, **self._budget)

    def _square(self, square: tuple[int, int]) -> Square:
        if len(square) != 2 or any(type(number) is not int for number in square):
            raise Error("a square is two whole numbers, X then Y")
        check_square(Square(*square), self.size)
        return Square(*square)

    def _verdict(self, verdict: str) -> str:
        if verdict not in VERDICTS:
            raise Error(f"{quoted(verdict)} is not a verdict", hint=f"They are {listed(VERDICTS)}.")
        return verdict
