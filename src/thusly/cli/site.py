"""`thusly site`: the workbench as static files."""

from typing import Annotated

import typer

from thusly.cli import output
from thusly.cli.functions import registered
from thusly.core.errors import Error


def command(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Where to write the site.")],
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE…]",
            help="Programs to offer: each a file, or a folder of files that make one program.",
        ),
    ] = None,
    runtime: Annotated[
        str | None,
        typer.Option(
            metavar="DIR", help="Copy this Pyodide into the site, which then needs no other host."
        ),
    ] = None,
    timeout: Annotated[
        float,
        typer.Option(min=0.1, max=86_400, metavar="SECONDS", help="Stop rules after so long."),
    ] = 20,
    memory: Annotated[
        int, typer.Option(min=100, metavar="MB", help="Stop rules that need more memory.")
    ] = 1000,
) -> None:
    """Write the workbench as static files, which any web host can serve."""
    if registered():
        hint = "Use `thusly serve`, or write the functions as rules."
        raise Error("a static site cannot call the functions of a Python file", hint=hint)
    from thusly.web.allowance import Allowance
    from thusly.web.site import PYODIDE_CDN, write_site

    write_site(folder, files or (), runtime, Allowance(timeout, memory))
    output.note(f"Wrote the workbench to {folder}. Put that folder on any web host.")
    if runtime is None:
        output.note(f"Browsers will fetch Python from {PYODIDE_CDN} (--runtime avoids that).")
