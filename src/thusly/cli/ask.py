"""`thusly ask`: answer a goal, backward or forward."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Annotated, Any

import typer

from thusly.cli import options, output, profiling
from thusly.cli.destinations import check_destination
from thusly.core.errors import Error, Halted, LimitError
from thusly.results.answers import Answer, Answers, answers_json

_TREE_NODES = 1000


def command(
    context: typer.Context,
    files: options.Files,
    goal: Annotated[str, typer.Option("--query", "-q", metavar="GOAL", help="The goal to answer.")],
    mode: Annotated[
        options.ModeOption,
        typer.Option(help="By resolution (backward), or from all that follows (forward)."),
    ] = options.ModeOption.backward,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Give at most so many answers.")
    ] = None,
    tree: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Also write the resolution tree: .svg, .dot, .txt or .json; - prints it.",
        ),
    ] = None,
    tree_nodes: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Stop the tree at so many nodes, and draw them all."),
    ] = None,
    profile: profiling.Option = False,
    state: options.State = None,
    facts: options.FactFiles = None,
    decimal: options.Decimals = None,
    dates: options.Dates = None,
    header: options.Header = None,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Answer a question from facts, definitions and Prolog clauses."""
    if tree is not None:
        _check_tree(tree, mode, files, facts)
    elif tree_nodes is not None:
        raise Error("--tree-nodes needs --tree", hint="Add `--tree FILE.svg`.")
    drawn = dialogue = None
    measured: dict[str, Any] = {}
    found: list[Answer] = []
    document: dict[str, Any] = {"status": "complete"}
    status = None
    with output.program_output(as_json) as written:
        try:
            kb = options.start(
                files,
                facts,
                decimal,
                dates,
                header,
                max_steps=max_steps,
                timeout=timeout,
                state=state,
            )
            context.call_on_close(kb.close)
            if tree is not None:
                # First, as the goal may change the facts, or never end.
                drawn = kb.resolution_tree(
                    goal,
                    limit=limit,
                    max_nodes=tree_nodes or _TREE_NODES,
                    max_steps=max_steps,
                    timeout=timeout,
                )
                most = tree_nodes and len(drawn.nodes)
                if tree != "-":
                    drawn.save(tree, most)
                elif not as_json:
                    output.say(f"{drawn.to_text(most) if most else drawn}\n")
            with profiling.reported(kb, profile, as_json) as measured:
                budget: dict[str, Any] = {"max_steps": max_steps, "timeout": timeout}
                ask = partial(kb.ask, goal, direction=mode.value, **budget)
                answers = ask()
                if kb.program.askables:
                    from thusly.cli.dialogue import Dialogue

                    dialogue = Dialogue(kb, as_json=as_json)
                    for answer in dialogue.answers(lambda: _first(ask(), limit)):
                        if not as_json:
                            output.say(answers.line(answer))
                    if not as_json:
                        if not dialogue.found:
                            output.say("no")
                        dialogue.offer_how(goal, **budget)
                elif as_json:
                    found += islice(answers, limit)
                else:
                    status = _print(answers, limit)
                    if status == output.NO_ANSWER and kb.program.productions and state is None:
                        output.note("`ask` fires no productions. `run` and `why` do.")
        except Halted as halt:
            status = halt.code
        except LimitError as error:
            output.report(error.problems)
            document, status = output.error_json(error, "limit"), output.BUDGET_SPENT
        except Error as error:
            # What came before the error helps to find its cause.
            if as_json and not (found or written.getvalue() or dialogue):
                raise
            output.report_error(error)
            document, status = output.error_json(error), output.BAD_INPUT
    if dialogue is not None:
        found = dialogue.found
        document["asked"] = [reply.to_json() for reply in dialogue.asked]
    if as_json:
        document |= {"tree": drawn.to_json()} if drawn else {}
        output.emit_json(
            {**document, **measured, **answers_json(found), "output": written.getvalue()}
        )
    output.finish(status if status is not None else output.ANSWERED if found else output.NO_ANSWER)


def _check_tree(
    path: str, mode: options.ModeOption, files: list[str], facts: list[str] | None
) -> None:
    from thusly.results.resolution_tree import tree_ending

    if mode is options.ModeOption.forward:
        raise Error(
            "only a backward search has a resolution tree", hint="Leave out --mode forward."
        )
    if path != "-":
        tree_ending(path)
        check_destination("--tree", path, files, facts)


def _first(answers: Answers, limit: int | None) -> Iterator[Answer]:
    """A goal without variables is settled by its first answer."""
    return islice(answers, limit if answers.variables else 1)


def _print(answers: Answers, limit: int | None) -> int:
    """Print each answer as it comes."""
    count = 0
    for answer in _first(answers, limit):
        count += 1
        output.say(answers.line(answer))
    if not count:
        output.say("no")
    return output.ANSWERED if count else output.NO_ANSWER
