"""Analyses stored files under other settings, stores nothing, and says how events would differ."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from coopd.engine.pipeline import Pipeline
from coopd.files.analyser import FileAnalyser, FileHost
from coopd.files.run import Run
from coopd.linking.tracklet import Tracklet
from coopd.records import EventRecord, Results
from coopd.sources.container import BadVideoError
from coopd.store import feed, queries
from coopd.store.columns import to_ms
from coopd.store.database import Connection
from coopd.store.dates import iso
from coopd.store.entries import Piece, Stretch, piece_at
from coopd.store.marks import SAME_EVENT_S
from coopd.store.pairing import Old, paired
from coopd.store.queries import Fields
from coopd.store.tombstones import PassageSpan


@dataclass
class _Stream:
    results: Results = field(default_factory=Results)
    pieces: list[Piece] = field(default_factory=list)


@dataclass(frozen=True)
class Difference:
    """The events that a new analysis would add, remove and keep."""

    added: list[Fields]
    removed: list[Fields]
    kept: list[Fields]
    """The last two are stored events."""


class Trial(FileHost):
    """A dry run: a `FileHost` that keeps the results in memory."""

    stores = False

    def __init__(
        self,
        pipeline: Pipeline,
        on_frame: Callable[[Piece, float], None],
        on_failure: Callable[[BadVideoError], None],
    ) -> None:
        self.analyser = FileAnalyser(pipeline, self, alone=True)
        self._on_frame, self._on_failure = on_frame, on_failure
        self._streams: list[_Stream] = []

    def on_run(self, run: Run) -> None:
        self._streams.append(_Stream())
        run.on_record = self._streams[-1].results.apply

    def on_frame(self, piece: Piece, share: float) -> None:
        self._on_frame(piece, share)

    def on_failure(self, piece: Piece, error: BadVideoError) -> None:
        self._on_failure(error)

    def save(self, stretch: Stretch, tracklets: list[Tracklet]) -> None:
        self._streams[-1].pieces += (piece for piece in stretch.pieces if piece.role == "new")

    def difference(self, db: Connection) -> Difference:
        """Compare the stored events with those found. Erased people's events are left out."""
        whole = Difference([], [], [])
        for stream in (each for each in self._streams if each.pieces):
            events = stream.results.events.values()
            found = [e for e in events if e.passage and e.start_s < stream.pieces[-1].end_s]
            stored = list(_stored(db, stream.pieces))
            pairs = paired(found, stored, _likeness)
            new = (_placed(db, e, stream.pieces) for e in found if e.number not in pairs)
            whole.added.extend(filter(None, new))
            repeated = set(pairs.values())
            for old in stored:
                (whole.kept if old in repeated else whole.removed).append(old.row)
        return whole


def _stored(db: Connection, pieces: Sequence[Piece]) -> Iterator[Old]:
    """The events about people that start in some files."""
    for piece in pieces:
        for event in queries.events_in(db, piece.file):
            if event["passage"]:
                span = PassageSpan(None, event["start_s"], event["end_s"])
                yield Old(event, span.shifted(piece.offset_s))


def _likeness(new: EventRecord, old: Old) -> tuple[float, ...] | None:
    end_s = new.end_s or new.start_s
    near = PassageSpan(None, new.start_s - SAME_EVENT_S, end_s + SAME_EVENT_S)
    if new.kind != old.row["kind"] or not near.meets(old.visit):
        return None
    return (-abs(new.start_s - old.visit.start_s) - abs(end_s - old.visit.end_s),)


def _placed(db: Connection, event: EventRecord, pieces: Sequence[Piece]) -> Fields | None:
    """Its fields, in the file in which it starts. `None` if it may be of someone erased."""
    piece = piece_at(pieces, event.start_s)
    file, ends_s = piece.file, (event.start_s, event.end_s or event.start_s)
    start_s, end_s = (round(each - piece.offset_s, 3) for each in ends_s)
    if feed.may_be_erased(db, file, start_s, end_s):
        return None
    what = {"kind": event.kind, "reasons": list(event.reasons)}
    when = {"started_at": iso(to_ms(file.started_at + start_s)), "start_s": start_s, "end_s": end_s}
    return {**what, **when, "source": file.source, "file": file.file}
