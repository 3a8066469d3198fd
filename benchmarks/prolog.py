"""Classic programs beside SWI-Prolog, and the memory of deep recursion and of a long loop."""

from __future__ import annotations

import random
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import thusly
from benchmarks import constraints
from benchmarks.harness import Clock, Report, measure

FOLDER = Path(__file__).parent / "prolog_programs"
DETERMINATE = ("nrev", "tak", "qsort", "derivative")
VARIED = tuple(sorted({path.stem for path in FOLDER.glob("*.pl")} - set(DETERMINATE)))
# Each program has `work(Result)`, and says how many turns of it take long enough to time.
MAIN = """
main(Text) :-
    turns(Turns), forall(between(2, Turns, _), work(_)), once(work(Result)),
    numbervars(Result, 0, _), format(atom(Text), "~p", [Result]).
"""
JOIN = """
:- dynamic edge/2.
main(N) :- findall(X-Z, (edge(X, Y), edge(Y, Z)), Pairs), length(Pairs, N).
"""

DEEP = """
len([], 0).
len([_|T], N) :- len(T, M), N is M + 1.
main(Size, N) :- numlist(1, Size, L), len(L, N).
"""
# The loop binds a variable at each turn, and runs under a choice, so that the trail could grow.
LOOP = """
next(I, J) :- J is I + 1.
count(N, N, N) :- !.
count(I, N, Last) :- next(I, J), count(J, N, Last).
main(Size, Last) :- catch(count(0, Size, Last), _, fail).
"""

# Reading and asserting facts is several times as fast in SWI-Prolog as consulting them.
PEER_DRIVER = """
load_facts(In) :- read(In, F), ( F == end_of_file -> true ; assertz(F), load_facts(In) ).
timed(Program, Facts) :-
    statistics(cputime, Start),
    consult(Program), open(Facts, read, In), load_facts(In), close(In), main(Result),
    statistics(cputime, End), Seconds is End - Start, format("~w ~w~n", [Seconds, Result]).
"""


def on_thusly(clock: Clock, folder: Path) -> str:
    thusly.parse("ready.", name="ready.pl").start().holds("ready")
    with clock.running():
        program = thusly.load(folder / "program.pl", folder / "facts.pl", warn=False)
        return str(next(program.start().ask("main(Result)"))["Result"])


def on_swipl(clock: Clock, folder: Path) -> str:
    command = ["swipl", "-q", "-g", "timed('program.pl', 'facts.pl')", "-t", "halt", "driver.pl"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    seconds, result = done.stdout.strip().split(maxsplit=1)
    clock.seconds = float(seconds)
    return result


def sized(clock: Clock, text: str, size: int) -> int:
    with clock.running():
        kb = thusly.parse(text, name="program.pl").start()
        return next(kb.ask("main(Size, Result)", Size=size))["Result"]


def random_edges(count: int) -> str:
    chance, edges = random.Random(1), {}
    while len(edges) < count:
        edges[chance.randrange(count // 2), chance.randrange(count // 2)] = None
    return "".join(f"edge({start}, {end}).\n" for start, end in edges)


def compare(report: Report, name: str, folder: Path) -> float:
    text = JOIN if name == "join" else (FOLDER / f"{name}.pl").read_text() + MAIN
    (folder / "program.pl").write_text(text)
    (folder / "facts.pl").write_text(random_edges(100_000) if name == "join" else "")
    (folder / "driver.pl").write_text(PEER_DRIVER)
    ours, theirs = measure(on_thusly, folder), measure(on_swipl, folder)
    report.agree(name, ours.result, theirs.result)
    ratio = ours.seconds / theirs.seconds
    report.note(f"     {name}: {ours}; SWI-Prolog {theirs.seconds:.4g} s; {ratio:.2f}× its time")
    return ratio


def ratios(report: Report, group: str, names: tuple[str, ...]) -> list[float]:
    wanted = [name for name in names if report.wants(name) or report.wants(group)]
    if wanted and shutil.which("swipl") is None:
        report.check("SWI-Prolog", "`swipl` is not installed", False)
        return []
    with tempfile.TemporaryDirectory() as folder:
        return [compare(report, name, Path(folder)) for name in wanted]


def run(report: Report) -> None:
    unit, mean = "× SWI-Prolog's time", statistics.geometric_mean
    if found := ratios(report, "determinate", DETERMINATE):
        report.at_most("determinate programs, geometric mean", mean(found), 3.5, unit)
    if found := ratios(report, "varied", VARIED):
        report.at_most("varied programs, geometric mean", mean(found), 5, unit)
        report.at_most("varied programs, the worst", max(found), 15, unit)
    if found := ratios(report, "join", ("join",)):
        report.at_most("a join of facts", found[0], 10, unit)
    if report.wants("deep"):
        deep = measure(sized, DEEP, 1_000_000, runs=1)
        report.agree("deep", deep.result, 1_000_000)
        name = f"recursion a million deep ({deep.seconds:.3g} s)"
        report.at_most(name, deep.megabytes, 1000, " MB")
    if report.wants("loop"):
        short, long = (measure(sized, LOOP, size, runs=1) for size in (100_000, 10_000_000))
        report.agree("loop", long.result, 10_000_000)
        name = f"growth from 100,000 turns of a loop to ten million ({long})"
        report.at_most(name, long.megabytes - short.megabytes, 5, " MB")
    constraints.run(report)
