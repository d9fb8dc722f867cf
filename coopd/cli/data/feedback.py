"""`coopd feedback`: import the gate's log of whom it accepted."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from coopd import schedule
from coopd.cli.terminal import selection, wording
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, notice, say, show
from coopd.config.locate import locate
from coopd.errors import CoopdError
from coopd.store.database import reading
from coopd.text import counted

MAX_LISTED = 20
COLUMNS = Column("Line", "line", numeric=True), Column("Why it is unmatched", "why")

app = typer.Typer()
feedback = typer.Typer(no_args_is_help=True, description="Tell coopd whom the gate accepted.")
app.add_typer(feedback, name="feedback")


@feedback.command(
    "import",
    epilog=selection.examples(
        "coopd feedback import gate-log.csv",
        "coopd feedback import log.jsonl --source 'Main door=gate' --time-zone Europe/Paris",
    ),
)
def import_log(
    file: Annotated[
        Path,
        typer.Argument(
            readable=False, description="CSV or JSON Lines, with time, source and accepted."
        ),
    ],
    sources: Annotated[
        list[str] | None,
        typer.Option(
            "--source",
            metavar="[DOOR=]NAME",
            description="The source of every line, or of those that say DOOR. May be repeated.",
        ),
    ] = None,
    time_zone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", description="Of times that state none. Default: local."),
    ] = None,
    day_first: Annotated[
        bool | None,
        typer.Option(
            "--day-first/--month-first", description="How to read 03/04/2026, if in doubt."
        ),
    ] = None,
    clock_ahead: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            ge=-1e9,
            le=1e9,
            description="How far the gate's clock is ahead. Default: found from the log.",
        ),
    ] = None,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Match the gate's log to passages. Only whether each was accepted is stored."""
    from coopd.daemon.ipc.control import writing
    from coopd.feedback.importing import match_attempts
    from coopd.feedback.log import read_log

    state_dir = locate(config).state_dir
    attempts, unreadable = read_log(file, _zone(time_zone), day_first)
    if not attempts:
        first = f"line {unreadable[0].line}: {unreadable[0].why}" if unreadable else "it is empty"
        raise CoopdError(f"{file} has no line that can be read; {first}")
    names = {door: name for door, _, name in (each.rpartition("=") for each in sources or ())}
    with reading(state_dir) as db:
        matched = match_attempts(db, attempts, names, clock_ahead)
    with writing(state_dir, "coopd feedback import") as writer:
        writer.record_outcomes(matched.accepted)
    row = {
        "lines": len(attempts) + len(unreadable),
        "matched": len(attempts) - len(matched.unmatched),
        "unmatched": len(unreadable) + len(matched.unmatched),
        "passages": len(matched.accepted),
        "accepted": sum(matched.accepted.values()),
        "clock_ahead_s": matched.clock_ahead_s,
        "unmatched_lines": [asdict(each) for each in sorted(unreadable + matched.unmatched)],
    }
    if form is Format.TABLE:
        _tell(row)
    else:
        show([row], (), form)


def _zone(name: str | None) -> ZoneInfo | None:
    try:
        return schedule.time_zone(name) if name else None
    except ValueError as error:
        raise CoopdError(str(error)) from None


def _tell(row: Row) -> None:
    say(
        f"Matched {row['matched']:,} of {counted(row['lines'], 'line')} to "
        f"{counted(row['passages'], 'passage')}, of which the gate accepted {row['accepted']:,}."
    )
    for source, ahead_s in row["clock_ahead_s"].items():
        if abs(ahead_s) >= 2:
            how = "ahead of" if ahead_s > 0 else "behind"
            say(f"The gate's clock is {wording.lasting(abs(ahead_s))} {how} {source}'s.")
    if row["unmatched"]:
        say(f"{counted(row['unmatched'], 'line')} unmatched:")
        show(row["unmatched_lines"][:MAX_LISTED], COLUMNS, Format.TABLE)
    if row["unmatched"] > MAX_LISTED:
        notice(f"These are the first {MAX_LISTED}; --format json lists them all.")
    if row["passages"]:
        notice("`coopd stats --by gate` says why it refuses people; `coopd learn` fits the score.")
