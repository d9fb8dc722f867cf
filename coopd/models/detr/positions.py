"""DETR's sine position embedding, which depends on nothing but the picture's size."""

import functools
import math

import numpy as np

from coopd.api import Floats, Size

CELL_PX = 32
WAVES = 64
TEMPERATURE = 10_000


@functools.lru_cache(maxsize=8)
def positions(size: Size) -> Floats:
    """1 x cells x 256: each cell's row as sines and cosines, then its column likewise."""
    columns, rows = (math.ceil(side / CELL_PX) for side in size)
    shares = (np.indices((rows, columns)).transpose(1, 2, 0) + 1) / (rows, columns)
    angles = 2 * np.pi * shares[..., None] / TEMPERATURE ** (np.arange(WAVES) / WAVES)
    waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
    return waves.reshape(1, rows * columns, -1).astype(np.float32)
