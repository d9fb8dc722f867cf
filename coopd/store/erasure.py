"""Erases results from one database."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Select,
    Table,
    and_,
    delete,
    false,
    func,
    insert,
    literal,
    null,
    or_,
    select,
    true,
)

from coopd.errors import CoopdError
from coopd.store import periods, tombstones
from coopd.store.batch import Batch
from coopd.store.clips import showing
from coopd.store.columns import MAX_ID, to_ms
from coopd.store.database import holds
from coopd.store.entries import Erased, Erasure
from coopd.store.tables import (
    clips,
    crops,
    erased_periods,
    erasures,
    events,
    faults,
    passages,
    streams,
    unfinished_erasures,
)
from coopd.store.tombstones import PassageSpan, Screen

MAX_FILES_NAMED = 20


def survey(db: Connection, erasure: Erasure) -> Erased:
    """What an erasure would take from this database, and the videos that show the same people."""
    chosen = select(passages.c.id).where(_passages(erasure))
    return Erased(
        passages=_count(db, passages, _passages(erasure)),
        events=_count(db, events, events.c.passage.in_(chosen))
        + _count(db, events, _loose_events(erasure)),
        crops=_count(db, crops, crops.c.passage.in_(chosen)),
        backups=(),
        out_of_reach=tuple(_videos(db, erasure)),
        clips=_count(db, clips, _clips(erasure)) if holds(db, clips) else 0,
    )


def passage_ids(db: Connection, erasure: Erasure) -> Sequence[int]:
    """Those that an erasure would take, oldest first."""
    chosen = select(passages.c.id).where(_passages(erasure))
    return db.scalars(chosen.order_by(passages.c.started_ms)).all()


def erase(batch: Batch, erasure: Erasure) -> int:
    """Remove what matches, leaving tombstones. Returns how many rows went."""
    tombstones.bury(batch.db, _passages(erasure))
    batch.db.execute(delete(clips).where(_clips(erasure)))
    count = batch.remove_passages(_passages(erasure), "erase")
    count += batch.remove_events(_loose_events(erasure), "erase")
    if _is_of_everyone(erasure):
        _bury_period(batch.db, erasure)
        if erasure.since is None and erasure.until is None:
            batch.db.execute(delete(streams).filter_by(source=erasure.source, open=False))
    return count


def begin(batch: Batch, erasure: Erasure) -> None:
    """Erase from the current database, and note that its copies and remains are still to do."""
    erase(batch, erasure)
    if _is_of_everyone(erasure):
        periods.add(batch.db, erasure, batch.clock.wall_s)
    # Should it be finished later, it must spare what has been stored and backed up since.
    until = min(batch.clock.wall_s, erasure.until or math.inf)
    owed = replace(erasure, until=until) if _is_of_everyone(erasure) else erasure
    batch.db.execute(insert(unfinished_erasures), {"erasure": asdict(owed)})


def unfinished(db: Connection) -> list[Erasure]:
    """The erasures that backups or free space may still hold rows of, oldest first."""
    oldest_first = select(unfinished_erasures.c.erasure).order_by(unfinished_erasures.c.id)
    return [Erasure(**fields) for fields in db.scalars(oldest_first)]


def carry_over(current: Connection, copy: Batch) -> int:
    """Repeat on an older copy every erasure that the current database remembers."""
    stones = select(*erasures.c[tombstones.COLUMNS])
    missing = set(current.execute(stones)) - set(copy.db.execute(stones))
    if missing:
        copy.db.execute(insert(erasures), [row._asdict() for row in missing])
    if holds(current, erased_periods):
        periods.carry_over(current, copy.db)
    count = 0
    for footage in {row.footage for row in missing}:
        screen = Screen.of(current, footage)
        numbers = {visit.number for visit in screen.erased}
        stream_id = footage.removeprefix("stream ")
        is_live = stream_id != footage
        origin = streams.c.id == int(stream_id) if is_live else streams.c.content == footage
        found = select(passages.c.id, *passages.c[PassageSpan._fields]).join(streams).where(origin)
        for passage_id, *visit in copy.db.execute(found).all():
            if visit[0] in numbers if is_live else screen.stops(PassageSpan(*visit)):
                count += copy.remove_passages(passages.c.id == passage_id, "erase")
    return count


def _is_of_everyone(erasure: Erasure) -> bool:
    if erasure == Erasure(dry_run=erasure.dry_run):
        raise CoopdError("say what to erase: --passage, --person, --source, --since or --until")
    return erasure.passage is None and erasure.person is None


def _within(table: FromClause, erasure: Erasure) -> ColumnElement[bool]:
    """Rows of the source that touch the period at all."""
    terms = []
    if erasure.source is not None:
        terms.append(table.c.source == erasure.source)
    if erasure.since is not None:
        terms.append(or_(table.c.ended_ms >= to_ms(erasure.since), table.c.ended_ms.is_(None)))
    if erasure.until is not None:
        terms.append(table.c.started_ms < to_ms(erasure.until))
    return and_(true(), *terms)


def _passages(erasure: Erasure) -> ColumnElement[bool]:
    if _is_of_everyone(erasure):
        return _within(passages, erasure) | passages.c.id.in_(_in_other_sources(erasure))
    named, origin = passages.alias(), streams.alias()
    ids = {named.c.id: erasure.passage, named.c.person: erasure.person}
    terms = [column == value for column, value in ids.items() if value is not None]
    # A file that was analysed for two sources holds the same passage twice.
    twin, twins_origin = passages.alias(), streams.alias()
    same_footage = or_(twins_origin.c.id == origin.c.id, twins_origin.c.content == origin.c.content)
    same_visit = (twin.c[name] == named.c[name] for name in PassageSpan._fields)
    chosen = (
        select(twin.c.id)
        .join_from(named, origin, named.c.stream == origin.c.id)
        .join(twins_origin, same_footage)
        .join(twin, and_(twin.c.stream == twins_origin.c.id, *same_visit))
        .where(_within(named, erasure), *terms)
    )
    return passages.c.id.in_(chosen)


def _clips(erasure: Erasure) -> ColumnElement[bool]:
    """The clips to erase, with those of other people's events in which the erased may be seen."""
    return _within(clips, erasure) if _is_of_everyone(erasure) else showing(_passages(erasure))


