"""The agent as plain Prolog, against a listing of every cave, on Thusly and in SWI-Prolog."""

import json
import subprocess
from functools import cache
from pathlib import Path

import pytest

import thusly
from tests.oracle import caves

AGENT = Path(thusly.__file__).parent / "worlds" / "wumpus" / "agent.pl"
POSITIONS = list(caves.small_positions(150))


@cache
def expected(number):
    """What the listing says, in the form that `REPORT` gives."""
    verdicts = caves.verdicts(POSITIONS[number])
    lists = [sorted(map(list, verdicts[name])) if verdicts else [] for name in caves.VERDICTS]
    return [int(verdicts is not None), lists, lists]


# Each verdict is asked with the square left open, then of every square on the board and off it.
REPORT = """
report(Facts, [Fits, Open, Ground]) :-
    forall(member(Old, [size(_, _), visited(_, _), breeze(_, _), stench(_, _), glitter(_, _),
                        glitter_range(_)]), retractall(Old)),
    forall(member(Fact, Facts), assertz(Fact)),
    ( consistent -> Fits = 1 ; Fits = 0 ),
    Verdicts = [safe, unsafe, deadly, useless, promising, golden],
    findall(L, (member(V, Verdicts), findall([X, Y], call(V, X, Y), U), msort(U, L)), Open),
    size(W, H), W1 is W + 1, H1 is H + 1,
    findall(L, (member(V, Verdicts),
                findall([X, Y], (between(0, W1, X), between(0, H1, Y), call(V, X, Y)), L)), Ground).
"""


def facts(number):
    size, glitter, told = POSITIONS[number]
    listed = [f"size{size}", *(["glitter_range(adjacent)"] if glitter == "adjacent" else [])]
    for square, sensed in told.items():
        # A percept alone marks a visit, and a fact may be told twice.
        names = sorted(sensed) if sensed and number % 2 else ["visited", *sorted(sensed)]
        listed += [f"{name}{square}" for name in names] * (2 if number % 5 == 0 else 1)
    return f"[{', '.join(listed)}]"


def test_the_positions_reach_every_verdict_and_clashes():
    results = [expected(number) for number in range(len(POSITIONS))]
    assert sum(not fits for fits, _, _ in results) > 10
    for verdict in range(6):
        assert sum(bool(lists[verdict]) for _, lists, _ in results) > 10


def test_verdicts_on_thusly_are_those_of_every_cave():
    kb = thusly.parse(AGENT.read_text() + REPORT, name="agent.pl").start()
    for number, position in enumerate(POSITIONS):
        (answer,) = kb.ask(f"report({facts(number)}, Report)")
        assert answer["Report"] == expected(number), position


def test_verdicts_in_swi_prolog_are_those_of_every_cave(swipl, tmp_path):
    script = tmp_path / "report.pl"
    cases = "".join(f"case({facts(number)}).\n" for number in range(len(POSITIONS)))
    script.write_text(REPORT + cases)
    goal = "forall((case(Facts), report(Facts, Report)), (write(Report), nl))"
    command = [swipl, "-q", "-g", goal, "-t", "halt", AGENT, script]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    assert done.stderr == ""
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert reports == [expected(number) for number in range(len(POSITIONS))]


@pytest.fixture
def kb():
    return thusly.load(AGENT).start()


def test_the_textbook_position_in_a_cave_of_the_usual_size(kb):
    assert kb.holds("assertz(visited(1, 1)), assertz(breeze(2, 1)), assertz(stench(1, 2))")
    assert kb.holds("safe(2, 2)")
    assert sorted((a["X"], a["Y"]) for a in kb.ask("deadly(X, Y)")) == [(1, 3), (3, 1)]
    assert kb.holds("unsafe(4, 4)")
    assert not kb.holds("unsafe(5, 4)")


def test_a_percept_off_the_board_fits_no_cave(kb):
    kb.add("breeze", 5, 1)
    assert not kb.holds("consistent")
    assert not kb.holds("safe(1, 1)")
