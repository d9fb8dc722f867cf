"""`coopd stats`: counts of passages, verdicts and events."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from coopd.cli.terminal import selection, wording
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, console, show
from coopd.config.locate import locate
from coopd.store import stats as counts
from coopd.store.dates import PERIODS
from coopd.store.queries import VERDICTS
from coopd.store.stats import Breakdown, Totals
from coopd.vocabulary import CAUSES


class By(StrEnum):
    """The values of `--by`: what each row stands for."""

    SOURCE = "source"
    KIND = "kind"
    REASON = "reason"
    GATE = "gate"
    RESCUE = "rescue"
    HOUR = "hour"
    DAY = "day"
    MONTH = "month"


def _assessed(row: Row) -> int:
    return int(row["cooperative"] + row["non_cooperative"])


_PASSAGES = Column("Passages", "passages", numeric=True)
_EVENTS = Column("Events", "events", numeric=True)
_TOTALS = (
    _PASSAGES,
    Column("Usable face", lambda r: wording.share(r["cooperative"], r["passages"]), numeric=True),
    Column("Non-coop.", "non_cooperative", numeric=True),
    Column("Unassessed", "not_assessable", numeric=True),
    Column(
        "Of assessed",
        lambda r: wording.share(r["cooperative"], _assessed(r)),
        numeric=True,
        from_width=100,
    ),
    _EVENTS,
)
COLUMNS = {
    By.SOURCE: (Column("Source", "source"), *_TOTALS),
    By.KIND: (
        Column("Kind", "kind"),
        _EVENTS,
        Column("False alarms", "false_alarms", numeric=True),
    ),
    By.REASON: (Column("Reason", "reason"), Column("Down to", "cause"), _PASSAGES, _EVENTS),
    By.GATE: (
        Column("Why the gate refuses", lambda row: row["reason"] or row["verdict"]),
        Column("Down to", "cause"),
        Column("Refused", lambda r: wording.share(r["refused"], r["passages"]), numeric=True),
    ),
    By.RESCUE: (
        Column("No usable face at", "source"),
        Column("But one at", "rescued_by"),
        Column("Journeys", "journeys", numeric=True),
    ),
}

app = typer.Typer()


@app.command(
    epilog=selection.examples(
        "coopd stats --since 7d",
        "coopd stats --by hour --since yesterday --until today",
        "coopd stats --by gate",
        "coopd stats --by reason --source gate --format csv",
    )
)
def stats(
    by: Annotated[
        By | None,
        typer.Option(description="By default source, and in a table all but the periods."),
    ] = None,
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    hours: selection.HoursOption = None,
    form: FormatOption = Format.TABLE,
    database: selection.DatabaseOption = None,
    config: ConfigOption = None,
) -> None:
    """Count passages, verdicts and events."""
    places = locate(config)
    open_store = selection.opener(places, database)
    which = selection.chosen(open_store, database, sources, since, until, hours)
    with open_store() as db:
        if by in PERIODS:
            _show_series(counts.series(db, which, PERIODS[by][0]), by, form)
        else:
            chosen = [by] if by else list(COLUMNS) if form is Format.TABLE else [By.SOURCE]
            _show_breakdown(counts.breakdown(db, which), chosen, form)
        selection.note_coverage(db, places, which, form)


def _show_series(series: Iterator[tuple[datetime, Totals]], unit: str, form: Format) -> None:
    def label(row: Row) -> str:
        return datetime.fromisoformat(row[unit]).strftime(PERIODS[unit][1])

    rows = ({unit: start.isoformat(), **_fields(totals)} for start, totals in series)
    show(rows, (Column(unit.title(), label, whole=True), *_TOTALS), form, empty="Nothing to count.")


def _show_breakdown(found: Breakdown, chosen: list[By], form: Format) -> None:
    tables = [(by, rows) for by in chosen if (rows := list(_rows(found, by)))]
    for index, (by, rows) in enumerate(tables):
        if index:
            console.print()
        show(rows, COLUMNS[by], form)
    if not tables:
        hint = " Add the gate's log with `coopd feedback import`." * (chosen == [By.GATE])
        show([], (), form, empty=f"Nothing to count.{hint}")


def _rows(found: Breakdown, by: By) -> Iterator[Row]:
    if by is By.SOURCE:
        for source, totals in sorted(found.sources.items()):
            yield {"source": source, **_fields(totals), "false_alarms": totals.false_alarms}
    elif by is By.KIND:
        for kind, totals in counts.ranked(found.kinds):
            yield {"kind": kind, "events": totals.events, "false_alarms": totals.false_alarms}
    elif by is By.RESCUE:
        yield from map(asdict, found.rescues)
    elif by is By.GATE:
        for each in found.refusals:
            yield asdict(each) | {"cause": counts.cause_of(each)}
    else:
        for reason, totals in counts.ranked(found.reasons):
            numbers = {"passages": totals.passages, "events": totals.events}
            yield {"reason": reason, "cause": CAUSES.get(reason), **numbers}


def _fields(totals: Totals) -> Row:
    rate = totals.cooperation_rate
    return {
        "passages": totals.passages,
        **{verdict: totals.verdicts[verdict] for verdict in VERDICTS},
        "cooperation_rate": None if rate is None else round(rate, 4),
        "events": totals.events,
    }
