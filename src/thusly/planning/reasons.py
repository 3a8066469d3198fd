"""Conflict resolution in words: why each strategy chose a step of its plan."""

from __future__ import annotations

from collections.abc import Sequence

from thusly.core.values import from_cell, show
from thusly.planning.schemas import Transition, exact_sum
from thusly.planning.search import State
from thusly.planning.trace import SolutionCycle
from thusly.results.cycle import FIRST_MATCH, ONLY_MATCH
from thusly.results.search import Amount

_LOSERS_NAMED = 3
_LONGEST_STATE = 40


def first_match(choice: SolutionCycle[State]) -> str:
    """Depth first: the winner is the first that leads somewhere new, and is not backed out of."""
    before, winner, after = choice.rivals()
    if not before and not after:
        return ONLY_MATCH
    priority = from_cell(winner.priority)
    lower = [step for step in after if from_cell(step.priority) < priority]
    verdict = f"priority {priority:g}" if type(priority) is float else f"priority {priority}"
    if not lower:
        verdict = FIRST_MATCH
    elif len(lower) < len(after):
        verdict = f"{FIRST_MATCH} of {verdict}"
    return verdict + _losers(choice, before, "met a dead end, and the search backed up")


def on_cheapest_plan(choice: SolutionCycle[State]) -> str:
    return f"on a cheapest plan, with {choice.solution.cost_to_go(choice.number)} to go"


def on_first_path(choice: SolutionCycle[State]) -> str:
    is_shortened = choice.solution.run.log.decisive.first_path is not None
    return "on the first path that got through" + ", once shortened" * is_shortened


def on_shallowest_path(choice: SolutionCycle[State]) -> str:
    return f"on the first path of fewest steps, {len(choice.solution.choices)}"


def first_within_depth(choice: SolutionCycle[State]) -> str:
    return f"first match that gets through within depth {len(choice.solution.choices)}"


def least_cost(choice: SolutionCycle[State]) -> str:
    return _least(choice, "cost so far", with_cost=True, with_estimate=False)


def least_cost_plus_estimate(choice: SolutionCycle[State]) -> str:
    if choice.solution.run.estimate is None:
        return least_cost(choice)
    return _least(choice, "cost so far plus estimate", with_cost=True, with_estimate=True)


def least_estimate(choice: SolutionCycle[State]) -> str:
    if choice.solution.run.estimate is None:
        return on_shallowest_path(choice)
    return _least(choice, "estimate", with_cost=False, with_estimate=True)


def _least(choice: SolutionCycle[State], what: str, with_cost: bool, with_estimate: bool) -> str:
    """Best first: the winner was least on the frontier, which any lesser sibling was not on."""
    solution = choice.solution
    estimate = solution.run.estimate if with_estimate else None

    def value(step: Transition[State]) -> Amount:
        costs = [solution.costs[choice.number], from_cell(step.cost)] if with_cost else []
        return exact_sum([*costs, estimate(step.successor) if estimate else 0])

    before, winner, after = choice.rivals()
    least = value(winner)
    lesser = [step for step in (*before, *after) if value(step) < least]
    return f"least {what}, {least}" + _losers(choice, lesser, "was tried first")


def _losers(
    choice: SolutionCycle[State], losers: Sequence[Transition[State]], if_tried: str
) -> str:
    """What became of the steps that ranked above the winner."""
    solution, clauses, tried = choice.solution, [], set()
    for step in losers[:_LOSERS_NAMED]:
        cycle = solution.cycle_of.get(step.successor, len(solution.path))
        if cycle <= choice.number:
            fate = f"leads back to {_brief(choice, step.successor) or f'cycle {cycle}'}"
        elif (choice.state, step.successor) in solution.first_moves and step.successor not in tried:
            fate = if_tried if cycle != choice.number + 1 else "gets there at more cost"
            tried.add(step.successor)
        else:
            fate = f"leads to {_brief(choice, step.successor) or 'a state'}, reached another way"
        clauses.append(f"; {choice.name(step)} {fate}")
    more = len(losers) - _LOSERS_NAMED
    return "".join(clauses) + f"; {more:,} more lost likewise" * (more > 0)


def _brief(choice: SolutionCycle[State], state: State) -> str | None:
    """A state in a few letters, if that can be done. A token's place stands for its fact."""
    facts = choice.solution.run.describe(state)
    is_place = len(facts) == 1 and len(facts[0].args) == 1 and facts[0].functor != "not"
    text = show(facts[0].args[0]) if is_place else " and ".join(map(str, facts))
    return text if len(text) <= _LONGEST_STATE else None
