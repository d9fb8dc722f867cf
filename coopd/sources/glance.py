"""A short look through a camera, for commands that connect to it themselves."""

from collections.abc import Callable, Generator

from coopd.api import Frame
from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.sources.address import Address
from coopd.sources.blanking import blanked
from coopd.sources.camera import CameraConnection, OfflineError

WAIT_S = 1.0


def camera_frames(
    config: Config, name: str, on_key_interval: Callable[[float], None] = lambda seconds: None
) -> Generator[Frame]:
    """Recent frames from one connection, with `privacy` zones blanked. `CoopdError` ends it."""
    source = config.sources[name]
    address, zones = Address.of(source), source.intake().zones
    connection = CameraConnection(address, source, config.daemon.offline_s)
    try:
        while True:
            if frame := connection.take(WAIT_S):
                on_key_interval(connection.key_interval_s)
                yield blanked(frame, zones)
    except OfflineError as error:
        raise CoopdError(f"{name} ({address.shown}) is offline: {error}") from None
    finally:
        connection.close(WAIT_S)
