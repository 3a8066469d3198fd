"""The types of a record's fields, and the fitting of Python values to them.

A list is held as a list term, and a record inside another as the compound of its fields, such as
`line(sku, price)`. So nested data needs nothing new of the store or of the engines.
"""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from types import BuiltinMethodType, MethodType, NoneType
from typing import Any, Literal, TypeAlias

from thusly.core import limits
from thusly.core.cells import Cell, Struct, thaw
from thusly.core.durations import parse_duration
from thusly.core.errors import Error, did_you_mean
from thusly.core.instants import iso_datetime
from thusly.core.numerals import decimal_of, decimal_of_narrow
from thusly.core.ordering import sort_key
from thusly.core.terms import CONS, NIL, Boxed, type_of, variables
from thusly.core.values import NestedRow, Term, from_cell, to_cell
from thusly.core.writer import write_term

TYPES: dict[str, tuple[type, ...]] = {
    "int": (int,),
    "float": (float,),
    "decimal": (Decimal,),
    "number": (int, float, Decimal),
    "text": (str,),
    "bool": (bool,),
    "date": (date,),
    "datetime": (datetime,),
    "duration": (timedelta,),
}
"""Each simple type's name, and the Python types that it keeps as they are."""

_DECIMAL_TEXT = re.compile(
    r"-?(?:[0-9]{1,1000}(?:\.[0-9]{1,1000})?(?:[eE][-+]?[0-9]{1,4})?|Infinity)|NaN"
)

NONE = Boxed((NoneType, None))
Path: TypeAlias = tuple[str | int, ...]
"""The fields and indexes that lead to a value inside a row."""
LeafReader: TypeAlias = Callable[[str | None, Any], Any]
"""Given a simple type's name and a value as a file has it, gives the Python value."""


