"""`cumulative`, by time-tabling on compulsory parts (Aggoun and Beldiceanu, 1993)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from thusly.core.terms import Term
from thusly.prolog.constraints.clpfd.domains import INF, SUP, Bound
from thusly.prolog.constraints.clpfd.propagation import FdVar, Inconsistent, Propagation, Propagator


class ScheduledTask(NamedTuple):
    """A task, and how much of the resource it uses. Another propagator ties its three times."""

    start: FdVar
    duration: FdVar
    end: FdVar
    use: FdVar


class Cumulative(Propagator):
    """The propagator of `cumulative`.

    At no time do the tasks use more than the limit, which is the last of its variables.
    """

    __slots__ = ()
    is_costly = True

    def __init__(self, tasks: Sequence[ScheduledTask], limit: FdVar) -> None:
        super().__init__([*(x for task in tasks for x in task), limit])

    def run(self, p: Propagation) -> None:
        *parts, limit = self.variables
        tasks = [ScheduledTask(*parts[at : at + 4]) for at in range(0, len(parts), 4)]
        # A task surely runs from its latest start to its earliest end.
        sure = [(task.start.high, task.end.low, task.use.low) for task in tasks]
        changes: Counter[int] = Counter()
        for start, end, use in sure:
            if start < end:
                changes[start] += use
                changes[end] -= use
        profile, height = [], 0
        for start, end in pairwise(sorted(changes)):
            if height := height + changes[start]:
                profile.append((start, end, height))
        p.between(limit, max([height for _, _, height in profile], default=0), SUP)
        for task, own in zip(tasks, sure, strict=True):
            if task.duration.low > 0:
                p.between(task.use, 0, limit.high)
                _avoid_peaks(p, task, own, profile, limit.high)
        _check_energy(tasks, limit.high)

    def goal(self) -> Term | None:
        return None


def _avoid_peaks(
    p: Propagation,
    task: ScheduledTask,
    own: tuple[Bound, Bound, int],
    profile: Sequence[tuple[int, int, int]],
    limit: Bound,
) -> None:
    """Keep a task out of the times at which the others leave it too little."""
    own_start, own_end, use = own
    for start, end, height in profile:
        if own_start <= start and end <= own_end:
            p.between(task.use, 0, limit - height + use)
        elif height + use > limit and task.start.low < end and start < task.end.high:
            p.restrict(task.start, (INF, start - task.duration.low + 1, end, SUP))


def _check_energy(tasks: Sequence[ScheduledTask], limit: Bound) -> None:
    """Fail if the tasks that must be done by some time cannot fit between their start and then."""
    energy, earliest = 0, SUP
    for task in sorted(tasks, key=lambda task: task.end.high):
        energy += task.duration.low * task.use.low
        earliest = min(earliest, task.start.low)
        if energy and energy > limit * (task.end.high - earliest):
            raise Inconsistent
