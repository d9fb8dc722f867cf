"""Contrast stretching of a face, so that dim light, haze and skin tone matter less to networks."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from coopd.api import Image
from coopd.api.toolkit import Floats

SHADOWS, HIGHLIGHTS = 0.15, 0.8
"""Where a well lit face has its darkest features and its brightest skin, from 0 to 1."""
MAX_GAIN = 8.0
LEVELS = np.arange(256, dtype=np.float32)


@dataclass(frozen=True)
class Exposure:
    """The levels, out of 255, that are stretched to black and to white."""

    black: float
    white: float

    @classmethod
    def of(cls, pixels: Image) -> Self:
        """Measure the levels in the middle of a face's region. They only ever add contrast."""
        size = len(pixels)
        middle = pixels[size // 4 : -size // 4 : 3, size // 3 : -size // 3 : 3]
        values = np.sort(middle[..., 0].clip(min=middle[..., 1]), None)
        dark, bright = float(values[len(values) // 100]), float(values[-len(values) // 10])
        span = max((bright - dark) / (HIGHLIGHTS - SHADOWS), 255 / MAX_GAIN)
        black = min(max(dark - SHADOWS * span, 0.0), bright / 2)
        return cls(black, min(black + max((bright - black) / HIGHLIGHTS, 255 / MAX_GAIN), 255.0))

    def apply(self, pixels: Image) -> Floats:
        """Stretch pixels to floats from 0 to 1."""
        levels = (LEVELS - np.float32(self.black)) / np.float32(self.white - self.black)
        return np.asarray(cv2.LUT(pixels, levels.clip(0, 1)), np.float32)
