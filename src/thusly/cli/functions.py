"""`--functions FILE.py`, which every command takes."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import wraps
from typing import Annotated, Any

import typer

_Option = Annotated[
    list[str] | None,
    typer.Option(
        "--functions", metavar="FILE.py", help="Let rules call this file's public functions."
    ),
]
_paths: ContextVar[tuple[str, ...]] = ContextVar("function_files", default=())


def with_functions_option(command: Callable[..., None]) -> Callable[..., None]:
    """The command with one more option, whose value `registered` gives while it runs."""

    @wraps(command)
    def run(*args: Any, function_files: list[str] | None = None, **kwargs: Any) -> None:
        token = _paths.set(tuple(function_files or ()))
        try:
            registered()  # A bad file is reported even by a command that ends up reading no rules.
            command(*args, **kwargs)
        finally:
            _paths.reset(token)

    signature = inspect.signature(command, eval_str=True)
    option = inspect.Parameter(
        "function_files", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_Option
    )
    parameters = [*signature.parameters.values(), option]
    run.__dict__["__signature__"] = signature.replace(parameters=parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def registered() -> Mapping[str, Callable[..., Any]]:
    """The functions that the running command was given."""
    if not _paths.get():
        return {}
    from thusly.api.function_files import read_functions

    return read_functions(_paths.get())
