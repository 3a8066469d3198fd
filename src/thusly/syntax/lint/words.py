"""The columns where rules wait for the words `true`, `false` and `none`.

Without a typed field these are text, and so never equal Python's True, False and None.
"""

from __future__ import annotations

from thusly.core.cells import Cell
from thusly.core.errors import Problem
from thusly.core.terms import Key, indicator
from thusly.core.values import to_cell
from thusly.syntax.lint.bodies import bodies_of
from thusly.syntax.lint.misread_values import compared_values
from thusly.syntax.lint.places import warning
from thusly.syntax.model import Rules

_WORDS = {"true": True, "false": False, "none": None}


def awaited_words(rules: Rules) -> dict[Key, dict[tuple[int, Cell], Problem]]:
    """For each relation, the warning that is due if it is told a certain value in a column."""
    found: dict[Key, dict[tuple[int, Cell], Problem]] = {}
    for body in bodies_of(rules):
        for word, places, span in compared_values(body):
            if type(word) is not str or word not in _WORDS:
                continue
            for key, at in places:
                record = rules.records.get(key)
                if record is None or not (record.types[at] or record.optional[at]):
                    kind = "optional(any)" if word == "none" else "bool"
                    message = (
                        f"`{indicator(key)}` was told Python's `{_WORDS[word]}`, "
                        f"which never equals the text `{word}`"
                    )
                    hint = f"In a record for `{key[0]}`, give that field the type `{kind}`."
                    found.setdefault(key, {}).setdefault(
                        (at, to_cell(_WORDS[word])), warning(span, message, hint, word)
                    )
    return found
