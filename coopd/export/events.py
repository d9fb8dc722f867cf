"""Cuts a still or a clip of an event from its file, with `privacy` zones blanked."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import Any

from coopd.api import Frame, Zone
from coopd.export.shots import original
from coopd.export.video import write_video
from coopd.pictures import jpeg_bytes
from coopd.sources.decode import read_frames

STILL_AFTER_S = 2.0
"""An event starts at its first sign, often at the picture's edge: the still waits this long."""


def write_still(path: Path, event: Mapping[str, Any], zones: tuple[Zone, ...]) -> None:
    time_s = min(event["start_s"] + STILL_AFTER_S, (event["start_s"] + event["end_s"]) / 2)
    (frame,) = _frames(event, zones, time_s, time_s)
    path.write_bytes(jpeg_bytes(frame.rgb()))


def write_clip(
    path: Path, event: Mapping[str, Any], zones: tuple[Zone, ...], margin_s: float
) -> None:
    start_s = max(event["start_s"] - margin_s, 0.0)
    frames = _frames(event, zones, start_s, event["end_s"] + margin_s)
    write_video(path, ((max(frame.time_s - start_s, 0.0), frame.rgb()) for frame in frames))


def _frames(
    event: Mapping[str, Any], zones: tuple[Zone, ...], start_s: float, end_s: float
) -> Iterator[Frame]:
    """The frames of a span or, if it falls between two, the next one."""
    file = original(event["file"], event["content"])
    with closing(read_frames(file, zones, start_s)) as frames:
        yield next(frames)
        yield from takewhile(lambda frame: frame.time_s <= end_s, frames)
