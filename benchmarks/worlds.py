"""The city's whole command against a bare start, and the Wumpus agent against SWI-Prolog."""

from __future__ import annotations

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Clock, Report, measure
from tests.oracle.caves import VERDICTS, explored

_BARE_START = ("-c", "import typer, rich")
_CITY = ("-m", "thusly", "city", "--from", "0A", "--to", "9J")
_ALL_VERDICTS = f"""
main :-
    statistics(cputime, Start),
    forall(told(Fact), assertz(Fact)),
    findall(Squares, (member(Verdict, [{", ".join(VERDICTS)}]),
                      findall([X, Y], call(Verdict, X, Y), Squares)), Verdicts),
    statistics(cputime, End),
    Seconds is End - Start,
    write([Seconds, Verdicts]).
"""


def whole_process(clock: Clock, arguments: tuple[str, ...]) -> str:
    """Timed on a second run, which has the bytecode that an installation would."""
    with tempfile.TemporaryDirectory() as folder:
        cached = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        spent = []
        for _ in range(2):
            command = [sys.executable, *arguments]
            done = subprocess.run(command, cwd=folder, env=cached, capture_output=True, check=True)
            spent.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
    clock.seconds = spent[1] - spent[0]
    return done.stdout.decode().partition("\n")[0]


def cave_facts(side: int) -> dict[str, list[tuple[int, int]]]:
    """A cave with 60% of its squares visited."""
    facts = {"size": [(side, side)]}
    for square, sensed in explored((side, side), 0.6, random.Random(1)).told.items():
        for name in ("visited", *sorted(sensed)):
            facts.setdefault(name, []).append(square)
    return facts


def verdicts_on_thusly(clock: Clock, side: int) -> list[list[list[int]]]:
    import thusly
    from thusly.worlds.wumpus import agent_rules

    facts = cave_facts(side)
    program = thusly.parse(agent_rules().text, name="agent.pl")
    with clock.running():
        kb = program.start()
        for name, rows in facts.items():
            kb.add_all(name, rows)
        return [[[a["X"], a["Y"]] for a in kb.ask(f"{verdict}(X, Y)")] for verdict in VERDICTS]


def verdicts_in_swi_prolog(clock: Clock, side: int) -> list[list[list[int]]]:
    from thusly.worlds.wumpus import agent_rules

    told = "".join(
        f"told({name}{row}).\n" for name, rows in cave_facts(side).items() for row in rows
    )
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "cave.pl")
        script.write_text(agent_rules().text + told + _ALL_VERDICTS)
        command = ["swipl", "-q", "-g", "main", "-t", "halt", str(script)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    clock.seconds, verdicts = json.loads(done.stdout)
    return verdicts


def run(report: Report) -> None:
    if report.wants("city"):
        ours, bare = (measure(whole_process, each, runs=5) for each in (_CITY, _BARE_START))
        report.agree("city", ours.result, "Route from (0 A) to (9 J): 18 blocks.")
        report.within("thusly city, whole process", ours, "importing Typer and Rich", bare, 3)
    if report.wants("wumpus"):
        small, peer = measure(verdicts_on_thusly, 50), measure(verdicts_in_swi_prolog, 50)
        report.agree("Wumpus 50×50", small.result, peer.result)
        report.within("Wumpus 50×50, all verdicts", small, "SWI-Prolog", peer, 15)
        report.at_most("Wumpus 50×50, memory", small.megabytes, 300, " MB")
        large = measure(verdicts_on_thusly, 100)
        report.agree(
            "Wumpus 100×100", large.result, measure(verdicts_in_swi_prolog, 100, runs=1).result
        )
        report.within("Wumpus 100×100", large, "50×50", small, 6)
