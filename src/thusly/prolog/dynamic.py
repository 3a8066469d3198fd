"""The built-ins that change and inspect the user's predicates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, cast

from thusly.core.terms import (
    CONS,
    NIL,
    Key,
    Term,
    Var,
    args_of,
    deref,
    indicator,
    key_of,
    make_term,
    resolve,
)
from thusly.core.thrown import (
    PrologError,
    domain_error,
    instantiation_error,
    permission_error,
    representation_error,
    standard_error,
    type_error,
)
from thusly.core.writer import dynamic_declaration
from thusly.prolog.clause_index import ClauseEntry
from thusly.prolog.copying import copy_term
from thusly.prolog.frames import FAILING, Frame
from thusly.prolog.goals import callable_of, unqualified
from thusly.prolog.indexed_calls import next_match
from thusly.prolog.predicates import Predicate, StoredPredicate, entry_of
from thusly.prolog.protocol import Registry
from thusly.prolog.stable_code import StableCode, as_fact
from thusly.syntax.libraries import is_loaded

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()

_PLAIN = frozenset({int, str})


def _static(key: Key, is_builtin: bool) -> PrologError:
    name = indicator(key)
    return standard_error(
        ("permission_error", "modify", "static_procedure", ("/", *key)),
        f"`{name}` is {'built in' if is_builtin else 'static'}, so its clauses cannot change",
        "Use another name." if is_builtin else f"Declare it first: `{dynamic_declaration(key)}`",
    )


def changeable(m: Machine, key: Key) -> Predicate | None:
    """The dynamic predicate, or None if there is none yet."""
    predicate = m.database.find(key)
    if predicate is None:
        if m.code.builtin(key) and key not in m.code.rules.words and not is_loaded(key, m.flags):
            raise _static(key, is_builtin=True)
    elif not predicate.dynamic:
        raise _static(key, is_builtin=False)
    return predicate


def _head_and_body(clause: Term) -> tuple[Term, Term]:
    if type(clause) is tuple and clause[0] != ":-" and clause[0] != ":":
        return clause, "true"
    clause = unqualified(clause)
    if type(clause) is tuple and clause[0] == ":-" and len(clause) == 3:
        return callable_of(clause[1]), deref(clause[2])
    return callable_of(clause), "true"


def prepared(m: Machine, clause: Term) -> tuple[Predicate, ClauseEntry]:
    """A clause's entry, and the dynamic predicate that it is to be added to."""
    head, body = _head_and_body(clause)
    key, entry = key_of(head), entry_of(head, body)
    return changeable(m, key) or m.database.create(key), entry


def _retracted_from(m: Machine, key: Key) -> Predicate | None:
    """As in SWI-Prolog, retracting from an unknown predicate declares it dynamic."""
    predicate = changeable(m, key)
    if predicate is None and not m.knows(key):
        m.database.create(key)
    return predicate


def _add(m: Machine, clause: Term, in_front: bool) -> bool:
    if found := _plain_row(m, clause):
        found[0].add(ClauseEntry(found[1]), in_front)
        return True
    head, body = _head_and_body(clause)
    key, entry = key_of(head), entry_of(head, body)
    (changeable(m, key) or m.database.create(key)).add(entry, in_front)
    return True


table.deterministic("assert", "assertz")(lambda m, clause: _add(m, clause, in_front=False))
table.deterministic("asserta")(lambda m, clause: _add(m, clause, in_front=True))


@table.control("clause")
def clause(m: Machine, then: Frame, head: Term, body: Term) -> Frame | None:
    head = callable_of(head)
    if type(body) is not Var:
        callable_of(body)
    key = key_of(head)
    predicate = m.database.find(key)
    if predicate is None:
        if m.code.builtin(key):
            raise permission_error("access", "private_procedure", ("/", *key))
        predicate = m.linker.library_predicate(key)
        if predicate is None:
            m.database.note_absence(key, m.reader)
            return None
    elif not predicate.dynamic and m.flags.get("iso"):
        raise permission_error("access", "private_procedure", ("/", *key))
    if m.reader is not None:
        predicate.note_reader(m.reader)
    if predicate.reflection is None:
        if not isinstance(predicate, StoredPredicate) or not predicate.is_in_place():
            predicate.reflection = StableCode(m, predicate, as_fact)
    elif step := predicate.reflection.step():
        return step((step, then, *args_of(head), body))
    return each_clause(m, then, predicate, head, body, remove=False)


