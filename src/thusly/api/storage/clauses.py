"""The difference between two states of Prolog, as JSON. A checkpoint's is from the first."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from copy import copy
from itertools import takewhile
from random import Random
from typing import Any

from thusly.api.storage.values import Codec, Unstorable, refusal
from thusly.core.cells import freeze, thaw
from thusly.core.operators import Operator, Operators
from thusly.core.terms import (
    Key,
    Term,
    Var,
    Variable,
    args_of,
    indicator,
    instantiate,
    key_of,
    make_term,
    map_leaves,
)
from thusly.core.values import box, from_cell
from thusly.prolog.builtins.global_variables import Recorded
from thusly.prolog.clause_index import ClauseEntry
from thusly.prolog.predicates import entry_of, entry_of_row, row_of
from thusly.prolog.snapshot import PredicateState, PrologState
from thusly.syntax.model import Rules

_FAMILIES = ("variables", "counters", "records", "stems", "consulted")
"""The machine's global values that are saved, beside its random generator."""
_GONE = object()
_TOLD = PredicateState("stored", dynamic=True)


class PrologCodec:
    """Writes what has changed in a machine, and applies that to the state before."""

    def __init__(self, rules: Rules, codec: Codec) -> None:
        self._rules = rules
        self._codec = codec

    def difference(self, old: PrologState, new: PrologState, told: Container[Key]) -> list[Any]:
        """A list of changes, which is empty if there are none."""
        changes: list[Any] = []
        for key in {**old.predicates, **new.predicates}:
            before, after = old.predicates.get(key), new.predicates.get(key)
            # That a relation was told is on record already, and asking about it changes nothing.
            is_implied = not before and key in told and key not in self._rules.declared
            if before != after and not (is_implied and after == _TOLD):
                try:
                    changes.append(["predicate", *key, self._write_predicate(key, before, after)])
                except Unstorable as error:
                    raise refusal(f"a clause of `{indicator(key)}`", error) from None
        if (generator := new.globals.get("random")) is not None:
            state = generator.getstate()
            if "random" not in old.globals or old.globals["random"].getstate() != state:
                changes.append(["random", state[0], state[1], state[2]])
        for family in _FAMILIES:
            for name, value in _changed(old.globals.get(family, {}), new.globals.get(family, {})):
                try:
                    written = None if value is _GONE else self._write_global(family, value)
                except Unstorable as error:
                    raise refusal(f"the global value `{name}`", error) from None
                changes.append(["global", family, self._codec.write(box(name)), written])
        for name, value in _changed(old.flags, new.flags):
            if value is not _GONE:
                term = box(value) if type(value) is bool else value
                changes.append(["flag", name, self._write_term(term)])
        for table, operators in vars(new.operators).items():
            if operators != (earlier := getattr(old.operators, table)):
                for name, value in _changed(earlier, operators):
                    changes.append(["operator", table, name, None if value is _GONE else value])
        changes += [["tabled", *key, key in new.tabled] for key in old.tabled ^ new.tabled]
        if new.version and not old.version:
            changes.append(["edited"])
        return changes

    def applied(self, old: PrologState, changes: Sequence[Any]) -> PrologState:
        predicates, tabled, flags = dict(old.predicates), set(old.tabled), dict(old.flags)
        values = {family: copy(named) for family, named in old.globals.items()}
        operators, version = old.operators.copy(), old.version
        for change in changes:
            match change:
                case ["predicate", name, arity, None]:
                    predicates.pop((name, arity), None)
                case ["predicate", name, arity, written]:
                    key = name, arity
                    predicates[key] = self._read_predicate(key, predicates.get(key), written)
                case ["global", family, name, written]:
                    named, name = values.setdefault(family, {}), _global_name(self._codec, name)
                    if written is None:
                        del named[name]
                    else:
                        named[name] = self._read_global(family, written)
                case ["random", version_of_state, words, spare]:
                    values["random"] = Random()
                    values["random"].setstate((version_of_state, tuple(words), spare))
                case ["flag", name, written]:
                    value = self._read_term(written)
                    flags[name] = from_cell(freeze(value)) if name == "iso" else value
                case ["operator", table, name, operator]:
                    _declare(operators, table, name, operator)
                case ["tabled", name, arity, is_tabled]:
                    (tabled.add if is_tabled else tabled.discard)((name, arity))
                case ["edited"]:
                    version = 1
                case _:
                    raise ValueError(change)
        return PrologState(predicates, frozenset(tabled), flags, operators, values, version)

    def _write_predicate(
        self, key: Key, before: PredicateState | None, after: PredicateState | None
    ) -> list[Any] | None:
        """Its kind, whether it is dynamic, and the clauses put in front, dropped and put behind."""
        if after is None:
            return None
        if after.entries is None:
            return [after.kind, after.dynamic]
        old, new = (before and before.entries) or (), after.entries
        staying = set(old).intersection(new)
        front = list(takewhile(lambda entry: entry not in staying, new))
        back = new[len(front) + len(staying) :]
        dropped = [at for at, entry in enumerate(old) if entry not in staying]
        places = {id(clause): at for at, clause in enumerate(self._rules.clauses.get(key, ()))}

        def write(entry: ClauseEntry) -> Any:
            """One of the program's clauses is its number, so that proofs can still cite it."""
            if id(entry.clause) in places:
                return places[id(entry.clause)]
            body = "true" if entry.body is None else entry.body
            return self._write_term((":-", make_term(key[0], entry.args), body))

        return [after.kind, after.dynamic, [*map(write, front)], dropped, [*map(write, back)]]

    def _read_predicate(
        self, key: Key, before: PredicateState | None, written: list[Any]
    ) -> PredicateState:
        kind, dynamic, *edits = written
        if not edits:
            return PredicateState(kind, dynamic)

        def read(clause: Any) -> ClauseEntry:
            if type(clause) is int:
                own = self._rules.clauses[key][clause]
                return entry_of(own.head, own.body, own)
            entry = entry_of(*args_of(self._read_term(clause)))
            is_row = kind == "stored" and entry.body is None
            return entry_of_row(row_of(entry.args)) if is_row else entry

        front, dropped, back = edits[0], set(edits[1]), edits[2]
        old = (before and before.entries) or ()
        staying = [entry for at, entry in enumerate(old) if at not in dropped]
        return PredicateState(kind, dynamic, (*map(read, front), *staying, *map(read, back)))

    def _write_global(self, family: str, value: Any) -> Any:
        if family == "consulted":
            return value
        return self._write_term(("-", value.name, value.term) if family == "records" else value)

    def _read_global(self, family: str, written: Any) -> Any:
        if family == "consulted":
            return tuple(map(tuple, written))
        term = self._read_term(written)
        return Recorded(key_of(args_of(term)[0]), *args_of(term)) if family == "records" else term

    def _write_term(self, term: Term) -> Any:
        names: dict[Var, Variable] = {}

        def named(leaf: Any) -> Any:
            is_variable = type(leaf) is Var
            return names.setdefault(leaf, Variable(f"_{len(names)}")) if is_variable else leaf

        return self._codec.write(freeze(map_leaves(term, named)))

    def _read_term(self, written: Any) -> Term:
        return instantiate(thaw(self._codec.read(written)), {})


def _changed(old: Mapping[Any, Any], new: Mapping[Any, Any]) -> list[tuple[Any, Any]]:
    """By identity, as comparing long terms would recurse."""
    lost = [(name, _GONE) for name in old if name not in new]
    return lost + [(name, value) for name, value in new.items() if old.get(name) is not value]


def _global_name(codec: Codec, written: Any) -> Any:
    name = codec.read(written)
    return name if type(name) in (str, int) else name[1]


def _declare(operators: Operators, table: str, name: str, operator: list[Any] | None) -> None:
    if operator is None:
        vars(operators)[table].pop(name, None)
    else:
        vars(operators)[table][name] = Operator(*operator)
