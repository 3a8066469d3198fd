"""`thusly serve`: the workbench, served from this machine."""

from importlib.util import find_spec
from typing import Annotated

import typer

from thusly.cli import output
from thusly.cli.functions import registered
from thusly.core.errors import Error

_EXTRA = ("starlette", "uvicorn", "psutil")


def command(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE…]", help="Rule or Prolog files to open in the editor."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 8750,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    timeout: Annotated[
        float,
        typer.Option(min=0.1, max=86_400, metavar="SECONDS", help="Stop rules after so long."),
    ] = 20,
    memory: Annotated[
        int, typer.Option(min=100, metavar="MB", help="Stop rules that need more memory.")
    ] = 1000,
) -> None:
    """Open the workbench in a browser."""
    if not all(map(find_spec, _EXTRA)):
        raise Error(f"the workbench needs the `web` extra: run pip install {' '.join(_EXTRA)}")
    from thusly.web.allowance import Allowance
    from thusly.web.serving import serve

    def announce(address: str) -> None:
        output.note(f"The workbench is at {address}  (Ctrl-C stops it)")

    serve(
        files or (),
        port,
        Allowance(timeout, memory, registered()),
        announce,
        opens_browser=not no_browser,
    )
