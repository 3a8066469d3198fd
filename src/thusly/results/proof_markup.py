"""An explanation as HTML that folds when clicked, and as an SVG picture."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thusly.results.markup import MONOSPACE, columns, escape
from thusly.results.proof_outline import Caption, captions, outline

if TYPE_CHECKING:
    from thusly.results.proof import Explanation

# Browsers flatten elements that nest about 500 deep, and each level takes two.
_MOST_LEVELS = 200
_PAGE_LINES = 400
_PICTURE_LINES = 80

_INK = {"✓": "#1a7f37", "✗": "#cf222e", "…": "#6e7781"}
_FILL = {"✓": "#eaf7ee", "✗": "#fdeeee", "…": "#f3f4f6"}


def _capped(depth: int | None) -> int | None:
    return min(depth, _MOST_LEVELS) if isinstance(depth, int) else depth


def html_of(root: Explanation, depth: int | None) -> str:
    """A fragment with no script and no style sheet, so that any page or notebook can hold it."""
    lines = outline(root, _capped(depth), _PAGE_LINES)
    parts = [f'<div class="thusly-proof" style="font-family:{MONOSPACE};line-height:1.6">']
    levels_below = [line.level for line in lines[1:]] + [0]
    for line, caption, below in zip(lines, captions(lines), levels_below, strict=True):
        if below > line.level:
            parts.append(
                f'<details open><summary style="cursor:pointer">{_html(caption)}</summary>'
                '<div style="margin-left:.3em;padding-left:1.2em;border-left:1px solid #8886">'
            )
        else:
            parts.append(f'<div style="padding-left:1.06em">{_html(caption)}</div>')
            parts.append("</div></details>" * (line.level - below))
    return "".join([*parts, "</div>"])


def page_of(root: Explanation, depth: int | None) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f'<meta name="color-scheme" content="light dark"><title>{_title(root)}</title></head>\n'
        f'<body style="margin:2em">{html_of(root, depth)}</body></html>\n'
    )


def _title(root: Explanation) -> str:
    return escape(f"{'Why' if root.holds else 'Why not'}: {root.text}")


def _html(caption: Caption) -> str:
    mark, text, remark = caption
    aside = f' <small style="opacity:.7">{escape(remark)}</small>' if remark else ""
    return f'<span style="color:{_INK[mark]}">{mark}</span> {escape(text)}{aside}'


_MARGIN, _INDENT, _ROW, _BOX = 12, 28, 32, 24
_LETTER, _SMALL_LETTER = 7.85, 6.65
_PICTURE_CHARACTERS = 160


def svg_of(root: Explanation, depth: int | None) -> str:
    lines = outline(root, _capped(depth), _PICTURE_LINES)
    shapes: list[str] = []
    bottoms: list[int] = []
    right = 0.0
    for row, (line, caption) in enumerate(zip(lines, captions(lines), strict=True)):
        x, y = _MARGIN + line.level * _INDENT, _MARGIN + row * _ROW
        del bottoms[line.level :]
        if bottoms:
            dashes = ' stroke-dasharray="3 3"' if line.hidden else ""
            shapes.append(
                f'<path d="M{x - _INDENT + 12} {bottoms[-1]}V{y + _BOX // 2}H{x}" fill="none" '
                f'stroke="#afb8c1"{dashes}/>'
            )
        bottoms.append(y + _BOX)
        box, end = _box(caption, x, y)
        shapes.append(box)
        right = max(right, end)
    width, height = round(right) + _MARGIN, 2 * _MARGIN + (len(lines) - 1) * _ROW + _BOX
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" font-family="{MONOSPACE}" font-size="13">'
        f'<title>{_title(root)}</title><rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )


def _box(caption: Caption, x: int, y: int) -> tuple[str, float]:
    """A step's box with its remark beside it, and where they end."""
    mark, text, remark = caption
    if len(text) > _PICTURE_CHARACTERS:
        text = text[:_PICTURE_CHARACTERS] + "…"
    width = round(columns(text) * _LETTER) + 34
    base = y + 16
    shape = (
        f'<rect x="{x}" y="{y}" width="{width}" height="{_BOX}" rx="5" fill="{_FILL[mark]}" '
        f'stroke="{_INK[mark]}"/><text x="{x + 8}" y="{base}" fill="{_INK[mark]}">{mark}</text>'
        f'<text x="{x + 24}" y="{base}" fill="#1f2328">{escape(text)}</text>'
    )
    if remark:
        shape += (
            f'<text x="{x + width + 8}" y="{base}" font-size="11" fill="#57606a">'
            f"{escape(remark)}</text>"
        )
    return shape, x + width + 8 + columns(remark) * _SMALL_LETTER
