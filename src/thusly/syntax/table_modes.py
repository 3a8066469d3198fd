"""Reading the modes of a table, as in `:- table dist(_, _, min).`"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from thusly.core.errors import Error, did_you_mean
from thusly.core.source import Span
from thusly.core.terms import Key, Pattern, TermOrPattern, Var, Variable, args_of, indicator, key_of
from thusly.core.writer import write_term
from thusly.syntax.conditions import Condition, Match
from thusly.syntax.model import Definition, TableMode
from thusly.syntax.records import Record

_INDEXED = ("index", "+")
_KINDS = {"min": "min", "max": "max", "first": "first", "-": "first", "last": "last"}
_PROVIDED = "A mode is `_`, `min`, `max`, `first`, `last` or `lattice(Name/3)`."


def modes_of(head: TermOrPattern, span: Span | None = None) -> tuple[TableMode, ...]:
    """The modes of the arguments that do not tell answers apart."""
    return tuple(
        _mode(column, arg, span)
        for column, arg in enumerate(args_of(head))
        if type(arg) not in (Var, Variable) and arg not in _INDEXED
    )


def _mode(column: int, arg: Pattern, span: Span | None) -> TableMode:
    if type(arg) is str and arg in _KINDS:
        return TableMode(column, _KINDS[arg], span)
    if key_of(arg) == ("lattice", 1):
        match args_of(arg)[0]:
            case str(name) | ("/", str(name), 3) | (str(name), _, _, _):
                return TableMode(column, "lattice", span, name)
    hint = did_you_mean(arg, _KINDS) if type(arg) is str and arg != "sum" else None
    message = f"the tabling mode `{write_term(arg):.40}` is not provided"
    raise Error(message, span, hint or _PROVIDED)


def suits_definitions(modes: tuple[TableMode, ...]) -> bool:
    """Definitions have no order, so all that they can keep is the least or the greatest."""
    return len(modes) == 1 and modes[0].kind in ("min", "max")


def check_modes(
    modes: Mapping[Key, tuple[TableMode, ...]],
    definitions: Mapping[Key, tuple[Definition, ...]],
    records: Iterable[Record],
    conditions: Iterable[Condition],
) -> None:
    """Refuse the modes that would mean one thing forward and another backward."""
    if not modes:
        return
    matched = {each.key for each in conditions if isinstance(each, Match)}
    keyed = {record.key: record for record in records}
    for key, (mode, *_) in modes.items():
        if key in matched and key not in definitions:
            raise Error(
                f"`{indicator(key)}` is told, so rules match all its rows, whatever its mode",
                mode.span,
                "Put the mode on a definition that reads it.",
            )
        if key in definitions and not suits_definitions(modes[key]):
            raise Error(
                f"`{indicator(key)}` has definitions, so its table takes one `min` or one `max`",
                mode.span,
                "Write its rules as Prolog clauses, with `:-`, to use other modes.",
            )
        if key in keyed and mode.column in keyed[key].key_columns:
            field = keyed[key].fields[mode.column]
            raise Error(f"`{field}` is in the key of `{key[0]}`, so it can have no mode", mode.span)
