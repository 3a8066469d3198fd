"""The everyday conditions as built-ins, for programs that have a rule file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from thusly.compiler.membership import not_a_list, refuse_measure
from thusly.core import text
from thusly.core.arithmetic import argument_value
from thusly.core.terms import CONS, NIL, Term, Var, deref, key_of, split_list
from thusly.prolog.control import offer
from thusly.prolog.frames import Frame
from thusly.prolog.optional_libraries import loaded_builtin
from thusly.prolog.protocol import Registry
from thusly.syntax.everyday import IN

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

words = Registry()
"""Each is there only while the program has not taken its name."""
table = Registry()
"""What rules are translated to, under names that no program has."""


def _register_test(name: str, test: Callable[..., bool]) -> None:
    @words.deterministic(name)
    def holds(m: Machine, left: Term, right: Term) -> bool:
        return test(argument_value(left, m.functions), argument_value(right, m.functions))


for (_name, _), _test in text.TESTS.items():
    _register_test(_name, _test)


@table.nondeterministic("$member")
def member_at(m: Machine, element: Term, listed: Term, at: Term) -> Iterator[list[Term | None]]:
    items, tail = split_list(listed)
    if tail != NIL:
        raise not_a_list(listed, tail)
    is_open = type(element) in (Var, tuple)
    for position, item in enumerate(map(deref, items)):
        if is_open or type(item) is Var or item == element:
            yield [item, None, position]


@table.nondeterministic("$in")
def member(m: Machine, element: Term, listed: Term) -> Iterator[list[Term | None]]:
    return (row[:2] for row in member_at(m, element, listed, Var()))


@words.control("in")
def member_or_domain(m: Machine, then: Frame, element: Term, listed: Term) -> Frame | None:
    """A list is no domain, so `X in List` keeps its meaning beside library(clpfd)."""
    if key_of(listed) not in ((CONS, 2), (NIL, 0)) and (theirs := loaded_builtin(IN, m.flags)):
        return then if theirs.function(m, element, listed) else None
    rows: Iterator[Any] = member(m, element, listed)
    return offer(m, then, (element, listed), rows)


@table.deterministic("$countable")
def countable(m: Machine, value: Term) -> bool:
    refuse_measure(value)
    return True
