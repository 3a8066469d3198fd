"""What users' programs rely on: public names, signatures, flags and JSON shapes.

`contract.txt` has one promise a line, and none may ever go. When the surface grows, add the lines
that the second test prints.
"""

import inspect
from pathlib import Path

import pytest
import typer

import thusly
from thusly.cli.main import application

PINNED = set(Path(__file__).with_name("contract.txt").read_text(encoding="utf-8").splitlines())

FOR_THE_ENGINES = {
    "Comparison.cells",
    "ResolutionTree.drawing",
    "SearchTree.drawing",
    "SearchTree.json_fields",
    "SearchTree.labelled",
    "SearchTree.limited",
    "Error.locate",
    "Error.of",
    "Problem.at",
    "Cycle.cells",
    "Variable.anonymous",
}
FILES = {
    "trip.rules": """
        record town(name: text) key name.
        town(a). at(a). road(a, b).
        near(X) if at(Y) and road(Y, X).
        rule drive: if at(X) and road(X, Y) then drive(X, Y) ; at(Y) and not at(X).
    """,
    "checked.rules": """
        :- askable(has(X), "Does it have {X}?").
        mammal if has(hair).
        test "hair will do": given has(hair) expect mammal.
    """,
    "coin.pl": "0.5::heads. query(heads).",
    "bad.rules": "a(.",
    "town.csv": "name\nb\n",
    "trip.plan": "drive(b, a)\n",
    "cave.txt": "1 1\n",
}
COMMANDS = [
    "ask trip.rules -q =(X,f(_,[1]))",
    "ask trip.rules -q repeat,fail --max-steps 10",
    "ask bad.rules -q a",
    "run trip.rules --show at --trace",
    "run trip.rules --facts town=town.csv --each name --max-steps 0",
    "plan trip.rules --goal at(b) --trace",
    "plan trip.rules --goal at(c)",
    "plan trip.rules --goal at(b) --validate trip.plan",
    "plan trip.rules --goal at(b) --strategy bfs --search",
    "plan trip.rules --goal at(b) --compare bfs,ids",
    "test checked.rules --coverage",
    "odds coin.pl",
    "odds coin.pl --likeliest --evidence heads",
    "odds coin.pl --samples 100 --seed 1",
    "why trip.rules -q at(b)",
    "why trip.rules -q near(b)",
    "check bad.rules",
    "repl trip.rules",
    "city --from 0A --to 0B --trace",
    "knight",
    "knight --size 5 --tour",
    "wumpus --percepts cave.txt --odds",
    "wumpus --auto --seed 4",
]


def parameters(name, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name != "self":
            is_positional = each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
            default = "" if each.default is each.empty else f" = {each.default!r}"
            place = f" at {position}" if is_positional else ""
            yield f"{name}({each.name}{default}): {each.kind.description}{place}"


def python_surface():
    for name in thusly.__all__:
        value = getattr(thusly, name)
        yield f"thusly.{name}"
        if inspect.isfunction(value):
            yield from parameters(f"thusly.{name}", value)
            continue
        members = dict.fromkeys(inspect.get_annotations(value)) | vars(value)
        for base in value.__bases__:
            if base.__module__.startswith("thusly") and base.__name__ not in thusly.__all__:
                members = vars(base) | members
            elif base is not object:
                yield f"thusly.{name} is a {base.__name__}"
        for member, thing in members.items():
            if not member.startswith("_") and f"{name}.{member}" not in FOR_THE_ENGINES:
                yield f"thusly.{name}.{member}"
                if inspect.isfunction(thing):
                    yield from parameters(f"thusly.{name}.{member}", thing)


def flags():
    for name, command in typer.main.get_command(application()).commands.items():
        for option in command.params:
            for flag in (*option.opts, *option.secondary_opts):
                if flag.startswith("-"):
                    yield f"thusly {name} {flag}"
                    for choice in getattr(option.type, "choices", ()):
                        yield f"thusly {name} {flag} {choice}"


def shape(value, path):
    if isinstance(value, dict):
        for name, part in value.items():
            yield from shape(part, f"{path}.{name}")
    elif isinstance(value, list):
        yield f"{path}: list"
        for item in value:
            yield from shape(item, f"{path}[]")
    else:
        yield f"{path}: {value if path.endswith('.status') else type(value).__name__}"


@pytest.fixture
def surface(thusly_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    found = {*python_surface(), *flags()}
    for line in COMMANDS:
        result = thusly_cli(*line.split(), "--json", input="at(X).\n" if "repl" in line else "")
        found |= {f"{line} | exits {result.status}", *shape(result.json, f"{line} | ")}
    return found


def test_no_promise_is_broken(surface):
    assert sorted(PINNED - surface) == []


def test_every_public_thing_is_pinned(surface):
    assert not surface - PINNED, "\n".join(["add to contract.txt:", *sorted(surface - PINNED)])
