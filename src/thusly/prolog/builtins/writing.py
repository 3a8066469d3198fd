"""Writing terms and characters, to a stream or into an atom."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import Any, TypeGuard

from thusly.core.arithmetic import number_term
from thusly.core.terms import Compound, Term, Var, deref
from thusly.core.thrown import domain_error, permission_error, type_error
from thusly.core.writer import write_term
from thusly.prolog.builtins.arguments import (
    BYTES_PER_CHARACTER,
    any_character,
    atom_of,
    bound,
    character_of,
    character_with_code,
    chars_term,
    codes_term,
    count_of,
    integer_of,
    is_compound,
    items_of,
    options_of,
    require_room,
    text_of,
    value_of,
)
from thusly.prolog.builtins.listing import letter_names
from thusly.prolog.builtins.positions import position_of
from thusly.prolog.builtins.streams import Input, Output
from thusly.prolog.protocol import Context, Registry, in_library

table = Registry()

_SINKS: dict[str, Callable[[str], Term]] = {
    "atom": str,
    "string": str,
    "codes": codes_term,
    "chars": chars_term,
}


def plain_text(m: Context, term: Term) -> str:
    if type(term) is str:
        return term
    return write_term(term, operators=m.operators)


def quoted_text(m: Context, term: Term) -> str:
    return write_term(term, operators=m.operators, quoted=True)


def canonical_text(m: Context, term: Term) -> str:
    names = letter_names(term)
    return write_term(term, quoted=True, ignore_ops=True, numbervars=False, names=names)


def text_with_options(m: Context, term: Term, options: Term) -> str:
    given = options_of(options, "write_option")
    settings: dict[str, Any] = {}
    for name in ("quoted", "ignore_ops", "numbervars"):
        if (setting := bound(given.get(name, "false"))) not in ("true", "false"):
            raise domain_error("write_option", (name, setting))
        settings[name] = setting == "true"
    names = {}
    for pair in reversed(items_of(given.get("variable_names", "[]"))):
        if not is_compound(pair := bound(pair), "=", 2):
            raise domain_error("write_option", ("variable_names", given["variable_names"]))
        if type(variable := deref(pair[2])) is Var:
            names[variable] = atom_of(pair[1])
    text = write_term(
        term,
        operators=m.operators,
        spacing=given.get("spacing") == "next_argument",
        priority=count_of(given.get("priority", 1200)),
        max_depth=count_of(given.get("max_depth", 0)),
        names=names,
        **settings,
    )
    ends_line = given.get("nl") == "true"
    if given.get("fullstop") == "true":
        text += "." if ends_line else ". "
    return text + "\n" * ends_line


def repeated(text: str, times: int) -> str:
    require_room(times, BYTES_PER_CHARACTER)
    return text * max(times, 0)


def _register(name: str, arity: int, spell: Callable[..., str]) -> None:
    """Define `name` on the current output, and with one more argument on a given stream."""

    @table.deterministic(name, arities=(arity,))
    def on_current(m: Context, *args: Term) -> bool:
        m.streams.output.write(spell(m, *args))
        return True

    @table.deterministic(name, arities=(arity + 1,))
    def on_stream(m: Context, stream: Term, *args: Term) -> bool:
        m.streams.writer(stream).write(spell(m, *args))
        return True


_register("nl", 0, lambda m: "\n")
_register("write", 1, plain_text)
_register("writeln", 1, lambda m, term: plain_text(m, term) + "\n")
_register("writeq", 1, quoted_text)
_register("print", 1, quoted_text)
_register("write_canonical", 1, canonical_text)
_register("display", 1, lambda m, term: write_term(term, quoted=True, ignore_ops=True))
_register("write_term", 2, text_with_options)
_register("put_char", 1, lambda m, char: character_of(char))
_register("put_code", 1, lambda m, code: character_with_code(code))
_register("put", 1, lambda m, char: any_character(char))
_register("tab", 1, lambda m, width: repeated(" ", integer_of(number_term(value_of(m, width)))))


@table.deterministic("put_byte", arities=(1, 2))
def put_byte(m: Context, *args: Term) -> bool:
    stream, byte = m.streams.writer(*args[:-1]), bound(args[-1])
    if type(byte) is not int or not 0 <= byte < 256:
        raise type_error("byte", byte)
    if not stream.binary:
        raise permission_error("output", "text_stream", stream.term)
    stream.write(chr(byte))
    return True


@table.deterministic("flush_output", arities=(0, 1))
def flush_output(m: Context, stream: Term | None = None) -> bool:
    m.streams.writer(stream).flush()
    return True


table.deterministic("ttyflush")(lambda m: flush_output(m, "user_output"))


@table.deterministic("line_position")
def line_position(m: Context, stream: Term, column: Term) -> bool:
    found = m.streams.user_output if stream == "user" else m.streams.find(stream)
    if isinstance(found, Input):
        return m.unify(column, position_of(found)[3])
    return m.unify(column, m.streams.writer(stream).column)


def is_sink(term: Term) -> TypeGuard[Compound]:
    """Whether a term says where text should go, as `atom(A)` and `codes(Cs)` do."""
    return type(term) is tuple and len(term) == 2 and term[0] in _SINKS


def fill_sink(m: Context, sink: Term, text: str) -> bool:
    if not is_sink(sink := bound(sink)):
        raise domain_error("output_sink", sink)
    return m.unify(sink[1], _SINKS[sink[0]](text))


@table.rewriting("with_output_to")
def with_output_to(m: Context, sink: Term, goal: Term) -> Term:
    if not is_sink(sink := bound(sink)):
        raise domain_error("output_sink", sink)
    buffer = io.StringIO()
    capture, before = Output(lambda: buffer), m.streams.output
    m.streams.add(capture)
    return in_library(
        (
            "setup_call_cleanup",
            ("set_output", capture.term),
            ("once", (",", (":", "user", goal), ("$captured", capture.term, sink))),
            (",", ("set_output", before.term), ("close", capture.term)),
        )
    )


@table.deterministic("$captured")
def captured(m: Context, stream: Term, sink: Term) -> bool:
    buffer = m.streams.writer(stream).file()
    return isinstance(buffer, io.StringIO) and fill_sink(m, sink, buffer.getvalue())


@table.deterministic("normalize_space")
def normalize_space(m: Context, target: Term, text: Term) -> bool:
    tidy = " ".join(text_of(m, text).split())
    if is_sink(target):
        return fill_sink(m, target, tidy)
    m.streams.writer(target).write(tidy)
    return True
