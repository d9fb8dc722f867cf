"""`coopd status`: is the daemon running, and how is each source doing?"""

from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

import typer
from rich.text import Text

from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, console, show
from coopd.config.locate import locate
from coopd.text import counted, printable

app = typer.Typer()

STYLES = {
    **dict.fromkeys(["offline", "stalled", "failing"], "red"),
    **dict.fromkeys(["degraded", "overloaded"], "yellow"),
}


def _note(source: Row) -> str:
    figures = source["figures"]
    notes = [source["problem"]]
    if source["state"] == "overloaded":
        notes.append(f"the box cannot keep up: looking at {figures['pace']:.0%} of the usual rate")
    if source["file"]:
        notes.append(f"{Path(source['file']).name} {figures['progress'] or 0:.0%}")
    if source["files_waiting"]:
        notes.append(f"{source['files_waiting']} waiting")
    notes += [
        f"{name} failed: {plugin['last_fault']}"
        for name, plugin in figures["plugins"].items()
        if plugin["faults"]
    ]
    return "; ".join(filter(None, notes))


def _sink_note(sink: Row) -> str:
    given_up = sink["given_up"] and f"{sink['given_up']} given up"
    return "; ".join(filter(None, [sink["problem"], given_up]))


def _state(part: Row) -> Text:
    return Text(part["state"], STYLES.get(part["state"], "green"))


def _figure(title: str, name: str) -> Column:
    return Column(title, lambda source: source["figures"][name], numeric=True)


COLUMNS = (
    Column("Source", "name"),
    Column("Address", "address"),
    Column("State", _state),
    _figure("People", "people_in_view"),
    _figure("fps", "fps"),
    _figure("Lag s", "lag_s"),
    _figure("Dropped", "dropped_frames"),
    Column("Note", _note),
)
SINK_COLUMNS = (
    Column("Sink", "name", whole=True),
    Column("To", "destination"),
    Column("State", _state, whole=True),
    Column("Waiting", "waiting", numeric=True),
    Column("Sent", "delivered", numeric=True),
    Column("Note", _sink_note),
)


@app.command()
def status(config: ConfigOption = None, form: FormatOption = Format.TABLE) -> None:
    """Show whether the daemon is running, how each source is doing, and what is stored."""
    from coopd.daemon.ipc.control import snapshot
    from coopd.store import caveats, queries
    from coopd.store.database import reading

    state_dir = locate(config).state_dir
    live = snapshot(state_dir)
    with reading(state_dir) as db:
        stored, doubts = queries.totals(db), caveats.counts(db)
    row: dict[str, Any] = {
        "running": live is not None,
        "state_dir": str(state_dir),
        **(asdict(live) if live else {"sources": [], "sinks": []}),
        "stored": stored,
        "caveats": doubts,
    }
    if form is Format.TABLE:
        _show_for_people(row)
    else:
        show([row], (), form)


def _show_for_people(row: Row) -> None:
    from coopd.store.caveats import WORDING

    if row["running"]:
        uptime = timedelta(seconds=round(row["uptime_s"]))
        console.print(f"coopd is running as process {row['pid']}, up {uptime}.")
    else:
        console.print("coopd is not running. Start it with `coopd run`.")
    show_troubles(row)
    if row["sources"]:
        show(row["sources"], COLUMNS, Format.TABLE)
    if row["sinks"]:
        console.print()
        show(row["sinks"], SINK_COLUMNS, Format.TABLE)
    for source, counts in row["caveats"].items():
        files = " and ".join(f"{counted(n, 'file')} {WORDING[kind]}" for kind, n in counts.items())
        console.print(printable(f"{source} has {files}; see `coopd files`."), style="yellow")
    stored = row["stored"]
    totals = f"{counted(stored['events'], 'event')} and {counted(stored['passages'], 'passage')}"
    console.print(printable(f"{totals} are stored in {row['state_dir']}"), soft_wrap=True)


def show_troubles(row: Row) -> None:
    """Print the daemon's reload error and storage error, if it has any."""
    for key, title in ("reload_error", "Reload refused"), ("store_error", "Results held back"):
        if row.get(key):
            console.print(printable(f"{title}: {row[key]}"), style="red")
