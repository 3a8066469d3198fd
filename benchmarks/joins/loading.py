"""Loading 5 MB of facts in Prolog syntax, against SWI-Prolog's `consult`.

Both sides are timed from the file to a state that answers; Thusly's side includes the checks
at load. Its memory is what the process gains, as a multiple of the file's size.
"""

from __future__ import annotations

import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import Clock, Report, measure, peak_megabytes

MEGABYTES = 5
Line = Callable[[random.Random, int], str]

_WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("an", "el", "or", "us") for c in "aeiou"]


def _edge(chance: random.Random, number: int) -> str:
    return f"item({number}, {chance.randrange(100_000)})."


def _sale(chance: random.Random, number: int) -> str:
    name = " ".join(chance.sample(_WORDS, 2)).title()
    return f"item(s{number}, '{name}', {chance.randrange(10**5) / 100}, {chance.choice(_WORDS)})."


def _person(chance: random.Random, number: int) -> str:
    first, last, *tags = chance.sample(_WORDS, 5)
    born = f"date({chance.randrange(1900, 2020)}, {chance.randrange(1, 13)}, {number % 28 + 1})"
    return f"item(p{number}, name('{first.title()}', {last}), born({born}), [{', '.join(tags)}])."


def _order(chance: random.Random, number: int) -> str:
    lines = [f"line({word}, {chance.randrange(1, 20)})" for word in chance.sample(_WORDS, 3)]
    details = (
        f"[weight = {chance.randrange(500) / 10}, route = {'-'.join(chance.sample(_WORDS, 2))}]"
    )
    return f"item({number}, [{', '.join(lines)}], {details}).  % order {number}"


SHAPES: dict[str, tuple[Line, int]] = {
    "flat, integers": (_edge, 2),
    "flat, text and floats": (_sale, 4),
    "nested, compounds": (_person, 4),
    "nested, lists and operators": (_order, 3),
}


def write_facts(path: Path, line: Line, megabytes: float) -> None:
    chance, size = random.Random(1), 0
    with path.open("w") as file:
        for number in range(10**9):
            size += file.write(line(chance, number) + "\n")
            if size >= megabytes * 2**20:
                return


def in_thusly(clock: Clock, path: Path, arity: int) -> tuple[int, float]:
    import thusly

    thusly.parse("a(1).", name="warm.pl").start().holds("a(_)")
    before = peak_megabytes()
    with clock.running():
        kb = thusly.load(path).start()
        kb.holds(f"item({', '.join('_' * arity)})")
    gained = peak_megabytes() - before
    return len(kb.facts("item")), gained


def in_swipl(clock: Clock, path: Path, arity: int) -> int:
    goal = (
        f"statistics(process_cputime, A), consult('{path}'), statistics(process_cputime, B),"
        f"functor(H, item, {arity}), predicate_property(H, number_of_clauses(N)),"
        "T is B - A, format('~w ~w', [N, T])"
    )
    command = ["swipl", "-q", "-g", goal, "-t", "halt"]
    count, seconds = subprocess.run(command, capture_output=True, check=True).stdout.split()
    clock.seconds = float(seconds)
    return int(count)


def run(report: Report) -> None:
    if not report.wants("loading"):
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "facts.pl"
        for shape, (line, arity) in SHAPES.items():
            write_facts(path, line, MEGABYTES)
            theirs = measure(in_swipl, path, arity, runs=1)
            ours = measure(in_thusly, path, arity, runs=1)
            count, gained = ours.result
            report.agree(f"loading, {shape}", count, theirs.result)
            report.within(f"loading, {shape}", ours, "SWI-Prolog", theirs, 3)
            report.at_most(f"loading, {shape}, memory", gained / MEGABYTES, 25, "× the file")
