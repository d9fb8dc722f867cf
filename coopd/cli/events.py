"""`coopd events`. It is run often, so it loads neither the configuration's models nor vision."""

import os
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from coopd.cli import selection, wording
from coopd.cli.options import ConfigOption, FormatOption
from coopd.cli.output import Column, Format, Row, conclude, console, notice, show, show_fields
from coopd.cli.period import period
from coopd.config.locate import locate
from coopd.errors import CoopdError
from coopd.records import EVENT_KINDS
from coopd.store import follow as change_log
from coopd.store import queries
from coopd.store.database import Connection, reading
from coopd.store.queries import Filter
from coopd.text import printable

KIND_STYLES = {
    "person_down": "bold red",
    "non_cooperation": "yellow",
    "running": "cyan",
    "out_of_zone": "magenta",
    "source_offline": "red",
    "source_degraded": "red",
    "plugin_fault": "red",
}

IdArgument = Annotated[
    int, typer.Argument(metavar="ID", parser=selection.whole_number, help="The event's id.")
]

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="events")


def _length(event: Row) -> str:
    if event["ended_at"] is None:
        return "open"
    start, end = (datetime.fromisoformat(event[key]) for key in ("started_at", "ended_at"))
    return wording.lasting((end - start).total_seconds())


def _kind(event: Row) -> Text:
    return Text(printable(event["kind"]), style=KIND_STYLES.get(event["kind"], ""))


def _reasons(event: Row) -> list[str]:
    return [*event["reasons"], *["(false alarm)"] * event["false_alarm"]]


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
        typer.Option("--kind", metavar="KIND", help="Only this kind. May be repeated."),
    ] = None,
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    passage: selection.PassageOption = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep going, and show each change.")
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
    start, end = period(since, until)
    which = Filter(
        sources=selection.source_names(open_store, database, sources),
        kinds=tuple(kinds or ()),
        since=start,
        until=end,
        passage=passage,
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
    """A misspelt kind would read as good news. Plugins may add kinds, so it is no error."""
    for kind in which.kinds:
        if kind not in EVENT_KINDS and not any(queries.events(db, Filter(kinds=(kind,), limit=1))):
            notice(f"No event was ever of kind {kind}. Built in: {', '.join(EVENT_KINDS)}.")


def _find(db: Connection, event_id: int) -> Row:
    for event in queries.events(db, Filter(events=(event_id,))):
        return event
    raise CoopdError(f"there is no event {event_id}; `coopd events` lists them")


@group.command("show", epilog=selection.examples("coopd events show 42"))
def show_event(
    event_id: IdArgument,
    form: FormatOption = Format.TABLE,
    database: selection.DatabaseOption = None,
    config: ConfigOption = None,
) -> None:
    """Show an event in full, with its passage's timeline."""
    from coopd.cli import passages

    open_store = selection.opener(locate(config), database)
    with open_store() as db:
        event = _find(db, event_id)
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


@group.command(epilog=selection.examples("coopd events mark 42 --false-alarm"))
def mark(
    event_id: IdArgument,
    false_alarm: Annotated[
        bool, typer.Option("--false-alarm/--genuine", help="--genuine takes the mark off.")
    ] = True,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Mark an event as a false alarm. It stays, and `coopd stats` counts the marks."""
    from coopd.daemon.control import writing

    with writing(locate(config).state_dir, "coopd events mark") as writer:
        writer.mark_false_alarm(event_id, false_alarm)
    sentence = f"Event {event_id} is {'' if false_alarm else 'not '}marked as a false alarm."
    conclude({"id": event_id, "false_alarm": false_alarm}, sentence, form)


@group.command(
    epilog=selection.examples("coopd events export 42", "coopd events export 42 -o fall.mp4")
)
def export(
    event_id: IdArgument,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A new .jpg or .mp4 file."),
    ] = None,
    clip: Annotated[bool, typer.Option("--clip", help="A clip, rather than a still.")] = False,
    margin: Annotated[
        float, typer.Option(metavar="S", min=0, max=3600, help="Seconds around a clip's event.")
    ] = 2.0,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Cut a still or a clip from the original files, with privacy zones blanked."""
    from coopd.config.load import load
    from coopd.export.events import still_time_s, write_clip, write_still
    from coopd.store.chains import footage_of

    output = output or Path(f"event-{event_id}.{'mp4' if clip else 'jpg'}")
    suffixes = (".mp4",) if clip else (".jpg", ".jpeg", ".mp4")
    if output.suffix.lower() not in suffixes:
        raise CoopdError(f"{output}: the name should end in {' or '.join(suffixes)}")
    if os.path.lexists(output):
        raise CoopdError(f"{output} already exists; name a new file with --output")
    settings = load(config)
    with reading(settings.places.state_dir) as db:
        event, stream_id = _find(db, event_id), queries.stream_of_event(db, event_id)
        if event["file"] is None or stream_id is None:
            raise CoopdError(
                f"event {event_id} did not come from a file, and coopd records no video; "
                "`coopd shots export` gives the face, if keep_crops is on"
            )
        is_clip, moment_s = (
            output.suffix.lower() == ".mp4",
            still_time_s(event["start_s"], event["end_s"]),
        )
        span_s = (
            (event["start_s"] - margin, event["end_s"] + margin)
            if is_clip
            else (moment_s, moment_s + 1)
        )
        footage = footage_of(db, stream_id, *span_s)
    if is_clip:
        write_clip(output, footage, span_s[0], span_s[1], settings)
    else:
        write_still(output, footage, moment_s, settings)
    conclude({"id": event_id, "file": str(output)}, str(output), form)
