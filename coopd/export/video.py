"""Writes videos that only their owner may read. A file appears whole, or not at all."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av

from coopd.api import Image
from coopd.private_file import replacing

TIME_BASE = Fraction(1, 1000)


def write_video(path: Path, pictures: Iterable[tuple[float, Image]], rate_hz: float = 25) -> None:
    """Encode pictures to a file, which is replaced atomically."""
    with replacing(path) as file:
        encode_video(file, pictures, rate_hz)


def encode_video(
    file: BinaryIO, pictures: Iterable[tuple[float, Image]], rate_hz: float = 25
) -> None:
    """Encode H.264 in MP4. Each RGB picture comes with its time in seconds."""
    with av.open(file, "w", "mp4") as video:
        rate = Fraction(rate_hz).limit_denominator(1001)
        stream = video.add_stream("h264", rate=rate, options={"preset": "superfast", "bf": "0"})
        stream.codec_context.time_base = stream.time_base = TIME_BASE
        last_pts, first_s = -1, 0.0
        for time_s, rgb in pictures:
            if last_pts < 0:
                first_s = time_s
                # The colour planes are half size, so the picture's sides must be even.
                stream.cctx.height, stream.cctx.width = (side + side % 2 for side in rgb.shape[:2])
            picture = av.VideoFrame.from_ndarray(rgb, format="rgb24")
            picture.time_base = TIME_BASE
            picture.pts = last_pts = max(round((time_s - first_s) / TIME_BASE), last_pts + 1)
            video.mux(stream.encode(picture))
        video.mux(stream.encode(None))
