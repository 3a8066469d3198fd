"""Positions in input streams: asking for one, and going back or forth to it."""

from __future__ import annotations

from thusly.core.terms import Compound, Term
from thusly.core.thrown import domain_error, permission_error
from thusly.prolog.builtins.arguments import (
    Solutions,
    atom_of,
    bound,
    count_of,
    integer_of,
    is_compound,
)
from thusly.prolog.builtins.streams import Input, Stream, column_after
from thusly.prolog.protocol import Context, Registry

table = Registry()

_FIELDS = ("char_count", "line_count", "line_position", "byte_count")


def can_reposition(m: Context, stream: Stream) -> bool:
    """A file or a string that is being read is held whole."""
    return isinstance(stream, Input) and stream is not m.streams.user_input


def position_of(stream: Input) -> Compound:
    line, column = stream.source.position(stream.offset)
    before = stream.source.text[stream.offset - column + 1 : stream.offset]
    return ("$stream_position", stream.offset, line, column_after(0, before), _bytes_read(stream))


def _bytes_read(stream: Input) -> int:
    text = stream.source.text
    if stream.binary or text.isascii():
        return stream.offset
    return len(text[: stream.offset].encode(errors="replace"))


def _movable(m: Context, term: Term) -> Input:
    stream = m.streams.find(term)
    if not isinstance(stream, Input) or not can_reposition(m, stream):
        hint = "Only a file or a string that is open for reading has positions."
        raise permission_error("reposition", "stream", term, hint)
    return stream


def _move(stream: Input, offset: int) -> bool:
    stream.offset, stream.is_past_end = min(offset, len(stream.source.text)), False
    return True


def _position(term: Term) -> Compound:
    if not is_compound(term := bound(term), "$stream_position", 4):
        raise domain_error("stream_position", term)
    return term


@table.deterministic("set_stream_position")
def set_stream_position(m: Context, stream: Term, position: Term) -> bool:
    return _move(_movable(m, stream), count_of(_position(position)[1]))


@table.nondeterministic("stream_position_data")
def stream_position_data(m: Context, field: Term, position: Term, value: Term) -> Solutions:
    for name, each in zip(_FIELDS, _position(position)[1:], strict=True):
        if type(field) is not str or field == name:
            yield name, None, each


@table.deterministic("$stream_position")
def stream_position(m: Context, stream: Term, position: Term) -> bool:
    return m.unify(position, position_of(_movable(m, stream)))


@table.deterministic("$seek")
def seek(m: Context, term: Term, offset: Term, method: Term, reached: Term) -> bool:
    stream = _movable(m, term)
    text = stream.source.text
    is_plain = stream.binary or text.isascii()
    data = text if is_plain else text.encode(errors="replace")
    origins = {"bof": 0, "current": _bytes_read(stream), "eof": len(data)}
    if (method := atom_of(method)) not in origins:
        raise domain_error("seek_method", method)
    if (place := origins[method] + integer_of(offset)) < 0:
        raise domain_error("position", offset)
    _move(stream, len(data[:place].decode(errors="ignore")) if type(data) is bytes else place)
    return m.unify(reached, place)
