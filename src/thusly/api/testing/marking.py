"""Marking: one set of tests, run on each submission in a process of its own."""

from __future__ import annotations

import multiprocessing
import os
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from thusly.api.knowledge import FilePath
from thusly.api.program import Functions, Program
from thusly.api.testing import results
from thusly.api.testing.trial import Trial
from thusly.core.errors import Error
from thusly.core.files import read_source
from thusly.core.sheets import workbooks
from thusly.core.source import Source
from thusly.results.test_report import Mark, TestReport, TestResult
from thusly.syntax.decisions.sheets import read_table_file

SECONDS_FOR_A_TEST = 5.0
_SECONDS_TO_START = 20.0
_PROGRAMS = (".rules", ".pl", ".pro", ".prolog", ".dmn")
_TABLES = (".csv", ".tsv", *workbooks.ENDINGS)


class _Job(NamedTuple):
    """What a process needs to test one submission."""

    submission: Path
    tests: Sequence[Source]
    functions: dict[str, Callable[..., Any]]
    trial: Trial


def mark(
    folder: FilePath,
    *paths: FilePath,
    functions: Functions | None = None,
    max_steps: int | None = None,
    timeout: float | None = None,
) -> TestReport:
    """Run the tests in `paths` on each file and subfolder of `folder`, and give their `marks`.

    A submission may use no file, and each test has the budget: by default, 5 seconds.
    """
    tests = [read_source(path) for path in dict.fromkeys(os.fspath(each) for each in paths)]
    trial = Trial(max_steps, SECONDS_FOR_A_TEST if timeout is None else timeout, explains=False)
    submissions = _submissions(Path(folder), paths)
    program = Program(tests, functions)
    alone = [*results(program, trial, tests)]
    if not alone:
        raise Error("there are no tests to mark by", hint="Name the files that hold them.")
    if all(each.status in ("passed", "skipped") for each in alone):
        hint = "Keep the solution out of the files of tests."
        raise Error("these tests pass without any submission", hint=hint)
    jobs = [_Job(each, tests, dict(functions or {}), trial) for each in submissions]
    with ThreadPoolExecutor(min(len(jobs), os.cpu_count() or 1)) as pool:
        try:
            outcomes = [*pool.map(_supervise, jobs)]
        finally:
            pool.shutdown(cancel_futures=True)
    # A unit that cannot be read without a submission, for want of its operators, counts as one.
    units = {(x.name, x.span.line) for x in program._code.rules.units}
    listed = ([x for x in found if (x.name, x.line) not in units] for found, _ in outcomes)
    every = max([alone, *listed], key=len)
    marks = (_mark(x.name, every, *y) for x, y in zip(submissions, outcomes, strict=True))
    return TestReport((), marks=tuple(marks))


def _submissions(folder: Path, tests: Sequence[FilePath]) -> list[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        raise Error(f"cannot read the folder `{folder}`: {reason}") from None
    own = {os.path.realpath(path) for path in tests}
    found = [each for each in entries if _is_shown(each) and os.path.realpath(each) not in own]
    found = [each for each in found if each.is_dir() or each.suffix.lower() not in _TABLES]
    if not found:
        raise Error(f"the folder `{folder}` has no submission")
    return found


def _is_shown(path: Path) -> bool:
    return not path.name.startswith((".", "__", "~$"))


def _mark(name: str, every: list[TestResult], found: list[TestResult], problem: str | None) -> Mark:
    troubles = (x for x in found if x.status not in ("passed", "failed", "skipped"))
    problem = problem or next((_first_line(each.message) for each in troubles), None)
    if len(found) < len(every):
        problem = problem or "it keeps some of the tests from being read"
        found = found + [
            replace(each, status="error", message=problem, output="")
            for each in every[len(found) :]
        ]
    passed = sum(each.passed for each in found)
    failed = sum(each.status not in ("passed", "skipped") for each in found)
    return Mark(name, passed, failed, problem, tuple(found))


def _first_line(text: str) -> str:
    return text.partition("\n")[0][:500]


def _supervise(job: _Job) -> tuple[list[TestResult], str | None]:
    """The results that the submission's process sent, and why it sent no more."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_test, args=(job, sender), daemon=True)
    process.start()
    sender.close()
    # One step, such as a regular expression, may never come back to look at the clock.
    patience = min(_SECONDS_TO_START + 4 * (job.trial.timeout or 0), 1e6)
    found: list[TestResult] = []
    try:
        while receiver.poll(patience):
            if not isinstance(message := receiver.recv(), TestResult):
                return found, message
            found.append(message)
        return found, f"it went on past the timeout of {job.trial.timeout:g} s, and was stopped"
    except EOFError:
        return found, "its process ended before its tests did"
    finally:
        process.kill()
        process.join()
        receiver.close()


def _test(job: _Job, sender: Connection) -> None:
    """In the submission's process: send each result, and then a problem or None."""
    warnings.simplefilter("ignore")
    with (
        open(os.devnull, "w", encoding="utf-8") as nowhere,
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
        suppress(KeyboardInterrupt),
    ):
        try:
            programs, tables = _read(job.submission)
            kept = [*programs, *tables] if job.submission.is_dir() else []
            program = Program([*programs, *job.tests], job.functions, False, kept)
            for result in results(program, job.trial, job.tests):
                sender.send(result)
            sender.send(None)
        except Error as error:
            sender.send(_first_line(str(error)))
        except (MemoryError, RecursionError):
            sender.send("it ran out of memory")


def _read(submission: Path) -> tuple[list[Source], list[Source]]:
    """A submission's programs and tables. Those of a subfolder may load each other."""
    if submission.is_symlink() or not (submission.is_dir() or submission.is_file()):
        raise Error("it is no plain file or folder")
    files = sorted(submission.rglob("*")) if submission.is_dir() else [submission]
    files = [
        each
        for each in files
        if each.is_file() and not each.is_symlink()
        if all(map(_is_shown, map(Path, each.relative_to(submission).parts)))
    ]
    programs = [read_source(each) for each in files if each.suffix.lower() in _PROGRAMS]
    if not programs:
        raise Error(f"it is no program: a program's name ends in {', '.join(_PROGRAMS)}")
    tables = []
    for each in files:
        with suppress(Error):  # It matters only if a program asks for it, which then says so.
            tables += [read_table_file(str(each))] if each.suffix.lower() in _TABLES else []
    return programs, tables
