"""Following someone between detector passes, by finding their last detected look nearby."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coopd.api import Box, Floats, Size
from coopd.tracking.picture import Picture, visible

CELLS = 400
"""A template's area. It shows clothes and outline, but not the texture that each step changes."""
MAX_REACH_CELLS = 24
MIN_VISIBLE_SHARE = 0.3
MAX_MISFIT = 0.55
"""A match must leave under this share of the error that a typical wrong place does."""
NOISE_LEVELS = 6.0


@functools.lru_cache(maxsize=256)
def silhouette(size: Size) -> Floats:
    """Where in their box a person most likely is: the middle, and the trunk before the legs."""
    x, y = (np.linspace(-1, 1, count, dtype=np.float32) for count in size)
    across = np.exp(-((x / 0.65) ** 2))
    down = np.interp(y, [-1, -0.6, 0.1, 1], [0.5, 1, 1, 0.4])
    return np.outer(down, across).astype(np.float32)


@dataclass(frozen=True)
class Match:
    box: Box
    unchanged: bool
    """The pixels are as they were, to within noise."""


@dataclass(frozen=True, eq=False)
class Template:
    pixels: Floats
    weights: Floats

    @staticmethod
    def size_for(box: Box) -> Size:
        cell_px = math.sqrt(box.area / CELLS)
        return max(4, round(box.width / cell_px)), max(4, round(box.height / cell_px))

    def find(
        self, picture: Picture, expected: Box, reach_px: float, covers: Sequence[Box], prior: float
    ) -> Match | None:
        """The best place within reach, unless it is hidden or no place stands out.

        `prior` is the misfit that it costs to be at the end of the reach, and not where expected.
        """
        rows, columns = self.weights.shape
        weights = self.weights * visible(expected, (columns, rows), picture.frame.size, covers)
        total = float(weights.sum())
        if total <= MIN_VISIBLE_SHARE * self.weights.sum():
            return None
        cell_x, cell_y = expected.width / columns, expected.height / rows
        across = min(MAX_REACH_CELLS, max(5, round(reach_px / cell_x)))
        down = max(4, across // 2)
        size = columns + 2 * across, rows + 2 * down
        window = Box.around(expected.centre, size[0] * cell_x, size[1] * cell_y)
        errors = _squared_errors(picture.patch(window, size).astype(np.float32), self, weights)
        errors = errors / (3 * total) + NOISE_LEVELS**2
        misfit = errors / errors.mean()
        cost = misfit + prior * _bowl(across, down)
        row, column = divmod(int(cost.argmin()), cost.shape[1])
        unchanged = bool(errors[down, across] < 2 * NOISE_LEVELS**2)
        if misfit[row, column] > MAX_MISFIT:
            return Match(expected, unchanged) if unchanged else None
        centre = (
            expected.centre[0] + (_vertex(errors[row], column) - across) * cell_x,
            expected.centre[1] + (_vertex(errors[:, column], row) - down) * cell_y,
        )
        return Match(Box.around(centre, expected.width, expected.height), unchanged)


@functools.cache
def _bowl(across: int, down: int) -> Floats:
    y, x = np.ogrid[-down : down + 1, -across : across + 1]
    return np.asarray((x / across) ** 2 + (y / down) ** 2, np.float32)


def _squared_errors(window: Floats, template: Template, weights: Floats) -> Floats:
    """The weighted sum of squared differences at each offset, expanded into correlations."""
    weighted = template.pixels * weights[..., None]
    energy = cv2.matchTemplate(np.einsum("yxc,yxc->yx", window, window), weights, cv2.TM_CCORR)
    overlap = cv2.matchTemplate(window, weighted, cv2.TM_CCORR)
    errors = energy - 2 * overlap + float((weighted * template.pixels).sum())
    return np.maximum(errors, 0, dtype=np.float32)


def _vertex(values: Floats, index: int) -> float:
    """The minimum of the parabola through a value and its neighbours."""
    if not 0 < index < len(values) - 1:
        return index
    before, at, after = map(float, values[index - 1 : index + 2])
    curvature = before - 2 * at + after
    return index + (min(0.5, max(-0.5, (before - after) / (2 * curvature))) if curvature > 0 else 0)
