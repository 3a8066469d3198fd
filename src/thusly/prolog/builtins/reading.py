"""Reading terms, characters and lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

from thusly.core.errors import Error
from thusly.core.terms import NIL, Term, Var, Variable, instantiate, make_list
from thusly.core.thrown import PrologError, permission_error, syntax_error
from thusly.core.writer import write_term
from thusly.prolog.builtins.arguments import (
    any_character,
    atomic_text,
    codes_term,
    count_of,
    options_of,
    text_of,
)
from thusly.prolog.builtins.streams import Input
from thusly.prolog.protocol import Context, Registry
from thusly.syntax.nodes import Node
from thusly.syntax.parser import Parser
from thusly.syntax.tokens import END, read_tokens

table = Registry()

_FULL_STOP = re.compile(r"\.(?:\s|%|/\*|\Z)")
_END_OF_FILE = "end_of_file"


def has_statement(stream: Input) -> bool:
    """Whether the text at hand reaches a full stop."""
    tokens = read_tokens(stream.source, stream.offset)[0]
    return bool(tokens) and tokens[-1].kind == END and bool(tokens[-1].value)


def await_statement(stream: Input) -> None:
    """Take in lines up to the next full stop, or the end."""
    may_end = stream.file_name is None
    while not (may_end and has_statement(stream)):
        known = len(stream.source.text) - stream.offset
        if not stream.refill():
            return
        may_end = _FULL_STOP.search(stream.source.text, known) is not None


def _thrown(error: Error) -> PrologError:
    thrown = syntax_error(error.message)
    thrown.problems = error.problems
    return thrown


def _next_node(m: Context, stream: Input) -> Node | None:
    await_statement(stream)
    parser = Parser(stream.source, m.operators, m.flags, offset=stream.offset)
    try:
        node = parser.read()
    except Error as error:
        raise _thrown(error) from None
    finally:
        stream.offset = parser.offset
    if node is None:
        stream.pass_end()
    return node


def _node_in(m: Context, text: str) -> Node | None:
    parser = Parser(Input(text).source, m.operators, m.flags)
    try:
        tokens = parser.statement(needs_stop=False)
        return parser.term(tokens) if tokens else None
    except Error as error:
        raise syntax_error(error.message, error.hint) from None


def _deliver(m: Context, node: Node | None, term: Term, options: Term) -> bool:
    bindings: dict[Variable, Term] = {}
    read = _END_OF_FILE if node is None else instantiate(node.term, bindings)
    for name, wanted in options_of(options, "read_option").items():
        named = [each for each in bindings if not each.anonymous]
        if name == "singletons" and node is not None:
            counts = _occurrences(node)
            named = [each for each in named if counts[each] == 1]
        if name == "variables":
            found = list(bindings.values())
        elif name in ("variable_names", "singletons"):
            found = [("=", each.name, bindings[each]) for each in named]
        else:
            continue
        if not m.unify(wanted, make_list(found)):
            return False
    return m.unify(term, read)


def _occurrences(root: Node) -> Counter[Variable]:
    nodes = [root]
    for node in nodes:
        nodes += node.args
    return Counter(node.term for node in nodes if type(node.term) is Variable)


@table.deterministic("read_term")
def read_term_from(m: Context, stream: Term | None, term: Term, options: Term) -> bool:
    options_of(options, "read_option")
    return _deliver(m, _next_node(m, m.streams.reader(stream)), term, options)


table.deterministic("read_term")(lambda m, term, options: read_term_from(m, None, term, options))
table.deterministic("read")(lambda m, term: read_term_from(m, None, term, NIL))
table.deterministic("read")(lambda m, stream, term: read_term_from(m, stream, term, NIL))


@table.deterministic("read_term_from_atom")
def read_term_from_atom(m: Context, text: Term, term: Term, options: Term) -> bool:
    return _deliver(m, _node_in(m, text_of(m, text)), term, options)


@table.deterministic("atom_to_term")
def atom_to_term(m: Context, text: Term, term: Term, names: Term) -> bool:
    return read_term_from_atom(m, text, term, make_list([("variable_names", names)]))


@table.deterministic("term_to_atom", "term_string")
def term_to_atom(m: Context, term: Term, text: Term) -> bool:
    if type(text) is not Var:
        return read_term_from_atom(m, text, term, NIL)
    return m.unify(text, write_term(term, quoted=True, operators=m.operators))


def _register(name: str, fetch: Callable[[Input], Term]) -> None:
    """Define `name/1` on the current input, and `name/2` on a given stream."""
    table.deterministic(name)(lambda m, found: m.unify(found, fetch(m.streams.reader())))
    table.deterministic(name)(
        lambda m, stream, found: m.unify(found, fetch(m.streams.reader(stream)))
    )


def _code(char: str) -> int:
    return ord(char) if char else -1


def _of_bytes(stream: Input) -> Input:
    if not stream.binary:
        raise permission_error("input", "text_stream", stream.term)
    return stream


def _next_visible(stream: Input) -> int:
    while (char := stream.take()).isspace():
        pass
    return _code(char)


_register("get_char", lambda stream: stream.take() or _END_OF_FILE)
_register("peek_char", lambda stream: stream.peek() or _END_OF_FILE)
_register("get_code", lambda stream: _code(stream.take()))
_register("get0", lambda stream: _code(stream.take()))
_register("get", _next_visible)
_register("peek_code", lambda stream: _code(stream.peek()))
_register("get_byte", lambda stream: _code(_of_bytes(stream).take()))
_register("peek_byte", lambda stream: _code(_of_bytes(stream).peek()))


@table.deterministic("get_single_char")
def get_single_char(m: Context, code: Term) -> bool:
    """The first character of the next line, since input arrives a line at a time."""
    line = m.streams.user_input.take_line()
    return m.unify(code, _code((line.strip() or line)[:1]))


@table.deterministic("skip", arities=(1, 2))
def skip(m: Context, *args: Term) -> bool:
    stream, last = m.streams.reader(*args[:-1]), any_character(args[-1])
    while stream.take() not in (last, ""):
        pass
    return True


@table.deterministic("at_end_of_stream", arities=(0, 1))
def at_end_of_stream(m: Context, stream: Term | None = None) -> bool:
    return not m.streams.reader(stream).peek()


@table.deterministic("read_line_to_string")
def read_line_to_string(m: Context, stream: Term, text: Term) -> bool:
    line = m.streams.reader(stream).take_line()
    return m.unify(text, line.removesuffix("\n") if line else _END_OF_FILE)


@table.deterministic("read_line_to_codes")
def read_line_to_codes(m: Context, stream: Term, codes: Term) -> bool:
    line = m.streams.reader(stream).take_line()
    return m.unify(codes, codes_term(line.removesuffix("\n")) if line else _END_OF_FILE)


@table.deterministic("read_string")
def read_string(m: Context, stream: Term, length: Term, text: Term) -> bool:
    source = m.streams.reader(stream)
    if type(length) is Var:
        whole = "".join(iter(source.take_line, ""))
        return m.unify(length, len(whole)) and m.unify(text, whole)
    chars: list[str] = []
    while len(chars) < count_of(length) and source.peek():
        chars.append(source.take())
    return m.unify(text, "".join(chars))


@table.deterministic("read_string")
def read_field(m: Context, stream: Term, ends: Term, padding: Term, end: Term, text: Term) -> bool:
    source, marks, chars = m.streams.reader(stream), text_of(m, ends), []
    while (char := source.take()) and char not in marks:
        chars.append(char)
    return m.unify(end, _code(char)) and m.unify(text, "".join(chars).strip(text_of(m, padding)))


@table.deterministic("prompt")
def prompt(m: Context, old: Term, new: Term) -> bool:
    if not m.unify(old, m.streams.prompt):
        return False
    m.streams.prompt = atomic_text(new)
    return True
