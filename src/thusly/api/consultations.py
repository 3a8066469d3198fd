"""Consultations: answering a goal while a function, or a list of replies, supplies the facts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from thusly.api import updates
from thusly.api.engines import Engines
from thusly.api.queries import BackwardQuestion, Bindings, known_conditions
from thusly.api.replies import ReplyType
from thusly.core.budget import Budget
from thusly.core.cells import Cell, Struct, key_of_cell
from thusly.core.errors import Error
from thusly.core.terms import instantiate
from thusly.core.values import Term, from_cell
from thusly.results.answers import Answer, answers_json
from thusly.results.proof_terms import spell
from thusly.results.proof_words import wording_of
from thusly.results.question import Question, Reply
from thusly.syntax import Query, Rules
from thusly.syntax.vocabulary import (
    REPLIES,
    Askable,
    Values,
    filled,
    question_goal,
    with_values,
)

if TYPE_CHECKING:
    from thusly.api.knowledge import KnowledgeBase
    from thusly.prolog.consultation import Need

Asker = Callable[[Question], Any]


def ask_consulting(
    asker: Asker,
    engines: Engines,
    query: Query,
    given: Bindings,
    budget: Budget,
    seed: int | None = None,
) -> Iterator[Answer]:
    """The goal's answers. Each is found only when it is taken, so no question comes too soon."""
    from thusly.prolog.consultation import Interview

    machine = engines.machine()
    question = BackwardQuestion(engines, query, given)
    if query.unordered or query.node.key == ("or", 2):
        in_order = machine.code.consultation.goal(known_conditions(engines, query, given), given)
        question.goal = instantiate(in_order, question.terms)
    interview = Interview(machine, partial(_put, asker, engines, query))
    is_settled_by_one = given.keys() >= set(query.variables)

    def answers() -> Iterator[Answer]:
        found = question.answers(machine, budget, seed)
        while True:
            with interview.under_way():
                answer = next(found, None)
            if answer is None:
                return
            yield answer
            if is_settled_by_one:
                return

    return answers()


def _put(
    asker: Asker,
    engines: Engines,
    query: Query,
    askable: Askable,
    values: Values,
    needs: list[Need],
) -> None:
    """Ask one question, and record the reply."""
    rules = engines.code.rules
    replies = ReplyType(rules, askable)
    values = {each.name: values[each.name] for each in askable.inputs}
    blank: dict[str, Any] = {askable.wanted.name: askable.wanted} if askable.wanted else {}
    question = Question(
        _term(with_values(askable.goal, values | blank)),
        filled(askable.text, values),
        replies.kind,
        replies.choices,
        [_reason(rules, need) for need in needs] or [f"you asked: {_on_one_line(query.span.text)}"],
        replies.read,
    )
    answer = asker(question)
    try:
        answer = replies.checked(answer)
        cell = replies.cell(answer)
    except Error as error:
        raise Error(f'in reply to "{question.text}": {error.message}', hint=error.hint) from None
    if cell is None and answer is not True:
        word = "unknown" if answer is None else "no"
        updates.tell_one(engines, REPLIES, (question_goal(askable, values), word))
        return
    if askable.wanted is not None and cell is not None:
        values[askable.wanted.name] = cell
    fact = with_values(askable.goal, values)
    row, record = fact.args if type(fact) is Struct else (), rules.records.get(key_of_cell(fact))
    updates.tell_one(engines, key_of_cell(fact), record.conform(row) if record else row)


def _term(goal: Cell) -> Term:
    return (
        Term(goal.functor, map(from_cell, goal.args)) if type(goal) is Struct else Term(str(goal))
    )


def _reason(rules: Rules, need: Need) -> str:
    goal = wording_of(rules.vocabulary, need.goal) or spell(need.goal)
    if need.span is None:
        return f"to find out whether {goal}"
    place = f"{PurePath(need.span.file).name}:{need.span.line}"
    return f"to find out whether {goal}, by {place}: {_on_one_line(need.span.text)}"


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


@dataclass(frozen=True, slots=True)
class Consultation:
    """How far some replies take a goal: to the open `question` or, if that is None, to the end.

    `answers` are those found so far. `kb` is a fork that holds the replies, to ask `why` of.
    """

    question: Question | None
    asked: list[Reply]
    answers: list[Answer]
    kb: KnowledgeBase

    def to_json(self) -> dict[str, Any]:
        return {
            "status": "complete" if self.question is None else "open",
            "question": self.question and self.question.to_json(),
            "asked": [reply.to_json() for reply in self.asked],
            **answers_json(self.answers),
        }


class _Unanswered(Exception):
    """The signal that ends the search at a question that has no reply yet."""

    def __init__(self, question: Question) -> None:
        self.question = question


def replay(
    kb: KnowledgeBase, goal: str, replies: Iterable[Any], limit: int | None, options: dict[str, Any]
) -> Consultation:
    if isinstance(replies, str) or not isinstance(replies, Iterable):
        raise Error(f"`replies` is a list, not {replies!r:.40}")
    given, asked = list(replies), list[Reply]()

    def next_reply(question: Question) -> Any:
        if len(asked) == len(given):
            raise _Unanswered(question)
        answer = given[len(asked)]
        asked.append(Reply(question, question.read(answer) if isinstance(answer, str) else answer))
        return asked[-1].answer

    fork, answers = kb.fork(), list[Answer]()
    fork.on_ask(next_reply)
    try:
        for answer in islice(fork.ask(goal, **options), limit):
            answers.append(answer)
    except _Unanswered as stop:
        return Consultation(stop.question, asked, answers, fork)
    finally:
        fork.on_ask(None)
    if len(asked) < len(given):
        raise Error(f"there are more replies ({len(given)}) than questions ({len(asked)})")
    return Consultation(None, asked, answers, fork)
