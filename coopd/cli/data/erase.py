"""`coopd erase`: delete the results of a passage, a person, a source or a period."""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from coopd.cli.query.passages import JOURNEY_COLUMNS
from coopd.cli.terminal import selection
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Format, notice, say, show
from coopd.cli.terminal.period import period
from coopd.config.locate import locate
from coopd.store import queries
from coopd.store.database import reading
from coopd.store.entries import Erased, Erasure
from coopd.store.erasure import passage_ids
from coopd.text import counted

UNTRACKED_COPIES = (
    "backups outside the state folder (restoring one here erases the same passages again)",
    "pictures, clips and reports that were exported, and output that other programs have read",
    "messages that sinks have sent; a fleet's copy follows once the daemon next reaches it",
)
NO_MATCH = "Nothing matched. It may be gone already; `coopd passages` lists what is stored."

app = typer.Typer()


@app.command(
    epilog=selection.examples(
        "coopd erase --person 7 --dry-run",
        "coopd erase --source gate --since '2026-03-01 14:00' --until '2026-03-01 15:00'",
    )
)
def erase(
    passage: selection.PassageOption = None,
    person: selection.PersonOption = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", description="Only this source.")
    ] = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", description="Only say what would go.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", description="Do not ask at a terminal.")
    ] = False,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Erase for good the passages, events, crops and clips that match every option given."""
    state_dir = locate(config).state_dir
    erasure = Erasure(passage, person, source, *period(since, until), dry_run=dry_run)
    if person is not None and form is Format.TABLE:
        _show_journey(state_dir, erasure)
    if sys.stdin.isatty() and not (dry_run or yes):
        found = _carry_out(state_dir, replace(erasure, dry_run=True))
        typer.confirm(f"Erase {_amounts(found)}?", abort=True, err=True)
    erased = _carry_out(state_dir, erasure)
    if not dry_run and passage is None and person is None:
        notice("Footage of that time that is still to be analysed will leave no results either.")
    matched = erased.passages or erased.events or erased.clips or erased.backups
    if matched:
        erased = replace(erased, out_of_reach=erased.out_of_reach + UNTRACKED_COPIES)
    if form is not Format.TABLE:
        show([{"dry_run": dry_run, **asdict(erased)}], (), form)
        if not matched:
            notice(NO_MATCH)
        return
    say(f"{'Would erase' if dry_run else 'Erased'} {_amounts(erased)}." if matched else NO_MATCH)
    for title, lines in ("Backups", erased.backups), ("Out of reach", erased.out_of_reach):
        if lines:
            say(f"{title}:", "bold")
        for line in lines:
            say(f"  {line}")


def _show_journey(state_dir: Path, erasure: Erasure) -> None:
    """List the person's passages before they are erased, since a link can be wrong."""
    with reading(state_dir) as db:
        doomed = (queries.Filter(passage=each) for each in passage_ids(db, erasure))
        rows = [row for which in doomed for row in queries.passages(db, which)]
    if rows:
        say(f"Person {erasure.person}:", "bold")
        show(rows, JOURNEY_COLUMNS, Format.TABLE)


def _carry_out(state_dir: Path, erasure: Erasure) -> Erased:
    from coopd.daemon.ipc.control import writing

    with writing(state_dir, "coopd erase") as writer:
        return writer.erase(erasure)


def _amounts(erased: Erased) -> str:
    passages, events = counted(erased.passages, "passage"), counted(erased.events, "event")
    clips = f", {counted(erased.clips, 'clip')}" * bool(erased.clips)
    return f"{passages}, {events}{clips} and {counted(erased.crops, 'crop')}"
