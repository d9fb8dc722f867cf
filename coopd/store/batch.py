"""One transaction. Events and passages change only through it, so the change log misses nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Table, delete, insert, select, update

from coopd.store.clock import Clock
from coopd.store.ids import Ids
from coopd.store.tables import changes, crops, events, outcomes, passages

Action = Literal[
    "open", "update", "close", "acknowledge", "mark", "shot", "final_shot", "retract", "erase"
]
"""`retract` withdraws a result as wrong or replaced; `erase` also stands for expiry."""
RESPONSES = "acknowledge", "mark"

_SUBJECTS = {events: "event", passages: "passage"}


@dataclass(frozen=True)
class Batch:
    """A write transaction, with the source of ids and the clock's reading."""

    db: Connection
    ids: Ids
    clock: Clock

    def add(
        self, table: Table, values: Mapping[str, Any], action: Action, reserved: int | None = None
    ) -> int:
        """Insert an event or a passage, log that, and return its id.

        A `reserved` id is used if it is free. It is taken only in a backup that was put under a
        running daemon.
        """
        is_free = reserved and not self.db.scalar(select(table.c.id).filter_by(id=reserved))
        row_id = reserved if reserved and is_free else self.ids.take(_SUBJECTS[table])
        self.db.execute(insert(table), {**values, "id": row_id, "stored_s": self.clock.reading_s})
        self.log(table, [row_id], action)
        return row_id

    def change(self, table: Table, row_id: int, values: Mapping[str, Any], action: Action) -> None:
        """Update an event or a passage, and log that."""
        self.db.execute(update(table).where(table.c.id == row_id), values)
        self.log(table, [row_id], action)

    def remove_events(self, which: ColumnElement[bool], action: Action) -> int:
        """Remove events. An open fault must be closed first."""
        return self._remove(events, which, action)

    def remove_passages(self, which: ColumnElement[bool], action: Action) -> int:
        """Remove passages with their events, crops and outcomes."""
        chosen = select(passages.c.id).where(which)
        self._remove(events, events.c.passage.in_(chosen), action)
        for table in crops, outcomes:
            self.db.execute(delete(table).where(table.c.passage.in_(chosen)))
        return self._remove(passages, which, action)

    def log(self, table: Table, row_ids: Iterable[int], action: Action) -> None:
        """Append an entry to the change log for each of these rows."""
        same = {"subject": _SUBJECTS[table], "action": action, "stored_s": self.clock.reading_s}
        if rows := [{**same, "id": self.ids.take("change"), "subject_id": i} for i in row_ids]:
            self.db.execute(insert(changes), rows)

    def _remove(self, table: Table, which: ColumnElement[bool], action: Action) -> int:
        count = 0
        chosen = self.db.scalars(select(table.c.id).where(which))
        for row_ids in chosen.partitions(10_000):  # Bounds memory when a whole source goes.
            self.log(table, row_ids, action)
            count += len(row_ids)
        self.db.execute(delete(table).where(which))
        return count
