"""Names for colours, and a memory of the colours that are someone's own."""

from typing import Literal, Self, get_args

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from coopd.api import Image

Colour = Literal[
    "black", "grey", "white", "red", "orange", "brown", "yellow", "green", "blue", "purple", "pink"
]
COLOURS: tuple[Colour, ...] = get_args(Colour)

Mask = NDArray[np.bool_]

HUES_DEG: dict[Colour, int] = {
    "red": 345,
    "orange": 15,
    "yellow": 42,
    "green": 70,
    "blue": 175,
    "purple": 260,
    "pink": 310,
}
"""Where each begins on the colour wheel."""
BLACK_BELOW, BROWN_BELOW, WHITE_FROM = 55, 165, 190
"""In the brightest channel, of 255."""
GREY_BELOW, PALE_BELOW = 50, 115
"""Saturation, of 255. Pale red is pink."""

LAB_STEP = (24, 10, 10)
"""The size of a palette's cell. Folds and shade change lightness more than they change hue."""
LAB_CELLS = tuple(255 // step + 1 for step in LAB_STEP)
OWN_SHARE = 0.02
"""A colour that makes up this much of a person, with its neighbouring cells, is theirs."""

_BY_HUE = np.array(
    [
        COLOURS.index(min(HUES_DEG, key=lambda name: (2 * hue - HUES_DEG[name]) % 360))
        for hue in range(180)
    ],
    np.uint8,
)


def colour_numbers(rgb: Image) -> Image:
    """Each pixel's place in `COLOURS`."""
    hue, saturation, value = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))
    numbers: Image = _BY_HUE[hue.astype(np.uint8)]
    exceptions: dict[Colour, Mask] = {
        "pink": (numbers == COLOURS.index("red")) & (saturation < PALE_BELOW),
        "brown": (numbers == COLOURS.index("orange")) & (value < BROWN_BELOW),
        "grey": saturation < GREY_BELOW,
        "white": (saturation < GREY_BELOW) & (value >= WHITE_FROM),
        "black": value < BLACK_BELOW,
    }
    for name, where in exceptions.items():
        numbers[where] = COLOURS.index(name)
    return numbers


class Palette:
    """A person's own colours, as a Lab histogram. It stays in memory, and ends with the passage."""

    def __init__(self) -> None:
        self._shares = np.zeros(LAB_CELLS, np.float32)

    def learn(self, lab_pixels: Image) -> None:
        """Add one look at the person. A colour that any look shows enough of stays theirs."""
        if len(lab_pixels):
            counts = np.bincount(_cells(lab_pixels), minlength=self._shares.size)
            shares = (counts / len(lab_pixels)).reshape(LAB_CELLS)
            with_neighbours = sliding_window_view(np.pad(shares, 1), (3, 3, 3)).sum(axis=(3, 4, 5))
            np.maximum(self._shares, with_neighbours, out=self._shares)

    def owns(self, lab_pixels: Image) -> Mask:
        """Which of the pixels have one of the person's own colours."""
        return self._shares.ravel()[_cells(lab_pixels)] >= OWN_SHARE

    def absorb(self, later: Self) -> None:
        """Keep the first palette: they may have come back into view holding a garment."""


def _cells(lab_pixels: Image) -> NDArray[np.intp]:
    return np.asarray(np.ravel_multi_index(tuple((lab_pixels // LAB_STEP).T), LAB_CELLS))
