"""The worker's loop for the watched folders.

Only workers touch the files, as a read from a dead mount may never return.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from coopd.daemon.folders.ledger import stamp
from coopd.daemon.folders.sharing import share_of
from coopd.daemon.workers.channel import Channel
from coopd.daemon.workers.heartbeat import Heartbeat
from coopd.daemon.workers.messages import (
    Analyse,
    Analysed,
    Claimed,
    Known,
    Reading,
    SetAside,
    TurnOver,
)
from coopd.engine.pipeline import Pipeline
from coopd.files.analyser import FileAnalyser, FileHost
from coopd.files.neighbours import may_have_missed_a_join
from coopd.linking.tracklet import Tracklet
from coopd.sources.container import BadVideoError
from coopd.sources.scan import Stamp, stamp_of
from coopd.store.database import reading
from coopd.store.entries import FileEntry, Piece, Stretch
from coopd.store.ledger import is_known

DESCRIBE_S, TURN_S = 3.0, 5.0
"""A turn's time budgets: for reading the files' times, which order them, and for analysis."""
UPKEEP_S = 10.0


class FileWork(FileHost):
    """Carries out the daemon's orders: it describes files, claims some, and analyses them."""

    def __init__(self, channel: Channel, heartbeat: Heartbeat, pipeline: Pipeline) -> None:
        self._channel, self._heartbeat, self._config = channel, heartbeat, pipeline.config
        self._analyser = FileAnalyser(pipeline, self, waits=True)
        self._described: dict[str, dict[tuple[str, Stamp], Piece]] = {}
        """By source, a cache of the waiting files' descriptions."""
        self._stamps: dict[str, Stamp] = {}
        self._file: str | None = None

    def run(self) -> None:
        """Take turns until the daemon has gone."""
        while True:
            self._analyser.let_go()
            with suppress(TimeoutError):
                order: Analyse = self._channel.receive(Analyse, UPKEEP_S)
                self._stamps = {entry.file: stamp(entry) for entry in order.entries}
                self._file = None
                new = self._new_pieces(order.entries, {*order.again})
                own, refused = share_of(new, order.claims)
                names = [str(piece.file.file) for piece in refused]
                self._channel.send(Claimed([piece.file for piece in own], names))
                self._analyser.analyse(own, TURN_S)
                self._channel.send(TurnOver())

    def tick(self) -> None:
        self._heartbeat.beat()

    def on_look(self, piece: Piece) -> None:
        self._channel.send(Reading(str(piece.file.file), analysing=False))

    def on_frame(self, piece: Piece, share: float) -> None:
        if piece.role == "new" and piece.file.file != self._file:
            self._file = str(piece.file.file)
            self._channel.send(Reading(self._file, analysing=True))
        self._heartbeat.advance(share)

    def on_failure(self, piece: Piece, error: BadVideoError) -> None:
        self._set_aside(str(piece.file.file), error.cause)

    def save(self, stretch: Stretch, tracklets: list[Tracklet]) -> None:
        for file in (str(piece.file.file) for piece in stretch.pieces if piece.role == "new"):
            if not self._is_unchanged(file):
                raise BadVideoError(Path(file), "it changed while it was read")
        self._channel.send(Analysed(stretch, tracklets))
        self._channel.receive(None)

    def _new_pieces(self, entries: list[FileEntry], again: set[str]) -> list[Piece]:
        """The files whose content has no results. Further copies of one wait for the next turn.

        All of them wait if a stored file has a new name, as they may have to be joined to it there.
        """
        source, pieces, any_known = entries[0].source, dict[str | None, Piece](), False
        described = self._described[source] = dict(self._describe(entries))
        with reading(self._config.places.state_dir) as db:
            for (file, _), piece in described.items():
                # A file that has grown into a known one still has its own results to replace.
                is_due = piece.supersedes or file in again or may_have_missed_a_join(db, piece.file)
                if not is_due and is_known(db, source, str(piece.file.content)):
                    self._channel.send(Known(file, str(piece.file.content)))
                    any_known = True
                else:
                    pieces.setdefault(piece.file.content, piece)
        return [] if any_known else list(pieces.values())

    def _describe(self, entries: list[FileEntry]) -> Iterator[tuple[tuple[str, Stamp], Piece]]:
        earlier, deadline = (
            self._described.get(entries[0].source, {}),
            time.monotonic() + DESCRIBE_S,
        )
        self._heartbeat.progress = None
        for entry in entries:
            key = entry.file, stamp(entry)
            if key in earlier:
                yield key, earlier[key]
            elif time.monotonic() < deadline:
                self._channel.send(Reading(entry.file, analysing=False))
                try:
                    yield key, self._piece(entry)
                except BadVideoError as error:
                    self._set_aside(entry.file, error.cause)
                except OSError as error:
                    self._set_aside(entry.file, f"cannot be read: {error.strerror}")

    def _piece(self, entry: FileEntry) -> Piece:
        path, folder = Path(entry.file), self._config.sources[entry.source].folder
        assert folder is not None
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
            raise BadVideoError(path, "a link out of the watched folder; copy the file in instead")
        piece = self._analyser.describe(path, entry.source, entry.content)
        if not self._is_unchanged(entry.file):
            raise BadVideoError(path, "it changed while it was read")
        return replace(piece, keeps_ids=True, arrived_at=path.stat().st_ctime)

    def _set_aside(self, file: str, cause: str) -> None:
        self._channel.send(SetAside(file, cause if self._is_unchanged(file) else None))

    def _is_unchanged(self, file: str) -> bool:
        try:
            return stamp_of(os.lstat(file)) == self._stamps[file]
        except OSError:
            return False
