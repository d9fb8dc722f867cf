"""`coopd bench`: how many cameras this box can take."""

import os
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coopd.cli.terminal import selection
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, notice, show
from coopd.cli.terminal.progress import with_bar

if TYPE_CHECKING:
    from coopd.engine.pipeline import Pipeline

app = typer.Typer()

DRAWN_S = 16.0
USABLE_SHARE = 0.7
"""The rest of the CPU and memory is left for busy moments and for the system."""
MB = 1 << 20

COLUMNS = (
    Column("Footage", lambda row: Path(row["file"] or "drawn scene").name),
    Column("Picture", "picture", whole=True),
    Column("Passages", "passages", numeric=True),
    Column("Cores each", lambda row: f"{row['cores_per_camera']:.2f}", numeric=True),
    Column("MB each", "memory_mb", numeric=True),
    Column("Cameras", "cameras", numeric=True),
    Column("Limit", "limited_by"),
)


@app.command(epilog=selection.examples("coopd bench", "coopd bench rush-hour.mp4"))
def bench(
    videos: Annotated[
        list[Path] | None,
        typer.Argument(metavar="VIDEO", description="Busy footage from the cameras to be served."),
    ] = None,
    config: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Measure how many cameras this box can take. Nothing is stored."""
    from coopd.cli.setup.models import ensure_models
    from coopd.config.load import load
    from coopd.engine.pipeline import Pipeline
    from coopd.export.drawn_scene import RATE_HZ, drawn_scene
    from coopd.export.video import write_video

    settings = load(config)
    ensure_models(settings)
    pipeline = Pipeline(settings, threads=1)
    if videos:
        show([_measure(pipeline, video) for video in videos], COLUMNS, form)
        return
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder) / "drawn.mp4"
        write_video(clip, drawn_scene(DRAWN_S), RATE_HZ)
        show([{**_measure(pipeline, clip), "file": None}], COLUMNS, form)
    notice("That was two drawn walkers. Your own footage is a truer test: coopd bench VIDEO")


def _measure(pipeline: Pipeline, video: Path) -> Row:
    """Estimate how many cameras like this video the CPU and the memory can take.

    It counts CPU time, so that a running daemon hardly disturbs the result.
    """
    from coopd.models.cpus import available_cpus
    from coopd.records import Results
    from coopd.sources.decode import frame_at, read_frames
    from coopd.sources.footage import describe

    footage, (width, height) = describe(video), frame_at(video, 0.0).size
    began = time.process_time()
    results = Results.of(pipeline.run(with_bar(read_frames(video), video.name, footage.frames)))
    cores = (time.process_time() - began) / footage.duration_s
    pages = int(Path("/proc/self/statm").read_bytes().split()[1])
    room = {
        "cpu": available_cpus() / cores,
        "memory": os.sysconf("SC_PHYS_PAGES") / pages,
    }
    return {
        "file": str(video),
        "picture": f"{width}x{height} {footage.frames / footage.duration_s:.0f} fps",
        "passages": len(results.passages),
        "cores_per_camera": round(cores, 3),
        "memory_mb": pages * os.sysconf("SC_PAGE_SIZE") // MB,
        "cameras": int(USABLE_SHARE * min(room.values())),
        "limited_by": min(room, key=lambda name: room[name]),
    }
