"""The prompt of `thusly wumpus`."""

from __future__ import annotations

import os
import sys
import textwrap
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count, islice
from typing import Any

from thusly.cli import boards, output
from thusly.cli.questions import Prompt, explain, moved_to_line
from thusly.cli.wumpus_lines import FACTS, read_command, read_fact, read_file_name, read_words
from thusly.cli.wumpus_odds import list_odds, list_safest
from thusly.core.errors import Error, LimitError, did_you_mean
from thusly.core.files import read_text, write_text
from thusly.core.source import Span
from thusly.worlds.reading import quoted
from thusly.worlds.wording import counted, listed
from thusly.worlds.wumpus import PERCEPTS, VERDICTS, Cave, Clash, RiskMap, Square
from thusly.worlds.wumpus.board import draw_cave
from thusly.worlds.wumpus.percepts import read_percepts, read_sensed, read_square

ADVICE = """\
safe X Y        no cave that fits has a pit or the Wumpus there
unsafe X Y      some cave has
deadly X Y      every cave has
useless X Y     no cave that fits has the gold there
promising X Y   some cave has
golden X Y      every cave has
                With no X Y, each of these six lists its squares.
ask X Y         all of a square's verdicts
why X Y         and the reasons for them
odds [X Y]      the chances of a pit, the Wumpus and the gold
board           draw the cave"""
_HELP = f"""\
tell X Y [breeze] [stench] [glitter]   a square was visited; telling it again replaces it
breeze X Y      add one percept to the square's others; so does assert(breeze(X, Y))
retract breeze X Y   take that percept away
{ADVICE}
forget X Y      the square was not visited after all
undo            take back the last change
save FILE       write what was told, for `load FILE` or --percepts
quit"""
_ASSERTS, _RETRACTS = ("assert", "assertz", "asserta"), ("retract", "retractall")
_LINES_AHEAD = 128


