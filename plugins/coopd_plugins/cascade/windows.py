"""The sliding window, as array operations on each level of an image pyramid."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from coopd.api import Image
from coopd.api.toolkit import Floats
from coopd_plugins.cascade.features import CELL_PX, WINDOW_PX, BlockLayout

LEVEL_SCALE = 2**-0.25
"""Every face is then within 9% of the window's size at some level."""
MAX_PIXELS = 4_000_000
"""The pyramid of a larger picture starts at this size, which bounds time and memory."""
BORDER_PX = CELL_PX
"""A window may hang over the edge by this much, as a head does in a tight portrait."""

Windows = NDArray[np.intp]
"""Windows of one level, numbered row by row."""


@dataclass(frozen=True, eq=False)
class Level:
    """The feature blocks of one level of the pyramid."""

    blocks: Floats
    window_blocks: int
    scale: float

    @property
    def grid(self) -> tuple[int, int]:
        """Windows down and across."""
        _, rows, columns = self.blocks.shape
        return rows - self.window_blocks + 1, columns - self.window_blocks + 1

    @property
    def count(self) -> int:
        return self.grid[0] * self.grid[1]

    def correlate(self, weights: Floats) -> Floats:
        """Every window's dot product with the weights, without copying any window out."""
        side, (rows, columns) = self.window_blocks, self.grid
        parts = np.tensordot(weights.reshape(-1, side, side), self.blocks, axes=(0, 0))
        total = np.zeros(self.grid, np.float32)
        for y, x in np.ndindex(side, side):
            total += parts[y, x, y : y + rows, x : x + columns]
        return total.ravel()

    def vectors(self, windows: Windows) -> Floats:
        """A row of features for each window."""
        side = self.window_blocks
        views = sliding_window_view(self.blocks, (side, side), axis=(1, 2))
        chosen = views.transpose(1, 2, 0, 3, 4)[np.unravel_index(windows, self.grid)]
        return chosen.reshape(len(windows), len(self.blocks) * side**2)

    def boxes(self, windows: Windows) -> Floats:
        """Each window's x1, y1, x2, y2 in the original picture."""
        rows, columns = np.unravel_index(windows, self.grid)
        corner = np.column_stack([columns, rows]) * CELL_PX - BORDER_PX
        return np.asarray(np.hstack([corner, corner + WINDOW_PX]) / self.scale, np.float32)


def pyramid(rgb: Image, descriptor: BlockLayout, min_face_px: int = WINDOW_PX) -> Iterator[Level]:
    """Yield the levels, from where the smallest face fills a window to where the picture does."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    scale = min(WINDOW_PX / min_face_px, (MAX_PIXELS / grey.size) ** 0.5)
    while min(grey.shape) * scale + 2 * BORDER_PX >= WINDOW_PX:
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        resized = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=method)
        blocks = descriptor.describe(np.pad(resized, BORDER_PX, "edge").astype(np.uint8))
        yield Level(blocks, descriptor.window_shape[1], scale)
        scale *= LEVEL_SCALE
