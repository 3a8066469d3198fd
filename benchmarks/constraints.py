"""Constraint problems beside SWI-Prolog's `library(clpfd)`. They are part of `prolog`.

Neither side's time includes loading the library. Both include reading the program, and each
problem is solved several times over, as one solution takes too little time to measure.
"""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path

import thusly
from benchmarks.harness import Clock, Report, measure

LOAD = ":- use_module(library(clpfd)).\n"

SEND = """
money([S,E,N,D,M,O,R,Y]) :-
    [S,E,N,D,M,O,R,Y] ins 0..9, all_different([S,E,N,D,M,O,R,Y]), S #\\= 0, M #\\= 0,
    1000*S + 100*E + 10*N + D + 1000*M + 100*O + 10*R + E #= 10000*M + 1000*O + 100*N + 10*E + Y,
    label([S,E,N,D,M,O,R,Y]).
solve(Digits) :- money(Digits).
"""
QUEENS = """
safe([]).
safe([Q|Qs]) :- apart(Qs, Q, 1), safe(Qs).
apart([], _, _).
apart([R|Rs], Q, D) :- Q #\\= R, abs(Q - R) #\\= D, E #= D + 1, apart(Rs, Q, E).
solve(Qs) :- length(Qs, 30), Qs ins 1..30, safe(Qs), labeling([ff], Qs).
"""
SUDOKU = (Path(__file__).parents[1] / "examples" / "prolog" / "sudoku.pl").read_text()
# Four jobs on four machines. A step is Machine-Duration.
JOB_SHOP = """
jobs([[1-3, 2-6, 3-4, 4-5], [2-8, 1-5, 4-7, 3-4], [3-5, 4-4, 1-8, 2-3], [2-5, 3-7, 1-4, 4-6]]).
steps([], Ready, End, []) :- Ready #=< End.
steps([M-D|Steps], Ready, End, [t(M, S, D)|Tasks]) :-
    S in 0..90, S #>= Ready, steps(Steps, S + D, End, Tasks).
job(End, Steps, Tasks) :- steps(Steps, 0, End, Tasks).
shared([]).
shared([T|Ts]) :- maplist(in_turn(T), Ts), shared(Ts).
in_turn(t(M, S, D), t(N, T, E)) :- ( M == N -> S + D #=< T #\\/ T + E #=< S ; true ).
solve(End-Starts) :-
    jobs(Jobs), End in 0..90, maplist(job(End), Jobs, Lists), append(Lists, Tasks), shared(Tasks),
    maplist(arg(2), Tasks, Starts), append(Starts, [End], All), labeling([min(End)], All).
"""
REPEATED = "result(R) :- forall(between(2, {}, _), solve(_)), solve(R).\n"
PROGRAMS = {
    "send": LOAD + SEND + REPEATED.format(1000),
    "queens30": LOAD + QUEENS + REPEATED.format(20),
    "sudoku": SUDOKU + "solve(Rows) :- solved(hard, Rows, _).\n" + REPEATED.format(3),
    "jobshop": LOAD + JOB_SHOP + REPEATED.format(10),
}
COUNTING = """
steps(N, Sum, Total) :- N #> 0, Next #= Sum + N * 3 mod 7, M #= N - 1, steps(M, Next, Total).
steps(0, Total, Total).
result(Total) :- steps(500000, 0, Total).
"""
PEER_GOAL = (
    "use_module(library(clpfd)), statistics(cputime, Start), consult(program), result(Result), "
    "statistics(cputime, End), Seconds is End - Start, format('~w ~w~n', [Seconds, Result])"
)


def on_thusly(clock: Clock, text: str) -> str:
    thusly.parse(LOAD, name="ready.pl").start().holds("X #> 0")
    with clock.running():
        kb = thusly.parse(text, name="program.pl").start()
        return thusly.show(next(kb.ask("result(Result)"))["Result"]).replace(" ", "")


def on_swipl(clock: Clock, text: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "program.pl").write_text(text)
        command = ["swipl", "-q", "-g", PEER_GOAL, "-t", "halt"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    seconds, result = done.stdout.split()
    clock.seconds = float(seconds)
    return result


def run(report: Report) -> None:
    for name in filter(report.wants, PROGRAMS):
        if shutil.which("swipl") is None:
            report.check(name, "`swipl` is not installed", False)
            continue
        ours, theirs = measure(on_thusly, PROGRAMS[name]), measure(on_swipl, PROGRAMS[name])
        report.agree(name, ours.result, theirs.result)
        report.within(name, ours, "SWI-Prolog's clpfd", theirs, 1)
    if report.wants("counting"):
        ours = measure(on_thusly, LOAD + COUNTING)
        plain = measure(on_thusly, COUNTING.replace("#=", "is").replace("#>", ">"))
        report.agree("counting", ours.result, plain.result)
        report.within("counting with #=", ours, "with `is`", plain, 1.5)
