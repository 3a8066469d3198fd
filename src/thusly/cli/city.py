"""`thusly city`: find a route through the city."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from thusly.cli import boards, options, output, searches
from thusly.cli.destinations import check_destination
from thusly.core.errors import Error
from thusly.core.files import read_text
from thusly.results.comparison import Comparison

if TYPE_CHECKING:
    from thusly.worlds.city import City, Dblock, Position, Route

_CONFIG = "city.cfg"


def command(
    start: Annotated[
        str | None, typer.Option("--from", metavar="POSITION", help="The start, such as 0A.")
    ] = None,
    goal: Annotated[
        str | None, typer.Option("--to", metavar="POSITION", help="The goal, such as 9J.")
    ] = None,
    mode: boards.Chaining = options.ModeOption.forward,
    strategy: searches.Strategy = searches.SHORTEST,
    trace: Annotated[bool, typer.Option("--trace", help="Show each cycle of the plan.")] = False,
    search: searches.Search = False,
    tree: searches.TreeFile = None,
    nodes: searches.Nodes = None,
    compare: searches.Compare = None,
    config: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The closed dblocks, if they are not in ./city.cfg."),
    ] = None,
    size: Annotated[int, typer.Option(metavar="N", help="How many streets, and avenues.")] = 10,
    svg: boards.Svg = None,
    plain_ascii: boards.Ascii = False,
    rules: boards.RulesOption = None,
    show_rules: boards.ShowRules = False,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Plan a drive across a grid city, by forward or backward chaining.

    With no --from and --to, it asks for one route after another.
    """
    from thusly.cli.city_prompt import RouteSettings, converse
    from thusly.worlds.city import City, city_rules, read_position

    rulebook = boards.edited_rules(rules) or city_rules()
    if show_rules:
        boards.show_rules(rulebook, as_json)
        return
    if (start is None) != (goal is None) or (as_json and start is None):
        message = "--json needs both --from and --to" if as_json else "give both --from and --to"
        raise Error(message, hint="For example: --from 0A --to 9J. With neither, it asks.")
    check_destination("--svg", svg, [rules, config or _CONFIG])
    searches.refuse_beside("--compare", compare, trace=trace, search=search, tree=tree, svg=svg)
    view = searches.SearchView(search, tree, nodes, boards.room(plain_ascii)["unicode"])
    view.check([rules, config or _CONFIG])
    city = City(size, _closures(config, size), rulebook)
    settings = RouteSettings(strategy.value, trace)

    def drive(start: Position, goal: Position, mode: str) -> str:
        """Print a route or a comparison, and give its status."""
        result: Route | Comparison
        with output.program_output(as_json), output.progress("states") as progress:
            budget = {"max_steps": max_steps, "timeout": timeout, "progress": progress}
            if compare is None:
                result = city.route(start, goal, mode, settings.strategy, **budget)
            else:
                result = city.compare(start, goal, compare, mode, **budget)
        if isinstance(result, Comparison):
            searches.print_comparison(result, as_json)
            return result.status
        output.report(result.warnings)
        boards.save_picture(svg, partial(_picture, city, result))
        view.save(result)
        if as_json:
            output.emit_json(result.to_json(trace=trace, search=search))
        else:
            _print_route(city, result, settings.trace, view, plain_ascii)
        return result.status

    if start is None or goal is None:
        converse(city, mode.value, settings, drive)
        return
    status = drive(read_position(start, size), read_position(goal, size), mode.value)
    output.finish(searches.EXIT_STATUS[status])


def _closures(path: str | None, size: int) -> frozenset[Dblock]:
    from thusly.worlds.city import SAMPLE, read_config

    if path is None and not os.path.lexists(_CONFIG):
        output.note(f"There is no {_CONFIG} in this folder, so this is the built-in sample city.")
        closed = read_config(SAMPLE).closed
        return frozenset(d for d in closed if d.start.on_grid(size) and d.end.on_grid(size))
    path = _CONFIG if path is None else path
    closed, warnings = read_config(read_text(path), path, size)
    output.report(warnings)
    return closed


def _picture(city: City, route: Route) -> str:
    from thusly.worlds.city.picture import city_svg

    return city_svg(city, route)


def _print_route(
    city: City, route: Route, trace: bool, view: searches.SearchView, plain_ascii: bool
) -> None:
    from thusly.worlds.city.board import draw_city

    if route.status != "found":
        boards.print_sentence(f"{route.headline()}: {route.message}. {route.hint or ''}")
    elif route.plan:
        output.say(f"{route.headline()}.")
        boards.print_wrapped("Plan:  ", route.plan, " ")
        boards.print_wrapped("Drive: ", route.directions(), ", ")
    else:
        output.say(f"{route.headline()}.\nThe plan is empty, as the start is the goal.")
    output.say(boards.effort(route.mode, route.strategy, route.expanded, route.seconds))
    if route.notice:
        boards.print_sentence(route.notice)
    output.say()
    if trace:
        current = "Current" if route.mode == "forward" else "Current goal"
        boards.print_cycles([current], (([cycle.current], cycle) for cycle in route.cycles))
        output.say()
    view.print(route, trace)
    boards.print_board(draw_city(city, route, **boards.room(plain_ascii)))
