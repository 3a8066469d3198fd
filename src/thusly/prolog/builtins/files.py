"""Opening, choosing and closing streams. Each path passes `_path`, which needs permission."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from thusly.core import limits
from thusly.core.decoding import decode, stated_encoding
from thusly.core.errors import Error
from thusly.core.terms import Term, Var
from thusly.core.thrown import (
    PrologError,
    domain_error,
    existence_error,
    permission_error,
    standard_error,
    uninstantiation_error,
)
from thusly.prolog.builtins.arguments import (
    Solutions,
    atom_of,
    bound,
    is_compound,
    options_of,
    text_of,
)
from thusly.prolog.builtins.positions import can_reposition, position_of
from thusly.prolog.builtins.streams import Input, Output, Stream
from thusly.prolog.protocol import Context, Registry

table = Registry()

_WRITING_MODES = {"write": "w", "append": "a"}


def _path(m: Context, name: Term, action: str = "open") -> str:
    if type(name := bound(name)) is not str or "\0" in name:
        raise domain_error("source_sink", name)
    if not m.allow_files:
        hint = "To let rules use files, load them with `allow_files=True`."
        raise permission_error(action, "source_sink", name, hint)
    return os.path.expanduser(str(name))


@contextmanager
def _as_prolog_errors(action: str, name: Term) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise existence_error("source_sink", name) from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise permission_error(action, "source_sink", name, f"{reason}.") from None


def _open_input(path: str, binary: bool) -> Input:
    most = limits.FILE_SIZE.value << 20
    with open(path, "rb") as file:
        data = file.read(most + 1) if os.fstat(file.fileno()).st_size <= most else None
    if data is None or len(data) > most:
        raise limits.FILE_SIZE.refusal(path)
    try:
        text = data.decode("latin-1") if binary else decode(data, path)
    except Error as error:
        message = f"`{path}` is not a text file"
        hint = f"Line {error.line}: {error.message}. Open it with the option type(binary)."
        raise standard_error(("domain_error", "text_file", path), message, hint) from None
    return Input(text, file_name=path, binary=binary)


def _open_output(path: str, mode: str, binary: bool) -> Output:
    encoding, newline = ("latin-1", "") if binary else ("utf-8", None)
    file = open(path, _WRITING_MODES[mode], encoding=encoding, newline=newline)  # noqa: SIM115
    stream = Output(lambda: file, mode, path, binary)  # type: ignore[arg-type, return-value]
    # What a program writes to a file that it never closes is still saved.
    weakref.finalize(stream, file.close)
    return stream


def _open(m: Context, name: Term, mode: str, options: dict[str, Term]) -> Stream:
    if mode != "read" and mode not in _WRITING_MODES:
        raise domain_error("io_mode", mode)
    path = _path(m, name)
    alias = atom_of(options["alias"]) if "alias" in options else None
    if alias in m.streams.aliases:
        raise permission_error("open", "source_sink", ("alias", alias))
    binary = options.get("type") == "binary"
    stated = "latin-1" if options.get("encoding") == "iso_latin_1" else None
    with _as_prolog_errors("open", name), stated_encoding(stated):
        stream = _open_input(path, binary) if mode == "read" else _open_output(path, mode, binary)
    if isinstance(stream, Input):
        stream.eof_action = "error" if options.get("eof_action") == "error" else "eof_code"
    m.streams.add(stream, alias)
    return stream


@table.deterministic("open", arities=(3, 4))
def open_file(m: Context, name: Term, mode: Term, stream: Term, options: Term = "[]") -> bool:
    settings = options_of(options, "stream_option")
    if type(stream) is str:
        settings["alias"] = stream
    elif type(stream) is not Var:
        raise uninstantiation_error(stream)
    opened = _open(m, name, atom_of(mode), settings)
    return type(stream) is str or m.unify(stream, opened.term)


@table.deterministic("open_string")
def open_string(m: Context, text: Term, stream: Term) -> bool:
    m.streams.add(opened := Input(text_of(m, text)))
    return m.unify(stream, opened.term)


@table.deterministic("close", arities=(1, 2))
def close(m: Context, stream: Term, options: Term | None = None) -> bool:
    m.streams.close(m.streams.find(stream))
    return True


@table.deterministic("current_input", "seeing")
def current_input(m: Context, stream: Term) -> bool:
    return _is_stream(m, stream, m.streams.input)


@table.deterministic("current_output", "telling")
def current_output(m: Context, stream: Term) -> bool:
    return _is_stream(m, stream, m.streams.output)


def _is_stream(m: Context, term: Term, stream: Stream) -> bool:
    if type(term) is Var:
        return m.unify(term, stream.term)
    if term == "user":
        return stream in (m.streams.user_input, m.streams.user_output)
    return m.streams.find(term) is stream


@table.deterministic("set_input")
def set_input(m: Context, stream: Term) -> bool:
    m.streams.input = m.streams.reader(stream)
    return True


@table.deterministic("set_output")
def set_output(m: Context, stream: Term) -> bool:
    m.streams.output = m.streams.writer(stream)
    return True


def _stream_for(m: Context, name: Term, mode: str) -> Term:
    """What `see` and `tell` switch to: a stream, a file that is open already, or a new one."""
    if type(name) is not str or name == "user" or name in m.streams.aliases:
        return name
    for stream in m.streams.open.values():
        if stream.file_name == name and (stream.mode == "read") == (mode == "read"):
            return stream.term
    return _open(m, name, mode, {}).term


table.deterministic("see")(lambda m, name: set_input(m, _stream_for(m, name, "read")))
table.deterministic("tell")(lambda m, name: set_output(m, _stream_for(m, name, "write")))
table.deterministic("append")(lambda m, name: set_output(m, _stream_for(m, name, "append")))
table.deterministic("seen")(lambda m: close(m, m.streams.input.term))
table.deterministic("told")(lambda m: close(m, m.streams.output.term))


@table.nondeterministic("stream_property")
def stream_property(m: Context, term: Term, wanted: Term) -> Solutions:
    is_open = type(term) is Var
    for stream in list(m.streams.open.values()) if is_open else [m.streams.find(term)]:
        for each in _properties(m, stream):
            yield stream.term if is_open else None, each


def _properties(m: Context, stream: Stream) -> list[Term]:
    found: list[Term] = [("mode", stream.mode), "input" if stream.mode == "read" else "output"]
    found += [("alias", alias) for alias, each in m.streams.aliases.items() if each is stream]
    found += [("type", "binary" if stream.binary else "text")]
    found.append(("reposition", "true" if can_reposition(m, stream) else "false"))
    if isinstance(stream, Input) and can_reposition(m, stream):
        found.append(("position", position_of(stream)))
    if isinstance(stream, Output) and stream.file().isatty():
        found.append(("tty", "true"))
    if stream.file_name is not None:
        found.append(("file_name", stream.file_name))
    if isinstance(stream, Input):
        is_at_end = stream is not m.streams.user_input and not stream.peek()
        place = "past" if stream.is_past_end else "at" if is_at_end else "not"
        found += [("eof_action", stream.eof_action), ("end_of_stream", place)]
    return found


@table.deterministic("is_stream")
def is_stream(m: Context, term: Term) -> bool:
    try:
        m.streams.find(bound(term))
    except PrologError:
        return False
    return True


@table.deterministic("set_stream")
def set_stream(m: Context, term: Term, setting: Term) -> bool:
    """Text is always Unicode here and is flushed before a read, so two settings do nothing."""
    stream = m.streams.find(term)
    if is_compound(setting := bound(setting), "alias", 1):
        m.streams.aliases[atom_of(setting[1])] = stream
    elif not (is_compound(setting, "encoding", 1) or is_compound(setting, "buffer", 1)):
        raise domain_error("stream_property", setting)
    return True


@table.deterministic("exists_file")
def exists_file(m: Context, name: Term) -> bool:
    return os.path.isfile(_path(m, name, "access"))


@table.deterministic("exists_directory")
def exists_directory(m: Context, name: Term) -> bool:
    return os.path.isdir(_path(m, name, "access"))


@table.deterministic("delete_file")
def delete_file(m: Context, name: Term) -> bool:
    with _as_prolog_errors("delete", name):
        os.remove(_path(m, name, "delete"))
    return True
