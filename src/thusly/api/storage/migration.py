"""A state that was saved under one program, moved to a changed one, or refused by name."""

from __future__ import annotations

from contextlib import suppress
from io import StringIO

from thusly.api import updates
from thusly.api.code import Code
from thusly.api.engines import Engines
from thusly.api.snapshot import Snapshot
from thusly.api.storage.clauses import PrologCodec
from thusly.api.storage.refraction import carry_over
from thusly.api.storage.schema import SchemaChange
from thusly.api.storage.values import Codec
from thusly.core.budget import Budget, collector_paused
from thusly.core.cells import Row
from thusly.core.errors import Error
from thusly.core.terms import Key, indicator
from thusly.prolog.snapshot import PrologState, initial_state
from thusly.store import KeyClash, Store
from thusly.store.keys import require_one_row_per_key
from thusly.syntax.model import Rules


def migrated(old: Engines, code: Code, path: str, budget: Budget) -> Engines:
    """Facts that the text has gained or lost are added or removed, and new directives are run."""
    # The old rules are only asked what has fired, and have nothing to say.
    old.write_to(StringIO())
    try:
        with collector_paused():
            new = _migrated(old, code)
    except Error as error:
        raise Error(
            f"{path} does not fit the rules as they are now: {error.message}",
            hint="The file is as it was. To change its facts, open it with the earlier rules.",
        ) from error
    earlier = {each.span.text for each in old.code.rules.directives}
    if directives := [each for each in code.rules.directives if each.span.text not in earlier]:
        new.machine().run_directives(budget, directives)
    return new


def _migrated(old: Engines, code: Code) -> Engines:
    schema, stated = SchemaChange(old.code, code), old.code.first_store
    store, told = code.empty_store(), set[Key]()
    store.version = old.store.version
    for key in old.store.keys():  # noqa: SIM118 - a store is not a mapping.
        _move_facts(key, old.store, stated, code, schema, store)
    for key in old.told:
        with suppress(Error):
            told.add(schema.key(key))
    removals = []
    for key, row, age, time in old.store.removals:
        with suppress(Error):
            removals.append((schema.key(key), schema.row(key, row), age, time))
    store.recall_removals(removals)
    prolog = _moved_clauses(old, code.rules, schema)
    new = Engines.resume(code, Snapshot(store, told, old.fact_files, prolog, None))
    carry_over(old, new, schema)
    _restate_facts(new, stated, schema)
    return new


def _move_facts(
    key: Key, source: Store, stated: Store, code: Code, schema: SchemaChange, target: Store
) -> None:
    """Rows keep their ages. Those that only the old text stated may go if they no longer fit."""
    rows = source.told(key).rows
    try:
        aged = {schema.row(key, row): age for row, age in rows.items()}
        schema.require_fit(key, list(aged))
    except Error:
        if not all(row in stated.told(key) for row in rows):
            raise
        return
    key, record = schema.key(key), code.rules.records.get(schema.key(key))
    if record is not None and record.key_columns:
        try:
            require_one_row_per_key(key, record.key_columns, target.told(key), aged)
        except KeyClash as clash:
            raise updates.second_value(clash, record) from None
    target.told(key).add_all(aged)


def _restate_facts(new: Engines, stated: Store, schema: SchemaChange) -> None:
    before: set[tuple[Key, Row]] = set()
    for key in stated.keys():  # noqa: SIM118 - a store is not a mapping.
        with suppress(Error):
            rows = [schema.row(key, row) for row in stated.told(key)]
            schema.require_fit(key, rows)
            before.update((schema.key(key), row) for row in rows)
    now = dict.fromkeys((fact.key, fact.row) for fact in new.code.rules.facts)
    for key, row in sorted(
        before - now.keys(), key=lambda f: new.store.told(f[0]).rows.get(f[1], 0)
    ):
        new.store.untell(key, row)
    for key, row in now:
        if (key, row) not in before:
            try:
                new.store.tell(key, row)
            except KeyClash as clash:
                raise updates.second_value(clash, new.code.rules.records[key]) from None


def _moved_clauses(old: Engines, rules: Rules, schema: SchemaChange) -> PrologState | None:
    """What was asserted and declared, as the same changes to the new program."""
    if (state := old.prolog_state()) is None:
        return None
    before, predicates = old.code.rules, {}
    for key, predicate in state.predicates.items():
        is_same = _clause_texts(before, key) == _clause_texts(rules, key)
        if is_same and not schema.is_reshaped(key):
            predicates[key] = predicate
        elif predicate.entries is not None or predicate.kind == "abolished":
            raise Error(f"`{indicator(key)}` was changed both by Prolog and in the rules")
    codec, state = Codec([]), state._replace(predicates=predicates)
    changes = PrologCodec(before, codec).difference(initial_state(before), state, old.told)
    return PrologCodec(rules, codec).applied(initial_state(rules), changes)


def _clause_texts(rules: Rules, key: Key) -> list[str]:
    return [clause.span.text for clause in rules.clauses.get(key, ())]
