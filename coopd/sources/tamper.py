"""Camera tamper detection: a covered lens, a moved view, or grey or frozen pictures.

Each frame's edges are correlated with a running average of the usual view, and hysteresis steadies
the verdict. A frozen picture under a running clock is not detected. Files are not checked.
"""

import math
import zlib
from collections import deque
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from coopd.api import Frame, Image, Zone
from coopd.api.toolkit import Floats
from coopd.sources.blanking import MARGIN_PX, visible

TROUBLES = {
    "covered": "the lens is covered, or the scene is dark",
    "grey_frames": "the pictures are grey, as after lost packets",
    "moved": "the view has changed; aim the camera back, or check its zones and reload",
    "frozen": "the camera keeps sending the same picture",
}

SIDE_PX, EDGE_REACH_PX = 128, 2
MAX_STEP_S = 1.5
HOLD_S = 2.0
"""Trouble is reported after this long, and is over after this long without."""
BLANK_LEVELS = 12
"""A picture with less contrast shows nothing. The extreme 2% are left out, for a printed clock."""
GREY_LEVEL, GREY_SPREAD, GREY_GAIN = 129, 3, 0.3
"""Decoders fill what they lack with mid grey. This much more of it than usual is damage."""
SAME_VIEW, OTHER_VIEW = 0.5, 0.15
"""Correlations of edges, which outlast a change of light. In between, people are in the way."""
LOST_DETAIL = 0.3
CLEAR_PEAK, MIN_SHIFT = 0.2, 0.03
"""A knocked camera gives a phase correlation peak this high, and this share off centre."""
LEARN_S, STEADY_S = 20.0, 3.0
ADOPT_S = 3.0
"""When a new view becomes the usual one. With privacy zones, which would slip, none ever does."""
FROZEN_S, FROZEN_SAMPLE_S, STILL_LEVELS = 20.0, 0.25, 8
"""A live sensor never repeats itself from one key frame to the next, however still the scene."""
FROZEN_KEY_FRAMES = 2
"""Between key frames, an encoder does repeat a still scene."""


