"""What a Prolog machine holds beside the store, as plain data: for forks, rollbacks and files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from thusly.core.operators import Operators
from thusly.core.terms import Key
from thusly.prolog.clause_index import ClauseEntry
from thusly.prolog.copying import own_values
from thusly.prolog.database import Database
from thusly.prolog.mutation import allow_mutation
from thusly.prolog.predicates import Predicate, StoredPredicate
from thusly.syntax.model import Clause, Rules

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

_PLAIN = "stored", True, None


class PredicateState(NamedTuple):
    """A predicate that is no longer as the program has it.

    Its facts are `stored`, or it has `clauses` of its own. `entries` are all its clauses, or None
    if the store's rows or the program's text give them. Only their terms are ever read.
    """

    kind: Literal["stored", "clauses", "abolished"]
    dynamic: bool = False
    entries: tuple[ClauseEntry, ...] | None = None
    written: Sequence[Clause] | None = None


class PrologState(NamedTuple):
    """Asserted clauses, declarations, flags and global values. Open streams are not part of it."""

    predicates: Mapping[Key, PredicateState]
    tabled: frozenset[Key]
    flags: Mapping[str, Any]
    operators: Operators
    globals: Mapping[Any, Any]
    version: int
    copies_terms: bool = False
    """Whether goals may change terms in place, as `mutation` describes."""


def initial_state(rules: Rules) -> PrologState:
    return PrologState({}, rules.tabled, rules.flags, rules.operators, {}, 0)


def state_of(m: Machine) -> PrologState:
    database = m.database
    values = {family: copy(named) for family, named in m.globals.items()}
    if database.copies_terms:
        values |= own_values(values)
    own = m.code.rules.operators
    operators = own if vars(m.operators) == vars(own) else m.operators.copy()
    settings = frozenset(database.tabled), dict(m.flags), operators
    return PrologState(
        _changed_predicates(database), *settings, values, database.version, database.copies_terms
    )


def _changed_predicates(database: Database) -> dict[Key, PredicateState]:
    changed, code = {}, database.code
    for key, predicate in database.predicates.items():
        if predicate is None:
            changed[key] = PredicateState("abolished")
        elif not predicate.touched and key in code.defined:
            continue
        elif isinstance(predicate, StoredPredicate):
            entries = predicate.listed() if predicate.is_irregular else None
            changed[key] = PredicateState("stored", predicate.dynamic, entries)
        else:
            written = predicate.written
            is_programs = written is not None and written is code.rules.clauses.get(key)
            entries = None if is_programs else predicate.listed()
            changed[key] = PredicateState("clauses", predicate.dynamic, entries, written)
    return changed


def resume(m: Machine, state: PrologState) -> None:
    """Put a new machine in this state, or a used one back in it. It can be repeated."""
    database = m.database
    m.flags = dict(state.flags)
    if vars(m.operators) != vars(state.operators):
        m.operators = state.operators.copy()
    m.globals = {family: copy(named) for family, named in state.globals.items()}
    if database.copies_terms:
        m.globals |= own_values(m.globals)
    elif state.copies_terms:
        allow_mutation(m)
    is_new = not (database.predicates or database.version)
    if is_new:
        for key, each in state.predicates.items():
            database.replace(key, _predicate(database, key, each), is_known=True)
        database.tabled, database.version = set(state.tabled), state.version
        return
    present = _changed_predicates(database)
    for key in present.keys() | state.predicates.keys():
        now, then = present.get(key), state.predicates.get(key)
        if now != then:
            # Versions only go up, or what was worked out since would pass for current.
            database.version += any(each[:3] != _PLAIN for each in (now, then) if each)
            database.replace(
                key, _predicate(database, key, then) if then else None, is_known=bool(then)
            )
    if database.tabled != state.tabled:
        m.linker.drop_tables()
        m.linker.unlink_all()
        database.tabled = set(state.tabled)
    database.version = max(database.version, state.version)


def _predicate(database: Database, key: Key, state: PredicateState) -> Predicate | None:
    kind, dynamic, entries, written = state
    if kind == "abolished":
        return None
    predicate: Predicate
    if kind == "stored":
        predicate = StoredPredicate(database, key, dynamic, None)
        predicate.is_irregular |= entries is not None
    else:
        written = database.code.rules.clauses[key] if entries is None else written
        predicate = Predicate(database, key, dynamic, written)
    predicate.touched = True
    if entries is not None and written is None:
        predicate.take([ClauseEntry(e.args, e.body, e.row, e.clause) for e in entries])
        # The store may hold other facts by now.
        predicate.repair()
    return predicate
