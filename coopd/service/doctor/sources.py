"""The doctor's checks of the running daemon and of the cameras."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from coopd.config.schema import Config
from coopd.daemon.ipc.control import snapshot
from coopd.daemon.ipc.snapshot import SourceStatus
from coopd.errors import CoopdError
from coopd.service.doctor.finding import Finding, Result
from coopd.sources.glance import camera_frames

MAX_TRIED_AT_ONCE = 16
RESULTS: dict[str, Result] = {
    "offline": "failure",
    "stalled": "failure",
    "degraded": "warning",
    "overloaded": "warning",
    "starting": "warning",
}


def daemon(config: Config) -> Iterator[Finding]:
    """Check that the daemon runs and can store results, and report its folders' states."""
    live = snapshot(config.places.state_dir)
    if live is None:
        yield Finding("warning", "", "not running")
        return
    yield Finding("ok", "", f"running as process {live.pid}")
    if live.reload_error:
        yield Finding("warning", "", f"the last reload was refused: {live.reload_error}")
    if live.store_error:
        yield Finding("failure", "", f"results are held back: {live.store_error}")
    yield from (_as_daemon_sees(source) for source in live.sources if source.kind == "folder")


def cameras(config: Config) -> Iterator[Finding]:
    """Check that each camera sends pictures.

    For one that the daemon has, the daemon's state is reported: some serve only one viewer.
    """
    live = snapshot(config.places.state_dir)
    taken = {each.name: each for each in live.sources if each.kind == "camera"} if live else {}
    yield from map(_as_daemon_sees, taken.values())
    names = [name for name, source in config.sources.items() if source.camera and name not in taken]
    with ThreadPoolExecutor(MAX_TRIED_AT_ONCE) as pool:
        yield from pool.map(partial(_try_camera, config), names)


def _as_daemon_sees(source: SourceStatus) -> Finding:
    detail = ": ".join(filter(None, [f"{source.address} is {source.state}", source.problem]))
    return Finding(RESULTS.get(source.state, "ok"), source.name, detail)


def _try_camera(config: Config, name: str) -> Finding:
    if config.sources[name].password_credential and "CREDENTIALS_DIRECTORY" not in os.environ:
        return Finding("warning", name, "not tried, as only the service has its password")
    try:
        with closing(camera_frames(config, name)) as frames:
            width, height = next(frames).size
    except CoopdError as error:
        return Finding("failure", name, str(error))
    return Finding("ok", name, f"sends pictures of {width}x{height}")
