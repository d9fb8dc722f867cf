"""When sources were not being watched, so that "no events" is never mistaken for "all quiet"."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection, func, select

from coopd.store import caveats
from coopd.store.chains import AnyRow
from coopd.store.columns import to_ms
from coopd.store.entries import NOT_BLIND
from coopd.store.queries import Filter
from coopd.store.tables import events, files, streams
from coopd.vocabulary import BLINDING_KINDS

LOST_FILES = "file_deleted"
"""The reason of a `source_offline` that marks a loss, and has no length."""
HEARTBEAT_MS = 30_000
"""An open stream reports every 10 s. After this long, its daemon is taken to be dead."""
RETIRED_MS = 7 * 86_400_000
"""A camera that is not in the configuration, and has been away this long, is not missed."""

Span = tuple[int, int]
"""From and to, in milliseconds of Unix time."""


@dataclass(frozen=True)
class Coverage:
    """What one source missed in a period. `blind` is when it was not being watched."""

    source: str
    blind: tuple[Span, ...]
    pending_files: int
    failed_files: int
    lost_files: bool
    """Whether any were deleted before their turn."""
    caveats: Mapping[str, int] = field(default_factory=dict)
    """How many files have each kind."""
    failed_plugins: tuple[str, ...] = ()

    @property
    def blind_s(self) -> float:
        return sum(end - start for start, end in self.blind) / 1000


def coverage(db: Connection, which: Filter, cameras: Collection[str], now: float) -> list[Coverage]:
    """The sources that missed part of the filter's period. `cameras` are the configured ones."""
    since_ms = None if which.since is None else to_ms(which.since)
    until_ms = to_ms(now if which.until is None else min(now, which.until))
    blind: defaultdict[str, list[Span]] = defaultdict(list)
    lost, plugins = set(), defaultdict[str, set[str]](set)
    for fault, span in _faults(db, since_ms or 0, until_ms):
        if span[0] >= until_ms or set(fault.reasons) & set(NOT_BLIND):
            continue
        if "plugin" in fault.details:
            plugins[fault.source].add(fault.details["plugin"])
        elif LOST_FILES in fault.reasons:
            lost.add(fault.source)
        elif fault.kind in BLINDING_KINDS:
            blind[fault.source].append(span)
    for source, span in _unwatched(db, cameras, since_ms, until_ms, to_ms(now)):
        blind[source].append(span)
    unread = _unread_files(db, since_ms or 0)
    doubts = caveats.counts(db, since_ms or 0, None if which.until is None else until_ms)
    db.rollback()
    found = (
        Coverage(
            source,
            tuple(merged(blind[source], (since_ms or 0, until_ms))),
            unread.get((source, "waiting"), 0) + unread.get((source, "running"), 0),
            unread.get((source, "failed"), 0),
            source in lost,
            dict(doubts.get(source, {})),
            tuple(sorted(plugins.get(source, ()))),
        )
        for source in sorted({*blind, *lost, *plugins, *doubts, *(source for source, _ in unread)})
        if not which.sources or source in which.sources
    )
    return [each for each in found if each != Coverage(each.source, (), 0, 0, False)]


def has_footage(db: Connection, which: Filter) -> bool:
    """Whether any footage of the filter's sources and period was analysed."""
    c = streams.c
    touching = replace(which, since=None, hours=None).on(streams)
    query = select(c.id).where(*touching, c.ended_ms >= to_ms(which.since or 0), c.duration_s > 0)
    return db.scalar(query.limit(1)) is not None


def footage_ends(db: Connection, which: Filter, folders: Collection[str]) -> dict[str, int | None]:
    """When each watched folder's footage ends, unless that is after the filter's period.

    `folders` are the configured ones. One that has given no footage has `None`.
    """
    sources = {*folders, *db.scalars(select(files.c.source).distinct())}
    latest = select(func.max(streams.c.ended_ms))
    ends = {s: db.scalar(latest.filter_by(source=s)) for s in sorted(sources)}
    db.rollback()
    return {
        source: end_ms
        for source, end_ms in ends.items()
        if source in (which.sources or [source])
        and (which.until is None or (end_ms or 0) < to_ms(which.until))
    }


def merged(spans: Iterable[Span], within: Span) -> list[Span]:
    """The same time, cut to a period, as spans that are in order and do not touch."""
    result: list[Span] = []
    for start, end in sorted((max(a, within[0]), min(b, within[1])) for a, b in spans):
        if start >= end:
            continue
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(result[-1][1], end)
        else:
            result.append((start, end))
    return result


def gaps(spans: Iterable[Span], within: Span) -> list[Span]:
    """The parts of a period that the spans do not cover."""
    edges = [within[0], *(edge for span in merged(spans, within) for edge in span), within[1]]
    return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]


def _faults(db: Connection, since_ms: int, until_ms: int) -> Iterator[tuple[AnyRow, Span]]:
    c = events.c
    query = select(*c["source", "kind", "started_ms", "ended_ms", "reasons", "details"])
    query = query.where(c.passage.is_(None), c.kind.in_([*BLINDING_KINDS, "plugin_fault"]))
    for recent in c.ended_ms > since_ms, c.ended_ms.is_(None):  # An OR would miss the index.
        for row in db.execute(query.where(recent)):
            yield row, (row.started_ms, until_ms if row.ended_ms is None else row.ended_ms)


def _unwatched(
    db: Connection, cameras: Collection[str], since_ms: int | None, until_ms: int, now_ms: int
) -> Iterator[tuple[str, Span]]:
    """The time between a camera's streams, which includes any when coopd was not running."""
    c = streams.c
    live = c.content.is_(None)
    seen = db.execute(select(c.source, func.max(c.ended_ms)).where(live).group_by(c.source))
    last_seen: dict[str, int] = dict(seen.all())
    for source in {*last_seen, *cameras}:
        recent = c.ended_ms > (since_ms or 0) - HEARTBEAT_MS
        query = select(c.started_ms, c.ended_ms, c.open).where(live, c.source == source, recent)
        watched = [
            (start, now_ms if is_open and now_ms - end < HEARTBEAT_MS else end)
            for start, end, is_open in db.execute(query)
        ]
        is_retired = source not in cameras and now_ms - last_seen[source] > RETIRED_MS
        end_ms = min(until_ms, last_seen[source]) if is_retired else until_ms
        start_ms = min(watched, default=(end_ms,))[0] if since_ms is None else since_ms
        for gap in gaps(watched, (start_ms, end_ms)):
            yield source, gap


def _unread_files(db: Connection, since_ms: int) -> dict[tuple[str, str], int]:
    """Counts by source and state. A file written before the period cannot show it."""
    c = files.c
    unread = c.state.in_(["waiting", "running", "failed"]), c.mtime_ns / 1_000_000 >= since_ms
    query = select(c.source, c.state, func.count()).where(*unread).group_by(c.state, c.source)
    return {(source, state): count for source, state, count in db.execute(query)}
