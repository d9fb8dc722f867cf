"""One picture of a stream. Pixels are converted only when, and as large as, they are asked for."""

from collections.abc import Callable
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from coopd.api.geometry import Box, Size

Image = NDArray[np.uint8]
"""A NumPy array of bytes: height x width x 3 in RGB order, or height x width when grey."""

Floats = NDArray[np.float32]

Render = Callable[[Size, bool], Image]
"""Draws the upright picture at a size: in RGB, or in grey when the flag is set."""


class Frame:
    """An upright picture. Its images are shared, so copy before drawing.

    It has `size` in pixels, and `time_s`: seconds since the stream's first frame.
    """

    def __init__(self, index: int, time_s: float, size: Size, render: Render) -> None:
        self.index = index
        """Position among all the stream's frames, analysed or not, from 0."""
        self.time_s = time_s
        """Seconds since the stream's first frame, from presentation timestamps."""
        self.size = size
        self._render = render
        self._images: dict[tuple[Size, bool], Image] = {}

    @classmethod
    def of(cls, rgb: Image, index: int = 0, time_s: float = 0.0) -> Self:
        """A frame that shows an RGB array."""
        full = rgb.shape[1], rgb.shape[0]

        def render(size: Size, grey: bool) -> Image:
            image = rgb if size == full else cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
            return np.asarray(
                cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if grey else image, np.uint8
            ).view()

        return cls(index, time_s, full, render)

    def at(self, index: int, time_s: float) -> Frame:
        """The same picture at another place in a stream."""
        moved = Frame(index, time_s, self.size, self._render)
        moved._images = self._images
        return moved

    def __deepcopy__(self, memo: object) -> Self:
        return self  # It never changes.

    def rgb(self, size: Size | None = None) -> Image:
        """The `Image`, by default at full size."""
        return self._image(size or self.size, grey=False)

    def grey(self, size: Size | None = None) -> Image:
        """The same in grey."""
        return self._image(size or self.size, grey=True)

    def fit(self, longest_side: int) -> Size:
        """The picture's size when shrunk, never enlarged, to a longest side."""
        scale = min(1.0, longest_side / max(self.size))
        return max(1, round(self.size[0] * scale)), max(1, round(self.size[1] * scale))

    def crop(self, box: Box) -> Image:
        """The full-resolution pixels of a box; empty if it lies outside the picture."""
        x1, y1, x2, y2 = (round(value) for value in box.clipped(self.size).xyxy)
        return self.rgb()[y1:y2, x1:x2]

    def _image(self, size: Size, *, grey: bool) -> Image:
        if (size, grey) not in self._images:
            image = self._images[size, grey] = self._render(size, grey)
            image.flags.writeable = False
        return self._images[size, grey]
