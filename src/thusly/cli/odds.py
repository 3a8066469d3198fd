"""`thusly odds`: give the probabilities of goals."""

from enum import StrEnum
from typing import Annotated

import typer

from thusly import Error
from thusly.cli import options, output


class ShownStage(StrEnum):
    """The choices of `--show`."""

    ground = "ground"
    simplified = "simplified"


def command(
    files: options.Files,
    goals: Annotated[
        list[str] | None,
        typer.Option(
            "--query", "-q", metavar="GOAL", help="A goal to weigh, in place of the `query` facts."
        ),
    ] = None,
    evidence: Annotated[
        list[str] | None,
        typer.Option(metavar="GOAL", help="A goal that is known to hold. May be repeated."),
    ] = None,
    likeliest: Annotated[
        bool, typer.Option("--likeliest", help="Give the most probable world, in place of odds.")
    ] = False,
    samples: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Estimate from so many worlds, with intervals."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="S", help="Make the estimates repeatable.")
    ] = None,
    show: Annotated[
        ShownStage | None, typer.Option(help="Print the model after this step, and do not count.")
    ] = None,
    facts: options.FactFiles = None,
    decimal: options.Decimals = None,
    dates: options.Dates = None,
    header: options.Header = None,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Give the probability of each goal, from chances and evidence."""
    if likeliest and (goals or samples or show):
        hint = "To make a goal hold in that world, give it as --evidence."
        raise Error(
            "--likeliest gives one whole world, so it takes no -q, --samples or --show", hint=hint
        )
    with output.program_output(as_json):
        kb = options.start(
            files, facts, decimal, dates, header, max_steps=max_steps, timeout=timeout
        )
        if likeliest:
            world = kb.likeliest(evidence=evidence or (), max_steps=max_steps, timeout=timeout)
            document, text, answered = world.to_json(), str(world), True
        elif show is None:
            odds = kb.odds(
                *goals or (),
                evidence=evidence or (),
                samples=samples,
                seed=seed,
                max_steps=max_steps,
                timeout=timeout,
            )
            document, text = odds.to_json(), "" if as_json else str(odds)
            answered = bool(odds)
        else:
            steps = kb.odds_steps(
                *goals or (), evidence=evidence or (), max_steps=max_steps, timeout=timeout
            )
            text = str(steps.ground if show is ShownStage.ground else steps.simplified)
            document = {"status": "complete", show.value: text}
            answered = bool(text)
    if as_json:
        output.emit_json(document)
    elif answered:
        output.say(text)
    if not answered:
        hint = "" if goals else " Give a goal with -q, or state one: `query(rain).`"
        output.note(f"No goal has an answer.{hint}")
    output.finish(output.ANSWERED if answered else output.NO_ANSWER)
