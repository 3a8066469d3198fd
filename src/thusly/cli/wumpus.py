"""`thusly wumpus`: reason about a Wumpus cave from its percepts."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from typing import Annotated

import typer

from thusly import Error
from thusly.cli import boards, options, output
from thusly.cli.destinations import check_destination
from thusly.core.files import read_text

_ODDS, _GAME = "Odds", "Playing"


class Glitter(StrEnum):
    """Where glitter is sensed: on the square of the gold, or beside it."""

    same = "same"
    adjacent = "adjacent"


def command(
    size: Annotated[
        str | None, typer.Option(metavar="N|WxH", help="The cave's size; 4x4 if not given.")
    ] = None,
    percepts: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="What was sensed, one square a line: 2 1 breeze stench."),
    ] = None,
    glitter: Annotated[
        Glitter | None,
        typer.Option(case_sensitive=False, help="On the gold's square only, or beside it too."),
    ] = None,
    odds: Annotated[
        bool,
        typer.Option(
            "--odds", help="Add each square's odds, as a heat map.", rich_help_panel=_ODDS
        ),
    ] = False,
    samples: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Estimate the odds from N samples.", rich_help_panel=_ODDS
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(
            metavar="S", help="Repeat an estimate, or a game's cave.", rich_help_panel=_ODDS
        ),
    ] = None,
    physics: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Run an edited copy of what --odds --show-rules prints.",
            rich_help_panel=_ODDS,
        ),
    ] = None,
    play: Annotated[
        bool, typer.Option("--play", help="Hide a cave, and explore it.", rich_help_panel=_GAME)
    ] = False,
    auto: Annotated[
        bool,
        typer.Option(
            "--auto", help="Let a player written as rules explore it.", rich_help_panel=_GAME
        ),
    ] = False,
    player: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Run an edited copy of what --auto --show-rules prints.",
            rich_help_panel=_GAME,
        ),
    ] = None,
    svg: boards.Svg = None,
    plain_ascii: boards.Ascii = False,
    rules: boards.RulesOption = None,
    show_rules: boards.ShowRules = False,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Advise a Wumpus World player: tell it what was sensed, and ask how safe a square is.

    It is a prompt, and reads piped lines too. With --json it prints every square and ends.
    With --play it hides a cave for you to explore.
    """
    from thusly.cli.wumpus_game import GameSession
    from thusly.cli.wumpus_prompt import Session
    from thusly.worlds.wumpus import (
        Cave,
        Game,
        agent_rules,
        physics_rules,
        player_rules,
        read_size,
        saved_settings,
    )

    agent = boards.edited_rules(rules) or agent_rules()
    laws = boards.edited_rules(physics) or physics_rules()
    odds = odds or samples is not None or physics is not None
    auto = auto or (player is not None and not play)
    strategy = boards.edited_rules(player) or player_rules()
    if show_rules:
        boards.show_rules(strategy if auto else laws if odds else agent, as_json)
        return
    if (play or auto) and percepts is not None:
        raise Error("a game starts with nothing told", hint="Leave out --percepts.")
    check_destination("--svg", svg, [rules, physics, player, percepts])
    text = "" if percepts is None else read_text(percepts)
    saved_size, saved_glitter = saved_settings(text)
    # With --json, anything else that would be printed goes to standard error.
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        cave = Cave(
            saved_size if size is None else read_size(size),
            saved_glitter if glitter is None else glitter.value,
            agent,
            laws,
            max_steps=max_steps,
            timeout=timeout,
        )
        if percepts is not None:
            cave = cave.load(text, percepts)
            output.report(cave.warnings)
        session = (GameSession if play or auto else Session)(
            cave, odds, samples, seed, svg, plain_ascii
        )
        status = output.ANSWERED
        if isinstance(session, GameSession):
            session.begin(Game.start(cave, seed), strategy)
            session.greet()
            if auto:
                session.play_by_rules()
            else:
                status = session.play_by_hand(strict=as_json)
        elif not as_json:
            session.greet()
            status = session.converse()
        elif percepts is None and not (sys.stdin is None or sys.stdin.isatty()):
            session.converse(strict=True)
        session.save_picture()
        if not as_json:
            output.finish(status)
        document = session.to_json()
    output.emit_json(document)
