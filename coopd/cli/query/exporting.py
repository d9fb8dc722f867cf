"""`coopd events export`: write an event's still, clip or evidence folder."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coopd.cli.query.responding import login
from coopd.cli.terminal import selection
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Format, conclude, notice
from coopd.errors import CoopdError
from coopd.private_file import replacing, write_private
from coopd.store import queries
from coopd.store.database import Connection, reading
from coopd.store.queries import Fields

if TYPE_CHECKING:
    from coopd.config.schema import Config

app = typer.Typer()


@app.command(
    epilog=selection.examples(
        "coopd events export 42",
        "coopd events export 42 -o fall.mp4",
        "coopd events export 42 --evidence",
    )
)
def export(
    event_id: selection.EventArgument,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            description="A new .jpg or .mp4 file, or evidence folder.",
        ),
    ] = None,
    clip: Annotated[
        bool, typer.Option("--clip", description="A clip, rather than a still.")
    ] = False,
    evidence: Annotated[
        bool,
        typer.Option(
            "--evidence",
            description="Both, with the time burnt in, the person boxed, and a manifest.",
        ),
    ] = False,
    margin: Annotated[
        float | None,
        typer.Option(
            metavar="S",
            ge=0,
            le=3600,
            description="Seconds around the event: 2, or all of a kept clip.",
        ),
    ] = None,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Write an event's still or clip, with privacy zones blanked."""
    from coopd.config.load import load
    from coopd.daemon.ipc.alert_pictures import still_of

    output = output or Path(f"event-{event_id}{'' if evidence else '.mp4' if clip else '.jpg'}")
    suffixes = (".mp4",) if clip else (".jpg", ".jpeg", ".mp4")
    if output.suffix.lower() not in suffixes and not evidence:
        raise CoopdError(f"{output}: the name should end in {' or '.join(suffixes)}")
    if os.path.lexists(output):
        raise CoopdError(f"{output} already exists; name a new file with --output")
    settings = load(config)
    with reading(settings.places.state_dir) as db:
        event = queries.event(db, event_id)
        if evidence:
            _export_evidence(db, event, settings, output, margin)
        elif output.suffix.lower() == ".mp4":
            _export_clip(db, event, settings, output, margin)
        else:
            write_private(output, still_of(db, event, settings))
    conclude({"id": event_id, "file": str(output)}, str(output), form)


def _export_clip(
    db: Connection, event: Fields, config: Config, output: Path, margin_s: float | None
) -> None:
    from coopd.daemon.ipc.alert_pictures import footage_of

    footage = footage_of(db, event, config)
    with replacing(output) as file:
        footage.write_clip(file, margin_s)


def _export_evidence(
    db: Connection, event: Fields, config: Config, output: Path, margin_s: float | None
) -> None:
    from coopd.cli.setup.models import ensure_models
    from coopd.daemon.ipc.alert_pictures import held_still, no_picture
    from coopd.export.events import EventFootage
    from coopd.export.evidence import write_evidence

    footage, still = EventFootage.of(db, event, config), held_still(event, config)
    if not (footage or still):
        raise no_picture(event, config)
    if event["file"]:
        ensure_models(config)
    boxed = write_evidence(output, event, footage, still, margin_s, login())["people_boxed"]
    if boxed == 0:
        notice("Nobody is boxed: the person was not found again under the present settings.")
    elif boxed > 1:
        notice(f"{boxed} people are boxed: they came and went together, and it may be any of them.")
