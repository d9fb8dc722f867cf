"""`coopd try`: what a changed configuration would do to stored events."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coopd.cli.terminal import selection, wording
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, notice, say, show
from coopd.cli.terminal.period import period
from coopd.cli.terminal.progress import Failures, bar
from coopd.config.locate import locate
from coopd.errors import CoopdError
from coopd.store import queries
from coopd.store.database import reading
from coopd.text import counted

if TYPE_CHECKING:
    from coopd.files.trial import Difference

FIELDS = (
    *("change", "id", "kind", "source", "file", "started_at", "start_s", "end_s", "reasons"),
    *("false_alarm", "acknowledged"),
)
COLUMNS = (
    Column("Change", "change", whole=True),
    Column("ID", "id", numeric=True),
    Column("Started", lambda row: wording.clock_time(row["started_at"]), whole=True),
    Column("Kind", "kind", whole=True),
    Column("Where", wording.where, is_name=True),
    Column("Was", wording.responses),
)

app = typer.Typer()


@app.command("try", epilog=selection.examples("coopd try new.toml --source inbox --since 7d"))
def try_out(
    changed: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", description="A changed configuration. Default: the usual one."
        ),
    ] = None,
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Show which events a configuration would add and remove on stored files. Nothing is stored."""
    from coopd.cli.analysis.reanalyze import excuse_for
    from coopd.cli.setup.models import ensure_models
    from coopd.config.load import load
    from coopd.engine.pipeline import Pipeline
    from coopd.files.trial import Trial

    settings = load(changed or config)
    places = replace(locate(config), config_file=settings.places.config_file)
    settings = settings.model_copy(update={"places": places})
    start, end = period(since, until)
    with reading(places.state_dir) as db:
        stored = queries.stored_files(
            db, queries.Filter(tuple(sources or ()), since=start, until=end)
        )
    if not stored:
        raise CoopdError(
            "no file of that source and time has results, and cameras leave no footage"
        )
    ensure_models(settings)
    pipeline, failures, pieces = Pipeline(settings), Failures(), defaultdict(list)
    with bar() as advance:
        trial = Trial(
            pipeline, lambda p, share: advance(Path(str(p.file.file)).name, share), failures.report
        )
        for old in stored:
            with failures.reported():
                if excuse := excuse_for(pipeline, old):
                    notice(f"{old.file} was not tried: {excuse.removeprefix('kept: ')}.")
                else:
                    file = Path(str(old.file))
                    pieces[old.source].append(
                        trial.analyser.describe(file, old.source, old.content)
                    )
        for group in pieces.values():
            trial.analyser.analyse(group)
    with reading(places.state_dir) as db:
        _show(trial.difference(db), sum(map(len, pieces.values())), form)
    failures.exit_if_any()


def _show(found: Difference, files: int, form: Format) -> None:
    def row(change: str, event: Row) -> Row:
        return {name: event.get(name) for name in FIELDS} | {"change": change}

    rows = [*(row("added", e) for e in found.added), *(row("removed", e) for e in found.removed)]
    rows.sort(key=lambda each: each["started_at"])
    show(rows, COLUMNS, form, "No event would change.", FIELDS)
    cured, left = (sum(e["false_alarm"] for e in group) for group in (found.removed, found.kept))
    summary = (
        f"On {counted(files, 'file')}, it would add {counted(len(found.added), 'event')}, remove "
        f"{len(found.removed):,} and keep {len(found.kept):,}. It would cure {cured:,} of the "
        f"{cured + left:,} marked false. Nothing was stored."
    )
    (say if form is Format.TABLE else notice)(summary)
