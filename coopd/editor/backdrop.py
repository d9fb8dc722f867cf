"""A picture from a source, to draw zones on."""

from contextlib import closing, suppress
from pathlib import Path

from coopd.api import Frame
from coopd.config.schema import Config
from coopd.daemon.viewing import live_frames
from coopd.errors import CoopdError
from coopd.sources.container import BadVideoError
from coopd.sources.decode import frame_at
from coopd.sources.scan import newest_videos

FILES_TO_TRY = 5


def backdrop(config: Config, source: str, video: Path | None = None) -> Frame:
    """From the video, else the camera, else the folder's newest file. Privacy zones are blank."""
    intake, folder = config.intake(source), config.sources[source].folder
    if video:
        return frame_at(video, 0.0, intake)
    if folder is None:
        with closing(live_frames(config, source)) as frames:
            return next(frames)
    for file in newest_videos(config, folder)[:FILES_TO_TRY]:
        with suppress(BadVideoError):
            return frame_at(file, 0.0, intake)
    raise CoopdError(f"{folder} holds no readable video yet; name one with --video")
