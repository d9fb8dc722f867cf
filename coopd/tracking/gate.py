"""The cheapest possible test of whether anything has happened in a scene at rest."""

import math

import cv2
import numpy as np

from coopd.api import Frame, Image
from coopd.tracking.motion import CHANGE_LEVELS

SIDE_PX = 128
MIN_CHANGED_CELLS = 5
"""About a third of the smallest person that the detector finds."""
GLANCE_S = 0.25
"""Between tests. The frames in between are still held back, so no arrival is cut short."""
WATCHFUL_S = 1.0
"""It opens this often on a motionless figure, whose signs of life are too slight for it."""
IDLE_S = 5.0
"""And this often on an empty scene, so that the learnt scene keeps up with the daylight."""


class Gate:
    def __init__(self) -> None:
        self._reference: Image | None = None
        self._tested_s = self._opened_s = -math.inf

    def opens(self, frame: Frame, *, watchful: bool) -> bool:
        """Compares with the frame on which it last opened, so that slow motion adds up."""
        if frame.time_s - self._tested_s < GLANCE_S:
            return False
        self._tested_s = frame.time_s
        grey = frame.grey(frame.fit(SIDE_PX))
        overdue = frame.time_s - self._opened_s >= (WATCHFUL_S if watchful else IDLE_S)
        if self._reference is not None and not overdue:
            changed = np.count_nonzero(cv2.absdiff(grey, self._reference) > CHANGE_LEVELS)
            if changed < MIN_CHANGED_CELLS:
                return False
        self._reference, self._opened_s = grey, frame.time_s
        return True
