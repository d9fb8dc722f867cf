"""Telling a poster or a mannequin from someone who was there all along and holds still."""

from collections.abc import Sequence

import cv2
import numpy as np

from coopd.api import Box, Floats
from coopd.tracking.picture import Picture, cells, visible

SIZE = (64, 96)
MARGIN = 1.4
"""The patch takes in this much more than the box, to see whether a change is the figure's own."""
CHANGE_LEVELS = 3.0
"""Just above what hard compression does to a still picture at each key frame."""
SMOOTH_ROWS = 220
"""A figure with fewer rows than this has less of that averaged away."""
NOISE_RATIO = 4.0
MIN_CHANGED_CELLS = 6
"""About a blink or a smile of someone seen from the chest up."""
OWN_CHANGE_RATIO = 2.0


class Figure:
    """How something that was never seen to arrive looked when it was first found."""

    def __init__(self, picture: Picture, box: Box) -> None:
        self._box = box
        self._span = box.grown(MARGIN)
        self._detail = self._detail_in(picture)
        rows = len(picture.level(0)) * self._span.height / picture.frame.size[1]
        self._levels = CHANGE_LEVELS * min(3.0, max(1.0, SMOOTH_ROWS / rows))
        self._stirred = False

    def shows_life(self, picture: Picture, others: Sequence[Box]) -> bool:
        """True once the figure has changed in two frames running while its surroundings have not.

        A change of light, a shaken camera or a passer-by alters the surroundings too.
        """
        detail = self._detail_in(picture)
        free = visible(self._span, SIZE, picture.frame.size, others) > 0
        if not free.any():
            return False
        gain = float(np.abs(detail[free]).sum() / max(float(np.abs(self._detail[free]).sum()), 1))
        change = np.abs(detail - gain * self._detail)
        limit = self._levels * max(gain, 1) + NOISE_RATIO * float(np.median(change[free]))
        changed = (change > limit) & free
        inside = int(changed[cells(self._box, self._span, SIZE)].sum())
        around = int(changed.sum()) - inside
        own = inside >= MIN_CHANGED_CELLS + OWN_CHANGE_RATIO * around
        if around >= MIN_CHANGED_CELLS and not own:
            self._detail = np.where(free, detail, self._detail)
        alive, self._stirred = own and self._stirred, own
        return alive

    def _detail_in(self, picture: Picture) -> Floats:
        """Edges without shading, which drifts with the daylight."""
        grey = cv2.cvtColor(picture.patch(self._span, SIZE), cv2.COLOR_RGB2GRAY).astype(np.float32)
        return np.asarray(cv2.GaussianBlur(grey, (3, 3), 0) - cv2.blur(grey, (15, 15)), np.float32)
