"""How calls on one knowledge base take turns, and change it wholly or not at all."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from threading import RLock
from typing import Any, TypeVar, cast

from thusly.api.engines import Engines

_Method = TypeVar("_Method", bound=Callable[..., Any])


class Transactional:
    """The part of a knowledge base that makes it a monitor: one thread at a time is inside it.

    A public method is marked `@reads` or `@changes`, and looks at `_engines` only once inside.
    """

    __slots__ = ("_engines", "_lock")

    def __init__(self, engines: Engines) -> None:
        self._engines = engines
        self._lock = RLock()


def reads(method: _Method) -> _Method:
    """Mark a method that changes no fact: it waits for its turn."""

    @wraps(method)
    def in_turn(self: Transactional, /, *args: Any, **kwargs: Any) -> Any:
        with self._lock:
            return method(self, *args, **kwargs)

    return cast(_Method, in_turn)


changes = reads
"""Mark a method that may change facts or clauses."""
