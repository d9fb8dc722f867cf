"""Lays windows of a picture side by side, each at its own scale, for one pass of a detector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from coopd.api import Box, Image, Size
from coopd.api.backends import Detection

GAP_PX = 8
GREY = 114
"""What Ultralytics pads with in training."""
CUT_PX = 2
"""A box that ends this near a tile's edge probably belongs to someone who goes on past it."""


@dataclass(frozen=True)
class Window:
    """A part of the picture, and how much it is enlarged."""

    box: Box
    scale: float

    @property
    def size(self) -> Size:
        width, height = self.box.width * self.scale, self.box.height * self.scale
        return max(1, round(width)), max(1, round(height))

    def joined(self, other: Window) -> Window:
        """The smallest window that holds both, at the larger scale."""
        corners = np.array([self.box.xyxy, other.box.xyxy])
        box = Box(*corners[:, :2].min(axis=0).tolist(), *corners[:, 2:].max(axis=0).tolist())
        return Window(box, max(self.scale, other.scale))


@dataclass(frozen=True)
class Tile:
    """A window and its place in the mosaic."""

    window: Box
    """In the picture, on whole pixels."""
    place: Box
    """In the mosaic."""

    def to_picture(self, found: Detection) -> Detection:
        """Map a detection from the mosaic back to the picture."""
        scale = np.array(
            [self.window.width / self.place.width, self.window.height / self.place.height]
        )
        shift = np.array(self.window.xyxy[:2]) - scale * self.place.xyxy[:2]
        box = Box(*(np.reshape(found.box.xyxy, (2, 2)) * scale + shift).ravel().tolist())
        skeleton = found.skeleton
        if skeleton:
            points = (skeleton.points * scale + shift).astype(np.float32)
            skeleton = replace(skeleton, points=points)
        return replace(found, box=box, skeleton=skeleton)

    def cuts(self, box: Box, picture: Size) -> bool:
        """Whether a box of the mosaic reaches an edge of this tile that is not the picture's."""
        inward = np.array([1, 1, -1, -1])
        clearance = (np.array(box.xyxy) - self.place.xyxy) * inward
        inner_edge = np.array(self.window.xyxy) != (0, 0, *picture)
        return bool((inner_edge & (clearance < CUT_PX)).any())


def merged(windows: Sequence[Window]) -> list[Window]:
    """Join the windows that overlap, so that nobody is shown twice."""
    apart: list[Window] = []
    for window in windows:
        while other := next((w for w in apart if w.box.shared_area(window.box)), None):
            apart.remove(other)
            window = window.joined(other)
        apart.append(window)
    return apart


def arrange(windows: Sequence[Window], stride: int) -> tuple[list[Tile], Size]:
    """Shelf-pack windows into the smallest mosaic of several widths, in whole strides."""
    tallest_first = sorted(windows, key=lambda window: -window.size[1])
    widths = [window.size[0] for window in windows]
    limits = range(max(widths), sum(widths) + GAP_PX * len(widths) + stride, stride)
    layouts = (_shelve(tallest_first, limit, stride) for limit in limits)
    return min(layouts, key=lambda layout: math.prod(layout[1]))


def _shelve(windows: Sequence[Window], limit_px: int, stride: int) -> tuple[list[Tile], Size]:
    tiles: list[Tile] = []
    x = y = right = bottom = 0
    for window in windows:
        width, height = window.size
        if x + width > limit_px:
            x, y = 0, bottom + GAP_PX
        tiles.append(Tile(window.box, Box(x, y, x + width, y + height)))
        right, bottom = max(right, x + width), max(bottom, y + height)
        x += width + GAP_PX
    return tiles, (math.ceil(right / stride) * stride, math.ceil(bottom / stride) * stride)


def draw(picture: Image, tiles: Sequence[Tile], size: Size) -> Image:
    """Render the mosaic of a picture's tiles."""
    mosaic = np.full((size[1], size[0], 3), GREY, np.uint8)
    for tile in tiles:
        part, place = _view(picture, tile.window), _view(mosaic, tile.place)
        # Averaging is slow, and only a picture shrunk to under half needs it.
        method = cv2.INTER_AREA if 2 * len(place) < len(part) else cv2.INTER_LINEAR
        place[:] = cv2.resize(part, (place.shape[1], place.shape[0]), interpolation=method)
    return mosaic


def _view(image: Image, box: Box) -> Image:
    x1, y1, x2, y2 = map(int, box.xyxy)
    return image[y1:y2, x1:x2]
