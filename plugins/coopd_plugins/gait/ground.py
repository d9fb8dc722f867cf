"""A ground-plane homography, from marks on the floor whose places the installer measured."""

import itertools
import math
from collections.abc import Sequence

import cv2
import numpy as np

from coopd.api import Point
from coopd_plugins.gait.parameters import MAX_MISFIT_M

Marks = Sequence[Sequence[float]]


class GroundPlane:
    """Maps fractions of the picture to metres on the floor. Bad marks raise `ValueError`."""

    def __init__(self, picture: Marks, floor_m: Marks) -> None:
        if not any(map(_is_spread_out, itertools.combinations(floor_m, 4))):
            raise ValueError("give at least four marks, spread out with no three on one line")
        places_m = np.array(floor_m) - floor_m[0]
        matrix, _ = cv2.findHomography(np.array(picture), places_m)
        if matrix is not None:
            self._matrix = matrix * np.sign(matrix[2] @ (*picture[0], 1.0))
            found = [self.locate((x, y)) or (math.inf, math.inf) for x, y in picture]
            if max(map(math.dist, found, places_m, strict=True)) < MAX_MISFIT_M:
                return
        raise ValueError(
            "no camera sees a flat floor like this: look for swapped or mistyped marks"
        )

    def locate(self, fraction: Point) -> Point | None:
        """A point's place on the floor, in metres from the first mark; `None` above the horizon."""
        x, y, depth = self._matrix @ (*fraction, 1.0)
        return (float(x / depth), float(y / depth)) if depth > 0 else None


def _is_spread_out(marks: Marks) -> bool:
    triangles = itertools.combinations([(*mark, 1.0) for mark in marks], 3)
    return all(abs(np.linalg.det(corners)) / 2 > MAX_MISFIT_M**2 / 2 for corners in triangles)
