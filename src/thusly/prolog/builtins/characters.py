"""The classes of characters: `char_type/2` and `code_type/2`."""

from __future__ import annotations

import string
from collections.abc import Callable

from thusly.core.terms import Term, Var, deref
from thusly.core.thrown import domain_error
from thusly.prolog.builtins.arguments import Solutions, any_character, bound
from thusly.prolog.protocol import Registry

table = Registry()

_CLASSES: dict[str, Callable[[str], bool]] = {
    "alnum": str.isalnum,
    "alpha": str.isalpha,
    "ascii": str.isascii,
    "cntrl": lambda char: char < " " or char == "\x7f",
    "csym": lambda char: char.isalnum() or char == "_",
    "csymf": lambda char: char.isalpha() or char == "_",
    "digit": string.digits.__contains__,
    "end_of_file": lambda char: False,
    "end_of_line": "\n\r".__contains__,
    "graph": lambda char: char.isprintable() and not char.isspace(),
    "lower": str.islower,
    "newline": "\n".__eq__,
    "paren": "()[]{}".__contains__,
    "period": ".!?".__contains__,
    "print": str.isprintable,
    "punct": lambda char: char.isprintable() and not (char.isalnum() or char.isspace()),
    "quote": "'\"`".__contains__,
    "space": str.isspace,
    "upper": str.isupper,
    "white": " \t".__contains__,
}
# Each gives the weight or the character that goes with a character, if it has one.
_PARTNERS: dict[str, Callable[[str], int | str | None]] = {
    "digit": lambda char: int(char) if char in string.digits else None,
    "xdigit": lambda char: int(char, 16) if char in string.hexdigits else None,
    "upper": lambda char: char.lower()[0] if char.isupper() else None,
    "lower": lambda char: char.upper()[0] if char.islower() else None,
    "to_lower": lambda char: char.upper()[0],
    "to_upper": lambda char: char.lower()[0],
}


def _matches(given: Term, kind: Term, spell: Callable[[str], Term]) -> Solutions:
    is_open = type(given) is Var
    if given == -1 or given == "end_of_file":
        yield None, "end_of_file"
        return
    chars = list(map(chr, range(256))) if is_open else [any_character(given)]
    if type(bound(kind)) is str and kind in _CLASSES:
        yield from ((spell(c) if is_open else None, None) for c in chars if _CLASSES[kind](c))
        return
    if type(kind) is not tuple or len(kind) != 2 or kind[0] not in _PARTNERS:
        raise domain_error("char_type", kind)
    name, wanted = kind[0], deref(kind[1])
    if type(wanted) is not Var and name.startswith("to_"):
        char = (str.lower if name == "to_lower" else str.upper)(any_character(wanted))[0]
        if is_open or chars == [char]:
            yield spell(char) if is_open else None, None
        return
    for char in chars:
        partner = _PARTNERS[name](char)
        found = spell(char) if is_open else None
        if type(partner) is not str:
            if partner is not None:
                yield found, (name, partner)
        elif type(wanted) is Var:
            yield found, (name, spell(partner))
        elif any_character(wanted) == partner:
            yield found, None


table.nondeterministic("char_type")(lambda m, char, kind: _matches(char, kind, str))
table.nondeterministic("code_type")(lambda m, code, kind: _matches(code, kind, ord))
