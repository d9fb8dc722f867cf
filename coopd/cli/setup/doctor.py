"""`coopd doctor`: run the checks in `coopd.service.doctor`, and show their findings."""

from dataclasses import asdict
from typing import Annotated

import typer
from rich.text import Text

from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, show

app = typer.Typer()

STYLES = {"ok": "green", "warning": "yellow", "failure": "bold red"}
COLUMNS = (
    Column("Check", "check", whole=True),
    Column("Result", lambda row: Text(row["result"], STYLES[row["result"]]), whole=True),
    Column("Finding", lambda row: ": ".join(filter(None, [row["subject"], row["detail"]]))),
)


@app.command()
def doctor(
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="CHECK", description="Run only this check. Repeatable."),
    ] = None,
    config: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Check the configuration, models, permissions, database, daemon, sources, disk and clock.

    Exits with 1 if any check fails. Warnings do not count.
    """
    from coopd.service.doctor import examine

    rows = [{"check": name, **asdict(finding)} for name, finding in examine(config, only or ())]
    show(rows, COLUMNS, form, empty="There is nothing to check.")
    if any(row["result"] == "failure" for row in rows):
        raise typer.Exit(1)
