"""Built-ins that declare and list operators (`op/3`) and Prolog flags."""

from __future__ import annotations

from collections.abc import Iterator

from thusly.core.operators import KINDS
from thusly.core.terms import NIL, Term, Var
from thusly.core.thrown import domain_error, permission_error
from thusly.prolog.builtins.arguments import (
    atom_of,
    bound,
    character_of,
    integer_of,
    is_iso,
    items_of,
)
from thusly.prolog.copying import copy_term
from thusly.prolog.protocol import Context, Registry
from thusly.syntax.tokens import CONVERSIONS, with_conversion

table = Registry()

MAX_ARITY = 1_000_000

_FIXED: dict[str, Term] = {
    "bounded": "false",
    "dialect": "thusly",
    "integer_rounding_function": "toward_zero",
    "max_arity": MAX_ARITY,
    "max_integer": (1 << 63) - 1,
    "min_integer": -(1 << 63),
}
# The first value of each is its default.
_CHOICES: dict[str, tuple[str, ...]] = {
    "char_conversion": ("false", "true"),
    "debug": ("false", "true"),
    "double_quotes": ("atom", "codes", "chars", "string"),
    "iso": ("false", "true"),
    "occurs_check": ("false",),
    "unknown": ("error", "fail", "warning"),
}
_ISO_SWITCHES = {"false": "off", "true": "on"}
_SWITCHES = {"off": "false", "on": "true"}


@table.deterministic("op")
def op(m: Context, priority: Term, kind: Term, names: Term) -> bool:
    if not 0 <= (priority := integer_of(priority)) <= 1200:
        raise domain_error("operator_priority", priority)
    if (kind := atom_of(kind)) not in KINDS:
        raise domain_error("operator_specifier", kind)
    atoms = [names] if type(names) is str and names != NIL else list(map(atom_of, items_of(names)))
    for name in atoms:
        if name == ",":
            raise permission_error("modify", "operator", name)
        if name in (NIL, "{}") or (name == "|" and (len(kind) != 3 or 0 < priority <= 1000)):
            raise permission_error("create", "operator", name)
    for name in atoms:
        m.operators.declare(priority, kind, name)
    return True


@table.nondeterministic("current_op")
def current_op(m: Context, priority: Term, kind: Term, name: Term) -> list[tuple[Term, ...]]:
    if type(priority) is not Var and not (type(priority) is int and 0 <= priority <= 1200):
        raise domain_error("operator_priority", priority)
    if type(kind) is not Var and kind not in KINDS:
        raise domain_error("operator_specifier", kind)
    wanted = None if type(name) is Var else atom_of(name)
    return [
        (*operator, each)
        for operators in (m.operators.prefix, m.operators.infix, m.operators.postfix)
        for each, operator in operators.items()
        if wanted in (None, each)
    ]


@table.deterministic("set_prolog_flag")
def set_prolog_flag(m: Context, flag: Term, value: Term) -> bool:
    bound(value)
    if (flag := atom_of(flag)) in _FIXED:
        raise permission_error("modify", "flag", flag)
    if flag not in _CHOICES:
        if is_iso(m):
            raise domain_error("prolog_flag", flag)
        # Programs set flags that tune SWI-Prolog's stacks and top level, to no effect here.
        m.flags[flag] = copy_term(value)
        return True
    choice = _SWITCHES.get(value, value) if type(value) is str else value
    if choice not in _CHOICES[flag]:
        hint = f"The flag `{flag}` can be: {', '.join(_CHOICES[flag])}."
        raise domain_error("flag_value", ("+", flag, value), hint)
    m.flags[flag] = choice == "true" if flag == "iso" else choice
    return True


@table.nondeterministic("current_prolog_flag")
def current_prolog_flag(m: Context, flag: Term, value: Term) -> Iterator[tuple[Term, Term]]:
    flags = {name: choices[0] for name, choices in _CHOICES.items()} | _FIXED | m.flags
    if type(flag) is not Var and atom_of(flag) not in flags and is_iso(m):
        raise domain_error("prolog_flag", flag)
    for name, setting in flags.items():
        if name != CONVERSIONS and (type(flag) is Var or flag == name):
            setting = str(setting).lower() if type(setting) is bool else setting
            is_switch = is_iso(m) and name in ("debug", "char_conversion")
            yield name, _ISO_SWITCHES[str(setting)] if is_switch else setting


@table.deterministic("char_conversion")
def char_conversion(m: Context, old: Term, new: Term) -> bool:
    pairs = m.flags.get(CONVERSIONS, "")
    m.flags[CONVERSIONS] = with_conversion(pairs, character_of(old), character_of(new))
    return True


@table.nondeterministic("current_char_conversion")
def current_char_conversion(m: Context, old: Term, new: Term) -> list[tuple[str, str]]:
    pairs = m.flags.get(CONVERSIONS, "")
    converted: dict[str, str] = dict(zip(pairs[::2], pairs[1::2], strict=True))
    chars = {*map(chr, range(256)), *converted} if type(old) is Var else {character_of(old)}
    return [(char, converted.get(char, char)) for char in sorted(chars)]
