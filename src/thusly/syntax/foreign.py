"""Other languages: their words, and their files, for which one message replaces many errors."""

from __future__ import annotations

import re

from thusly.core.errors import Problem
from thusly.core.source import Source, Span

PYTHON_WORDS = {"True": "true", "False": "false", "None": "none", "NULL": "none", "Null": "none"}
"""Values of Python and SQL that are variables here, and how each is written."""
PYTHON_HINT = "Register its functions with `functions=` when loading, and call them in rules."
_REWRITE = "Write its rules as `rule name: if conditions then postconditions.` in a `.rules` file."

# The name of each language, a line that gives it away, and what to do.
_LANGUAGES = (
    ("CLIPS or Jess", r"\(def(?:rule|template|facts|global|function|module|class)\s", _REWRITE),
    ("Drools", r'rule\s+"[^"\n]*"\s*(?:when|salience)\b', _REWRITE),
    (
        "Soufflé",
        r"\.decl\s+\w+\s*\(",
        "Write `record` for `.decl`, `if` for `:-` and `not` for `!`, in a `.rules` file.",
    ),
    ("Python", r"def \w+\(.*\).*:[ \t\r]*$|from [\w.]+ import ", PYTHON_HINT),
)
DECISION = "`?::` marks a decision in DTProbLog, and decisions are not provided"
DECISION_HINT = "Give it a chance, and ask for the odds with `--evidence` for each choice."
_OPERAND = re.compile(r"(?:\b[A-Z]\w*|\d|\)) ?\Z")
_MODULUS = re.compile(r"% ?(?:\d+|[A-Z]\w*) *(?:[=!<>\\]|\)|\.?\s*\Z|and\b|or\b|then\b)")
_ARITHMETIC = re.compile(r"\bis\b|[=<>]")


def foreign_language(source: Source) -> Problem | None:
    """What to say of a source that has syntax errors, if it is in another language."""
    for name, sign, hint in _LANGUAGES:
        if found := re.search(rf"(?m)^[ \t]*({sign})", source.text):
            message = f"this is a {name} program, and that language is not provided"
            return Problem.at(Span(source, *found.span(1)), message, hint)
    return None


def percent_mend(source: Source, at: int) -> str | None:
    """What to write instead, if the comment that starts here seems meant as arithmetic."""
    near = source.text[max(0, at - 80) : at].rpartition("\n")[2]
    if near[-1:].isdigit():
        return "For a percentage, write a fraction: `0.1` for 10%."
    rest = source.text[at : at + 80].partition("\n")[0]
    if _OPERAND.search(near) and _MODULUS.match(rest) and _ARITHMETIC.search(near + rest):
        return "For a remainder, write `mod`, as in `X mod 2 =:= 0`."
    return None
