"""The clips of cameras' events that `keep_clips` asks for: a file each, and a row that owns it.

A file that has no row is deleted, so erasure and retention need only remove rows.
"""

import base64
import logging
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select

from coopd.config.privacy import PrivacyConfig
from coopd.private_file import write_private
from coopd.records import ClipRecord, TimedBox
from coopd.store import periods, tombstones
from coopd.store.batch import Batch
from coopd.store.columns import to_ms
from coopd.store.database import holds
from coopd.store.lock import FOLDER_MODE, match_folder_owner
from coopd.store.tables import clips, events, passages

log = logging.getLogger(__name__)

FOLDER = "clips"


@dataclass(frozen=True)
class Clip:
    """A kept clip, with the boxes of its event's subject."""

    file: Path
    started_at: float
    boxes: list[TimedBox]


def find(db: Connection, state_dir: Path, event_id: int) -> Clip | None:
    """An event's clip, if one is kept."""
    row = holds(db, clips) and db.execute(select(clips).filter_by(event=event_id)).first()
    return Clip(_file(state_dir, event_id), row.started_ms / 1000, row.boxes) if row else None


def kept(db: Connection) -> set[int]:
    """The ids of the events that have a clip."""
    return set(db.scalars(select(clips.c.event))) if holds(db, clips) else set()


def keep(batch: Batch, state_dir: Path, event_id: int, clip: ClipRecord) -> None:
    """Store an event's clip, unless the event or anyone in it was erased during the recording."""
    db = batch.db
    event = db.execute(select(events).filter_by(id=event_id)).first()
    if event is None or any(tombstones.is_buried(db, event.stream, n) for n in clip.passages):
        return
    started_ms, ended_ms = (
        event.started_ms + to_ms(each - event.start_s) for each in (clip.start_s, clip.end_s)
    )
    if periods.covers(db, event.source, started_ms, ended_ms):
        return
    video, file = base64.b64decode(clip.mp4_base64), _file(state_dir, event_id)
    try:
        file.parent.mkdir(FOLDER_MODE, exist_ok=True)
        match_folder_owner(file.parent)
        write_private(file, video)
        match_folder_owner(file)
    except OSError as error:  # Waiting for room would hold up the events behind it.
        log.error("the clip of event %d is lost: %s", event_id, error.strerror)
        return
    row = {"event": event_id, "source": event.source, "size": len(video), "boxes": clip.boxes}
    when = {"started_ms": started_ms, "ended_ms": ended_ms, "stored_s": batch.clock.reading_s}
    db.execute(insert(clips).prefix_with("OR REPLACE"), row | when)


def showing(which: ColumnElement[bool]) -> ColumnElement[bool]:
    """The clips that were recorded while any of some passages was in view."""
    ours, theirs = clips.c, passages.c
    overlaps = theirs.started_ms <= ours.ended_ms, theirs.ended_ms >= ours.started_ms
    return exists().where(which, theirs.source == ours.source, *overlaps)


def expire(batch: Batch, privacy: PrivacyConfig) -> int:
    """Remove the rows of clips that are too old, then the oldest until the rest fit."""
    c = clips.c
    newer_bytes = func.sum(c.size).over(order_by=(c.stored_s.desc(), c.event.desc()))
    sizes = select(c.event, newer_bytes.label("total")).subquery()
    surplus = select(sizes.c.event).where(sizes.c.total > privacy.clips_max_mb * 1e6)
    is_old = c.stored_s < batch.clock.reading_s - privacy.clip_hours * 3600
    return batch.db.execute(delete(clips).where(is_old | c.event.in_(surplus))).rowcount


def sweep(db: Connection, state_dir: Path) -> None:
    """Delete the files that no row owns."""
    owned = {_file(state_dir, event_id) for event_id in kept(db)}
    for file in set((state_dir / FOLDER).glob("*")) - owned:
        if file.is_file():
            file.unlink(missing_ok=True)


def _file(state_dir: Path, event_id: int) -> Path:
    return state_dir / FOLDER / f"{event_id}.mp4"
