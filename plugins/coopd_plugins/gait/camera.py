"""What passers-by reveal about an uncalibrated camera: the floor's slope, and the lens."""

import cmath
import math
from collections import deque

import numpy as np

from coopd.api import Box, Size, View

MEMORY = 1000
"""Strides remembered, so that a camera that is moved is learned again."""
MIN_STRIDES = 20
FIT_EVERY = 5

HIGH_SLOPE = 0.7
"""That of a camera 2.4 m up."""
MIN_CORRELATION = 0.85
MIN_HEIGHT_SPREAD = 0.08
"""Heights that vary less than this are explained by people's own sizes."""

MAX_ZOOM = 3.0
"""How far from the default a learned focal length may be, either way."""
LENS_ROUNDS = 3


class Camera:
    """Learns from one stride at a time, a stride being half a second of someone walking."""

    def __init__(self, view: View, size: Size) -> None:
        self.size = size
        self.focal_px = max(size) / 2 / math.tan(math.radians(view.fov_deg) / 2)
        self.floor_slope: float | None = None
        """Pixels of height gained per pixel that the feet move down; known for a high camera.

        There the feet move more than the height changes, and are the better gauge of approach.
        """
        self._default_focal_px = None if view.fov_stated else self.focal_px
        self._strides: deque[tuple[float, float, float, float]] = deque(maxlen=MEMORY)
        self._unfitted = 0

    def bearing_rad(self, x: float) -> float:
        """From the camera's axis to a column of the picture; positive to the right."""
        return math.atan((x - self.size[0] / 2) / self.focal_px)

    def learn(self, box: Box, across_mps: float, approach_mps: float) -> None:
        on_axis = cmath.rect(1, self.bearing_rad(box.centre[0])) * complex(across_mps, approach_mps)
        depth_per_px = abs(on_axis.imag) / self.focal_px
        self._strides.append((box.y2, box.height, abs(on_axis.real), depth_per_px))
        self._unfitted += 1
        if len(self._strides) < MIN_STRIDES or self._unfitted < FIT_EVERY:
            return
        self._unfitted = 0
        feet, heights, across, away = np.array(self._strides).T
        self.floor_slope = floor_slope(feet, heights)
        if self._default_focal_px and self.floor_slope:
            self.focal_px = focal_length(across, away, self._default_focal_px)


def floor_slope(feet_px: np.ndarray, heights_px: np.ndarray) -> float | None:
    """On a flat floor, height is linear in the feet's row. The slope is stature / camera height."""
    if heights_px.std() < MIN_HEIGHT_SPREAD * heights_px.mean() or not feet_px.std():
        return None
    correlation = np.corrcoef(feet_px, heights_px)[0, 1]
    slope = correlation * heights_px.std() / feet_px.std()
    return float(slope) if correlation > MIN_CORRELATION and slope < HIGH_SLOPE else None


def focal_length(across_mps: np.ndarray, away_per_px: np.ndarray, default_px: float) -> float:
    """The focal length at which people walk as fast in depth as they do across the picture.

    Speed across does not depend on the lens, and speed in depth is proportional to it. Until
    people have been seen going both ways, the default stands.
    """
    focal_px = default_px
    for _ in range(LENS_ROUNDS):
        crossing = across_mps > away_per_px * focal_px
        if min(crossing.sum(), (~crossing).sum()) < MIN_STRIDES / 2:
            break
        pace = np.median(np.hypot(across_mps, away_per_px * focal_px)[crossing])
        away_mps = np.sqrt(np.maximum(pace**2 - across_mps[~crossing] ** 2, 0))
        focal_px = float(np.median(away_mps / away_per_px[~crossing]))
        focal_px = min(max(focal_px, default_px / MAX_ZOOM), default_px * MAX_ZOOM)
    return focal_px
