"""`coopd inspect`: the face readings of still pictures."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, show
from coopd.cli.terminal.progress import Failures, with_bar
from coopd.errors import CoopdError

if TYPE_CHECKING:
    from coopd.api import Person

app = typer.Typer()

FIELDS = (
    *("box", "yaw_deg", "pitch_deg", "roll_deg", "eyes_open", "gaze_on_camera", "covered"),
    *("occlusion_score", "eye_distance_px", "sharpness", "verdict", "reasons", "utility"),
)


def _angles(row: Row) -> str | None:
    angles = [row[f"{name}_deg"] for name in ("yaw", "pitch", "roll")]
    return " ".join("-" if angle is None else f"{angle:+.0f}" for angle in angles)


COLUMNS = (
    Column("File", lambda row: Path(row["file"]).name, is_name=True),
    Column("Yaw pitch roll", _angles, numeric=True),
    Column("Eyes open", "eyes_open"),
    Column("Gaze on", "gaze_on_camera"),
    Column("Covered", "covered"),
    Column("Utility", lambda row: row["utility"] and round(row["utility"]), numeric=True),
    Column("Verdict", lambda row: [row["verdict"] or "no face", *(row["reasons"] or ())]),
)


@app.command(epilog="Example: coopd inspect badge-photos/*.jpg --format json")
def inspect(
    images: Annotated[
        list[Path],
        typer.Argument(metavar="IMAGE", readable=False, description="The picture files."),
    ],
    source: Annotated[
        str | None, typer.Option(metavar="NAME", description="Use this source's lens and settings.")
    ] = None,
    config: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Read the faces in still pictures, largest first. Nothing is stored."""
    from coopd.cli.setup.models import ensure_models
    from coopd.config.load import check_source, load
    from coopd.engine.stills import Inspector

    settings = load(config)
    check_source(settings, source)
    ensure_models(settings)
    failures = Failures()
    outcomes = Inspector(settings, source).inspect_files(images)
    if form is Format.TABLE:  # Other rows appear as they come, which is progress enough.
        outcomes = with_bar(outcomes, "Inspecting", len(images))
    rows = _rows(images, outcomes, failures)
    show(rows if form is Format.JSON else _one_per_face(rows), COLUMNS, form)
    failures.exit_if_any()


def _rows(
    images: list[Path], outcomes: Iterator[list[Person] | CoopdError], failures: Failures
) -> Iterator[Row]:
    for image, outcome in zip(images, outcomes, strict=True):
        if isinstance(outcome, CoopdError):
            failures.report(outcome)
        else:
            yield {"file": str(image), "faces": [_readings(person) for person in outcome]}


def _one_per_face(rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        for face in row["faces"] or [dict.fromkeys(FIELDS)]:
            yield {"file": row["file"], **face}


def _readings(person: Person) -> Row:
    from coopd.api.readings import EYES, FACE, FACE_QUALITY, HEAD_POSE, MOMENT, OCCLUSION, UTILITY

    row: dict[str, Any] = dict.fromkeys(FIELDS)
    if face := person.get(FACE):
        row["box"] = [round(value) for value in face.box.clipped(person.frame.size).xyxy]
        row["eye_distance_px"] = face.eye_distance_px
    if pose := person.get(HEAD_POSE):
        row |= {"yaw_deg": pose.yaw_deg, "pitch_deg": pose.pitch_deg, "roll_deg": pose.roll_deg}
    if eyes := person.get(EYES):
        row |= {"eyes_open": eyes.open, "gaze_on_camera": eyes.gaze_on_camera}
    if occlusion := person.get(OCCLUSION):
        row |= {"covered": list(occlusion.covered), "occlusion_score": occlusion.score}
    if quality := person.get(FACE_QUALITY):
        row["sharpness"] = quality.sharpness
    if utility := person.get(UTILITY):
        row["utility"] = utility.score
    if moment := person.get(MOMENT):
        row |= {"verdict": moment.verdict, "reasons": list(moment.reasons)}
    return {key: round(v, 2) if isinstance(v, float) else v for key, v in row.items()}
