"""Taking a built-in's arguments as Python values, or throwing the standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from thusly.core import limits
from thusly.core.arithmetic import ISO_FUNCTIONS, evaluate
from thusly.core.functions import FUNCTIONS, random_functions
from thusly.core.numeric import Value
from thusly.core.terms import (
    CONS,
    NIL,
    Boxed,
    Compound,
    Key,
    Term,
    Var,
    deref,
    make_list,
    split_list,
)
from thusly.core.thrown import (
    PrologError,
    domain_error,
    instantiation_error,
    representation_error,
    resource_error,
    type_error,
)
from thusly.core.writer import write_term
from thusly.prolog.protocol import Context

if TYPE_CHECKING:
    from random import Random

Solutions: TypeAlias = Iterator[tuple[Term | None, ...]]
"""What a nondeterministic built-in gives: a term for each argument, or None to leave it be."""

_SHORT = range(1000)
_LONG_NUMBER = 1 << 62


def wrong(kind: str, term: Term) -> PrologError:
    """The error for an argument that is unbound, or not of this kind."""
    return instantiation_error() if type(term) is Var else type_error(kind, term)


def is_iso(m: Context) -> bool:
    return bool(m.flags.get("iso"))


def is_compound(term: Term, name: str, arity: int) -> TypeGuard[Compound]:
    return type(term) is tuple and term[0] == name and len(term) == arity + 1


def bound(term: Term) -> Term:
    if type(term := deref(term)) is Var:
        raise instantiation_error()
    return term


def atom_of(term: Term) -> str:
    if type(term := deref(term)) is not str:
        raise wrong("atom", term)
    return str(term)


def integer_of(term: Term) -> int:
    if type(term := deref(term)) is not int:
        raise wrong("integer", term)
    return int(term)


def count_of(term: Term) -> int:
    if (count := integer_of(term)) < 0:
        raise domain_error("not_less_than_zero", count)
    return count


def optional_integer(term: Term) -> int | None:
    return None if type(term) is Var else integer_of(term)


def goal_of(term: Term) -> str | Compound:
    term = deref(term)
    if type(term) is str or type(term) is tuple:
        return term
    raise wrong("callable", term)


def functions_of(m: Context) -> Mapping[Key, Callable[..., Value]]:
    """The arithmetic functions, as the `iso` flag and `set_random/1` have left them."""
    functions = ISO_FUNCTIONS if is_iso(m) else FUNCTIONS
    generator = m.globals.get("random")
    return functions if generator is None else _with_generator(generator, is_iso(m))


@lru_cache(maxsize=8)
def _with_generator(generator: Random, iso: bool) -> Mapping[Key, Callable[..., Value]]:
    return {**(ISO_FUNCTIONS if iso else FUNCTIONS), **random_functions(generator)}


def value_of(m: Context, expression: Term) -> Value:
    return evaluate(expression, m.functions, functions_of(m))


def items_of(term: Term) -> list[Term]:
    """A proper list's items, dereferenced."""
    items: list[Term] = []
    rest: Any = term
    # A short list needs no watch for cycles.
    for _ in _SHORT:
        match rest:
            case "[|]", item, rest:
                while type(item) is Var and item.ref is not None:
                    item = item.ref
                items.append(item)
            case "[]":
                return items
            case _ if type(rest) is Var and rest.ref is not None:
                rest = rest.ref
            case _:
                break
    more, tail = split_list(rest)
    if tail != NIL:
        raise instantiation_error() if type(tail) is Var else type_error("list", term)
    return items + [deref(item) if type(item) is Var else item for item in more]


def pairs_of(term: Term) -> list[Compound]:
    pairs = []
    for pair in items_of(term):
        if not is_compound(pair, "-", 2):
            raise wrong("pair", pair)
        pairs.append(pair)
    return pairs


def require_partial_list(term: Term) -> None:
    tail = split_list(term)[1]
    if tail != NIL and type(tail) is not Var:
        raise type_error("list", term)


def options_of(term: Term, domain: str) -> dict[str, Term]:
    """The values of a list of options `name(Value)` or `name = Value`."""
    options: dict[str, Term] = {}
    for option in map(bound, items_of(term)):
        if is_compound(option, "=", 2):
            option = (atom_of(option[1]), option[2])
        if type(option) is not tuple or len(option) != 2:
            raise domain_error(domain, option)
        options.setdefault(option[0], deref(option[1]))
    return options


def character_of(term: Term) -> str:
    if type(term := deref(term)) is not str or len(term) != 1:
        raise wrong("character", term)
    return str(term)


def character_with_code(term: Term) -> str:
    if not 0 <= (code := integer_of(term)) <= sys.maxunicode:
        raise representation_error("character_code")
    return chr(code)


def any_character(term: Term) -> str:
    """A character, given as itself or as its code."""
    return character_with_code(term) if type(deref(term)) is int else character_of(term)


def atomic_text(term: Term) -> str:
    if type(term := deref(term)) in (Var, tuple):
        raise wrong("atomic", term)
    return _written(term)


def _written(term: Term) -> str:
    if type(term) is str or (type(term) is int and abs(term) < _LONG_NUMBER):
        return str(term)
    if type(term) is Boxed and term[1] is None:
        raise type_error("text", term)
    return write_term(term)


def text_of(m: Context, term: Term) -> str:
    """The text of an atom, a number, or a list of characters or codes."""
    term = deref(term)
    if type(term) is str:
        # Where double quotes make lists, "" is [].
        is_empty = term == NIL and m.flags.get("double_quotes") in ("codes", "chars")
        return "" if is_empty else term
    if is_compound(term, CONS, 2):
        return _spelt(items_of(term))
    if type(term) in (Var, tuple):
        raise wrong("text", term)
    return _written(term)


def _spelt(items: list[Any]) -> str:
    try:
        if type(items[0]) is int:
            return "".join(map(chr, items))
        if len(text := "".join(items)) == len(items) and "" not in items:
            return text
    except (TypeError, ValueError, OverflowError):
        pass  # The list is mixed, or the error is found below.
    return "".join(map(any_character, items))


def spelt_text(m: Context, term: Term) -> str:
    """As `text_of`, where a list is what is expected, so that `[]` is empty."""
    return "" if deref(term) == NIL else text_of(m, term)


def name_of(m: Context, term: Term) -> str:
    """The text of an argument for which ISO takes an atom alone."""
    if type(term) is str:
        return term
    return atom_of(term) if is_iso(m) else text_of(m, term)


def chars_term(text: str) -> Term:
    require_room(len(text), BYTES_PER_CELL)
    return make_list(text)


def codes_term(text: str) -> Term:
    require_room(len(text), BYTES_PER_CELL)
    return make_list(list(map(ord, text)))


def conjunction(*goals: Term) -> Term:
    whole = goals[-1]
    for goal in goals[-2::-1]:
        whole = (",", goal, whole)
    return whole


def joined(parts: Iterable[str], separator: str = "") -> str:
    parts = list(parts)
    require_room(sum(map(len, parts)) + len(separator) * len(parts), BYTES_PER_CHARACTER)
    return separator.join(parts)


BYTES_PER_CELL = 128
BYTES_PER_CHARACTER = 8


def require_room(count: int, bytes_each: int) -> None:
    """Refuse what one step would make too large for the budget to notice in time."""
    if count > 100_000 and count * bytes_each > limits.MEMORY.value << 20:
        refusal = limits.MEMORY.refusal("a term of this size")
        raise resource_error("memory", refusal.message, refusal.hint)
