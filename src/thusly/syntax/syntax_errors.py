"""Syntax errors in a user's words, with the likeliest mend."""

from __future__ import annotations

import re

from thusly.core.errors import Error
from thusly.core.source import Source, Span
from thusly.syntax.conditions import NUMERIC_TESTS
from thusly.syntax.foreign import DECISION, DECISION_HINT, percent_mend
from thusly.syntax.libraries import CLPFD_HINT, CLPFD_PREDICATES
from thusly.syntax.tokens import END, NAME, PUNCTUATION, VARIABLE, Token

_OTHER_LANGUAGES = {
    "<=": "Write `=<` for less than or equal.",
    "=>": "Write `>=` for greater than or equal.",
    "#<=": "Write `#=<` for less than or equal.",
    "#=>": "Write `#>=` for greater than or equal.",
    "#==": "Write `#=` for equal.",
    "#/=": "Write `#\\=` for not equal.",
    "#<>": "Write `#\\=` for not equal.",
    "<-": "Write a rule as `head :- body.`",
    "!": "Write `\\=` (or `=\\=` for numbers) for not equal.",
    "<>": "Write `\\=` (or `=\\=` for numbers) for not equal.",
    "/=": "Write `\\=` (or `=\\=` for numbers) for not equal.",
    "~": "Write `not` for a negation, or `\\+` in a `.pl` file.",
    "&&": "Join conditions with a comma.",
    "&": "Join conditions with a comma.",
    "#": "Comments start with `%`.",
    "//": "Comments start with `%`.",
    ".": "A full stop needs a space or a line end after it.",
}
# After a name or a bracket, the point is a full stop that lacks its space.
_BARE_FRACTION = re.compile(r"(?<![\w)\]'])\.[0-9]+")
_RULE_WORDS = ("if", "then", "and", "or", "in", "rule", "record")
_NO_ARGUMENTS = (NAME, "(", ")")
_CONDITIONAL = "In a clause, write `( Condition -> Then ; Else )`."
_NOT_KEYWORDS = {
    "else": "A rule has no `else`. Write a second rule, with `not` before the condition.",
    "when": "Write `if` for `when`.",
}


def unexpected(
    source: Source,
    tokens: list[Token],
    at: int,
    *,
    wanted_term: bool = False,
    is_operator: bool = False,
    closer: str | None = None,
    opener: Token | None = None,
) -> Error:
    """The error for `tokens[at]`, which cannot come where it does."""
    token, before = tokens[at], tokens[max(0, at - 1)]
    span = Span(source, token.start, token.end)
    found = f"`{span.text:.40}`" if span.text else "the end of the text"
    if not is_operator and not wanted_term and (operator := _constraint(source, tokens, at)):
        return Error(f"`{operator.text}` is not an operator here", operator, CLPFD_HINT)
    if token.kind == NAME and token.value == ".." and not is_operator:
        mend = f"{CLPFD_HINT} For a plain range, write `between(Low, High, X)`."
        return Error("`..` is not an operator here", span, mend)
    if fraction := _bare_fraction(source, token) or _bare_fraction(source, before):
        mend = f"A number starts with a digit: write `0{fraction.text:.40}`."
        return Error(f"`{fraction.text:.40}` is not a number", fraction, mend)
    if decision := _decision(source, tokens[: at + 1]):
        return Error(DECISION, decision, DECISION_HINT)
    if wanted_term:
        after = f" after `{Span(source, before.start, before.end).text:.40}`" if at else ""
        is_empty_call = at > 1 and (tokens[at - 2].kind, before.value, token.value) == _NO_ARGUMENTS
        hint = "A name without arguments has no brackets." if is_empty_call else None
        return Error(f"expected a term{after}, but found {found}", span, hint)
    if is_operator:
        hint = "Add brackets to say which comes first, or end the statement before it with `.`"
        if token.value in NUMERIC_TESTS and any(t.value in NUMERIC_TESTS for t in tokens[:at]):
            hint = "Comparisons do not chain. Write `0 < X < 9` as `0 < X and X < 9`."
        hint = _OTHER_LANGUAGES["=>"] if token.value == "=>" else hint
        return Error(f"the operator {found} cannot follow the one before it", span, hint)
    if opener and (token.kind == END or (token.kind == PUNCTUATION and token.value in ")]}|,")):
        line, column = source.position(opener.start)
        hint = f"Close what was opened at line {line}, column {column}."
        return Error(f"expected `{closer}`, but found {found}", span, hint)
    if token.kind == PUNCTUATION and token.value in ")]}":
        return Error(f"{found} closes nothing", span, "Remove it, or add its opening bracket.")
    wanted = f"`,`, `{closer}`" if closer else "a full stop"
    message = f"expected {wanted} or an operator, but found {found}"
    return Error(message, span, _mend(source, tokens, at, closer))


