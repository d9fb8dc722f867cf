"""A calibration of the floor, from marks whose places the installer measured."""

from collections.abc import Sequence

import cv2
import numpy as np

from coopd.api import Point

MAX_CONDITION = 1e8
"""Marks along a line give a mapping that is singular, or as good as."""


class GroundPlane:
    """Maps fractions of the picture to metres on the floor. Bad marks raise `ValueError`."""

    def __init__(
        self, picture: Sequence[Sequence[float]], floor_m: Sequence[Sequence[float]]
    ) -> None:
        if len(picture) < 4:
            raise ValueError("give at least four marks on the floor")
        matrix, _ = cv2.findHomography(np.array(picture), np.array(floor_m) - floor_m[0])
        if matrix is None or np.linalg.cond(matrix) > MAX_CONDITION:
            raise ValueError("spread the marks over the floor, with no three on one line")
        sides = np.sign(np.array(picture) @ matrix[2, :2] + matrix[2, 2])
        if (sides != sides[0]).any():
            raise ValueError("no camera sees the marks like this: check that none are swapped")
        self._matrix = matrix * sides[0]

    def locate(self, fraction: Point) -> Point | None:
        """Metres from the first mark; unknown above the horizon."""
        x, y, depth = self._matrix @ (*fraction, 1.0)
        return (float(x / depth), float(y / depth)) if depth > 0 else None