def _in_other_sources(erasure: Erasure) -> Select[int]:
    """The period's passages where its files were analysed again, and perhaps dated otherwise."""
    origin, copy, twin = streams.alias(), streams.alias(), passages.alias()
    query = (
        select(twin.c.id)
        .join_from(origin, copy, (copy.c.content == origin.c.content) & (copy.c.id != origin.c.id))
        .join(twin, twin.c.stream == copy.c.id)
        .where(_within(origin, erasure))
    )
    if erasure.since is not None:
        query = query.where(origin.c.started_ms + twin.c.end_s * 1000 >= to_ms(erasure.since))
    if erasure.until is not None:
        query = query.where(origin.c.started_ms + twin.c.start_s * 1000 < to_ms(erasure.until))
    return query


def _loose_events(erasure: Erasure) -> ColumnElement[bool]:
    """Events with no passage. A fault that is still open stays: it is the source's state now."""
    if not _is_of_everyone(erasure):
        return false()
    is_over = events.c.id.not_in(select(faults.c.event))
    return and_(events.c.passage.is_(None), is_over, _within(events, erasure))


def _bury_period(db: Connection, erasure: Erasure) -> None:
    """Leave a tombstone over the period in each file, for people whom a later analysis finds."""

    def offset_s(moment: float | None, default: int) -> ColumnElement[float]:
        if moment is None:
            return literal(float(default))
        return (to_ms(moment) - streams.c.started_ms) / 1000.0

    span = offset_s(erasure.since, 0), offset_s(erasure.until, MAX_ID)
    stretches = select(streams.c.content, null(), *span)
    touched = stretches.where(streams.c.content.is_not(None), _within(streams, erasure))
    db.execute(insert(erasures).from_select(tombstones.COLUMNS, touched))


def _videos(db: Connection, erasure: Erasure) -> Iterator[str]:
    shown_in = streams.c.id.in_(select(passages.c.stream).where(_passages(erasure)))
    query = select(streams.c.file).where(shown_in, streams.c.file.is_not(None)).distinct()
    later = tombstones.later_footage(_passages(erasure)).subquery()
    names = sorted({*db.scalars(query), *db.scalars(select(later.c.file).distinct())})
    yield from (f"the video {name}" for name in names[:MAX_FILES_NAMED])
    if len(names) > MAX_FILES_NAMED:
        yield f"{len(names) - MAX_FILES_NAMED} more videos"


def _count(db: Connection, table: Table, which: ColumnElement[bool]) -> int:
    return db.execute(select(func.count()).select_from(table).where(which)).scalar_one()
