"""Five classic programs beside SWI-Prolog, and the memory of deep recursion and of a long loop."""

from __future__ import annotations

import random
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import thusly
from benchmarks.harness import Clock, Report, measure

REVERSE = """
app([], L, L).
app([H|T], L, [H|R]) :- app(T, L, R).
nrev([], []).
nrev([H|T], R) :- nrev(T, S), app(S, [H], R).
main(First) :- numlist(1, 30, L), ( between(1, 5000, _), nrev(L, _), fail ; nrev(L, [First|_]) ).
"""
TAK = """
tak(X, Y, Z, A) :- X =< Y, !, Z = A.
tak(X, Y, Z, A) :-
    X1 is X - 1, tak(X1, Y, Z, A1),
    Y1 is Y - 1, tak(Y1, Z, X, A2),
    Z1 is Z - 1, tak(Z1, X, Y, A3),
    tak(A1, A2, A3, A).
main(A) :- ( between(1, 10, _), tak(18, 12, 6, _), fail ; tak(18, 12, 6, A) ).
"""
QUEENS = """
take(X, [X|T], T).
take(X, [H|T], [H|R]) :- take(X, T, R).
place([], Placed, Placed).
place([F|Fs], Placed, All) :-
    take(Q, [F|Fs], Left), safe(Placed, Q, 1), place(Left, [Q|Placed], All).
safe([], _, _).
safe([P|Ps], Q, D) :- Q =\\= P + D, Q =\\= P - D, E is D + 1, safe(Ps, Q, E).
boards(N) :- findall(Qs, place([1, 2, 3, 4, 5, 6, 7, 8], [], Qs), All), length(All, N).
main(N) :- ( between(1, 20, _), boards(_), fail ; boards(N) ).
"""
ZEBRA = """
in(X, [X|_]).
in(X, [_|T]) :- in(X, T).
right_of(A, B, [B, A|_]).
right_of(A, B, [_|T]) :- right_of(A, B, T).
next_to(A, B, Row) :- right_of(A, B, Row).
next_to(A, B, Row) :- right_of(B, A, Row).
owner(Who) :-
    Row = [h(_, norwegian, _, _, _), _, h(_, _, _, milk, _), _, _],
    in(h(red, english, _, _, _), Row),
    in(h(_, spanish, dog, _, _), Row),
    in(h(green, _, _, coffee, _), Row),
    in(h(_, ukrainian, _, tea, _), Row),
    right_of(h(green, _, _, _, _), h(ivory, _, _, _, _), Row),
    in(h(_, _, snails, _, winston), Row),
    in(h(yellow, _, _, _, kools), Row),
    next_to(h(_, _, _, _, chesterfield), h(_, _, fox, _, _), Row),
    next_to(h(_, _, _, _, kools), h(_, _, horse, _, _), Row),
    in(h(_, _, _, juice, lucky), Row),
    in(h(_, japanese, _, _, parliament), Row),
    next_to(h(_, norwegian, _, _, _), h(blue, _, _, _, _), Row),
    in(h(_, Who, zebra, _, _), Row).
main(Who) :- ( between(1, 200, _), owner(_), fail ; owner(Who) ).
"""
JOIN = """
:- dynamic edge/2.
main(N) :- findall(X-Z, (edge(X, Y), edge(Y, Z)), Pairs), length(Pairs, N).
"""
PROGRAMS = {"nrev": REVERSE, "tak": TAK, "queens": QUEENS, "zebra": ZEBRA, "join": JOIN}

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
        program = thusly.load(folder / "program.pl", folder / "facts.pl")
        return str(next(program.start().ask("main(Result)"))["Result"])


def on_swipl(clock: Clock, folder: Path) -> str:
    command = ["swipl", "-q", "-g", "timed('program.pl', 'facts.pl')", "-t", "halt", "driver.pl"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    seconds, result = done.stdout.split()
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
    (folder / "program.pl").write_text(PROGRAMS[name])
    (folder / "facts.pl").write_text(random_edges(100_000) if name == "join" else "")
    (folder / "driver.pl").write_text(PEER_DRIVER)
    ours, theirs = measure(on_thusly, folder), measure(on_swipl, folder)
    report.agree(name, ours.result, theirs.result)
    ratio = ours.seconds / theirs.seconds
    report.note(f"     {name}: {ours}; SWI-Prolog {theirs.seconds:.4g} s; {ratio:.2f}× its time")
    return ratio


def run(report: Report) -> None:
    if names := [name for name in PROGRAMS if report.wants(name)]:
        if shutil.which("swipl") is None:
            report.check("SWI-Prolog", "`swipl` is not installed", False)
        else:
            with tempfile.TemporaryDirectory() as folder:
                mean = statistics.geometric_mean(compare(report, n, Path(folder)) for n in names)
            report.at_most("geometric mean", mean, 10, "× SWI-Prolog's time")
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
