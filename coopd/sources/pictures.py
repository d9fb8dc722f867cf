"""Decoded pictures to frames: upright, with square pixels, and of one size for a whole stream."""

import math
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
from coopd.config.intake import Intake
from coopd.sources.container import MAX_PIXELS

MAX_STRETCH = 4
"""Pixels said to be longer or taller than this are a corrupt tag."""
SQUEEZED = {
    **dict.fromkeys([(640, 720), (944, 1080), (960, 1080), (960, 1088)], 16 / 9),
    **dict.fromkeys([(1280, 1440), (1344, 1520), (1440, 1616), (1440, 1620), (1920, 2160)], 16 / 9),
    **dict.fromkeys([(1024, 1536), (1280, 1944), (1296, 1944), (352, 576)], 4 / 3),
    **dict.fromkeys([(704, 240), (704, 288), (720, 240), (720, 288)], 4 / 3),
}
"""The true shapes of recorders' modes that keep every other column ("1080N", "lite") or row
("2CIF"), and seldom say so."""
MATRIX_STAND_INS = {3: 2, 8: 6, 10: 9, **dict.fromkeys(range(11, 18), 9)}
"""By H.273's numbers: for each colour matrix that FFmpeg's scaler refuses, the nearest other."""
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
    def of(cls, stream: av.VideoStream, first: av.VideoFrame, intake: Intake) -> Self:
        """The layout from the stream's tags and the source's settings."""
        width, height = _in_proportion(stream, (first.width, first.height), intake)
        # The display matrix sends (x, y) to (ax + cy, bx + dy). Its angle alone would turn a
        # mirrored picture upside down.
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
        for _ in range(intake.rotate_deg // 90 % 4):
            a, b, c, d = -b, a, -d, c
        if abs(b) > abs(a):
            return cls((height, width), True, -1 if c < 0 else 1, -1 if b < 0 else 1)
        return cls((width, height), False, -1 if a < 0 else 1, -1 if d < 0 else 1)

    def frame(self, picture: av.VideoFrame, index: int, time_s: float) -> Frame:
        """Wrap a picture as a `Frame`, which scales and turns it only when asked."""
        picture.colorspace = MATRIX_STAND_INS.get(picture.colorspace, picture.colorspace)

        def render(size: Size, grey: bool) -> Image:
            with _SCALING:
                image = _scaled(picture, size[::-1] if self.transposed else size, grey)
            if self.transposed:
                image = np.asarray(cv2.transpose(image), np.uint8)
            return np.ascontiguousarray(image[:: self.step_y, :: self.step_x])

        return Frame(index, time_s, self.size, render)


def _in_proportion(stream: av.VideoStream, stored: Size, intake: Intake) -> Size:
    """The size with square pixels: by the configuration, else the stream's tag, else `SQUEEZED`."""
    (width, height), stretch = stored, float(stream.sample_aspect_ratio or 1)
    if not 1 / MAX_STRETCH <= stretch <= MAX_STRETCH:
        stretch = 1.0
    aspect = intake.aspect or (SQUEEZED.get(stored) if stretch == 1 and intake.unsqueeze else None)
    if aspect is None:
        return max(1, round(width * stretch)), height
    size = max(width, round(height * aspect)), max(height, round(width / aspect))
    scale = min(math.sqrt(MAX_PIXELS / math.prod(size)), 1.0)
    return round(size[0] * scale), round(size[1] * scale)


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
