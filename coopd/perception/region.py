"""Rotated square ROIs, which MediaPipe's networks take as input."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from coopd.api import Box, Image, Point
from coopd.api.toolkit import Floats


@dataclass(frozen=True)
class Region:
    """A square in a picture. Coordinates are continuous: a pixel's centre is at a half."""

    centre: Point
    side: float
    angle_rad: float = 0.0
    """Clockwise, from the picture's x axis to the square's."""
    mirrored: bool = False

    @classmethod
    def enclosing(cls, points: Floats, angle_rad: float, margin: float) -> Self:
        """The square at an angle that is `margin` times as large as the points need."""
        axes = _axes(angle_rad)
        along = points[:, :2] @ axes
        low, high = along.min(axis=0), along.max(axis=0)
        x, y = axes @ (low + high) / 2
        return cls((float(x), float(y)), margin * float((high - low).max()), angle_rad)

    def cut(self, image: Image, size: int, border: int = cv2.BORDER_CONSTANT) -> Image:
        """The square as a `size` x `size` image. Past the picture it is black, or as `border`."""
        matrix = self._matrix(size)
        shrink = int(self.side / size)
        if shrink > 1:
            # A warp samples without averaging, which would alias.
            reach = self.side * float(np.abs(_axes(self.angle_rad)[0]).sum())
            bounds = Box.around(self.centre, reach, reach).clipped((image.shape[1], image.shape[0]))
            x, y = int(bounds.x1), int(bounds.y1)
            width, height = int(bounds.width / shrink), int(bounds.height / shrink)
            if width and height:
                part = image[y : y + height * shrink, x : x + width * shrink]
                image = np.asarray(cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA))
                matrix[:, 2] -= x, y
                matrix /= shrink
        matrix[:, 2] += (matrix[:, :2].sum(axis=1) - 1) / 2  # OpenCV's centres are whole numbers.
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(image, matrix, (size, size), None, flags, border))

    def to_picture(self, points: Floats, size: int) -> Floats:
        """Points of a cut, in the picture. Further columns, such as depth, are only scaled."""
        matrix = self._matrix(size)
        placed = points * np.float32(self.side / size)
        placed[..., :2] = points[..., :2] @ matrix[:, :2].T + matrix[:, 2]
        return placed

    def to_cut(self, points: Floats, size: int) -> Floats:
        """The x and y of points of the picture, in a cut."""
        matrix = self._matrix(size)
        return np.asarray((points[..., :2] - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T)

    def _matrix(self, size: int) -> Floats:
        """The affine map from a cut to the picture."""
        linear = _axes(self.angle_rad) * (-1 if self.mirrored else 1, 1) * self.side / size
        offset = self.centre - linear.sum(axis=1) * size / 2
        return np.column_stack([linear, offset]).astype(np.float32)


def direction_rad(start: Floats, end: Floats) -> float:
    """The clockwise angle from the picture's x axis to the line from one point to another."""
    return math.atan2(end[1] - start[1], end[0] - start[0])


def _axes(angle_rad: float) -> Floats:
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    return np.array([[cos, -sin], [sin, cos]], np.float32)
