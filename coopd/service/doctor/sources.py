"""The daemon and its cameras."""

import os
from collections.abc import Iterator

from coopd.config.schema import Config
from coopd.daemon.control import snapshot
from coopd.daemon.snapshot import SourceStatus
from coopd.service.doctor.finding import Finding, Result
from coopd.sources.address import Address
from coopd.sources.camera import Connection, OfflineError

POLL_S = 0.25
RESULTS: dict[str, Result] = {
    "offline": "failure",
    "stalled": "failure",
    "degraded": "warning",
    "overloaded": "warning",
    "starting": "warning",
}


def daemon(config: Config) -> Iterator[Finding]:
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
    """A camera that the daemon has is left to it: some serve only one viewer."""
    live = snapshot(config.places.state_dir)
    taken = [source for source in live.sources if source.kind == "camera"] if live else []
    yield from map(_as_daemon_sees, taken)
    trials = []
    for name, source in config.sources.items():
        if source.camera is None or any(each.name == name for each in taken):
            continue
        if source.password_credential and "CREDENTIALS_DIRECTORY" not in os.environ:
            yield Finding("warning", name, "not tried, as only the service has its password")
        else:
            address = Address.of(source)
            trials.append((name, address, Connection(address, (), config.daemon.offline_s)))
    # All are connecting by now, so the dead ones run out of time together.
    yield from (_first_picture(*trial) for trial in trials)


def _as_daemon_sees(source: SourceStatus) -> Finding:
    detail = f"{source.address} is {source.state}" + f": {source.problem}" * bool(source.problem)
    return Finding(RESULTS.get(source.state, "ok"), source.name, detail)


def _first_picture(name: str, address: Address, connection: Connection) -> Finding:
    try:
        while (frame := connection.take(POLL_S)) is None:
            pass
    except OfflineError as error:
        return Finding("failure", name, f"{address.shown} is offline: {address.masked(str(error))}")
    finally:
        connection.close(POLL_S)
    width, height = frame.size
    return Finding("ok", name, f"{address.shown} sends pictures of {width}x{height}")
