"""Clips cut into a recorder's short files."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from pathlib import Path

import av

from coopd.cli.analysis.file_job import FileJob
from coopd.cli.terminal.progress import Failures
from coopd.engine.pipeline import Pipeline
from coopd.sources.decode import read_frames
from coopd.sources.footage import describe
from coopd.store import queries
from coopd.store.database import reading

START = datetime(2026, 3, 1, 14, 30, tzinfo=UTC)
DATED = {"name_pattern": "%Y%m%d_%H%M%S", "time_zone": "UTC"}
SOURCE = "campus"


def cut(
    clip: Path, folder: Path, every_s: float, overlap_s: float = 0, suffix: str = ".mp4"
) -> list[Path]:
    """Files that are named by their start. They are lossless, so only the cutting is on trial."""
    footage, frames = describe(clip), list(read_frames(clip))
    rate = Fraction(footage.frames / footage.duration_s).limit_denominator(1001)
    folder.mkdir(parents=True, exist_ok=True)
    files = []
    for start_s in (n * every_s for n in range(max(math.ceil(frames[-1].time_s / every_s), 1))):
        end_s = start_s + every_s + overlap_s
        shown = [frame for frame in frames if start_s <= frame.time_s + 1e-4 < end_s]
        files.append(folder / f"{START + timedelta(seconds=start_s):%Y%m%d_%H%M%S}{suffix}")
        with av.open(files[-1], "w") as video:
            options = {"preset": "ultrafast", "qp": "0", "threads": "1"}
            stream = video.add_stream("h264", rate=rate, options=options)
            stream.cctx.width, stream.cctx.height = (side // 2 * 2 for side in shown[0].size)
            for frame in shown:
                picture = frame.at(0, 0).rgb((stream.cctx.width, stream.cctx.height))
                video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            video.mux(stream.encode(None))
    return files


def analysed(pipeline: Pipeline, arrivals: Iterable[Sequence[Path]]) -> Counter[str]:
    """The stored events by kind, and the passages, once each group of files has been analysed."""
    for files in arrivals:
        job = FileJob(pipeline, "a benchmark", Failures())
        list(job.analyse([job.analyser.describe(file, SOURCE) for file in files]))
    with reading(pipeline.config.places.state_dir) as db:
        kinds = Counter(row["kind"] for row in queries.events(db, queries.Filter()))
        return kinds + Counter("passages" for _ in queries.passages(db, queries.Filter()))
