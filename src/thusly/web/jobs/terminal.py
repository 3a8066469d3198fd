"""Standard input and output for rules, which have no terminal in the workbench."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from thusly.core.source import printable
from thusly.web.replies import Progress, unheard

MOST_CHARACTERS = 50_000
# After so many writes only whole lines are reported, as each report is a message to the page.
_EAGER_WRITES = 500


class Transcript(io.StringIO):
    """The start of what rules write, as a loop may write without end."""

    def __init__(self, progress: Progress = unheard) -> None:
        super().__init__()
        self._progress = progress
        self._unreported = ""
        self._writes = 0

    def write(self, text: str) -> int:
        if kept := text[: max(0, MOST_CHARACTERS + 1 - self.tell())]:
            super().write(kept)
            self._unreported += kept
            self._writes += 1
            if self._writes <= _EAGER_WRITES or "\n" in kept or self.tell() > MOST_CHARACTERS:
                self._progress({"output": printable(self._unreported)})
                self._unreported = ""
        return len(text)

    def text(self) -> str:
        text = self.getvalue()
        if len(text) > MOST_CHARACTERS:
            text = f"{text[:MOST_CHARACTERS]}\n… The rest of the output is left out."
        return printable(text)

    @contextmanager
    def attached(self, typed: str = "") -> Iterator[None]:
        before = sys.stdin, sys.stdout, sys.stderr
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(typed), self, self
        try:
            yield
        finally:
            sys.stdin, sys.stdout, sys.stderr = before
