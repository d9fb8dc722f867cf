"""Cuts a best shot from its file, or takes the crop that was kept."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from coopd.api import Box
from coopd.config.intake import Intake
from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.pictures import jpeg_bytes
from coopd.sources.decode import frame_at
from coopd.sources.footage import fingerprint
from coopd.store.queries import StoredShot

MARGIN = 1.6
"""Recognisers find the face again, and want to see the whole head."""


def shot_jpeg(shot: StoredShot, config: Config) -> bytes:
    """A best shot as a JPEG. Raises if there is neither a crop nor the original file."""
    if shot.jpeg is not None:
        return shot.jpeg
    if shot.file is None:
        raise CoopdError(
            f"passage {shot.passage} came from a live camera and no crop of it is kept; "
            "see keep_crops under [privacy]"
        )
    file = original(shot.file, shot.content)
    intake = intake_for(config, file, shot.source, shot.zones)
    frame = frame_at(file, shot.time_s, replace(intake, unsqueeze=not shot.is_as_tagged))
    return jpeg_bytes(frame.crop(Box(*shot.box).grown(MARGIN)))


def intake_for(config: Config, file: Path, source: str, earlier: Mapping[str, str]) -> Intake:
    """How to read a file, with the source's current zones.

    Raises if a picture might show what the `earlier` zones, which it was analysed with, hid.
    """
    where = config.places.config_file or "the default configuration"
    if earlier and source not in config.sources:
        raise CoopdError(
            f"source {source} had zones, which a picture must respect, but {where} has no such "
            "source; name its configuration with --config"
        )
    intake = config.intake(source if source in config.sources else config.source_of(file))
    private = {zone.name for zone in intake.zones if zone.role == "privacy"}
    for name, role in earlier.items():
        if role == "privacy" and name not in private:
            raise CoopdError(
                f"source {source} had the privacy zone {name}, which {where} lacks; name its "
                "configuration with --config or, if the zone went on purpose, run `coopd reanalyze`"
            )
    return intake


def original(name: str, content: str | None) -> Path:
    """The path of an analysed file. Raises if it is gone or its content has changed."""
    file = Path(name)
    if not file.is_file():
        raise CoopdError(f"{file} is gone, and coopd keeps no copy of it")
    if _fingerprint(file, file.stat().st_ctime_ns) != content:
        raise CoopdError(f"{file} has changed since it was analysed")
    return file


@functools.lru_cache(maxsize=64)
def _fingerprint(file: Path, changed_ns: int) -> str:
    """The time is there only to outdate the cache."""
    return fingerprint(file)
