"""A question that a consultation puts to the user, and the replies that are on record."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from thusly.core.cells import Struct, key_of_cell
from thusly.core.terms import args_of, variables
from thusly.core.values import Term
from thusly.results.values import json_value
from thusly.store import Store
from thusly.syntax.vocabulary import (
    REPLIES,
    Askable,
    Values,
    instance_values,
    question_goal,
)

QuestionKind = Literal["yes_no", "choice", "number", "value"]


@dataclass(frozen=True, slots=True)
class Question:
    """What the rules need to know. A variable in its `goal` is the value that is asked for.

    `why` has a line for each rule in the chain that needs it, from the nearest out to the goal.
    """

    goal: Term
    text: str
    kind: QuestionKind
    choices: list[Any] = field(hash=False)
    why: list[str] = field(hash=False)
    _read: Callable[[str], Any] = field(repr=False, compare=False)

    def read(self, line: str) -> Any:
        """The reply that a typed line stands for, or an `Error` that says what is wrong with it."""
        return self._read(line)

    def to_json(self) -> dict[str, Any]:
        choices = [json_value(choice) for choice in self.choices]
        shown = {"goal": str(self.goal), "text": self.text, "kind": self.kind}
        return {**shown, "choices": choices, "why": list(self.why)}

    def __str__(self) -> str:
        return self.text


class Reply(NamedTuple):
    """A question and its answer: True, False, None for unknown, or a value."""

    question: Question
    answer: Any

    def to_json(self) -> dict[str, Any]:
        return {"goal": str(self.question.goal), "answer": json_value(self.answer)}


def reply_to(
    store: Store, askable: Askable, values: Values
) -> Literal["told", "no", "unknown"] | None:
    """How a question was settled: by a told fact, by a reply that gave none, or not yet."""
    goal = question_goal(askable, values)
    args = goal.args if type(goal) is Struct else ()
    wanted = askable.wanted
    parts = enumerate(args_of(askable.goal))
    columns = tuple([at for at, part in parts if wanted not in variables(part)])
    for row in store.told(key_of_cell(goal)).lookup(columns, [args[at] for at in columns]):
        found = instance_values(askable.goal, Struct(key_of_cell(goal)[0], row) if row else goal)
        if found is not None and all(found[x.name] == values[x.name] for x in askable.inputs):
            return "told"
    replies = store.relations.get(REPLIES) or ()
    return "no" if (goal, "no") in replies else "unknown" if (goal, "unknown") in replies else None
