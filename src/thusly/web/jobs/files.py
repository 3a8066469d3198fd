"""The job that turns files from the user's disk into the text of a program."""

from __future__ import annotations

from pathlib import Path

from thusly.api import front_end_of
from thusly.core.decoding import collected_doubts
from thusly.core.errors import Error
from thusly.core.sheets.workbooks import is_workbook
from thusly.core.source import Source
from thusly.web.catalogue import editable
from thusly.web.jobs.request import BadRequest, Request
from thusly.web.replies import Document, problems_json


def open_files(request: Request) -> Document:
    """Rule files are only decoded. A PDDL domain and problem become their translation."""
    for upload in request.parts("uploads"):
        if is_workbook(name := upload.text("name")):
            hint = "Save the sheet as CSV, load that, and name it after `from` in the table."
            raise Error(f"`{name:.100}` is a workbook, and the editor holds only text", hint=hint)
    with collected_doubts() as doubts:
        sources = [
            Source(name, text) for text, name in map(Request.upload, request.parts("uploads"))
        ]
    if any(Path(source.name).name != source.name for source in sources):
        raise BadRequest("an upload's `name` must be that of a file, without a folder")
    if (front_end := front_end_of(*sources)) and front_end.name == "PDDL" and len(sources) != 2:
        raise Error("PDDL needs a domain and a problem", hint="Press Load, and choose both files.")
    files, question = editable(sources)
    return {"files": files, **question} | ({"problems": problems_json(doubts)} if doubts else {})
