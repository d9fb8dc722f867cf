"""`coopd passages`: list people's visits, and one person's journey."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated

import typer
from rich.text import Text

from coopd.cli.terminal import selection, wording
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, console, show_fields
from coopd.config.locate import locate
from coopd.errors import CoopdError
from coopd.store import journeys, queries
from coopd.store.database import Connection
from coopd.store.queries import VERDICTS
from coopd.text import printable

VERDICT_STYLES = {"cooperative": "green", "non_cooperative": "yellow", "not_assessable": "dim"}

app = typer.Typer()


def _verdict(passage: Row) -> Text | None:
    verdict = passage["verdict"]
    return Text(printable(verdict), style=VERDICT_STYLES.get(verdict, "")) if verdict else None


def _length(passage: Row) -> str:
    return wording.lasting(passage["end_s"] - passage["start_s"]) + ("+" if passage["open"] else "")


def _score(passage: Row) -> int | None:
    return None if passage["score"] is None else round(passage["score"])


COLUMNS = (
    Column("ID", "id", numeric=True),
    Column("Person", "person", numeric=True, from_width=100),
    Column("Started", lambda passage: wording.clock_time(passage["started_at"]), whole=True),
    Column("For", _length, numeric=True, from_width=100),
    Column("Where", wording.where, is_name=True),
    Column("Verdict", _verdict, whole=True),
    Column("Score", _score, numeric=True),
    Column("Reasons", "reasons"),
    Column("Gait", "gait", from_width=120),
    Column("m/s", "speed_mps", numeric=True, from_width=120),
)
JOURNEY_COLUMNS = (
    *(column for column in COLUMNS if column.title not in ("Person", "Score")),
    Column("Link", lambda row: (sure := row["link_confidence"]) and f"{sure:.0%}", numeric=True),
)
TIMELINE_COLUMNS = (
    Column("Second", "time_s", numeric=True),
    Column("What happened", "what"),
    Column("Event", "event", numeric=True),
)


@app.command(
    epilog=selection.examples(
        "coopd passages --verdict non_cooperative --since today",
        "coopd passages --person 7 --readings",
        "coopd passages --format csv > passages.csv",
    )
)
def passages(
    verdicts: Annotated[
        list[str] | None,
        typer.Option("--verdict", metavar="VERDICT", description=f"Only: {', '.join(VERDICTS)}."),
    ] = None,
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    hours: selection.HoursOption = None,
    passage: selection.PassageOption = None,
    person: selection.PersonOption = None,
    readings: Annotated[
        bool,
        typer.Option("--readings", description="Show each in full, with every plugin's readings."),
    ] = False,
    limit: selection.LimitOption = None,
    as_stored: selection.AsStoredOption = False,
    form: FormatOption = Format.TABLE,
    database: selection.DatabaseOption = None,
    config: ConfigOption = None,
) -> None:
    """List people's visits, oldest first, each with its verdict."""
    if strangers := set(verdicts or ()) - set(VERDICTS):
        raise CoopdError(f"no verdict is called {min(strangers)}; use {', '.join(VERDICTS)}")
    places = locate(config)
    open_store = selection.opener(places, database)
    which = replace(
        selection.chosen(open_store, database, sources, since, until, hours),
        verdicts=tuple(verdicts or ()),
        passage=passage,
        person=person,
        limit=selection.default_limit(limit, form),
        as_stored=as_stored,
    )
    with open_store() as db:
        rows: Iterable[Row] = queries.passages(db, which)
        journey = None if person is None else journey_of(db, person)
        if journey and form is Format.JSON:
            rows = ({**row, "journey": journey} for row in rows)
        if readings and form is Format.TABLE:
            for row in rows:
                show_passage(row)
                console.print()
            selection.note_coverage(db, places, which, form)
        else:
            columns = JOURNEY_COLUMNS if journey else COLUMNS
            selection.list_rows(
                db, places, which, rows, columns, form, "passages", queries.PASSAGE_FIELDS
            )
    if journey and form is Format.TABLE:
        _show_journey(journey)


def journey_of(db: Connection, person: int) -> Row | None:
    """A summary of all of a person's passages, or `None` if there are none."""
    theirs = list(queries.passages(db, queries.Filter(person=person)))
    return journeys.summary(theirs) if theirs else None


def _show_journey(journey: Row) -> None:
    shot = journey["best_shot"]
    fields = {
        "Journey": " > ".join(journey["sources"]),
        "Verdict": _verdict(journey),
        "Best shot": shot and f"that of passage {shot['passage']}",
    }
    show_fields({name: value for name, value in fields.items() if value})


def show_passage(passage: Row) -> None:
    """Print one passage in full, with every plugin's readings."""
    started = wording.clock_time(passage["started_at"])
    speed = passage["speed_mps"]
    fields = {
        f"Passage {passage['id']}": f"person {passage['person']}, {wording.where(passage)}",
        "Seen": f"{started}, for {_length(passage)}",
        "Link confidence": passage["link_confidence"],
        "Verdict": _verdict(passage),
        "Score": _score(passage),
        "Reasons": passage["reasons"] or None,
        "Gate accepted": passage["accepted"],
        "Gait": passage["gait"],
        "Speed": None if speed is None else f"{speed:.1f} m/s",
    }
    known = {name: value for name, value in fields.items() if value is not None}
    show_fields(known | {f"[{name}]": values for name, values in passage["readings"].items()})


def timeline(passage: Row, events: Iterable[Row]) -> list[Row]:
    """What happened during a passage, in order."""
    steps = [(passage["start_s"], "arrived", None)]
    if shot := passage["best_shot"]:
        steps.append((shot["time_s"] + shot.get("offset_s", 0), "best shot", None))
    for event in events:
        why = f" ({', '.join(event['reasons'])})" if event["reasons"] else ""
        steps.append((event["start_s"], f"{event['kind']} began{why}", event["id"]))
        if event["end_s"] is not None:
            steps.append((event["end_s"], f"{event['kind']} ended", event["id"]))
    steps.append((passage["end_s"], "last seen" if passage["open"] else "left", None))
    steps.sort(key=lambda step: step[0])
    return [{"time_s": time_s, "what": what, "event": event} for time_s, what, event in steps]
