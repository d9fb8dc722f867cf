"""Describes, analyses and saves files. Those that carry on from each other are one stream."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from coopd.engine.pipeline import Pipeline
from coopd.files.joins import Joiner, meeting_groups, times_meet
from coopd.files.neighbours import Neighbours
from coopd.files.run import Run
from coopd.linking.tracklet import Tracklet
from coopd.sources.container import BadVideoError
from coopd.sources.footage import describe
from coopd.store.chains import lineage_of, stored_file
from coopd.store.database import reading
from coopd.store.entries import Piece, StreamInfo, Stretch

SAVE_EVERY_S = 5.0
"""Work between saves in a run of consecutive files. Saving after each short one is slower."""
MAX_CANDIDATES = 8
"""How many of the waiting files are tried as a stream's next."""
WAITING_RUNS = 2
"""For each source, the streams that are kept for files still to come."""
IDLE_S = 120.0
"""A waiting stream is then dropped, with its appearance descriptors. A replay restores it."""


class FileHost:
    """The callbacks of whoever asked for the analysis. Only the last two must be overridden."""

    stores = True
    """Otherwise it is a trial, and what is learnt of the camera is not kept either."""

    def tick(self) -> None:
        """A sign of life, during work that analyses no frame."""

    def on_look(self, piece: Piece) -> None:
        """A file is about to be decoded, to see where it belongs."""

    def on_run(self, run: Run) -> None:
        """A new stream is about to get its first frame."""

    def on_frame(self, piece: Piece, share: float) -> None:
        """So much of a file has been read. It may be called from another thread."""

    def on_failure(self, piece: Piece, error: BadVideoError) -> None:
        """A new file turned out to be bad, and is left out."""
        raise NotImplementedError

    def save(self, stretch: Stretch, tracklets: list[Tracklet]) -> None:
        """Store results before returning. `BadVideoError` says that one of their files changed."""
        raise NotImplementedError


