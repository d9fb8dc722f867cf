"""`coopd files`: list the watched folders' videos with their states, and retry failed ones."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, notice, show
from coopd.config.locate import locate
from coopd.errors import CoopdError

app = typer.Typer()
files = typer.Typer()
app.add_typer(files, name="files")


class LedgerState(StrEnum):
    """The values of `--state`: how far a watched file has come."""

    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


SourceOption = Annotated[
    str | None, typer.Option(metavar="NAME", description="Only this source's files.")
]

STYLES = {LedgerState.RUNNING: "cyan", LedgerState.DONE: "green", LedgerState.FAILED: "red"}
COLUMNS = (
    Column("Source", "source"),
    Column("File", "file"),
    Column("State", lambda row: Text(row["state"], STYLES.get(row["state"], ""))),
    Column("Note", lambda row: row["error"] or row.get("note")),
)


@files.callback(invoke_without_command=True)
def list_files(
    context: typer.Context,
    source: SourceOption = None,
    state: Annotated[
        LedgerState | None, typer.Option(description="Only files in this state.")
    ] = None,
    config: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the videos in the watched folders, and how far each has come."""
    if context.invoked_subcommand:
        context.obj = config, source
        return
    from coopd.store import queries
    from coopd.store.database import reading

    with reading(locate(config).state_dir) as db:
        rows = [row for row in queries.files(db, source) if state in {None, row["state"]}]
    show(rows, COLUMNS, form, empty="No files.")


@files.command()
def retry(
    context: typer.Context,
    names: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE", description="Paths or bare names. Default: all that failed."
        ),
    ] = None,
    source: SourceOption = None,
    config: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Put failed files back in the queue."""
    from coopd.daemon.folders.ledger import afresh
    from coopd.daemon.ipc.control import is_running, writing

    state_dir = locate(config or context.obj[0]).state_dir
    with writing(state_dir, "coopd files retry") as writer:
        failed = [e for e in writer.files(source or context.obj[1]) if e.state == "failed"]
        for name in names or []:
            if not any(is_named(entry.file, name) for entry in failed):
                raise CoopdError(f"{name} is not among the failed files; see `coopd files`")
        chosen = [
            afresh(entry)
            for entry in failed
            if not names or any(is_named(entry.file, name) for name in names)
        ]
        writer.note_files(chosen)
    rows = [{"file": e.file, "state": e.state, "error": None, "source": e.source} for e in chosen]
    show(rows, COLUMNS, form, empty="No file has failed.")
    if chosen and not is_running(state_dir):
        notice("They will be analysed when the daemon next runs.")


def is_named(file: str, name: Path) -> bool:
    """Whether a path as typed, or a bare name, means a stored file."""
    return str(name) == Path(file).name or os.path.normpath(name.absolute()) == file
