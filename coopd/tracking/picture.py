"""An image pyramid: the small copies of a frame on which all following is done."""

import math
from functools import cached_property

import cv2
import numpy as np

from coopd.api import Box, Frame, Image, Size
from coopd.perception.appearance import has_colour


class Picture:
    """A pyramid, built as far as it is used. Boxes are in pixels of the full-size frame."""

    def __init__(self, frame: Frame, side_px: int) -> None:
        self.frame = frame
        self._side_px = side_px
        self._levels: list[Image] = []

    @cached_property
    def scale(self) -> float:
        """The first level's pixels for each of the frame's."""
        return min(1.0, self._side_px / max(self.frame.size))

    def level(self, halvings: int) -> Image:
        """The RGB image at the pyramid's first size, halved so many times."""
        if not self._levels:
            self._levels.append(self.frame.rgb(self.frame.fit(self._side_px)))
        while len(self._levels) <= halvings:
            height, width = self._levels[-1].shape[:2]
            half = max(1, width // 2), max(1, height // 2)
            smaller = cv2.resize(self._levels[-1], half, interpolation=cv2.INTER_AREA)
            self._levels.append(np.asarray(smaller, np.uint8))
        return self._levels[halvings]

    @cached_property
    def in_colour(self) -> bool:
        return has_colour(self.level(1))

    def patch(self, box: Box, size: Size) -> Image:
        """A box's pixels at a size, from the level that needs least shrinking."""
        shrink = box.height * self.scale / size[1]
        halvings = max(0, round(math.log2(shrink)))
        return cut(self.level(halvings), self.frame.size, box, size)


def cut(image: Image, frame_size: Size, box: Box, size: Size) -> Image:
    """Resample a box from an image that spans the frame. Edge pixels repeat outside it."""
    scale_x, scale_y = image.shape[1] / frame_size[0], image.shape[0] / frame_size[1]
    step_x, step_y = box.width * scale_x / size[0], box.height * scale_y / size[1]
    to_image = np.array(
        [
            [step_x, 0, box.x1 * scale_x + (step_x - 1) / 2],
            [0, step_y, box.y1 * scale_y + (step_y - 1) / 2],
        ]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(image, to_image, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(patch, np.uint8)
