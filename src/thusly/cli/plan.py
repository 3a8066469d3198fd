"""`thusly plan`: find, compare or validate plans."""

import re
from collections.abc import Callable
from typing import Annotated, Any

import typer

from thusly.cli import boards, options, output, searches
from thusly.cli.destinations import check_destination
from thusly.core.errors import Error
from thusly.core.files import write_text
from thusly.core.values import Term
from thusly.results.comparison import Comparison
from thusly.results.cycle import cycle_table
from thusly.results.plan import Plan, Replay, numbered

# `(and (…`, or bare words such as `(on a b)` with no operator among them.
_PDDL_GOAL = re.compile(
    r"\s*\((?:and\s*\(|(?!not\s)[a-z][\w-]*(?:\s+(?!(?:and|or|in|is)\s)[a-z][\w-]*)+\s*\))"
)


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
        options.ModeOption, typer.Option(help="Search from the start, or regress from the goal.")
    ] = options.ModeOption.forward,
    strategy: searches.Strategy = searches.SHORTEST,
    trace: Annotated[bool, typer.Option("--trace", help="Show each cycle of the plan.")] = False,
    search: searches.Search = False,
    tree: searches.TreeFile = None,
    nodes: searches.Nodes = None,
    compare: searches.Compare = None,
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
    searches.refuse_beside("--out", out, validate=validate, show_rules=show_rules)
    searches.refuse_beside("--validate", validate, show_rules=show_rules, compare=compare)
    searches.refuse_beside("--validate", validate, search=search, tree=tree)
    searches.refuse_beside("--compare", compare, trace=trace, search=search, tree=tree, out=out)
    view = searches.SearchView(search, tree, nodes, boards.room(plain_ascii=False)["unicode"])
    view.check(files, facts)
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
        if goal is not None and kb.program.translated_from == "PDDL":
            _refuse_pddl_goal(goal)
        result: Plan | Replay | Comparison
        if validate is not None:
            result = kb.validate(validate, goal, **budget)
        elif compare is not None:
            result = kb.compare(compare, goal, direction=mode.value, progress=progress, **budget)
        else:
            way: dict[str, Any] = {"direction": mode.value, "strategy": strategy.value}
            result = kb.plan(goal, progress=progress, **way, **budget)
    if isinstance(result, Replay):
        _print_replay(result, as_json)
    elif isinstance(result, Comparison):
        searches.print_comparison(result, as_json)
        output.finish(searches.EXIT_STATUS[result.status])
    else:
        spell = _bracketed if kb.program.translated_from == "PDDL" else str
        _print_plan(result, spell, trace, view, out, as_json)


def _refuse_pddl_goal(goal: str) -> None:
    if _PDDL_GOAL.match(goal):
        hint = "Write `(on a b)` as `on(a, b)`, joined by `and`. --show-rules gives the names."
        raise Error("--goal is written in the rule language, and not in PDDL", hint=hint)


def _bracketed(step: Term) -> str:
    return f"({' '.join([step.functor, *map(str, step.args)])})"


def _print_replay(replay: Replay, as_json: bool) -> None:
    if as_json:
        output.emit_json(replay.to_json())
    else:
        output.say(replay)
    output.finish(output.NO_ANSWER if replay.problem else output.ANSWERED)


def _print_plan(
    plan: Plan,
    spell: Callable[[Term], str],
    trace: bool,
    view: searches.SearchView,
    out: str | None,
    as_json: bool,
) -> None:
    steps = [spell(step) for step in plan.steps]
    view.save(plan)
    if not as_json:
        if trace:
            output.print_table(*cycle_table(plan.cycles))
            output.say()
        view.print(plan, trace)
        for line in numbered(steps):
            output.say(line)
        if plan.status == "found" and not steps:
            output.say("The goal holds at the start.")
        (output.note if plan.status == "limit" else output.say)(plan.summary())
        if plan.hint:
            output.note(f"  {plan.hint}")
        if plan.notice:
            output.say(plan.notice)
    if out is not None and plan.status == "found":
        kind = "unit" if all(cost == 1 for cost in plan.step_costs) else "general"
        write_text(
            out, "".join(f"{line}\n" for line in [*steps, f"; cost = {plan.cost} ({kind} cost)"])
        )
    if as_json:
        output.emit_json({**plan.to_json(trace=trace, search=view.search), "plan": steps})
    output.finish(searches.EXIT_STATUS[plan.status])
