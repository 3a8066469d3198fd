"""Rows from databases, data frames and objects."""

import sqlite3
from collections import namedtuple
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pydantic
import pytest
import sqlalchemy

import thusly


def added(fields, rows):
    kb = thusly.parse(f"record part(price: decimal). record r({fields}).").start()
    kb.add_all("r", rows)
    return [tuple(row) for row in kb.facts("r")]


def selected(*queries):
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        return [row for query in queries for row in database.execute(query)]


def through_sqlalchemy(query):
    engine = sqlalchemy.create_engine("sqlite://", poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        return connection.execute(sqlalchemy.text(query)).all()


@dataclass
class Shouted:
    B: int
    A: int


@pytest.mark.parametrize(
    "rows",
    [
        selected("select 2 as B, 1 as A"),
        selected("select 2 as B, 1 as a", "select 1 as A, 2 as B"),
        selected("select 1 as A, 1 + 1"),
        through_sqlalchemy("select 2 as B, 1 as A"),
        [{"B": 2, "A": 1}],
        [namedtuple("Row", "B A")(2, 1)],
        [Shouted(2, 1)],
        pd.DataFrame({"B": [2], "A": [1]}).set_index("A"),
        pl.DataFrame({"B": [2], "A": [1]}),
    ],
)
def test_names_match_in_any_case(rows):
    assert added("a, b", rows) == [(1, 2)]


def test_a_name_that_is_given_twice_is_refused():
    with pytest.raises(thusly.Error, match="2 columns are named `ab`"):
        added("ab, c", [{"Ab": 1, "AB": 2, "c": 3}])


class Model(pydantic.BaseModel):
    a: int


def test_a_row_s_own_attributes_are_not_its_columns():
    assert added("t, count, keys", through_sqlalchemy("select 3 keys, 2 count, 1 t")) == [(1, 2, 3)]
    absent = "a, t: optional(int), count: optional(int), copy: optional(int)"
    for rows in through_sqlalchemy("select 1 a"), [namedtuple("Row", "a")(1)], [Model(a=1)]:
        assert added(absent, rows) == [(1, None, None, None)]


@pytest.mark.parametrize(
    ("kind", "rows", "value"),
    [
        ("int", pd.DataFrame({"v": [3, None]}).dropna(), 3),
        ("optional(int)", pd.DataFrame({"v": [3, None]}).dropna().to_dict("records"), 3),
        ("int", [Decimal(3)], 3),
        ("float", [Decimal("0.1")], 0.1),
        ("bool", selected("select 1 as v"), True),
        ("bool", [0], False),
        ("text", [UUID(int=1)], "00000000-0000-0000-0000-000000000001"),
        ("decimal", [np.float32(19.99)], Decimal("19.99")),
        ("decimal", np.array([[19.99]] * 9, "float32"), Decimal("19.99")),
        ("decimal", pd.DataFrame({"v": [19.99]}, dtype="float32"), Decimal("19.99")),
        ("optional(decimal)", pl.DataFrame({"v": [19.99]}, {"v": pl.Float32}), Decimal("19.99")),
        ("list(decimal)", [(np.array([19.99], "float32"),)], [Decimal("19.99")]),
    ],
)
def test_values_are_converted_without_loss(kind, rows, value):
    assert repr(added(f"v: {kind}", rows)) == repr([(value,)])


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("int", 2.5),
        ("int", 2.0**60),
        ("int", Decimal("NaN")),
        ("bool", 2),
        ("float", Decimal("0.10000000000000000001")),
        ("decimal", "1,234"),
        ("datetime", "2026-01-31+02:00"),
    ],
)
def test_what_would_be_lost_or_guessed_is_refused(kind, value):
    with pytest.raises(thusly.Error, match=f"must be {kind}"):
        added(f"v: {kind}", [(value,)])


@pytest.mark.parametrize("declared", ["", "record t(a, b).", "record t(a: number, b: text)."])
@pytest.mark.parametrize("last", [(2, "y"), (2.5, "y"), (2, "[]"), (True, "y"), (2, 3)])
def test_rows_added_together_are_those_added_one_by_one(declared, last):
    def outcome(add):
        kb = thusly.parse(declared, warn=False).start()
        try:
            add(kb)
        except thusly.Error:
            return None
        return repr(kb.facts("t")), kb.holds("t(_, X), X == []")

    rows = [(1, "x"), last]
    together = outcome(lambda kb: kb.add_all("t", rows))
    assert together == outcome(lambda kb: [kb.add("t", *row) for row in rows])
