"""How a box moves in the picture: a least-squares line through its last places, with its error."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coopd.api.geometry import Box, Size

EDGE_MARGIN = 0.01
"""A box that ends within this share of the picture's border is cut by it."""
EDGE_NOISE = 0.03
"""How far an edge wanders between two detections, as a share of the box's longer side."""
MISMATCH = 0.5
"""And how far off a track may land if frames are a second apart. It grows with the square."""
LEAST_NOISE_PX = 2.0

Array = NDArray[np.float64]


def cut_edges(box: Box, size: Size) -> tuple[bool, bool, bool, bool]:
    """For left, top, right and bottom: whether the picture's border cuts the box there."""
    x, y = EDGE_MARGIN * size[0], EDGE_MARGIN * size[1]
    return box.x1 <= x, box.y1 <= y, box.x2 >= size[0] - x, box.y2 >= size[1] - y


@dataclass(frozen=True, eq=False)
class BoxMotion:
    """Each array holds a value for the box's middle column, its top and its bottom."""

    place_px: Array
    """Half-way through the time."""
    rate_px_s: Array
    error_px_s: Array
    """The standard error of each rate. It is large where the box jumped."""

    @classmethod
    def fit(cls, path: Sequence[tuple[float, Box]], size: Size) -> Self:
        """From two or more boxes, each with its time in seconds."""
        rows = np.array([(time_s, *box.xyxy) for time_s, box in path])
        times_s, left, top, right, bottom = rows.T
        places = np.array([(left + right) / 2, top, bottom])
        place = places.sum(axis=1) / len(path)
        # While someone crosses the border, only their box's other side moves as they do.
        at_left, _, at_right, _ = cut_edges(Box(left.min(), 0, right.max(), 0), size)
        if at_left != at_right:
            places[0] = right if at_left else left
        centred_s = times_s - times_s.sum() / len(path)
        rates = places @ centred_s / (centred_s @ centred_s)

        steps_s, span_s = times_s[1:] - times_s[:-1], times_s[-1] - times_s[0]
        each_step = np.sort((places[:, 1:] - places[:, :-1]) / steps_s)
        median = (each_step[:, len(steps_s) // 2] + each_step[:, (len(steps_s) - 1) // 2]) / 2
        side_px = max(path[-1][1].width, path[-1][1].height)
        noise = (
            math.hypot(side_px * (EDGE_NOISE + MISMATCH * steps_s.max() ** 2), LEAST_NOISE_PX)
            / span_s
        )
        # A jump moves the least-squares slope, but not the median step.
        return cls(place, rates, np.hypot(noise, rates - median))

    def __deepcopy__(self, memo: object) -> Self:
        return self  # It never changes.

    @property
    def height_px(self) -> float:
        return max(float(self.place_px[2] - self.place_px[1]), 1.0)
