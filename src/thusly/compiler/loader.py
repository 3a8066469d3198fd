"""Runs generated source and leads its errors back to the rules. Only this module calls exec."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import Variable
from thusly.core.thrown import PrologError
from thusly.core.writer import write_term

_LINE_MAP, _NAME_MAP = "__spans__", "__names__"
_VALUES_SHOWN = 6


def load(
    source: str,
    constants: Mapping[str, Any],
    spans: Mapping[int, Span] | None = None,
    name: str = "rules",
    names: Sequence[Mapping[Variable, str]] = (),
) -> dict[str, Any]:
    """The namespace that `source` defines.

    The source holds none of the user's text: it reaches every atom and value by its name in
    `constants`. `spans` says which part of a rule each line, counted from 1, came from, and
    `names` which local holds each of the rule's variables there.
    """
    namespace = {**constants, _LINE_MAP: spans or {}, _NAME_MAP: names}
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
    """Give an error that passed through generated code its rule's file and line, and its values."""
    if error.file is None and isinstance(error, PrologError) and (values := _values_at(error)):
        hint = f"Here {', '.join(values[:_VALUES_SHOWN])}. {error.hint or ''}".strip()
        error.problems = (replace(error.problems[0], hint=hint),)
    error.locate(span_of(error))


def _values_at(error: Error) -> list[str]:
    """The user's variables that were bound where the error arose, with their values."""
    cells: dict[str, Any] = {}
    entry = error.__traceback__
    while entry is not None:
        if names := entry.tb_frame.f_globals.get(_NAME_MAP):
            held = entry.tb_frame.f_locals
            bound = names[entry.tb_lineno - 1].items()
            cells |= {each.name: held[local] for each, local in bound if local in held}
        entry = entry.tb_next
    return [
        f"{name} = {write_term(cell, quoted=True, max_depth=4):.40}"
        for name, cell in cells.items()
        if name.isidentifier() and not name.startswith("_")
    ]
