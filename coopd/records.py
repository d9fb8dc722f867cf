"""The records that the pipeline sends to the store.

A record replaces the last one with the same number. Numbers count from 1 within a stream; the store
gives each a stable id. A passage's record always comes before that of its first event.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

INTERRUPTED = "interrupted"
"""The detail of an event that was not seen to end: the footage, camera or coopd stopped first."""
PASSAGE_NUMBER = "$passage"
"""The one key of a detail that names another passage, until the store puts its id there."""
MAX_DETAILS_BYTES = 1000
"""The most JSON that an event's reasons and details may hold."""
MAX_READINGS_BYTES = 1700
"""The most JSON that a passage's readings may hold."""
MAX_CROSSINGS = 10_000
"""The most line crossings that one passage may hold."""

TimedBox = tuple[float, float, float, float, float]
"""Seconds into a clip, then left, top, right and bottom as fractions of the picture."""


@dataclass(frozen=True)
class Crossing:
    """Someone passed the line of this name, `in` or `out`, and was clear of it at `time_s`."""

    line: str
    direction: Literal["in", "out"]
    time_s: float


@dataclass(frozen=True)
class ShotRecord:
    """A reference to a face in the footage, with its scores. It holds no picture."""

    time_s: float
    box: tuple[float, float, float, float]
    score: float
    utility: float | None = None


@dataclass(frozen=True)
class PassageRecord:
    """The current state of a passage: one person's visit to a source."""

    number: int
    person: int
    start_s: float
    end_s: float
    """When the person was last seen, also while the passage is open."""
    open: bool
    verdict: str | None = None
    score: float | None = None
    reasons: tuple[str, ...] = ()
    gait: str | None = None
    speed_mps: float | None = None
    best_shot: ShotRecord | None = None
    readings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Each analyzer's own values, under its name."""
    crossings: tuple[Crossing, ...] | None = None
    """`None` if nothing was counting."""
    type: Literal["passage"] = "passage"


@dataclass(frozen=True)
class EventRecord:
    """The current state of an event: one episode, with its start, end and reasons."""

    number: int
    kind: str
    passage: int | None
    start_s: float
    end_s: float | None
    """`None` while the event is open."""
    reasons: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    urgent: bool = False
    """Whether its `EventRule` is urgent."""
    type: Literal["event"] = "event"

    @property
    def named(self) -> dict[str, int]:
        """The details that name another passage, each with that passage's number."""
        marked = ((name, v) for name, v in self.details.items() if isinstance(v, dict))
        return {n: v[PASSAGE_NUMBER] for n, v in marked if isinstance(v.get(PASSAGE_NUMBER), int)}

    def with_ids(
        self, id_of: Callable[[int], int | None], stored: Mapping[str, Any] | None = None
    ) -> EventRecord:
        """The record with ids in those details. Where none is known now, a `stored` one stands."""
        ids = {name: id_of(n) or (stored or {}).get(name) for name, n in self.named.items()}
        return replace(self, details={**self.details, **ids})


@dataclass(frozen=True)
class Merge:
    """Two passages were one visit: the absorbed one goes, and its events pass to the kept one."""

    absorbed: int
    kept: int
    type: Literal["merge"] = "merge"


@dataclass(frozen=True)
class Retraction:
    """An event should not have been opened, as when a merge doubles a once-only event."""

    event: int
    type: Literal["retraction"] = "retraction"


@dataclass(frozen=True)
class ShotOffer:
    """A passage's first usable face, a clearly better one, or at its end the best."""

    passage: int
    shot: ShotRecord
    final: bool
    jpeg_base64: str | None = None
    """The crop, only where the configuration opts in."""
    type: Literal["shot"] = "shot"


@dataclass(frozen=True)
class ClipRecord:
    """Footage from before to after a camera's event."""

    event: int
    start_s: float
    end_s: float
    boxes: list[TimedBox]
    """Where the event's subject is during the clip."""
    passages: list[int]
    """The passages of everyone whom it shows."""
    mp4_base64: str = field(repr=False)
    type: Literal["clip"] = "clip"


Record = PassageRecord | EventRecord | Merge | Retraction | ShotOffer


@dataclass(frozen=True)
class Link:
    """Gives a stored passage the same `person` as the passage `anchor` or, with none, its own."""

    passage: int
    anchor: int | None = None
    confidence: float = 1.0


@dataclass(frozen=True)
class Provenance:
    """What made a stream's results."""

    version: str
    config_digest: str
    models: tuple[str, ...]
    zones: dict[str, str] = field(default_factory=dict, hash=False)
    """Each zone's role, by its name, to detect a later configuration that lacks them."""


@dataclass
class Results:
    """The passages, events and best shots that result from applying a stream's records in order."""

    passages: dict[int, PassageRecord] = field(default_factory=dict)
    events: dict[int, EventRecord] = field(default_factory=dict)
    shots: dict[int, ShotOffer] = field(default_factory=dict)

    @classmethod
    def of(cls, records: Iterable[Record]) -> Self:
        """The results of applying all of these records."""
        results = cls()
        for record in records:
            results.apply(record)
        return results

    def apply(self, record: Record) -> None:
        """Update the results with one record."""
        match record:
            case PassageRecord():
                self.passages[record.number] = record
            case EventRecord():
                self.events[record.number] = record
            case ShotOffer():
                self.shots[record.passage] = record
            case Retraction():
                del self.events[record.event]
            case Merge():
                self._merge(record.absorbed, record.kept)

    def records(self) -> list[Record]:
        """The fewest records that give the same results."""
        return [*self.passages.values(), *self.events.values(), *self.shots.values()]

    def _merge(self, absorbed: int, kept: int) -> None:
        del self.passages[absorbed]
        for number, event in self.events.items():
            if event.passage == absorbed:
                self.events[number] = replace(event, passage=kept)
        offers = [self.shots.pop(number) for number in (kept, absorbed) if number in self.shots]
        if offers:
            self.shots[kept] = replace(max(offers, key=lambda o: o.shot.score), passage=kept)
