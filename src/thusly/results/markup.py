"""Users' text in HTML and SVG."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from itertools import islice
from unicodedata import east_asian_width

from thusly.core.source import printable

ROWS_SHOWN = 200
MONOSPACE = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace"


def escape(text: object) -> str:
    """Text that is safe in an element or a quoted attribute, and valid in XML."""
    return html.escape(printable(str(text))).replace("\ufffe", "").replace("\uffff", "")


def columns(text: str) -> int:
    """How many columns the text takes in a fixed-width font."""
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in printable(text))


def html_table(
    header: Sequence[object], rows: Iterable[Sequence[object]], caption: str = ""
) -> str:
    """A table for a notebook, cut short if it is long."""
    shown = list(islice(rows, ROWS_SHOWN + 1))
    if len(shown) > ROWS_SHOWN:
        shown[-1] = ["…"] * len(header)
    return (
        "<table>"
        + (f"<caption>{escape(caption)}</caption>" if caption else "")
        + f"<thead>{_row('th', header)}</thead>"
        + f"<tbody>{''.join(_row('td', row) for row in shown)}</tbody></table>"
    )


def _row(tag: str, cells: Iterable[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
