"""`thusly why`: explain why a goal holds, or why not."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from thusly.cli import options, output
from thusly.cli.destinations import check_destination
from thusly.core.errors import LimitError
from thusly.core.files import write_text

if TYPE_CHECKING:
    from thusly.results.proof import Explanation

_COLOURS = {"✓": "green", "✗": "bold red", "…": "dim"}
_LINES_IN_COLOUR = 2_000


def command(
    context: typer.Context,
    files: options.Files,
    goal: Annotated[
        str,
        typer.Option("--query", "-q", metavar="GOAL", help="A goal, or the name of a production."),
    ],
    depth: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Show so many levels, and not just one screen."),
    ] = None,
    words: Annotated[
        bool, typer.Option("--words", help="Explain in plain sentences, from the rules' `wording`.")
    ] = False,
    svg: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also draw the explanation as a picture.")
    ] = None,
    html: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write it as a page that folds.")
    ] = None,
    evidence: Annotated[
        list[str] | None,
        typer.Option(metavar="GOAL", help="With chances, a goal that is known to hold."),
    ] = None,
    state: options.State = None,
    facts: options.FactFiles = None,
    decimal: options.Decimals = None,
    dates: options.Dates = None,
    header: options.Header = None,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Explain why a goal holds, or why it does not. Productions are run first."""
    check_destination("--svg", svg, files, facts)
    check_destination("--html", html, files, facts)
    # What the program writes is no part of the explanation.
    with output.program_output(True):
        kb = options.start(
            files, facts, decimal, dates, header, max_steps=max_steps, timeout=timeout, state=state
        )
        context.call_on_close(kb.close)
        if kb.program.productions:
            run = kb.run(max_steps=max_steps, timeout=timeout)
            if run.status == "limit":
                raise LimitError(str(run.message))
        explanation = kb.why(goal, evidence=evidence or (), max_steps=max_steps, timeout=timeout)
    if svg is not None:
        write_text(svg, explanation.to_svg(depth))
    if html is not None:
        from thusly.results.proof_markup import page_of

        write_text(html, page_of(explanation, depth))
    if as_json:
        document = explanation.to_json(depth)
        if words:
            document |= {"words": explanation.to_words(depth), "reasons": explanation.reasons()}
        output.emit_json(document)
    elif words:
        print(explanation.to_words(depth))
    else:
        _print(explanation, depth)
    output.finish(output.ANSWERED if explanation.holds else output.NO_ANSWER)


def _print(explanation: Explanation, depth: int | None) -> None:
    from thusly.results.proof_text import branches

    rows = list(branches(explanation, depth))
    if not sys.stdout.isatty() or len(rows) > _LINES_IN_COLOUR:
        print(explanation.to_text(depth))
        return
    from rich.text import Text

    console = output.console()
    for indent, (mark, text, remark) in rows:
        said = Text.assemble((text, "bold" if mark == "✗" else ""))
        said.append(f"  [{remark}]" if remark else "", "dim")
        # A long line wraps inside its branch, so that the tree stays readable.
        rails = indent.replace("├─", "│ ").replace("└─", "  ") + "  "
        first, *rest = said.wrap(console, max(20, console.width - len(rails)))
        lines = [Text.assemble((indent, "dim"), (mark, _COLOURS[mark]), " ", first)]
        lines += [Text.assemble((rails, "dim"), line) for line in rest]
        for line in lines:
            line.rstrip()
            console.print(line, soft_wrap=True)
