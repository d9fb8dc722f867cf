"""The work behind `coopd analyze`: analyses files, then writes tracks and annotated videos."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from coopd.ahead import ahead
from coopd.api import Box
from coopd.api.readings import SKELETON
from coopd.cli.analysis.file_job import Done, FileJob
from coopd.cli.setup.models import ensure_models
from coopd.cli.terminal.output import Row, notice
from coopd.cli.terminal.progress import Failures, with_bar
from coopd.config.load import check_source
from coopd.config.schema import Config
from coopd.daemon.ipc.control import writing
from coopd.engine.pipeline import Pipeline
from coopd.engine.plan import Plan
from coopd.errors import CoopdError
from coopd.export.trails import Trails, write_mot
from coopd.files.run import Run
from coopd.linking.collector import TrackletCollector
from coopd.linking.groups import groups_of
from coopd.linking.tracklet import Tracklet
from coopd.records import EventRecord, Results
from coopd.sources.decode import read_frames
from coopd.store import links
from coopd.store.database import reading
from coopd.store.entries import Only, Piece, Stretch
from coopd.text import printable

HOLDER = "coopd analyze"
DEFAULT_SOURCE = "analyze"
"""What results are stored under when no source is named, or has the file in its folder."""
DRAW_AHEAD = 4
"""Pictures are drawn in one thread while they are encoded in another."""


@dataclass
class _Whole:
    """All that a stream saw, which is kept only for tracks and annotated videos."""

    run: Run
    trails: Trails = field(default_factory=Trails)
    results: Results = field(default_factory=Results)
    ids: dict[int, int] = field(default_factory=dict)
    """Each passage's database id, by its number in the stream."""


@dataclass(frozen=True)
class Outputs:
    """The optional files that `coopd analyze` writes beside its stored results."""

    tracks_dir: Path | None = None
    annotate_dir: Path | None = None
    by_person: bool = False
    """Tracks are numbered by the stored `person`."""


