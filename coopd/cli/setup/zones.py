"""`coopd zones`: draw a source's zones with the mouse, or see them on a picture."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coopd.cli.terminal import selection
from coopd.cli.terminal.options import ConfigOption
from coopd.cli.terminal.output import notice

if TYPE_CHECKING:
    from coopd.api import Frame
    from coopd.config.schema import Config

app = typer.Typer()
group = typer.Typer(
    no_args_is_help=True, description="Draw a source's zones and lines, or see them on a picture."
)
app.add_typer(group, name="zones")

SourceArgument = Annotated[
    str, typer.Argument(metavar="SOURCE", description="Its name in the configuration.")
]
VideoOption = Annotated[
    Path | None, typer.Option(metavar="FILE", description="Take the picture from this video.")
]


@group.command(epilog=selection.examples("coopd zones edit gate --port 8765"))
def edit(
    source: SourceArgument,
    video: VideoOption = None,
    port: Annotated[int, typer.Option(ge=0, le=65535, description="By default, any free one.")] = 0,
    config: ConfigOption = None,
) -> None:
    """Serve the editor of zones and lines on loopback, behind a link that works once."""
    from coopd.cli.monitor.web import serve
    from coopd.config.load import load
    from coopd.web.access import Access
    from coopd.web.editor import check_writable
    from coopd.web.site import editor_site

    check_writable(load(config))
    _backdrop(config, source, video)  # A source without a picture is refused here, with the cause.
    access = Access(once=True)
    serve(editor_site(config, source, video, access), access, "127.0.0.1", port)


@group.command(epilog=selection.examples("coopd zones preview gate --output gate.jpg"))
def preview(
    source: SourceArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", description="A .jpg or .png.")
    ] = Path("zones.jpg"),
    video: VideoOption = None,
    config: ConfigOption = None,
) -> None:
    """Write a picture from the source with its zones and lines, and its camera once learnt."""
    from coopd.calibration.calibrator import Calibrator
    from coopd.calibration.summary import estimates
    from coopd.export.drawing import Canvas
    from coopd.pictures import write_picture
    from coopd.store.camera_file import CameraFile

    settings, frame = _backdrop(config, source, video)
    canvas, view = Canvas(frame), settings.view(source)
    file = CameraFile(settings.places.state_dir, source)
    camera = Calibrator(frame.size, view.stated_fov_deg, file).best_fit()
    if camera.learnt:
        canvas.camera(camera)
    canvas.zones(view.zones)
    canvas.lines(view.lines)
    write_picture(output, canvas.image)
    for each in estimates(camera):
        name = each.name.replace("_", " ").capitalize()
        notice(f"{name}: {each.value:g} {each.unit} ({each.low:g} to {each.high:g})")
    notice(f"Wrote {output}")


def _backdrop(config: Path | None, source: str, video: Path | None) -> tuple[Config, Frame]:
    from coopd.config.load import check_source, load
    from coopd.web.editor import backdrop

    settings = load(config)
    check_source(settings, source)
    return settings, backdrop(settings, source, video)
