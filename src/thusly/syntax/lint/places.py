"""Where in a statement a warning points."""

from __future__ import annotations

from thusly.core.errors import Problem
from thusly.core.source import Span
from thusly.syntax.tokens import read_tokens


def warning(span: Span, message: str, hint: str | None = None, word: str | None = None) -> Problem:
    """A warning at the span or, if `word` is among its tokens, at that."""
    if word is not None:
        for token in read_tokens(span.source, span.start)[0]:
            if token.value == word and token.end <= span.end:
                span = Span(span.source, token.start, token.end)
                break
    return Problem.at(span, message, hint, "warning")
