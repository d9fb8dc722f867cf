"""What `coopd analyze` does with its files."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from coopd.ahead import ahead
from coopd.api import SKELETON, Box
from coopd.cli.file_job import Done, FileJob
from coopd.cli.models import ensure_models
from coopd.cli.output import Row, notice
from coopd.cli.progress import Failures, with_bar
from coopd.config.load import check_source
from coopd.config.schema import Config
from coopd.daemon.control import writing
from coopd.engine.pipeline import Pipeline
from coopd.engine.plan import Plan
from coopd.errors import CoopdError
from coopd.export.trails import Trails, write_mot
from coopd.files.run import Run
from coopd.records import EventRecord, Results
from coopd.sources.decode import read_frames
from coopd.store.entries import Only, Piece, Stretch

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


class Job(FileJob):
    """Whatever can be refused is refused on making one, before any video is read."""

    def __init__(
        self,
        config: Config,
        source: str | None,
        only: Sequence[str],
        folders: tuple[Path | None, Path | None],
        failures: Failures,
    ) -> None:
        """The `folders` are those for tracks, and for annotated videos."""
        check_source(config, source)
        for name, error in Plan(config, only).broken.items():
            notice(f"Plugin {name} {error}.")
        for folder in filter(None, folders):
            _make_folder(folder)
        ensure_models(config)
        with writing(config.places.state_dir, HOLDER):
            pass  # It makes or upgrades the database, or says why that cannot be done.
        pipeline = Pipeline(config, only)
        super().__init__(pipeline, HOLDER, failures, alone=bool(only))
        self._source, self._only = source, _only(pipeline) if only else None
        self._tracks_dir, self._annotate_dir = folders
        self._whole: _Whole | None = None
        self._places: dict[str | None, tuple[_Whole, int]] = {}

    def analyze(self, videos: Sequence[Path]) -> Iterator[Row]:
        pieces: defaultdict[str, list[Piece]] = defaultdict(list)
        for video in videos:
            source = self._source or self._config.source_of(video) or DEFAULT_SOURCE
            with self._failures.reported():
                pieces[source].append(self.analyser.describe(video.absolute(), source))
        for done in chain.from_iterable(map(self.analyse, pieces.values())):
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
        if self._tracks_dir or self._annotate_dir:
            self._whole = _Whole(run)
            run.stream.watch, run.on_record = self._whole.trails.add, self._whole.results.apply

    def save(self, stretch: Stretch) -> None:
        if only := self._only:  # A plugin need not declare its kinds.
            found = {each.kind for each in stretch.records if isinstance(each, EventRecord)}
            kinds = sorted({*only.kinds, *found} - {"plugin_fault"})
            stretch = replace(stretch, only=replace(only, kinds=kinds))
        super().save(stretch)
        if whole := self._whole:
            self._places |= {name: (whole, at) for name, at in whole.run.first_indexes.items()}

    def _write_outputs(self, done: Done) -> None:
        piece, path = done.piece, Path(str(done.piece.file.file))
        boxes, results = dict[int, dict[int, Box]](), Results()
        if place := self._places.pop(piece.file.content, None):
            whole, first = place
            results = whole.results
            boxes = whole.trails.by_frame(results.passages, range(first, first + piece.frames))
        if self._tracks_dir:
            write_mot(self._tracks_dir / f"{path.stem}.txt", boxes)
        if self._annotate_dir:
            self._annotate(piece, self._annotate_dir / f"{path.stem}.annotated.mp4", boxes, results)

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


def _only(pipeline: Pipeline) -> Only:
    steps = pipeline.plan.steps(None)
    kinds = [kind for step in steps if not step.silent for kind in step.analyzer.kinds]
    return Only([step.analyzer.name for step in steps], kinds)


def _make_folder(folder: Path) -> None:
    """And prove that it takes files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise CoopdError(f"cannot write in the folder {folder}: {error.strerror}") from error
