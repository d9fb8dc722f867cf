"""Decoded pictures to frames: upright, with square pixels, and of one size for a whole stream."""

import struct
import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from coopd.api import Frame, Image, Size

MAX_STRETCH = 4
"""Pixels said to be longer or taller than this are a corrupt tag."""
FIELD_BLEND = np.array([[0.25], [0.5], [0.25]], np.float32)
"""Mixes an interlaced picture's two fields, which would comb whatever moves."""
TWO_STEP_FORMATS = "yuv420p", "yuvj420p"
"""Scaling these and then converting them takes half as long as doing both at once."""
_SCALING = threading.Lock()
"""The tracker and the analyzers may run in two threads, and they share the scalers."""


@dataclass(frozen=True)
class Layout:
    """How a stream's stored pictures map to upright ones. The first picture decides."""

    size: Size
    transposed: bool
    step_x: int
    step_y: int

    @classmethod
    def of(cls, stream: av.VideoStream, first: av.VideoFrame) -> Self:
        stretch = float(stream.sample_aspect_ratio or 1)
        if not 1 / MAX_STRETCH <= stretch <= MAX_STRETCH:
            stretch = 1.0
        width, height = max(1, round(first.width * stretch)), first.height
        # The display matrix sends (x, y) to (ax + cy, bx + dy). Its angle alone would turn a
        # mirrored picture upside down.
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
        if abs(b) > abs(a):
            return cls((height, width), True, -1 if c < 0 else 1, -1 if b < 0 else 1)
        return cls((width, height), False, -1 if a < 0 else 1, -1 if d < 0 else 1)

    def frame(self, picture: av.VideoFrame, index: int, time_s: float) -> Frame:
        def render(size: Size, grey: bool) -> Image:
            with _SCALING:
                image = _scaled(picture, size[::-1] if self.transposed else size, grey)
            if self.transposed:
                image = np.asarray(cv2.transpose(image), np.uint8)
            return np.ascontiguousarray(image[:: self.step_y, :: self.step_x])

        return Frame(index, time_s, self.size, render)


def _scaled(picture: av.VideoFrame, size: Size, grey: bool) -> Image:
    small = picture
    if not grey and picture.format.name in TWO_STEP_FORMATS:
        small = _scaler(size, "yuv").reformat(picture, *size, interpolation="AREA", threads=1)
    form = "gray" if grey else "rgb24"
    scaled = _scaler(size, form).reformat(
        small, *size, form, interpolation="AREA", dst_color_range=ColorRange.JPEG, threads=1
    )
    image = np.asarray(scaled.to_ndarray(), np.uint8)
    if picture.interlaced_frame:
        return np.asarray(cv2.filter2D(image, -1, FIELD_BLEND), np.uint8)
    return image


@lru_cache(maxsize=32)
def _scaler(size: Size, form: str) -> VideoReformatter:
    """One for each output, as setting it up costs more than using it."""
    return VideoReformatter()
