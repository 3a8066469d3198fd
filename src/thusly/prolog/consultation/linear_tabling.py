"""Linear tabling with the eager strategy (Zhou, Sato and Shen, 2008).

SLG resolution completes a table before its caller sees an answer, and so would ask every question
that bears on it. Here the search stays depth first, and an answer is returned as it is found.
A call that meets a variant of itself follows that pioneer's table, and the outermost pioneer of
such a loop runs its clauses again until no table grows.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from thusly.core.terms import Term
from thusly.prolog.constraints.attributes import Constrained
from thusly.prolog.copying import is_ground, variant_key
from thusly.prolog.frames import Frame, Step

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine


@dataclass(slots=True)
class Doubts:
    """How often a search has passed over an open question."""

    count: int = 0


@dataclass(slots=True, eq=False)
class _AnswerTable:
    """The answers to one call. It is `doubtful` if an open question might give it more."""

    answers: list[Term | Constrained] = field(default_factory=list)
    keys: set[Any] = field(default_factory=set)
    is_complete: bool = False
    is_doubtful: bool = False
    pioneer: _Pioneer | None = None
    """The call whose clauses the search is now inside."""
    evaluated: tuple[_Pioneer, int] | None = None
    """The leader of a loop, and its round in which this table was last worked out."""


@dataclass(slots=True, eq=False)
class _Pioneer:
    """A call that runs its clauses. Its `leader` is the outermost ancestor that it follows."""

    table: _AnswerTable
    goal: Term
    call: Frame
    clauses: Step
    parent: _Pioneer | None
    depth: int
    height: int
    is_ground: bool
    doubts_before: int
    returned: set[Any] = field(default_factory=set)
    leader: _Pioneer | None = None
    is_followed: bool = False
    round: int = 0
    growth_before: int = 0


class LinearTables:
    """The tables of one search."""

    def __init__(self, m: Machine, doubts: Doubts) -> None:
        self._m = m
        self._doubts = doubts
        self._tables: dict[Any, _AnswerTable] = {}
        self._growth = 0
        self.innermost: _Pioneer | None = None

    def call(self, goal: Term, frame: Frame, clauses: Step) -> Frame | None:
        table = self._tables.setdefault(self._key(goal), _AnswerTable())
        leader = None if table.is_complete else table.pioneer or _leader_this_round(table)
        if leader is not None:
            self._follow(leader)
        elif not table.is_complete:
            parent, height = self.innermost, len(self._m.choices)
            place = parent, parent.depth + 1 if parent else 0, height
            pioneer = _Pioneer(
                table, goal, frame, clauses, *place, is_ground(goal), self._doubts.count
            )
            self._move(pioneer, is_inside=True)
            return self._begin_round(pioneer)
        self._doubts.count += table.is_doubtful
        return self._consume((self._consume, frame[1], table, goal))

    def _key(self, goal: Term) -> Any:
        m = self._m
        return variant_key(goal if m.search.attributes is None else ("", goal, *m.pending(goal)))

    def _follow(self, leader: _Pioneer) -> None:
        leader.is_followed = True
        inner = self.innermost
        while inner is not None and inner is not leader:
            if inner.leader is None or inner.leader.depth > leader.depth:
                inner.leader = leader
            inner = inner.parent

    def _consume(self, frame: Frame, at: int = 0) -> Frame | None:
        m, (_, _, table, goal) = self._m, frame
        if at == len(table.answers):
            return None
        if at + 1 < len(table.answers) or not table.is_complete:
            m.choices.append((len(m.trail), frame, at + 1))
        copy = table.answers[at]
        [answer] = m.copy_in([copy]) if type(copy) is Constrained else [m.copy_out(copy)]
        return frame[1] if m.unify(goal, answer) else None

    def _move(self, pioneer: _Pioneer, *, is_inside: bool) -> None:
        """Enter or leave a call's clauses, until the search backtracks."""
        self._m.on_backtrack(partial(self._place, pioneer, not is_inside))
        self._place(pioneer, is_inside)

    def _place(self, pioneer: _Pioneer, is_inside: bool) -> None:
        pioneer.table.pioneer = pioneer if is_inside else None
        self.innermost = pioneer if is_inside else pioneer.parent

    def _begin_round(self, pioneer: _Pioneer) -> Frame:
        m, (_, then, *args) = self._m, pioneer.call
        pioneer.round += 1
        pioneer.growth_before = self._growth
        m.choices.append((len(m.trail), (self._end_round, then, pioneer), 0))
        return (pioneer.clauses, (self._answer, then, pioneer), *args)

    def _answer(self, frame: Frame) -> Frame | None:
        m = self._m
        then: Frame = frame[1]
        pioneer: _Pioneer = frame[2]
        table, key = pioneer.table, self._key(pioneer.goal)
        if key not in table.keys:
            table.keys.add(key)
            table.answers.append(m.copy_out(pioneer.goal))
            self._growth += 1
        if key in pioneer.returned:
            return None
        pioneer.returned.add(key)
        if pioneer.is_ground:
            # A second proof would only ask more questions.
            table.is_complete, table.is_doubtful = True, False
            del m.choices[pioneer.height :]
        self._move(pioneer, is_inside=False)
        return then

    def _end_round(self, frame: Frame) -> Frame | None:
        pioneer: _Pioneer = frame[2]
        table, leader = pioneer.table, pioneer.leader
        if leader is None and pioneer.is_followed and pioneer.growth_before != self._growth:
            return self._begin_round(pioneer)
        table.is_doubtful |= self._doubts.count != pioneer.doubts_before
        if leader is None:
            table.is_complete = True
        else:
            table.evaluated = leader, leader.round
        return None


def _leader_this_round(table: _AnswerTable) -> _Pioneer | None:
    if table.evaluated is not None:
        leader, round_number = table.evaluated
        if leader.table.pioneer is leader and leader.round == round_number:
            return leader
    return None