class Session:
    """A conversation with the advisor. With `odds`, the board is the heat map."""

    TELLING = ("tell", *FACTS, *_ASSERTS, *_RETRACTS, "forget", "undo", "load")
    """The commands that change what was told."""

    def __init__(
        self,
        cave: Cave,
        odds: bool,
        samples: int | None,
        seed: int | None,
        svg: str | None,
        plain_ascii: bool,
    ) -> None:
        self.cave = cave
        self._shows_odds = odds
        self._samples, self._seed = samples, seed
        self._svg = svg
        self._plain_ascii = plain_ascii
        self._prompt: Prompt | None = None
        self._ahead: deque[Cave] = deque()
        """The caves that the next lines will give, which were checked together."""
        self._last_odds: tuple[Cave, RiskMap] | None = None
        self._pictured: Cave | None = None
        self._commands: dict[str, Callable[[Span], None]] = {
            "tell": self._tell,
            **{verdict: partial(self._test, verdict) for verdict in VERDICTS},
            **{name: partial(self._add, name) for name in FACTS},
            **dict.fromkeys(_ASSERTS, lambda rest: self._add(*read_fact(rest))),
            **dict.fromkeys(_RETRACTS, lambda rest: self._retract(*read_fact(rest))),
            "ask": self._ask,
            "why": self._why,
            "odds": self._show_odds,
            "board": lambda _: self._draw(self.heat_map()),
            "forget": self._forget,
            "undo": self._undo,
            "save": self._save,
            "load": self._load,
            "help": lambda _: output.say(_HELP),
        }

    @property
    def here(self) -> Square | None:
        """Where the player is, in a game."""
        return None

    def greet(self) -> None:
        width, height = self.cave.size
        reach = " Glitter shows beside the gold too." if self.cave.glitter == "adjacent" else ""
        output.say(f"A {width}x{height} cave, with (1,1) at the bottom left.{reach}")
        output.say("Try: tell 1 1, tell 2 1 breeze, safe 2 2, why 2 2, odds, board, help, quit.")
        self.save_picture()
        if self.cave.percepts or self._shows_odds:
            output.say()
            self._draw(self.heat_map())

    def converse(self, *, strict: bool = False) -> int:
        """Obey lines until they end, and give the exit status. If `strict`, a mistake ends it."""
        prompt = self._prompt = Prompt([*self._commands, "quit"])
        status = output.ANSWERED
        for number in count(1):
            try:
                self._obey(prompt.ask("\nwumpus> "))
            except EOFError:
                break
            except Error as error:
                if strict:
                    error.problems = moved_to_line(error.problems, Prompt.SOURCE, number)
                    raise
                explain(error)
                if isinstance(error, Clash):
                    output.note("That was refused. What was told before stays.")
                if isinstance(error, LimitError) and not prompt.interactive:
                    status = output.BUDGET_SPENT
            except KeyboardInterrupt:
                if not prompt.interactive:
                    raise
                output.note("Interrupted. To leave, type quit.")
        self.save_picture()
        return status

    def heat_map(self) -> RiskMap | None:
        return self._odds() if self._shows_odds else None

    def to_json(self) -> dict[str, Any]:
        return self.cave.to_json(self.heat_map())

    def save_picture(self) -> None:
        if self._svg is not None and self._pictured is not self.cave:
            from thusly.worlds.wumpus.picture import cave_svg

            write_text(self._svg, cave_svg(self.cave, self.heat_map()))
            self._pictured = self.cave

    def _obey(self, line: str) -> None:
        name, rest = read_command(line)
        if not name:
            return
        if name in ("stop", "halt", "bye"):
            raise EOFError
        if name not in self._commands:
            names = [*self._commands, "quit"]
            if rest.text.strip(" (")[:1].isdigit():
                names = [each for each in names if each not in ("save", "load")]
            hint = did_you_mean(name, names) or "Type help for the list."
            raise Error(f"{quoted(name)} is not a command", hint=hint)
        self._commands[name](rest)

    def _tell(self, rest: Span) -> None:
        square, sensed = self._visit(rest)
        again = ", in place of what was told before" if square in self.cave.percepts else ""
        if not self._ahead and not again:
            self._look_ahead({square: sensed})
        cave = self._ahead.popleft() if self._ahead else self.cave.tell(square, sensed)
        dropped = self.cave.percepts.get(square, frozenset()) - sensed
        if dropped:
            both = " ".join(name for name in PERCEPTS if name in dropped | sensed)
            again += (
                f". That drops the {_named(dropped)}; to keep it: tell {square.x} {square.y} {both}"
            )
        self._change(cave, f"Told {square}: {_named(sensed)}{again}")

    def _add(self, name: str, rest: Span) -> None:
        square = self._square(rest)
        sensed = self.cave.percepts.get(square, frozenset()) | {name} - {"visited"}
        self._change(self.cave.tell(square, sensed), f"Told {square}: {_named(sensed)}")

    def _retract(self, name: str, rest: Span) -> None:
        square = self._square(rest)
        sensed = self.cave.percepts.get(square, frozenset())
        if name == "visited":
            self._forget(rest)
        elif name in sensed:
            left = sensed - {name}
            what = f"Took the {name} from {square}, which stays visited with {_named(left)}"
            self._change(self.cave.tell(square, left), what)
        else:
            output.say(f"There is nothing to retract: no {name} was told at {square}.")

    def _look_ahead(self, run: dict[Square, frozenset[str]]) -> None:
        """Check a piped run of new squares at once, as each check takes a pass over the cave."""
        with suppress(Error):
            for line in islice(self._prompt.waiting if self._prompt else (), _LINES_AHEAD):
                name, rest = read_command(line.strip())
                square, sensed = self._visit(rest)
                if name != "tell" or square in run or square in self.cave.percepts:
                    break
                run[square] = sensed
        while len(run) > 1 and not self._ahead:
            with suppress(Clash):
                self._ahead += self.cave.tell_in_turn(run)
            run = dict(islice(run.items(), len(run) // 2))

    def _visit(self, rest: Span) -> tuple[Square, frozenset[str]]:
        words = read_words(rest)
        return read_square(words, self.cave.size), read_sensed(words[2:])

    def _forget(self, rest: Span) -> None:
        square = self._square(rest)
        if square in self.cave.percepts:
            self._change(self.cave.forget(square), "Forgotten")
        else:
            output.say(f"There is nothing to forget: {square} was not visited.")

    def _undo(self, rest: Span) -> None:
        if read_words(rest):
            raise Error("`undo` takes back one change", hint="To take back a square: forget X Y.")
        cave = self.cave.undo()
        self._change(cave, f"Undone, which leaves {counted(len(cave.percepts), 'square')} visited")

    def _load(self, rest: Span) -> None:
        path = read_file_name(rest)
        cave = self.cave.restore(read_text(path), path)
        output.report(cave.warnings)
        loaded = f"Loaded {counted(len(cave.percepts), 'square')} from {path}"
        if (cave.size, cave.glitter) != (self.cave.size, self.cave.glitter):
            loaded += ", a {}x{} cave with --glitter {}".format(*cave.size, cave.glitter)
        self._change(cave, loaded)

    def _save(self, rest: Span) -> None:
        path = read_file_name(rest)
        if os.path.isfile(path) and not _holds_percepts(path):
            raise Error(f"`{path}` is there already, and is no percept file", hint="Name another.")
        write_text(path, self.cave.to_text())
        output.say(f"Saved {counted(len(self.cave.percepts), 'square')} in {path}.")

    def _change(self, cave: Cave, what: str) -> None:
        self.cave = cave
        output.say(f"{what}.")
        if self._prompt and self._prompt.interactive:
            self._draw(self.heat_map())
            self.save_picture()

    def _test(self, verdict: str, rest: Span) -> None:
        if not read_words(rest):
            squares = sorted(self.cave.squares(verdict))
            boards.print_wrapped(f"{verdict.capitalize()}: ", squares or ["no square"], " ")
        elif self.cave.holds(verdict, square := self._square(rest)):
            output.say(f"Yes: {square} is {verdict}.")
        else:
            output.say(f"No: {square} is not {verdict}.")

    def _ask(self, rest: Span) -> None:
        square = self._square(rest)
        output.say(f"{square} is {listed(self.cave.verdicts(square)) or 'given no verdict'}.")
        if self._shows_odds:
            list_odds(self._odds(), [square])

    def _why(self, rest: Span) -> None:
        square = self._square(rest)
        lines = [line for reason in self.cave.why(square) for line in reason.lines()]
        for line in lines or [f"{square} has no verdict."]:
            hanging = " " * (len(line) - len(line.lstrip()) + 4)
            folded = textwrap.fill(line, boards.width(), subsequent_indent=hanging)
            output.say(folded if sys.stdout.isatty() else line)

    def _show_odds(self, rest: Span) -> None:
        if read_words(rest):
            square = self._square(rest)
            list_odds(self._odds(), [square])
        else:
            self._draw(self._odds())

    def _draw(self, odds: RiskMap | None) -> None:
        boards.print_board(
            draw_cave(self.cave, odds, player=self.here, **boards.room(self._plain_ascii))
        )
        if odds is not None:
            list_safest(odds, self.cave.percepts)

    def _odds(self) -> RiskMap:
        if self._last_odds is None or self._last_odds[0] is not self.cave:
            self._last_odds = self.cave, self.cave.odds(samples=self._samples, seed=self._seed)
        return self._last_odds[1]

    def _square(self, rest: Span) -> Square:
        words = read_words(rest)
        square = read_square(words, self.cave.size)
        if words[2:]:
            raise Error(f"{quoted(words[2].text)} comes after the square", hint="Give just X Y.")
        return square


def _named(sensed: frozenset[str]) -> str:
    return listed([name for name in PERCEPTS if name in sensed]) or "nothing sensed"


def _holds_percepts(path: str) -> bool:
    """Whether a file is one that `save` may replace, in a cave of whatever size."""
    try:
        read_percepts(read_text(path), path, (sys.maxsize, sys.maxsize))
    except Error:
        return False
    return True
