"""Telling scenery from people: a poster by its lack of life, a reflection by its faintness.

A static figure becomes a person by arriving, by travelling, or when its own pixels change while its
surroundings do not. A possible reflection has to travel. A screen that shows a moving person is not
recognised as scenery.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from coopd.api import Box
from coopd.api.toolkit import Floats
from coopd.tracking.candidates import Candidate
from coopd.tracking.geometry import cells, visible_mask
from coopd.tracking.parameters import Parameters
from coopd.tracking.picture import Picture
from coopd.tracking.scorer import Descriptor


def faintness(found: Candidate, people: Sequence[tuple[Box, Descriptor]], p: Parameters) -> float:
    """The log odds that a box shows the reflection of one of these people.

    An upright pane shows its source apart from them, with the head level with theirs, and returns
    under half of their contrast.
    """
    box = found.box
    sources = [
        descriptor.contrast
        for other, descriptor in people
        if not other.shared_area(box) and abs(other.y1 - box.y1) < p.travel * box.height
    ]
    if found.crowding or not sources:
        return -p.travel
    return math.log1p(max(sources) / 2) - math.log1p(found.descriptor.contrast)


class Figure:
    """A reference patch of a track as first found, fine enough for a smile to show as a change."""

    def __init__(self, picture: Picture, box: Box, parameters: Parameters) -> None:
        self._box, self._p = box, parameters
        # The patch takes in the surroundings, to see whether a change is the figure's own.
        self._span = box.grown(1 + 2 * parameters.box_margin)
        self._size = parameters.figure_cells, parameters.figure_cells
        self._shading_size = (2 * math.isqrt(parameters.figure_cells) - 1,) * 2
        self._detail = self._detail_in(picture)
        # Where a cell is the mean of several pixels, some of their noise is averaged away.
        pixels_per_cell = picture.scale * self._span.height / parameters.figure_cells
        self._noise_levels = parameters.noise_levels / min(pixels_per_cell, 2)
        self._changed_before = False

    def shows_life(self, picture: Picture, others: Sequence[Box]) -> bool:
        """True once the figure has changed in two frames running while its surroundings have not.

        A change of light, a shaken camera or a passer-by alters the surroundings too.
        """
        detail, least = self._detail_in(picture), self._p.min_blob_cells / 2
        shown = visible_mask(self._span, self._size, picture.frame.size, others)
        free = cv2.erode(shown, np.ones(self._shading_size, np.uint8)) > 0
        if not free.any():
            return False
        gain = float(np.abs(detail[free]).sum() / max(float(np.abs(self._detail[free]).sum()), 1))
        change = np.abs(detail - gain * self._detail)
        usual = float(np.median(change[free]))
        changed = free & (change > self._noise_levels * max(gain, 1) + self._p.life_ratio * usual)
        inside = int(changed[cells(self._box, self._span, self._size)].sum())
        around = int(changed.sum()) - inside
        own = inside >= least + 2 * around
        if around >= least and not own and not any(map(self._span.shared_area, others)):
            self._detail = detail
        alive, self._changed_before = own and self._changed_before, own
        return alive

    def _detail_in(self, picture: Picture) -> Floats:
        """A band-pass: edges, without the noise or the shading that drifts with the daylight."""
        patch = picture.patch(self._span, self._size)
        grey = cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY).astype(np.float32)
        shading = cv2.blur(grey, self._shading_size)
        return np.asarray(cv2.GaussianBlur(grey, (0, 0), 1) - shading, np.float32)
