"""`coopd counts`: line crossings and occupancy."""

from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from coopd.cli.terminal import selection
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, notice, say, show
from coopd.config.locate import Places, locate
from coopd.store import counts as store
from coopd.store.counts import Count
from coopd.store.dates import PERIODS
from coopd.store.queries import Filter
from coopd.text import printable


class By(StrEnum):
    """The values of `--by`: what each row stands for."""

    LINE = "line"
    SOURCE = "source"
    HOUR = "hour"
    DAY = "day"
    MONTH = "month"


FIELDS = "source", "line", "in", "out", "occupancy"
COLUMNS = [Column(name.title(), name, numeric=name in FIELDS[2:]) for name in FIELDS]
NO_LINES = "No line has been crossed. Draw one with `coopd zones edit SOURCE`."

app = typer.Typer()


@app.command(
    epilog=selection.examples(
        "coopd counts --since today",
        "coopd counts --by hour --source gate --since yesterday --until today",
        "coopd counts --by day --hours 'Mon-Fri 08:00-10:00' --format csv",
    )
)
def counts(
    by: Annotated[
        By, typer.Option(description="A row for each line, or for each of its periods.")
    ] = By.LINE,
    lines: Annotated[
        list[str] | None,
        typer.Option("--line", metavar="NAME", description="Only this line. May be repeated."),
    ] = None,
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    hours: selection.HoursOption = None,
    form: FormatOption = Format.TABLE,
    database: selection.DatabaseOption = None,
    config: ConfigOption = None,
) -> None:
    """Count the people who crossed each line, in and out.

    Occupancy is those who came in since midnight less those who left, after a row's last crossing.
    """
    places = locate(config)
    open_store = selection.opener(places, database)
    which = selection.chosen(open_store, database, sources, since, until, hours)
    with open_store() as db:
        known = {*store.lines(db, which.sources), *([] if database else _drawn(places, which))}
        found = store.counts(db, which, PERIODS[by][0] if by in PERIODS else None)
        for name in sorted({*(lines or ())} - {line for _, line in known}):
            notice(f"No line is called {name}.")
        if by not in PERIODS:
            crossed = {(each.source, each.line): each for each in found}
            found = [crossed.get(key, Count(*key)) for key in sorted(known)]
        found = [each for each in found if each.line in (lines or [each.line])]
        _show(found, by, form, "No crossings." if known else NO_LINES)
        selection.note_coverage(db, places, which, form)


def _drawn(places: Places, which: Filter) -> Iterator[tuple[str, str]]:
    """The lines of the configuration, which nobody may have crossed yet."""
    for source, names in selection.configured(places.config_file, "lines").items():
        if source in (which.sources or [source]) and isinstance(names, dict):
            yield from ((printable(source), printable(name)) for name in names)


def _show(found: list[Count], by: By, form: Format, empty: str) -> None:
    def row(count: Count) -> Row:
        values = count.source, count.line, count.inward, count.outward, count.occupancy
        when = {by.value: count.start.isoformat()} if count.start else {}
        return when | dict(zip(FIELDS, values, strict=True))

    def label(row: Row) -> str:
        return datetime.fromisoformat(row[by]).strftime(PERIODS[by][1])

    if by in PERIODS:
        columns = Column(by.title(), label, whole=True), *COLUMNS
        show(map(row, found), columns, form, empty, (by.value, *FIELDS))
        return
    show(map(row, found), COLUMNS, form, empty, FIELDS)
    if len(found) > 1 and form is Format.TABLE:
        came, left = sum(each.inward for each in found), sum(each.outward for each in found)
        say(f"Over all these lines: {came:,} in, {left:,} out, a balance of {came - left:,}.")
