"""A short look through a camera, for commands that run beside the daemon or without it."""

from collections.abc import Generator

from coopd.api import Frame
from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.sources.address import Address
from coopd.sources.camera import Connection, OfflineError

WAIT_S = 1.0


def live_frames(config: Config, source: str) -> Generator[Frame, None, None]:
    """Recent frames from one connection, with `privacy` zones blanked. `CoopdError` ends it."""
    address = Address.of(config.sources[source])
    connection = Connection(address, config.daemon.offline_s)
    try:
        while True:
            if frame := connection.take(WAIT_S, config.view(source).zones):
                yield frame
    except OfflineError as error:
        raise CoopdError(f"{source} ({address.shown}) is offline: {error}") from None
    finally:
        connection.close(WAIT_S)
