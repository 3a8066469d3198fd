"""What the commands that plan share: strategies, the search tree and comparisons."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, NamedTuple, Protocol

import typer

from thusly.api.planning import STRATEGIES
from thusly.cli import output
from thusly.cli.destinations import check_destination
from thusly.core.errors import Error
from thusly.results.comparison import COLUMNS, Comparison
from thusly.results.search import SearchTree

if TYPE_CHECKING:
    StrategyName = StrEnum
else:
    StrategyName = StrEnum("StrategyName", list(STRATEGIES))

SHORTEST, FIRST = StrategyName("shortest"), StrategyName("first")

EXIT_STATUS = {
    "found": output.ANSWERED,
    "impossible": output.NO_ANSWER,
    "limit": output.BUDGET_SPENT,
}

_PANEL = "The search"
_LINES_IN_A_TRACE, _LINES_OF_A_SEARCH = 200, 2_000

Strategy = Annotated[
    StrategyName,
    typer.Option(
        case_sensitive=False,
        metavar="NAME",
        help=f"How to search: {', '.join(STRATEGIES)}.",
        rich_help_panel=_PANEL,
    ),
]
Search = Annotated[
    bool,
    typer.Option("--search", help="Show every node, dead ends included.", rich_help_panel=_PANEL),
]
TreeFile = Annotated[
    str | None,
    typer.Option(
        "--tree", metavar="FILE", help="Draw the search, as .svg or .dot.", rich_help_panel=_PANEL
    ),
]
Nodes = Annotated[
    int | None,
    typer.Option(
        "--nodes",
        min=2,
        metavar="N",
        help="How many nodes to draw, or to print, before the rest are folded.",
        rich_help_panel=_PANEL,
    ),
]
Compare = Annotated[
    str | None,
    typer.Option(
        "--compare",
        metavar="NAME,…",
        help="Run these strategies, and print a row for each.",
        rich_help_panel=_PANEL,
    ),
]


class Searched(Protocol):
    """A plan, a route or a journey."""

    @property
    def status(self) -> str: ...
    @property
    def search(self) -> SearchTree: ...
    @property
    def backed_up(self) -> bool: ...


class SearchView(NamedTuple):
    """How much of a search the user asked to see."""

    search: bool
    tree: str | None
    nodes: int | None
    unicode: bool

    def check(self, files: Sequence[str | None], facts: Sequence[str] | None = None) -> None:
        """Refuse, before the search, a tree that could not be written."""
        if self.tree is not None:
            from thusly.results.tree import tree_format

            tree_format(self.tree)
            check_destination("--tree", self.tree, files, facts)

    def save(self, result: Searched) -> None:
        if self.tree is not None:
            result.search.save(self.tree, self.nodes)

    def print(self, result: Searched, trace: bool) -> None:
        """The search as an outline, if it was asked for, or if a trace would hide its work."""
        if not (self.search or (trace and (result.backed_up or result.status != "found"))):
            return
        most = self.nodes or (_LINES_OF_A_SEARCH if self.search else _LINES_IN_A_TRACE)
        drawing = result.search.drawing(most)
        if self.search or len(drawing.nodes) > 1:
            output.say(f"{drawing.title}:")
            output.say(drawing.to_text(most, unicode=self.unicode))
            output.say()


def refuse_beside(option: str, value: object, **others: object) -> None:
    """Refuse options that would have no effect beside one that was given."""
    given = [name for name, other in others.items() if other is not None and other is not False]
    if given and value is not None and value is not False:
        raise Error(f"{option} and --{given[0].replace('_', '-')} cannot be used together")


def print_comparison(comparison: Comparison, as_json: bool) -> None:
    if as_json:
        output.emit_json(comparison.to_json())
        return
    output.print_table(COLUMNS, comparison.cells())
    for row in comparison:
        if row.notice:
            output.say(f"{row.strategy}: {row.notice}")