@table.control("retract")
def retract(m: Machine, then: Frame, clause: Term) -> Frame | None:
    if (found := retract_row(m, clause)) is not None:
        return then if found else None
    head, body = _head_and_body(clause)
    predicate = _retracted_from(m, key_of(head))
    if predicate is None:
        return None
    return each_clause(m, then, predicate, head, body, remove=True)


def _plain_row(m: Machine, fact: Term) -> tuple[StoredPredicate, tuple[Any, ...]] | None:
    """The dynamic relation and the row of a fact of atoms and integers, if this is one."""
    if type(fact) is not tuple:
        return None
    row = fact[1:]
    predicate = m.database.predicates.get((fact[0], len(row)))
    if type(predicate) is not StoredPredicate or not predicate.dynamic:
        return None
    for part in row:
        if type(part) is not int and type(part) is not str:
            row = tuple(map(deref, row))
            return (predicate, row) if _PLAIN.issuperset(map(type, row)) else None
    return predicate, row


def retract_row(m: Machine, fact: Term) -> bool | None:
    """Retract a fact of atoms and integers, or give None if that takes a search."""
    if (found := _plain_row(m, fact)) is None or found[0].is_irregular:
        return None
    predicate, row = found
    return row in predicate.relation.rows and m.database.store.untell(predicate.key, row)


def retract_only(m: Machine, then: Frame, clause: Term) -> Frame | None:
    """As `retract`, if one clause at most may match. If more may, it gives FAILING at once."""
    head, body = _head_and_body(clause)
    predicate, args = _retracted_from(m, key_of(head)), arguments_of(head)
    if predicate is None:
        return None
    candidates = predicate.candidates(args)
    if (entry := next_match(args, candidates)) is None:
        return None
    if next_match(args, candidates) is not None:
        return FAILING
    if not _unify_entry(m, entry, args, body):
        return None
    predicate.remove(entry)
    return then


def arguments_of(head: Term) -> tuple[Term, ...]:
    return tuple(map(deref, head[1:])) if type(head) is tuple else ()


def each_clause(
    m: Machine, then: Frame, predicate: Predicate, head: Term, body: Term, remove: bool
) -> Frame | None:
    args = arguments_of(head)
    candidates = predicate.candidates(args)
    entry = next_match(args, candidates)
    frame = (_take_clause, then, m, args, body, candidates, predicate if remove else None)
    return None if entry is None else _take_clause(frame, entry)


def _take_clause(frame: Frame, entry: ClauseEntry) -> Frame | None:
    _, then, m, args, body, candidates, removing_from = frame
    if (following := next_match(args, candidates)) is not None:
        m.choices.append((len(m.trail), frame, following))
    if not _unify_entry(m, entry, args, body):
        return None
    if removing_from is not None:
        removing_from.remove(entry)
    return cast(Frame, then)


def _unify_entry(m: Machine, entry: ClauseEntry, args: Sequence[Term], body: Term) -> bool:
    if entry.body is None:
        return all(map(m.unify, args, entry.args)) and m.unify(body, "true")
    own_body, *own = args_of(copy_term(("", entry.body, *entry.args)))
    return all(map(m.unify, own, args)) and m.unify(own_body, body)


@table.deterministic("retractall")
def retractall(m: Machine, head: Term) -> bool:
    head = callable_of(head)
    key, args, mark = key_of(head), arguments_of(head), len(m.trail)
    predicate = changeable(m, key) or m.database.create(key)
    for entry in predicate.candidates(args):
        matches = _unify_entry(m, entry, args, Var())
        m.undo(mark)
        if matches:
            predicate.remove(entry)
    return True


def _key_named(term: Term) -> Key:
    from thusly.prolog.builtins.flags import MAX_ARITY

    term = unqualified(term)
    if type(term) is Var:
        raise instantiation_error()
    if type(term) is not tuple or key_of(term) not in (("/", 2), ("//", 2)):
        raise type_error("predicate_indicator", term)
    name, arity = unqualified(term[1]), deref(term[2])
    if type(name) is Var or type(arity) is Var:
        raise instantiation_error()
    if type(name) is not str:
        raise type_error("atom", name)
    if type(arity) is not int:
        raise type_error("integer", arity)
    if arity < 0:
        raise domain_error("not_less_than_zero", arity)
    if arity > MAX_ARITY:
        raise representation_error("max_arity")
    return name, arity + 2 * (term[0] == "//")


