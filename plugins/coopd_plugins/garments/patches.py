"""Splits foreground that is nobody's own into patches of one colour."""

from dataclasses import dataclass

import cv2
import numpy as np

from coopd.api import Box, Image
from coopd_plugins.garments.background import differs
from coopd_plugins.garments.colours import COLOURS, Colour, Mask, colour_numbers

MIN_PIXELS = 40
"""Of the reduced picture. A smaller patch has no shape whose movement could be told from noise."""
SPECK = np.ones((3, 3), np.uint8)
"""What is thinner than this is the blurred outline of something else."""
PATTERN = np.ones((5, 5), np.uint8)
"""Gaps narrower than this are stripes and folds."""
CRISP_SHARE = 0.75
"""This much of a thing's outline is an edge in the picture. A soft shadow has none, and nor has
the bit of wall that someone hid when the background was learned."""


@dataclass(frozen=True, eq=False)
class Patch:
    """A connected region of one colour."""

    colour: Colour
    box: Box
    mask: Mask
    pixels: int
    rgb: Image
    """The picture that the mask belongs to."""


def find_patches(rgb: Image, foreign: Mask) -> list[Patch]:
    """The connected regions of one colour in `foreign` that have a crisp outline, largest first."""
    solid = cv2.morphologyEx(foreign.view(np.uint8), cv2.MORPH_OPEN, SPECK).astype(np.bool_)
    if np.count_nonzero(solid) < MIN_PIXELS:
        return []
    numbers = colour_numbers(rgb)
    edges = differs(np.asarray(cv2.dilate(rgb, PATTERN)), np.asarray(cv2.erode(rgb, PATTERN)))
    patches = []
    for number in np.flatnonzero(np.bincount(numbers[solid]) >= MIN_PIXELS):
        cloth = (solid & (numbers == number)).view(np.uint8)
        whole = cv2.morphologyEx(cloth, cv2.MORPH_CLOSE, PATTERN)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(whole)
        for label, (x, y, width, height, pixels) in enumerate(stats.tolist()[1:], start=1):
            if pixels >= MIN_PIXELS and edges[_outline(labels == label)].mean() >= CRISP_SHARE:
                box = Box(x, y, x + width, y + height)
                patches.append(Patch(COLOURS[number], box, labels == label, pixels, rgb))
    return sorted(patches, key=lambda patch: -patch.box.area)


def _outline(mask: Mask) -> Mask:
    return mask & ~cv2.erode(mask.view(np.uint8), SPECK, borderValue=(0,)).astype(np.bool_)
