"""A picture from a source, to draw zones on."""

from contextlib import closing
from pathlib import Path

from coopd.api import Frame
from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.sources.container import BadVideoError
from coopd.sources.decode import frame_at
from coopd.sources.folder import scan
from coopd.sources.glance import live_frames

FILES_TO_TRY = 5


def backdrop(config: Config, source: str, video: Path | None = None) -> Frame:
    """From the video, else the camera, else the folder's newest file. Privacy zones are blank."""
    zones, folder = config.view(source).zones, config.sources[source].folder
    if video:
        return frame_at(video, 0.0, zones)
    if folder is None:
        with closing(live_frames(config, source)) as frames:
            return next(frames)
    others = [str(other.folder) for other in config.sources.values() if other.folder]
    newest_first = sorted(scan(str(folder), others), key=lambda found: -found[1].mtime_ns)
    for name, _ in newest_first[:FILES_TO_TRY]:
        try:
            return frame_at(Path(name), 0.0, zones)
        except BadVideoError:
            continue
    raise CoopdError(f"{folder} holds no readable video yet; name one with --video")
