"""Automatic gain control for tracking, so that someone too dark to read is still a passage."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from coopd.api import Frame, Image, Sampler, Size

DARK_LEVEL = 64.0
"""Of 255. In a picture whose highlights are dimmer, motion and people go unnoticed."""
MAX_GAIN = 4.0
"""More would make motion of the sensor's noise."""
HIGHLIGHTS_PERCENTILE = 95
THUMBNAIL_PX = 128


class Brightened(Frame):
    """A frame with its pixels multiplied by a gain."""

    def __init__(self, original: Frame, gain: float) -> None:
        def render(size: Size, grey: bool) -> Image:
            image = original.grey(size) if grey else original.rgb(size)
            return np.asarray(cv2.convertScaleAbs(image, alpha=gain), np.uint8)

        super().__init__(original.index, original.time_s, original.size, render)
        self.original = original


@dataclass
class AutoGain:
    """Brightens dark frames. The gain is a power of two with hysteresis, so it seldom changes."""

    gain: float = 1.0
    _clock: Sampler = field(default_factory=Sampler)

    def apply(self, frame: Frame) -> Frame:
        """The frame, brightened if need be. The gain is reviewed once a second."""
        if self._clock.take(frame.time_s, every_s=1.0):
            level = np.percentile(frame.grey(frame.fit(THUMBNAIL_PX)), HIGHLIGHTS_PERCENTILE)
            if not DARK_LEVEL <= level * self.gain < 3 * DARK_LEVEL:
                doublings = math.ceil(math.log2(DARK_LEVEL / max(float(level), 1)))
                self.gain = min(max(2.0**doublings, 1), MAX_GAIN)
        return frame if self.gain == 1 else Brightened(frame, self.gain)


def as_taken(frame: Frame) -> Frame:
    """The frame without any gain. Analyzers judge the light, so they must see it as it was."""
    return frame.original if isinstance(frame, Brightened) else frame
