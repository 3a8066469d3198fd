"""The reader of lines at the Wumpus prompt: a command, and the words that follow it."""

import os
import re

from thusly.cli.questions import Prompt
from thusly.core.errors import Error, did_you_mean
from thusly.core.source import Source, Span
from thusly.worlds.wording import listed
from thusly.worlds.wumpus import PERCEPTS
from thusly.worlds.wumpus.percepts import words_of

FACTS = (*PERCEPTS, "visited")
_COMMAND = re.compile(r"[^\W\d]+|\?")


def read_command(line: str) -> tuple[str, Span]:
    """A line's command, and what follows it. A bare square, as in a percept file, is told."""
    if not line or line.startswith(("#", "%", ";")):
        return "", Span(Source(Prompt.SOURCE, ""), 0, 0)
    source = Source(Prompt.SOURCE, line.removeprefix("?-").lstrip())
    word = _COMMAND.match(source.text)
    name = word[0].lower().replace("?", "help") if word else "tell"
    return name, Span(source, word.end() if word else 0, len(source.text))


def read_fact(rest: Span) -> tuple[str, Span]:
    """The name of the fact inside an `assert` or a `retract`, and what follows it."""
    words = read_words(rest)
    name = words[0].text.lower() if words else ""
    if name not in FACTS:
        hint = did_you_mean(name, FACTS) or "For example: assert(breeze(2, 1))."
        raise Error(f"the facts are {listed(FACTS)}, each of a square", hint=hint)
    return name, rest._replace(start=words[0].end)


def read_words(rest: Span) -> list[Span]:
    """Without a comment, or the full stop of a question that is put as in Prolog."""
    content = re.split("[#%]", rest.text, maxsplit=1)[0].rstrip(" .?")
    return words_of(rest._replace(end=rest.start + len(content)))


def read_file_name(rest: Span) -> str:
    name = rest.text.strip().strip("\"'")
    if not name:
        raise Error("a file's name is needed", hint="For example: save cave.txt")
    return os.path.expanduser(name)
