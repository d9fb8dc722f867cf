"""Cuts a best shot from its file, or takes the crop that was kept."""

import functools
from pathlib import Path

from coopd.api import Box
from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.pictures import jpeg_bytes
from coopd.sources.decode import frame_at
from coopd.sources.footage import fingerprint
from coopd.store.queries import Shot

MARGIN = 1.6
"""Recognisers find the face again, and want to see the whole head."""


def shot_jpeg(shot: Shot, config: Config) -> bytes:
    if shot.jpeg is not None:
        return shot.jpeg
    if shot.file is None:
        raise CoopdError(
            f"passage {shot.passage} came from a live camera and no crop of it is kept; "
            "see keep_crops under [privacy]"
        )
    file = original(shot.file, shot.content)
    frame = frame_at(file, shot.time_s, config.view(shot.source).zones)
    return jpeg_bytes(frame.crop(Box(*shot.box).grown(MARGIN)))


def original(name: str, content: str | None) -> Path:
    """The file that was analysed. Another under the same name would show someone else."""
    file = Path(name)
    if not file.is_file():
        raise CoopdError(f"{file} is gone, and coopd keeps no copy of it")
    if _fingerprint(file) != content:
        raise CoopdError(f"{file} has changed since it was analysed")
    return file


_fingerprint = functools.lru_cache(maxsize=64)(fingerprint)
