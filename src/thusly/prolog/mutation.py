"""Destructive assignment: `setarg/3` and `nb_setarg/3`.

Every holder of a term must see the change, and nothing on the machine's fast paths may pay for
that. So the argument is overwritten inside the tuple itself, which only `_overwrite` does.

That is right so long as the tuple belongs to the running goal. Usually the machine hands out the
ground parts of clauses and tables without copying them. Once `allow_mutation` has been called, for
a program or a goal that names either predicate, it hands out copies.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, cast

from thusly.core.terms import (
    CONS,
    Compound,
    Term,
    Variable,
    args_of,
    arguments,
    fold,
    key_of,
)
from thusly.core.thrown import permission_error
from thusly.prolog.builtins.arguments import count_of, wrong
from thusly.prolog.copying import copy_term, own_values
from thusly.prolog.frames import Action, Frame, Step
from thusly.prolog.protocol import Registry
from thusly.syntax.analysis.goals import inner_goals, subgoals
from thusly.syntax.conditions import NUMERIC_TESTS
from thusly.syntax.model import Clause

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()

# These only look at their arguments.
_LOOKING = frozenset((name, 2) for name in ("is", "==", "\\==", "\\=", *NUMERIC_TESTS))


def may_mutate(text: str) -> bool:
    return "setarg" in text or "nb_linkarg" in text


def allow_mutation(m: Machine) -> None:
    """From now on, give goals no term that a clause, a table or another machine holds too."""
    if not m.database.copies_terms:
        m.database.copy_terms()
        m.globals.update(own_values(m.globals))
        m.linker.stop_sharing_constants()


def states_a_term(clause: Clause) -> bool:
    """Whether compiled code would share, between calls, a compound that is not a list cell."""
    found = False

    def has_no_variable(term: Compound, parts: list[bool]) -> bool:
        nonlocal found
        found |= all(parts) and term[0] != CONS
        return all(parts)

    for goal in (clause.head, *subgoals(clause.body)):
        called = set() if goal is clause.head else set(map(id, inner_goals(goal)))
        for arg in args_of(goal) if goal is clause.head or key_of(goal) not in _LOOKING else ():
            if id(arg) not in called:
                fold(arg, arguments, lambda leaf: type(leaf) is not Variable, has_no_variable)
    return found


def copying_step(m: Machine, step: Step) -> Step:
    """A tabled step that is called with copies, and whose answers are copied."""

    def deliver(frame: Frame) -> Frame | None:
        _, then, call, answer = frame
        return cast(Frame, then) if m.unify(call, m.copy_in([m.copy_out(answer)])[0]) else None

    def call(frame: Frame) -> Frame | None:
        given = ("", *frame[2:])
        own = cast(Compound, m.copy_in([m.copy_out(given)])[0])
        return (step, (deliver, frame[1], given, own), *own[1:])

    return call


def _overwrite(term: Compound, at: int, value: Term) -> None:
    """Put the value in a tuple's slot, as CPython's own `PyTuple_SET_ITEM` does."""
    import ctypes

    old = term[at]
    slot = ctypes.c_void_p.from_address(id(term) + tuple.__basicsize__ + at * tuple.__itemsize__)
    if slot.value != id(old):
        raise permission_error("modify", "term", term, "This Python cannot change a term in place.")
    # In this order, Ctrl-C can at worst keep a value alive.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
    slot.value = id(value)
    ctypes.pythonapi.Py_DecRef(ctypes.py_object(old))


def _constants(m: Machine) -> dict[int, object]:
    """By their ids, the compounds that the machine's compiled code shares between calls."""
    namespace, (size, known) = m.linker.namespace, m.database.constants
    if size != len(namespace):
        stack = [each for each in list(namespace.values())[size:] if type(each) is tuple]
        while stack:
            if id(term := stack.pop()) not in known:
                known[id(term)] = term
                stack += [part for part in term if type(part) is tuple]
        m.database.constants = len(namespace), known
    return known


def _place(m: Machine, position: Term, term: Term) -> tuple[Compound, int] | None:
    at = count_of(position)
    if type(term) is not tuple:
        raise wrong("compound", term)
    if not m.database.copies_terms:
        hint = "Write the name `setarg` or `nb_setarg` in the program or the goal."
        raise permission_error("modify", "term", term, hint)
    if id(term) in _constants(m):
        hint = "It is a constant of a clause. Change a copy that `duplicate_term/2` makes."
        raise permission_error("modify", "term", term, hint)
    return (term, at) if 0 < at < len(term) else None


# These are control built-ins so that no compiled code assumes that it may run them again.
@table.control("setarg")
def setarg(m: Machine, then: Frame, position: Term, term: Term, value: Term) -> Frame | None:
    if (place := _place(m, position, term)) is None:
        return None
    compound, at = place
    assign = partial(_overwrite, compound, at)
    m.search.has_actions = True
    m.trail.append(Action(partial(assign, compound[at]), partial(assign, value)))
    assign(value)
    return then


@table.control("nb_setarg", "nb_linkarg")
def nb_setarg(m: Machine, then: Frame, position: Term, term: Term, value: Term) -> Frame | None:
    if (place := _place(m, position, term)) is None:
        return None
    _overwrite(*place, copy_term(value))
    return then
