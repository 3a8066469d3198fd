"""Bytes as text, through charset-normalizer, and the user's say in it."""

from __future__ import annotations

import codecs
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf

from thusly.core.errors import Error, Problem, RuleWarning
from thusly.core.source import Source, Span

# UTF-16 and UTF-32 under these names need a byte order mark.
_MARKED = ["utf_16", "utf_32"]
# Nearly any bytes are valid in these, so they are offered only for a file with zero bytes.
_UNMARKED = ["utf_16_le", "utf_16_be"]
_MEND = "save it as UTF-8, or name its encoding, as in --encoding cp1251 (`encoding=`)."

_stated: ContextVar[str | None] = ContextVar("encoding", default=None)
_doubts: ContextVar[list[Problem] | None] = ContextVar("encoding_doubts", default=None)


@contextmanager
def stated_encoding(encoding: str | None) -> Iterator[None]:
    """A context in which any file that is not Unicode has this encoding. None changes nothing."""
    if encoding is not None:
        try:
            "a".encode(encoding)
        except (LookupError, TypeError, ValueError):
            hint = "Python's names serve, such as utf-8, cp1252, cp1251, latin-2 or shift-jis."
            raise Error(f"there is no encoding `{encoding!s:.40}`", hint=hint) from None
    token = _stated.set(encoding or _stated.get())
    try:
        yield
    finally:
        _stated.reset(token)


@contextmanager
def collected_doubts() -> Iterator[list[Problem]]:
    """A context that lists the warnings about encodings, in place of issuing them."""
    doubts: list[Problem] = []
    token = _doubts.set(doubts)
    try:
        yield doubts
    finally:
        _doubts.reset(token)


def decode(data: bytes, name: str) -> str:
    """The text of the file `name`: Unicode, the stated encoding, or Windows-1252 and a warning."""
    stated = _stated.get()
    encoding = _encoding_of(data, stated)
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise _undecodable(data, name, stated) from None
    if "\0" in text or (encoding == "cp1252" and data.startswith(codecs.BOM_UTF8)):
        raise _undecodable(data, name, stated)
    if encoding == "cp1252" and stated is None:
        _warn_of_guess(data, Source(name, text))
    # Old Windows tools close a file with Ctrl-Z. Some systems save `ë` as two characters, which
    # would not match the `ë` that others type.
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff").removesuffix("\x1a"))


def _encoding_of(data: bytes, stated: str | None) -> str:
    from charset_normalizer import from_bytes

    unicode = ["utf_8", *_MARKED]
    if b"\0" in data:
        unicode = _MARKED if stated else unicode + _UNMARKED
    # Rules are not prose, so no reading is ruled out for its looks.
    best = from_bytes(data, cp_isolation=unicode, threshold=inf, preemptive_behaviour=False).best()
    return best.encoding if best else stated or "cp1252"


def _warn_of_guess(data: bytes, source: Source) -> None:
    offset = _first_misfit(data, "utf-8")
    at = len(Source("", data[:offset].decode("cp1252")).text)
    message = "this file is not Unicode, so it was read as Windows-1252"
    problem = Problem.at(Span(source, at, at + 1), message, f"To be sure, {_MEND}", "warning")
    if (doubts := _doubts.get()) is None:
        warnings.warn(str(problem), RuleWarning, stacklevel=2)
    else:
        doubts.append(problem)


def _undecodable(data: bytes, name: str, stated: str | None) -> Error:
    """The error at the byte where the encoding that gets furthest fails."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        tried = ["UTF-32" if data.startswith(codecs.BOM_UTF32_LE) else "UTF-16"]
    elif data.startswith(codecs.BOM_UTF8):
        tried = ["UTF-8"]
    else:
        tried = [stated] if stated else ["UTF-8", "Windows-1252"]
    offset, encoding = max((_first_misfit(data, each), each) for each in tried)
    before, zero, _ = data[:offset].decode(encoding, "replace").partition("\0")
    source = Source(name, before)
    if zero or offset >= len(data):
        message = "this is not a text file: it has a zero byte here"
    else:
        message = f"the byte 0x{data[offset]:02X} here is no character in {' or '.join(tried)}"
    hint = f"If it is text, {_MEND}"
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        hint = "If it is a workbook, end its name with .xlsx, .xls or .ods, and read it as facts."
    return Error.of([Problem(message, name, *source.position(len(source.text)), hint)])


def _first_misfit(data: bytes, encoding: str) -> int:
    try:
        data.decode(encoding)
    except UnicodeError as error:
        return getattr(error, "start", 0)
    return len(data)
