"""Exact odds against ProbLog: a 50×50 cave, and Bayesian networks."""

from __future__ import annotations

import os
import random
import re
import signal
import subprocess
import sys
import tempfile
from importlib.resources import as_file, files
from pathlib import Path

from benchmarks.harness import Clock, Measure, Report, measure
from tests.probability.networks import random_network

Square = tuple[int, int]

SIDE = 50
VISITED = 0.6
# Nodes, their most values, treewidth, and whether every node is asked about or only the last.
NETWORKS = ((30, 2, 2, False), (30, 3, 3, False), (50, 5, 4, True), (70, 8, 6, True))
PATIENCE = 60
# Both sides import some of their code on first use, which is part of starting the process.
WARM_UP = "0.5::a. 0.5::b. c :- a. c :- b. evidence(c). query(a)."


class Cave:
    """A random cave, of which 60% of the squares were visited."""

    def __init__(self, side: int = SIDE, seed: int = 1) -> None:
        rng = random.Random(seed)
        self.side = side
        self.squares = [(x, y) for x in range(1, side + 1) for y in range(1, side + 1)]
        self.pits = {square for square in self.squares[1:] if rng.random() < 0.2}
        self.wumpus, self.gold = rng.choice(self.squares[1:]), rng.choice(self.squares[1:])
        # An explorer who is never unlucky steps to a random square beside those it has seen.
        self.visited: list[Square] = []
        edge, noticed = [(1, 1)], {(1, 1), self.wumpus, *self.pits}
        while edge and len(self.visited) < VISITED * side * side:
            self.visited.append(edge.pop(rng.randrange(len(edge))))
            new = [square for square in self.beside(self.visited[-1]) if square not in noticed]
            noticed.update(new)
            edge += new
        self.visited.sort()

    def beside(self, square: Square) -> list[Square]:
        x, y = square
        around = ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1))
        return [(a, b) for a, b in around if 1 <= a <= self.side and 1 <= b <= self.side]

    def percepts(self, square: Square) -> dict[str, bool]:
        return {
            "breeze": not self.pits.isdisjoint(self.beside(square)),
            "stench": self.wumpus in self.beside(square),
            "glitter": square == self.gold,
        }

    def evidence(self) -> str:
        """Everything that was sensed, for the rules of physics.pl."""
        lines = [f"size({self.side}, {self.side})."]
        for x, y in self.visited:
            sensed = {"pit": False, "wumpus": False, **self.percepts((x, y))}
            lines += [f"evidence({name}({x},{y}), {str(v).lower()})." for name, v in sensed.items()]
        return "\n".join(lines)

    def pits_only(self, ground: bool) -> str:
        """The breezes and the squares beside visited ones, as rules or as ground clauses."""
        visited = set(self.visited)
        unknown = {
            each: [n for n in self.beside(each) if n not in visited] for each in self.visited
        }
        frontier = sorted({square for each in unknown.values() for square in each})
        pairs = [(*square, *other) for square, others in unknown.items() for other in others]
        if ground:
            lines = [f"0.2::pit({x},{y})." for x, y in frontier]
            lines += [f"breeze({x},{y}) :- pit({a},{b})." for x, y, a, b in pairs]
            lines += [f"query(pit({x},{y}))." for x, y in frontier]
        else:
            lines = [
                "0.2::pit(X,Y) :- frontier(X,Y).",
                "breeze(X,Y) :- beside(X,Y,A,B), pit(A,B).",
                "query(pit(X,Y)) :- frontier(X,Y).",
            ]
            lines += [f"frontier({x},{y})." for x, y in frontier]
            lines += [f"beside({x},{y},{a},{b})." for x, y, a, b in pairs]
        for (x, y), others in unknown.items():
            if others:
                felt = self.percepts((x, y))["breeze"]
                lines.append(f"evidence(breeze({x},{y}), {str(felt).lower()}).")
        return "\n".join(lines)


def thusly_odds(clock: Clock, paths: list[Path], goals: tuple[str, ...] = ()) -> dict[str, float]:
    import thusly

    thusly.parse(WARM_UP).start().odds()
    with clock.running():
        return dict(thusly.load(*paths).start().odds(*goals))