class Job(FileJob):
    """One run of `coopd analyze`. The constructor checks all it can before any video is read."""

    def __init__(
        self,
        config: Config,
        source: str | None,
        only: Sequence[str],
        outputs: Outputs,
        failures: Failures,
        *,
        linked: bool = False,
    ) -> None:
        """If `linked`, each file is a camera of one group."""
        check_source(config, source)
        for name, error in Plan(config, only).broken.items():
            notice(f"Plugin {name} {error}.")
        for folder in filter(None, (outputs.tracks_dir, outputs.annotate_dir)):
            _make_folder(folder)
        ensure_models(config)
        with writing(config.places.state_dir, HOLDER):
            pass  # It makes or upgrades the database, or says why that cannot be done.
        pipeline = Pipeline(config, only)
        super().__init__(pipeline, HOLDER, failures, alone=bool(only) or linked)
        self._source, self._only = source, _only(pipeline) if only else None
        self._outputs, self._linked = outputs, linked
        self._whole: _Whole | None = None
        self._places: dict[tuple[str, str | None], tuple[_Whole, int]] = {}

    def analyze(self, videos: Sequence[Path]) -> Iterator[Row]:
        """Analyse and store the videos, write their outputs, and yield a summary row for each."""
        finished: Iterable[Done] = chain.from_iterable(map(self.analyse, self._by_camera(videos)))
        if self.groups or self._outputs.by_person:
            finished = list(finished)
            self.link()
        for done in finished:
            file = done.piece.file
            for caveat in done.piece.caveats.values():
                notice(f"{Path(str(file.file)).name}: {caveat}.")
            with self._failures.reported():
                self._write_outputs(done)
                yield {
                    "file": file.file,
                    "video_s": round(file.duration_s, 3),
                    "wall_s": round(done.wall_s, 3),
                    "frames": done.piece.frames,
                    "passages": done.stored.passages,
                    "events": done.stored.events,
                }

    def on_run(self, run: Run) -> None:
        if self._linked:
            run.stream.tracklets = TrackletCollector()
        if self._outputs.tracks_dir or self._outputs.annotate_dir:
            self._whole = _Whole(run)
            run.stream.watch, run.on_record = self._whole.trails.add, self._whole.results.apply

    def save(self, stretch: Stretch, tracklets: list[Tracklet]) -> None:
        if only := self._only:  # A plugin need not declare its kinds.
            found = {each.kind for each in stretch.records if isinstance(each, EventRecord)}
            kinds = sorted({*only.kinds, *found} - {"plugin_fault"})
            stretch = replace(stretch, only=replace(only, kinds=kinds))
        super().save(stretch, tracklets)

    def on_stored(self, piece: Piece, ids: dict[int, int], tracklets: list[Tracklet]) -> None:
        super().on_stored(piece, ids, tracklets)
        if whole := self._whole:
            whole.ids |= ids
            for content, first in whole.run.first_indexes.items():
                self._places[self.camera_of(piece), content] = whole, first

    def camera_of(self, piece: Piece) -> str:
        return str(piece.file.file) if self._linked else super().camera_of(piece)

    def _by_camera(self, videos: Sequence[Path]) -> list[list[Piece]]:
        pieces = []
        for video in videos:
            unnamed = printable(video.stem) if self._linked else DEFAULT_SOURCE
            source = self._source or self._config.source_of(video) or unnamed
            with self._failures.reported():
                pieces.append(self.analyser.describe(video.absolute(), source))
        if self._linked:
            pieces = _in_step(pieces)
            self.groups = groups_of(self._config, [list(map(self.camera_of, pieces))])
        cameras = defaultdict[str, list[Piece]](list)
        for piece in pieces:
            cameras[self.camera_of(piece)].append(piece)
        return list(cameras.values())

    def _write_outputs(self, done: Done) -> None:
        piece, path = done.piece, Path(str(done.piece.file.file))
        boxes, results, ids = dict[int, dict[int, Box]](), Results(), {}
        if place := self._places.pop((self.camera_of(piece), piece.file.content), None):
            whole, first = place
            results, ids = whole.results, whole.ids
            boxes = whole.trails.by_frame(results.passages, range(first, first + piece.frames))
        if folder := self._outputs.tracks_dir:
            tracks = self._by_person(boxes, ids) if self._outputs.by_person else boxes
            write_mot(folder / f"{path.stem}.txt", tracks)
        if folder := self._outputs.annotate_dir:
            self._annotate(piece, folder / f"{path.stem}.annotated.mp4", boxes, results)

    def _by_person(
        self, frames: dict[int, dict[int, Box]], ids: dict[int, int]
    ) -> dict[int, dict[int, Box]]:
        """Renumber the boxes by stored `person`, leaving out anyone who was erased."""
        shown = {number for boxes in frames.values() for number in boxes} & ids.keys()
        with reading(self._config.places.state_dir) as db:
            stored = links.persons(db, [ids[number] for number in shown])
        persons = {number: stored[ids[number]] for number in shown if ids[number] in stored}
        return {
            index: {persons[number]: box for number, box in boxes.items() if number in persons}
            for index, boxes in frames.items()
        }

    def _annotate(
        self, piece: Piece, output: Path, boxes: dict[int, dict[int, Box]], results: Results
    ) -> None:
        from coopd.export.annotate import annotated
        from coopd.export.video import write_video
        from coopd.perception.skeleton import SkeletonReader

        models = {SKELETON: SkeletonReader(self._config).read}
        view, intake = self._config.view(piece.file.source), self._config.intake(piece.file.source)
        with closing(read_frames(Path(str(piece.file.file)), intake)) as frames:
            shown = with_bar(frames, output.name, piece.frames)
            placed = (frame.at(frame.index, piece.offset_s + frame.time_s) for frame in shown)
            drawn = annotated(placed, boxes, results, view, models)
            pictures = ((time_s - piece.offset_s, picture) for time_s, picture in drawn)
            with closing(ahead(pictures, DRAW_AHEAD)) as early:
                write_video(output, early, piece.frames / piece.file.duration_s)


def _in_step(pieces: Sequence[Piece]) -> list[Piece]:
    """Give linked files that are not dated by name a common start time.

    It is the earliest start of those that are dated by name, or else the first file's.
    """
    named = [piece.file for piece in pieces if piece.file.time_basis == "name"]
    leaders = named or [piece.file for piece in pieces[:1]]
    start = min((file.started_at for file in leaders), default=0.0)
    return [
        piece if piece.file in named else replace(piece, file=replace(piece.file, started_at=start))
        for piece in pieces
    ]


def _only(pipeline: Pipeline) -> Only:
    steps = pipeline.plan.steps(None)
    kinds = [kind for step in steps if not step.silent for kind in step.analyzer.kinds]
    return Only([step.analyzer.name for step in steps], kinds)


def _make_folder(folder: Path) -> None:
    """Make the folder, and check that a file can be written in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise CoopdError(f"cannot write in the folder {folder}: {error.strerror}") from error
