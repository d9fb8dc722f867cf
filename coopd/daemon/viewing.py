"""A camera's frames for a command: from the camera, or from the daemon that has its password."""

import base64
import os
import time
from collections.abc import Callable, Generator

import cv2
import numpy as np

from coopd.api import Frame
from coopd.config.schema import Config
from coopd.daemon import control
from coopd.errors import CoopdError
from coopd.sources.blanking import blanked
from coopd.sources.glance import camera_frames

POLL_S = 0.05

OnKeyInterval = Callable[[float], None]


def live_frames(
    config: Config, source: str, on_key_interval: OnKeyInterval = lambda seconds: None
) -> Generator[Frame, None, None]:
    """Recent frames, with `privacy` zones blanked. `CoopdError` ends it."""
    if config.sources[source].password_credential and "CREDENTIALS_DIRECTORY" not in os.environ:
        return daemon_frames(config, source, on_key_interval)
    return camera_frames(config, source, on_key_interval)


def daemon_frames(
    config: Config, source: str, on_key_interval: OnKeyInterval = lambda seconds: None
) -> Generator[Frame, None, None]:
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
        for picture in control.pictures(state_dir, source, last):
            first, last, index = first or picture.arrived, picture.arrived, index + 1
            data = np.frombuffer(base64.b64decode(picture.jpeg_base64), np.uint8)
            rgb = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB), np.uint8)
            yield blanked(Frame.of(rgb, index - 1, last - first), zones)
        time.sleep(POLL_S)
