"""Numbers as spreadsheets write them: either decimal mark, groups of digits, a currency sign."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Literal

DecimalMark = Literal["point", "comma"]

_CURRENCY = re.compile(r"^([-+(]?)\s*[$€£¥₹]\s*|\s*[$€£¥₹](?=\)?$)")
_SIGN = re.compile("[$€£¥₹]")
_GROUP_MARKS = r" \u00a0\u202f'’"


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    # Groups of three, or of two before the last, as in India.
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}{_GROUP_MARKS}]\d{{2,3}})*[{group}{_GROUP_MARKS}]\d{{3}}"
    return re.compile(
        rf"([-+]?)(?=\D?\d)({grouped}|\d*)(?:[{decimal}](\d*))?([eE][-+]?\d{{1,4}})?", re.ASCII
    )


_PATTERNS: dict[DecimalMark, re.Pattern[str]] = {
    "point": _pattern(".", ","),
    "comma": _pattern(",", "."),
}


def readings(text: str) -> dict[DecimalMark, Decimal]:
    """The number that the text spells under each decimal mark that can read it."""
    text = _CURRENCY.sub(r"\1", text.replace("−", "-"))
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    elif text.endswith("-"):
        text = f"-{text[:-1]}"
    found = {mark: pattern.fullmatch(text) for mark, pattern in _PATTERNS.items()}
    if all(found.values()) and "e" in text.lower():
        # Beside an exponent, a mark that can be a decimal mark is one.
        found = {mark: parts for mark, parts in found.items() if parts and parts[3]} or found
    return {mark: _number(parts) for mark, parts in found.items() if parts}


def currency_of(text: str) -> str | None:
    """The currency sign that an amount has, if any."""
    return found[0] if (found := _SIGN.search(text)) else None


def _number(parts: re.Match[str]) -> Decimal:
    sign, whole, fraction, exponent = parts.groups("")
    digits = "".join(filter(str.isdigit, whole)) or "0"
    return Decimal(f"{sign}{digits}{'.' if fraction else ''}{fraction}{exponent}")
