"""Gives linked passages one `person`."""

import itertools
from collections.abc import Iterable

from sqlalchemy import Connection, delete, insert, select

from coopd.records import Link
from coopd.store.batch import Batch
from coopd.store.queries import PAGE_ROWS
from coopd.store.tables import links, passages


def put(batch: Batch, link: Link) -> None:
    """Give a passage its anchor's person, or a new one if the link has no anchor.

    A link to or from a passage that has gone since is passed over.
    """
    stored = persons(batch.db, pair := {link.passage, link.anchor or link.passage})
    if stored.keys() != pair:
        return
    batch.db.execute(delete(links).filter_by(passage=link.passage))
    if link.anchor:
        batch.db.execute(
            insert(links), {"passage": link.passage, "confidence": round(link.confidence, 2)}
        )
    person = stored[link.anchor] if link.anchor else batch.ids.take("person")
    if person != stored[link.passage]:
        batch.change(passages, link.passage, {"person": person}, "update")


def persons(db: Connection, passage_ids: Iterable[int]) -> dict[int, int]:
    """The person of each of these passages that is stored, by the passage's id."""
    found: dict[int, int] = {}
    for page in itertools.batched(passage_ids, PAGE_ROWS, strict=False):
        query = select(*passages.c["id", "person"]).where(passages.c.id.in_(page))
        found |= {row.id: row.person for row in db.execute(query)}
    return found
