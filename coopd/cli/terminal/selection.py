"""What the query commands share: their options, and the notes on what was not covered."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from coopd.cli.terminal.output import Column, Format, Row, notice, say, show
from coopd.cli.terminal.period import hours_of, period
from coopd.cli.terminal.wording import footage_end, shortfall
from coopd.config.locate import Places, read_table
from coopd.errors import CoopdError
from coopd.store.coverage import Coverage, coverage, footage_ends
from coopd.store.database import Connection, Opener, exists, reading
from coopd.store.queries import Filter, knows_source

TABLE_ROWS = 30
MAX_NOTES = 10
"""A fleet has hundreds of sources, and their notes would push the answer off the screen."""


def whole_number(text: str) -> int:
    """Parse an integer that the database can hold. Typer's `max` would clutter the help."""
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise typer.BadParameter(f"{text!r} is not a whole number of up to 18 digits")
    return int(text)


def _id_option(description: str) -> Any:
    return typer.Option(metavar="ID", parser=whole_number, description=description)


EventArgument = Annotated[
    int, typer.Argument(metavar="ID", parser=whole_number, description="The event's id.")
]
SourcesOption = Annotated[
    list[str] | None,
    typer.Option("--source", metavar="NAME", description="Only this source. May be repeated."),
]
SinceOption = Annotated[
    str | None,
    typer.Option(metavar="TIME", description="From this time: 2h, yesterday, 14:30, 2026-03-01."),
]
UntilOption = Annotated[str | None, typer.Option(metavar="TIME", description="Before this time.")]
HoursOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="WHEN",
        description="Only at these times: 22:00-06:00, 'Mon-Fri 9-17'. May be repeated.",
    ),
]
PassageOption = Annotated[int | None, _id_option("Only this passage.")]
PersonOption = Annotated[int | None, _id_option("Only this person's passages.")]
DatabaseOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        description="Ask a fleet's PostgreSQL database. --source then takes SITE or SITE/SOURCE.",
    ),
]
LimitOption = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        parser=whole_number,
        description=f"Only the latest N. A table shows {TABLE_ROWS}; JSON and CSV show all.",
    ),
]
AsStoredOption = Annotated[
    bool,
    typer.Option("--as-stored", description="In the order of storing, whatever the date said."),
]


def examples(*lines: str) -> str:
    """Format example command lines as the epilog of a command's help."""
    return "\n\n".join(["Examples:", *lines])


def has_subcommand(context: typer.Context) -> bool:
    """Whether a subcommand was called. Refuses options before it, which it would ignore."""
    given = (value for value in context.params.values() if value != Format.TABLE)
    if context.invoked_subcommand and any(given):
        raise CoopdError(f"put the options after `{context.invoked_subcommand}`")
    return context.invoked_subcommand is not None


def opener(places: Places, database: str | None) -> Opener:
    """A function that opens the local store for reading, or the fleet's at the URL `database`."""
    if database is None:
        if not exists(places.state_dir):
            notice(f"Nothing has been stored in {places.state_dir} yet: there is no such folder.")
        elif not places.state_dir.is_dir():
            raise CoopdError(f"nothing has been stored in {places.state_dir}: it is not a folder")
        return partial(reading, places.state_dir)
    from coopd.store.fleet.connection import Server

    return Server(database).reading


def source_names(
    open_store: Opener, database: str | None, given: list[str] | None
) -> tuple[str, ...]:
    """The sources that `--source` names. In a fleet, a site stands for all of its sources."""
    if not (database and given):
        return tuple(given or ())
    from coopd.store.fleet.schema import sources_of

    with open_store() as db:
        return tuple(source for name in given for source in sources_of(db, name) or [name])


def chosen(
    open_store: Opener,
    database: str | None,
    sources: list[str] | None,
    since: str | None,
    until: str | None,
    hours: list[str] | None,
) -> Filter:
    """Build a `Filter` from the options that all queries share."""
    start, end = period(since, until)
    names = source_names(open_store, database, sources)
    return Filter(sources=names, since=start, until=end, hours=hours_of(hours))


def default_limit(limit: int | None, form: Format) -> int | None:
    """The `--limit` given, or else `TABLE_ROWS` for a table and none for JSON and CSV."""
    return TABLE_ROWS if limit is None and form is Format.TABLE else limit


def list_rows(
    db: Connection,
    places: Places,
    which: Filter,
    rows: Iterable[Row],
    columns: Sequence[Column],
    form: Format,
    noun: str,
    fields: Sequence[str],
) -> None:
    """Show a query's rows, then say what it could not have seen."""
    count, first = 0, None

    def counted() -> Iterable[Row]:
        nonlocal count, first
        for row in rows:
            count, first = count + 1, first or row
            yield row

    if _is_fleet(db):  # Its longer ids and sources take the room.
        columns = [replace(c, from_width=100) if c.title == "Reasons" else c for c in columns]
    show(counted(), columns, form, f"No {noun}.", fields)
    if first and count == which.limit:
        which = replace(which, since=datetime.fromisoformat(first["started_at"]).timestamp())
        if form is Format.TABLE:
            notice(f"These are the latest {count}; --limit shows more.")
    if which.passage is None and which.person is None:
        note_coverage(db, places, which, form)


def shortfalls(db: Connection, places: Places, which: Filter) -> list[Coverage]:
    """The gaps in each source's coverage during the period that the filter selects."""
    cameras = () if _is_fleet(db) else configured(places.config_file, "camera")
    return coverage(db, which, cameras, time.time())


def ends_of_footage(db: Connection, places: Places, which: Filter) -> list[str]:
    """A sentence on where each folder's footage ends, as a recorder may have stopped exporting."""
    folders = () if _is_fleet(db) else configured(places.config_file, "folder")
    return [f"{footage_end(*each)}." for each in footage_ends(db, which, folders).items()]


def strangers(db: Connection, places: Places, which: Filter) -> list[str]:
    """A sentence for each source that has given nothing: a misspelt one, or a new camera."""
    cameras = {} if _is_fleet(db) else configured(places.config_file, "camera")
    return [
        f"The camera {source} has never been watched."
        if source in cameras
        else f"Nothing was ever stored from a source called {source}."
        for source in which.sources or cameras
        if not knows_source(db, source)
    ]


def note_coverage(db: Connection, places: Places, which: Filter, form: Format) -> None:
    """Print what a query could not have seen, so that no rows is not mistaken for good news."""
    for note in strangers(db, places, which):
        notice(note)
    missed = sorted(shortfalls(db, places, which), key=lambda each: -each.blind_s)
    notes = [f"Not covered: {shortfall(each)}." for each in missed[:MAX_NOTES]]
    if len(missed) > MAX_NOTES:
        notes.append(f"Not covered: {len(missed) - MAX_NOTES} more; --source or a report has them.")
    for note in notes:
        if form is Format.TABLE:
            say(note, "yellow")
        else:
            notice(note)
    for note in ends_of_footage(db, places, which)[:MAX_NOTES]:
        notice(note)


def _is_fleet(db: Connection) -> bool:
    return db.dialect.name == "postgresql"


def configured(config_file: Path | None, kind: str) -> dict[str, Any]:
    """The value of the key `kind` for each source that has it, read without validation."""
    sources = read_table(config_file).get("sources")
    tables = sources.items() if isinstance(sources, dict) else ()
    return {name: each[kind] for name, each in tables if isinstance(each, dict) and kind in each}
