"""Options that many commands share."""

from pathlib import Path
from typing import Annotated

import typer

from coopd.cli.terminal.output import Format

ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", "-c", metavar="FILE", description="The configuration file to use."),
]
FormatOption = Annotated[
    Format,
    typer.Option("--format", case_sensitive=False, description="A table, JSON lines or CSV."),
]
