"""The rules that a state was saved under: their text, and the names of their Python functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from thusly.core.errors import Error
from thusly.core.source import Source

if TYPE_CHECKING:
    from thusly.api.program import Program

_Texts = tuple[tuple[str, str], ...]


class SavedRules(NamedTuple):
    """A program's text as it is stored.

    Each source is a name and a text. `consulted` are those that the others load.
    """

    sources: _Texts
    consulted: _Texts
    functions: tuple[str, ...]

    @classmethod
    def of(cls, program: Program) -> SavedRules:
        rules, own = program._code.rules, program._sources
        consulted = program._consulted
        texts = [tuple((each.name, each.text) for each in group) for group in (own, consulted)]
        return cls(texts[0], texts[1], tuple(rules.functions))

    @classmethod
    def read(cls, part: list[Any]) -> SavedRules:
        _, sources, consulted, functions = part
        texts = [tuple((str(n), str(text)) for n, text in group) for group in (sources, consulted)]
        return cls(texts[0], texts[1], tuple(map(str, functions)))

    def written(self) -> list[Any]:
        return ["rules", *self]

    def are_those_of(self, program: Program) -> bool:
        """By their text alone, as files are moved and renamed."""
        return self._texts() == SavedRules.of(program)._texts()

    def _texts(self) -> list[str]:
        return [text for _, text in (*self.sources, *self.consulted)]

    def program(self, present: Program, path: str) -> Program:
        """These rules with the present program's functions. They may touch no file."""
        if self.are_those_of(present):
            return present
        functions = present._code.rules.functions
        try:
            return type(present)(
                [Source(*each) for each in self.sources],
                {name: functions.get(name) or _missing(name) for name in self.functions},
                consulted=[Source(*each) for each in self.consulted],
                keep_going=present._code.rules.keeps_going,
            )
        except Error as error:
            raise Error(
                f"the rules that are saved in {path} cannot be read: {error.message}"
            ) from error


def _missing(name: str) -> Callable[..., NoReturn]:
    def refuse(*_: object) -> NoReturn:
        raise LookupError(f"the earlier rules call it, so give `{name}` in `functions` once more")

    return refuse