def _constraint(source: Source, tokens: list[Token], at: int) -> Span | None:
    """The operator of library(clpfd) at which reading stopped, as in `X #= 1` or `X in 1..9`."""
    token = tokens[at]
    if token.kind != NAME or (token.value, 2) not in CLPFD_PREDICATES:
        return None
    is_range = any(each.kind == NAME and each.value.startswith("..") for each in tokens[at:])
    if token.value[0] == "#" or token.value == "ins" or (token.value == "in" and is_range):
        return Span(source, token.start, token.end)
    return None


def _decision(source: Source, tokens: list[Token]) -> Span | None:
    marks = (each for each in tokens if each.kind == NAME and each.value == "?::")
    return next((Span(source, each.start, each.end) for each in marks), None)


def _bare_fraction(source: Source, token: Token) -> Span | None:
    """A number such as `.5`, whose point ends this token."""
    found = _BARE_FRACTION.match(source.text, token.end - 1) if token.kind == NAME else None
    return found and Span(source, *found.span())


def _mend(source: Source, tokens: list[Token], at: int, closer: str | None) -> str:
    first, before, token = tokens[0], tokens[max(0, at - 1)], tokens[at]
    names = [each.value for each in (first, before, token) if each.kind in (NAME, VARIABLE)]
    if token.kind == PUNCTUATION and token.value == "(":
        if before.kind == VARIABLE:
            return "A name starts with a small letter; a capital makes it a variable."
        if before.kind == NAME:
            return "Remove the space between the name and its `(`."
    if before.kind == NAME and before.value == "!" and token.kind == NAME:
        return _OTHER_LANGUAGES["~"]
    if token.value == "not" and tokens[min(at + 1, len(tokens) - 1)].value == "in":
        return "Put `not` first: `not X in List`."
    if token.value == "." and before.kind == VARIABLE and before.end == token.start:
        return "A value has no attributes or methods. Match its record, as in `order(total: T)`."
    comment = source.text.find("%", before.end, token.start)
    if comment >= 0 and (mend := percent_mend(source, comment)):
        return f"`%` starts a comment. {mend}"
    for name in names[::-1]:
        if name in _OTHER_LANGUAGES and (name != "!" or token.value == "!"):
            return _OTHER_LANGUAGES[name]
    if token.value == "not" and tokens[at + 1].value == "in":
        return "Put the `not` first: `not X in List`."
    if before.kind == NAME and before.value == "not" and token.kind in (NAME, VARIABLE):
        return "In plain Prolog, write `\\+ goal` or `not(goal)`."
    is_clause = any(each.kind == NAME and each.value == ":-" for each in tokens[1:at])
    for name in names:
        if hint := _about_keyword(name, is_clause, source.name.lower().endswith(".pl")):
            return hint
    line = source.position(before.end)[0]
    if line < source.position(token.start)[0]:
        missing = "a comma" if closer else "a full stop or a comma"
        return f"Is {missing} missing at the end of line {line}?"
    if token.kind == NAME and not token.value[0].isalnum():
        return "That is not an operator. Declare it with `:- op(…).`, or put a space inside it."
    return "Is a comma missing? Text with spaces goes in quotes."


def _about_keyword(name: str, is_clause: bool, is_prolog: bool) -> str | None:
    word = name.lower()
    if is_clause and word in ("if", "then", "else"):
        return _CONDITIONAL
    if is_clause and word in ("and", "or"):
        return "In a clause, write `,` for and, `;` for or and `\\+` for not."
    if is_prolog:
        hint = "A `.pl` file is plain Prolog. Definitions and productions go in a `.rules` file."
        return hint if word in _RULE_WORDS else None
    if word in _RULE_WORDS and name[0].isupper() and (name.istitle() or word in _RULE_WORDS[4:]):
        return f"Write `{word}`. With a capital, `{name}` is a variable."
    return _NOT_KEYWORDS.get(word)
