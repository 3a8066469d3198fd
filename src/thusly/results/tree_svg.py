"""A tree as an SVG picture: top down, or left to right if that fits a slide far better."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from thusly.core.source import printable
from thusly.results.markup import MONOSPACE, columns, escape
from thusly.results.tree_folding import FAINT, INK, MARK, PAINTS, Look, TreeNode, children_of
from thusly.results.tree_layout import tidy_centres

_SIZE, _SMALL = 14, 11
_LETTER, _LEADING = 0.605, 1.3  # A letter's width and a line's height, over the font's size.
_MARGIN, _GAP, _PADDING, _SLOPE, _BADGE = 24, 14, 7, 26, 9
_MOST_COLUMNS, _MOST_LINES = 44, 10
_EDGE = "#9aa5b1"


@dataclass(slots=True)
class _Box:
    """A node and its edge's label, measured. `x` and `y` are the node's centre."""

    node: TreeNode
    lines: list[str]
    remark: list[str]
    label: list[str]
    width: float
    height: float
    x: float = 0.0
    y: float = 0.0
    entry: float = 0.0
    """Where, along the tree's depth, the slope from the parent ends."""
    exit: float = 0.0
    """Where the slopes to the children begin."""


def svg_of(
    title: str,
    nodes: Sequence[TreeNode],
    legend: Mapping[Look, str],
    marks: str,
    numbers: str,
    note: str,
) -> str:
    boxes = [*map(_measured, nodes)]
    is_sideways = _slide_scale(*_place(boxes, True)) > 1.7 * _slide_scale(*_place(boxes, False))
    tree_width, tree_height = _place(boxes, is_sideways)
    [heading, *_] = textwrap.wrap(printable(title), 100, max_lines=1, placeholder="…") or [""]
    width = max(tree_width, _width([heading], 17), 440)
    shapes = [_text(0, -26, heading, 17, INK, 'text-anchor="start" font-weight="bold"')]
    shapes.append(f'<g transform="translate({(width - tree_width) / 2:.1f} 0)">')
    for box in sorted(boxes, key=lambda box: box.node.marked):
        if box.node.parent is not None:
            shapes.append(_edge(boxes[box.node.parent], box, is_sideways))
    for box in boxes:
        shapes += [*_label(box, is_sideways), *_node(box)]
    shapes.append("</g>")
    x, y = 0.0, tree_height + 30
    for sample, meaning in _legend(nodes, legend, marks, numbers):
        length = 30 + _width([meaning], 12)
        if x and x + length > width:
            x, y = 0, y + 24
        shapes.append(f'<g transform="translate({x:.1f} {y:.1f})">{sample}</g>')
        shapes.append(_text(x + 30, y, meaning, 12, INK, 'text-anchor="start"'))
        x += length + 20
    for line in textwrap.wrap(note, int(width / (12 * _LETTER))):
        y += 22
        shapes.append(_text(0, y, line, 12, FAINT, 'text-anchor="start"'))
    left, top = -_MARGIN, -_MARGIN - 30
    across, down = round(width + 2 * _MARGIN), round(y + _MARGIN - top)
    size = f'width="{across}" height="{down}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} '
            f'viewBox="{left} {top} {across} {down}" font-family="{MONOSPACE}" '
            'text-anchor="middle" stroke-linejoin="round" xml:space="preserve">',
            f"<title>{escape(title)}</title>",
            f'<rect x="{left}" y="{top}" {size} fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _measured(node: TreeNode) -> _Box:
    lines, remark = _wrapped(node.lines), _wrapped([node.remark])
    if sign := PAINTS[node.look].sign:
        lines = [f"{lines[0]} {sign}", *(f"{line}  " for line in lines[1:])] if lines else [sign]
    width = max(_width(lines, _SIZE), _width(remark, _SMALL), 16) + 2 * _PADDING + 4
    height = _height(lines, _SIZE) + _height(remark, _SMALL) + 2 * _PADDING
    return _Box(node, lines, remark, _wrapped(node.edge), width, height)


def _wrapped(texts: Sequence[str]) -> list[str]:
    lines = [
        line
        for text in texts[: _MOST_LINES + 1]
        for line in textwrap.wrap(printable(text[: 2 * _MOST_COLUMNS * _MOST_LINES]), _MOST_COLUMNS)
    ]
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "…"]


def _width(lines: Sequence[str], size: int) -> float:
    return max(map(columns, lines), default=0) * size * _LETTER


def _height(lines: Sequence[str], size: int) -> float:
    return len(lines) * size * _LEADING


def _slide_scale(width: float, height: float) -> float:
    """How much a drawing must shrink to fit a 16:9 slide."""
    return min(1.0, 1280 / max(width, 1), 720 / max(height, 1))


