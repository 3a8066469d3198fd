"""The lexer: text to tokens, one statement at a time."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from thusly.core import limits
from thusly.core.errors import Error
from thusly.core.memory import check_memory
from thusly.core.numerals import integer_from_digits
from thusly.core.source import Source, Span
from thusly.core.terms import Boxed

NAME, QUOTED, VARIABLE, NUMBER, STRING, CODES, PUNCTUATION, END = range(8)

ESCAPE = r"\\(?:x[0-9a-fA-F]+\\?|[0-7]+\\?|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|c\s*|[\s\S])"
_SYMBOL = r"(?:[-+*/\\^<>=~:.?@#&$]|[^\x00-\x9f\w\s‘’“”\ufeff\u200b])"
_NUMBER = rf"""
    0'(?:{ESCAPE}|''|[^\\\n])
  | 0x[0-9a-fA-F]+ | 0o[0-7]+ | 0b[01]+ | (?:[2-9]|[12][0-9]|3[0-6])'[0-9a-zA-Z]+
  | [0-9]+(?:_[0-9]+)*(?:\.[0-9]+(?:Inf|NaN|[eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+)?
"""
LAYOUT = r"(?:[\s\ufeff\u200b]++|%[^\n]*+|/\*[\s\S]*?\*/)*+"


def _token_pattern(line_end: str) -> re.Pattern[str]:
    quoted = "|".join(rf"{q}(?:[^{q}\\{line_end}]++|{q}{q}|{ESCAPE})*+{q}" for q in "'\"`")
    return re.compile(
        rf"""{LAYOUT}(?:
            (?P<punctuation>[()\[\]{{}},|])
          | (?P<number>{_NUMBER})
          | (?P<word>\w+)
          | (?P<end>\.(?=\s|%|/\*|\Z))
          | (?P<symbol>::(?=\\\+)|(?!/\*){_SYMBOL}+|[!;])
          | (?P<quoted>{quoted})
          | (?P<stray>/\*|[\s\S]|\Z)
        )""",
        re.VERBOSE,
    )


CONVERSIONS = "$char_conversion"
"""The flag that holds the table of `char_conversion/2`."""

_TOKEN = _token_pattern(r"\n")
_QUOTE_KINDS = {"'": QUOTED, '"': STRING, "`": CODES}
_ESCAPED = dict(zip("abefnrstv\\'\"`", "\a\b\x1b\f\n\r \t\v\\'\"`", strict=True))
_ESCAPED.update({"\n": "", "c": "", "z": ""})
_RADIXES = {"0x": 16, "0o": 8, "0b": 2}


class Token(NamedTuple):
    """A token: its kind, its value, and its offsets in the source."""

    kind: int
    value: Any
    start: int
    end: int


def read_tokens(
    source: Source, offset: int, stop: int = sys.maxsize, *, multiline_quotes: bool = False
) -> tuple[list[Token], Error | None, int]:
    """The tokens of the statement at `offset`, its first mistake, and the offset after it.

    The last token is END, whose value is "" where the text ends, or `stop` is reached, without a
    full stop.
    """
    tokens: list[Token] = []
    mistake: Error | None = None
    depth = 0
    new = tuple.__new__  # Three times as fast as the named tuple's own constructor.
    pattern = _token_pattern("") if multiline_quotes else _TOKEN
    for found in pattern.finditer(source.text, offset, stop):
        group = found.lastgroup or ""
        text = found[group]
        start, end = found.span(group)
        value: Any = text
        if group == "punctuation":
            kind = PUNCTUATION
            if text in "([{":
                depth += 1
                if depth > 20 and depth > limits.NESTING.value:
                    refusal = limits.NESTING.refusal("this term", Span(source, start, end))
                    return tokens, refusal, len(source.text)
            elif text in ")]}":
                depth -= 1
        elif group == "word":
            kind = VARIABLE if text[0] == "_" or text[0].isupper() else NAME
        elif group == "symbol":
            kind = NAME
        elif group == "end" or not text:
            tokens.append(Token(END, text, start, end))
            break
        elif group == "stray":
            mistake = mistake or _stray(Span(source, start, end))
            if text == "/*":
                return tokens, mistake, len(source.text)
            continue
        else:
            kind = NUMBER if group == "number" else _QUOTE_KINDS[text[0]]
            try:
                value = _number(text) if kind == NUMBER else unquote(text[1:-1], text[0])
            except Error as error:
                error.locate(Span(source, start, end))
                mistake = mistake or error
        tokens.append(new(Token, (kind, value, start, end)))
        if not len(tokens) & 8191:
            check_memory()
    return tokens, mistake, tokens[-1].end


def read_converted_tokens(
    source: Source, offset: int, pairs: str, *, multiline_quotes: bool = False
) -> tuple[list[Token], Error | None, int]:
    """As `read_tokens`, under `char_conversion/2`. `pairs` has each character and its stand-in."""
    tokens, mistake, end = read_tokens(
        _converted(source, pairs), offset, multiline_quotes=multiline_quotes
    )
    for at, token in enumerate(tokens):
        written = source.text[token.start : token.end]
        if token.kind in (QUOTED, STRING, CODES) and written[0] in _QUOTE_KINDS and not mistake:
            tokens[at] = token._replace(value=unquote(written[1:-1], written[0]))
    return tokens, mistake, end


@lru_cache(maxsize=1)
def _converted(source: Source, pairs: str) -> Source:
    converted = Source(source.name, "")
    converted.text = source.text.translate(str.maketrans(pairs[::2], pairs[1::2]))
    return converted


def conversions(flags: Mapping[str, Any]) -> str:
    """The pairs of `char_conversion/2`, if its flag is on."""
    return flags.get(CONVERSIONS, "") if flags.get("char_conversion") in ("true", "on") else ""


def with_conversion(pairs: str, old: str, new: str) -> str:
    table = dict(zip(pairs[::2], pairs[1::2], strict=True)) | {old: new}
    return "".join(one + other for one, other in table.items() if one != other)


def parse_number(text: str) -> int | Boxed | None:
    """The number that the whole text spells, after any layout and sign; or None."""
    found = re.fullmatch(rf"{LAYOUT}([-+]?)({_NUMBER})", text, re.VERBOSE)
    if found is None:
        return None
    try:
        number = _number(found[2])
    except Error:
        return None
    return negated(number) if found[1] == "-" else number


def negated(number: int | Boxed) -> int | Boxed:
    return Boxed((float, -number[1])) if type(number) is Boxed else -number


def _number(text: str) -> int | Boxed:
    if len(text) < 100 and text.isdigit():
        return int(text)
    if len(text) > limits.DIGITS.value:
        raise limits.DIGITS.refusal("this number")
    try:
        if text.startswith("0'"):
            return ord(unquote(text[2:], "'"))
        if text[:2] in _RADIXES:
            return int(text[2:], _RADIXES[text[:2]])
        if "'" in text:
            radix, _, digits = text.partition("'")
            return integer_from_digits(digits, int(radix))
    except (TypeError, ValueError):
        raise Error("this is not a number") from None
    if text.replace("_", "").isdigit():
        return integer_from_digits(text.replace("_", ""), 10)
    if text.endswith(("Inf", "NaN")):
        return Boxed((float, math.inf if text.endswith("Inf") else math.nan))
    if math.isinf(float(text)):
        raise Error("this number is too large for a float")
    return Boxed((float, float(text)))


def unquote(text: str, quote: str) -> str:
    if "\\" not in text:
        return text.replace(quote * 2, quote)
    return re.sub(f"{quote}{quote}|{ESCAPE}", _unescape, text)


def _unescape(found: re.Match[str]) -> str:
    mark, letter, rest = found[0][0], found[0][1], found[0][2:].rstrip("\\")
    if mark != "\\":
        return mark
    if letter in _ESCAPED:
        return _ESCAPED[letter]
    if letter in "01234567":
        code = int(letter + rest, 8)
    elif letter in "xuU" and rest:
        code = int(rest, 16)
    else:
        raise Error(f"`\\{letter}` is not an escape", hint="Write a backslash as `\\\\`.")
    if code > 0x10FFFF:
        raise Error(f"`{found[0]:.20}` is not a character")
    return chr(code)


def _stray(span: Span) -> Error:
    text = span.text
    if text == "/*":
        return Error("this comment is never closed", span, "Close it with `*/`.")
    if text in _QUOTE_KINDS:
        hint = f"Close it on the same line. A quote inside quotes is written twice: {text}{text}."
        return Error("this quote is never closed", span, hint)
    if text in "‘’“”":
        return Error(f"`{text}` is a typographic quote", span, "Use the plain quotes ' or \".")
    return Error(f"the character {text!a} cannot be used outside quotes", span)
