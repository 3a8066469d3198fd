"""Runs generated source and leads its errors back to the rules. Only this module calls exec."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from thusly.core.errors import Error
from thusly.core.source import Span

_LINE_MAP = "__spans__"


def load(
    source: str,
    constants: Mapping[str, Any],
    spans: Mapping[int, Span] | None = None,
    name: str = "rules",
) -> dict[str, Any]:
    """The namespace that `source` defines.

    The source holds none of the user's text: it reaches every atom and value by its name in
    `constants`. `spans` says which part of a rule each line, counted from 1, came from.
    """
    namespace = {**constants, _LINE_MAP: spans or {}}
    exec(compile(source, f"<thusly {name}>", "exec", dont_inherit=True), namespace)
    return namespace


def span_of(error: BaseException) -> Span | None:
    """The part of a rule that the innermost generated line in the error's traceback came from."""
    span = None
    entry = error.__traceback__
    while entry is not None:
        span = entry.tb_frame.f_globals.get(_LINE_MAP, {}).get(entry.tb_lineno, span)
        entry = entry.tb_next
    return span


def locate(error: Error) -> None:
    """Give an error that passed through generated code its rule's file and line."""
    error.locate(span_of(error))
