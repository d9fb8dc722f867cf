"""Checks of a zone's polygon: its area, and whether it crosses itself."""

from collections.abc import Sequence
from itertools import pairwise

from coopd.api import Point
from coopd.api.geometry import turn

Edge = tuple[Point, Point]

ROUNDING = 1e-12
"""An area this small is floating-point noise: a pixel of the largest picture is 6e-8."""


def area(corners: Sequence[Point]) -> float:
    """The area of a polygon that does not cross itself, by the shoelace formula."""
    return abs(sum(turn((corners[0], a), b) for a, b in pairwise(corners))) / 2


def crosses_itself(corners: Sequence[Point]) -> bool:
    """Whether any two edges cross, by a sweep from left to right.

    Edges that only touch do not cross, so a corner may be repeated.
    """
    edges = sorted((min(a, b), max(a, b)) for a, b in pairwise([*corners, corners[0]]))
    earlier: list[Edge] = []
    for edge in edges:
        earlier = [other for other in earlier if other[1] > edge[0]]  # The rest end to its left.
        if any(_separates(edge, other) and _separates(other, edge) for other in earlier):
            return True
        earlier.append(edge)
    return False


def _separates(line: Edge, ends: Edge) -> bool:
    least, most = sorted(turn(line, end) for end in ends)
    return least < -ROUNDING and most > ROUNDING
