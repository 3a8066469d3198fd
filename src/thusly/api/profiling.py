"""The profiler: charges the time spent in generated code to the rules that it came from.

It is a trace function, as a debugger is, so the engines hold no counters and pay nothing while it
is off. It follows the thread that started it.
"""

from __future__ import annotations

import sys
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from types import CodeType, FrameType
from typing import Any

from thusly.compiler.loader import Meter, landmarks_of
from thusly.core.source import Span
from thusly.core.terms import indicator
from thusly.results.profile import Profile, RuleCost
from thusly.syntax.model import Rules

Trace = Callable[[FrameType, str, Any], Any]

# A scan is named once it has started several times, and has read many rows in all and each time.
_STARTS, _TURNS, _TURNS_EACH = 3, 1_000, 10


@contextmanager
def profiled(rules: Rules) -> Iterator[Profile]:
    """A profile of the block, which is filled in when the block ends, even by an error."""
    profile, profiler, previous = Profile(), _Profiler(rules), sys.gettrace()
    start = perf_counter()
    sys.settrace(profiler.called)
    try:
        yield profile
    finally:
        sys.settrace(previous)
        profiler.switch(None)
        profile.seconds = perf_counter() - start
        profile.rules = sorted(profiler.costs.values(), key=lambda each: -each.seconds)


@dataclass(slots=True)
class _InnerScan:
    """A loop over a whole relation, inside another loop."""

    span: Span
    starts: int = 0
    turns: int = 0


@dataclass(slots=True)
class _ProfiledFunction:
    """A generated function. `scans` are those still to be judged, by their lines."""

    cost: RuleCost
    is_join: bool = False
    meter: Meter | None = None
    scans: dict[int, _InnerScan] = field(default_factory=dict)


class _Profiler:
    """The timer of rules. `_current` is the rule that has been running since `_since`."""

    def __init__(self, rules: Rules) -> None:
        self.costs: dict[Span, RuleCost] = {}
        self._rules = rules
        self._current: RuleCost | None = None
        self._since = 0.0
        # By identity, as two rules may compile to equal code. Each entry keeps its code alive.
        self._functions: dict[int, tuple[CodeType, _ProfiledFunction | Trace | None]] = {}
        self._labels = {each.span: f"rule {each.name}" for each in rules.productions}
        for key, definitions in rules.definitions.items():
            self._labels |= {each.span: indicator(key) for each in definitions}
        self._spans = sorted(self._labels, key=_place)

    def switch(self, cost: RuleCost | None) -> None:
        now = perf_counter()
        if self._current is not None:
            self._current.seconds += now - self._since
        self._current, self._since = cost, now

    def called(self, frame: FrameType, event: str, argument: Any) -> Trace | None:
        code = frame.f_code
        if (known := self._functions.get(id(code))) is None:
            known = self._functions[id(code)] = code, self._recognise(frame)
        function = known[1]
        if function is None:
            return None
        if not isinstance(function, _ProfiledFunction):
            frame.f_trace_lines = False
            return function
        if function.cost is self._current and not (function.meter or function.scans):
            frame.f_trace = None
            return None
        outer = self._current
        self.switch(function.cost)
        # Prolog's steps return to the machine, which works for them until the next one starts.
        return self._follow(frame, function, outer) if function.is_join else None

    def _follow(
        self, frame: FrameType, function: _ProfiledFunction, outer: RuleCost | None
    ) -> Trace:
        cost, meter, scans = function.cost, function.meter, function.scans
        before, last_line = meter(frame.f_locals) if meter else 0, 0
        frame.f_trace_lines = bool(scans)

        def trace(frame: FrameType, event: str, argument: Any) -> Trace:
            nonlocal last_line
            if event == "line":
                if (line := frame.f_lineno) in scans:
                    self._count_turn(function, line, is_start=last_line < line)
                last_line, frame.f_trace_lines = line, bool(scans)
            elif event == "return":
                if meter:
                    cost.rows = (cost.rows or 0) + meter(frame.f_locals) - before
                self.switch(outer)
            return trace

        return trace

    def _count_turn(self, function: _ProfiledFunction, line: int, is_start: bool) -> None:
        scan = function.scans[line]
        scan.starts += is_start
        scan.turns += 1
        if scan.starts >= _STARTS and scan.turns >= _TURNS:
            del function.scans[line]
            text = " ".join(scan.span.text.split())
            if scan.turns > _TURNS_EACH * scan.starts and text not in function.cost.scans:
                function.cost.scans.append(text)

    def _left_the_library(self, frame: FrameType, event: str, argument: Any) -> Trace:
        """What the caller does between two answers is not the work of the last predicate."""
        if event == "return":
            self.switch(None)
        return self._left_the_library

    def _recognise(self, frame: FrameType) -> _ProfiledFunction | Trace | None:
        if frame.f_globals.get("__name__") == "thusly.api.queries":
            return self._left_the_library
        if not frame.f_code.co_filename.startswith("<thusly "):
            return None
        if (marks := landmarks_of(frame)) is not None:
            if (cost := self._rule_at(marks.span)) is None:
                return None
            scans = {line: _InnerScan(span) for line, span in marks.scans.items()}
            return _ProfiledFunction(cost, True, marks.meter, scans)
        machine = frame.f_globals.get("m")
        routine = machine and machine.linker.routines.get(frame.f_code.co_name)
        return self._predicate(routine.site) if routine else None

    def _predicate(self, site: Any) -> _ProfiledFunction | None:
        """Library predicates are left out, so that their time counts for their caller."""
        span = site.clause and site.clause.span
        if site.key in self._rules.definitions:
            cost = self._rule_at(span or self._rules.definitions[site.key][0].span)
            return _ProfiledFunction(cost) if cost else None
        if not (clauses := self._rules.clauses.get(site.key)):
            return None
        return _ProfiledFunction(self._cost(clauses[0].span, indicator(site.key)))

    def _rule_at(self, part: Span) -> RuleCost | None:
        at = bisect_right(self._spans, _place(part), key=_place)
        span = self._spans[at - 1] if at else None
        if span is None or span.source is not part.source or span.end < part.end:
            return None
        return self._cost(span, self._labels[span])

    def _cost(self, span: Span, label: str) -> RuleCost:
        return self.costs.setdefault(span, RuleCost(label, span.file, span.line))


def _place(span: Span) -> tuple[int, int]:
    return id(span.source), span.start
