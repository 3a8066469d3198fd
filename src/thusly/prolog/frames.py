"""Frames, choice points and trail entries: the data of the continuation-passing machine.

A frame is `(step, continuation, *data)`. The machine calls `step(frame)`, which gives the next
frame, or None to fail. The continuation is the frame to run once this one has succeeded, so frames
form a stack on the heap. A call of a predicate is a frame whose data are the arguments.

A choice point is `(mark, frame, state)`. To resume it, the machine unwinds the trail to the length
`mark` and calls `step(frame, state)`, or `step(frame)` when the state is false. A cut shortens the
stack of choices to a height that was noted earlier.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from thusly.core.terms import Key, Pattern

if TYPE_CHECKING:
    from thusly.syntax.model import Clause

Frame: TypeAlias = tuple[Any, ...]
"""`(step, continuation, *data)`. Only the outermost frames have None as their continuation."""
Step: TypeAlias = Callable[..., Frame | None]
ChoicePoint: TypeAlias = tuple[int, Frame, Any]


def fail(frame: Frame) -> None:
    return None


FAILING: Frame = (fail, None)


class Site(NamedTuple):
    """A place in the program: a predicate, and where they are known its clause and the goal."""

    key: Key
    clause: Clause | None = None
    goal: Pattern | None = None


def trail_hook(restore: Callable[[Any, bool | None], None]) -> property:
    """The `ref` of a record that poses on the trail as a bound variable.

    `restore` is called with None to undo the record's change, and with True to make it again.
    """
    return property(lambda record: True, restore)


class Action:
    """An entry on the trail that does something when it is unwound.

    The trail is unwound by setting each entry's `ref` to None, and wound again, when a tabled
    call is resumed, by setting it back. So this poses as a variable.
    """

    __slots__ = ("_redo", "_undo")

    def __init__(self, undo: Callable[[], object], redo: Callable[[], object] | None) -> None:
        self._undo: Callable[[], object] | None = undo
        self._redo = redo

    @trail_hook
    def ref(self, value: bool | None) -> None:
        action = self._undo if value is None else self._redo
        if self._redo is None:
            self._undo = None
        if action is not None:
            action()
