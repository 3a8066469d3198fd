"""`thusly plan`."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from thusly.cli import options, output
from thusly.cli.destinations import check_destination
from thusly.core.errors import Error
from thusly.core.files import write_text
from thusly.core.values import Term
from thusly.results.cycle import COLUMNS
from thusly.results.plan import Plan, Replay, numbered

_EXIT = {"found": output.ANSWERED, "impossible": output.NO_ANSWER, "limit": output.BUDGET_SPENT}


def command(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE…", help="Rule files, or a PDDL domain and problem."),
    ],
    goal: Annotated[
        str | None,
        typer.Option("--goal", "-g", metavar="GOAL", help="What to reach, if not the files' goal."),
    ] = None,
    mode: Annotated[
        options.Mode, typer.Option(help="Search from the start, or regress from the goal.")
    ] = options.Mode.forward,
    strategy: Annotated[
        options.PlanStrategy,
        typer.Option(help="Least cost, the first match that does not loop, or a quick guess."),
    ] = options.PlanStrategy.shortest,
    trace: Annotated[bool, typer.Option("--trace", help="Show each cycle of the plan.")] = False,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the plan to a file too.")
    ] = None,
    validate: Annotated[
        str | None, typer.Option(metavar="FILE", help="Replay this plan instead of finding one.")
    ] = None,
    show_rules: Annotated[
        bool, typer.Option("--show-rules", help="Print the rule file that PDDL becomes.")
    ] = False,
    facts: options.FactFiles = None,
    decimal: options.Decimals = None,
    dates: options.Dates = None,
    header: options.Header = None,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Find the moves that lead from the facts to a goal."""
    _refuse_conflicts(out, validate, show_rules)
    check_destination("--out", out, files, facts)
    if show_rules:
        text = options.load(files).text
        if as_json:
            output.emit_json({"status": "complete", "rules": text})
        else:
            output.say(text.rstrip("\n"))
        return
    budget: dict[str, Any] = {"max_steps": max_steps, "timeout": timeout}
    with output.program_output(as_json), output.progress("states expanded") as progress:
        kb = options.start(files, facts, decimal, dates, header, timeout=timeout)
        result: Plan | Replay
        if validate is not None:
            result = kb.validate(validate, goal, **budget)
        else:
            way: dict[str, Any] = {"direction": mode.value, "strategy": strategy.value}
            result = kb.plan(goal, progress=progress, **way, **budget)
    if isinstance(result, Replay):
        _print_replay(result, as_json)
    else:
        _print_plan(result, _bracketed if kb.program._is_from_pddl else str, trace, out, as_json)


def _refuse_conflicts(out: str | None, validate: str | None, show_rules: bool) -> None:
    given = {"--out": out, "--validate": validate, "--show-rules": show_rules or None}
    if len(chosen := [name for name, value in given.items() if value is not None]) > 1:
        raise Error(f"{chosen[0]} and {chosen[1]} cannot be used together")


def _bracketed(step: Term) -> str:
    return f"({' '.join([step.functor, *map(str, step.args)])})"


def _print_replay(replay: Replay, as_json: bool) -> None:
    if as_json:
        output.emit_json(replay.to_json())
    else:
        output.say(replay)
    output.finish(output.NO_ANSWER if replay.problem else output.ANSWERED)


def _print_plan(
    plan: Plan, spell: Callable[[Term], str], trace: bool, out: str | None, as_json: bool
) -> None:
    steps = [spell(step) for step in plan.steps]
    if not as_json:
        if trace:
            output.print_table(COLUMNS, (cycle.cells() for cycle in plan.cycles))
            output.say()
        for line in numbered(steps):
            output.say(line)
        (output.note if plan.status == "limit" else output.say)(plan.summary())
        if plan.hint:
            output.note(f"  {plan.hint}")
    if out is not None and plan.status == "found":
        kind = "unit" if plan.cost == len(steps) else "general"
        write_text(
            out, "".join(f"{line}\n" for line in [*steps, f"; cost = {plan.cost} ({kind} cost)"])
        )
    if as_json:
        output.emit_json({**plan.to_json(trace=trace), "plan": steps})
    output.finish(_EXIT[plan.status])
