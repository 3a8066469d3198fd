"""An aggregate over rows that hold in some worlds only: each result, and when it comes out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from thusly.compiler.aggregates import mean
from thusly.core.arithmetic import COMPARISONS, evaluate, number_term
from thusly.core.budget import Budget
from thusly.core.cells import Cell, freeze, thaw
from thusly.core.errors import LimitError
from thusly.core.ordering import sort_key
from thusly.core.source import Span
from thusly.core.terms import Term, instantiate, make_list
from thusly.probability.ground.program import TRUE
from thusly.syntax.conditions import PARTIAL_AGGREGATES

FOLDS = ("count", "sum", "min", "max", "bag", "set")
"""The aggregates that are worked out row by row. So is `findall`, which keeps the rows' order."""
_MOST_RESULTS = 20_000
_FEWER_RESULTS = "Take fewer rows, round their values, or only count or sum them."


def outcomes(
    function: str,
    rows: Sequence[tuple[Cell, int]],
    define: Callable[[Iterable[tuple[int, ...]]], int],
    span: Span | None,
    budget: Budget,
) -> list[tuple[Term, int]]:
    """Rows are values and their literals. `define` makes a literal that holds if a body does.

    Rows are taken in one by one, so a count of n rows costs n² literals, not 2ⁿ.
    """
    collects = function in ("bag", "set", "findall")
    if function in ("bag", "set"):
        rows = sorted(rows, key=lambda row: sort_key(row[0]))
    elif not collects:
        rows = [(freeze(number_term(evaluate(value))), literal) for value, literal in rows]
    results: dict[Any, int] = {
        () if collects else None if function in PARTIAL_AGGREGATES else 0: TRUE
    }
    for value, literal in rows:
        cases: dict[Any, list[tuple[int, ...]]] = {}
        for result, so_far in results.items():
            taken = tuple([each for each in (so_far, literal) if each != TRUE])
            cases.setdefault(_with(function, result, value), []).append(taken)
            if literal != TRUE:
                cases.setdefault(result, []).append((*taken[:-1], -literal))
        if len(cases) > _MOST_RESULTS:
            message = f"this `{function}` over chances has more than {_MOST_RESULTS:,} results"
            raise LimitError(message, span, _FEWER_RESULTS)
        budget.spend(len(cases))
        results = {result: define(bodies) for result, bodies in cases.items()}
    if function == "avg":
        means: dict[Cell, list[tuple[int, ...]]] = {}
        for result, literal in results.items():
            if result is not None:
                means.setdefault(mean(*result), []).append(() if literal == TRUE else (literal,))
        return [(thaw(each), define(bodies)) for each, bodies in means.items()]
    return [
        (
            make_list([instantiate(thaw(each), {}) for each in result]) if collects else result,
            literal,
        )
        for result, literal in results.items()
        if result is not None
    ]


def _with(function: str, result: Any, value: Cell) -> Any:
    if function in ("count", "sum"):
        return number_term(evaluate(("+", result, value)))
    if function == "avg":
        amount, count = result or (0, 0)
        return _with("sum", amount, value), count + 1
    if function in ("min", "max"):
        beats = COMPARISONS["<" if function == "min" else ">"]
        return value if result is None or beats(evaluate(value), evaluate(result)) else result
    return result if function == "set" and result[-1:] == (value,) else (*result, value)
