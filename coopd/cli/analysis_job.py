"""What `coopd analyze` does with each file."""

import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from coopd.ahead import ahead
from coopd.api import SKELETON, Box
from coopd.cli.models import ensure_models
from coopd.cli.output import Row, notice
from coopd.cli.progress import with_bar
from coopd.config.load import check_source
from coopd.config.schema import Config
from coopd.daemon.control import writing
from coopd.daemon.file_work import file_stream
from coopd.engine.pipeline import Pipeline
from coopd.engine.plan import Plan
from coopd.errors import CoopdError
from coopd.export.trails import Trails, write_mot
from coopd.records import Results
from coopd.sources.decode import read_frames
from coopd.sources.footage import Footage, describe
from coopd.store.database import reading
from coopd.store.entries import Stream
from coopd.store.queries import Filter, stored_files

HOLDER = "coopd analyze"
DEFAULT_SOURCE = "analyze"
"""What results are stored under when no source is named."""
DRAW_AHEAD = 4
"""Pictures are drawn in one thread while they are encoded in another."""


class Job:
    """Whatever can be refused is refused on making one, before any video is read."""

    def __init__(
        self,
        config: Config,
        source: str | None,
        only: Sequence[str],
        tracks_dir: Path | None,
        annotate_dir: Path | None,
    ) -> None:
        check_source(config, source)
        for name, error in Plan(config, only).broken.items():
            notice(f"Plugin {name} {error}.")
        for folder in filter(None, [tracks_dir, annotate_dir]):
            _make_folder(folder)
        ensure_models(config)
        self._config, self._source, self._view = config, source, config.view(source)
        self._tracks_dir, self._annotate_dir = tracks_dir, annotate_dir
        with writing(config.places.state_dir, HOLDER):
            pass  # It makes or upgrades the database, or says why that cannot be done.
        self._pipeline = Pipeline(config, only)
        self._is_partial = bool(only)

    def analyze(self, video: Path) -> Row:
        began = time.perf_counter()
        path, trails = video.absolute(), Trails()
        footage = describe(path, self._config.sources.get(self._source or ""))
        watch = trails.add if self._tracks_dir or self._annotate_dir else None
        with closing(self._pipeline.read(path, self._source)) as frames:
            shown = with_bar(frames, video.name, footage.frames, lambda frame: frame.index)
            results = Results.of(self._pipeline.run(shown, self._source, watch=watch))
        provenance = self._pipeline.provenance(self._source)
        stream = file_stream(path, self._source or DEFAULT_SOURCE, footage, provenance)
        state_dir, privacy = self._config.places.state_dir, self._config.privacy
        with writing(state_dir, HOLDER, privacy) as writer:
            is_narrowed = self._is_partial and self._replaces_others(stream)
            stored = writer.save_file(stream, results.records())
        if is_narrowed:
            notice(
                f"{video.name} now has only these plugins' results, in place of its earlier ones; "
                "analyse it without --only to get them all."
            )
        wall_s = time.perf_counter() - began

        boxes = trails.by_frame(results.passages)
        if self._tracks_dir:
            write_mot(self._tracks_dir / f"{video.stem}.txt", boxes)
        if self._annotate_dir:
            output = self._annotate_dir / f"{video.stem}.annotated.mp4"
            self._annotate(path, output, footage, boxes, results)
        return {
            "file": str(path),
            "video_s": round(footage.duration_s, 3),
            "wall_s": round(wall_s, 3),
            "frames": footage.frames,
            "passages": stored.passages,
            "events": stored.events,
        }

    def _replaces_others(self, stream: Stream) -> bool:
        with reading(self._config.places.state_dir) as db:
            earlier = stored_files(db, Filter(sources=(stream.source,)), stream.content)
        return any(each.provenance != stream.provenance for each in earlier)

    def _annotate(
        self,
        path: Path,
        output: Path,
        footage: Footage,
        boxes: dict[int, dict[int, Box]],
        results: Results,
    ) -> None:
        from coopd.export.annotate import annotated
        from coopd.export.video import write_video
        from coopd.perception.skeleton import SkeletonReader

        models = {SKELETON: SkeletonReader(self._config).read}
        with closing(read_frames(path, self._view.zones)) as frames:
            shown = with_bar(frames, output.name, footage.frames)
            pictures = annotated(shown, boxes, results, self._view, models)
            with closing(ahead(pictures, DRAW_AHEAD)) as early:
                write_video(output, early, footage.frames / footage.duration_s)


def _make_folder(folder: Path) -> None:
    """And prove that it takes files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise CoopdError(f"cannot write in the folder {folder}: {error.strerror}") from error
