"""Cuts a still or a clip of an event from its files, with `privacy` zones blanked."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from coopd.api import Frame
from coopd.config.schema import Config
from coopd.export.shots import intake_for, original
from coopd.export.video import write_video
from coopd.pictures import jpeg_bytes
from coopd.private_file import write_private
from coopd.sources.decode import SAME_FRAME_S, read_frames
from coopd.store.entries import Part

STILL_AFTER_S = 2.0
"""An event starts at its first sign, often at the picture's edge: the still waits this long."""


def still_time_s(start_s: float, end_s: float) -> float:
    return min(start_s + STILL_AFTER_S, (start_s + end_s) / 2)


def write_still(path: Path, footage: Sequence[Part], time_s: float, config: Config) -> None:
    (frame,) = _frames(footage, time_s, time_s, config)
    write_private(path, jpeg_bytes(frame.rgb()))


def write_clip(
    path: Path, footage: Sequence[Part], start_s: float, end_s: float, config: Config
) -> None:
    start_s = max(start_s, footage[0].offset_s)
    frames = _frames(footage, start_s, end_s, config)
    write_video(path, ((max(frame.time_s - start_s, 0.0), frame.rgb()) for frame in frames))


def _frames(
    footage: Sequence[Part], start_s: float, end_s: float, config: Config
) -> Iterator[Frame]:
    """The frames of a span, each once or, if it falls between two, the next one."""
    last_s = -math.inf
    for part in footage:
        file = original(str(part.file.file), part.file.content)
        intake = intake_for(config, file, part.file.source, part.file.provenance.zones)
        # The span may begin after the file's last frame, so reading starts a little early.
        with closing(read_frames(file, intake, max(start_s - part.offset_s - 1, 0))) as frames:
            for frame in frames:
                time_s = part.offset_s + frame.time_s
                if time_s > end_s and last_s > -math.inf:
                    return
                if time_s > max(start_s - SAME_FRAME_S, last_s + SAME_FRAME_S):
                    last_s = time_s
                    yield frame.at(frame.index, time_s)
