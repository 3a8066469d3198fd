"""`format/1,2,3`, with its columns, and the messages that are printed through it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal

from thusly.core.arithmetic import number_term
from thusly.core.numerals import integer_text
from thusly.core.source import printable
from thusly.core.terms import NIL, Term, Var, deref, split_list
from thusly.core.thrown import PrologError, describe, domain_error, standard_error, type_error
from thusly.prolog.builtins.arguments import (
    any_character,
    bound,
    count_of,
    is_compound,
    joined,
    require_room,
    spelt_text,
    text_of,
    value_of,
)
from thusly.prolog.builtins.streams import Output, column_after
from thusly.prolog.builtins.writing import (
    canonical_text,
    fill_sink,
    is_sink,
    plain_text,
    quoted_text,
    repeated,
    text_with_options,
)
from thusly.prolog.protocol import Context, Registry

table = Registry()

_PIECE = re.compile(r"([^~]+)|~(\d{1,18}|\*|`.)?:?(.?)", re.DOTALL)
_WRITEF_PIECE = re.compile(
    r"%[wdptsnrf]|%(?P<width>[0-9]{1,18})(?P<side>[lrcLRC])|\\(?P<escape>[nlrt%\\]|[0-9]{1,3})"
)
_WRITEF_ESCAPES = {"n": "\n", "l": "\n", "r": "\r", "t": "\t", "%": "%", "\\": "\\"}
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_TERM_STYLES = {"w": plain_text, "q": quoted_text, "p": quoted_text, "k": canonical_text}


def _mistake(reason: str) -> PrologError:
    return standard_error(("format", reason))


class _ColumnLayout:
    """Text being laid out. `cell` holds what follows the last column stop."""

    def __init__(self, column: int) -> None:
        self.done: list[str] = []
        self.cell: list[str] = []
        self.fills: list[tuple[int, str]] = []
        self.column = column
        self.last_stop = column

    def add(self, text: str) -> None:
        self.cell.append(text)
        self.column = column_after(self.column, text)
        if "\n" in text:
            self._close_cell(0)

    def stop_at(self, column: int) -> None:
        gap = max(0, column - self.column)
        fills = self.fills or [(len(self.cell), " ")]
        share, spare = divmod(gap, len(fills))
        for at, (place, char) in reversed(list(enumerate(fills))):
            # What does not share out evenly goes to the fills from the middle on.
            gets_spare = (at - len(fills) // 2) % len(fills) < spare
            self.cell.insert(place, repeated(char, share + gets_spare))
        self.column += gap
        self._close_cell(self.column)

    def _close_cell(self, stop: int) -> None:
        self.done += self.cell
        self.cell, self.fills, self.last_stop = [], [], stop

    def text(self) -> str:
        return joined(self.done + self.cell)


def _lay_out(m: Context, columns: _ColumnLayout, template: Term, arguments: Term) -> None:
    items, tail = split_list(arguments)
    supply = iter(items if tail == NIL else [arguments])
    for literal, setting, letter in _PIECE.findall(text_of(m, template)):
        if literal:
            columns.add(literal)
            continue
        if setting == "*":
            number: int | None = count_of(_take(supply))
        else:
            number = None if not setting else ord(setting[1]) if setting[0] == "`" else int(setting)
        if letter == "t":
            columns.fills.append((len(columns.cell), any_character(number or ord(" "))))
        elif letter == "|":
            columns.stop_at(columns.column if number is None else number)
        elif letter == "+":
            columns.stop_at(columns.last_stop + (8 if number is None else number))
        elif letter == "N":
            columns.add("\n" if columns.column else "")
        else:
            columns.add(_directive(m, letter, number, supply))
    if next(supply, None) is not None:
        raise _mistake("too many arguments")


def _take(supply: Iterator[Term]) -> Term:
    if (argument := next(supply, None)) is None:
        raise _mistake("not enough arguments")
    return deref(argument)


def _directive(m: Context, letter: str, number: int | None, supply: Iterator[Term]) -> str:
    times = 1 if number is None else number
    match letter:
        case "w" | "q" | "p" | "k":
            return _TERM_STYLES[letter](m, _take(supply))
        case "n":
            return repeated("\n", times)
        case "~":
            return "~"
        case "a":
            atom = bound(_take(supply))
            return atom if type(atom) is str else text_of(m, atom)
        case "s":
            return spelt_text(m, _take(supply))
        case "c":
            return repeated(any_character(_take(supply)), times)
        case "d" | "D":
            return _fixed_point(_whole(m, supply), number or 0, "," if letter == "D" else "")
        case "I":
            return _fixed_point(_whole(m, supply), 0, "_")
        case "f" | "e" | "g":
            return _fractional(value_of(m, _take(supply)), 6 if number is None else number, letter)
        case "r" | "R":
            digits = _in_radix(m, _whole(m, supply), 8 if number is None else number)
            return digits.upper() if letter == "R" else digits
        case "W":
            return text_with_options(m, _take(supply), _take(supply))
        case "i":
            _take(supply)
            return ""
        case "@":
            return _output_of(m, _take(supply))
    raise _mistake(f"~{letter} is not a directive" if letter else "the text ends in ~")


def _whole(m: Context, supply: Iterator[Term]) -> int:
    value = value_of(m, argument := _take(supply))
    if type(value) is not int:
        raise type_error("integer", argument, "~d takes an integer; use ~0f or ~w for any number.")
    return value


def _fixed_point(value: int, places: int, separator: str) -> str:
    require_room(places, 8)
    digits = integer_text(abs(value)).rjust(places + 1, "0")
    whole, fraction = digits[: len(digits) - places], digits[len(digits) - places :]
    groups = [whole[max(0, end - 3) : end] for end in range(len(whole), 0, -3)]
    return "-" * (value < 0) + separator.join(groups[::-1]) + ("." + fraction if places else "")


def _fractional(value: float | Decimal, places: int, letter: str) -> str:
    require_room(places, 8)
    if not isinstance(value, int | float | Decimal):
        raise type_error("number", number_term(value))
    if type(value) is int and letter == "f":
        return integer_text(value) + ("." + "0" * places if places else "")
    if type(value) is int and value.bit_length() > 1000:
        value = Decimal(integer_text(value))
    return f"{value:.{places}{letter}}"


def _in_radix(m: Context, value: int, radix: int) -> str:
    if not 2 <= radix <= len(_DIGITS):
        raise domain_error("radix", radix)
    digits, rest = [], abs(value)
    while rest:
        rest, digit = divmod(rest, radix)
        digits.append(_DIGITS[digit])
        m.budget.spend(0)
    return "-" * (value < 0) + ("".join(reversed(digits)) or "0")


def _output_of(m: Context, goal: Term) -> str:
    text = Var()
    for _ in m.solve(("with_output_to", ("atom", text), ("ignore", goal)), m.budget):
        return str(deref(text))
    return ""


def _format_on(m: Context, stream: Output, template: Term, arguments: Term) -> bool:
    columns = _ColumnLayout(stream.column)
    try:
        _lay_out(m, columns, template, arguments)
    finally:
        stream.write(columns.text())
    return True


def _formatted(m: Context, template: Term, arguments: Term) -> str:
    _lay_out(m, columns := _ColumnLayout(0), template, arguments)
    return columns.text()


@table.deterministic("format", arities=(1, 2))
def format_text(m: Context, template: Term, arguments: Term = NIL) -> bool:
    return _format_on(m, m.streams.output, template, arguments)


@table.deterministic("format")
def format_to(m: Context, target: Term, template: Term, arguments: Term) -> bool:
    if is_sink(target):
        return fill_sink(m, target, _formatted(m, template, arguments))
    return _format_on(m, m.streams.writer(target), template, arguments)


@table.deterministic("ansi_format")
def ansi_format(m: Context, style: Term, template: Term, arguments: Term) -> bool:
    return format_text(m, template, arguments)


@table.deterministic("writef", arities=(1, 2))
def writef(m: Context, template: Term, arguments: Term = NIL) -> bool:
    supply = iter(split_list(arguments)[0])

    def fill(found: re.Match[str]) -> str:
        if escape := found["escape"]:
            return _WRITEF_ESCAPES.get(escape) or chr(int(escape))
        if found[0] == "%f":
            return ""
        if (argument := next(supply, None)) is None:
            return found[0]
        if found["width"]:
            text = plain_text(m, argument)
            # Text that fills its column still gets a space on each padded side.
            gap = max(int(found["width"]) - len(text), 2 if found["side"] in "cC" else 1)
            before = {"l": 0, "c": (gap + 1) // 2, "r": gap}[found["side"].lower()]
            return repeated(" ", before) + text + repeated(" ", gap - before)
        if found[0] == "%n":
            return any_character(deref(argument))
        if found[0] == "%r":
            return repeated(plain_text(m, argument), count_of(deref(next(supply, 1))))
        return {"%s": spelt_text, "%w": plain_text}.get(found[0], quoted_text)(m, argument)

    m.streams.output.write(_WRITEF_PIECE.sub(fill, text_of(m, template)))
    return True


@table.deterministic("print_message")
def print_message(m: Context, kind: Term, message: Term) -> bool:
    if kind in ("error", "warning", "informational", "help"):
        if is_compound(message, "format", 2):
            text = _formatted(m, message[1], message[2])
        else:
            text = (
                describe(message) if is_compound(message, "error", 2) else quoted_text(m, message)
            )
        label = f"{kind}:" if kind in ("error", "warning") else "%"
        m.streams.user_error.write(printable(f"{label} {text}\n"))
    return True
