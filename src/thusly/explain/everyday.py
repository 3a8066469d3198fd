"""The words in which explanations speak of `in` and of the tests on text."""

from __future__ import annotations

from typing import NamedTuple


class Verb(NamedTuple):
    """What is said of a value when a test holds, is needed and fails, or rightly does not hold."""

    holds: str
    fails: str
    negated: str


VERBS = {
    "in": Verb("which is in", "needs one of", "which is not in"),
    "starts_with": Verb("which starts with", "needs to start with", "which does not start with"),
    "ends_with": Verb("which ends with", "needs to end with", "which does not end with"),
    "contains": Verb("which contains", "needs to contain", "which does not contain"),
    "matches": Verb("which matches", "needs to match", "which does not match"),
}
HAS_ELEMENT = Verb("which has", "needs to have", "which does not have")
"""For `in`, said of the list."""
