"""The state of a consultation, and the built-ins that its rules call.

To ask only what is needed, goals are tried quietly before a question, as in MYCIN's preview
(Buchanan and Shortliffe, 1984). An open question then fails, and counts as a doubt. So a quiet
success is sure, and a quiet failure is sure if no doubt arose on the way.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from thusly.core.cells import Cell, freeze
from thusly.core.source import Span
from thusly.core.terms import Boxed, Pattern, Term, Var, Variable, map_leaves
from thusly.prolog.consultation.linear_tabling import Doubts, LinearTables
from thusly.prolog.control import call
from thusly.prolog.copying import copy_term
from thusly.prolog.frames import Frame
from thusly.prolog.protocol import Port, Registry, Tracer, in_library
from thusly.results.question import reply_to
from thusly.syntax.vocabulary import Askable, Values

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine
    from thusly.prolog.resolution import Resolution

table = Registry()

# Each question is told its chain, which in a deep recursion would take quadratic time.
_LONGEST_CHAIN = 100


class Need(NamedTuple):
    """A rule that is being tried, and the goal that it would give."""

    goal: Cell
    span: Span | None


class _Link(NamedTuple):
    """One link of the chain of goals that leads to a question, for `why`."""

    goal: Term
    span: Span | None
    outer: _Link | None


@dataclass(slots=True, eq=False)
class _OpenGoal:
    """A goal that needs just one proof. The choice point at `height` can end it with success."""

    goal: Term
    search: Resolution
    height: int
    outer: _OpenGoal | None
    is_proved: bool = False


class Interview:
    """One goal's consultation. `put` asks a question, and records the reply in the store."""

    def __init__(self, m: Machine, put: Callable[[Askable, Values, list[Need]], None]) -> None:
        self._m = m
        self._put = put
        self.chain: _Link | None = None
        self.open_goals: _OpenGoal | None = None
        self.is_quiet = False
        self.doubts = Doubts()
        self.has_listed_replies = False
        """Whether some goal has read all of an askable's facts, which a reply may add to."""
        self._forget()
        # Tables from before took each open question as a no.
        m.linker.drop_tables()

    def _version(self) -> tuple[int, int]:
        return self._m.database.store.version, self._m.version

    def _forget(self) -> None:
        self._aloud, self._quiet = (LinearTables(self._m, self.doubts) for _ in range(2))
        self._seen = self._version()

    @property
    def tables(self) -> LinearTables:
        if self._seen != self._version() and not (self._aloud.innermost or self._quiet.innermost):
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

    def until_proved(self, goal: Term, then: Frame) -> Frame:
        """The continuation for a goal that is to end as soon as the replies prove it."""
        m = self._m
        if self.is_quiet:
            return then
        opened = _OpenGoal(copy_term(goal), m.search, len(m.choices), self.open_goals)
        m.choices.append((len(m.trail), (_if_proved, then, opened), 0))
        self.assign("open_goals", opened)
        return (self._close, then, opened)

    def _close(self, frame: Frame) -> Frame:
        then: Frame = frame[1]
        del self._m.choices[frame[2].height :]
        self.assign("open_goals", frame[2].outer)
        return then

    def _cut_to_proved_goal(self) -> bool:
        """If an open goal holds already, by any rule, make failure lead to its success."""
        m, goals, opened = self._m, [], self.open_goals
        while opened is not None and opened.search is m.search and m.reader is None:
            goals.append(opened)
            opened = opened.outer
        for opened in reversed(goals):
            is_sure = ("\\+", ("\\+", _quietly(opened.goal)))
            if [*m.solve(is_sure, m.budget)]:
                opened.is_proved = True
                del m.choices[opened.height + 1 :]
                return True
        return False

    def settle(self, askable: Askable, values: Values) -> bool:
        """Put a question to the user, unless it has a reply. False makes the call fail."""
        m = self._m
        if reply_to(m.database.store, askable, values) is not None:
            return True
        if self.is_quiet:
            self.doubts.count += 1
            return False
        if self._cut_to_proved_goal():
            return False
        needs, link = list[Need](), self.chain
        while link is not None and len(needs) < _LONGEST_CHAIN:
            needs.append(Need(goal_cell(link.goal), link.span))
            link = link.outer
        stay_valid = self._seen == self._version() and not self.has_listed_replies
        budget, began, m.linker.interview = m.budget, monotonic(), None
        try:
            self._put(askable, values, needs)
        finally:
            m.linker.interview = self
            if budget.deadline is not None:
                budget.deadline += monotonic() - began
        self._quiet = LinearTables(m, self.doubts)
        if stay_valid:
            self._seen = self._version()
        return True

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


def _if_proved(frame: Frame) -> Frame | None:
    then: Frame = frame[1]
    return then if frame[2].is_proved else None


def _of(m: Machine) -> Interview:
    interview = m.linker.interview
    assert interview is not None
    return interview


def _quietly(goal: Term) -> Term:
    # An error is left for the real attempt, which may never get so far.
    return (",", "$hush", in_library(("catch", goal, ("error", Var(), Var()), "$aloud")))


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


@table.control("$holds")
def holds(m: Machine, then: Frame, goal: Term) -> Frame:
    """For a goal whose bindings nothing reads: it succeeds once, and asks only if it has to."""
    return call(m, _of(m).until_proved(goal, then), ("->", goal, "true"))
