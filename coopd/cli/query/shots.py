"""`coopd shots`: each passage's best usable face, as a reference or as a picture."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from coopd.cli.terminal import selection, wording
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, show
from coopd.cli.terminal.period import period
from coopd.cli.terminal.progress import Failures
from coopd.config.locate import locate
from coopd.private_file import write_private
from coopd.store import queries
from coopd.store.database import reading
from coopd.store.queries import Filter, StoredShot

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="shots")

COLUMNS = (
    Column("Passage", "passage", numeric=True),
    Column("Source", "source"),
    Column("File", lambda row: row["file"] and Path(row["file"]).name, is_name=True),
    Column("At", lambda row: wording.position(row["time_s"]), numeric=True),
    Column("Score", "score", numeric=True),
)
EMPTY = "No best shots. A passage has one once it has shown a usable face."


@group.callback(invoke_without_command=True)
def shots(
    context: typer.Context,
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    passage: selection.PassageOption = None,
    config: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the best shots, or export them as pictures."""
    if selection.has_subcommand(context):
        return
    with _selected(config, sources, since, until, passage) as found:
        show(map(_row, found), COLUMNS, form, EMPTY)


@group.command(epilog=selection.examples("coopd shots export faces/ --since today"))
def export(
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", description="Where the pictures go.", show_default="shots"),
    ] = Path("shots"),
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", description="The same as DIR.")
    ] = None,
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    passage: selection.PassageOption = None,
    config: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Cut each best shot from its video, as DIR/passage-ID.jpg, readable by you alone."""
    from coopd.config.load import load
    from coopd.export.shots import shot_jpeg

    settings, failures, folder = load(config), Failures(), output or folder

    def exported(found: Iterator[StoredShot]) -> Iterator[Row]:
        for shot in found:
            with failures.reported():
                jpeg, picture = shot_jpeg(shot, settings), folder / f"passage-{shot.passage}.jpg"
                folder.mkdir(0o700, parents=True, exist_ok=True)
                write_private(picture, jpeg)
                yield {**_row(shot), "picture": str(picture)}

    with _selected(config, sources, since, until, passage) as found:
        show(exported(found), (*COLUMNS, Column("Picture", "picture")), form, EMPTY)
    failures.exit_if_any()


@contextmanager
def _selected(
    config: Path | None,
    sources: list[str] | None,
    since: str | None,
    until: str | None,
    passage: int | None,
) -> Iterator[Iterator[StoredShot]]:
    start, end = period(since, until)
    which = Filter(sources=tuple(sources or ()), since=start, until=end, passage=passage)
    with reading(locate(config).state_dir) as db:
        yield queries.best_shots(db, which)


def _row(shot: StoredShot) -> Row:
    fields = "passage", "source", "file", "time_s", "box", "score", "utility"
    return {name: getattr(shot, name) for name in fields}