class FileAnalyser:
    """Joins files into streams, analyses those, and hands the results to its host.

    Results are saved as if the footage ended with the newest file, so no alert waits for the next.
    That one may then extend or retract an event.
    """

    def __init__(
        self, pipeline: Pipeline, host: FileHost, *, waits: bool = False, alone: bool = False
    ) -> None:
        """If it `waits`, streams stay open across calls. If `alone`, stored files are ignored."""
        self._pipeline, self._host, self._waits = pipeline, host, waits
        self._neighbours = None if alone else Neighbours(pipeline, host.tick)
        self._queue: deque[Piece] = deque()
        self._asked: set[str | None] = set()
        """The contents that the queue has, or replaces. They are never replayed as neighbours."""
        self._waiting: dict[Run, float] = {}

    def describe(self, path: Path, source: str, earlier: str | None = None) -> Piece:
        """Read a file's fingerprint and times. Raises `BadVideoError`.

        `earlier` is the content that was last stored under this name.
        """
        config = self._pipeline.config
        with reading(config.places.state_dir) if earlier else nullcontext() as db:
            old = db and stored_file(db, source, earlier)
            ancestor = lineage_of(db, old.id) if db and old else None
        footage = describe(path, config.sources.get(source), self._host.tick, ancestor)
        when = footage.started_at.timestamp(), footage.time_basis
        made = self._pipeline.provenance(source)
        file = StreamInfo(source, *when, made, str(path), footage.fingerprint, footage.duration_s)
        is_same = earlier == file.content
        has_grown = footage.has_grown and not is_same
        if old and (is_same or has_grown) and file.time_basis == old.file.time_basis == "mtime":
            file = replace(file, started_at=old.file.started_at)  # It has been touched since.
        return Piece(
            file,
            supersedes=earlier if has_grown else None,
            frames=footage.frames,
            lineage=footage.lineage,
            caveats=footage.caveats,
            arrived_at=time.time(),
        )

    def analyse(self, pieces: Iterable[Piece], for_s: float = math.inf) -> None:
        """Analyse files of one source and of distinct content, or those that `for_s` allows."""
        self._queue = deque(chain.from_iterable(meeting_groups(pieces)))
        self._asked = {c for p in self._queue for c in (p.file.content, p.supersedes)}
        deadline = time.monotonic() + for_s
        while self._queue:
            run = None
            try:
                run, first = self._start(self._queue[0])
                self._play(run, first, deadline)
            except BadVideoError as error:
                self._recover(run, error)
            if time.monotonic() > deadline:
                return

    def let_go(self) -> None:
        """Drop the streams that have waited too long for their next file."""
        self._waiting = {
            run: s for run, s in self._waiting.items() if time.monotonic() - s < IDLE_S
        }

    def _start(self, piece: Piece) -> tuple[Run, Piece]:
        """The stream that a file belongs to, wound on to it, and the file in its place there."""
        self._host.on_look(piece)
        for run in reversed(self._waiting):
            if run.source == piece.file.source and (placed := self._placed(run, piece)):
                del self._waiting[run]
                return run, placed
        began_s, lead = 0.0, list[Piece]()
        if self._neighbours:
            began_s, lead = self._neighbours.before(piece.file, self._asked)
        run = Run(self._pipeline, piece.file.source, saves_camera=self._host.stores)
        self._host.on_run(run)
        if lead:  # A stream's time starts at 0.
            run.play((replace(p, offset_s=p.offset_s - began_s) for p in lead), self._host.on_frame)
            run.settle()
        return run, replace(piece, offset_s=0 - began_s)

    def _play(self, run: Run, first: Piece, deadline: float) -> None:
        following: Piece | None = first
        while following:
            pieces = _Until(self._from(run, following), time.monotonic() + SAVE_EVERY_S)
            run.play(pieces, self._host.on_frame)
            following = pieces.left_over
            open_ended = run.as_if_ended() if self._waits and not following else None
            stretch = run.so_far() if following else open_ended or run.ended()
            self._host.save(stretch, run.take_tracklets())
            contents = {piece.file.content for piece in run.pieces}
            self._asked -= contents
            self._waiting = {
                r: s for r, s in self._waiting.items() if r.last.file.content not in contents
            }
            run.settle()
            if open_ended or (following and time.monotonic() > deadline):
                self._keep(run)
                return

    def _from(self, run: Run, first: Piece) -> Iterator[Piece]:
        """A piece and those that follow it. Each is chosen once the one before has been read."""
        piece: Piece | None = first
        new_until_s = first.end_s
        while piece:
            yield piece
            if piece.role == "new":
                new_until_s = run.last.end_s
                self._queue.remove(next(p for p in self._queue if p.file == piece.file))
            candidates = list(islice(self._queue, MAX_CANDIDATES))
            if self._neighbours:
                skip = self._asked | {each.file.content for each in run.pieces}
                candidates += self._neighbours.after(run.last, run.last.end_s - new_until_s, skip)
            candidates.sort(key=lambda each: each.file.started_at)
            piece = next(filter(None, (self._placed(run, each) for each in candidates)), None)

    def _placed(self, run: Run, piece: Piece) -> Piece | None:
        """The piece at its offset in a stream, or `None` if it does not carry that stream on."""
        last = run.last
        if piece.supersedes == last.file.content and piece.file.duration_s > last.file.duration_s:
            return replace(piece, offset_s=last.offset_s)
        intake = self._pipeline.config.intake(run.source)
        if piece.role == "new" and times_meet(last.file, piece.file):
            self._host.on_look(piece)
        shift_s = Joiner(intake, self._host.tick).find(last.file, piece.file, run.last_two)
        return None if shift_s is None else replace(piece, offset_s=last.offset_s + shift_s)

    def _keep(self, run: Run) -> None:
        self._waiting[run] = time.monotonic()
        for old in [each for each in self._waiting if each.source == run.source][:-WAITING_RUNS]:
            del self._waiting[old]

    def _recover(self, run: Run | None, error: BadVideoError) -> None:
        """The stream has seen bad footage, so it is given up, and its good files are done again."""
        unsaved = (piece for piece in (run.pieces if run else ()) if piece.role == "new")
        pieces = {piece.file.file: piece for piece in (*unsaved, *self._queue)}
        if bad := pieces.pop(str(error.path), None):
            self._asked.discard(bad.file.content)
            self._host.on_failure(bad, error)
        elif self._neighbours:
            self._neighbours.unreadable.add(str(error.path))
        self._queue = deque(chain.from_iterable(meeting_groups(pieces.values())))


class _Until:
    """Pieces until a deadline. It stops only before a new file, which a restart would find."""

    def __init__(self, pieces: Iterator[Piece], deadline: float) -> None:
        self._pieces, self._deadline = pieces, deadline
        self.left_over: Piece | None = None

    def __iter__(self) -> Iterator[Piece]:
        for count, piece in enumerate(self._pieces):
            if count and piece.role == "new" and time.monotonic() > self._deadline:
                self.left_over = piece
                return
            yield piece