@dataclass(eq=False, slots=True)
class FieldType:
    """A field's or an element's type. A record's `fields` are filled in once all are declared."""

    form: Literal["simple", "one_of", "list", "record"]
    simple: str | None = None
    """One of TYPES, or None for any value. For `one_of`, the type that its choices share."""
    optional: bool = False
    default: Cell | None = None
    choices: tuple[Cell, ...] = ()
    item: FieldType | None = None
    record: str = ""
    fields: Mapping[str, FieldType] = dataclasses.field(default_factory=dict)

    @property
    def name(self) -> str | None:
        """As a declaration spells it, without `optional`; None for any value."""
        if self.form == "one_of":
            choices = ", ".join(write_term(each, quoted=True) for each in self.choices)
            return f"one_of([{choices}])"
        if self.item is not None:
            item = self.item.name or "any"
            return f"list(optional({item}))" if self.item.optional else f"list({item})"
        return self.record or self.simple

    @property
    def plain_types(self) -> tuple[type, ...]:
        """The Python types of which any value fits as it is."""
        return TYPES[self.simple] if self.form == "simple" and self.simple else ()

    @property
    def when_missing(self) -> Cell | None:
        """What the field holds if it is left out, or None if it must be given."""
        return NONE if self.default is None and self.optional else self.default

    def fits(self, cell: Cell, depth: int = 0) -> bool:
        """Whether the cell is of this type as it is."""
        if self.optional and cell == NONE:
            return True
        if self.form == "one_of":
            return cell in self.choices
        if self.form == "simple":
            return self.simple is None or (type_of(cell) in TYPES[self.simple] and cell != NIL)
        if self.item is not None:
            while type(cell) is Struct and cell.functor == CONS and len(cell.args) == 2:
                element, cell = cell.args
                if not self.item.fits(element, depth + 1):
                    return False
            return cell == NIL
        return (
            type(cell) is Struct
            and (cell.functor, len(cell.args)) == (self.record, len(self.fields))
            and not _is_too_deep(depth)
            and all(
                kind.fits(arg, depth + 1)
                for kind, arg in zip(self.fields.values(), cell.args, strict=True)
            )
        )

    def cell_of(self, value: Any, path: Path, read: LeafReader | None = None) -> Cell:
        """The value as a cell of this type, or a Misfit."""
        if isinstance(value, Enum) and self.is_typed:
            value = value.value
        if read is not None and self.form in ("simple", "one_of"):
            try:
                value = read(self.simple, value)
            except Misfit as misfit:
                raise Misfit(path, misfit.complaint, misfit.hint) from None
        if self.is_typed and is_gap(value) and self.when_missing is not None:
            return NONE if self.optional else self.when_missing
        if self.optional and type(value) is str and value == "none" and not self.fits(value):
            return NONE
        if self.form == "record":
            return self._record_cell(value, path, read)
        if self.item is not None:
            return self._list_cell(self.item, value, path, read)
        with suppress(ValueError, ArithmeticError):
            cell = _leaf_cell(self.simple, value, path)
            if self.form == "simple" or cell in self.choices:
                return cell
        raise self.misfit(value, path)

    @property
    def is_typed(self) -> bool:
        return self.form != "simple" or self.simple is not None

    def misfit(self, value: Any, path: Path) -> Misfit:
        hint = None
        if is_gap(value):
            field = f"{path[-1]}: " if type(path[-1]) is str else ""
            hint = f"If the field may be empty, declare it as `{field}optional({self.name})`."
        elif self.choices and type(value) is str:
            hint = did_you_mean(value, [each for each in self.choices if type(each) is str])
        elif self.fields:
            hint = f"The fields of `{self.record}` are {', '.join(self.fields)}."
        return Misfit(path, f"must be {self.name}, not {value!r:.60}", hint)

    def _list_cell(self, item: FieldType, value: Any, path: Path, read: LeafReader | None) -> Cell:
        if getattr(value, "ndim", 0):
            value = list(value) if value.dtype.name == "float32" else value.tolist()
        if not isinstance(value, list | tuple | set | frozenset) or hasattr(value, "_fields"):
            raise self.misfit(value, path)
        cells = [item.cell_of(each, (*path, at), read) for at, each in enumerate(value)]
        if isinstance(value, set | frozenset):
            cells.sort(key=sort_key)
        listed: Cell = NIL
        for cell in reversed(cells):
            listed = Struct(CONS, (cell, listed))
        return listed

    def _record_cell(self, value: Any, path: Path, read: LeafReader | None) -> Cell:
        if _is_too_deep(len(path)):
            refusal = limits.DOCUMENT_NESTING.refusal("")
            raise Misfit(path[:3], refusal.message.strip(), refusal.hint)
        given = self._given_fields(value, path)
        cells = []
        for field, kind in self.fields.items():
            name = field if field in given else _other_spelling(field, given, self.fields, path)
            if name is not None:
                cells.append(kind.cell_of(given[name], (*path, field), read))
            elif kind.when_missing is not None:
                cells.append(kind.when_missing)
            else:
                raise Misfit((*path, field), "is missing")
        return Struct(self.record, tuple(cells))

    def _given_fields(self, value: Any, path: Path) -> Mapping[Any, Any]:
        """The fields of a dict, a term, a tuple, a dataclass, a model or any other object."""
        if isinstance(value, Mapping):
            return value
        names = () if isinstance(value, NestedRow) else getattr(value, "_fields", ())
        if names and not set(map(plain_name, self.fields)).isdisjoint(map(plain_name, names)):
            return dict(zip(names, value, strict=True))
        parts = value.args if type(value) is Term and value.functor == self.record else value
        if isinstance(parts, tuple | list):
            if len(parts) == len(self.fields):
                return dict(zip(self.fields, parts, strict=True))
        elif hasattr(value, "__dict__") or dataclasses.is_dataclass(value) or _has_slots(value):
            found = {field: getattr(value, field) for field in field_attributes(value, self.fields)}
            if found and type(value) is not Term:
                return found
        raise self.misfit(value, path)


class Misfit(Exception):
    """A value that is not of its type, for the record to report under its own name."""

    def __init__(self, path: Path, complaint: str, hint: str | None = None) -> None:
        self.path = path
        self.complaint = complaint
        self.hint = hint

    @property
    def place(self) -> str:
        """The path as a programmer writes it: `lines[2].price`."""
        steps = (f"[{step}]" if type(step) is int else f".{step}" for step in self.path)
        return "".join(steps)[1:]


