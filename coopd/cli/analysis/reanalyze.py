"""`coopd reanalyze`: redo stored files after a change of zones, settings or models."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coopd.cli.monitor.files import is_named
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, show
from coopd.cli.terminal.period import period
from coopd.cli.terminal.progress import Failures, with_bar
from coopd.cli.terminal.selection import SinceOption, SourcesOption, UntilOption
from coopd.errors import CoopdError

if TYPE_CHECKING:
    from coopd.engine.pipeline import Pipeline
    from coopd.store.entries import Stored, StreamInfo

app = typer.Typer()

COLUMNS = (
    Column("Source", "source"),
    Column("File", lambda row: Path(row["file"]).name, is_name=True),
    Column("Outcome", "outcome"),
    Column("Passages", "passages", numeric=True),
    Column("Events", "events", numeric=True),
)


@app.command(epilog="Example: coopd reanalyze --source gate --since 7d")
def reanalyze(
    names: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", description="Paths or bare names. Default: every file."),
    ] = None,
    sources: SourcesOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    force: Annotated[
        bool, typer.Option("--force", description="Redo up-to-date files too.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", description="Only list what is due.")
    ] = False,
    config: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Redo the files that were analysed under other settings, or that a plugin failed on.

    Results without footage stay.
    """
    from coopd.cli.setup.models import ensure_models
    from coopd.config.load import load
    from coopd.engine.pipeline import Pipeline
    from coopd.store import caveats, queries
    from coopd.store.database import reading

    settings = load(config)
    start, end = period(since, until)
    with reading(settings.places.state_dir) as db:
        stored = queries.stored_files(
            db, queries.Filter(tuple(sources or ()), since=start, until=end)
        )
        uncovered = caveats.by_content(db, caveats.PLUGIN)
    for name in names or []:
        if not any(is_named(str(stream.file), name) for stream in stored):
            raise CoopdError(f"{name} has no stored results; use `coopd analyze` for a new file")
    if names:
        stored = [s for s in stored if any(is_named(str(s.file), name) for name in names)]
    ensure_models(settings)
    pipeline = Pipeline(settings)
    due = [
        s
        for s in stored
        if force or (s.source, s.content) in uncovered or _is_outdated(pipeline, s)
    ]
    failures = Failures()
    show(_rows(pipeline, due, failures, dry_run), COLUMNS, form, "Every result is up to date.")
    failures.exit_if_any()


def _is_outdated(pipeline: Pipeline, stream: StreamInfo) -> bool:
    from coopd.sources.dating import time_in_name

    named = time_in_name(Path(str(stream.file)), pipeline.plan.config.sources.get(stream.source))
    is_misdated = named is not None and named.timestamp() != stream.started_at
    return is_misdated or stream.provenance != pipeline.provenance(stream.source)


def _rows(
    pipeline: Pipeline, due: list[StreamInfo], failures: Failures, dry_run: bool
) -> Iterator[Row]:
    from coopd.cli.analysis.file_job import FileJob

    def row(file: StreamInfo, outcome: str, stored: Stored | None = None) -> Row:
        counts = {"passages": stored and stored.passages, "events": stored and stored.events}
        return {"file": file.file, "source": file.source, **counts, "outcome": outcome}

    job, pieces = FileJob(pipeline, "coopd reanalyze", failures), defaultdict(list)
    for old in with_bar(due, "Reading", len(due)):
        with failures.reported():
            if excuse := excuse_for(pipeline, old) or (dry_run and "due"):
                yield row(old, excuse)
            else:
                piece = job.analyser.describe(Path(str(old.file)), old.source, old.content)
                pieces[old.source].append(piece)
    for done in chain.from_iterable(map(job.analyse, pieces.values())):
        yield row(done.piece.file, "replaced", done.stored)
    job.link()


def excuse_for(pipeline: Pipeline, old: StreamInfo) -> str | None:
    """The reason that a stored file cannot be analysed again, or `None` if it can."""
    from coopd.sources.footage import fingerprint

    path = Path(str(old.file))
    if not path.is_file() or fingerprint(path) != old.content:
        return "kept: the footage is gone"
    if old.provenance.zones and old.source not in pipeline.config.sources:
        return "kept: its source had zones, and is not in this configuration"
    return None
