"""Tidy tree layout (Reingold and Tilford, 1981), for nodes of different widths."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

Contour = list[tuple[float, float]]
"""A subtree's left and right edge on each level, measured from its root's centre."""


def tidy_centres(
    children: Mapping[int | None, Sequence[int]], widths: Sequence[float], gap: float
) -> list[float]:
    """Each node's centre, with parents over the middle of their children and the left edge at 0.

    Every node must come after its parent. The children of None are the roots.
    """
    contours: dict[int, Contour] = {}
    offsets = [0.0] * len(widths)

    def side_by_side(siblings: Sequence[int]) -> Contour:
        """Push each subtree as near to those on its left as their contours allow."""
        joined: Contour = []
        for sibling in siblings:
            contour = contours.pop(sibling)
            facing = zip(joined, contour, strict=False)
            shift = max((right + gap - left for (_, right), (left, _) in facing), default=0.0)
            offsets[sibling] = shift
            for level, (left, right) in enumerate(contour):
                if level < len(joined):
                    joined[level] = joined[level][0], right + shift
                else:
                    joined.append((left + shift, right + shift))
        middle = offsets[siblings[-1]] / 2 if siblings else 0.0
        for sibling in siblings:
            offsets[sibling] -= middle
        return [(left - middle, right - middle) for left, right in joined]

    for node in reversed(range(len(widths))):
        contours[node] = [(-widths[node] / 2, widths[node] / 2), *side_by_side(children[node])]
    margin = -min((left for left, _ in side_by_side(children[None])), default=0.0)
    for parent in (None, *range(len(widths))):
        for child in children[parent]:
            offsets[child] += margin if parent is None else offsets[parent]
    return offsets
