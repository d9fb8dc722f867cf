"""The small copy of a frame on which all following is done."""

from collections.abc import Iterable
from functools import cached_property

import cv2
import numpy as np

from coopd.api import Box, Floats, Frame, Image, Size
from coopd.perception.appearance import has_colour

SIDE_PX = 512
"""Someone whom the detector can find at all is large enough to follow at this size."""


class Picture:
    """A pyramid, built as far as it is used. Boxes are in pixels of the full-size frame."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._levels: list[Image] = []

    def level(self, halvings: int) -> Image:
        if not self._levels:
            self._levels.append(self.frame.rgb(self.frame.fit(SIDE_PX)))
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
        shrink = box.height / size[1] * len(self.level(0)) / self.frame.size[1]
        halvings = max(0, int(np.log2(shrink) + 0.3))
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


def cells(box: Box, span: Box, size: Size) -> tuple[slice, slice]:
    """The rows and columns that a box covers in an array of `size` laid over `span`."""
    across, down = size[0] / span.width, size[1] / span.height
    return (
        slice(max(0, round((box.y1 - span.y1) * down)), max(0, round((box.y2 - span.y1) * down))),
        slice(
            max(0, round((box.x1 - span.x1) * across)), max(0, round((box.x2 - span.x1) * across))
        ),
    )


def uncovered(box: Box, size: Size, covers: Iterable[Box]) -> Floats:
    """Over a box: 0 where it is under any of the covers, else 1."""
    mask = np.ones(size[::-1], np.float32)
    for cover in covers:
        if cover.shared_area(box):
            mask[cells(cover, box, size)] = 0
    return mask


def visible(box: Box, size: Size, frame_size: Size, covers: Iterable[Box]) -> Floats:
    """The same, and 0 outside the picture as well."""
    mask, inside = np.zeros(size[::-1], np.float32), cells(Box(0, 0, *frame_size), box, size)
    mask[inside] = uncovered(box, size, covers)[inside]
    return mask
