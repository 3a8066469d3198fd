"""PDDL text as nested forms that know their place."""

from __future__ import annotations

import re
from dataclasses import dataclass

from thusly.core import limits
from thusly.core.errors import Error
from thusly.core.memory import checked
from thusly.core.source import Source, Span

# A `?` starts a new word, as some competition files have `(at?x ?y)`.
_TOKEN = re.compile(r";[^\n]*|[()]|\??[^\s();?]+|\?")
_SECTION = re.compile(
    ":(requirements|types|constants|predicates|functions|action|derived|objects|init|goal|metric)"
)


@dataclass(frozen=True, slots=True)
class Form:
    """A word in lower case, or with `word` empty, a bracketed list of `parts`."""

    word: str
    parts: tuple[Form, ...]
    span: Span

    @property
    def head(self) -> str:
        return self.parts[0].word if self.parts else ""

    def name(self, what: str) -> str:
        """The word, which must be a plain name."""
        if not self.word or self.word[0] in "?:" or self.word == "-":
            raise self.unexpected(what)
        return self.word

    def items(self, what: str) -> tuple[Form, ...]:
        if self.word:
            raise self.unexpected(f"{what} in brackets")
        return self.parts

    def as_call(self) -> Form:
        """A function of no arguments may be written without its brackets. This gives it them."""
        return Form("", (self,), self.span) if self.word[:1].isalpha() else self

    def operands(self, count: int) -> tuple[Form, ...]:
        """What follows the head, of which there must be `count`."""
        if len(self.parts) != count + 1:
            given = len(self.parts) - 1
            plural = "" if count == 1 else "s"
            raise Error(f"`{self.head}` takes {count} argument{plural}, not {given}", self.span)
        return self.parts[1:]

    def unexpected(self, what: str) -> Error:
        found = self.word or f"({self.head}{' …' if self.parts else ''})"
        return Error(f"expected {what}, not `{found:.60}`", self.span)


def read_forms(source: Source) -> list[Form]:
    deepest = limits.CONDITION_NESTING.value
    parts: list[Form] = []
    opened: list[tuple[Span, list[Form]]] = []
    for token in checked(_TOKEN.finditer(source.text)):
        text, span = token[0], Span(source, *token.span())
        if text == "(":
            if len(opened) == deepest:
                raise limits.CONDITION_NESTING.refusal("this bracket", span)
            opened.append((span, parts))
            parts = []
        elif text == ")":
            if not opened:
                raise _closes_nothing(span, parts)
            first, outer = opened.pop()
            outer.append(Form("", tuple(parts), Span(source, first.start, span.end)))
            parts = outer
        elif text[0] != ";":
            word = text.lower()
            if _SECTION.fullmatch(word) and len(opened) > 2 and not parts:
                hint = f"It is still open where `({word}` begins, on line {span.line}."
                raise Error("this bracket is never closed", opened[-2][0], hint)
            if word == ":effect" and len(opened) > 2:
                hint = f"It is still open at `:effect`, on line {span.line}."
                raise Error("this bracket is never closed", opened[-1][0], hint)
            parts.append(Form(word, (), span))
    if opened:
        raise Error("this bracket is never closed", opened[-1][0], "Add the missing `)`.")
    return parts


def _closes_nothing(span: Span, before: list[Form]) -> Error:
    hint = "Remove it, or an extra `)` before it."
    if len(before) > 1 and before[0].head == "define":
        end = before[0].span.end
        line = Span(span.source, end - 1, end).line
        hint = f"The `(define` is closed already on line {line}: look for an extra `)` up to there."
    return Error("this bracket closes nothing", span, hint)
