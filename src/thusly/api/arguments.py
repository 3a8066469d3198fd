"""Checks of the arguments that callers give to the public API."""

import os
from typing import Any

from thusly.core.errors import Error, did_you_mean
from thusly.core.values import Term


def text_of(text: object) -> str:
    if not isinstance(text, str | Term):
        raise Error(f"expected text in the rule language, not {text!r:.40}")
    return str(text)


def path_of(path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise Error(f"expected a file's path, not {path!r:.40}")
    return os.fsdecode(path)


def one_of(option: str, given: Any, choices: tuple[str, ...]) -> Any:
    if given not in choices:
        hint = did_you_mean(str(given), choices) or f"It is one of {', '.join(choices)}."
        raise Error(f"there is no {option} `{given}`", hint=hint)
    return given
