"""The static site of `thusly site`: the page, the catalogue and the engine, as plain files.

The engine is this package in a zip archive, which a Web Worker unpacks into Pyodide.
"""

from __future__ import annotations

import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path

from thusly.api import PROGRAM_ENDINGS, front_end_of
from thusly.core.errors import Error
from thusly.core.files import read_source, read_text
from thusly.core.source import Source
from thusly.web.allowance import Allowance
from thusly.web.catalogue import catalogue, program_of
from thusly.web.jobs.request import is_table_file
from thusly.web.policy import SITE_POLICY
from thusly.web.replies import Document

# Later versions overflow the JavaScript stack when Python frees a long list.
PYODIDE = "0.27.8"
PYODIDE_CDN = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE}/full/"

_PACKAGE = Path(__file__).parent.parent
_STATIC = _PACKAGE / "web" / "static"
_NOT_ENGINE = (_STATIC, _PACKAGE / "web" / "examples")
# The libraries that the engine imports. Only their Python files go: Pyodide cannot run the rest.
_LIBRARIES = ("charset-normalizer",)
_RUNTIME_FILES = (
    "package.json",
    "pyodide-lock.json",
    "pyodide.asm.js",
    "pyodide.asm.wasm",
    "pyodide.js",
    "python_stdlib.zip",
)
_CATALOGUE = "catalogue.json"
_ENGINE = "thusly.zip"
_GROUP = "This site"
_DOMAIN = re.compile(r"\(\s*define\s*\(\s*domain\b", re.IGNORECASE)
_GET_RUNTIME = f"Run `npm install pyodide@{PYODIDE}`, then give --runtime node_modules/pyodide."


def write_site(
    folder: str, paths: Sequence[str], runtime: str | None, allowance: Allowance
) -> None:
    """Write or renew the site. All is read first, so that bad input leaves the folder as it was."""
    programs = list(_programs(paths))
    settings = {"runtime": "pyodide/" if runtime else PYODIDE_CDN, **allowance._asdict()}
    try:
        files = {
            **_page(),
            **(_runtime(Path(runtime)) if runtime else {}),
            _ENGINE: _engine(),
            _CATALOGUE: json.dumps(catalogue(lambda: programs) | {"site": settings}).encode(),
        }
        _write(Path(folder), files)
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        raise Error(f"cannot write the site: {reason}: {error.filename or folder}") from None


def _write(folder: Path, files: dict[str, bytes]) -> None:
    is_site = (folder / _ENGINE).is_file()
    if not is_site and (taken := [name for name in files if (folder / name).exists()]):
        message = f"`{folder}` is not a site of Thusly's, and its `{taken[0]}` would be replaced"
        raise Error(message, hint="Give a new or empty folder.")
    if folder.is_file():
        raise Error(
            f"`{folder}` is a file", hint="The folder comes first: thusly site FOLDER FILE…"
        )
    # The archive goes first, so that a site that was left half written can be written again.
    for name in sorted(files, key=_ENGINE.__ne__):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])


def _programs(paths: Sequence[str]) -> Iterator[Document]:
    """The programs, with no trace of where their files lie on this machine."""
    titles = set()
    for name, members in _grouped(paths):
        program = program_of(members, "", _GROUP)
        for file in program["files"]:
            file["name"] = Path(file["name"]).name
        if (title := name or program["title"]) in titles:
            raise Error(f"two programs would be called `{title}`", hint="Rename one of them.")
        titles.add(title)
        yield program | {"id": f"site:{title}", "title": title}


def _grouped(paths: Sequence[str]) -> Iterator[tuple[str | None, list[Source]]]:
    """A file is a program, and so is a folder. A PDDL problem goes with the domain before it."""
    sources = {path: read_source(path) for path in paths if not Path(path).is_dir()}
    pddl = [x for x in sources.values() if (known := front_end_of(x)) and known.name == "PDDL"]
    domains = [source for source in pddl if _DOMAIN.search(source.text)]
    domain = domains[:1]
    for path in dict.fromkeys(paths):
        source = sources.get(path)
        if source is None:
            files = sorted(x for x in Path(path).iterdir() if x.suffix.lower() in PROGRAM_ENDINGS)
            if not files:
                *endings, last = PROGRAM_ENDINGS
                raise Error(f"the folder `{path}` has no {', '.join(endings)} or {last} file")
            rules = [*map(read_source, files)]
            tables = [
                read_source(each)
                for each in sorted(Path(path).iterdir())
                if is_table_file(each.name) and any(f'"{each.name}"' in x.text for x in rules)
            ]
            yield Path(path).resolve().name, [*rules, *tables]
        elif source in domains:
            domain = [source]
            if pddl == domains:
                yield None, domain  # Loading it says what is missing.
        else:
            yield None, [*(domain if source in pddl else ()), source]


def _page() -> dict[str, bytes]:
    files = {path.relative_to(_STATIC).as_posix(): path.read_bytes() for path in _files(_STATIC)}
    # A plain host sends no headers of ours, so the policy goes in the page.
    head = (
        f'<meta http-equiv="content-security-policy" content="{SITE_POLICY}">\n'
        f'  <meta name="catalogue" content="{_CATALOGUE}">'
    )
    served = b'<meta name="catalogue" content="api/catalogue">'
    return files | {"index.html": files["index.html"].replace(served, head.encode())}


def _runtime(folder: Path) -> dict[str, bytes]:
    if missing := [name for name in _RUNTIME_FILES if not (folder / name).is_file()]:
        raise Error(f"`{folder}` is not Pyodide: it has no `{missing[0]}`", hint=_GET_RUNTIME)
    if not re.search(rf'"version":\s*"{re.escape(PYODIDE)}"', read_text(folder / "package.json")):
        raise Error(f"the Pyodide in `{folder}` is not version {PYODIDE}", hint=_GET_RUNTIME)
    return {f"pyodide/{name}": (folder / name).read_bytes() for name in _RUNTIME_FILES}


def _engine() -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as engine:
        for name, data in _engine_files():
            # With no date, the same source gives the same archive.
            engine.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _engine_files() -> Iterator[tuple[str, bytes]]:
    for path in _files(_PACKAGE):
        if not any(map(path.is_relative_to, _NOT_ENGINE)):
            yield path.relative_to(_PACKAGE.parent).as_posix(), path.read_bytes()
    for library in _LIBRARIES:
        for installed in list(metadata.distributions(name=library))[:1]:
            for file in installed.files or ():
                if ".." not in file.parts and (file.suffix == ".py" or "LICENSE" in file.name):
                    yield file.as_posix(), file.read_binary()


def _files(folder: Path) -> list[Path]:
    found = sorted(folder.rglob("*"))
    return [path for path in found if path.is_file() and "__pycache__" not in path.parts]
