"""A stream that is fed with files, and what of its results the store has yet to be told.

Its time starts at 0, which may be in the middle of its first file.
"""

import math
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from coopd.api import Frame
from coopd.engine.pipeline import Pipeline
from coopd.linking.tracklet import Tracklet
from coopd.records import EventRecord, Record, Results
from coopd.sources.decode import SAME_FRAME_S, read_frames
from coopd.store.entries import MARGIN_S, Piece, Stretch

HELD_BACK_S = 2.0
"""The tracker may still be holding frames this old."""


class Run:
    """One pipeline stream over consecutive files, whose results are taken a `Stretch` at a time."""

    def __init__(self, pipeline: Pipeline, source: str, *, saves_camera: bool = True) -> None:
        self.source, self.stream = source, pipeline.open(source, saves_camera=saves_camera)
        self.pieces: list[Piece] = []
        """The pieces not yet stored, after the one that they carry on from."""
        self.last_two: deque[Frame] = deque(maxlen=2)
        self.first_indexes: dict[str | None, int] = {}
        """What was added to the frames' indexes in each of the `pieces`, by its content."""
        self.on_record: Callable[[Record], None] = lambda record: None
        self._config, self._results = pipeline.config, Results()
        self._since_s, self._name = 0.0, uuid.uuid4().hex
        self._persons: dict[int, tuple[float, float]] = {}

    @property
    def last(self) -> Piece:
        """The piece that reaches furthest."""
        return max(reversed(self.pieces), key=lambda piece: piece.end_s)

    def play(self, pieces: Iterable[Piece], on_frame: Callable[[Piece, float], None]) -> None:
        """Analyse what each piece adds. Both arguments are used from the tracker's thread."""
        frames = (frame for piece in pieces for frame in self._frames(piece, on_frame))
        with closing(frames):
            self._take(self.stream.process_all(frames))

    def so_far(self) -> Stretch:
        """The results while more footage is to follow, so that no passage is ended."""
        self._take(self.stream.analysis.open_rows())
        return self._stretch(self._results)

    def as_if_ended(self) -> Stretch | None:
        """The results if the footage ended here, from a copy of the stream; `None` without one."""
        self._take(self.stream.analysis.open_rows())
        twin = self.stream.fork()
        if twin is None:
            return None
        return self._stretch(Results.of([*self._results.records(), *twin.close()]))

    def ended(self) -> Stretch:
        """End the stream, and return its results."""
        self._take(self.stream.close())
        return self._stretch(self._results)

    def take_tracklets(self) -> list[Tracklet]:
        """The tracklets of the passages that have changed since the last call."""
        collector, last = self.stream.tracklets, self.last
        return collector.take(last.file.started_at - last.offset_s) if collector else []

    def settle(self) -> None:
        """Forget what can no longer change. Call it once the store is up to date."""
        self._take(self.stream.analysis.open_rows())
        results, last = self._results, self.last
        open_since = (each.end_s for each in results.passages.values() if each.open)
        self._since_s = max(min([last.end_s - HELD_BACK_S, *open_since]), 0.0)
        oldest_s = self._since_s - MARGIN_S
        for passage in [each for each in results.passages.values() if each.end_s < oldest_s]:
            self._persons[passage.person] = passage.start_s, passage.end_s
            del results.passages[passage.number]
            results.shots.pop(passage.number, None)

        def is_kept(event: EventRecord) -> bool:
            is_recent = event.end_s is None or event.end_s >= oldest_s
            return event.passage in results.passages if event.passage else is_recent

        results.events = {n: event for n, event in results.events.items() if is_kept(event)}
        present = {each.person for each in results.passages.values()}
        forgotten_s = oldest_s - self._config.tracking.forget_after_s
        self._persons = {
            n: span for n, span in self._persons.items() if n in present or span[1] > forgotten_s
        }
        self.pieces, self.first_indexes = [replace(last, role="context", supersedes=None)], {}

    def _frames(self, piece: Piece, on_frame: Callable[[Piece, float], None]) -> Iterator[Frame]:
        self.pieces.append(piece)
        last = self.last_two[-1] if self.last_two else None
        after_s = last.time_s + 2 * SAME_FRAME_S if last else -math.inf
        file, budget, first_index = piece.file, self.stream.budget, None
        start_s = 0.0 if last else max(-piece.offset_s, 0.0)
        due_s = budget.cadence.due_s - piece.offset_s
        intake = self._config.intake(self.source)
        with closing(
            read_frames(Path(str(file.file)), intake, start_s, rate_hz=budget.rate_hz, due_s=due_s)
        ) as frames:
            for frame in frames:
                on_frame(piece, min(frame.time_s / file.duration_s, 1.0))
                if (time_s := piece.offset_s + frame.time_s) < after_s:
                    continue  # The piece before has shown this moment.
                if first_index is None:
                    first_index = (last.index + 1 if last else 0) - frame.index
                    self.first_indexes[file.content] = first_index
                    self.stream.analysis.calendar.mark(time_s, file.started_at - piece.offset_s)
                self.last_two.append(frame.at(first_index + frame.index, time_s))
                yield self.last_two[-1]

    def _take(self, records: Iterable[Record]) -> None:
        for record in records:
            self._results.apply(record)
            self.on_record(record)

    def _stretch(self, results: Results) -> Stretch:
        returned = {each.person for each in results.passages.values()} & self._persons.keys()
        persons = {person: self._persons[person] for person in returned}
        return Stretch(
            list(self.pieces), results.records(), self._since_s, persons, origin=self._name
        )
