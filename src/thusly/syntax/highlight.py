"""A Pygments lexer for rule files."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from pygments.lexer import RegexLexer, bygroups, include, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

_KEYWORDS = ("if", "then", "and", "or", "not", "IF", "THEN", "AND", "OR", "NOT")
_DECLARATIONS = ("dynamic", "discontiguous", "table", "strategy", "goal", "initialization", "op")
_OPERATORS = ("is", "mod", "rem", "div", "xor")
_groups: Callable[..., Any] = bygroups  # Pygments gives it no type.
_ATOM = r"[^\W\dA-Z_]\w*"
_FULL_STOP = r"\.(?=\s|%|\Z)"


class RulesLexer(RegexLexer):
    """Highlights `.rules` files."""

    name = "Thusly"
    aliases: ClassVar[list[str]] = ["thusly", "rules"]
    filenames: ClassVar[list[str]] = ["*.rules"]

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"\s+", Whitespace),
            (r"%.*", Comment.Single),
            (r"/\*[\s\S]*?(?:\*/|\Z)", Comment.Multiline),
            (
                r"(rule|record)([ \t]+)(?!if\b)(\w+)",
                _groups(Keyword.Declaration, Whitespace, Name.Class),
            ),
            (
                rf"(decision)(\s+)(?!(?:if|is|in|and|or)\b)({_ATOM}|'[^'\n]*')(?=\()",
                _groups(Keyword.Declaration, Whitespace, Name.Class),
                "decision",
            ),
            (
                rf"(test)(\s+)(\"[^\"\n]*\"|'[^'\n]*'|{_ATOM})(\s*)(:)(?![-:])",
                _groups(Keyword.Declaration, Whitespace, String, Whitespace, Operator),
                "test",
            ),
            (rf"(:-)(\s*)({'|'.join(_DECLARATIONS)})\b", _groups(Operator, Whitespace, Keyword)),
            (words(_KEYWORDS, suffix=r"\b"), Keyword),
            # These are keywords only before their operand, and ordinary names anywhere else.
            (r"(?:priority|cost|key|set)(?=[ \t]+(?!(?:if|then|and|or|is)\b)[\w('-])", Keyword),
            (r"halt\b", Keyword),
            (r"in(?=\s+[\[A-Z_])", Operator.Word),
            (words(_OPERATORS, suffix=r"\b"), Operator.Word),
            (r"0'(?:\\.|''|.)", String.Char),
            (r"0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+|\d+'[0-9a-zA-Z]+", Number.Integer),
            (r"\d[\d_]*(?:\.\d+(?:[eE][-+]?\d+)?|[eE][-+]?\d+)", Number.Float),
            (r"\d[\d_]*", Number.Integer),
            *((rf"{q}(?:[^{q}\\\n]|{q}{q}|\\[\s\S])*+{q}?", String) for q in "'\"`"),
            (r"[A-Z_]\w*", Name.Variable),
            (rf"{_ATOM}(?=\()", Name.Function),
            (rf"{_ATOM}(?=:(?![-:]))", Name.Attribute),
            (_ATOM, String.Symbol),
            (r"[()\[\]{},|]|\.(?=\s|%|\Z)", Punctuation),
            (r"[-+*/\\^<>=~:.?@#&$]+|\S", Operator),
        ],
        "decision": [
            (_FULL_STOP, Punctuation, "#pop"),
            (r"(by)(\s+)(\w+)", _groups(Keyword, Whitespace, Name.Builtin)),
            (r"(?:gives|from)\b(?!\s*[:,)])", Keyword),
            (r"\|", Punctuation, "row"),
            include("root"),
        ],
        "row": [
            (r"\|(?=[ \t]*(?:$|%|\.(?:\s|\Z)))", Punctuation, "#pop"),
            (r"\n", Whitespace, "#pop"),
            (r"[ \t]+", Whitespace),
            (r"\.\.|[|,()\[\]]", Punctuation),
            (r"not(?=\s*\()", Keyword),
            (r"""(?<!\w)(?:"[^"\n]*"|'[^'\n]*')""", String),
            (r"-?\d+(?:[-.:_T]\d+)*%?(?!\w)", Number),
            (r"[-<>=!]+", Operator),
            (r"\w+|.", String.Symbol),
        ],
        "test": [
            (_FULL_STOP, Punctuation, "#pop"),
            (r"(?:given|expect)(?=\s)", Keyword),
            include("root"),
        ],
    }
