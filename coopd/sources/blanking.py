"""Privacy masking. Every reader and every export gets its frames through `blanked`."""

import math
from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np

from coopd.api import Frame, Image, Size, Zone

MARGIN_PX = 3
"""Scaling and subsampled colour spread a pixel this far, so the zone grows by as much."""


def blanked(frame: Frame, zones: Iterable[Zone], margin: float = 0.0) -> Frame:
    """The frame with its `privacy` zones black. `margin` widens them by a share of its side."""
    private = tuple(zone for zone in zones if zone.role == "privacy")
    if not private:
        return frame

    def render(size: Size, grey: bool) -> Image:
        image = frame.grey(size) if grey else frame.rgb(size)
        enlargement = math.ceil(max(size[0] / frame.size[0], size[1] / frame.size[1]))
        mask = visible(private, size, MARGIN_PX * enlargement + round(margin * max(size)))
        return np.asarray(cv2.bitwise_and(image, image, mask=mask), np.uint8)

    return Frame(frame.index, frame.time_s, frame.size, render)


@lru_cache(maxsize=16)
def visible(zones: tuple[Zone, ...], size: Size, margin_px: int) -> Image:
    """A mask that is 0 in and around the `privacy` zones, and 255 elsewhere."""
    mask = np.full(size[::-1], 255, np.uint8)
    for zone in zones:
        if zone.role == "privacy":
            corners = [np.array(zone.corners_px(size), np.int32)]
            cv2.fillPoly(mask, corners, 0)
            cv2.polylines(mask, corners, True, 0, thickness=2 * margin_px + 1)
    return mask
