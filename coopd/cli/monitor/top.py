"""`coopd top`: the daemon and its latest results, live."""

import os
import re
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

from coopd.cli.monitor import status
from coopd.cli.monitor.alert_list import AlertList
from coopd.cli.query import events
from coopd.cli.terminal import selection, wording
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, console, say, show
from coopd.config.locate import locate
from coopd.errors import CoopdError
from coopd.store import queries, stats
from coopd.store.alerts import alerts
from coopd.store.database import Opener
from coopd.store.queries import Filter
from coopd.text import counted, printable

RECENT_S = 3600
EVENTS_ONCE = 10
KEY = re.compile(r"\x1b[\[O][\d;]*.|.", re.DOTALL)
"""A character, or the escape sequence of a key that has none."""

SOURCE_COLUMNS = [column for column in status.COLUMNS if column.title != "Address"]
SINK_COLUMNS = [replace(c, from_width=120) if c.title == "To" else c for c in status.SINK_COLUMNS]


EVENT_COLUMNS = [
    Column("Started", lambda event: wording.brief_time(event["started_at"]), whole=True)
    if column.title == "Started"
    else column
    for column in events.COLUMNS
]

app = typer.Typer()


@app.command(epilog=selection.examples("coopd top", "coopd top --once", "coopd top --format json"))
def top(
    once: Annotated[
        bool, typer.Option("--once", description="Print one view and exit, as in a pipe.")
    ] = False,
    interval_s: Annotated[
        float,
        typer.Option("--interval", metavar="SECONDS", ge=0.2, le=3600, description="Per view."),
    ] = 1.0,
    form: FormatOption = Format.TABLE,
    database: selection.DatabaseOption = None,
    config: ConfigOption = None,
) -> None:
    """Watch open alerts, sources, sinks and the latest events. Keys show and acknowledge alerts."""
    places = locate(config)
    state_dir = None if database else places.state_dir
    gather = partial(_gather, selection.opener(places, database), state_dir)
    if form is not Format.TABLE:
        show([gather(EVENTS_ONCE)], (), form)
    elif once or not (sys.stdout.isatty() and sys.stdin.isatty()) or console.is_dumb_terminal:
        _draw(gather(EVENTS_ONCE), AlertList(config), with_keys=False)
    else:
        with suppress(KeyboardInterrupt):
            _watch(gather, interval_s, AlertList(config), with_keys=not database)


def _watch(
    gather: Callable[[int], Row], interval_s: float, alert_list: AlertList, *, with_keys: bool
) -> None:
    with _single_keys(), console.screen() as screen:
        while True:
            with console.capture() as view:
                try:
                    _draw(gather(console.height), alert_list, with_keys=with_keys)
                except CoopdError as error:  # The daemon may be restarting.
                    console.print(printable(str(error)), style="red")
            console.control(Control.home())
            screen.update(Text.from_ansi(view.get()))
            if select.select([sys.stdin], [], [], interval_s)[0]:
                typed = os.read(sys.stdin.fileno(), 64).decode(errors="replace")
                keys = KEY.findall(typed)
                if not keys or {"q", "Q"} & {*keys}:
                    return
                for key in keys if with_keys else ():
                    alert_list.press(key)


@contextmanager
def _single_keys() -> Iterator[None]:
    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)


def _gather(open_store: Opener, state_dir: Path | None, event_count: int) -> Row:
    """Collect the data for one view. `state_dir` is `None` for a fleet, which has no daemon."""
    from coopd.daemon.ipc.control import snapshot

    live = snapshot(state_dir) if state_dir else None
    with open_store() as db:
        recent = stats.breakdown(db, Filter(since=time.time() - RECENT_S)).total
        waiting = alerts(db, as_stored=state_dir is not None).waiting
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
        "alerts": waiting,
    }


def _draw(view: Row, alert_list: AlertList, *, with_keys: bool) -> None:
    """Print one view.

    Events come last, newest first, so that a short terminal cuts off the oldest.
    """
    alert_list.update(view["alerts"])
    if alert_list.picture and alert_list.selected:
        alert_list.draw(with_keys=with_keys)
        return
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
    alert_list.draw(with_keys=with_keys)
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
