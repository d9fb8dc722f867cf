"""Boxes, zones and lines. The origin is the upright picture's top left, and y grows downward."""

import math
from dataclasses import dataclass
from typing import Literal, Self

from coopd.schedule import ALWAYS, Schedule

Point = tuple[float, float]
"""x and y. The origin is the picture's top left, and y grows downward."""
Size = tuple[int, int]
"""Width and height, in pixels."""

ZoneRole = Literal["authorised", "checkpoint", "ignore", "privacy", "display"]


@dataclass(frozen=True, slots=True)
class Box:
    """Left, top, right and bottom, in pixels of the full-size picture.

    It also has `width`, `height`, `area`, `centre` and `xyxy`.
    """

    x1: float
    y1: float
    x2: float
    y2: float

    @classmethod
    def around(cls, centre: Point, width: float, height: float) -> Self:
        x, y = centre
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def xyxy(self) -> tuple[float, float, float, float]:
        return self.x1, self.y1, self.x2, self.y2

    @property
    def width(self) -> float:
        return self.x2 - self.x1

    @property
    def height(self) -> float:
        return self.y2 - self.y1

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> Point:
        return (self.x1 + self.x2) / 2, (self.y1 + self.y2) / 2

    @property
    def foot(self) -> Point:
        """The middle of the bottom edge: where an upright person touches the ground."""
        return (self.x1 + self.x2) / 2, self.y2

    def contains(self, point: Point) -> bool:
        """Whether a point is inside."""
        return self.x1 <= point[0] <= self.x2 and self.y1 <= point[1] <= self.y2

    def shared_area(self, other: Box) -> float:
        if self.x2 <= other.x1 or other.x2 <= self.x1:
            return 0.0
        width = min(self.x2, other.x2) - max(self.x1, other.x1)
        height = min(self.y2, other.y2) - max(self.y1, other.y1)
        return max(width, 0.0) * max(height, 0.0)

    def iou(self, other: Box) -> float:
        """Intersection over union, from 0 to 1."""
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def covered_by(self, other: Box) -> float:
        """The share of this box that lies inside the other."""
        shared = self.shared_area(other)
        return shared / self.area if shared else 0.0

    def overlap(self, other: Box) -> float:
        """The share of the smaller box that lies inside the larger."""
        return max(self.covered_by(other), other.covered_by(self))

    def grown(self, factor: float) -> Box:
        return Box.around(self.centre, self.width * factor, self.height * factor)

    def scaled(self, across: float, down: float) -> Box:
        """About the picture's origin, as between pixels and fractions."""
        return Box(self.x1 * across, self.y1 * down, self.x2 * across, self.y2 * down)

    def clipped(self, size: Size) -> Box:
        if 0 <= self.x1 <= self.x2 <= size[0] and 0 <= self.y1 <= self.y2 <= size[1]:
            return self
        limits = (*size, *size)
        return Box(*(min(max(v, 0.0), top) for v, top in zip(self.xyxy, limits, strict=True)))

    def towards(self, other: Box, share: float) -> Box:
        """The box `share` of the way from this one to the other."""
        return Box(*(a + (b - a) * share for a, b in zip(self.xyxy, other.xyxy, strict=True)))


@dataclass(frozen=True, slots=True)
class Zone:
    """A named polygon, in fractions of the picture. `view.zones_of(role)` picks some."""

    name: str
    role: ZoneRole
    polygon: tuple[Point, ...]
    silences: frozenset[str] = frozenset()
    """The event kinds that an `ignore` zone silences."""
    armed: Schedule = ALWAYS
    """When it is in force: ask `zone.armed.contains(scene.date)`."""

    def corners_px(self, size: Size) -> list[tuple[int, int]]:
        return [(round(x * size[0]), round(y * size[1])) for x, y in self.polygon]

    def contains(self, point_px: Point, size: Size) -> bool:
        """Whether a point in pixels is inside; `size` is the frame's.

        A point past the picture's edge counts as just inside that edge.
        """
        x, y = (min(max(v / side, 1e-6), 1 - 1e-6) for v, side in zip(point_px, size, strict=True))
        # The even-odd rule.
        edges = zip(self.polygon, self.polygon[1:] + self.polygon[:1], strict=True)
        crossings = sum(
            (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1)
            for (x1, y1), (x2, y2) in edges
        )
        return crossings % 2 == 1


@dataclass(frozen=True, slots=True)
class Line:
    """A named segment, in fractions of the picture. Drawn top to bottom, "in" is to the right."""

    name: str
    start: Point
    end: Point
    armed: Schedule = ALWAYS

    def ends_px(self, size: Size) -> list[Point]:
        return [(x * size[0], y * size[1]) for x, y in (self.start, self.end)]

    def depth_px(self, point_px: Point, size: Size) -> float:
        """How far a point in pixels is on the "in" side of the endless line; negative outside."""
        start, end = self.ends_px(size)
        return -turn((start, end), point_px) / math.dist(start, end)

    def is_between(self, one_px: Point, other_px: Point, size: Size) -> bool:
        """Whether the straight way between points on its two sides passes between its ends."""
        left, right = (turn((one_px, other_px), end) for end in self.ends_px(size))
        return left * right <= 0


def turn(line: tuple[Point, Point], point: Point) -> float:
    """Twice the area of their triangle, signed by the side of the line that the point is on."""
    (x1, y1), (x2, y2) = line
    return (x2 - x1) * (point[1] - y1) - (y2 - y1) * (point[0] - x1)
