"""SLD resolution of one query (Kowalski, 1974): its trail, its choice points and the trampoline.

The trampoline runs frames in batches. Between batches it spends the budget and tidies the trail.
"""

from __future__ import annotations

import gc
import sys
from collections import deque
from collections.abc import Callable
from itertools import repeat
from operator import length_hint
from time import monotonic
from typing import TYPE_CHECKING, Any

from thusly.core import limits
from thusly.core.budget import Budget, with_culprits
from thusly.core.errors import Error, Halted, LimitError
from thusly.core.terms import CyclicTermError, Term, Var, deref, make_list, variables
from thusly.core.thrown import PrologError
from thusly.prolog import control, error_context, tracing
from thusly.prolog.constraints.attributes import Attributes, Constrained, Held
from thusly.prolog.copying import copy_term
from thusly.prolog.frames import ChoicePoint, Frame, Step
from thusly.prolog.tabling import Tabling, Variant
from thusly.prolog.unification import Binder, ordered_unifier, unifier

if TYPE_CHECKING:
    from thusly.prolog.machine import Machine

_FIRST_BATCH, _LARGEST_BATCH = 16, 1024
_SLOW_BATCH_SECONDS = 0.1
_LONGEST_DIRECT_RUN = 1.0
_BURST = (None,) * 32
_TIDY_AFTER = 20_000
_COLLECT_AFTER = 1_000_000


class _Stop(Exception):
    """The signal that ends the loop, which so needs no test of its own."""


def _in_one_block(run: Callable[[], bool | None]) -> bool | None:
    """Run with Python's frames in one large block of memory.

    CPython maps a small block when a call crosses the end of the last, and unmaps it on return. A
    recursion that keeps crossing is ten times as slow. A huge frame gets a block of twice its size.
    """
    return run()


_in_one_block.__code__ = _in_one_block.__code__.replace(co_stacksize=(1 << 16) + 1)


def _answered(frame: Frame) -> Frame:
    raise _Stop


def _exhausted(frame: Frame) -> Frame:
    raise _Stop


def start_waking(frame: Frame) -> Frame:
    """Leave the loop for the one that runs woken goals."""
    raise _Stop


