"""The skin method: a zone is covered when too few of its pixels have the person's own chroma."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from coopd.api import Frame
from coopd.api.readings import Face, FaceZone
from coopd.api.toolkit import Floats, LatestWins
from coopd_plugins.occlusion.zones import PARTS

MIN_CHROMA = 3.0
"""A forehead nearer to grey than this is seen in infrared or in the dark."""
CALIBRATION_S = 1.0
EYE_SURROUND = 1.6
"""An eye is not skin, so its zone takes in the lids around it."""


@dataclass
class SkinTone(LatestWins):
    """A passage's forehead colour, learned as it first appears."""

    cr_cb: Floats | None = None
    samples: int = 0
    first_s: float = 0.0

    def learn(self, cr_cb: Floats, time_s: float) -> Floats:
        """Average in a sample during the first `CALIBRATION_S`, and return the tone."""
        if self.cr_cb is None:
            self.cr_cb, self.samples, self.first_s = cr_cb, 1, time_s
        elif time_s - self.first_s <= CALIBRATION_S:
            self.samples += 1
            self.cr_cb = self.cr_cb + (cr_cb - self.cr_cb) / self.samples
        return self.cr_cb


def foreign_shares(
    frame: Frame, face: Face, tone: SkinTone, max_distance: float
) -> dict[FaceZone, float] | None:
    """Each zone's share of pixels that are not the person's skin; unknown without colour."""
    zones = {zone: face.landmarks[np.array(parts), :2] for zone, parts in PARTS.items()}
    middles = zones["eyes"].mean(axis=1, keepdims=True)
    zones["eyes"] = middles + (zones["eyes"] - middles) * EYE_SURROUND
    chroma = {zone: _chroma(frame, parts) for zone, parts in zones.items()}
    if not len(chroma["forehead"]):
        return None
    forehead = np.median(chroma["forehead"], axis=0)
    if np.linalg.norm(forehead) < MIN_CHROMA:
        return None
    skin = tone.learn(forehead, frame.time_s)
    return {
        zone: float((np.linalg.norm(pixels - skin, axis=1) > max_distance).mean())
        for zone, pixels in chroma.items()
        if len(pixels)
    }


def _chroma(frame: Frame, parts: Iterable[Floats]) -> Floats:
    """Cr and Cb, with grey at zero, of the pixels inside each part's outline."""
    found = [np.empty((0, 2), np.float32)]
    for points in parts:
        outline = cv2.convexHull(np.clip(points, 0, frame.size).astype(np.int32))
        x, y, width, height = cv2.boundingRect(outline)
        patch = frame.rgb()[y : y + height, x : x + width]
        if patch.size:
            inside = np.zeros(patch.shape[:2], np.uint8)
            cv2.fillConvexPoly(inside, outline - (x, y), 1)
            pixels = cv2.cvtColor(patch, cv2.COLOR_RGB2YCrCb)[inside > 0, 1:]
            found.append(pixels.astype(np.float32) - 128)
    return np.concatenate(found)
