"""`thusly test`: run a program's tests, or mark a folder of programs."""

from typing import Annotated

import typer

from thusly.cli import options, output
from thusly.cli.common_options import keeps_going
from thusly.cli.destinations import check_destination
from thusly.cli.functions import registered
from thusly.core.errors import Error
from thusly.core.files import write_text

_MARK_COLUMNS = ("submission", "passed", "failed", "problem")


def command(
    files: options.Files,
    coverage: Annotated[
        bool, typer.Option("--coverage", help="List the rules and table rows that no test used.")
    ] = False,
    junit: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write the results as JUnit XML.")
    ] = None,
    folder: Annotated[
        str | None,
        typer.Option("--mark", metavar="FOLDER", help="Test each file or subfolder there."),
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="With --mark, write the marks as CSV.")
    ] = None,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Run test statements and plunit blocks, or mark submissions by them."""
    from thusly.api import load
    from thusly.api.fact_files.writing import format_of, write_table
    from thusly.api.testing import warnings_under_test

    if out is not None and folder is None:
        raise Error("--out needs --mark", hint="For the results of tests, use --junit or --json.")
    if coverage and folder is not None:
        raise Error("--coverage cannot be used with --mark")
    check_destination("--junit", junit, files)
    check_destination("--out", out, files)
    if out is not None:
        format_of(out)
    if folder is not None:
        from thusly.api.testing.marking import mark

        report = mark(folder, *files, functions=registered(), max_steps=max_steps, timeout=timeout)
    else:
        program = load(
            *files,
            functions=registered(),
            allow_files=True,
            warn=False,
            keep_going=keeps_going.get(),
        )
        output.report(warnings_under_test(program))
        report = program.test(coverage=coverage, max_steps=max_steps, timeout=timeout)
        if not report.tests and not report.skipped:
            hint = 'Write one as in: test "its name": given facts expect conditions.'
            raise Error("these files have no tests", hint=hint)
    rows = [(x.submission, x.passed, x.failed, x.problem or "") for x in report.marks]
    if as_json:
        output.emit_json(report.to_json())
    elif folder is not None:
        output.print_table(_MARK_COLUMNS, [[*map(str, row)] for row in rows])
    else:
        output.say(report)
    if junit is not None:
        write_text(junit, report.to_junit())
    if out is not None:
        write_table(out, rows, _MARK_COLUMNS)
    output.finish(output.ANSWERED if report else output.NO_ANSWER)
