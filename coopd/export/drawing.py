"""Draws zones, lines, boxes, skeletons and labels on a picture."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from coopd.api import Box, Camera, Frame, Image, Line, Point, Zone
from coopd.api.readings import Joint, Skeleton
from coopd.api.toolkit import ZoneRole

Colour = tuple[int, int, int]

GREEN, RED, AMBER = (60, 200, 90), (240, 70, 60), (250, 190, 40)
BLUE, GREY, VIOLET = (70, 170, 255), (200, 200, 200), (200, 130, 255)
ZONE_COLOURS: dict[ZoneRole, Colour] = {
    "authorised": GREEN,
    "checkpoint": BLUE,
    "ignore": AMBER,
    "privacy": GREY,
    "display": VIOLET,
}
LINE_COLOUR = 255, 120, 200
LIMBS = (
    ("SHOULDER", "ELBOW"),
    ("ELBOW", "WRIST"),
    ("SHOULDER", "HIP"),
    ("HIP", "KNEE"),
    ("KNEE", "ANKLE"),
)
BONES = (
    *((Joint[f"{side}_{a}"], Joint[f"{side}_{b}"]) for side in ("LEFT", "RIGHT") for a, b in LIMBS),
    (Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER),
    (Joint.LEFT_HIP, Joint.RIGHT_HIP),
    (Joint.LEFT_EYE, Joint.NOSE),
    (Joint.RIGHT_EYE, Joint.NOSE),
)
POLES = 5
FONT = cv2.FONT_HERSHEY_SIMPLEX
LEGIBLE_WIDTH_PX = 640
"""A narrower picture is enlarged, or the labels would cover it."""


class Canvas:
    """A copy of a frame to draw on. It takes positions in the frame's own pixels."""

    def __init__(self, frame: Frame, side_px: int | None = None) -> None:
        """A picture with a side longer than `side_px` is shrunk."""
        self._size, longest = frame.size, max(frame.size)
        self._zoom = min(max(1, LEGIBLE_WIDTH_PX // longest), (side_px or math.inf) / longest)
        self.image: Image = frame.rgb(self._at(frame.size)).copy()
        self._pen = max(1, round(max(self.image.shape) / 900))

    def zones(self, zones: Sequence[Zone]) -> None:
        """Outline and label each zone."""
        for zone in zones:
            corners, colour = zone.corners_px(self._size), ZONE_COLOURS[zone.role]
            outline = np.array([self._at(corner) for corner in corners], np.int32)
            cv2.polylines(self.image, [outline], True, colour, 2 * self._pen, cv2.LINE_AA)
            self.label([f"{zone.name} ({zone.role})"], corners[0], colour)

    def lines(self, lines: Sequence[Line]) -> None:
        """Draw each counting line, with an arrow that points in."""
        for line in lines:
            start, end = (complex(*point) for point in line.ends_px(self._size))
            middle = (start + end) / 2
            tip = middle - 1j * (end - start) / abs(end - start) * max(self._size) / 20
            a, b, c, d = (self._at((z.real, z.imag)) for z in (start, end, middle, tip))
            cv2.line(self.image, a, b, LINE_COLOUR, 2 * self._pen, cv2.LINE_AA)
            cv2.arrowedLine(self.image, c, d, LINE_COLOUR, 2 * self._pen, cv2.LINE_AA, 0, 0.4)
            self.label([f"{line.name} (in)"], (start.real, start.imag), LINE_COLOUR)

    def camera(self, camera: Camera) -> None:
        """Draw the horizon, and poles as tall as someone standing there would be."""
        width, height = self._size
        horizon = float(np.median(camera.horizon_px))
        ends = self._at((0, horizon)), self._at((width, horizon))
        cv2.line(self.image, *ends, BLUE, self._pen, cv2.LINE_AA)
        for step, foot in enumerate(np.linspace(max(horizon, 0), height, POLES + 2)[1:-1], start=1):
            head = foot - camera.at_row(foot)[0]
            for x in (width * (side + step / (POLES + 1)) / 2 for side in (0, 1)):
                cv2.line(self.image, self._at((x, foot)), self._at((x, head)), AMBER, 2 * self._pen)

    def box(self, box: Box, colour: Colour) -> None:
        """Outline a box."""
        corners = self._at((box.x1, box.y1)), self._at((box.x2, box.y2))
        cv2.rectangle(self.image, *corners, colour, 2 * self._pen)

    def skeleton(self, skeleton: Skeleton) -> None:
        """Draw the bones whose joints are both known."""
        for first, second in BONES:
            if (start := skeleton.joint(first)) and (stop := skeleton.joint(second)):
                cv2.line(self.image, self._at(start), self._at(stop), AMBER, self._pen, cv2.LINE_AA)

    def label(self, lines: Sequence[str], above: Point, colour: Colour, size: float = 1) -> None:
        """Draw text just above a point, moved if need be to stay in the picture."""
        scale, line_px = 0.4 * size * self._pen, round(14 * size * self._pen)
        x, y = self._at(above)
        y = max(y - line_px * len(lines), 0)
        for line in lines:
            width = cv2.getTextSize(line, FONT, scale, self._pen)[0][0] + 4
            left = max(min(x, self.image.shape[1] - width), 0)
            cv2.rectangle(self.image, (left, y), (left + width, y + line_px), colour, cv2.FILLED)
            y += line_px
            origin = left + 2, y - 3 * self._pen
            cv2.putText(self.image, line, origin, FONT, scale, (0, 0, 0), self._pen, cv2.LINE_AA)

    def _at(self, point: Point) -> tuple[int, int]:
        return round(point[0] * self._zoom), round(point[1] * self._zoom)
