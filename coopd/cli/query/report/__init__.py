"""`coopd report`: query the store for a period, and write it up as one HTML page."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Annotated

import typer

from coopd.cli.query.report.page import Report, render
from coopd.cli.terminal import selection
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Format, conclude, notice
from coopd.config.locate import Places, locate
from coopd.errors import CoopdError
from coopd.private_file import write_private
from coopd.store import counts, dates, queries, stats, urgency
from coopd.store.counts import Count
from coopd.store.coverage import has_footage
from coopd.store.database import Connection
from coopd.store.queries import Fields, Filter
from coopd.store.stats import Totals
from coopd.vocabulary import gravity

MAX_HOURLY_DAYS = 4
MAX_DAILY_DAYS = 400
MAX_PICTURES = 24
MAX_EVENTS = 50
MAX_LINES = 20

app = typer.Typer()


@app.command(
    epilog=selection.examples(
        "coopd report --output week.html --since 7d",
        "coopd report --output gate.html --source gate --since 2026-03-01 --until 2026-04-01",
    )
)
def report(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.html", description="The page to write.")
    ],
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    hours: selection.HoursOption = None,
    pictures: Annotated[
        bool, typer.Option("--pictures", description="Add the latest best shots, which show faces.")
    ] = False,
    form: FormatOption = Format.TABLE,
    database: selection.DatabaseOption = None,
    config: ConfigOption = None,
) -> None:
    """Write a self-contained page of charts: events, passages, cooperation, counts, coverage."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise CoopdError(f"{output}: the report's name should end in .html")
    if pictures and database:
        raise CoopdError("a fleet's database holds no pictures; run --pictures on a box")
    places = locate(config)
    open_store = selection.opener(places, database)
    which = selection.chosen(open_store, database, sources, since, until, hours)
    with open_store() as db:
        found = _gather(db, places, which, hours or ())
        if pictures:
            found = replace(found, pictures=dict(_pictures(db, which, config)))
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


def _gather(db: Connection, places: Places, which: Filter, hours: Sequence[str]) -> Report:
    """Query all that the page shows. An open-ended period shrinks to the data that there is."""
    missed = selection.shortfalls(db, places, which)
    moments = [stats.edge(db, which, last=last) for last in (False, True)]
    moments.append(counts.latest(db, which))
    moments += [edge / 1000 for m in missed if m.blind for edge in (m.blind[0][0], m.blind[-1][1])]
    if which.since is not None:
        moments += [which.since, max(which.since, min(time.time(), which.until or math.inf))]
    known = [moment for moment in moments if moment is not None] or [time.time()]
    start, end = dates.local(min(known)), dates.local(max(known))
    days = (end - start).days
    unit = "hour" if days < MAX_HOURLY_DAYS else "day" if days < MAX_DAILY_DAYS else "month"
    find, labels = dates.PERIODS[unit][0], dict(_periods(which, unit, start, end))
    tallies, totals = dict(stats.series(db, which, find)), stats.breakdown(db, which)
    is_ahead = which.since is not None and which.since > time.time()
    return Report(
        start,
        end,
        totals,
        unit,
        [(label, tallies.get(first, Totals())) for first, label in labels.items()],
        missed,
        pictures={},
        footage_ends=selection.ends_of_footage(db, places, which),
        events=_gravest(db, which, totals.kinds),
        crossings=_crossings(counts.counts(db, which, find), labels),
        has_footage=has_footage(db, which),
        doubts=selection.strangers(db, places, which)
        + ["This period is in the future."] * is_ahead,
        hours=hours,
    )


def _periods(
    which: Filter, unit: str, start: datetime, end: datetime
) -> Iterator[tuple[datetime, str]]:
    """The start and the label of every hour, day or month."""
    find, label = dates.PERIODS[unit]
    while start <= end and (which.until is None or start.timestamp() < which.until):
        first, after = find(start)
        yield first, first.strftime(label)
        start = dates.local(after.timestamp())


def _gravest(db: Connection, which: Filter, kinds: Iterable[str]) -> list[Fields]:
    """Up to `MAX_EVENTS` events: the gravest kinds first, then the latest; false alarms last."""
    found: list[Fields] = []
    urgent = urgency.kinds(db)
    gravest_first = sorted(kinds, key=lambda kind: (gravity(kind, urgent), kind))
    for false_alarm, kind in product((False, True), gravest_first):
        if room := MAX_EVENTS - len(found):
            chosen = replace(which, kinds=(kind,), false_alarm=false_alarm, limit=room)
            found += list(queries.events(db, chosen))[::-1]
    return found


def _crossings(
    found: Sequence[Count], labels: dict[datetime, str]
) -> dict[tuple[str, str], list[tuple[str, Count]]]:
    known = {(each.source, each.line, each.start): each for each in found}
    return {
        line: [(label, known.get((*line, first), Count(*line))) for first, label in labels.items()]
        for line in sorted({key[:2] for key in known})[:MAX_LINES]
    }
