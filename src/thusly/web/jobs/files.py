"""The job that turns files from the user's disk into the text of a program."""

from __future__ import annotations

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from thusly.api import is_pddl
from thusly.core.errors import Error
from thusly.core.files import write_text
from thusly.core.source import Source
from thusly.web.catalogue import translated
from thusly.web.jobs.request import BadRequest, Request
from thusly.web.replies import Document


def open_files(request: Request) -> Document:
    """Rule files are only decoded. A PDDL domain and problem become their translation."""
    sources = [Source(name, text) for text, name in map(Request.upload, request.parts("uploads"))]
    if not any(map(is_pddl, sources)):
        return {"files": [{"name": source.name, "text": source.text} for source in sources]}
    if len(sources) != 2:
        raise Error("PDDL needs a domain and a problem", hint="Press Load, and choose both files.")
    if any(Path(source.name).name != source.name for source in sources):
        raise BadRequest("an upload's `name` must be that of a file, without a folder")
    # `load` reads files, and from within their folder its messages name them as the user does.
    with TemporaryDirectory() as folder, chdir(folder):
        for source in sources:
            write_text(source.name, source.text)
        return {"files": [translated([source.name for source in sources])], "verb": "plan"}
