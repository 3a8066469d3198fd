"""The catalogue that the page starts from: the programs on offer, and the boards' sizes."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from thusly.api import RUN_STRATEGIES, from_sources, front_end_of, load
from thusly.api.planning import STRATEGIES
from thusly.core.errors import Error
from thusly.core.files import read_source
from thusly.core.limits import REQUEST_SIZE
from thusly.core.source import Source
from thusly.core.values import Term
from thusly.web.replies import Document, problems_json
from thusly.web.sizes import CITY_SIDE, LARGEST_BOARD, LARGEST_CAVE
from thusly.worlds.city import SAMPLE, avenue_name, city_rules, read_config
from thusly.worlds.knight import knight_rules
from thusly.worlds.wumpus import agent_rules, physics_rules, player_rules

_HERE = Path(__file__).parent
_COMMAND = re.compile(r"^%.*?\bthusly (ask|why|run|plan|odds|test) (.*)", re.MULTILINE)
_GOAL = re.compile(r"""(?:-q|--goal) (?:"([^"]*)"|'([^']*)'|(\S+))""")
_SETTING = re.compile(r"--(strategy|mode) (\w+)")
_TABLE_FILE = re.compile(r'(?<=from ")[\w-]+\.\w+(?=")')


def catalogue(own_programs: Callable[[], list[Document]]) -> Document:
    """The user's programs come first, then a starter, the examples and the worlds' rules."""
    problems = []
    try:
        opened = own_programs()
    except Error as error:
        opened, problems = [], problems_json(error.problems)
    starter = _program("starter", "Yours", [_file(_HERE / "starter.rules")])
    return {
        "status": "complete",
        "problems": problems,
        "programs": [*opened, starter, *_examples(), *_worlds()],
        "strategies": {name: strategy.title for name, strategy in STRATEGIES.items()},
        "resolutions": [*RUN_STRATEGIES],
        "city": {
            "avenues": [avenue_name(avenue) for avenue in range(CITY_SIDE)],
            "closed": sorted(read_config(SAMPLE).closed),
        },
        "largest": {
            "board": LARGEST_BOARD,
            "cave": LARGEST_CAVE,
            "request": REQUEST_SIZE.value << 20,
        },
    }


def opened_files(paths: Sequence[str]) -> list[Document]:
    """The files of the command line, which make one program as they do for other commands."""
    if not paths:
        return []
    # The page keeps edits under this name, and another folder may have files of the same names.
    identity = "|".join(str(Path(path).resolve()) for path in paths)
    return [program_of([*map(read_source, dict.fromkeys(paths))], f"opened:{identity}", "Yours")]


def program_of(sources: Sequence[Source], identity: str, group: str) -> Document:
    files, question = editable(sources)
    if sum(len(file["text"].encode()) for file in files) > REQUEST_SIZE.value << 20:
        raise REQUEST_SIZE.refusal("the text to edit")
    return _program(identity, group, files, **question)


def _examples() -> list[Document]:
    # A wheel holds a copy of the folder that a checkout has at its top.
    folders = [_HERE / "examples", *(top / "examples" for top in _HERE.parents[2:3])]
    folder = next((each for each in folders if each.is_dir()), folders[0])
    programs = []
    for path in sorted([*folder.rglob("*.rules"), *folder.rglob("*.pl")]):
        title = path.relative_to(folder).as_posix()
        if tested := _tested_beside(path):
            files = [*_with_tables(tested[0]), *map(_file, tested[1:])]
            title = tested[0].relative_to(folder).as_posix()
            programs.append(
                _program(f"example:{title}", "Examples", files, title=title, verb="test")
            )
            continue
        facts = _facts_beside(path)
        question = {"verb": "odds"} if path.parent.name == "odds" else {}
        question |= {"verb": "run"} if facts else {}
        files = [_file(path), *facts]
        programs.append(_program(f"example:{title}", "Examples", files, title=title, **question))
    if pddl := sorted(map(str, folder.glob("pddl/*.pddl"))):
        [file], _ = editable([*map(read_source, pddl)])
        title = f"pddl/{file['name']}"
        programs.append(_program(f"example:{title}", "Examples", [file], title=title, verb="plan"))
    # An example with no question gets its facts from a Python script, which the page cannot run.
    programs = [program for program in programs if program["goal"] or program["verb"] != "ask"]
    return sorted(programs, key=lambda program: "/" in program["title"])


def _tested_beside(path: Path) -> list[Path]:
    """The files of the command that runs this file's tests, if a comment shows one."""
    command = _COMMAND.search(read_source(path).text)
    names = command[2].split() if command and command[1] == "test" else []
    return [path.with_name(Path(name).name) for name in names if not name.startswith("-")]


def _with_tables(path: Path) -> list[Document]:
    """A rule file and its decision tables' files. For a workbook, the page takes its CSV copy."""
    file = _file(path)
    file["text"] = _TABLE_FILE.sub(lambda name: f"{Path(name[0]).stem}.csv", file["text"])
    return [file, *(_file(path.with_name(name)) for name in _TABLE_FILE.findall(file["text"]))]


def _facts_beside(path: Path) -> list[Document]:
    """The page's rules read no files, so an example's tables, named for records, become text."""
    tables = sorted(path.parent.glob("*.csv"))
    if not tables or _TABLE_FILE.search(read_source(path).text):
        return []
    kb = load(path, warn=False).start()
    lines = []
    for table in tables:
        if kb.program.fields(record := table.stem.removesuffix("s")):
            kb.add_file(record, table)
            lines += [f"% {table.name}", *(f"{Term(record, row)}." for row in kb.facts(record)), ""]
    return [{"name": "facts.rules", "text": "\n".join(lines)}] if lines else []


def _worlds() -> list[Document]:
    rulebooks = {
        "city": [city_rules()],
        "knight": [knight_rules(), knight_rules(8), knight_rules(tour=True)],
        "wumpus": [agent_rules(), physics_rules(), player_rules()],
    }
    return [
        _program(
            f"world:{rules.name}",
            "Worlds",
            [{"name": rules.name, "text": rules.text.replace("\r\n", "\n")}],
            title=f"{world}/{rules.name}",
            world=world,
        )
        for world, each in rulebooks.items()
        for rules in each
    ]


def editable(sources: Sequence[Source]) -> tuple[list[Document], dict[str, str]]:
    """Files as the page edits them, and the question to start with. PDDL becomes a rule file."""
    front_end = front_end_of(*sources)
    if front_end is None or front_end.translate is None:
        return [{"name": source.name, "text": source.text} for source in sources], {}
    name = f"{Path(sources[-1].name).stem}.rules"
    return [{"name": name, "text": from_sources(sources).text}], {"verb": "plan"}


def _file(path: Path) -> Document:
    return {"name": path.name, "text": read_source(path).text}


def _program(identity: str, group: str, files: list[Document], **details: str) -> Document:
    """A comment that shows a command, as the examples have, gives the question to start with."""
    program = {"id": identity, "group": group, "files": files, "verb": "ask", "goal": ""}
    if command := _COMMAND.search(files[0]["text"]):
        goal = _GOAL.search(command[2])
        if command[1] == "plan":
            details = dict(_SETTING.findall(command[2])) | details
        details = {"verb": command[1], "goal": "".join(goal.groups("")) if goal else ""} | details
    return program | {"title": ", ".join(Path(file["name"]).name for file in files)} | details
