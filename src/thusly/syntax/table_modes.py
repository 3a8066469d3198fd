"""Reading the modes of a table, as in `:- table dist(_, _, min).`"""

from __future__ import annotations

from collections.abc import Mapping

from thusly.core.errors import Error, did_you_mean
from thusly.core.source import Span
from thusly.core.terms import Key, Pattern, TermOrPattern, Var, Variable, args_of, indicator, key_of
from thusly.core.writer import write_term
from thusly.syntax.model import Definition, Mode
from thusly.syntax.records import Record

_INDEXED = ("index", "+")
_KINDS = {"min": "min", "max": "max", "first": "first", "-": "first", "last": "last"}
_PROVIDED = "A mode is `_`, `min`, `max`, `first`, `last` or `lattice(Name/3)`."


def modes_of(head: TermOrPattern, span: Span | None = None) -> tuple[Mode, ...]:
    """The modes of the arguments that do not tell answers apart."""
    return tuple(
        _mode(column, arg, span)
        for column, arg in enumerate(args_of(head))
        if type(arg) not in (Var, Variable) and arg not in _INDEXED
    )


def _mode(column: int, arg: Pattern, span: Span | None) -> Mode:
    if type(arg) is str and arg in _KINDS:
        return Mode(column, _KINDS[arg], span)
    if key_of(arg) == ("lattice", 1):
        match args_of(arg)[0]:
            case str(name) | ("/", str(name), 3) | (str(name), _, _, _):
                return Mode(column, "lattice", span, name)
    hint = did_you_mean(arg, _KINDS) if type(arg) is str and arg != "sum" else None
    message = f"the tabling mode `{write_term(arg):.40}` is not provided"
    raise Error(message, span, hint or _PROVIDED)


def check_modes(
    modes: Mapping[Key, tuple[Mode, ...]],
    definitions: Mapping[Key, tuple[Definition, ...]],
    records: Mapping[Key, Record],
) -> None:
    """Definitions have no order, so all that they can keep is the least or the greatest."""
    for key, (mode, *others) in modes.items():
        if key in definitions and (others or mode.kind not in ("min", "max")):
            raise Error(
                f"`{indicator(key)}` has definitions, so its table takes one `min` or one `max`",
                mode.span,
                "Write its rules as Prolog clauses, with `:-`, to use other modes.",
            )
        if key in records and mode.column in records[key].key_columns:
            field = records[key].fields[mode.column]
            raise Error(f"`{field}` is in the key of `{key[0]}`, so it can have no mode", mode.span)
