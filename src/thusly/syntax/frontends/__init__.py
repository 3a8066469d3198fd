"""Front ends: the other languages that a program may be written in.

To add one, give it a package here and a row in `FRONT_ENDS`. Its errors must point into the user's
own file: a statement by its spans, and translated text by the origins of a `TranslatedSource`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from thusly.core.errors import Problem
from thusly.core.source import Source

if TYPE_CHECKING:
    from thusly.syntax.decisions.table import Table


class Translation(NamedTuple):
    """The rule file that a front end wrote, and its warnings about the user's files."""

    source: Source
    warnings: tuple[Problem, ...]


class FrontEnd(NamedTuple):
    """A language, which is known by a file's ending or by how the text starts."""

    name: str
    ending: str
    start: re.Pattern[str]
    translate: Callable[[Sequence[Source]], Translation] | None = None
    """Writes one rule file for all the files of a program."""
    read: Callable[[Source], Sequence[Table]] | None = None
    """Gives the statements of one file, which may then stand beside rule files."""


def _translate_pddl(sources: Sequence[Source]) -> Translation:
    from thusly.syntax.frontends.pddl import translate

    return Translation(*translate(sources))


def _read_dmn(source: Source) -> Sequence[Table]:
    from thusly.syntax.frontends.dmn import read_tables

    return read_tables(source)


_GAP = r"(?:[\s\ufeff]|;[^\n]*+)*+"
_PDDL_START = rf"(?i){_GAP}\(\s*(?:define{_GAP}\(\s*(?:domain|problem)|in-package)\s"
_DMN_START = r"\s*+<(?:\?xml\s|!--|!DOCTYPE\s|(?:\w+:)?definitions\s)"

FRONT_ENDS = (
    FrontEnd("PDDL", ".pddl", re.compile(_PDDL_START), translate=_translate_pddl),
    FrontEnd("DMN", ".dmn", re.compile(_DMN_START), read=_read_dmn),
)
PROGRAM_ENDINGS = (".rules", ".pl", *(each.ending for each in FRONT_ENDS))


def front_end_of(*sources: Source) -> FrontEnd | None:
    """The first front end that knows any of the sources. Rule files and Prolog need none."""
    for front_end in FRONT_ENDS:
        for source in sources:
            if source.name.lower().endswith(front_end.ending) or front_end.start.match(source.text):
                return front_end
    return None
