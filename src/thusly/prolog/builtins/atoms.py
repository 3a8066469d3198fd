"""Atoms, strings (which are atoms), and their conversion to and from numbers and lists."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from thusly.core.arithmetic import is_number
from thusly.core.terms import NIL, Term, Var, deref, make_list, split_list, variables
from thusly.core.thrown import domain_error, instantiation_error, syntax_error, type_error
from thusly.prolog.builtins.arguments import (
    Solutions,
    atomic_text,
    character_of,
    character_with_code,
    chars_term,
    codes_term,
    count_of,
    integer_of,
    is_iso,
    items_of,
    joined,
    name_of,
    optional_integer,
    spelt_text,
    text_of,
)
from thusly.prolog.protocol import Context, Registry
from thusly.syntax.parser import parse_number

table = Registry()

_MANY_DIGITS = 100


def _spelling(m: Context, spelt: Term, character: Callable[[Term], str]) -> str:
    return "".join(map(character, items_of(spelt))) if is_iso(m) else spelt_text(m, spelt)


def _number_in(text: str) -> Term:
    if text.isascii() and text.isdigit() and len(text) < _MANY_DIGITS:
        return int(text)
    if (number := parse_number(text)) is None:
        raise syntax_error("illegal_number")
    return number


def _register_spellings(
    suffix: str, spell: Callable[[str], Term], character: Callable[[Term], str]
) -> None:
    @table.deterministic(f"atom_{suffix}")
    def atom_spelling(m: Context, atom: Term, spelt: Term) -> bool:
        if type(atom) is Var:
            return m.unify(atom, _spelling(m, spelt, character))
        if type(spelt) is str and not is_iso(m):
            return name_of(m, atom) == spelt_text(m, spelt)
        return m.unify(spelt, spell(name_of(m, atom)))

    @table.deterministic(f"string_{suffix}")
    def string_spelling(m: Context, string: Term, spelt: Term) -> bool:
        if type(string) is Var:
            return m.unify(string, spelt_text(m, spelt))
        return m.unify(spelt, spell(text_of(m, string)))

    @table.deterministic(f"number_{suffix}")
    def number_spelling(m: Context, number: Term, spelt: Term) -> bool:
        if type(number) is not Var:
            if not is_number(number):
                raise type_error("number", number)
            if type(spelt) is Var or variables(spelt):
                return m.unify(spelt, spell(atomic_text(number)))
        return m.unify(number, _number_in(_spelling(m, spelt, character)))


_register_spellings("chars", chars_term, character_of)
_register_spellings("codes", codes_term, character_with_code)


@table.deterministic("char_code")
def char_code(m: Context, char: Term, code: Term) -> bool:
    if type(char) is Var:
        return m.unify(char, character_with_code(code))
    optional_integer(code)
    return m.unify(code, ord(character_of(char)))


@table.deterministic("atom_length")
def atom_length(m: Context, atom: Term, length: Term) -> bool:
    text = name_of(m, atom)
    if type(length) is not Var:
        count_of(length)
    return m.unify(length, len(text))


@table.deterministic("string_length")
def string_length(m: Context, string: Term, length: Term) -> bool:
    return m.unify(length, len(text_of(m, string)))


@table.deterministic("name")
def name(m: Context, atomic: Term, codes: Term) -> bool:
    if type(atomic) is not Var:
        return m.unify(codes, codes_term(atomic_text(atomic)))
    text = spelt_text(m, codes)
    number = _bare_number(text)
    return m.unify(atomic, text if number is None else number)


def _bare_number(text: str) -> Term | None:
    """The number that the text spells with no space or comment before it, or None."""
    return parse_number(text) if re.match(r"[-+0-9]", text) else None


@table.deterministic("atom_number")
def atom_number(m: Context, atom: Term, number: Term) -> bool:
    if type(atom) is Var:
        return m.unify(atom, atomic_text(number))
    if type(atom) is not str:
        raise type_error("atom", atom)
    found = _bare_number(atom)
    return found is not None and m.unify(number, found)


@table.deterministic("number_string")
def number_string(m: Context, number: Term, string: Term) -> bool:
    if type(string) is Var:
        return m.unify(string, atomic_text(number))
    found = parse_number(text_of(m, string).strip())
    return found is not None and m.unify(number, found)


@table.deterministic("atom_string", "text_to_string", "string_to_atom")
def atom_string(m: Context, one: Term, other: Term) -> bool:
    if type(one) is Var:
        return m.unify(one, text_of(m, other))
    return (
        m.unify(other, text_of(m, one))
        if type(other) is Var
        else text_of(m, one) == text_of(m, other)
    )


@table.deterministic("upcase_atom", "string_upper")
def upcase(m: Context, text: Term, upper: Term) -> bool:
    return m.unify(upper, text_of(m, text).upper())


@table.deterministic("downcase_atom", "string_lower")
def downcase(m: Context, text: Term, lower: Term) -> bool:
    return m.unify(lower, text_of(m, text).lower())


@table.deterministic("string_code")
def string_code(m: Context, position: Term, string: Term, code: Term) -> bool:
    text, at = text_of(m, string), integer_of(position)
    return 0 < at <= len(text) and m.unify(code, ord(text[at - 1]))


@table.nondeterministic("atom_concat", "string_concat", "text_concat")
def atom_concat(m: Context, front: Term, back: Term, whole: Term) -> Solutions:
    start, end, text = (None if type(t) is Var else name_of(m, t) for t in (front, back, whole))
    if start is not None and end is not None:
        if text in (None, both := joined((start, end))):
            yield None, None, both if text is None else None
    elif text is None:
        raise instantiation_error()
    elif start is not None:
        if text.startswith(start):
            yield None, text[len(start) :], None
    elif end is not None:
        if text.endswith(end):
            yield text[: len(text) - len(end)], None, None
    else:
        for cut in range(len(text) + 1):
            yield text[:cut], text[cut:], None


@table.nondeterministic("sub_atom", "sub_string")
def sub_atom(
    m: Context, atom: Term, before: Term, length: Term, after: Term, part: Term
) -> Solutions:
    text = name_of(m, atom)
    wanted = None if type(part) is Var else name_of(m, part)
    skipped, size, left = map(optional_integer, (before, length, after))
    if wanted is not None and skipped is None and left is None:
        at = text.find(wanted)
        while at >= 0:
            yield None, at, len(wanted), len(text) - at - len(wanted), None
            at = text.find(wanted, at + 1)
        return
    for start, end in _stretches(len(text), skipped, size if wanted is None else len(wanted), left):
        if 0 <= start <= end <= len(text) and wanted in (None, found := text[start:end]):
            yield None, start, end - start, len(text) - end, found if wanted is None else None


def _stretches(
    total: int, before: int | None, length: int | None, after: int | None
) -> Iterator[tuple[int, int]]:
    if before is None and length is not None and after is not None:
        before = total - length - after
    for start in range(total + 1) if before is None else (before,):
        if length is not None:
            yield start, start + length
        elif after is not None:
            yield start, total - after
        elif start >= 0:
            yield from ((start, end) for end in range(start, total + 1))


@table.deterministic("atomic_list_concat", "atomics_to_string", "concat_atom")
def concatenate(m: Context, parts: Term, whole: Term) -> bool:
    return _is_text(m, whole, joined(map(atomic_text, items_of(parts))))


def _is_text(m: Context, term: Term, text: str) -> bool:
    return m.unify(term, text) if type(term) is Var else atomic_text(term) == text


@table.deterministic("atomic_list_concat", "atomics_to_string", "concat_atom")
def join_or_split(m: Context, parts: Term, separator: Term, whole: Term) -> bool:
    glue = atomic_text(separator)
    items, tail = split_list(parts)
    if type(tail) is not Var and all(type(deref(item)) is not Var for item in items):
        return _is_text(m, whole, joined(map(atomic_text, items_of(parts)), glue))
    text = atomic_text(whole)
    if not glue:
        raise domain_error("non_empty_atom", separator)
    return m.unify(parts, make_list(text.split(glue)))


@table.deterministic("split_string")
def split_string(m: Context, string: Term, separators: Term, padding: Term, parts: Term) -> bool:
    marks, pad = text_of(m, separators), text_of(m, padding)
    text = text_of(m, string).strip(pad)
    if not marks:
        return m.unify(parts, make_list([text]))
    # Padding is skipped first, so separators that are also padding count as one.
    skip = f"[{re.escape(pad)}]*+" if pad else ""
    field = re.compile(f"{skip}([^{re.escape(marks)}]*)")
    fields, at = [], 0
    while at <= len(text) and (found := field.match(text, at)):
        fields.append(found[1].rstrip(pad))
        at = found.end() + 1
    return m.unify(parts, make_list(fields))


@table.deterministic("string_lines")
def string_lines(m: Context, string: Term, lines: Term) -> bool:
    if type(string) is Var:
        return m.unify(string, joined(f"{text_of(m, line)}\n" for line in items_of(lines)))
    text = text_of(m, string)
    return m.unify(lines, make_list(text.removesuffix("\n").split("\n")) if text else NIL)