@dataclass(frozen=True)
class ViewSample:
    """A picture, reduced to what the rules need."""

    edges: Floats
    detail: float
    grey_share: float
    contrast: float

    @classmethod
    def at(cls, small: Image, shown: Image) -> Self:
        """Sample a small grey picture.

        `shown` masks out the privacy zones, whose borders would never move.
        """
        levels, inside = small.astype(np.float32), shown > 0
        if not inside.any():
            return cls(np.zeros_like(levels), 0.0, 0.0, 0.0)
        values = levels[inside]
        # On a logarithmic scale a change of light leaves edges as they were.
        light = cv2.GaussianBlur(np.log(levels + 16), (3, 3), 0)
        slope = cv2.magnitude(cv2.Sobel(light, -1, 1, 0), cv2.Sobel(light, -1, 0, 1))
        detail = float(np.percentile(slope[inside], 85))
        edges = np.minimum(slope, detail)  # Or printed text would outweigh the scene.
        low, high = np.percentile(values, [2, 98])
        return cls(
            np.where(inside, edges - edges[inside].mean(), 0).astype(np.float32),
            detail,
            float(np.mean(np.abs(values - GREY_LEVEL) <= GREY_SPREAD)),
            float(high - low),
        )

    @property
    def is_blank(self) -> bool:
        return self.contrast < BLANK_LEVELS

    def likeness(self, other: ViewSample) -> float:
        """The normalised cross-correlation of the two samples' edges."""
        return correlation(self.edges, other.edges)

    def is_shifted_from(self, other: ViewSample) -> bool:
        """Whether phase correlation shows the other's view, clearly displaced."""
        shift, peak = cv2.phaseCorrelate(other.edges, self.edges)
        return peak >= CLEAR_PEAK and math.hypot(*shift) >= MIN_SHIFT * SIDE_PX

    def towards(self, other: ViewSample, share: float) -> ViewSample:
        """This sample blended with a share of the other: a step of a running average."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return ViewSample(*(mine + (theirs - mine) * share for mine, theirs in pairs))


class TamperDetector:
    """Judges one camera's frames, across connections. `now_s` is on a clock that never steps."""

    def __init__(self, zones: tuple[Zone, ...]) -> None:
        self.trouble: str | None = None
        """A key of `TROUBLES`."""
        self.since = 0.0
        self.views = 0
        """How many times a new view has become the usual one."""
        self._zones = zones
        self._usual: ViewSample | None = None
        self._steady_s = self._bad_s = 0.0
        self._last_s = self._moved_since = math.inf
        self._freeze = _Freeze()

    @property
    def still_since(self) -> float:
        """When anything last moved, which is as early as a freeze can have begun."""
        return self._freeze.still_since

    def admits(self, frame: Frame, now_s: float, key_frames: int) -> bool:
        """Whether to analyse a frame. A bad one is held back even before there is `trouble`.

        `key_frames` counts those that the connection has brought.
        """
        if now_s - self._last_s > MAX_STEP_S:  # Time without pictures is no evidence of a freeze.
            self._freeze = _Freeze()
        step_s, self._last_s = min(max(now_s - self._last_s, 0.0), MAX_STEP_S), now_s
        size = frame.fit(SIDE_PX)
        small = frame.grey(size)
        shown = visible(self._zones, size, MARGIN_PX + EDGE_REACH_PX)
        finding = self._judge(ViewSample.at(small, shown), now_s, step_s)
        frozen_s = self._freeze.lasted_s(frame, small, now_s, key_frames)
        if finding is None and frozen_s >= FROZEN_S:
            self.trouble, self.since = "frozen", now_s - frozen_s
            self._bad_s = HOLD_S
            return False
        if finding and self._bad_s == 0:
            self.since = now_s
        # Damage comes and goes between key frames, so good time counts for less than bad.
        gain_s = step_s if finding else -step_s if self.trouble else -step_s / 4
        self._bad_s = min(max(self._bad_s + gain_s, 0.0), HOLD_S)
        if self._bad_s == HOLD_S:
            self.trouble = finding or self.trouble
        elif self._bad_s == 0:
            self.trouble = None
        return finding is None and self.trouble is None

    def _judge(self, look: ViewSample, now_s: float, step_s: float) -> str | None:
        usual = self._usual
        if usual is None or usual.edges.shape != look.edges.shape:
            usual, self._steady_s = None, 0.0
        if usual and look.grey_share > usual.grey_share + GREY_GAIN:
            return "grey_frames"
        likeness = look.likeness(usual) if usual else 0.0
        if look.is_blank and likeness < SAME_VIEW:
            return "grey_frames" if look.grey_share > GREY_GAIN else "covered"
        if usual and likeness >= SAME_VIEW:
            self._steady_s += step_s
        elif usual is None or self._steady_s < STEADY_S:
            usual, self._steady_s = look, 0.0  # There is no settled view to have left.
        elif look.detail < LOST_DETAIL * usual.detail:
            return "covered"
        elif look.is_shifted_from(usual) or likeness < OTHER_VIEW:
            self._moved_since = min(self._moved_since, now_s)
            is_private = any(zone.role == "privacy" for zone in self._zones)
            if is_private or now_s - self._moved_since < ADOPT_S:
                return "moved"
            self.views += 1
            usual, self._steady_s = look, 0.0
        self._moved_since = math.inf
        self._usual = usual.towards(look, step_s / LEARN_S)
        return None


class _Freeze:
    """How long the picture has stood still and shown only what it had shown before."""

    def __init__(self) -> None:
        self._still: Image | None = None
        self._seen: deque[int] = deque(maxlen=1024)
        self.still_since = self._novel_s = self._sampled_s = 0.0
        self._novel_key = 0

    def lasted_s(self, frame: Frame, small: Image, now_s: float, key_frames: int) -> float:
        still = self._still
        if still is None or still.shape != small.shape or _differ(still, small):
            self._still, self.still_since, self._novel_s = small, now_s, now_s
            self._seen.clear()
        elif now_s - self._sampled_s >= FROZEN_SAMPLE_S:
            self._sampled_s = now_s
            if (checksum := zlib.crc32(frame.grey().data)) not in self._seen:
                self._seen.append(checksum)
                self._novel_s = now_s
        if self._novel_s == now_s or key_frames < self._novel_key:
            self._novel_key = key_frames
        return now_s - self._novel_s if key_frames - self._novel_key >= FROZEN_KEY_FRAMES else 0.0


def _differ(one: Image, other: Image) -> bool:
    return bool(cv2.norm(one, other, cv2.NORM_INF) > STILL_LEVELS)


def correlation(one: Floats, other: Floats) -> float:
    """The normalised cross-correlation of two pictures; 0 if either is blank."""
    scale = float(np.linalg.norm(one) * np.linalg.norm(other))
    return float(np.vdot(one, other)) / scale if scale else 0.0
