"""`coopd colours`: track a known group by torso colour, then correct the result by hand."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, notice, show
from coopd.cli.terminal.progress import with_bar

if TYPE_CHECKING:
    from coopd.colours.study import CorrectedStudy

app = typer.Typer()
group = typer.Typer(
    no_args_is_help=True, description="Track a known group of people by torso colour, offline."
)
app.add_typer(group, name="colours")

MAX_PEOPLE = 20
"""Far more than colour can tell apart."""

COLUMNS = (
    Column("Folder", "folder"),
    Column("People", "people", numeric=True),
    Column("Ambiguous stretches", "ambiguous", numeric=True),
    Column("Unsettled", "unsettled", numeric=True),
    Column("Corrections", "corrections", numeric=True),
)


@group.command(epilog="Example: coopd colours assign trial.mp4 --people 4 --out trial/ --annotate")
def assign(
    video: Annotated[
        Path, typer.Argument(metavar="VIDEO", readable=False, description="The video file.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", description="A new folder for the results.")],
    people: Annotated[
        int | None,
        typer.Option(ge=1, le=MAX_PEOPLE, description="By default, the most in view together."),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="NAME", description="Black out this source's privacy zones."),
    ] = None,
    annotate: Annotated[
        bool, typer.Option("--annotate", description="Also write the video with the numbers drawn.")
    ] = False,
    config_file: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Number the people in each frame, and list the stretches that are ambiguous."""
    from coopd.cli.setup.models import ensure_models
    from coopd.colours import review, study
    from coopd.config.load import check_source, load
    from coopd.engine.plan import Plan
    from coopd.export.video import write_video
    from coopd.perception.people import create_detector
    from coopd.sources.decode import read_frames
    from coopd.sources.footage import describe

    config = load(config_file)
    check_source(config, source)
    study.refuse_to_overwrite(out)
    source = source or config.source_of(video)
    footage, intake = (
        describe(video.absolute(), config.sources.get(source or "")),
        config.intake(source),
    )
    out.mkdir(parents=True, exist_ok=True)
    ensure_models(config)
    detector = Plan(config).create_backend("people") or create_detector(config)
    with closing(read_frames(video.absolute(), intake)) as frames:
        seen = study.observe(
            with_bar(frames, video.name, footage.frames), detector, config.tracking
        )
    study.save(study.study_of(seen, people), out)
    outcome = study.correct(out)
    if annotate:
        with closing(read_frames(video.absolute(), intake)) as frames:
            pictures = review.numbered(with_bar(frames, "Drawing", footage.frames), outcome.boxes)
            write_video(out / "numbered.mp4", pictures, footage.frames / footage.duration_s)
    _report(out, outcome, form)


@group.command(epilog="Example: coopd colours apply trial/")
def apply(
    folder: Annotated[Path, typer.Argument(metavar="DIR", description="What `assign` wrote.")],
    corrections: Annotated[
        Path | None, typer.Option(metavar="FILE", description="By default, DIR/corrections.csv.")
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Write the tracks again with the corrections. If a line is wrong, nothing changes."""
    from coopd.colours.study import correct

    _report(folder, correct(folder, corrections), form)


def _report(folder: Path, outcome: CorrectedStudy, form: Format) -> None:
    from coopd.colours.study import CORRECTIONS, TRACKS

    fields = "people", "ambiguous", "unsettled", "corrections"
    show([{"folder": str(folder)} | {f: getattr(outcome, f) for f in fields}], COLUMNS, form)
    if form is Format.TABLE:
        notice(f"The tracks are in {folder / TRACKS}.")
        if outcome.unsettled:
            notice(
                f"To settle a stretch, write keep, swap or drop on its line of "
                f"{folder / CORRECTIONS}, and run `coopd colours apply`."
            )