def problog_odds(clock: Clock, path: Path) -> dict[str, float]:
    from problog import get_evaluatable
    from problog.program import PrologFile, PrologString

    compiler = get_evaluatable("sdd")
    compiler.create_from(PrologString(WARM_UP), propagate_evidence=True).evaluate()
    with clock.running():
        odds = compiler.create_from(PrologFile(str(path)), propagate_evidence=True).evaluate()
    return {str(goal): chance for goal, chance in odds.items()}


def problog_d_dnnf(clock: Clock, path: Path) -> dict[str, float] | None:
    """ProbLog's command, whose compiler is a program of its own. None if it takes too long."""
    command = [sys.executable, "-m", "problog", "-k", "ddnnf", "--format", "prolog", str(path)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, start_new_session=True, cwd=path.parent
    ) as peer:
        try:
            output = peer.communicate(timeout=PATIENCE)[0]
        except subprocess.TimeoutExpired:
            os.killpg(peer.pid, signal.SIGKILL)
            return None
    clock.seconds = sum(os.times()[2:4])
    found = re.findall(r"^problog_result\((.*), *(\S+)\)\.$", output, re.MULTILINE)
    assert found, output
    return {goal: float(chance) for goal, chance in found}


def disagreements(ours: Measure, theirs: Measure) -> list[str]:
    return [goal for goal, p in theirs.result.items() if abs(ours.result.get(goal, 9) - p) > 1e-8]


def run(report: Report) -> None:
    if report.wants("cave"):
        run_cave(report)
    if report.wants("networks"):
        run_networks(report)


def run_networks(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for nodes, most_values, width, asks_all in NETWORKS:
            name = f"{nodes} nodes of 2 to {most_values} values, treewidth {width}"
            name += ", every marginal" if asks_all else ", one marginal"
            path = Path(folder, "network.pl")
            network = random_network(1, nodes, (2, most_values), width)
            lines = network.text().splitlines()
            wanted = "query(" if asks_all else f"query(x{nodes - 1}("
            kept = [
                each for each in lines if not each.startswith("query(") or each.startswith(wanted)
            ]
            path.write_text("\n".join(kept))
            ours = measure(thusly_odds, [path])
            theirs = measure(problog_d_dnnf, path, runs=1)
            if theirs.result is None:
                node = nodes - 1
                plain = {f"x{node}({v})": p for v, p in enumerate(network.marginal(node))}
                report.agree(name, disagreements(ours, Measure(0, 0, plain)), [])
                report.check(
                    name, f"{ours}; ProbLog is not done in {PATIENCE} s", ours.seconds < PATIENCE
                )
            else:
                report.agree(name, disagreements(ours, theirs), [])
                report.faster(name, ours, "ProbLog", theirs, 5)


def run_cave(report: Report) -> None:
    cave = Cave()
    with tempfile.TemporaryDirectory() as folder:
        peers = []
        for name, ground in (("rules", False), ("ground clauses", True)):
            path = Path(folder, "pits.pl")
            path.write_text(cave.pits_only(ground))
            ours, theirs = measure(thusly_odds, [path]), measure(problog_odds, path)
            report.agree(f"pits only, as {name}", disagreements(ours, theirs), [])
            report.faster(f"pits only, as {name}", ours, "ProbLog", theirs, 4)
            peers.append(theirs)
        best = min(peers, key=lambda each: each.seconds)
        path = Path(folder, "sensed.pl")
        path.write_text(cave.evidence())
        goals = ("pit(X,Y)", "wumpus(X,Y)", "gold(X,Y)", "risk(X,Y)")
        with as_file(files("thusly.worlds.wumpus") / "physics.pl") as physics:
            ours = measure(thusly_odds, [physics, path], goals)
        report.agree("full cave", disagreements(ours, best), [])
        report.within("full cave", ours, "ProbLog's faster pits-only run", best, 2)
        report.at_most("full cave, memory", ours.megabytes, 500, " MB")
