"""`greedy` on hard competition tasks, against Fast Downward's `lama-first`, as whole processes."""

from __future__ import annotations

import importlib.util
import resource
import statistics
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Report

SECONDS = 60


class Attempt(NamedTuple):
    """CPU time, and the plan's steps if there is one."""

    seconds: float
    steps: list[str] | None


def tasks_under(suites: Path) -> list[tuple[Path, Path]]:
    """Each domain and problem of `pddl-hard`, and the mowing and pipes tasks beside the suites."""
    suites = suites.resolve()
    hard = [(path.with_name("domain.pddl"), path) for path in suites.glob("pddl-hard/*/*.pddl")]
    made = [
        (path.with_name(f"{name}-domain.pddl"), path)
        for name in ("mow", "pipes")
        for path in suites.parent.glob(f"faults/{name}-*.pddl")
    ]
    return sorted(task for task in hard + made if task[0] != task[1])


def attempt(*arguments: str | Path) -> Attempt:
    """Runs Python on the arguments, in a new folder where the planner writes the file `plan`."""
    with tempfile.TemporaryDirectory() as folder:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        plan = Path(folder, "plan")
        lines = plan.read_text(encoding="utf-8").splitlines() if plan.exists() else None
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Attempt(seconds, lines and [line for line in lines if line.startswith("(")])


def outside_verdict(domain: Path, problem: Path, steps: Sequence[str]) -> bool | None:
    """Whether unified-planning accepts the plan, or None if it cannot read the task."""
    from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
    from unified_planning.io import PDDLReader

    reader = PDDLReader()
    with warnings.catch_warnings(action="ignore"):
        try:
            task = reader.parse_problem(str(domain), str(problem))
        except Exception:
            return None
        validator = SequentialPlanValidator()
        # It has no objection to a cost function without a value, unless that value is used.
        validator.skip_checks = True
        result = validator.validate(task, reader.parse_plan_string(task, "\n".join(steps)))
    return result.status == ValidationResultStatus.VALID


def own_verdict(domain: Path, problem: Path, steps: Sequence[str]) -> bool:
    """Whether the plan replays by joins on whole states, which use nothing of the ground task."""
    import thusly

    with tempfile.TemporaryDirectory() as folder:
        (plan := Path(folder, "plan")).write_text("\n".join(steps), encoding="utf-8")
        return thusly.load(domain, problem).start().validate(plan).status == "valid"


def run(report: Report, suites: Path) -> None:
    peer = importlib.util.find_spec("up_fast_downward")
    if not (tasks := tasks_under(suites)) or peer is None or peer.origin is None:
        report.note("skipped the hard PDDL tasks: they need THUSLY_SUITES and up-fast-downward")
        return
    driver = Path(peer.origin).with_name("downward") / "fast-downward.py"
    lama = driver, "--overall-time-limit", f"{SECONDS}s", "--plan-file", "plan"
    greedy = "-m", "thusly", "plan", "--strategy", "greedy", "--timeout", str(SECONDS)
    times, lengths, verdicts, replayed = [], [], [], 0
    for task in tasks:
        ours = attempt(*greedy, "--out", "plan", *task)
        theirs = attempt(*lama, "--alias", "lama-first", *task)
        name = task[1].parent.name if task[0].stem == "domain" else task[1].stem
        report.note(f"     {name}: {_figure(ours)}; lama-first {_figure(theirs)}")
        if ours.steps:
            verdicts.append(outside_verdict(*task, ours.steps))
            replayed += own_verdict(*task, ours.steps)
            if theirs.steps:
                times.append(ours.seconds / theirs.seconds)
                lengths.append(len(ours.steps) / len(theirs.steps))
    report.check(
        "hard tasks, solved", f"{len(verdicts)} of {len(tasks)}", len(verdicts) == len(tasks)
    )
    figure = (
        f"unified-planning accepts {verdicts.count(True)} of the "
        f"{len(verdicts) - verdicts.count(None)} that it reads; {replayed} replay in Thusly"
    )
    report.check("hard tasks, plans", figure, False not in verdicts and replayed == len(verdicts))
    for what, ratios, most in (("time", times, 8), ("plan length", lengths, 1.3)):
        mean = statistics.geometric_mean(ratios) if ratios else float("inf")
        report.at_most(f"hard tasks, {what} beside lama-first", mean, most, "×")


def _figure(outcome: Attempt) -> str:
    return (
        f"{outcome.seconds:.2f} s, {f'{len(outcome.steps)} steps' if outcome.steps else 'no plan'}"
    )
