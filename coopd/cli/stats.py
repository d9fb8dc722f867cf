"""`coopd stats`."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import typer

from coopd.cli import selection, wording
from coopd.cli.options import ConfigOption, FormatOption
from coopd.cli.output import Column, Format, Row, console, show
from coopd.cli.period import period
from coopd.config.locate import locate
from coopd.store import stats as counts
from coopd.store.database import reading
from coopd.store.queries import VERDICTS, Filter
from coopd.store.stats import Breakdown, Tally


class By(StrEnum):
    SOURCE = "source"
    KIND = "kind"
    REASON = "reason"
    HOUR = "hour"
    DAY = "day"
    MONTH = "month"


PERIODS = {By.HOUR: (counts.hour, 16), By.DAY: (counts.day, 10), By.MONTH: (counts.month, 7)}
"""How to find each, and how much of an ISO time names it."""

_PASSAGES = Column("Passages", "passages", numeric=True)
_EVENTS = Column("Events", "events", numeric=True)
_TALLY = (
    _PASSAGES,
    Column("Coop.", "cooperative", numeric=True),
    Column("Non-coop.", "non_cooperative", numeric=True),
    Column("Unassessed", "not_assessable", numeric=True),
    Column("Rate", lambda row: wording.share(row["cooperation_rate"]), numeric=True),
    _EVENTS,
)
COLUMNS = {
    By.SOURCE: (Column("Source", "source"), *_TALLY),
    By.KIND: (
        Column("Kind", "kind"),
        _EVENTS,
        Column("False alarms", "false_alarms", numeric=True),
    ),
    By.REASON: (Column("Reason", "reason"), Column("Down to", "cause"), _PASSAGES, _EVENTS),
}

app = typer.Typer()


@app.command(
    epilog=selection.examples(
        "coopd stats --since 7d",
        "coopd stats --by hour --since yesterday --until today",
        "coopd stats --by reason --source gate --format csv",
    )
)
def stats(
    by: Annotated[
        By | None,
        typer.Option(help="One table. By default: source, kind and reason (in CSV, source)."),
    ] = None,
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Count passages, verdicts and events."""
    places = locate(config)
    start, end = period(since, until)
    which = Filter(sources=tuple(sources or ()), since=start, until=end)
    with reading(places.state_dir) as db:
        if by in PERIODS:
            find, length = PERIODS[by]
            series = counts.series(db, which, find)
            rows = ({by: moment.isoformat(), **_fields(tally)} for moment, tally in series)
            label = Column(by.title(), lambda row: wording.clock_time(row[by])[:length], whole=True)
            show(rows, (label, *_TALLY), form, empty="Nothing to count.")
        else:
            chosen = [by] if by else [By.SOURCE] if form is Format.CSV else list(COLUMNS)
            _show_breakdown(counts.breakdown(db, which), chosen, form)
        selection.note_coverage(db, places, which, form)


def _show_breakdown(found: Breakdown, chosen: list[By], form: Format) -> None:
    tables = [(by, rows) for by in chosen if (rows := list(_rows(found, by)))]
    for index, (by, rows) in enumerate(tables):
        if index and form is Format.TABLE:
            console.print()
        show(rows, COLUMNS[by], form)
    if not tables:
        show([], (), form, empty="Nothing to count.")


def _rows(found: Breakdown, by: By) -> Iterator[Row]:
    if by is By.SOURCE:
        for source, tally in sorted(found.sources.items()):
            yield {"source": source, **_fields(tally), "false_alarms": tally.false_alarms}
    elif by is By.KIND:
        for kind, tally in counts.ranked(found.kinds):
            yield {"kind": kind, "events": tally.events, "false_alarms": tally.false_alarms}
    else:
        for reason, tally in counts.ranked(found.reasons):
            numbers = {"passages": tally.passages, "events": tally.events}
            yield {"reason": reason, "cause": counts.CAUSES.get(reason), **numbers}


def _fields(tally: Tally) -> Row:
    rate = tally.cooperation_rate
    return {
        "passages": tally.passages,
        **{verdict: tally.verdicts[verdict] for verdict in VERDICTS},
        "cooperation_rate": None if rate is None else round(rate, 4),
        "events": tally.events,
    }
