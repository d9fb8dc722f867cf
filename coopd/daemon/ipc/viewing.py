"""A camera's frames for a command: from the camera, or from the daemon that has its password."""

import base64
import os
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress

from coopd.api import Frame
from coopd.config.schema import Config
from coopd.daemon.ipc import control
from coopd.errors import CoopdError
from coopd.pictures import decoded
from coopd.sources.blanking import blanked
from coopd.sources.container import BadVideoError
from coopd.sources.decode import frame_at
from coopd.sources.glance import camera_frames
from coopd.sources.scan import newest_videos

POLL_S = 0.05
GLANCE_S = 0.5
"""Between the pictures that the daemon makes for someone who wants only the latest."""
FILES_TO_TRY = 5

OnKeyInterval = Callable[[float], None]


def live_frames(
    config: Config, source: str, on_key_interval: OnKeyInterval = lambda seconds: None
) -> Generator[Frame]:
    """Recent frames, with `privacy` zones blanked. `CoopdError` ends it."""
    if config.sources[source].password_credential and "CREDENTIALS_DIRECTORY" not in os.environ:
        return daemon_frames(config, source, on_key_interval)
    return camera_frames(config, source, on_key_interval)


def view_now(config: Config, source: str) -> Frame:
    """One picture: of a camera, or from a folder's newest file. Privacy zones are blank."""
    folder = config.sources[source].folder
    if folder is None:
        live = control.snapshot(config.places.state_dir)
        is_watched = live and source in (each.name for each in live.sources)
        if is_watched and os.geteuid() in (0, config.places.state_dir.stat().st_uid):
            # This spares the camera a second connection, and a refused login another try.
            with closing(daemon_frames(config, source, every_s=GLANCE_S)) as frames:
                return next(frames)
        with closing(live_frames(config, source)) as frames:
            return next(frames)
    for file in newest_videos(config, folder)[:FILES_TO_TRY]:
        with suppress(BadVideoError):
            return frame_at(file, 0.0, config.intake(source))
    raise CoopdError(f"{folder} holds no readable video yet; name one with --video")


def daemon_frames(
    config: Config,
    source: str,
    on_key_interval: OnKeyInterval = lambda seconds: None,
    every_s: float = 0.0,
) -> Generator[Frame]:
    """A camera's frames by polling the daemon, at least `every_s` apart. `CoopdError` ends it."""
    state_dir, zones = config.places.state_dir, config.view(source).zones
    first, index, last = None, 0, time.monotonic()
    while True:
        live = control.snapshot(state_dir)
        status = next(
            (each for each in (live.sources if live else ()) if each.name == source), None
        )
        if status is None:
            raise CoopdError(
                f"only the service has the password of {source}, and it is not watching that "
                "camera; run `sudo systemctl reload-or-restart coopd`, then try again"
            )
        if status.state == "offline" or time.monotonic() - last > 3 * config.daemon.offline_s:
            raise CoopdError(f"{source} ({status.address}) is offline: {status.problem}")
        on_key_interval(status.figures.key_interval_s)
        for picture in control.pictures(state_dir, source, last, every_s):
            first, last, index = first or picture.arrived, picture.arrived, index + 1
            rgb = decoded(base64.b64decode(picture.jpeg_base64))
            yield blanked(Frame.of(rgb, index - 1, last - first), zones)
        time.sleep(POLL_S)
