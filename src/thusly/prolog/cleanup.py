"""`setup_call_cleanup/3`: a goal to run once another is done with, however that comes about."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from thusly.core.terms import Term
from thusly.core.thrown import PrologError
from thusly.prolog.control import call, cut, start_call
from thusly.prolog.frames import ChoicePoint, Frame
from thusly.prolog.goals import callable_of
from thusly.prolog.protocol import Registry

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

table = Registry()


class WatchedChoices(list[ChoicePoint]):
    """A stack of choices that runs the clean-ups a cut removes. Plain lists cut faster."""

    def __delitem__(self, heights: Any) -> None:
        removed = self[heights]
        super().__delitem__(heights)
        for _, frame, _ in reversed(removed):
            if frame[0] is _clean_up_and_fail:
                with suppress(PrologError):
                    _clean_up_and_fail(frame)


@table.control("setup_call_cleanup")
def setup_call_cleanup(m: Machine, then: Frame, setup: Term, goal: Term, cleanup: Term) -> Frame:
    return call(m, (cut, (_enter, then, m, goal, cleanup), m, len(m.choices)), setup)


@table.control("call_cleanup")
def call_cleanup(m: Machine, then: Frame, goal: Term, cleanup: Term) -> Frame:
    return (_enter, then, m, goal, cleanup)


def _enter(frame: Frame) -> Frame:
    _, then, m, goal, cleanup = frame
    callable_of(cleanup)
    if type(m.choices) is not WatchedChoices:
        m.use_choices(WatchedChoices(m.choices))
    height = len(m.choices)
    m.choices.append((len(m.trail), (_clean_up_and_fail, then, m, cleanup), 0))
    return (start_call, (_leave, then, m, height), m, goal)


def _leave(frame: Frame) -> Frame:
    then: Frame = frame[1]
    _, _, m, height = frame
    if len(m.choices) == height + 1 and m.choices[-1][1][0] is _clean_up_and_fail:
        _clean_up_and_fail(m.choices.pop()[1])
    return then


def _clean_up_and_fail(frame: Frame) -> None:
    _, _, m, cleanup = frame
    for _ in m.solve(("\\+", ("\\+", cleanup)), m.budget):
        pass
