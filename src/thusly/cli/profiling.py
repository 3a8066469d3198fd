"""`--profile`, which `run` and `ask` share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from thusly.cli import output

if TYPE_CHECKING:
    from thusly.api import KnowledgeBase

Option = Annotated[
    bool, typer.Option("--profile", help="List the rules by time and rows, and name any scan.")
]


@contextmanager
def reported(kb: KnowledgeBase, wanted: bool, as_json: bool) -> Iterator[dict[str, Any]]:
    """Profile the block if wanted. Gives what the JSON document gains once the block has ended.

    The table goes to standard error, also after an error or Ctrl-C, when it is needed most.
    """
    gained: dict[str, Any] = {}
    if not wanted:
        yield gained
        return
    try:
        with kb.profile() as profile:
            yield gained
    finally:
        gained["profile"] = profile.to_json()
        for line in () if as_json else str(profile).splitlines():
            output.note(line)
