"""The prompts of `thusly city`: a start, a goal and a mode, over and over."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from thusly.cli import boards, output, searches
from thusly.cli.questions import Prompt, explain
from thusly.core.errors import Error, did_you_mean
from thusly.worlds.city import City, Position, avenue_name, read_position
from thusly.worlds.reading import quoted
from thusly.worlds.wording import counted

_Answer = TypeVar("_Answer")
_HELP = """\
Give a start, a goal, and forward or backward chaining. At any prompt you may also type:
trace           show each cycle: working memory, the conflict set and the rule that fired
trace off       stop showing them
strategy NAME   resolve conflicts another way: {}
rules           print the rules
quit"""


@dataclass
class RouteSettings:
    """What the next route is planned and shown with."""

    strategy: str
    trace: bool


def converse(
    city: City, usual: str, settings: RouteSettings, drive: Callable[[Position, Position, str], str]
) -> None:
    last = city.size - 1
    output.say(
        f"Streets run from 0 (south) to {last} (north), "
        f"and avenues from A (west) to {avenue_name(last)} (east).\n"
        "A position is a street and an avenue: 3B, 3 b, (3 B) or B3.\n"
        "The dblock (3 B e) leaves (3 B) eastwards. Closing it leaves (3 C w) open.\n"
        f"This city has {counted(len(city.closed), 'closed dblock')}. Type help, or quit to stop."
    )
    prompt, position = Prompt(), partial(read_position, size=city.size)

    def insist(question: str, read: Callable[[str], _Answer]) -> _Answer:
        while True:
            answer = prompt.ask(question)
            try:
                if not _obeyed(answer, city, settings):
                    return read(answer)
            except Error as error:
                explain(error)

    gave_up = False
    try:
        while True:
            output.say()
            start, goal = insist("Start: ", position), insist("Goal: ", position)
            question = f"Mode (f or b; Enter for {usual}): "
            mode = insist(question, lambda answer: _read_mode(answer or usual))
            output.say()
            gave_up |= drive(start, goal, mode) == "limit"
    except EOFError:
        output.finish(
            output.BUDGET_SPENT if gave_up and not prompt.interactive else output.ANSWERED
        )


def _obeyed(answer: str, city: City, settings: RouteSettings) -> bool:
    """Whether the answer was a command, which leaves the question open."""
    strategies = [each.value for each in type(searches.SHORTEST)]
    match answer.lower().lstrip("-").removesuffix(".").split():
        case ["stop" | "bye" | "end" | "done"]:
            raise EOFError
        case ["help" | "?"]:
            output.say(_HELP.format(", ".join(strategies)))
        case ["rules"] | ["show", "rules"] | ["show-rules"]:
            boards.show_rules(city.rules, False)
        case ["trace"] | ["trace", "on"]:
            settings.trace = True
            output.say("Each cycle will be shown. To stop that: trace off.")
        case ["trace", "off"] | ["notrace"] | ["no", "trace"]:
            settings.trace = False
            output.say("Cycles will not be shown.")
        case ["strategy", name] if name not in strategies:
            hint = did_you_mean(name, strategies) or f"It is one of {', '.join(strategies)}."
            raise Error(f"there is no strategy {quoted(name)}", hint=hint)
        case ["strategy", *names] if len(names) < 2:
            settings.strategy = names[0] if names else settings.strategy
            output.say(f"The strategy is {settings.strategy}.")
        case _:
            return False
    return True


def _read_mode(answer: str) -> str:
    word = re.sub(r"[\s_-]*(chain(ing)?)?\.?$", "", answer.lower())
    for mode, driven in (("forward", "data"), ("backward", "goal")):
        if (word and f"{mode}s".startswith(word)) or re.fullmatch(f"{driven}[ -]driven", word):
            return mode
    raise Error(f"{quoted(answer)} is not a mode", hint="Type f for forward, or b for backward.")
