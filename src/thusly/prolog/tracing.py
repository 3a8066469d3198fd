"""The tracer: the call, exit, redo and fail ports of each goal (Byrd's box model, 1980)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thusly.core.terms import Key, Term, make_term
from thusly.prolog.frames import Frame, Step
from thusly.prolog.goals import CONNECTIVES
from thusly.prolog.protocol import Port

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

_UNSEEN = frozenset({*CONNECTIVES, ":", "call", "\\+", "trace", "notrace"})


def traced_step(m: Machine, key: Key, step: Step) -> Step:
    if key[0] in _UNSEEN or key[0].startswith("$"):
        return step

    def enter(frame: Frame) -> Frame:
        then, args = frame[1], frame[2:]
        goal, depth, height = make_term(key[0], args), _depth_of(then) + 1, len(m.choices)
        report(m, "call", depth, goal)
        m.choices.append((len(m.trail), (_pass_back, then, m, goal, depth, "fail"), 0))
        return (step, (leave_traced, then, m, goal, depth, height), *args)

    return enter


def _depth_of(frame: Frame | None) -> int:
    while frame is not None and frame[0] is not leave_traced:
        frame = frame[1]
    return 0 if frame is None else int(frame[4])


def report(m: Machine, port: Port, depth: int, goal: Term) -> None:
    if m.tracer is not None:
        m.tracer(port, depth, goal)


def leave_traced(frame: Frame) -> Frame:
    then: Frame = frame[1]
    _, _, m, goal, depth, height = frame
    report(m, "exit", depth, goal)
    if len(m.choices) == height + 1:
        m.choices.pop()
    else:
        m.choices.append((len(m.trail), (_pass_back, then, m, goal, depth, "redo"), 0))
    return then


def _pass_back(frame: Frame) -> None:
    _, _, m, goal, depth, port = frame
    report(m, port, depth, goal)
