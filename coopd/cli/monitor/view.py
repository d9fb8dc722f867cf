"""`coopd view`: a source's picture now."""

from pathlib import Path
from typing import Annotated

import typer

from coopd.cli.setup.zones import SourceArgument
from coopd.cli.terminal import selection
from coopd.cli.terminal.options import ConfigOption
from coopd.cli.terminal.output import console, say

app = typer.Typer()


@app.command(epilog=selection.examples("coopd view gate", "coopd view gate -o now.jpg"))
def view(
    source: SourceArgument,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", description="A .jpg or .png. Default: the terminal."
        ),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Show what a camera sees now, with privacy zones blanked."""
    from coopd.cli.terminal.mosaic import mosaic
    from coopd.config.load import check_source, load
    from coopd.daemon.ipc.viewing import view_now
    from coopd.errors import CoopdError
    from coopd.pictures import write_picture

    settings = load(config)
    check_source(settings, source)
    if not (output or console.color_system):
        raise CoopdError("this is not a terminal with colours; name a picture with --output")
    picture = view_now(settings, source).rgb()
    if output:
        write_picture(output, picture)
        say(str(output))
    else:
        console.print(mosaic(picture, console.width, console.height - 2))
