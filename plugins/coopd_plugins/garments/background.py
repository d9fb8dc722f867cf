"""A background model of the shop, with shadow removal and exposure compensation."""

import cv2
import numpy as np

from coopd.api import Image
from coopd_plugins.garments.colours import Mask

DIFFERENT = 28
"""Levels of 255 in any channel: above a camera's noise and a codec's artefacts."""
SETTLE_S = 2.0
"""What stays unchanged for this long, away from people, becomes background."""
SHADE = 0.55
"""A shadow leaves at least this share of the light."""
SHADE_TINT = 14
"""And leaves the hue alone, to within this many levels."""
UPSET_SHARE = 0.6
"""When this much differs at once, the lights or the camera changed."""


class Background:
    """The learnt picture of the empty shop.

    Unlike OpenCV's subtractors, it counts in seconds and can be kept from learning a place.
    """

    def __init__(self, rgb: Image, time_s: float) -> None:
        self._empty = rgb.copy()
        self._recent = rgb.copy()
        self._changed_s = np.full(rgb.shape[:2], time_s)
        self._unseen = np.ones(rgb.shape[:2], np.bool_)
        """Someone has stood there since the first frame."""

    def foreground(self, rgb: Image) -> Mask:
        """A mask of what differs from the background, less shadows and changes of exposure."""
        coarse = np.s_[::8, ::8]
        gain = np.median((rgb[coarse] + 1.0) / (self._empty[coarse] + 1.0), axis=(0, 1))
        expected = np.asarray(cv2.transform(self._empty, np.diag(gain)), np.uint8)
        found = differs(rgb, expected)
        if found.mean() > UPSET_SHARE:
            self._empty = rgb.copy()
            return np.zeros_like(found)
        found[found] = ~_is_shadow(rgb[found], expected[found])
        return found

    def learn(self, rgb: Image, time_s: float, busy: Mask) -> None:
        """Take pixels that have settled into the background, except where `busy`."""
        changed = differs(rgb, self._recent) | busy
        cv2.copyTo(rgb, changed.view(np.uint8), self._recent)
        self._changed_s[changed] = time_s
        settled = (self._changed_s <= time_s - SETTLE_S) | (self._unseen & ~busy)
        cv2.copyTo(rgb, settled.view(np.uint8), self._empty)
        self._unseen &= busy


def differs(rgb: Image, other: Image) -> Mask:
    """A mask of where two pictures differ by more than noise."""
    alike = cv2.inRange(cv2.absdiff(rgb, other), np.zeros(3), np.full(3, float(DIFFERENT)))
    return np.asarray(alike == 0)


def _is_shadow(pixels: Image, expected: Image) -> Mask:
    light = (pixels.sum(axis=1) + 1) / (expected.sum(axis=1) + 1)
    tint = np.abs(pixels - light[:, None] * expected).max(axis=1)
    return np.asarray((light >= SHADE) & (light < 1) & (tint < SHADE_TINT))
