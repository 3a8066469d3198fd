"""Answering the goals that come down a pipe, each in full."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from thusly.api.interaction import goals_in
from thusly.cli import output
from thusly.cli.toplevel import TopLevel
from thusly.core.errors import Error, Halted, LimitError
from thusly.core.source import printable
from thusly.results.answers import Answer, answers_json


def _piped_goals() -> Iterator[tuple[str, int]]:
    return goals_in(next_line=sys.stdin.readline if sys.stdin else str)


def answer_as_text(top: TopLevel) -> int:
    top.load()
    status = output.ANSWERED
    for text, line in _piped_goals():
        try:
            _print_answers(top, text, line)
        except Halted as halt:
            return halt.code or status
        except Error as error:
            status = max(status, top.report(error))
        sys.stdout.flush()
    return status


def _print_answers(top: TopLevel, text: str, line: int) -> None:
    for answer in top.answers(text, line):
        top.prolog.end_line()
        is_last = not (answer and top.may_have_more)
        print(printable(top.prolog.text_of(answer)) + ("." if is_last else " ;"))
        if is_last:
            return
    top.prolog.end_line()
    print("false.")


def answer_as_json(top: TopLevel) -> int:
    queries: list[dict[str, Any]] = []
    document: dict[str, Any] = {"status": "complete", "queries": queries, "output": ""}
    status, top.is_json = output.ANSWERED, True
    try:
        with output.program_output(as_json=True) as written:
            top.load()
        for text, line in _piped_goals():
            queries.append({"goal": text.strip(), "status": "complete", "answers": []})
            status = max(status, _collect_answers(top, text, line, queries[-1]))
    except Halted as halt:
        status = halt.code or status
    document["output"] = written.getvalue()
    for query in queries:
        if query["status"] != "complete":
            document |= {name: query[name] for name in ("status", "error", "problems")}
            break
    output.emit_json(document)
    return status


def _collect_answers(top: TopLevel, text: str, line: int, query: dict[str, Any]) -> int:
    found: list[Answer] = []
    with output.program_output(as_json=True) as written:
        try:
            for answer in top.answers(text, line):
                found.append(answer)
                if not answer:
                    break
        except Halted:
            raise
        except Error as error:
            query |= output.error_json(error, "limit" if isinstance(error, LimitError) else "error")
            return top.report(error)
        finally:
            if top.dialogue is not None:
                found = top.dialogue.found
                query["asked"] = [reply.to_json() for reply in top.dialogue.asked]
            query |= answers_json(found)
            query["output"] = written.getvalue()
            top.prolog.forget_line()
    return output.ANSWERED
