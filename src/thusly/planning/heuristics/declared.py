"""The program's own heuristic, `:- heuristic(H, Conditions).`, as a function of a state."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from thusly.core.errors import Error
from thusly.core.ordering import row_key
from thusly.core.values import Term, from_cell, show
from thusly.planning.lifted import Lifted
from thusly.planning.schemas import exact
from thusly.planning.successors import LiftedState, state_values
from thusly.planning.trace import Solution
from thusly.results.search import Amount
from thusly.syntax.model import Heuristic

_FACTS_SHOWN = 12
_VALUES_SHOWN = 3


def estimator(lifted: Lifted, heuristic: Heuristic) -> Callable[[LiftedState], Amount]:
    """The estimate of a state. It is an error if that is not one number, zero or more."""
    layout = lifted.layout
    values = lifted.bind(
        lifted.code.once(
            (state_values, layout),
            lambda: state_values(lifted.rules, layout, heuristic.conditions, heuristic.value),
        )
    )

    def estimate(state: LiftedState) -> Amount:
        cells = values(state)
        if len(cells) == 1 and type(cells[0]) is int and cells[0] >= 0:
            return cells[0]
        found = [from_cell(cell) for cell in sorted(set(cells), key=lambda cell: row_key((cell,)))]
        if found and all(_is_amount(value) and value == found[0] for value in found):
            amount: Amount = found[0]
            return amount
        gives, hint = _fault(found)
        message = f"the heuristic gives {gives} for the state {_named(lifted.describe(state))}"
        raise Error(message, heuristic.span, hint)

    return estimate


def overestimate(solution: Solution[Any]) -> str | None:
    """A notice of the first state of the plan whose estimate is more than the rest of the plan."""
    run = solution.run
    for number, state in enumerate(solution.path):
        rest = solution.cost_to_go(number)
        if run.estimate and exact(estimate := run.estimate(state)) > exact(rest):
            return (
                f"The heuristic overestimates: it gives {estimate} for "
                f"{_named(run.describe(state))}, from where this plan costs {rest}. "
                "A cheaper plan may exist."
            )
    return None


def _is_amount(value: Any) -> bool:
    is_finite = type(value) is int or (type(value) in (float, Decimal) and math.isfinite(value))
    return is_finite and value >= 0


def _fault(values: list[Any]) -> tuple[str, str]:
    if not values:
        return "no value", "Its conditions must hold in every state, the goal too."
    shown = ", ".join(map(show, values[:_VALUES_SHOWN])) + ", …" * (len(values) > _VALUES_SHOWN)
    if len(values) > 1:
        return f"several values ({shown})", "To take the least, use `aggregate_all(min(…), …, H)`."
    return shown, "An estimate is a finite number, zero or more."


def _named(facts: tuple[Term, ...]) -> str:
    more = f" and {len(facts) - _FACTS_SHOWN:,} more facts" * (len(facts) > _FACTS_SHOWN)
    return f"`{', '.join(map(str, facts[:_FACTS_SHOWN]))}`{more}" if facts else "with no facts"
