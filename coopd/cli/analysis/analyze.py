"""`coopd analyze`: the daemon's pipeline and store, once, on the files named."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, notice, show
from coopd.cli.terminal.progress import Failures
from coopd.errors import CoopdError

app = typer.Typer()

COLUMNS = (
    Column("File", lambda row: Path(row["file"]).name, is_name=True),
    Column("Video s", "video_s", numeric=True),
    Column("Took s", "wall_s", numeric=True),
    Column("Frames", "frames", numeric=True),
    Column("Passages", "passages", numeric=True),
    Column("Events", "events", numeric=True),
)


@app.command(epilog="Example: coopd analyze gate.mp4 --source gate --annotate review/")
def analyze(
    videos: Annotated[
        list[Path], typer.Argument(metavar="VIDEO", readable=False, description="The video files.")
    ],
    source: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            description="Use this source's zones and settings. Default: by the file's folder.",
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PLUGIN", description="Run only this plugin, and what it needs."),
    ] = None,
    tracks_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", description="Write STEM.txt in MOTChallenge format."),
    ] = None,
    tracks_id: Annotated[
        Literal["passage", "person"],
        typer.Option(case_sensitive=False, description="The number that those tracks go by."),
    ] = "passage",
    linked: Annotated[
        bool,
        typer.Option("--linked", description="Each file is a camera: follow people across them."),
    ] = False,
    annotate: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", description="Write STEM.annotated.mp4, with the results drawn."
        ),
    ] = None,
    config: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Analyse videos now, and store their results in place of any earlier ones.

    Files that carry on from each other are analysed as one stream.
    """
    from coopd.cli.analysis.analysis_job import Job, Outputs
    from coopd.config.load import load

    if tracks_dir or annotate:
        _check_stems(videos)
    failures = Failures()
    outputs = Outputs(tracks_dir, annotate, by_person=tracks_id == "person")
    job = Job(load(config), source, only or (), outputs, failures, linked=linked)
    show(job.analyze(videos), COLUMNS, form)
    failures.exit_if_any()
    if form is Format.TABLE:
        notice("See the results with `coopd events` and `coopd passages`.")


def _check_stems(videos: list[Path]) -> None:
    [(stem, count)] = Counter(video.stem for video in set(videos)).most_common(1)
    if count > 1:
        raise CoopdError(f"{count} videos are named {stem}, so their outputs would collide")
