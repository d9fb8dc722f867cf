"""`coopd report`."""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from coopd.cli import selection
from coopd.cli.options import ConfigOption, FormatOption
from coopd.cli.output import Format, conclude, notice
from coopd.cli.period import period
from coopd.cli.report.page import Report, render
from coopd.config.locate import Places, locate
from coopd.errors import CoopdError
from coopd.private_file import write_private
from coopd.store import dates, queries, stats
from coopd.store.database import Connection
from coopd.store.queries import Filter
from coopd.store.stats import Tally

MAX_HOURLY_DAYS = 4
MAX_DAILY_DAYS = 400
MAX_PICTURES = 24

app = typer.Typer()


@app.command(
    epilog=selection.examples(
        "coopd report --output week.html --since 7d",
        "coopd report --output gate.html --source gate --since 2026-03-01 --until 2026-04-01",
    )
)
def report(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.html", help="The page to write.")
    ],
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    pictures: Annotated[
        bool, typer.Option("--pictures", help="Add the latest best shots, which show faces.")
    ] = False,
    form: FormatOption = Format.TABLE,
    database: selection.DatabaseOption = None,
    config: ConfigOption = None,
) -> None:
    """Write a self-contained page of charts: passages, cooperation, reasons, events, coverage."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise CoopdError(f"{output}: the report's name should end in .html")
    if pictures and database:
        raise CoopdError("a fleet's database holds no pictures; run --pictures on a box")
    places = locate(config)
    open_store = selection.opener(places, database)
    start, end = period(since, until)
    which = Filter(
        sources=selection.source_names(open_store, database, sources), since=start, until=end
    )
    with open_store() as db:
        found = _gather(db, places, which, dict(_pictures(db, which, config)) if pictures else {})
    if pictures:
        write_private(output, render(found).encode())
    else:
        output.write_text(render(found), encoding="utf-8")
    conclude({"file": str(output)}, f"Wrote {output}.", form)


def _pictures(db: Connection, which: Filter, config: Path | None) -> Iterator[tuple[str, bytes]]:
    from coopd.config.load import load
    from coopd.export.shots import shot_jpeg

    settings = load(config)
    latest = replace(which, verdicts=("cooperative",), limit=MAX_PICTURES)
    for shot in queries.best_shots(db, latest):
        try:
            yield f"passage {shot.passage}", shot_jpeg(shot, settings)
        except CoopdError as error:
            notice(f"Left out: {error}.")


def _gather(db: Connection, places: Places, which: Filter, pictures: Mapping[str, bytes]) -> Report:
    """Where the filter leaves the period open, it spans what there is to show."""
    missed = selection.shortfalls(db, places, which)
    moments = [stats.edge(db, which, last=last) for last in (False, True)]
    moments += [edge / 1000 for m in missed if m.blind for edge in (m.blind[0][0], m.blind[-1][1])]
    if which.since is not None:
        moments += [which.since, max(which.since, min(time.time(), which.until or math.inf))]
    known = [moment for moment in moments if moment is not None] or [time.time()]
    start, end = dates.local(min(known)), dates.local(max(known))
    days = (end - start).days
    unit = "hour" if days < MAX_HOURLY_DAYS else "day" if days < MAX_DAILY_DAYS else "month"
    slots = list(_slots(db, which, unit, start, end))
    ends = selection.ends_of_footage(db, places, which)
    return Report(start, end, stats.breakdown(db, which), unit, slots, missed, pictures, ends)


def _slots(
    db: Connection, which: Filter, unit: str, start: datetime, end: datetime
) -> Iterator[tuple[str, Tally]]:
    find, label = dates.PERIODS[unit]
    tallies = dict(stats.series(db, which, find))
    while start <= end and (which.until is None or start.timestamp() < which.until):
        first, after = find(start)
        yield first.strftime(label), tallies.get(first, Tally())
        start = dates.local(after.timestamp())
