"""The state of a consultation, and the built-ins that its rules call.

To ask only what is needed, a goal is first tried quietly, as in MYCIN's preview (Buchanan and
Shortliffe, 1984). An open question then fails, and counts as a doubt. So a quiet success is sure,
and a quiet failure is sure if no doubt arose on the way.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from thusly.core.cells import Cell, freeze
from thusly.core.source import Span
from thusly.core.terms import Boxed, Pattern, Term, Var, Variable, map_leaves
from thusly.prolog.consultation.linear_tabling import Doubts, LinearTables
from thusly.prolog.protocol import Port, Registry, Tracer, in_library
from thusly.results.question import reply_to
from thusly.syntax.vocabulary import Askable, Values

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()

# Each question is told its chain, which in a deep recursion would take quadratic time.
_LONGEST_CHAIN = 100


class Need(NamedTuple):
    """A rule that is being tried, and the goal that it would give."""

    goal: Cell
    span: Span | None


class _Link(NamedTuple):
    goal: Term
    span: Span | None
    outer: _Link | None


class Interview:
    """One goal's consultation. `put` asks a question, and records the reply in the store."""

    def __init__(self, m: Machine, put: Callable[[Askable, Values, list[Need]], None]) -> None:
        self._m = m
        self._put = put
        self.chain: _Link | None = None
        self.is_quiet = False
        self.doubts = Doubts()
        self.has_listed_replies = False
        """Whether some goal has read all of an askable's facts, which a reply may add to."""
        self._forget()
        # Tables from before took each open question as a no.
        m.linker.drop_tables()

    def _moment(self) -> tuple[int, int]:
        return self._m.database.store.version, self._m.version

    def _forget(self) -> None:
        self._aloud, self._quiet = (LinearTables(self._m, self.doubts) for _ in range(2))
        self._seen = self._moment()

    @property
    def tables(self) -> LinearTables:
        if self._seen != self._moment() and not (self._aloud.innermost or self._quiet.innermost):
            self._forget()
        return self._quiet if self.is_quiet else self._aloud

    @contextmanager
    def under_way(self) -> Iterator[None]:
        """Let the machine ask. At any other time, it answers from what it has been told."""
        linker = self._m.linker
        outer, linker.interview = linker.interview, self
        tracer = self._m.tracer
        self._m.tracer = hushed = tracer and partial(self._trace, tracer)
        try:
            yield
        finally:
            linker.interview = outer
            if self._m.tracer is hushed:
                self._m.tracer = tracer
            # These rows would outlive their facts, as no table rests on them.
            for key in linker.tables.keys() & self._m.code.consultation.asking:
                linker.tables[key].by_key.clear()

    def _trace(self, tracer: Tracer, port: Port, depth: int, goal: Term) -> None:
        if not self.is_quiet:
            tracer(port, depth, goal)

    def settle(self, askable: Askable, values: Values) -> None:
        """Put a question to the user, unless it has a reply."""
        m = self._m
        if reply_to(m.database.store, askable, values) is not None:
            return
        if self.is_quiet:
            self.doubts.count += 1
            return
        needs, link = [], self.chain
        while link is not None and len(needs) < _LONGEST_CHAIN:
            needs.append(Need(goal_cell(link.goal), link.span))
            link = link.outer
        stay_valid = self._seen == self._moment() and not self.has_listed_replies
        budget, began, m.linker.interview = m.budget, monotonic(), None
        try:
            self._put(askable, values, needs)
        finally:
            m.linker.interview = self
            if budget.deadline is not None:
                budget.deadline += monotonic() - began
        self._quiet = LinearTables(m, self.doubts)
        if stay_valid:
            self._seen = self._moment()

    def assign(self, name: str, value: object) -> None:
        """Set an attribute until the search backtracks."""
        self._m.on_backtrack(partial(setattr, self, name, getattr(self, name)))
        setattr(self, name, value)


def goal_cell(goal: Term) -> Cell:
    """The goal as it is now, with `_` for each unbound variable."""
    blanks: dict[Var, Variable] = {}

    def leaf(part: Term) -> Pattern:
        return blanks.setdefault(part, Variable(f"_#{len(blanks)}")) if type(part) is Var else part

    return freeze(map_leaves(goal, leaf))


def _of(m: Machine) -> Interview:
    interview = m.linker.interview
    assert interview is not None
    return interview


def _quietly(goal: Term) -> Term:
    # An error is left for the real attempt, which may never get so far.
    return (",", "$hush", in_library(("catch", goal, ("error", Var(), Var()), "$aloud")))


def surely(goal: Term) -> Term:
    """A goal that holds if this one does whatever the open questions' replies may be."""
    return ("\\+", ("\\+", _quietly(goal)))


@table.deterministic("$enter_rule")
def enter_rule(m: Machine, span: Boxed, goal: Term) -> bool:
    _of(m).assign("chain", _Link(goal, span[1], _of(m).chain))
    return True


@table.deterministic("$leave_rule")
def leave_rule(m: Machine) -> bool:
    chain = _of(m).chain
    _of(m).assign("chain", chain and chain.outer)
    return True


@table.deterministic("$hush")
def hush(m: Machine) -> bool:
    _of(m).assign("is_quiet", True)
    return True


@table.deterministic("$aloud")
def aloud(m: Machine) -> bool:
    """It guards a goal that must not be tried quietly."""
    _of(m).doubts.count += _of(m).is_quiet
    return not _of(m).is_quiet


@table.deterministic("$doubts")
def doubts(m: Machine, count: Term) -> bool:
    """Called before and after a negation or an aggregate, it fails if a doubt arose inside."""
    return not _of(m).is_quiet or m.unify(count, _of(m).doubts.count)


@table.deterministic("$no_doubt_since")
def no_doubt_since(m: Machine, count: int) -> bool:
    return _of(m).doubts.count == count


@table.deterministic("$drop_doubts")
def drop_doubts(m: Machine, count: int) -> bool:
    _of(m).doubts.count = count
    return True


@table.rewriting("$possible")
def possible(m: Machine, goal: Term) -> Term:
    """It fails if the goal cannot hold, whatever is asked."""
    before = _of(m).doubts.count
    is_hopeless = (",", ("\\+", _quietly(goal)), ("$no_doubt_since", before))
    return (",", ("\\+", is_hopeless), ("$drop_doubts", before))


@table.rewriting("$holds")
def holds(m: Machine, goal: Term) -> Term:
    """For a goal whose bindings nothing reads: it succeeds once, and asks only if it has to."""
    once = ("->", goal, "true")
    return once if _of(m).is_quiet else (";", ("->", surely(goal), "true"), once)
