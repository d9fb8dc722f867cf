"""`coopd events ack` and `mark`: acknowledge an event, or mark it as a false alarm."""

import getpass
import os
from pathlib import Path
from typing import Annotated

import typer

from coopd.cli.terminal import selection, wording
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Format, Row, conclude
from coopd.config.locate import locate
from coopd.store import queries
from coopd.store.database import reading
from coopd.store.entries import Signature

app = typer.Typer()

NoteOption = Annotated[
    str | None, typer.Option(metavar="TEXT", description="What was found, or done.")
]
ByOption = Annotated[
    str | None, typer.Option(metavar="NAME", description="By default, your login.")
]


def login() -> str:
    """The login name of the person at the terminal, also under sudo."""
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except KeyError, OSError:  # A container's user may have no name.
        return f"user {os.getuid()}"


@app.command(epilog=selection.examples("coopd events ack 42 --note 'Helped up, not hurt'"))
def ack(
    event_id: selection.EventArgument,
    note: NoteOption = None,
    by: ByOption = None,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Acknowledge an event. Sinks are told, and it is no longer sent again."""
    from coopd.daemon.ipc.control import writing

    state_dir = locate(config).state_dir
    with writing(state_dir, "coopd events ack") as writer:
        is_first = writer.acknowledge(event_id, Signature(by or login(), note))
    signed = _stored(state_dir, event_id)["acknowledged"]
    state = "is acknowledged" if is_first else "was acknowledged before, and stays so,"
    sentence = f"Event {event_id} {state} {wording.signature(signed)}"
    conclude({"id": event_id, "acknowledged": signed}, sentence, form)


@app.command(epilog=selection.examples("coopd events mark 42 --false-alarm --note 'A cleaner'"))
def mark(
    event_id: selection.EventArgument,
    false_alarm: Annotated[
        bool, typer.Option("--false-alarm/--genuine", description="--genuine takes the mark off.")
    ] = True,
    note: NoteOption = None,
    by: ByOption = None,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Mark an event as a false alarm. It stays, and `coopd stats` counts the marks."""
    from coopd.daemon.ipc.control import writing

    with writing(locate(config).state_dir, "coopd events mark") as writer:
        writer.mark_false_alarm(event_id, false_alarm, Signature(by or login(), note))
    sentence = f"Event {event_id} is {'' if false_alarm else 'not '}marked as a false alarm."
    conclude({"id": event_id, "false_alarm": false_alarm}, sentence, form)


def _stored(state_dir: Path, event_id: int) -> Row:
    with reading(state_dir) as db:
        return queries.event(db, event_id)
