"""The editor's jobs: check, ask, why, run, plan and odds."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from thusly.api import KnowledgeBase
from thusly.core.errors import Error, LimitError
from thusly.results.answers import Answers
from thusly.results.cycle import COLUMNS, Cycle, has_rivals
from thusly.results.plan import Plan
from thusly.results.run import Run
from thusly.web.jobs.consulting import consultation, consulted, is_consultation
from thusly.web.jobs.proofs import steps_json
from thusly.web.jobs.request import Request
from thusly.web.jobs.searches import DIRECTIONS, mode_and_strategy
from thusly.web.jobs.terminal import Transcript
from thusly.web.replies import Document, failure, hint, problems_json, shown
from thusly.worlds.wording import counted

MOST_ROWS = 200


def check(request: Request) -> Document:
    program = request.program()
    return {
        "problems": problems_json(program.warnings),
        "productions": len(program.productions),
        "tables": [
            {"name": name, "inputs": [column.to_json() for column in table.inputs]}
            for name, table in program.tables.items()
        ],
    }


def ask(request: Request) -> Document:
    """The answers that came before an error are kept."""
    kb = _after_any_run(request)
    if is_consultation(request, kb):
        return consultation(request, kb, goal_of(request))
    answers, lines = _answers(request, kb), []
    try:
        for answer in islice(answers, MOST_ROWS + 1 if answers.variables else 1):
            lines.append(shown(answers.line(answer)))
            request.progress({"answer": lines[-1]})
    except Error as error:
        return failure(error) | {"answers": _listing(lines)}
    return {"answers": _listing(lines)}


def why(request: Request) -> Document:
    """Explain the goal or, given the number of one of its answers, that answer."""
    options: dict[str, Any] = {}
    with Transcript().attached(request.text("input", "")):
        kb = ready(request)
        if request.has("answer"):
            options = _choosing_answer(request, kb.fork())
    proof = kb.why(goal_of(request), seed=request.seed, timeout=request.seconds, **options)
    words = proof.reasons()[:MOST_ROWS] if kb.program.askables else []
    return {"steps": steps_json(proof), "words": [*map(shown, words)]}


def _choosing_answer(request: Request, kb: KnowledgeBase) -> dict[str, Any]:
    """The keywords of `why` for the answer that was clicked, once that is seen to come again."""
    number = request.number("answer", 0, MOST_ROWS)
    answers, read_before = _answers(request, kb), sys.stdin.tell()
    answer = next(islice(answers, number, None), None)
    line = None if answer is None else shown(answers.line(answer))
    if answer is None or (request.has("line") and request.text("line") != line):
        message = "this answer did not come again, so its proof cannot be shown"
        raise Error(message, hint="It may depend on the time. Ask again.")
    if sys.stdin.tell() != read_before:
        message = "this answer rests on what was read from Input, and a proof reads none"
        raise Error(message, hint="For a proof, put what was read in the rules, as facts.")
    # Forward answers come in an order of their own, but each is a distinct row of values.
    return dict(answer) if request.text("direction", "") == "forward" else {"answer": number + 1}


def run(request: Request) -> Document:
    kb = _start(request)
    fork = kb.fork()
    done = _run(request, kb)
    cycles: Sequence[Cycle] = ()
    if 0 < done.firings <= MOST_ROWS:
        # A trace holds all of working memory at each cycle, so only a short run gets one.
        with Transcript().attached(request.text("input", "")):
            cycles = _run(request, fork, trace=True).cycles
    return {
        "headline": f"{done.status.capitalize()} after {counted(done.firings, 'firing')}",
        "actions": _listing(done.actions),
        "added": _listing(done.added),
        "removed": _listing(done.removed),
        "cycles": _table(cycles),
    }


def plan(request: Request) -> Document:
    found = find_plan(request)
    return {
        "outcome": found.status,
        "headline": shown(found.summary()),
        "hint": hint(found.hint),
        "notice": shown(found.notice or ""),
        "steps": _listing(found.steps),
        "cycles": _table(found.cycles if found.steps else ()),
    }


def find_plan(request: Request) -> Plan:
    mode, strategy = mode_and_strategy(request)
    goal = request.text("goal", "").strip() or None
    return _start(request).plan(goal, direction=mode, strategy=strategy, timeout=request.seconds)


def odds(request: Request) -> Document:
    evidence = [*filter(None, [request.text("evidence", "").strip()])]
    if request.flag("likeliest"):
        world = _start(request).likeliest(evidence=evidence, timeout=request.seconds)
        return {"world": _listing(world.world), "log_chance": world.log_probability}
    goals = filter(None, [request.text("goal", "").strip()])
    samples = request.number("samples", 1, 10**9) if request.has("samples") else None
    found = _start(request).odds(
        *goals, evidence=evidence, samples=samples, seed=request.seed, timeout=request.seconds
    )
    rows = [
        {"goal": shown(goal), "chance": chance, "interval": found.intervals.get(goal)}
        for goal, chance in islice(found.items(), MOST_ROWS)
    ]
    return {"odds": {"items": rows, "more": len(found) > MOST_ROWS}, "samples": found.samples}


def _start(request: Request) -> KnowledgeBase:
    return request.program().start(timeout=request.seconds)


def ready(request: Request) -> KnowledgeBase:
    """The knowledge base that a goal is about: after any run, and with a consultation's replies."""
    kb = _after_any_run(request)
    if is_consultation(request, kb):
        return consulted(request, kb, goal_of(request), request.texts("replies")).kb
    return kb


def _after_any_run(request: Request) -> KnowledgeBase:
    kb = _start(request)
    if request.flag("after_run") and kb.program.productions:
        _run(request, kb)
    return kb


def _run(request: Request, kb: KnowledgeBase, *, trace: bool = False) -> Run:
    strategy = request.text("resolution", "") or None
    done = kb.run(strategy=strategy, seed=request.seed, trace=trace, timeout=request.seconds)
    if done.status == "limit":
        raise LimitError(f"gave up after {counted(done.firings, 'firing')}: {done.message}")
    return done


def _answers(request: Request, kb: KnowledgeBase) -> Answers:
    direction = request.choice("direction", DIRECTIONS[::-1])
    return kb.ask(goal_of(request), direction=direction, seed=request.seed, timeout=request.seconds)


def goal_of(request: Request) -> str:
    if not (goal := request.text("goal").strip()):
        raise Error("there is no goal", hint="Type one, such as ancestor(ann, Who).")
    return goal


def _listing(items: Iterable[object]) -> Document:
    first = list(islice(items, MOST_ROWS + 1))
    return {"items": [shown(item) for item in first[:MOST_ROWS]], "more": len(first) > MOST_ROWS}


def _table(cycles: Sequence[Cycle]) -> Document:
    first = cycles[:MOST_ROWS]
    in_full = any(has_rivals(cycle.matches) for cycle in first)
    rows = [[*map(shown, [*cycle.cells(in_full), cycle.reason or ""])] for cycle in first]
    return {"columns": [*COLUMNS, "Reason"], "items": rows, "more": len(cycles) > len(rows)}
