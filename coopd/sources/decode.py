"""Video files to frames, by presentation timestamps, turned upright."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from coopd.api import Frame, Image, Size


def read_frames(path: Path) -> Iterator[Frame]:
    with av.open(str(path)) as container:
        first_s = None
        for index, picture in enumerate(container.decode(video=0)):
            first_s = picture.time if first_s is None else first_s
            yield _frame(picture, index, picture.time - first_s)


def _frame(picture: av.VideoFrame, index: int, time_s: float) -> Frame:
    turns = round(picture.rotation / 90) % 4

    def render(size: Size, grey: bool) -> Image:
        width, height = size[::-1] if turns % 2 else size
        scaled = picture.reformat(width, height, "gray" if grey else "rgb24", interpolation="AREA")
        return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), turns), np.uint8)

    size = picture.width, picture.height
    return Frame(index, time_s, size[::-1] if turns % 2 else size, render)
