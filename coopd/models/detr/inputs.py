"""What the DETR graph takes."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from coopd.api import Image, Size
from coopd.api.toolkit import Floats

PATCH_PX, PATCH_FEATURES = 16, 1024
"""Features are reused by squares of this side. A picture's sides are multiples of it."""
CELL_PX = 32
"""The square that is one token of the transformer."""
WAVES = 64
TEMPERATURE = 10_000

Features = NDArray[np.uint8]
"""A row for each patch, in reading order."""
Inputs = tuple[Image, Features, NDArray[np.int64], Floats]


def inputs(picture: Image) -> Inputs:
    """The graph's inputs for a whole picture, with no cached features."""
    everywhere = np.ones([side // PATCH_PX for side in picture.shape[:2]], bool)
    return partial_inputs(picture, np.empty((0, PATCH_FEATURES), np.uint8), everywhere, everywhere)


def partial_inputs(
    picture: Image, known: Features, stale: NDArray[np.bool_], shown: NDArray[np.bool_]
) -> Inputs:
    """The graph's inputs for a picture whose features are `known`, but for the `stale` patches.

    The backbone gets only the rows and columns that have a `shown` patch, closed up.
    """
    rows, columns = shown.any(axis=1), shown.any(axis=0)
    part = picture.compress(rows.repeat(PATCH_PX), 0).compress(columns.repeat(PATCH_PX), 1)
    in_part = (rows.cumsum()[:, None] - 1) * columns.sum() + columns.cumsum() - 1
    in_known = rows.sum() * columns.sum() + np.arange(stale.size).reshape(stale.shape)
    places = np.where(stale, in_part, in_known)
    return part[None], known, places[None], _positions((picture.shape[1], picture.shape[0]))


@functools.lru_cache(maxsize=8)
def _positions(size: Size) -> Floats:
    """The sine embedding, 1 x cells x 256: each cell's row, then its column."""
    columns, rows = (math.ceil(side / CELL_PX) for side in size)
    shares = (np.indices((rows, columns)).transpose(1, 2, 0) + 1) / (rows, columns)
    angles = 2 * np.pi * shares[..., None] / TEMPERATURE ** (np.arange(WAVES) / WAVES)
    waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
    return waves.reshape(1, rows * columns, -1).astype(np.float32)
