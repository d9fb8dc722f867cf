"""Image registration by phase correlation: keeps a nudged camera's picture under its zones."""

import math

import cv2
import numpy as np

from coopd.api import Frame, Image, Point, Size, Zone
from coopd.api.toolkit import Floats
from coopd.sources.blanking import blanked
from coopd.sources.tamper import (
    CLEAR_PEAK,
    LEARN_S,
    MAX_STEP_S,
    SAME_VIEW,
    SIDE_PX,
    STEADY_S,
    ViewSample,
    correlation,
)

MIN_STEP_PX = 1.0
"""The least shift to undo, at `SIDE_PX`. Less is shaking, which privacy zones' margins cover."""
MAX_SHIFT = 0.25
"""The share of the picture past which it is another view."""
LEARNT_VIEW = 0.3
"""From this correlation on, it is the same view under another light or with things moved."""
SHIFTED_MARGIN = 0.02
"""Privacy zones grow by this share of a shifted picture, as a knock also turns it a little."""


class Stabiliser:
    """Undoes one camera's shifts. It takes the first view that it sees as that of the zones.

    No picture is stored, so after a restart the zones no longer follow an earlier shift.
    """

    def __init__(self, zones: tuple[Zone, ...]) -> None:
        self.shift: Point = (0.0, 0.0)
        """How far the scene has moved in the picture, as shares of its sides."""
        self.recognises = True
        """Whether the last frame showed the zones' view. People in the way can hide it."""
        self._zones = zones
        self._home: Floats | None = None
        self._last_s, self._steady_s = math.inf, 0.0

    def apply(self, frame: Frame, now_s: float) -> Frame:
        """The frame moved back into place, and blanked. What has left the picture is black."""
        if self._zones:
            self._register(frame, min(max(now_s - self._last_s, 0.0), MAX_STEP_S))
            self._last_s = now_s
        if not any(self.shift):
            return blanked(frame, self._zones)
        x, y = self.shift

        def render(size: Size, grey: bool) -> Image:
            image = frame.grey(size) if grey else frame.rgb(size)
            return np.asarray(_moved(image, (-x * size[0], -y * size[1])), np.uint8)

        steady = Frame(frame.index, frame.time_s, frame.size, render)
        return blanked(steady, self._zones, SHIFTED_MARGIN)

    def _register(self, frame: Frame, step_s: float) -> None:
        width, height = size = frame.fit(SIDE_PX)
        small = frame.grey(size)
        look = ViewSample.at(small, np.ones_like(small))
        if self._home is None or self._home.shape != look.edges.shape:
            self._home = None if look.is_blank else look.edges
            return
        now = self.shift[0] * width, self.shift[1] * height
        likeness = self._likeness(look.edges, now)
        found, peak = cv2.phaseCorrelate(self._home, look.edges)
        found = (0.0, 0.0) if math.hypot(*found) < MIN_STEP_PX else (found[0], found[1])
        is_new = math.dist(found, now) >= MIN_STEP_PX or found == (0, 0) != now
        if is_new and peak >= CLEAR_PEAK and math.hypot(*found) <= MAX_SHIFT * SIDE_PX:
            there = self._likeness(look.edges, found)
            if there > max(likeness, SAME_VIEW):
                now, likeness, self.shift = found, there, (found[0] / width, found[1] / height)
        self.recognises = likeness >= SAME_VIEW
        self._steady_s += step_s * self.recognises
        if not self.recognises and self._steady_s < STEADY_S:
            self._home = None  # The first picture was damaged or blocked, so take another.
        elif likeness >= LEARNT_VIEW:  # Update the reference slowly, where it is in the picture.
            back = -now[0], -now[1]
            shown = _moved(np.ones_like(look.edges), back)
            change = _moved(look.edges, back) - self._home * shown
            self._home = np.asarray(self._home + change * step_s / LEARN_S, np.float32)

    def _likeness(self, edges: Floats, shift_px: Point) -> float:
        """The correlation with the zones' view, over the part that both show."""
        assert self._home is not None
        back = -shift_px[0], -shift_px[1]
        mine, home = _moved(edges, back), self._home * _moved(np.ones_like(edges), back)
        return correlation(mine, home)


def _moved(image: Image | Floats, by_px: Point) -> Floats:
    matrix = np.array([[1, 0, by_px[0]], [0, 1, by_px[1]]], np.float32)
    return np.asarray(cv2.warpAffine(image, matrix, image.shape[1::-1]))
