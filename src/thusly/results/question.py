"""A question that a consultation puts to the user, and the replies that are on record."""

from __future__ import annotations

from typing import Literal

from thusly.core.cells import Struct
from thusly.core.terms import args_of, variables
from thusly.store import Store
from thusly.syntax.vocabulary import (
    REPLIES,
    Askable,
    Values,
    goal_key,
    instance_values,
    question_goal,
)


def reply_to(
    store: Store, askable: Askable, values: Values
) -> Literal["told", "no", "unknown"] | None:
    """How a question was settled: by a told fact, by a reply that gave none, or not yet."""
    goal = question_goal(askable, values)
    args = goal.args if type(goal) is Struct else ()
    wanted = askable.wanted
    parts = enumerate(args_of(askable.goal))
    columns = tuple([at for at, part in parts if wanted not in variables(part)])
    for row in store.told(goal_key(goal)).lookup(columns, [args[at] for at in columns]):
        found = instance_values(askable.goal, Struct(goal_key(goal)[0], row) if row else goal)
        if found is not None and all(found[x.name] == values[x.name] for x in askable.inputs):
            return "told"
    replies = store.relations.get(REPLIES) or ()
    return "no" if (goal, "no") in replies else "unknown" if (goal, "unknown") in replies else None
