"""Calls of definitions that the Datalog engine answers, under demand, in place of a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thusly.core.cells import Row, freeze, thaw
from thusly.core.terms import Key, Var, deref
from thusly.prolog.copying import is_ground
from thusly.prolog.frames import Frame, Step
from thusly.store import Columns

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine


def demanded_step(m: Machine, key: Key, tabled: Step) -> Step:
    """The step of a defined relation. The calls that are declined go to `tabled`."""
    database = m.database
    declined_at: dict[Columns, int] = {}

    def call(frame: Frame) -> Frame | None:
        if database.demand is None or m.tracer is not None:
            return tabled(frame)
        if database.store.version < database.demanded_from:
            return tabled(frame)
        args = tuple(map(deref, frame[2:]))
        columns = tuple([at for at, a in enumerate(args) if type(a) is not Var and is_ground(a)])
        if declined_at.get(columns) == database.store.version:
            return tabled(frame)
        values = tuple([freeze(args[at]) for at in columns])
        found = database.demand(key, columns, values, m.budget)
        if found is None:
            declined_at[columns] = database.store.version
            return tabled(frame)
        relation, foundation = found
        if m.reader is not None:
            database.note_reader(foundation, m.reader)
        rows = relation.search(columns, values[0] if len(values) == 1 else values)
        cursor = relation.cursor(rows)
        free = [(at, arg) for at, arg in enumerate(args) if at not in columns]
        row = next(cursor.rest, None)
        return None if row is None else _take_row((_take_row, frame[1], m, cursor, free), row)

    return call


def _take_row(frame: Frame, row: Row) -> Frame | None:
    _, _, m, cursor, free = frame
    if (following := next(cursor.rest, None)) is not None:
        m.choices.append((len(m.trail), frame, following))
    for at, arg in free:
        if not m.unify(arg, thaw(row[at])):
            return None
    then: Frame = frame[1]
    return then
