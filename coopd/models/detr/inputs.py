"""What the DETR graph takes."""

import functools
import math

import cv2
import numpy as np

from coopd.api import Floats, Image, Size

CELL_PX = 32
WAVES = 64
TEMPERATURE = 10_000


def inputs(picture: Image) -> tuple[Image, Floats]:
    height, width, _ = picture.shape
    rgba = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA), np.uint8)
    return rgba[None], _positions((width, height))


@functools.lru_cache(maxsize=8)
def _positions(size: Size) -> Floats:
    """The sine embedding, 1 x cells x 256: each cell's row, then its column."""
    columns, rows = (math.ceil(side / CELL_PX) for side in size)
    shares = (np.indices((rows, columns)).transpose(1, 2, 0) + 1) / (rows, columns)
    angles = 2 * np.pi * shares[..., None] / TEMPERATURE ** (np.arange(WAVES) / WAVES)
    waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
    return waves.reshape(1, rows * columns, -1).astype(np.float32)
