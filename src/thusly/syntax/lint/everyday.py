"""The warning for `X in [a, b]` in a program that has a relation `in/2` of its own."""

from __future__ import annotations

import re
from collections.abc import Iterator

from thusly.core.errors import Problem
from thusly.syntax.everyday import IN
from thusly.syntax.lint.places import warning
from thusly.syntax.lint.uses import Uses

_IN_A_LIST = re.compile(r"\sin\s*\[")


def hidden_membership(uses: Uses) -> Iterator[Problem]:
    if "in" in uses.rules.operators:
        return
    for match in uses.matches:
        if match.key == IN and _IN_A_LIST.search(match.span.text):
            message = "this `in` is the program's own relation, and does not look in the list"
            yield warning(match.span, message, "Write `member(X, List)`, or rename `in/2`.", "in")
