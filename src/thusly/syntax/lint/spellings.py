"""Warnings of numbers and dates in a rule file that are read otherwise than people write them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from thusly.core.errors import Problem
from thusly.core.source import Source, Span
from thusly.syntax.foreign import percent_mend
from thusly.syntax.frontends import front_end_of
from thusly.syntax.lint.places import warning
from thusly.syntax.model import Rules
from thusly.syntax.reader import is_prolog

_MOST_PER_FILE = 20
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"[0-3]?\d"
_DATES = "|".join(f"{_YEAR}{by}{_MONTH}{by}{_DAY}|{_DAY}{by}{_DAY}{by}{_YEAR}" for by in "-/")
# Quoted text and comments are matched too, so that nothing is found inside them.
_SPELLINGS = re.compile(
    rf"""0'\\?. | '(?:[^'\\\n]|\\.)*+' | "(?:[^"\\\n]|\\.)*+" | `(?:[^`\\\n]|\\.)*+`
    | /\*.*?\*/ | (?P<comment>%[^\n]*+)
    | (?<![\w.]) (?:
        (?P<date> (?<![-/]) (?:{_DATES}) (?![\d/-]) )
      | (?P<thousands> [1-9]\d?\d? (?:,\d\d\d){{0,3}} ,0\d\d (?:,\d\d\d){{0,3}} (?!\d)
                     | (?<=,[ ]) [1-9]\d?\d? (?:,\d\d\d){{1,4}} (?!\d|,\d) )
      | (?P<zeros> 0\d\d++ ) )""",
    re.VERBOSE | re.DOTALL,
)
# A quick test, which most files of facts fail.
_ANY_SIGN = re.compile(r"%|[-/]\d\d?[-/]|, \d\d?\d?,\d\d\d|\b0\d\d")


def doubtful_spellings(rules: Rules) -> Iterator[Problem]:
    # A table's cells have a notation of their own.
    rows = {(row.span.file, row.span.line) for each in rules.tables.values() for row in each.rows}
    for source in rules.sources:
        if not (is_prolog(source) or front_end_of(source)) and _ANY_SIGN.search(source.text):
            doubts = (each for each in _in_source(source) if (each.file, each.line) not in rows)
            yield from islice(doubts, _MOST_PER_FILE)


def _in_source(source: Source) -> Iterator[Problem]:
    for found in _SPELLINGS.finditer(source.text):
        text, span = found[0], Span(source, *found.span())
        if found.lastgroup == "date":
            hint = "Write a date in quotes, as `'2026-01-31'`, in a field of type `date`."
            yield warning(span, f"`{text}` is arithmetic on three numbers, and no date", hint)
        elif found.lastgroup == "thousands":
            hint = f"For one number, write `{text.replace(',', '_')}`."
            yield warning(span, f"the comma in `{text}` separates two values", hint)
        elif found.lastgroup == "zeros":
            hint = f"To keep its zeros, write it as text: `'{text:.40}'`."
            yield warning(span, f"`{text:.40}` is the number {text.lstrip('0') or 0:.40}", hint)
        elif found.lastgroup == "comment" and (mend := percent_mend(source, found.start())):
            yield warning(span, "`%` starts a comment, so the rest of this line is not read", mend)
