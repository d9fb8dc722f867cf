"""Pure functions on small masks, in which 255 is set. Boxes are in the mask's own cells."""

import cv2
import numpy as np

from coopd.api import Box, Floats, Image

MIN_CELLS = 10
"""About a sixth of the smallest person that the detector finds."""
CORE_SHARE = 0.3
"""Rows and columns with less than this share of the fullest are offshoots, such as shadows."""
SHADE = (0.7, 1.25)
"""How far a cast shadow, or the lifting of one, scales a surface's brightness."""
SHADE_TINT = 0.1
GHOST_CONTRAST = 0.6
DARK_LEVELS = 8.0
"""Added before dividing, so that noise in the dark is not taken for a change of light."""
SPECK = np.ones((2, 2), np.uint8)
JOIN = np.ones((5, 3), np.uint8)


def find(mask: Image) -> list[Box]:
    solid = cv2.morphologyEx(mask, cv2.MORPH_OPEN, SPECK)
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, JOIN)
    outlines = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    large = (cv2.boundingRect(line) for line in outlines if cv2.contourArea(line) >= MIN_CELLS)
    return [Box(x, y, x + width, y + height) for x, y, width, height in large]


def brightening(image: Image, scene: Floats) -> Floats:
    return np.asarray((image + np.float32(DARK_LEVELS)) / (scene + DARK_LEVELS), np.float32)


def without_shadows(mask: Image, image: Image, scene: Floats) -> Image:
    """A shadow dims all three channels alike, and only a little."""
    channels = cv2.split(brightening(image, scene))
    least, most = np.minimum.reduce(channels), np.maximum.reduce(channels)
    shaded = (least > SHADE[0]) & (most < SHADE[1]) & (most - least < SHADE_TINT)
    return np.asarray(mask * ~shaded, np.uint8)


def bridged(mask: Image, unknown: Image) -> Image:
    """A lying body is taken to carry on, sideways, across cells of which nothing is known."""
    mass = mask.sum(axis=1, keepdims=True)
    return np.asarray(mask | unknown * (mass > 1.5 * CORE_SHARE * mass.max()), np.uint8)


def core(blob: Box, mask: Image) -> Box:
    inside = mask[_cells(blob)]
    columns, rows = (
        np.flatnonzero(mass >= CORE_SHARE * mass.max()).tolist()
        for mass in (inside.sum(axis=0), inside.sum(axis=1))
    )
    x, y = blob.x1, blob.y1
    return Box(x + columns[0], y + rows[0], x + columns[-1] + 1, y + rows[-1] + 1)


def is_ghost(blob: Box, mask: Image, unknown: Image, image: Image, scene: Floats) -> bool:
    """Foreground left by something that went away has its outline in the learnt scene."""
    at = _cells(blob.grown(1.2))
    outline = cv2.bitwise_and(cv2.morphologyEx(mask[at], cv2.MORPH_GRADIENT, SPECK), ~unknown[at])
    now, before = (
        sum(cv2.mean(cv2.morphologyEx(each[at], cv2.MORPH_GRADIENT, SPECK), outline))
        for each in (image, scene)
    )
    return now < GHOST_CONTRAST * before


def _cells(box: Box) -> tuple[slice, slice]:
    left, top, right, bottom = (max(0, round(edge)) for edge in box.xyxy)
    return slice(top, bottom), slice(left, right)
