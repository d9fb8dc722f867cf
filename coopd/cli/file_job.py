"""Analyses files for a command: a bar while it lasts, and each file's counts afterwards."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from coopd.cli.progress import Failures, bar
from coopd.daemon.control import writing
from coopd.engine.pipeline import Pipeline
from coopd.files.analyser import FileAnalyser, Host
from coopd.files.joins import meeting_groups
from coopd.sources.container import BadVideoError
from coopd.store.chains import stored_file, stored_in
from coopd.store.database import reading
from coopd.store.entries import Piece, Stored, Stretch


@dataclass(frozen=True)
class Done:
    piece: Piece
    stored: Stored
    wall_s: float


class FileJob(Host):
    def __init__(
        self, pipeline: Pipeline, holder: str, failures: Failures, *, alone: bool = False
    ) -> None:
        self.analyser = FileAnalyser(pipeline, self, alone=alone)
        self._config, self._holder, self._failures = pipeline.config, holder, failures
        self._done: list[tuple[Piece, float]] = []
        self._since_s = time.perf_counter()

    def analyse(self, pieces: Iterable[Piece]) -> Iterator[Done]:
        """Files of one source. Those whose times meet come together, once all of them are done."""
        for group in meeting_groups(pieces):
            while group:  # A copy of a file replaces the results of the first.
                distinct = {piece.file.content: piece for piece in reversed(group)}
                with bar() as self._advance:
                    self.analyser.analyse(reversed(distinct.values()))
                group = [piece for piece in group if piece is not distinct[piece.file.content]]
                yield from self._counted()
                self._done, self._since_s = [], time.perf_counter()

    def on_frame(self, piece: Piece, share: float) -> None:
        self._advance(Path(str(piece.file.file)).name, share)

    def on_failure(self, piece: Piece, error: BadVideoError) -> None:
        self._failures.report(error)

    def save(self, stretch: Stretch) -> None:
        config = self._config
        with writing(config.places.state_dir, self._holder, config.privacy) as writer:
            writer.save(stretch)
        pieces = [piece for piece in stretch.pieces if piece.role == "new"]
        began_s, self._since_s = self._since_s, time.perf_counter()
        per_s = (self._since_s - began_s) / sum(piece.file.duration_s for piece in pieces)
        self._done += [(piece, per_s * piece.file.duration_s) for piece in pieces]

    def _counted(self) -> list[Done]:
        """Not as each is saved, since a later file can show two passages to be one."""
        with reading(self._config.places.state_dir) as db:
            return [
                Done(piece, stored_in(db, part.id), wall_s)
                for piece, wall_s in self._done
                if (part := stored_file(db, piece.file.source, piece.file.content))
            ]
