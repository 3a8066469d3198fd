"""What every command gets without declaring it: the common options, and wildcards."""

from __future__ import annotations

import glob
import inspect
import os
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import wraps
from typing import Annotated, Any

import typer

from thusly.cli.functions import function_files
from thusly.core.decoding import stated_encoding

_OPTIONS = {
    "functions": Annotated[
        list[str] | None,
        typer.Option(
            "--functions", metavar="FILE.py", help="Let rules call this file's public functions."
        ),
    ],
    "encoding": Annotated[
        str | None,
        typer.Option(
            "--encoding",
            metavar="NAME",
            help="The encoding of files that are not Unicode, such as cp1251.",
        ),
    ],
    "keep_going": Annotated[
        bool,
        typer.Option(
            "--keep-going", help="Report a broken clause or directive, and load the rest."
        ),
    ],
}
keeps_going: ContextVar[bool] = ContextVar("keeps_going", default=False)


def with_common_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command with the common options, which are in force while it runs."""

    @wraps(command)
    def run(
        *args: Any,
        functions: list[str] | None = None,
        encoding: str | None = None,
        keep_going: bool | None = None,
        **kwargs: Any,
    ) -> None:
        if kwargs.get("files"):
            kwargs["files"] = _expanded(kwargs["files"])
        token = keeps_going.set(bool(keep_going))
        try:
            with stated_encoding(encoding), function_files(_expanded(functions or ())):
                command(*args, **kwargs)
        finally:
            keeps_going.reset(token)

    signature = inspect.signature(command, eval_str=True)
    parameters = [*signature.parameters.values()] + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in _OPTIONS.items()
        if name != "keep_going" or "files" in signature.parameters
    ]
    run.__dict__["__signature__"] = signature.replace(parameters=parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _expanded(paths: Sequence[str]) -> list[str]:
    """The paths with `*` and `?` expanded, which the shells of Windows leave to the program."""
    files: list[str] = []
    for path in paths:
        is_pattern = ("*" in path or "?" in path) and not os.path.exists(path)
        found = glob.glob(path.replace("[", "[[]")) if is_pattern else []
        files += sorted(found) or [path]
    return files