class Resolution:
    """An open query. Each `advance` runs it to its next solution."""

    def __init__(self, m: Machine, goal: Term, budget: Budget, start: Step | None = None) -> None:
        self.m = m
        self.budget = budget
        self.trail: list[Any] = []
        self.choices: list[ChoicePoint] = [(0, (_exhausted, None), 0)]
        self.refused: Binder = self.trail.append
        self.unify = unifier(self.refused)
        # A predicate that calls itself may do so this often in one step.
        self.burst = _BURST if budget.max_steps is None else (None,)
        self._steps = repeat(None, 0)
        self.reader: Variant | None = m.reader
        self.tabling = Tabling()
        self.has_actions = False
        self.attributes: Attributes | None = None
        self.woken: list[Term] = []
        """The goals that bindings have woken, which run before the next step."""
        self.is_waking = False
        # How `findall` copies each solution, and makes a list of the copies.
        self.copy_solution: Callable[[Term], Term | Constrained] = copy_term
        self.list_copies: Callable[[list[Any], Term], Term] = make_list
        if m.running is not None and m.running.attributes is not None:
            # A nested search may bind the outer one's variables, so it must undo all that it does.
            self.watch_bindings(m.running.attributes.held)
            self.has_actions = True
        self._start = (start or control.start_call, (_answered, None), m, goal)
        self._frame: Frame | None = self._start
        self._variables = variables(goal)
        self._tidy_at = _TIDY_AFTER
        self._batch = _FIRST_BATCH
        self._patience = 1.0
        self._seconds = 0.0
        self._next_pause = 0.0
        self._paused_collector = False

    def watch_bindings(self, held: dict[Var, Held]) -> None:
        m = self.m
        self.attributes = Attributes(m, self.trail, self.woken, held)
        self.refused = self.attributes.binder()
        self.unify = unifier(self.refused)
        self.copy_solution = m.copy_out
        self.list_copies = lambda copies, tail: make_list(m.copy_in(copies), tail)

    def advance(self) -> bool:
        """Find the next solution, if there is one."""
        m = self.m
        outer = m.switch_to(self)
        try:
            found = self._run(may_move=True)
            return bool(_in_one_block(self._run) if found is None else found)
        except BaseException as error:
            self._give_up(error)
            raise
        finally:
            m.switch_to(outer)
            if self._paused_collector:
                self._paused_collector = False
                gc.enable()

    def _run(self, may_move: bool = False) -> bool | None:
        """Whether there is another solution. With None, it asks to be run `_in_one_block`."""
        m, trail, budget, frame = self.m, self.trail, self.budget, self._frame
        began = monotonic()
        self._next_pause = 0.0 if may_move else began + _LONGEST_DIRECT_RUN
        steps = self._steps = repeat(None, batch := budget.allowance(self._batch))
        try:
            while True:
                try:
                    if m.linker.waking:
                        woken = self._prepare_to_wake()
                        # The loop below, with a look at the queue, which other programs are spared.
                        for _ in steps:
                            if frame is not None:
                                frame = self._wake(frame) if woken else frame
                                frame = frame[0](frame)
                                continue
                            mark, frame, state = m.choices.pop()
                            while len(trail) > mark:
                                trail.pop().ref = None
                            frame = frame[0](frame, state) if state else frame[0](frame)
                    for _ in steps:
                        if frame is not None:
                            frame = frame[0](frame)
                            continue
                        mark, frame, state = m.choices.pop()
                        while len(trail) > mark:
                            trail.pop().ref = None
                        frame = frame[0](frame, state) if state else frame[0](frame)
                except _Stop:
                    if frame is not None and frame[0] is start_waking:
                        frame = frame[1]
                        continue
                    self._spend(batch - length_hint(steps))
                    found, frame = frame is not None and frame[0] is _answered, None
                    if not found:
                        self._unbind()
                    return found
                except (PrologError, CyclicTermError) as error:
                    frame = self._recover(error, frame)
                    continue
                self._spend(batch)
                began = self._look_around(frame, began)
                if m.alarm is not None and began > m.alarm:
                    frame = self._ring(frame)
                if may_move and m.linker.specialiser.room:
                    return None
                steps = self._steps = repeat(None, batch := budget.allowance(self._batch))
        except (RecursionError, MemoryError):
            raise LimitError("stopped, as there is no room left for the work") from None
        finally:
            self._frame = frame

    def _ring(self, frame: Frame | None) -> Frame | None:
        """Throw from where the search is or, while it backtracks, from where it will go on."""
        place = frame or self.m.choices[-1][1]
        if place[1] is None:
            return frame
        self.m.alarm = None
        return self._recover(PrologError("time_limit_exceeded"), place)

    def _prepare_to_wake(self) -> list[Term]:
        if not self.is_waking and self.attributes is not None:
            self.is_waking = True
            self.unify = ordered_unifier(self.refused)
            self.m.switch_to(self)
        return self.woken

    def _wake(self, frame: Frame) -> Frame:
        """The frame that runs the woken goals, and then goes on."""
        if frame[0] not in control.TAKING_WOKEN:
            while self.woken:
                frame = (control.start_call, frame, self.m, self.woken.pop())
        return frame

    @property
    def calls_in_batch(self) -> int:
        return self._batch * len(_BURST)

    def pause_collector(self) -> None:
        if gc.isenabled():
            gc.disable()
            self._paused_collector = True

    def end_batch(self) -> None:
        """Look around after this step, as direct functions have done a batch's work."""
        deque(self._steps, maxlen=0)

    def spend_in_place(self) -> bool:
        """Spend the budget from within direct functions, unless the trampoline has more to do.

        Going back to it turns all their calls into frames, which is slow.
        """
        now = monotonic()
        if any(end is not None and now > end for end in (self.budget.deadline, self.m.alarm)):
            return False
        if now > self._next_pause:
            self._next_pause = self._next_pause and now + _LONGEST_DIRECT_RUN
            return False
        if len(self.trail) > self._tidy_at or gc.get_count()[0] > _COLLECT_AFTER:
            return False
        self._spend(0)
        return True

    def _spend(self, steps: int) -> None:
        steps += self.m.linker.specialiser.fuel.newly_used()
        self.m.inferences += steps
        self.budget.spend(steps)

    def _recover(self, error: Error, frame: Frame | None) -> Frame:
        """The frame that runs the recovery of the innermost `catch/3` that takes this error."""
        m = self.m
        if isinstance(error, control.ConstrainedBall):
            ball = error.term
        elif isinstance(error, PrologError):
            ball = error_context.with_context(m, error, frame)
        else:
            ball = ("error", ("type_error", "acyclic_term", Var()), Var())
        while frame is not None or self.tabling.evaluations:
            if frame is None:
                frame = self.tabling.abandon(m)
                continue
            if frame[0] is control.leave_catch:
                _, then, _, height, catcher, recovery = frame
                mark = m.choices[height][0]
                del m.choices[height:]
                m.undo(mark)
                if isinstance(error, control.ConstrainedBall):
                    error.copy.post(m)
                if m.unify(catcher, ball):
                    return (control.start_call, then, m, recovery)
                m.undo(mark)
            elif frame[0] is tracing.leave_traced:
                tracing.report(m, "exception", frame[4], frame[3])
            frame = frame[1]
        raise error

    def _give_up(self, error: BaseException) -> None:
        m, frame = self.m, self._frame
        try:
            if isinstance(error, LimitError):
                frames = [frame, *(choice[1] for choice in m.choices[-10:])]
                names = error_context.culprits(m, frames) or error_context.culprits(
                    m, [self._start]
                )
                if names and "`" not in error.message:
                    error.problems = with_culprits(error, names).problems
                    error.args = (error.message,)
            elif isinstance(error, Error) and not isinstance(error, Halted) and not error.file:
                error_context.locate(m, error, frame)
        finally:
            self._frame = None
            while self.tabling.evaluations:
                self.tabling.abandon(m)
            if not isinstance(error, Error):
                for predicate in filter(None, m.database.predicates.values()):
                    predicate.repair()
                    predicate.outdate_readers()
                m.linker.drop_tables()
            self.drop_choices()
            self._unbind()

    def drop_choices(self) -> None:
        """Cut the whole search, which runs any clean-up that waits on it."""
        if type(self.choices) is not list:
            self.budget = self.m.budget = Budget(max_steps=1_000_000)
            del self.choices[:]

    def _unbind(self) -> None:
        while self.trail:
            # Ctrl-C while tidying leaves gaps.
            if (entry := self.trail.pop()) is not None:
                entry.ref = None
        for variable in self._variables:
            variable.ref = None

    def _look_around(self, frame: Frame | None, began: float) -> float:
        """Between batches, free what is dead and stop what runs away. Gives the time."""
        self.pause_collector()
        if len(self.choices) == 1 and not self.has_actions and not self.tabling.evaluations:
            if self.attributes is not None:
                self.attributes.forget_bound()
            self.trail.clear()
        elif len(self.trail) > self._tidy_at:
            self._tidy_trail()
        # The collector counts objects made less objects freed, so a flat loop never comes here.
        if gc.get_count()[0] > _COLLECT_AFTER:
            gc.collect(0)
            self._check_size(frame)
        now = monotonic()
        elapsed = now - began
        # Where built-ins make steps slow, fewer of them keep a timeout prompt.
        is_slow = elapsed > _SLOW_BATCH_SECONDS
        self._batch = max(1, self._batch // 8) if is_slow else min(_LARGEST_BATCH, self._batch * 2)
        self._seconds += elapsed
        if self._seconds > self._patience:
            self._patience *= 2
            self._check_size(frame)
            for term in (frame or self.choices[-1][1])[2:]:
                _refuse_endless_spine(term)
        return now

    def _tidy_trail(self) -> None:
        """Take off the trail the variables that nothing else refers to.

        Variables have no age, so every binding is trailed, and a loop under a choice would grow it.
        """
        trail, choices = self.trail, self.choices
        references = getattr(sys, "getrefcount", None)
        if references is None:
            return
        entry: Any = Var()
        alone = references(entry)
        kept: list[Any] = []
        # A direct generator keeps places on the trail to itself, so those below it must stay.
        resuming = self.m.linker.specialiser.resuming
        first = max((at for at, each in enumerate(choices) if each[1][0] in resuming), default=0)
        base = choices[first][0]
        ends = [*(choice[0] for choice in choices[first + 1 :]), len(trail)]
        at = base
        for height, end in enumerate(ends, first):
            if choices[height][0] != base + len(kept):
                choices[height] = (base + len(kept), *choices[height][1:])
            # Oldest first: freeing a variable frees the younger ones in its value.
            for at in range(at, end):  # noqa: B020
                entry, trail[at] = trail[at], None
                if references(entry) > alone or type(entry) is not Var:
                    kept.append(entry)
            at = end
        trail[base:] = kept
        self._tidy_at = len(trail) + max(_TIDY_AFTER, 2 * len(kept) + len(choices))

    def _check_size(self, frame: Frame | None) -> None:
        depth = len(self.tabling.evaluations)
        frame = frame or self.choices[-1][1]
        while frame is not None:
            depth += 1
            frame = frame[1]
        if max(depth, len(self.choices)) > limits.DEPTH.value:
            raise limits.DEPTH.spent("the recursion")
        if self.tabling.answer_count > limits.TABLE_SIZE.value:
            raise limits.TABLE_SIZE.spent("the work")


def _refuse_endless_spine(term: Term) -> None:
    """A loop down the first or last arguments of a cyclic term would never end, nor grow."""
    for side in (1, -1):
        part, landmark, distance, next_landmark = deref(term), None, 0, 1
        while type(part) is tuple and len(part) > 1:
            if part is landmark:
                raise CyclicTermError
            distance += 1
            if distance == next_landmark:
                landmark, next_landmark = part, next_landmark * 2
            part = deref(part[side])
