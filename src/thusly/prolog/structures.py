"""What compiled `functor/3`, `arg/3` and `=../2` call to make compound terms and pick from them."""

from __future__ import annotations

from typing import Any

from thusly.core.terms import CONS, NIL, Compound, Term, Var
from thusly.prolog.builtins.arguments import count_of, wrong
from thusly.prolog.protocol import Context

_MOST_ARGUMENTS = 256
_new = object.__new__


def pick_argument(m: Context, position: Term, term: Term, value: Term) -> bool:
    """`arg/3` when the position is given."""
    if type(term) is not tuple:
        raise wrong("compound", term)
    return 0 < (at := count_of(position)) < len(term) and m.unify(value, term[at])


def skeleton(name: str, arity: int) -> Compound:
    """A compound whose arguments are new variables."""
    parts: list[Any] = [name]
    while arity:
        variable = _new(Var)
        variable.ref = None
        parts.append(variable)
        arity -= 1
    return tuple(parts)


def compound_of(parts: list[Any], rest: Any) -> Term | None:
    """The term of a name, some arguments and a list of more, unless that list is unusual."""
    while len(parts) < _MOST_ARGUMENTS:
        if type(rest) is tuple and rest[0] == CONS and len(rest) == 3:
            parts.append(rest[1])
            rest = rest[2]
        elif type(rest) is Var and rest.ref is not None:
            rest = rest.ref
        else:
            return None if rest != NIL else tuple(parts) if len(parts) > 1 else parts[0]
    return None
