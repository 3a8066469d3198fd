"""Clause references: `assertz/2`, `clause/3`, `nth_clause/3` and `erase/1`.

A reference is `'$clause'(Number)`. It names a clause of one knowledge base, and not of its forks.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING

from thusly.core.terms import Term, Var, args_of, key_of, make_term
from thusly.core.thrown import existence_error, uninstantiation_error
from thusly.prolog import dynamic
from thusly.prolog.builtins import global_variables
from thusly.prolog.builtins.arguments import Solutions, integer_of, is_compound, wrong
from thusly.prolog.clause_index import ALIVE, ClauseEntry
from thusly.prolog.copying import copy_term
from thusly.prolog.goals import callable_of
from thusly.prolog.predicates import Predicate
from thusly.prolog.protocol import Registry

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()

# A reference that was stored by another process must not come to name a clause of this one.
_numbers = count(time.time_ns() // 1000)


def _reference(m: Machine, predicate: Predicate, entry: ClauseEntry) -> Term:
    database = m.database
    if entry not in database.clause_numbers:
        number = database.clause_numbers[entry] = next(_numbers)
        database.numbered_clauses[number] = predicate, entry
    return ("$clause", database.clause_numbers[entry])


def _named(m: Machine, reference: Term) -> tuple[Predicate, ClauseEntry] | None:
    """The clause, or None if it has been erased."""
    if not is_compound(reference, "$clause", 1):
        raise wrong("db_reference", reference)
    found = m.database.numbered_clauses.get(integer_of(reference[1]))
    if found is not None and found[1].died != ALIVE:
        return None
    if found is None or m.database.find(found[0].key) is not found[0]:
        hint = "A reference does not outlast a fork, a rollback, a restart or `abolish/1`."
        raise existence_error("db_reference", reference, hint)
    return found


def _head_and_body(predicate: Predicate, entry: ClauseEntry) -> tuple[Term, ...]:
    head = make_term(predicate.key[0], entry.args)
    return args_of(copy_term(("", head, "true" if entry.body is None else entry.body)))


def _add(m: Machine, clause: Term, reference: Term, in_front: bool) -> bool:
    if type(reference) is not Var:
        raise uninstantiation_error(reference)
    predicate, entry = dynamic.prepared(m, clause)
    entries = predicate.entries
    predicate.add(entry, in_front)
    if not hasattr(entry, "order"):
        # A record's row was put in its place, with the declared types.
        entry = max(entries, key=lambda each: abs(each.order))
    return m.unify(reference, _reference(m, predicate, entry))


table.deterministic("assert", "assertz")(lambda m, clause, found: _add(m, clause, found, False))
table.deterministic("asserta")(lambda m, clause, found: _add(m, clause, found, True))


def _predicate(m: Machine, head: Term) -> Predicate | None:
    predicate = m.database.find(key := key_of(callable_of(head)))
    if m.reader is not None:
        m.database.note_reader([key], m.reader)
    return predicate


@table.nondeterministic("clause")
def clause(m: Machine, head: Term, body: Term, reference: Term) -> Solutions:
    if type(reference) is not Var:
        if found := _named(m, reference):
            yield *_head_and_body(*found), None
    elif (predicate := _predicate(m, head)) is not None:
        for entry in predicate.entries.candidates(dynamic.arguments_of(callable_of(head))):
            own_head, own_body = _head_and_body(predicate, entry)
            yield dynamic.with_module_of(head, own_head), own_body, _reference(m, predicate, entry)


@table.nondeterministic("nth_clause")
def nth_clause(
    m: Machine, head: Term, position: Term, reference: Term
) -> Iterator[tuple[Term, ...]]:
    found = None if type(reference) is Var else _named(m, reference)
    predicate = _predicate(m, head) if type(reference) is Var else found and found[0]
    if predicate is not None:
        general = make_term(predicate.key[0], [Var() for _ in range(predicate.key[1])])
        for at, entry in enumerate(list(predicate.entries), 1):
            yield general, at, _reference(m, predicate, entry)


@table.deterministic("erase")
def erase(m: Machine, reference: Term) -> bool:
    if not is_compound(reference, "$clause", 1):
        return global_variables.erase(m, reference)
    if (found := _named(m, reference)) is None:
        return False
    predicate, entry = found
    dynamic.changeable(m, predicate.key)
    predicate.remove(entry)
    return True