def _place(boxes: Sequence[_Box], is_sideways: bool) -> tuple[float, float]:
    """Give each box its place, and return the width and height that they take."""
    children = children_of([box.node for box in boxes])
    breadths, depths, labels = [], [], []
    for box in boxes:
        label_width, label_height = _width(box.label, _SMALL), _height(box.label, _SMALL)
        breadths.append(
            max(box.height, label_height) if is_sideways else max(box.width, label_width)
        )
        depths.append(box.width if is_sideways else box.height)
        labels.append((label_width + 22 if is_sideways else label_height + 14) if box.label else 6)
    centres = tidy_centres(children, breadths, _GAP)
    level, end = children[None], 0.0
    while level:
        start = end + max(labels[at] for at in level)
        deepest = max(depths[at] for at in level)
        below = [child for at in level for child in children[at]]
        for at in level:
            box, along = boxes[at], start + depths[at] / 2
            box.x, box.y = (along, centres[at]) if is_sideways else (centres[at], along)
            box.entry, box.exit = end, start + deepest
        # Edges that reach far to the side get more room, so that they can be told apart.
        reach = [abs(centres[child] - centres[at]) for at in level for child in children[at]]
        end = start + deepest + (_SLOPE + min(max(reach) / 12, 60) if below else 0)
        level = below
    breadth = max((x + each / 2 for x, each in zip(centres, breadths, strict=True)), default=0)
    return (end, breadth) if is_sideways else (breadth, end)


def _edge(parent: _Box, child: _Box, is_sideways: bool) -> str:
    if is_sideways:
        bends = f"H{parent.exit:.1f}L{child.entry:.1f} {child.y:.1f}H{child.x:.1f}"
    else:
        bends = f"V{parent.exit:.1f}L{child.x:.1f} {child.entry:.1f}V{child.y:.1f}"
    colour, width = (MARK, 3) if child.node.marked else (_EDGE, 1.2)
    dashes = ' stroke-dasharray="3 4"' * (child.node.look in ("fold", "warning"))
    return (
        f'<path d="M{parent.x:.1f} {parent.y:.1f}{bends}" fill="none" stroke="{colour}" '
        f'stroke-width="{width}"{dashes}/>'
    )


def _label(box: _Box, is_sideways: bool) -> Iterator[str]:
    if not box.label:
        return
    width, height = _width(box.label, _SMALL) + 4, _height(box.label, _SMALL)
    x = box.entry + 5 + width / 2 if is_sideways else box.x
    top = box.y - height / 2 if is_sideways else box.entry + 3
    yield _rectangle(x - width / 2, top, width, height, 'fill="#fff"')
    yield from _lines(x, top, box.label, _SMALL, MARK if box.node.marked else FAINT)


def _node(box: _Box) -> Iterator[str]:
    node, left, top = box.node, box.x - box.width / 2, box.y - box.height / 2
    ink = PAINTS[node.look].ink
    yield _rectangle(left, top, box.width, box.height, _painted(node.look, node.marked))
    yield from _lines(box.x, top + _PADDING, box.lines, _SIZE, ink)
    yield from _lines(box.x, top + _PADDING + _height(box.lines, _SIZE), box.remark, _SMALL, FAINT)
    if node.number is not None:
        yield _badge(left + 1, top, str(node.number))


def _painted(look: Look, is_marked: bool = False) -> str:
    paint = PAINTS[look]
    border = MARK if is_marked and look == "plain" else paint.border
    dashes = ' stroke-dasharray="4 3"' * paint.is_dashed
    width = 2.5 if is_marked else 1.2
    return f'rx="6" fill="{paint.fill}" stroke="{border}" stroke-width="{width}"{dashes}'


def _badge(x: float, y: float, number: str) -> str:
    width = max(2 * _BADGE, _width([number], _SMALL) + 6)
    pill = _rectangle(x - _BADGE, y - _BADGE, width, 2 * _BADGE, f'rx="{_BADGE}" fill="{INK}"')
    return pill + _text(x - _BADGE + width / 2, y, number, _SMALL, "#fff", 'font-weight="bold"')


def _legend(
    nodes: Sequence[TreeNode], legend: Mapping[Look, str], marks: str, numbers: str
) -> Iterator[tuple[str, str]]:
    if marks and any(node.marked for node in nodes):
        yield f'<path d="M0 0H24" stroke="{MARK}" stroke-width="3"/>', marks
    if numbers and any(node.number is not None for node in nodes):
        yield _badge(12, 0, "n"), numbers
    drawn = {node.look for node in nodes}
    for look, meaning in legend.items():
        if look in drawn:
            sign = _text(12, 0, PAINTS[look].sign, _SMALL, INK)
            yield _rectangle(0, -8, 24, 16, _painted(look)) + sign, meaning


def _rectangle(x: float, y: float, width: float, height: float, attributes: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" {attributes}/>'


def _lines(x: float, top: float, lines: Sequence[str], size: int, ink: str) -> Iterator[str]:
    for row, line in enumerate(lines):
        yield _text(x, top + (row + 0.5) * size * _LEADING, line, size, ink)


def _text(x: float, y: float, text: str, size: int, ink: str, attributes: str = "") -> str:
    # Not every viewer knows `dominant-baseline`.
    place = f'x="{x:.1f}" y="{y + size * 0.35:.1f}" font-size="{size}" fill="{ink}"'
    return f"<text {f'{place} {attributes}'.rstrip()}>{escape(text)}</text>" if text else ""
