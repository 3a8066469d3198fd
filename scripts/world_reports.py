"""Bring the transcripts and pictures of the worlds' pages, and the page on search, up to date.

Run it as `python scripts/world_reports.py`. It runs every command in a page's `console` blocks,
puts what the command prints below it, and copies the pictures it saves to docs/images/.
"""

import io
import re
import shlex
import shutil
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path
from unittest import mock

from thusly.cli.main import run

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGES = ("city.md", "knight.md", "wumpus.md", "search.md")

_FENCE = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
_PIPED = re.compile(r"printf '(.*)' \| (.*)")
_TIMED = re.compile(r"^.* expanded in [\d.]+ s\.$", re.MULTILINE)


def transcript(line: str) -> str:
    """A command line and what it prints. A line that holds a time differs, and becomes `...`."""
    piped = _PIPED.fullmatch(line)
    typed, command = (piped[1].replace("\\n", "\n"), piped[2]) if piped else ("", line)
    printed = io.StringIO()
    with mock.patch.object(sys, "stdin", io.StringIO(typed)), redirect_stdout(printed):
        status = run(shlex.split(command)[1:])
    if status not in (0, 1):
        raise RuntimeError(f"`{line}` ended with status {status}")
    return f"$ {line}\n{_TIMED.sub('...', printed.getvalue()).rstrip()}\n"


def _refreshed(fence: re.Match[str]) -> str:
    language, title, body = fence.groups()
    if title:
        Path(title).write_text(body, encoding="utf-8")
    if language != "console":
        return fence[0]
    commands = re.findall(r"^\$ (.*)", body, re.MULTILINE)
    return f"```console\n{''.join(map(transcript, commands))}```"


def fresh_files(page: str) -> dict[Path, str]:
    """The page and its pictures, as they should be."""
    text = (DOCS / page).read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(DOCS.parent / "examples", "examples")
        files = {DOCS / page: _FENCE.sub(_refreshed, text)}
        for picture in Path().glob("*.svg"):
            files[DOCS / "images" / picture.name] = picture.read_text(encoding="utf-8")
    return files


if __name__ == "__main__":
    for name in sys.argv[1:] or PAGES:
        for path, content in fresh_files(name).items():
            path.write_text(content, encoding="utf-8", newline="\n")
            print(path.relative_to(DOCS.parent))
