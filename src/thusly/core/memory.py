"""The memory that the process holds, and the limit on it while files are loaded."""

from __future__ import annotations

import mmap
import os
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

from thusly.core import limits

_Item = TypeVar("_Item")
_ITEMS_BETWEEN_LOOKS = 2048
_MEMORY_FOR_EACH_BYTE = 40


def resident_bytes() -> int:
    """The process's memory now; 0 where the system does not tell."""
    platform: str = sys.platform
    if platform in ("darwin", "win32"):
        import psutil

        return psutil.Process().memory_info().rss
    try:
        with open("/proc/self/statm", "rb") as status:
            return int(status.read().split()[1]) * mmap.PAGESIZE
    except OSError:
        return 0


@dataclass
class _Load:
    """A load in progress. Its ceiling is set at the first look, so a small load never looks."""

    ceiling: int | None = None
    allowance: int = 0
    """What the files read so far may take beyond the default limit."""


class _PastTheLimit(MemoryError):
    """The signal that a load passed the memory limit.

    Not an `Error`, which a reader would note as a mistake before it reads on.
    """


# A weak reference, so that a load which Ctrl-C ends before it can tidy up sets no later ceiling.
_load: ContextVar[Callable[[], _Load | None]] = ContextVar("load", default=lambda: None)


@contextmanager
def loading(name: str) -> Iterator[None]:
    """A context in which `check_memory` holds the limit. One inside another shares its ceiling."""
    load = _load.get()() or _Load()
    token = _load.set(weakref.ref(load))
    try:
        yield
    except _PastTheLimit:
        raise limits.MEMORY.spent(f"loading {name}") from None
    finally:
        _load.reset(token)


def check_memory(needed: int = 0) -> None:
    """Stop the load in progress, if any, when `needed` more bytes would take it past the limit."""
    if (load := _load.get()()) is not None:
        used = resident_bytes()
        if load.ceiling is None:
            load.ceiling = used + (limits.MEMORY.value << 20)
        if used + needed > load.ceiling + load.allowance:
            raise _PastTheLimit


def allow_for(file_size: int) -> None:
    """Let the load in progress take what a file of this size needs, unless the user set a limit."""
    if (load := _load.get()()) is not None and limits.MEMORY.variable not in os.environ:
        load.allowance += _MEMORY_FOR_EACH_BYTE * file_size


def checked(items: Iterable[_Item]) -> Iterator[_Item]:
    """The items, none read ahead, with a `check_memory` after every few thousand."""

    def batches(rest: Iterator[_Item]) -> Iterator[Iterable[_Item]]:
        for count, first in enumerate(rest):
            if count:
                check_memory()
            yield (first,)
            yield islice(rest, _ITEMS_BETWEEN_LOOKS)

    return chain.from_iterable(batches(iter(items)))
