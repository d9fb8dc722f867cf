"""Dense SIFT and HOG. Both are normalised blocks of histograms of the gradient's direction.

A window's features depend on no pixel outside it, so a training crop and the same pixels in a
larger picture look alike, and every window of a picture shares one computation.
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from coopd.api import Image
from coopd.api.toolkit import Floats

WINDOW_PX = 36
CELL_PX = 4
"""The spacing of histograms, and so the sliding window's step. Each spans two cells."""
DIRECTIONS = 256
"""A direction is held in a byte, so that a table can share it out between bins."""
CLIP = 0.2
"""Lowe's cap on one entry of a unit vector, which keeps a strong edge from ruling its block."""
NOISE = 2.0
"""A gradient of about this many grey levels is noise, which normalising must not blow up."""


class Features(StrEnum):
    """The kinds of feature that a cascade can use."""

    SIFT = "sift"
    HOG = "hog"


@dataclass(frozen=True)
class BlockLayout:
    """The shape of a descriptor's blocks: bins in a histogram, and cells along a side."""

    bins: int
    """Over the full circle: an eye is darker than a cheek, so the gradient's sign counts."""
    block_cells: int

    @property
    def window_shape(self) -> tuple[int, int, int]:
        """The length of a block's vector, and the blocks down and across a window."""
        blocks = WINDOW_PX // CELL_PX - self.block_cells
        return self.bins * self.block_cells**2, blocks, blocks

    def describe(self, grey: Image) -> Floats:
        """Compute a picture's normalised blocks, as vector x row x column.

        A window at pixel (4x, 4y) starts at row y and column x.
        """
        cells = _histograms(grey, self.bins)
        side = self.block_cells
        grouped = sliding_window_view(cells, (side, side), axis=(1, 2))
        blocks = grouped.transpose(0, 3, 4, 1, 2).copy().reshape(-1, *grouped.shape[1:3])
        blocks /= np.sqrt(_energy(blocks) + (NOISE * side) ** 2 / self.bins)
        strength = _energy(blocks)
        np.minimum(blocks, CLIP, out=blocks)
        blocks *= np.sqrt(strength / (_energy(blocks) + 1e-9))
        return blocks


DESCRIPTORS = {
    Features.SIFT: BlockLayout(bins=8, block_cells=4),
    Features.HOG: BlockLayout(bins=12, block_cells=2),
}


def _energy(blocks: Floats) -> Floats:
    return np.asarray(np.einsum("dyx,dyx->yx", blocks, blocks))


def _histograms(grey: Image, bins: int) -> Floats:
    """Bin x row x column. A pixel votes for its two nearest bins in its four nearest cells."""
    height, width = (side - side % CELL_PX for side in grey.shape)
    grey = grey[:height, :width]
    dx = cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1, borderType=cv2.BORDER_REPLICATE)
    dy = cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1, borderType=cv2.BORDER_REPLICATE)
    magnitude, angle_rad = cv2.cartToPolar(dx, dy)
    direction = cv2.convertScaleAbs(angle_rad, alpha=DIRECTIONS / (2 * np.pi))
    halves = np.empty((bins, height // 2, width // 2), np.float32)
    for half, shares in zip(halves, _shares(bins), strict=True):
        votes = cv2.multiply(cv2.LUT(direction, shares), magnitude)
        cv2.resize(votes, half.shape[::-1], half, interpolation=cv2.INTER_AREA)
    return _pooled(_pooled(halves).swapaxes(1, 2)).swapaxes(1, 2)


def _pooled(halves: Floats) -> Floats:
    """From rows of half cells to rows of cells, weighted by nearness to the cell's centre."""
    inner, outer = halves[:, 1:-1:2] + halves[:, 2::2], halves[:, :-2:2] + halves[:, 3::2]
    return np.asarray((3 * inner + outer) / 8)


@cache
def _shares(bins: int) -> Floats:
    """Bin x direction."""
    offset = np.arange(DIRECTIONS) * bins / DIRECTIONS - np.arange(bins)[:, None]
    distance = np.abs((offset + bins / 2) % bins - bins / 2)
    return np.asarray(np.maximum(1 - distance, 0), np.float32)
