"""The tables of odds that the Wumpus prompt prints."""

from collections.abc import Collection

from thusly.cli import output
from thusly.worlds.wording import counted
from thusly.worlds.wumpus import Chances, RiskMap, Square
from thusly.worlds.wumpus.chances import rounded

_ODDS_ROWS = 16


def list_safest(odds: RiskMap, visited: Collection[Square]) -> None:
    """Print the odds of the squares that could be visited next, safest first."""
    frontier = {
        near for x, y in visited for near in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1))
    }
    unvisited = [square for square in odds.chances if square not in visited]
    # Rounded, so that equal risks stay in the order of their squares.
    unvisited.sort(key=lambda at: (round(odds.chances[at].risk, 9), at))
    in_reach = [square for square in unvisited if square in frontier]
    shown = (in_reach or unvisited)[:_ODDS_ROWS]
    if shown:
        which = "The squares beside a visited one" if in_reach else "The squares"
        output.say(f"\n{which}, safest first:")
        list_odds(odds, shown)
    if rest := len(unvisited) - len(shown):
        output.say(f"... and {counted(rest, 'more square')}. For any one of them: odds X Y.")


def list_odds(odds: RiskMap, squares: list[Square]) -> None:
    header = ["Square", *(name.capitalize() for name in Chances._fields)]
    rows = [[str(square), *map(rounded, odds.chances[square])] for square in squares]
    if odds.intervals:
        output.say(f"Estimates from {odds.samples:,} samples (seed {odds.seed}).")
        header.append("95% interval of the risk")
        for row, square in zip(rows, squares, strict=True):
            row.append(" to ".join(rounded(end.risk) for end in odds.intervals[square]))
    output.print_table(header, rows)
