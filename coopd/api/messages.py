"""What sinks are given to send. Times are ISO 8601, with an offset."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, Self

MessageType = Literal[
    "event_opened",
    "event_closed",
    "event_retracted",
    "event_acknowledged",
    "event_marked",
    "event_reminder",
    "shot_ready",
]


@dataclass(frozen=True)
class Event:
    """An event as it stands when the message is sent, with the fields of `coopd events`."""

    id: int
    kind: str
    source: str
    file: str | None
    passage: int | None
    started_at: str
    ended_at: str | None
    start_s: float | None
    end_s: float | None
    reasons: Sequence[str]
    details: Mapping[str, Any]
    acknowledged: Mapping[str, str | None] | None = None
    """Once someone has: `by`, `at` and `note`."""
    false_alarm: bool = False
    marked: Mapping[str, str | None] | None = None
    """The same, of whoever last set `false_alarm`."""
    jpeg_base64: str | None = field(default=None, repr=False)
    """The alert's still, if the sink's `pictures` is on and the still is in memory."""

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        """From a row of `coopd events`."""
        return cls(**{each.name: row[each.name] for each in fields(cls) if each.name in row})


@dataclass(frozen=True)
class RetractedEvent:
    """An event that was sent and no longer exists."""

    id: int
    kind: str
    source: str


@dataclass(frozen=True)
class ReadyShot:
    """A camera has a usable face of a passage."""

    passage: int
    source: str
    time_s: float
    box: Sequence[float]
    score: float
    jpeg_base64: str | None = field(default=None, repr=False)
    """The crop, if the sink's `crops` is on and the shot is still in memory."""
    utility: float | None = None
    final: bool = False
    """The passage has ended, and this is its best shot. It may repeat the one before."""


@dataclass(frozen=True)
class Message:
    """What a sink is given to send. `to_json()` gives its bytes."""

    id: str
    """The same on every attempt, so that a receiver can drop repeats. Letters, digits, `-`, `_`."""
    type: MessageType
    site: str
    timestamp: str
    """When it happened in front of the camera."""
    late: bool
    """That was longer ago than `late_s`: old footage, or a backlog."""
    data: Event | RetractedEvent | ReadyShot

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), separators=(",", ":")).encode()


@dataclass(frozen=True)
class SourceState:
    """How a source is doing now."""

    name: str
    state: str
    """As in `coopd status`."""
    people_in_view: int
    open_kinds: Sequence[str]
    """The kinds of the events that this sink has announced and that have not closed."""
    blind: bool = False
    """Nothing of it is being analysed, so `open_kinds` says nothing."""
