"""The picture of any event, for commands and the site."""

from coopd.config.schema import Config
from coopd.daemon.ipc import control
from coopd.errors import CoopdError
from coopd.export.events import EventFootage
from coopd.pictures import jpeg_bytes
from coopd.store.database import Connection
from coopd.store.queries import Fields


def held_still(event: Fields, config: Config) -> bytes | None:
    """An event's JPEG, if the daemon has it in memory."""
    return None if event["file"] else control.still(config.places.state_dir, event["id"])


def still_of(db: Connection, event: Fields, config: Config, side_px: int | None = None) -> bytes:
    """A JPEG from the daemon's memory, or else from the event's file or clip."""
    if jpeg := held_still(event, config):
        return jpeg
    if footage := EventFootage.of(db, event, config):
        frame = footage.still()
        return jpeg_bytes(frame.rgb(frame.fit(side_px) if side_px else None))
    raise no_picture(event, config)


def footage_of(db: Connection, event: Fields, config: Config) -> EventFootage:
    """An event's file or clip. Raises `CoopdError` if it has neither."""
    if footage := EventFootage.of(db, event, config):
        return footage
    raise CoopdError(
        f"event {event['id']} did not come from a file, and has no clip: keep_clips under "
        "[privacy] is off, or the clip has expired or is still being recorded"
    )


def no_picture(event: Fields, config: Config) -> CoopdError:
    """The error that explains why an event has no picture."""
    if event["passage"] is None:
        return CoopdError(f"event {event['id']} is about a source, not a person, so has no picture")
    return CoopdError(
        f"event {event['id']} came from a camera, whose stills the running daemon holds for "
        f"{config.privacy.still_minutes:g} minutes; keep_clips under [privacy] keeps footage longer"
    )
