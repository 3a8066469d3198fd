"""Splitting text into words, numbers and marks, as programs that read sentences do."""

from __future__ import annotations

import re

from thusly.core.terms import Term, make_list
from thusly.prolog.builtins.arguments import text_of
from thusly.prolog.protocol import Context, Registry
from thusly.syntax.tokens import parse_number

table = Registry()

_TOKEN = re.compile(r"(-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)|[^\W_]+|\S")
_TYPED_WORD = re.compile(r"([0-9]+(?:\.[0-9]+)?(?!\w))|\w+|\S")


def _words(pattern: re.Pattern[str], text: str) -> Term:
    words: list[Term] = []
    for found in pattern.finditer(text):
        number = parse_number(found[1]) if found[1] else None
        words.append(found[0] if number is None else number)
    return make_list(words)


@table.deterministic("tokenize_atom")
def tokenize_atom(m: Context, text: Term, tokens: Term) -> bool:
    return m.unify(tokens, _words(_TOKEN, text_of(m, text)))


@table.deterministic("$typed_words")
def typed_words(m: Context, line: Term, words: Term) -> bool:
    return m.unify(words, _words(_TYPED_WORD, text_of(m, line)))
