"""Velocity over the floor and its uncertainty, from the last second or so of a person's boxes.

A line is fitted through the boxes, and each plausible camera turns it into a speed. Boxes are used
because following the hips would need a skeleton on every frame, and would miss movement toward the
camera.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from coopd.api import Box, Camera, Person, Size, ground_point
from coopd.api.toolkit import BoxMotion, LatestWins, cut_edges
from coopd_plugins.gait.ground import GroundPlane
from coopd_plugins.gait.parameters import MEASURE_S, MOST_MISFIT

Path = Sequence[tuple[float, Box]]
"""Boxes, each with its time in seconds."""


@dataclass(frozen=True, eq=False)
class Velocity:
    """A distribution of speed. Each array has a value for each plausible camera."""

    speeds_mps: NDArray[np.float64]
    errors_mps: NDArray[np.float64]
    weights: NDArray[np.float64]
    approach_mps: float
    since_s: float

    @cached_property
    def speed_mps(self) -> float:
        """The geometric mean, since a lens scales speeds."""
        return math.exp(self.weights @ np.log(self.speeds_mps + self.errors_mps / 100))

    def log_odds_over(self, limit_mps: float) -> float:
        """The log odds that the speed is over a limit. The errors have a logistic distribution."""
        sharpness = math.pi / math.sqrt(3) / self.errors_mps
        signed = self.weights @ np.tanh((self.speeds_mps - limit_mps) * sharpness / 2)
        return 2 * math.atanh(signed * (1 - 1e-9))


class Trail(LatestWins):
    """A passage's recent boxes."""

    def __init__(self) -> None:
        self.path: deque[tuple[float, Box]] = deque()
        self.whole: deque[tuple[float, Box]] = deque()
        """Those in which the person is on their feet, and seen from head to foot."""

    def add(self, person: Person, window_s: float, *, upright: bool) -> None:
        """Add the person's box, and drop those older than the window."""
        box, now_s = person.box, person.frame.time_s
        self.path.append((now_s, box))
        if upright and ground_point(person) and not cut_edges(box, person.frame.size)[1]:
            self.whole.append((now_s, box))
        for boxes in self.path, self.whole:
            while boxes and round(now_s - boxes[0][0], 2) > window_s:
                boxes.popleft()

    @property
    def can_measure(self) -> bool:
        is_fresh = self.whole and self.path[-1][0] - self.whole[-1][0] < MEASURE_S
        return bool(is_fresh) and _span_s(self.whole) >= MEASURE_S

    def travel(self) -> float | None:
        """How fast the box's middle crosses the picture and the box grows, in its own lengths."""
        if _span_s(self.path) < MEASURE_S / 2:
            return None
        first, last = self.path[0][1], self.path[-1][1]
        moved = math.dist(first.centre, last.centre) / max(last.width, last.height, 1)
        return math.hypot(moved, math.log((last.area + 1) / (first.area + 1))) / _span_s(self.path)


def by_camera(path: Path, camera: Camera, stature_m: float) -> Velocity | None:
    """Velocity by the self-calibrated camera.

    None if the head and the feet do not move as one: they stoop, or their legs are hidden.
    """
    floor, weights = camera.follow(BoxMotion.fit(path, camera.size))
    if floor.misfit[weights.argmax()] > MOST_MISFIT**2:
        return None
    approach_mps = float(weights @ floor.approach) * stature_m
    speeds_mps, errors_mps = floor.speed * stature_m, floor.error * stature_m
    return Velocity(speeds_mps, errors_mps, weights, approach_mps, path[0][0])


def by_marks(path: Path, plane: GroundPlane, size: Size) -> Velocity | None:
    """Velocity of the feet over a calibrated floor."""
    motion = BoxMotion.fit(path, size)
    x, y = motion.place_px[::2]
    pixels = (x, y), (x + 1, y), (x, y + 1)
    places = [plane.locate((column / size[0], row / size[1])) for column, row in pixels]
    if None in places:
        return None
    # Metres for a pixel to the right and a pixel down. Down the picture is toward the camera.
    jacobian = np.subtract(np.array(places[1:]), np.array(places[0]))
    velocity = motion.rate_px_s[::2] @ jacobian
    heading = velocity / (np.linalg.norm(velocity) or 1)
    error_mps = np.linalg.norm(motion.error_px_s[::2] * (jacobian @ heading)) + 1e-3
    approach_mps = float(velocity @ jacobian[1] / np.linalg.norm(jacobian[1]))
    speeds_mps = np.array([np.linalg.norm(velocity)])
    return Velocity(speeds_mps, np.array([error_mps]), np.ones(1), approach_mps, path[0][0])


def _span_s(path: Path) -> float:
    return path[-1][0] - path[0][0] if path else 0.0
