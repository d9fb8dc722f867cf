"""The base of commands that analyse and store files: progress, saving and linking."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from coopd.cli.terminal.progress import Failures, bar
from coopd.daemon.ipc.control import writing
from coopd.engine.pipeline import Pipeline
from coopd.files.analyser import FileAnalyser, FileHost
from coopd.files.joins import meeting_groups
from coopd.linking.groups import groups_of
from coopd.linking.tracklet import Tracklet, by_id
from coopd.sources.container import BadVideoError
from coopd.store.chains import stored_file, stored_in
from coopd.store.database import reading
from coopd.store.entries import Piece, Stored, Stretch


@dataclass(frozen=True)
class Done:
    """A finished file, with its stored counts and its share of the time taken."""

    piece: Piece
    stored: Stored
    wall_s: float


class FileJob(FileHost):
    """Runs a `FileAnalyser` for a command, with a progress bar, and stores its results."""

    def __init__(
        self, pipeline: Pipeline, holder: str, failures: Failures, *, alone: bool = False
    ) -> None:
        self.analyser = FileAnalyser(pipeline, self, alone=alone)
        self._config, self._holder, self._failures = pipeline.config, holder, failures
        self.groups = groups_of(pipeline.config, pipeline.config.tracking.linked_sources)
        self._done: list[tuple[Piece, float]] = []
        self._since_s = time.perf_counter()

    def analyse(self, pieces: Iterable[Piece]) -> Iterator[Done]:
        """Analyse one source's files. Consecutive ones are yielded once all of them are done."""
        for group in meeting_groups(pieces):
            while group:  # Files with the same content take turns; the last one's results stay.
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

    def save(self, stretch: Stretch, tracklets: list[Tracklet]) -> None:
        config = self._config
        with writing(config.places.state_dir, self._holder, config.privacy) as writer:
            stored = writer.save(stretch)
        pieces = [piece for piece in stretch.pieces if piece.role == "new"]
        self.on_stored(pieces[-1], stored[str(pieces[-1].file.content)].ids, tracklets)
        began_s, self._since_s = self._since_s, time.perf_counter()
        per_s = (self._since_s - began_s) / sum(piece.file.duration_s for piece in pieces)
        self._done += [(piece, per_s * piece.file.duration_s) for piece in pieces]

    def on_stored(self, piece: Piece, ids: dict[int, int], tracklets: list[Tracklet]) -> None:
        """Pass a saved stretch's tracklets to the linker, if its camera is in a group.

        `piece` is the stretch's last file, and `ids` maps passage numbers to database ids.
        """
        if group := self.groups.get(camera := self.camera_of(piece)):
            group.hear(camera, by_id(tracklets, ids.get), piece.file.ended_at, now_s=0)

    def camera_of(self, piece: Piece) -> str:
        """The name under which a file takes part in cross-camera linking."""
        return piece.file.source

    def link(self) -> None:
        """Give each person one number across linked cameras, once all their files are done."""
        for group in set(self.groups.values()):
            with writing(self._config.places.state_dir, self._holder) as writer:
                gone = group.remembered - writer.persons(list(group.remembered)).keys()
            links = group.step(gone, {}, now_s=0)
            with writing(self._config.places.state_dir, self._holder) as writer:
                writer.link(links)

    def _counted(self) -> list[Done]:
        """Read each file's counts only now, since a later file can merge two passages."""
        with reading(self._config.places.state_dir) as db:
            return [
                Done(piece, stored_in(db, part.id), wall_s)
                for piece, wall_s in self._done
                if (part := stored_file(db, piece.file.source, piece.file.content))
            ]
