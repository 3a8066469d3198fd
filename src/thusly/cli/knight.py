"""`thusly knight`: find a knight's path or tour."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from thusly.cli import boards, options, output, searches
from thusly.cli.destinations import check_destination
from thusly.core.errors import Error
from thusly.results.comparison import Comparison

if TYPE_CHECKING:
    from thusly.worlds.knight import Journey


def command(
    start: Annotated[int, typer.Option("--from", metavar="SQUARE", help="The start.")] = 1,
    goal: Annotated[
        int | None, typer.Option("--to", metavar="SQUARE", help="The goal; square 2 if not given.")
    ] = None,
    mode: boards.Chaining = options.ModeOption.forward,
    strategy: searches.Strategy = searches.FIRST,
    size: Annotated[
        int | None, typer.Option(metavar="N", help="Use one general rule on an N by N board.")
    ] = None,
    tour: Annotated[
        bool, typer.Option("--tour", help="Visit every square once, by Warnsdorff's rule.")
    ] = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="Show the cycles of a tour too. A path always has them.")
    ] = False,
    search: searches.Search = False,
    tree: searches.TreeFile = None,
    nodes: searches.Nodes = None,
    compare: searches.Compare = None,
    svg: boards.Svg = None,
    plain_ascii: boards.Ascii = False,
    rules: boards.RulesOption = None,
    show_rules: boards.ShowRules = False,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Move a knight by a production system, and show its cycles.

    Squares are numbered from 1, row by row from the top left.
    """
    from thusly.worlds.knight import Knight, knight_rules

    rulebook = boards.edited_rules(rules) or knight_rules(size, tour=tour)
    if show_rules:
        boards.show_rules(rulebook, as_json)
        return
    if tour and (goal is not None or mode != "forward"):
        unwanted = "--mode backward" if goal is None else "--to"
        message = "a tour goes forward from its start, and ends wherever it can"
        raise Error(message, hint=f"Leave out {unwanted}.")
    check_destination("--svg", svg, [rules])
    searches.refuse_beside("--compare", compare, trace=trace, search=search, tree=tree, svg=svg)
    view = searches.SearchView(search, tree, nodes, boards.room(plain_ascii)["unicode"])
    view.check([rules])
    knight, end = Knight(size, rulebook), None if tour else 2 if goal is None else goal
    journey: Journey | Comparison
    with output.program_output(as_json), output.progress("states") as progress:
        budget = {"max_steps": max_steps, "timeout": timeout, "progress": progress}
        if compare is not None:
            journey = knight.compare(start, end, compare, mode.value, **budget)
        elif end is None:
            journey = knight.tour(start, strategy.value, **budget)
        else:
            journey = knight.path(start, end, mode.value, strategy.value, **budget)
    if isinstance(journey, Comparison):
        searches.print_comparison(journey, as_json)
        output.finish(searches.EXIT_STATUS[journey.status])
    boards.save_picture(svg, partial(_picture, journey))
    view.save(journey)
    if as_json:
        output.emit_json(journey.to_json(trace=trace or not tour, search=search, reasons=trace))
    else:
        _print_journey(journey, trace or not tour, view, plain_ascii)
        if tour and size is None:
            output.note("For a larger board, add --size 8.")
    output.finish(searches.EXIT_STATUS[journey.status])


def _picture(journey: Journey) -> str:
    from thusly.worlds.knight.picture import knight_svg

    return knight_svg(journey)


def _print_journey(
    journey: Journey, trace: bool, view: searches.SearchView, plain_ascii: bool
) -> None:
    from thusly.worlds.knight.board import draw_knight

    boards.print_board(draw_knight(journey, **boards.room(plain_ascii)))
    output.say()
    if trace:
        _print_cycles(journey)
        output.say()
    view.print(journey, trace)
    if journey.status == "found":
        output.say(f"{journey.headline()}.")
        boards.print_wrapped("Squares: ", journey.path, ", ")
    else:
        boards.print_sentence(f"{journey.headline()}: {journey.message}. {journey.hint or ''}")
    output.say(boards.effort(journey.mode, journey.strategy, journey.expanded, journey.seconds))
    if journey.notice:
        boards.print_sentence(journey.notice)


def _print_cycles(journey: Journey) -> None:
    """The search halts when the first two columns after the cycle's number are equal."""
    if journey.mode == "backward":
        places, target = ["Current goal", "Start"], [journey.start]
    elif journey.goal is None:
        places, target = ["Current"], []
    else:
        places, target = ["Current", "Goal"], [journey.goal]
    boards.print_cycles(places, (([cycle.current, *target], cycle) for cycle in journey.cycles))
