"""Replicates one box's store to the fleet's database, by change data capture.

Rows are copied as they stand now, in the same transaction that moves the site's cursor. So
whichever side stops, and whenever, each row is there exactly once.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import ColumnElement, Connection, Row, Table, delete, insert, select, update

from coopd.errors import CoopdError
from coopd.store import tables
from coopd.store.columns import FLEET_ID_SPAN
from coopd.store.fleet import schema
from coopd.store.fleet.schema import ATTACHED, COPIES, sites
from coopd.store.follow import Change, changes_after, latest
from coopd.store.queries import PAGE_ROWS

ID_COLUMNS = "id", "stream", "passage", "person", "event"
SUBJECTS = {"passage": tables.passages, "event": tables.events}
KEPT_CHANGES = 100_000
"""The fleet's own change log serves `--follow` alone."""

Chooser = Callable[[ColumnElement[int], int], ColumnElement[bool]]
"""Makes a condition on a column of ids, given what has been added to them."""


@dataclass
class Mirror:
    """Copies rows from a box's `store` to its site in the fleet's `copy`."""

    store: Connection
    copy: Connection
    site: str
    base: int
    """What is added to this box's ids."""
    cursor: int

    @classmethod
    def join(cls, store: Connection, copy: Connection, site: str, box: str) -> Self:
        """Register a site, or resume it at its cursor.

        A new site follows from now on: `reconcile` brings it what came before.
        """
        now = latest(store)
        store.rollback()
        with copy.begin():
            schema.create(copy)
            row = copy.execute(select(sites).filter_by(name=site)).first()
            if row is None:
                new = insert(sites).values(name=site, box=box, cursor=now)
                row = copy.execute(new.returning(sites)).one()
        if row.box != box:
            raise CoopdError(
                f"the site {site} belongs to another box; give this one another `site`, "
                "or delete that row of the table `sites`, and with it the other box's results"
            )
        return cls(store, copy, site, row.number * FLEET_ID_SPAN, row.cursor)

    def follow(self) -> int:
        """Copy the next page of changes, and return how many there were."""
        page = changes_after(self.store, self.cursor)
        self.store.rollback()
        if not page:
            return 0
        with self.copy.begin():
            streams: set[int] = set()
            for subject, table in SUBJECTS.items():
                streams |= self._replace(
                    table, {c.subject_id for c in page if c.subject == subject}
                )
            self._replace(tables.streams, streams)
            self.copy.execute(update(sites).filter_by(name=self.site).values(cursor=page[-1].id))
            self._announce([change for change in page if change.subject == "event"])
        self.cursor = page[-1].id
        return len(page)

    def copy_live_streams(self) -> None:
        """Copy the streams that are new or were open, which the change log does not cover."""
        ours, theirs = tables.streams.c, COPIES[tables.streams].c
        with self.copy.begin():
            known = select(theirs.id - self.base).where(
                self.within(tables.streams, 0, FLEET_ID_SPAN)
            )
            last = self.copy.scalar(known.order_by(theirs.id.desc()).limit(1)) or 0
            new = select(ours.id).where(ours.id > last).order_by(ours.id).limit(PAGE_ROWS)
            ids = {*self.copy.scalars(known.where(theirs.open)), *self.store.scalars(new)}
            self._replace(tables.streams, ids)

    def copy_range(self, table: Table, start: int, stop: int) -> int:
        """Make the copy equal to the store for a range of ids. Returns how many rows it holds."""
        rows = self._read(table, (table.c.id >= start) & (table.c.id < stop))
        with self.copy.begin():
            self.copy.execute(delete(COPIES[table]).where(self.within(table, start, stop)))
            self._write(table, rows)
            self._attach(table, lambda column, base: column.between(base + start, base + stop - 1))
        return len(rows)

    def within(self, table: Table, start: int, stop: int) -> ColumnElement[bool]:
        """The copy's rows for a range of this box's ids."""
        column = COPIES[table].c.id
        return (column >= self.base + start) & (column < self.base + stop)

    def _replace(self, table: Table, ids: Collection[int]) -> set[int]:
        """Copy these rows afresh. Returns the streams of the rows that came or went."""
        rows, target = self._read(table, table.c.id.in_(ids)), COPIES[table]
        if not ids:
            return set()
        old = delete(target).where(target.c.id.in_([self.base + each for each in ids]))
        gone = self.copy.execute(old.returning(target)).all()
        self._write(table, rows)
        self._attach(table, lambda column, base: column.in_([base + each for each in ids]))
        streams = (getattr(row, "stream", None) for row in (*gone, *rows))
        return {stream % FLEET_ID_SPAN for stream in streams if stream is not None}

    def _attach(self, owner: Table, chosen: Chooser) -> None:
        """Copy afresh the rows that go with some of a table's."""
        if owner in ATTACHED:
            table, copy, key = ATTACHED[owner]
            self.copy.execute(delete(copy).where(chosen(copy.c[key], self.base)))
            if rows := self._read(table, chosen(table.c[key], 0)):
                self.copy.execute(insert(copy), [self._in_fleet(row) for row in rows])

    def _read(self, table: Table, which: ColumnElement[bool]) -> Sequence[Row[Any]]:
        rows = self.store.execute(select(table).where(which)).all()
        self.store.rollback()  # A slow server must not make the store's journal grow.
        return rows

    def _write(self, table: Table, rows: Sequence[Row[Any]]) -> None:
        if rows:
            self.copy.execute(insert(COPIES[table]), [self._in_fleet(row) for row in rows])

    def _in_fleet(self, row: Row[Any]) -> dict[str, Any]:
        values = row._asdict()
        ids = {name: self.base + values[name] for name in ID_COLUMNS if values.get(name)}
        source = {"source": f"{self.site}/{row.source}"} if "source" in values else {}
        return values | ids | source | {"site": self.site}

    def _announce(self, changes: Sequence[Change]) -> None:
        if not changes:
            return
        schema.lock(self.copy)  # Ids must commit in order, or a follower would skip some.
        log = schema.changes
        rows = [
            {"subject": c.subject, "subject_id": self.base + c.subject_id, "action": c.action}
            for c in changes
        ]
        self.copy.execute(insert(log), rows)
        self.copy.execute(delete(log).where(log.c.id < latest(self.copy) - KEPT_CHANGES))
