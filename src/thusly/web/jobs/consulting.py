"""A consultation. The page sends all the replies so far, and they are replayed."""

from __future__ import annotations

from thusly.api import KnowledgeBase
from thusly.api.consultations import Consultation
from thusly.core.errors import Error
from thusly.web.jobs.request import Request
from thusly.web.jobs.terminal import Transcript
from thusly.web.replies import Document, problems_json, shown

_MOST_ANSWERS = 200


def is_consultation(request: Request, kb: KnowledgeBase) -> bool:
    is_backward = request.text("direction", "") != "forward"
    return request.has("replies") and is_backward and bool(kb.program.askables)


def consulted(request: Request, kb: KnowledgeBase, goal: str, replies: list[str]) -> Consultation:
    return kb.consult(
        goal, replies, limit=_wanted(request), seed=request.seed, timeout=request.seconds
    )


def consultation(request: Request, kb: KnowledgeBase, goal: str) -> Document:
    """A reply that does not fit is refused, and its question is put again."""
    replies, refusal = request.texts("replies"), {}
    try:
        held = consulted(request, kb, goal, replies)
    except Error:
        if not replies:
            raise
        with Transcript().attached(request.text("input", "")):
            held = consulted(request, kb, goal, replies[:-1])
        if held.question is None or not (refusal := _refusal(held, replies[-1])):
            raise
    question, answers = held.question, kb.ask(goal)
    is_cut = question is None and len(held.answers) == _wanted(request) < _MOST_ANSWERS
    return refusal | {
        "answers": {"items": [shown(answers.line(x)) for x in held.answers], "more": False},
        "consultation": {
            "asked": [shown(reply.question.text) for reply in held.asked],
            "may_have_more": is_cut and bool(answers.variables),
            "question": question
            and {"text": shown(question.text), "kind": question.kind}
            | {"choices": [*map(shown, question.choices)], "why": [*map(shown, question.why)]},
        },
    }


def _wanted(request: Request) -> int:
    return request.number("wanted", 1, _MOST_ANSWERS)


def _refusal(held: Consultation, reply: str) -> Document:
    try:
        if held.question is not None:
            held.question.read(reply)
    except Error as error:
        return {"problems": problems_json(error.problems)}
    return {}
