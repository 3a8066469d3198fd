"""The loader of generated source, which maps its errors to rules. Only this module calls exec."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from types import FrameType
from typing import Any, NamedTuple, TypeAlias

from thusly.core.errors import Error
from thusly.core.source import Span
from thusly.core.terms import Variable
from thusly.core.thrown import PrologError
from thusly.core.writer import write_term

_LINE_MAP, _NAME_MAP = "__spans__", "__names__"
_VALUES_SHOWN = 6
SCAN_MAP, METER_MAP = "__scans__", "__meters__"

Meter: TypeAlias = Callable[[Mapping[str, Any]], int]
"""From a generated function's locals to how many rows it has made by then."""


class JoinSites(NamedTuple):
    """What a profiler needs of a generated join.

    `span` is a part of its rule, and `scans` are its inner loops over whole relations, by line.
    """

    span: Span
    scans: Mapping[int, Span]
    meter: Meter | None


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


def landmarks_of(frame: FrameType) -> JoinSites | None:
    """Those of the function that a frame runs, or None if it is no part of a join."""
    code, namespace = frame.f_code, frame.f_globals
    spans, scans = namespace.get(_LINE_MAP, {}), namespace.get(SCAN_MAP, {})
    lines = [line for _, _, line in code.co_lines() if line is not None and line in spans]
    if not lines:
        return None
    own_scans = {line: spans[line] for line in lines if line in scans}
    return JoinSites(spans[lines[0]], own_scans, namespace.get(METER_MAP, {}).get(code.co_name))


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
