"""`--functions FILE.py`, which every command takes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_paths: ContextVar[tuple[str, ...]] = ContextVar("function_files", default=())


@contextmanager
def function_files(paths: Sequence[str] | None) -> Iterator[None]:
    """A context in which `registered` gives the functions of these files."""
    token = _paths.set(tuple(paths or ()))
    try:
        registered()  # A bad file is reported even by a command that ends up reading no rules.
        yield
    finally:
        _paths.reset(token)


def registered() -> Mapping[str, Callable[..., Any]]:
    """The functions that the running command was given."""
    if not _paths.get():
        return {}
    from thusly.api.function_files import read_functions

    return read_functions(_paths.get())
