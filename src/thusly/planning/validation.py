"""Plan validation: finding the first step of a given plan that fails, and the condition why."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from thusly.compiler.patterns import match
from thusly.core.cells import Cell, Struct, thaw
from thusly.core.errors import Problem, did_you_mean
from thusly.core.source import Source, Span
from thusly.core.terms import Variable, key_of
from thusly.core.values import from_cell, show, to_cell
from thusly.planning.lifted import Lifted
from thusly.planning.plan_files import WrittenStep, read_plan
from thusly.planning.schemas import Transition, total_cost
from thusly.planning.search import Price
from thusly.planning.successors import LiftedState
from thusly.results.plan import Replay
from thusly.syntax.analysis.ordering import order
from thusly.syntax.conditions import Condition, Unify

_QUOTED_OR_WORD = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\w+""")


class _CheapestWay(NamedTuple):
    """The cheapest way in which the steps so far lead to a state."""

    cost: Price
    step: Transition[LiftedState] | None = None
    before: _CheapestWay | None = None


def replay(lifted: Lifted, goal: Sequence[Condition], source: Source) -> Replay:
    # An action's name need not say all of its move, so a plan may lead to several states.
    states = {lifted.start: _CheapestWay(0)}
    for number, written in enumerate(read_plan(source, lifted.rules), 1):
        lifted.budget.spend(len(states))
        if not (after := _take(lifted, states, written)):
            state = next(iter(states))
            reason, hint = _obstacle(lifted, state, written.action)
            message = f"step {number}, {written.span.text.strip():.200}, fails: {reason}"
            return _result(states[state], number, Problem.at(written.span, message, hint))
        states = after
    is_goal = lifted.goal_test(goal)
    if arrivals := [history for state, history in states.items() if is_goal(state)]:
        return _result(min(arrivals, key=lambda history: history.cost), None, None)
    state = next(iter(states))
    message = f"the plan does not reach the goal: {_unmet(lifted, state, goal, {})}"
    return _result(states[state], None, Problem(message, source.name))


def _take(
    lifted: Lifted, states: Mapping[LiftedState, _CheapestWay], written: WrittenStep
) -> dict[LiftedState, _CheapestWay]:
    after: dict[LiftedState, _CheapestWay] = {}
    for state, history in states.items():
        for step in lifted.steps(state):
            if to_cell(step.action()) == written.action:
                cost = history.cost + step.price()
                if step.successor not in after or cost < after[step.successor].cost:
                    after[step.successor] = _CheapestWay(cost, step, history)
    return after


def _result(
    history: _CheapestWay | None, failed_step: int | None, problem: Problem | None
) -> Replay:
    steps: list[Transition[LiftedState]] = []
    while history and history.step:
        steps.append(history.step)
        history = history.before
    actions = tuple(step.action() for step in reversed(steps))
    return Replay(
        "invalid" if problem else "valid", actions, total_cost(steps), failed_step, problem
    )


def _obstacle(lifted: Lifted, state: LiftedState, action: Cell) -> tuple[str, str | None]:
    name, arity = (action.functor, len(action.args)) if type(action) is Struct else (str(action), 0)
    arities: dict[str, set[int]] = {}
    for schema in lifted.code.schemas:
        production = schema.production
        pattern = production.action
        if pattern is None:
            pattern = thaw(to_cell(schema.action(())))
        bindings: dict[Variable, Cell] = {}
        if match(pattern, action, bindings):
            unmet = _unmet(lifted, state, schema.sure.conditions, bindings)
            return unmet or "it would give one key of a record two rows", None
        known, count = key_of(pattern)
        arities.setdefault(str(known), set()).add(count)
    if name not in arities:
        return f"there is no action `{name}`", did_you_mean(name, arities)
    if arity not in arities[name]:
        count = min(arities[name])
        return f"`{name}` takes {count} argument{'s' * (count != 1)}, not {arity}", None
    return f"no rule has the action `{name}` with these arguments", None


def _unmet(
    lifted: Lifted,
    state: LiftedState,
    conditions: Sequence[Condition],
    bindings: dict[Variable, Cell],
) -> str | None:
    """What is wrong with the first condition that cannot hold with those before it."""
    ordered = order(conditions, bindings)
    for count, condition in enumerate(ordered, 1):
        given = [Unify(name, thaw(cell), condition.span) for name, cell in bindings.items()]
        if not lifted.goal_test([*given, *ordered[:count]])(state):
            return f"`{_with_values(condition.span, bindings)}` does not hold"
    return None


def _with_values(span: Span, bindings: Mapping[Variable, Cell]) -> str:
    def value(found: re.Match[str]) -> str:
        name = Variable(found[0])
        return show(from_cell(bindings[name])) if name in bindings else found[0]

    return _QUOTED_OR_WORD.sub(value, " ".join(span.text.split()))
