"""`coopd events`: list, follow and show events.

It is run often, so it imports neither the configuration's schema nor the vision libraries.
"""

from dataclasses import replace
from datetime import datetime
from typing import Annotated

import typer
from rich.text import Text

from coopd.cli.query import exporting, responding
from coopd.cli.terminal import selection, wording
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, console, notice, show, show_fields
from coopd.config.locate import locate
from coopd.store import follow as change_log
from coopd.store import queries
from coopd.store.database import Connection
from coopd.store.queries import Filter
from coopd.text import printable
from coopd.vocabulary import EVENT_KINDS, KIND_STYLES

app = typer.Typer()
group = typer.Typer()
group.add_typer(responding.app)
group.add_typer(exporting.app)
app.add_typer(group, name="events")


def _length(event: Row) -> str:
    if event["ended_at"] is None:
        return "open"
    start, end = (datetime.fromisoformat(event[key]) for key in ("started_at", "ended_at"))
    return wording.lasting((end - start).total_seconds())


def _kind(event: Row) -> Text:
    return Text(printable(event["kind"]), style=KIND_STYLES.get(event["kind"], ""))


def _reasons(event: Row) -> list[str]:
    return [*event["reasons"], *(f"({word})" for word in wording.responses(event))]


COLUMNS = (
    Column("ID", "id", numeric=True),
    Column("Started", lambda event: wording.clock_time(event["started_at"]), whole=True),
    Column("Kind", _kind, whole=True),
    Column("For", _length, numeric=True, from_width=90),
    Column("Passage", "passage", numeric=True, from_width=100),
    Column("Source", "source", from_width=120),
    Column("Where", wording.where, is_name=True),
    Column("Reasons", _reasons),
)


def _line(event: Row) -> Text:
    if event["started_at"] is None:
        return Text.assemble(_kind(event), f" {event['id']} was withdrawn")
    where = printable(" ".join([wording.where(event), *_reasons(event)]))
    start = f"{wording.clock_time(event['started_at'])}  {event['id']}  "
    return Text.assemble(start, _kind(event), f"  {_length(event)}  {where}")


@group.callback(
    invoke_without_command=True,
    epilog=selection.examples(
        "coopd events --kind person_down --since yesterday",
        "coopd events --source gate --follow --format json",
        "coopd events show 42",
    ),
)
def events(
    context: typer.Context,
    kinds: Annotated[
        list[str] | None,
        typer.Option("--kind", metavar="KIND", description="Only this kind. May be repeated."),
    ] = None,
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    hours: selection.HoursOption = None,
    passage: selection.PassageOption = None,
    acknowledged: Annotated[
        bool | None,
        typer.Option(
            "--acknowledged/--unacknowledged",
            description="Only those that someone has, or nobody has.",
        ),
    ] = None,
    false_alarm: Annotated[
        bool | None,
        typer.Option(
            "--false-alarm/--genuine", description="Only those marked false, or the others."
        ),
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", description="Keep going, and show each change.")
    ] = False,
    limit: selection.LimitOption = None,
    as_stored: selection.AsStoredOption = False,
    form: FormatOption = Format.TABLE,
    database: selection.DatabaseOption = None,
    config: ConfigOption = None,
) -> None:
    """List events, oldest first."""
    if selection.has_subcommand(context):
        return
    places = locate(config)
    open_store = selection.opener(places, database)
    which = replace(
        selection.chosen(open_store, database, sources, since, until, hours),
        kinds=tuple(kinds or ()),
        passage=passage,
        acknowledged=acknowledged,
        false_alarm=false_alarm,
        limit=selection.default_limit(limit, form),
        as_stored=as_stored,
    )
    with open_store() as db:
        _note_strangers(db, which)
        if not follow:
            rows = queries.events(db, which)
            selection.list_rows(
                db, places, which, rows, COLUMNS, form, "events", queries.EVENT_FIELDS
            )
            return
        selection.note_coverage(db, places, which, form)
    changed = change_log.follow(open_store, which)
    if form is Format.TABLE:
        for event in changed:
            console.print(_line(event), soft_wrap=True)
    else:
        show(changed, (), form)


def _note_strangers(db: Connection, which: Filter) -> None:
    """Remark on a `--kind` that was never stored, since a misspelling would read as good news.

    Plugins may add kinds, so it is not an error.
    """
    for kind in which.kinds:
        if kind not in EVENT_KINDS and not any(queries.events(db, Filter(kinds=(kind,), limit=1))):
            notice(f"No event was ever of kind {kind}. Built in: {', '.join(EVENT_KINDS)}.")


@group.command("show", epilog=selection.examples("coopd events show 42"))
def show_event(
    event_id: selection.EventArgument,
    form: FormatOption = Format.TABLE,
    database: selection.DatabaseOption = None,
    config: ConfigOption = None,
) -> None:
    """Show an event in full, with its passage's timeline."""
    from coopd.cli.query import passages

    open_store = selection.opener(locate(config), database)
    with open_store() as db:
        event = queries.event(db, event_id)
        visit = Filter(passage=event["passage"])
        passage = next(queries.passages(db, visit), None) if event["passage"] else None
        timeline = passages.timeline(passage, queries.events(db, visit)) if passage else []
    if form is not Format.TABLE:
        show([{**event, "timeline": timeline}], (), form)
        return
    basis = wording.BASES[event["time_basis"]]
    maker = f"coopd {event['version']}, configuration {event['config_digest']}"
    fields = {
        f"Event {event_id}": _kind(event),
        "Started": f"{wording.clock_time(event['started_at'])} (from {basis})",
        "Lasted": _length(event),
        "Source": event["source"],
        "File": event["file"] and f"{event['file']} at {wording.position(event['start_s'])}",
        "Reasons": _reasons(event),
        "Acknowledged": wording.signature(event["acknowledged"]),
        "Marked": wording.signature(event["marked"]),
        "Details": event["details"],
        "Made by": event["version"] and maker,
        "Models": event["models"],
    }
    show_fields({name: value for name, value in fields.items() if value})
    if passage:
        console.print()
        passages.show_passage(passage)
        console.print()
        show(timeline, passages.TIMELINE_COLUMNS, form)
