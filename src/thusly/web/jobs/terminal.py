"""What rules read and write, in place of the server's terminal."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from thusly.core.source import printable

MOST_CHARACTERS = 50_000


class Transcript(io.StringIO):
    """Keeps the start of what is written, as a loop may write without end."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, MOST_CHARACTERS + 1 - self.tell())])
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