def is_gap(value: Any) -> bool:
    """pandas marks a gap with NaN."""
    return value is None or (type(value) is float and math.isnan(value))


def plain_name(name: str) -> str:
    """A name without case, spaces or punctuation, so that `Order ID` is `order_id`."""
    return "".join(filter(str.isalnum, name.casefold()))


def converted(value: Any, kind: str) -> Any:
    """The value as `kind`, where that loses nothing. Rule text spells bools and dates as atoms."""
    given = type(value)
    if kind == "decimal" and (given is int or (given is float and math.isfinite(value))):
        return decimal_of(value)
    if kind == "float" and given is int:
        return float(value)
    if kind == "float" and given is Decimal and decimal_of(float(value)) == value:
        return float(value)
    # Past 2**53 a float may already have lost an integer's last digits.
    if kind == "int" and given in (float, Decimal) and abs(value) < 2**53 and value == int(value):
        return int(value)
    if kind in ("float", "decimal", "number") and given is str:
        return _number_in_json(value, kind)
    if kind == "bool" and (value in ("true", "false") or (given is int and value in (0, 1))):
        return value in ("true", 1)
    if kind == "date" and given is str:
        return date.fromisoformat(value)
    if kind == "datetime" and given is str:
        return iso_datetime(value)
    if kind == "duration" and given is str:
        return parse_duration(value)
    if kind == "text" and isinstance(value, str):
        return str.__str__(value)[:]
    if kind == "text" and any(
        each.__module__ == "uuid" and each.__name__ == "UUID" for each in given.__mro__
    ):
        return str(value)
    raise ValueError(kind)


def _number_in_json(text: str, kind: str) -> float | Decimal:
    """The numbers that JSON holds as text: decimals, and a float's infinities and NaN."""
    if kind != "decimal" and text in ("inf", "-inf", "nan"):
        return float(text)
    if kind != "float" and _DECIMAL_TEXT.fullmatch(text):
        return Decimal(text)
    raise ValueError(kind)


def field_attributes(value: Any, fields: Iterable[str]) -> list[str]:
    """Those of the fields that an object has as attributes. A method, such as `count`, is none."""
    return [
        field
        for field in fields
        if hasattr(value, field)
        and not isinstance(getattr(value, field), MethodType | BuiltinMethodType)
    ]


def _leaf_cell(kind: str | None, value: Any, path: Path) -> Cell:
    if kind == "decimal" and type(value).__name__ == "float32":
        value = decimal_of_narrow(float(value))
    try:
        cell = to_cell(value)
    except Error as error:
        if kind is not None:
            raise ValueError(kind) from None
        raise Misfit(path, f"is refused: {error.message}", error.hint) from None
    if kind is None:
        if variables(thaw(cell)):
            raise Misfit(path, "cannot hold a variable")
        return cell
    value = from_cell(cell)
    return cell if type(value) in TYPES[kind] else to_cell(converted(value, kind))


def _other_spelling(
    field: str, given: Iterable[Any], fields: Mapping[str, FieldType], path: Path
) -> str | None:
    """The name by which a field is given, such as `shipTo`. One that is misspelt is refused."""
    spare = [name for name in given if isinstance(name, str) and name not in fields]
    found = [name for name in spare if plain_name(name) == plain_name(field)]
    if len(found) > 1:
        raise Misfit((*path, field), f"is given twice, as `{found[0]}` and `{found[1]}`")
    if found:
        return found[0]
    taken = set(map(plain_name, fields))
    for name in spare:
        if plain_name(name) not in taken and did_you_mean(name, [field]):
            raise Misfit(
                (*path, field), "is missing", f"There is a `{name}`. Did you mean `{field}`?"
            )
    return None


def _has_slots(value: Any) -> bool:
    return bool(getattr(type(value), "__slots__", ()))


def _is_too_deep(depth: int) -> bool:
    return depth > 16 and depth > limits.DOCUMENT_NESTING.value