def _keys_named(term: Term) -> list[Key]:
    """The predicates in a list or a comma sequence of indicators."""
    keys, stack = [], [resolve(term)]
    while stack:
        term = stack.pop()
        if key_of(term) in ((",", 2), (CONS, 2)):
            stack += reversed(args_of(term))
        elif key_of(term) == ("as", 2):
            stack.append(args_of(term)[0])
        elif term != NIL:
            keys.append(_key_named(term))
    return keys


@table.deterministic("abolish", arities=(1, 2))
def abolish(m: Machine, *named: Term) -> bool:
    key = _key_named(named[0] if len(named) == 1 else ("/", *named))
    is_iso = m.flags.get("iso")
    predicate = (not is_iso and m.database.find(key)) or changeable(m, key)
    if predicate is not None:
        m.database.abolish(predicate)
    return True


@table.deterministic("dynamic")
def dynamic(m: Machine, named: Term) -> bool:
    for key in _keys_named(named):
        predicate = m.database.find(key) or m.database.create(key)
        if not predicate.dynamic:
            predicate.dynamic = predicate.touched = True
            m.linker.redefined(key)
    return True


@table.deterministic("discontiguous", "multifile")
def discontiguous(m: Machine, named: Term) -> bool:
    _keys_named(named)
    return True


@table.deterministic("table")
def declare_tabled(m: Machine, named: Term) -> bool:
    for key in set(_keys_named(named)) - m.database.tabled:
        m.database.tabled.add(key)
        m.linker.redefined(key)
    return True


@table.deterministic("abolish_all_tables")
def abolish_all_tables(m: Machine) -> bool:
    m.linker.drop_tables()
    m.database.forget_demand()
    return True


def _with_clauses(m: Machine, name: Term, arity: Term) -> Iterator[Key]:
    keys = [(name, arity)] if type(name) is str and type(arity) is int else m.database.names()
    for key in keys:
        if (type(name) is Var or name == key[0]) and m.database.find(key) is not None:
            yield key


@table.nondeterministic("current_predicate")
def current_predicate(m: Machine, named: Term) -> Iterator[tuple[Term, ...]]:
    bare = unqualified(named)
    name: Term = Var()
    arity: Term = Var()
    if type(bare) is not Var:
        if type(bare) is tuple and key_of(bare) == ("/", 2):
            name, arity = unqualified(bare[1]), deref(bare[2])
        if (
            key_of(bare) != ("/", 2)
            or type(name) not in (Var, str)
            or type(arity) not in (Var, int)
        ):
            raise type_error("predicate_indicator", named)
    for key in _with_clauses(m, name, arity):
        yield (with_module_of(named, ("/", *key)),)


def with_module_of(model: Term, term: Term) -> Term:
    """The term, qualified as the model is, be it `M:Head`, `M:(Name/Arity)` or `(M:Name)/Arity`."""
    if key_of(model) == (":", 2):
        return (":", Var(), term)
    if key_of(term) == ("/", 2) == key_of(model) and key_of(deref(args_of(model)[0])) == (":", 2):
        name, arity = args_of(term)
        return ("/", (":", Var(), name), arity)
    return term


def _most_general(key: Key) -> Term:
    return make_term(key[0], [Var() for _ in range(key[1])])


@table.nondeterministic("current_predicate")
def current_head(m: Machine, name: Term, head: Term) -> Iterator[tuple[Term, ...]]:
    bare = unqualified(head)
    wanted: tuple[Any, Any] = (name, Var()) if type(bare) is Var else key_of(callable_of(bare))
    for key in _with_clauses(m, *wanted):
        yield key[0], with_module_of(head, _most_general(key))


@table.nondeterministic("predicate_property")
def predicate_property(m: Machine, head: Term, wanted: Term) -> Iterator[tuple[Term, ...]]:
    bare = unqualified(head)
    for key in m.database.names() if type(bare) is Var else [key_of(callable_of(bare))]:
        for each in _properties(m, key):
            if type(wanted) is Var or key_of(wanted) == key_of(each):
                yield with_module_of(head, _most_general(key)), each


def _properties(m: Machine, key: Key) -> list[Term]:
    predicate = m.database.find(key)
    if predicate is None:
        if m.code.builtin(key):
            return ["built_in", "system", "static", "defined", "visible"]
        predicate = m.linker.library_predicate(key)
        if predicate is None:
            return []
    return [
        "dynamic" if predicate.dynamic else "static",
        *("defined", "visible", "interpreted"),
        ("number_of_clauses", len(predicate.entries)),
        *(["tabled"] if key in m.database.tabled else []),
    ]
