"""Partial matches that outlast one search: Rete's beta memory (Forgy, 1982), kept on demand.

A match that has gone is dropped when a search next meets it. One that lacks partners is set aside
until a row comes or goes that could give it some.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from heapq import merge
from itertools import count
from math import inf, isfinite
from operator import attrgetter
from typing import Any, NamedTuple

from thusly.compiler.emitter import JoinEmitter
from thusly.compiler.matcher import matcher
from thusly.compiler.module import Module
from thusly.compiler.range_scans import key_value
from thusly.compiler.ranked_join_plan import has_age
from thusly.compiler.ranked_scans import ChangeKind, ChangeLog
from thusly.compiler.runtime import Relations
from thusly.compiler.shortlist_plan import Core, adds_exactly
from thusly.compiler.steps import by_name
from thusly.core.cells import Row
from thusly.core.errors import Error, LimitError
from thusly.core.ordering import row_key
from thusly.core.terms import Variable
from thusly.productions.shortlists import KeyTest, PartialMatch, Shortlist
from thusly.store import Columns
from thusly.store.sort_keys import kind_of
from thusly.syntax.analysis.binding import binds, variables_of, walk
from thusly.syntax.analysis.ordering import order
from thusly.syntax.conditions import Condition, Match
from thusly.syntax.model import Rules

SPARE_CHANGES = 1_000
"""All is forgotten after this many changes, and two more for each match that was first found."""


class _PartnerWatch(NamedTuple):
    """A change that may give a match partners, if its row has in `columns` what is `awaited`.

    `awaited` joins the partners ahead of this one, and so works for `B is A - 1 and not job(B)`.
    """

    kind: ChangeKind
    columns: Columns
    awaited: Callable[..., Iterator[Row]]


def _watches(
    rules: Rules, partners: Sequence[Condition], given: Sequence[Variable]
) -> Iterator[_PartnerWatch]:
    ordered, known = order(partners, given), set(given)
    for at, condition in enumerate(ordered):
        for fact in walk([condition]):
            if isinstance(fact, Match):
                args = {c: arg for c, arg in enumerate(fact.args) if variables_of(arg) <= known}
                awaited = matcher(rules, ordered[:at], given, list(args.values()), indexed=True)
                yield _PartnerWatch((fact.key, fact is condition), tuple(args), awaited)
        known |= binds(condition)


class CoreCode:
    """The functions of one core. A match has cells for `variables`; a bucket, for `grouping`."""

    def __init__(self, rules: Rules, core: Core, context: Sequence[Variable]) -> None:
        self.core = core
        bound = set[Variable]().union(*map(binds, core.facts))
        self.grouping = tuple(each for each in context if each in bound)
        own = by_name(bound.difference(context))
        self.variables = variables = (*self.grouping, *own)
        self.given = (*context, *own)
        self.fill = matcher(rules, core.facts, self.grouping, variables)
        self.from_rows = [
            (fact.key, matcher(rules, core.facts, (), variables, seed=fact)) for fact in core.facts
        ]
        self.partners = matcher(rules, core.partners, variables, (), indexed=True)
        self.limits = [
            (each.is_lower, matcher(rules, [each.condition], self.given, (), indexed=True))
            for each in core.limits
        ]
        self.watches = list(_watches(rules, core.partners, variables))
        self.aged = sum(has_age(rules, fact) for fact in core.facts)
        self.loose = [variables.index(each) for each in core.loose]
        function = partial(_function, rules, variables)
        self.marks = function(self._marks)
        self.weight = function(lambda out: "0" if core.weight is None else out.number(core.weight))
        self.key = function(lambda out: key_value(out, core.limits[0].key) if core.limits else "0")

    def _marks(self, out: JoinEmitter) -> str:
        marks = [
            f"{out.rows(fact.key)}.get({out.row(fact.args)})"
            if has_age(out.rules, fact)
            else f"({out.row(fact.args)} in {out.rows(fact.key)})"
            for fact in self.core.facts
        ]
        return f"({', '.join(marks)},)"


def _function(
    rules: Rules, bound: Sequence[Variable], value: Callable[[JoinEmitter], str]
) -> Callable[..., Any]:
    module = Module()
    out = JoinEmitter(module, rules, "value", bound)
    out.line(f"return {value(out)}")
    out.finish()
    function: Callable[..., Any] = module.load()["value"]
    return function


class KeptMatches:
    """The matches of one core in one working memory, for the buckets that are asked for twice.

    A bucket has a shortlist for each kind of key. `_listed` has the matches that are on one, and
    `_aside` those that wait for a change, under each watch and the cells that it looks for.
    """

    def __init__(self, code: CoreCode, relations: Relations, budget: Any, newest: bool) -> None:
        self._code = code
        self._state = relations, None, budget
        self._sign = -1 if newest else 1
        self._serials = count()
        self.log = ChangeLog(
            {*((key, True) for key, _ in code.from_rows), *(each.kind for each in code.watches)}
        )
        self._forget()

    def _forget(self) -> None:
        self._asked: set[Row] = set()
        self._buckets: dict[Row, dict[Hashable, Shortlist]] = {}
        self._listed: dict[tuple[Row, tuple[Any, ...]], PartialMatch] = {}
        self._aside: dict[tuple[int, Row], dict[int, PartialMatch]] = defaultdict(dict)
        self.is_exact = True
        """Whether every weight can take an offset without rounding."""
        self._room = SPARE_CHANGES
        self.log.restart(0)

    def has(self, bucket: Row) -> bool:
        """Bring the bucket up to date, unless this is the first time that it is asked for."""
        if self.log.has_overflowed or self._room < 0:
            self._forget()
        self._catch_up()
        if bucket in self._buckets:
            return True
        if bucket not in self._asked:
            self._asked.add(bucket)
            self._room -= 1
            return False
        by_kind: dict[Hashable, list[PartialMatch]] = defaultdict(list)
        for match in self._new(self._code.fill(*self._state, *bucket)):
            self._listed[match.cells, match.marks] = match
            by_kind[kind_of(match.key)].append(match)
        self._buckets[bucket] = {kind: Shortlist(each) for kind, each in by_kind.items()}
        self._room += 1 + 2 * sum(map(len, by_kind.values()))
        self.log.restart(max(self._room, 1))
        return True

    def best_first(self, bucket: Row, context: Row) -> Iterator[Row]:
        """The cells beyond the bucket's of each match that has partners and is within limits."""
        code, state, width = self._code, self._state, len(bucket)
        lists, listed, aside = self._buckets[bucket], self._listed, self._aside

        def passes(limit: Callable[..., Iterator[Row]], cells: Row) -> bool:
            return next(limit(*state, *context, *cells[width:]), None) is not None

        tests: list[KeyTest] = [(side, partial(passes, limit)) for side, limit in code.limits]
        scans = [each.passing(tests) for each in lists.values()]
        for match in scans[0] if len(scans) == 1 else merge(*scans, key=attrgetter("rank")):
            is_there = code.marks(*state, *match.cells) == match.marks
            awaited = self._awaited(match) if is_there else []
            if awaited is None:
                yield match.cells[width:]
            elif listed.get((match.cells, match.marks)) is match:
                del listed[match.cells, match.marks]
                lists[kind_of(match.key)].remove(match)
                for change in awaited:
                    aside[change][match.rank[-1]] = match

    def _awaited(self, match: PartialMatch) -> list[tuple[int, Row]] | None:
        """The changes that could give it partners, or None if it has some."""
        code, arguments = self._code, (*self._state, *match.cells)
        try:
            if not code.core.partners or next(code.partners(*arguments), None) is not None:
                return None
            watches = enumerate(code.watches)
            return [(at, cells) for at, watch in watches for cells in watch.awaited(*arguments)]
        except LimitError:
            raise
        except Error:
            return None  # It is left to the search, which knows the test's guards.

    def _catch_up(self) -> None:
        code, width = self._code, len(self._code.grouping)
        for kind, rows in self.log.take().items():
            for key, from_rows in code.from_rows:
                if kind == (key, True):
                    present = self._state[0][key].rows
                    found = from_rows(*self._state, [row for row in rows if row in present])
                    for match in self._new(c for c in found if c[:width] in self._buckets):
                        self._room -= 1
                        self._list(match)
            for number, watch in enumerate(code.watches):
                for row in rows if watch.kind == kind and self._aside else ():
                    cells = tuple([row[column] for column in watch.columns])
                    for match in self._aside.pop((number, cells), {}).values():
                        self._list(match)

    def _list(self, match: PartialMatch) -> None:
        if (match.cells, match.marks) not in self._listed:
            self._listed[match.cells, match.marks] = match
            lists = self._buckets[match.cells[: len(self._code.grouping)]]
            if (kind := kind_of(match.key)) not in lists:
                lists[kind] = Shortlist(())
            lists[kind].add(match)

    def _new(self, found: Iterable[Row]) -> Iterator[PartialMatch]:
        code, state = self._code, self._state
        for cells in found:
            marks = code.marks(*state, *cells)
            ages = [self._sign * age for age in marks[: code.aged]]
            values = [row_key(tuple([cells[at] for at in code.loose]))] if code.loose else ()
            rank = self._negated_weight(cells), *ages, *values, next(self._serials)
            yield PartialMatch(rank, cells, marks, self._key(cells) if code.limits else None)

    def _negated_weight(self, cells: Row) -> Any:
        """One that is no number comes first, so that a whole match raises its error at once."""
        try:
            weight = self._code.weight(*self._state, *cells)
            if self._code.core.offsets and not adds_exactly(weight):
                self.is_exact = False
            return -weight if type(weight) is int or isfinite(weight) else -inf
        except LimitError:
            raise
        except (Error, TypeError, ArithmeticError):
            return -inf

    def _key(self, cells: Row) -> Any:
        try:
            key = self._code.key(*self._state, *cells)
        except LimitError:
            raise
        except Error:
            return None
        return None if kind_of(key) is None else key
