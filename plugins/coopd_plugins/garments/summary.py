"""The command `coopd garments`, which sums up stored interest."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from coopd.api.console import Console, Query, Row
from coopd.api.sinks import Event
from coopd_plugins.garments.analyzer import KIND


class By(StrEnum):
    """What events can be grouped by."""

    COLOUR = "colour"
    ZONE = "zone"
    HOUR = "hour"


@dataclass
class Total:
    """The sums for one group of events."""

    events: int = 0
    duration_s: float = 0.0
    passages: set[int | None] = field(default_factory=set)


def app(console: Console) -> typer.Typer:
    """Build the `coopd garments` command."""
    command = typer.Typer(add_completion=False)
    example = "Example: coopd garments --since 7d --by colour --format csv"
    command.command(epilog=example)(console.query(garments))
    return command


def garments(
    query: Query,
    by: Annotated[
        By | None, typer.Option(description="By default all three. Hours are local.")
    ] = None,
) -> None:
    """Sum up customers' interest by garment colour, display zone and hour of the day."""
    totals: dict[By, defaultdict[str | None, Total]] = {
        each: defaultdict(Total) for each in ([by] if by else By)
    }
    for event in query.events(KIND):
        for each, groups in totals.items():
            total = groups[_group(event, each)]
            total.events += 1
            total.duration_s += _duration_s(event)
            total.passages.add(event.passage)
    columns = {
        "By": "by",
        "Group": "group",
        "Customers": "customers",
        "Events": "events",
        "Total s": "total_s",
        "Mean s": "mean_s",
    }
    rows = (row for each, groups in totals.items() for row in _rows(each, groups))
    query.show(rows, columns, empty='No interest is stored. Is "garments" in [plugins] enable?')


def _group(event: Event, by: By) -> str | None:
    if by is By.HOUR:
        return f"{datetime.fromisoformat(event.started_at).astimezone():%H}:00"
    name = event.details.get(by)
    # Two cameras may each have a zone called "rack".
    return f"{event.source}/{name}" if name and by is By.ZONE else name


def _duration_s(event: Event) -> float:
    """An open event counts as far as it was stored."""
    if event.start_s is None or event.end_s is None:
        return float(event.details.get("duration_s", 0))
    return event.end_s - event.start_s


def _rows(by: By, groups: dict[str | None, Total]) -> Iterator[Row]:
    """Hours in their order, and the rest with the longest interest first."""
    order = sorted(groups, key=str)
    if by is not By.HOUR:
        order.sort(key=lambda group: -groups[group].duration_s)
    for group in order:
        total = groups[group]
        yield {
            "by": by.value,
            "group": group,
            "customers": len(total.passages),
            "events": total.events,
            "total_s": round(total.duration_s, 1),
            "mean_s": round(total.duration_s / total.events, 1),
        }
