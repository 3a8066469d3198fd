"""A world's rules: the file that ships with it, or an edited copy."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from thusly.api import Program, parse
from thusly.core.errors import Error, Problem
from thusly.core.files import read_text
from thusly.worlds.wording import listed

_START_OVER = "Start from a copy of the rules that --show-rules prints."


@dataclass(frozen=True)
class Rulebook:
    """Rule text, loaded on first use. A `name` that ends in `.pl` means plain Prolog."""

    text: str
    name: str
    allow_files: bool = False
    functions: Mapping[str, Callable[..., Any]] | None = field(default=None, compare=False)
    _tabled: dict[str, Program] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def built_in(cls, world: str, name: str) -> Rulebook:
        return cls((Path(__file__).with_name(world) / name).read_text(encoding="utf-8"), name)

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        *,
        allow_files: bool = False,
        functions: Mapping[str, Callable[..., Any]] | None = None,
    ) -> Rulebook:
        return cls(read_text(path), os.fspath(path), allow_files, functions)

    @cached_property
    def program(self) -> Program:
        return parse(
            self.text,
            name=self.name,
            functions=self.functions,
            allow_files=self.allow_files,
            warn=False,
        )

    def tabling(self, predicate: str) -> Program:
        """The same program, which works out one `name/arity` once until the facts change."""
        if predicate not in self._tabled:
            text = f"{self.text}\n:- table {predicate}."
            self._tabled[predicate] = replace(self, text=text).program
        return self._tabled[predicate]

    @property
    def lines(self) -> dict[str | int, tuple[int, int]]:
        """The first and last line of each production, by its name."""
        return {rule.name: (rule.line, rule.last_line) for rule in self.program.productions}

    def require(self, needs: Mapping[tuple[str, int], str], hint: str | None = None) -> None:
        """Refuse rules that lack a predicate. `needs` says what each is for."""
        lacking = [key for key in needs if not self.program.defines(*key)]
        names = [f"`{name}/{arity}`" for name, arity in lacking]
        hint = hint or _START_OVER
        if len(lacking) == 1:
            raise self.mistake(f"these rules have no {names[0]}, {needs[lacking[0]]}", hint)
        if lacking:
            raise self.mistake(f"these rules lack {listed(names)}", hint)

    def require_productions(self) -> None:
        if not self.program.productions:
            raise self.mistake("these rules have no production (IF ... THEN ...)", _START_OVER)

    def mistake(self, message: str, hint: str, rule: str | int | None = None) -> Error:
        """The error for rules that gave an answer which their world cannot show."""
        line = self.lines[rule][0] if rule is not None and rule in self.lines else None
        return Error.of([Problem(message, self.name, line, line and 1, hint)])
