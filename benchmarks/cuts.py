"""Clips cut into a recorder's short files, against the same clips whole.

Each set of files is analysed in order, and again in a random order with nothing kept in memory
between files, as if the daemon were killed after each.
"""

import argparse
import math
import random
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from pathlib import Path

import av

from benchmarks.data import VIDEO, read_csv
from benchmarks.models import PETS09
from benchmarks.tracking.scenes import on_every_core
from coopd.cli.file_job import FileJob
from coopd.cli.progress import Failures
from coopd.config.load import from_table
from coopd.config.locate import read_table
from coopd.engine.pipeline import Pipeline
from coopd.sources.decode import read_frames
from coopd.sources.footage import describe
from coopd.store import queries
from coopd.store.database import reading

START = datetime(2026, 3, 1, 14, 30, tzinfo=UTC)
DATED = {"name_pattern": "%Y%m%d_%H%M%S", "time_zone": "UTC"}
OVERLAP_S = 1.5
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


def trial(clip: Path, every_s: float, overlap_s: float, shuffled: bool) -> Counter[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        zoned = read_table(PETS09.with_name("pavement.toml"))["sources"][SOURCE]
        source = (zoned if clip == PETS09 else {}) | DATED | {"folder": name}
        table = {"state_dir": "state", "sources": {SOURCE: source}}
        pipeline = Pipeline(from_table(table, folder / "coopd.toml"), threads=1)
        files = cut(clip, folder, every_s, overlap_s)
        order = [[file] for file in random.Random(every_s).sample(files, len(files))]
        return analysed(pipeline, order if shuffled else [files])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=float, nargs="+", default=[2, 5, 10], metavar="S")
    parser.add_argument("folders", nargs="*", default=["falls/", "gait/", "tracking/pets"])
    options = parser.parse_args()
    labelled = (
        row for row in read_csv(VIDEO / "clips.csv") if row["must"] or "pets" in row["path"]
    )
    clips = [
        VIDEO / row["path"] for row in labelled if row["path"].startswith(tuple(options.folders))
    ]
    ways = [(s, o, r) for s in options.every for o in (0, OVERLAP_S) for r in (False, True)]
    jobs = [(clip, *way) for clip in clips for way in [(86400.0, 0, False), *ways]]
    found: dict[tuple[object, ...], Counter[str]] = dict(
        zip(jobs, on_every_core(trial, jobs), strict=True)
    )
    wrong = 0
    for clip, *way in (job for job in jobs if job[1:] in ways):
        whole, parts = found[clip, 86400.0, 0, False].copy(), found[clip, *way].copy()
        passages = whole.pop("passages", 0), parts.pop("passages", 0)
        if whole != parts or abs(passages[0] - passages[1]) > passages[0] / 10:
            wrong += 1
            print(clip.stem, way, f"passages {passages}", dict(whole), dict(parts))
    print(f"{wrong} of {len(clips) * len(ways)} differ from the whole clip")


if __name__ == "__main__":
    main()
