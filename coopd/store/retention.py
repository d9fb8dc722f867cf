"""Removes what has been kept long enough, a little at a time.

Ages count from when a row was stored, by the store's own clock, so a wrong date purges nothing.
"""

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, func, insert, select, true

from coopd.config.privacy import PrivacyConfig
from coopd.store import clips
from coopd.store.batch import Batch
from coopd.store.tables import changes, crops, events, expired, passages, streams

DAY_S = 86400
CHANGE_LOG_S = 30 * DAY_S
"""How far a reader of the change log may fall behind."""
DIGEST_CHARACTERS = 16
"""So much of an expired file's fingerprint stays, lest a rename have it analysed again."""
STEP_ROWS = 1000
"""Keeps each transaction short enough not to delay a live event."""


def expire(batch: Batch, privacy: PrivacyConfig) -> int:
    """Remove one batch of what has expired. Returns how many rows went: repeat until none do."""
    db, now_s = batch.db, batch.clock.reading_s
    stale = select(crops.c.passage).where(crops.c.stored_s < now_s - privacy.crop_hours * 3600)
    count = db.execute(delete(crops).where(crops.c.passage.in_(stale.limit(STEP_ROWS)))).rowcount
    count += clips.expire(batch, privacy)
    if privacy.retention_days is None:
        return count
    before_s = now_s - privacy.retention_days * DAY_S
    count += batch.remove_passages(_oldest(db, passages, before_s, ~passages.c.open), "erase")
    ended = events.c.ended_ms.is_not(None)
    count += batch.remove_events(_oldest(db, events, before_s, ended), "erase")
    unused = ~streams.c.open
    for table in events, passages:
        unused &= ~exists().where(table.c.stream == streams.c.id)
    old = streams.c.stored_s < before_s
    digests = select(func.substr(streams.c.content, 1, DIGEST_CHARACTERS))
    files = digests.where(old, unused, streams.c.content.is_not(None))
    db.execute(insert(expired).prefix_with("OR IGNORE").from_select(["digest"], files))
    return count + db.execute(delete(streams).where(old, unused)).rowcount


def trim_log(batch: Batch) -> int:
    """Remove one batch of old entries from the change log, and return how many."""
    old = _oldest(batch.db, changes, batch.clock.reading_s - CHANGE_LOG_S, true())
    return batch.db.execute(delete(changes).where(old)).rowcount


def _oldest(
    db: Connection, table: Table, before_s: float, which: ColumnElement[bool]
) -> ColumnElement[bool]:
    """Select a batch of rows stored before a reading of the store's clock.

    Ids rise with that clock, so the first rows are the oldest, and no index is needed.
    """
    first = select(*table.c["id", "stored_s"]).where(which).order_by(table.c.id).limit(STEP_ROWS)
    return table.c.id.in_([row.id for row in db.execute(first) if row.stored_s < before_s])
