"""`coopd top`: the daemon and its latest results, live."""

import os
import select
import sys
import termios
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.control import Control
from rich.text import Text

from coopd.cli import events, selection, status, wording
from coopd.cli.options import ConfigOption, FormatOption
from coopd.cli.output import Column, Format, Row, console, say, show
from coopd.config.locate import locate
from coopd.errors import CoopdError
from coopd.store import queries, stats
from coopd.store.database import Opener
from coopd.store.queries import Filter
from coopd.text import counted, printable

RECENT_S = 3600
EVENTS_ONCE = 10

SOURCE_COLUMNS = [column for column in status.COLUMNS if column.title != "Address"]
SINK_COLUMNS = [replace(c, from_width=120) if c.title == "To" else c for c in status.SINK_COLUMNS]


def _started(event: Row) -> str:
    day, _, clock = wording.clock_time(event["started_at"]).partition(" ")
    return clock if day == time.strftime("%Y-%m-%d") else day


EVENT_COLUMNS = [
    Column("Started", _started, whole=True) if column.title == "Started" else column
    for column in events.COLUMNS
]

app = typer.Typer()


@app.command(epilog=selection.examples("coopd top", "coopd top --once", "coopd top --format json"))
def top(
    once: Annotated[
        bool, typer.Option("--once", help="Print one view and exit, as in a pipe.")
    ] = False,
    interval_s: Annotated[
        float, typer.Option("--interval", metavar="SECONDS", min=0.2, max=3600, help="Per view.")
    ] = 1.0,
    form: FormatOption = Format.TABLE,
    database: selection.DatabaseOption = None,
    config: ConfigOption = None,
) -> None:
    """Watch sources, people in view, rates, lag, sinks and the latest events. Press q to quit."""
    places = locate(config)
    state_dir = None if database else places.state_dir
    gather = partial(_gather, selection.opener(places, database), state_dir)
    if form is not Format.TABLE:
        show([gather(EVENTS_ONCE)], (), form)
    elif once or not (sys.stdout.isatty() and sys.stdin.isatty()) or console.is_dumb_terminal:
        _draw(gather(EVENTS_ONCE))
    else:
        with suppress(KeyboardInterrupt):
            _watch(gather, interval_s)


def _watch(gather: Callable[[int], Row], interval_s: float) -> None:
    with _single_keys(), console.screen() as screen:
        while True:
            with console.capture() as view:
                try:
                    _draw(gather(console.height))
                except CoopdError as error:  # The daemon may be restarting.
                    console.print(printable(str(error)), style="red")
            console.control(Control.home())
            screen.update(Text.from_ansi(view.get()))
            is_pressed = select.select([sys.stdin], [], [], interval_s)[0]
            if is_pressed and os.read(sys.stdin.fileno(), 1) in (b"q", b"Q", b""):
                return


@contextmanager
def _single_keys() -> Iterator[None]:
    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)


def _gather(open_store: Opener, state_dir: Path | None, event_count: int) -> Row:
    """A fleet has no state folder, and no daemon to ask."""
    from coopd.daemon.control import snapshot

    live = snapshot(state_dir) if state_dir else None
    with open_store() as db:
        recent = stats.breakdown(db, Filter(since=time.time() - RECENT_S)).total
        latest = list(
            queries.events(db, Filter(limit=event_count, as_stored=state_dir is not None))
        )
    return {
        "running": live is not None if state_dir else None,
        **(asdict(live) if live else {"sources": [], "sinks": []}),
        "last_hour": {
            "passages": recent.passages,
            "cooperative": recent.verdicts["cooperative"],
            "cooperation_rate": recent.cooperation_rate,
            "events": recent.events,
        },
        "events": latest[::-1],
    }


def _draw(view: Row) -> None:
    """Events come last, newest first, so that a short terminal cuts off the oldest."""
    if view["running"]:
        people = sum(source["figures"]["people_in_view"] for source in view["sources"])
        state = f"up {timedelta(seconds=round(view['uptime_s']))}, {people} in view"
    elif view["running"] is None:
        state = "the whole fleet"
    else:
        state = "not running; start it with `coopd run`"
    say(f"coopd at {time.strftime('%H:%M:%S')}: {state}", "bold")
    say(f"Last hour: {_summary(view['last_hour'])}")
    status.show_troubles(view)
    for rows, columns in (view["sources"], SOURCE_COLUMNS), (view["sinks"], SINK_COLUMNS):
        if rows:
            console.print()
            show(rows, columns, Format.TABLE)
    console.print()
    show(view["events"], EVENT_COLUMNS, Format.TABLE, empty="No events yet.")


def _summary(hour: Row) -> str:
    share = wording.share(hour["cooperative"], hour["passages"])
    rate = f", {share} with a usable face" if share else ""
    passages = counted(hour["passages"], "passage")
    return f"{passages}{rate}, {counted(hour['events'], 'event')}"
