"""What an analyzer is handed, and how it answers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol

from pydantic import JsonValue

from coopd.api.body import GaitClass
from coopd.api.camera import Camera
from coopd.api.cooperation import Verdict
from coopd.api.frame import Frame, Image
from coopd.api.geometry import Box, Line, Zone, ZoneRole
from coopd.api.keys import Key
from coopd.records import Crossing

UNDATED = datetime.fromtimestamp(0, UTC)
CROSSINGS: Key[tuple[Crossing, ...]] = Key("crossings")
"""A tuple of the `Crossing`s made since the person's last frame. It needs a source's lines."""


@dataclass(frozen=True)
class EventRule:
    """How reports of true, false and unknown become events. Unknown time counts for neither."""

    kind: str
    hold_s: float = 0.0
    """True for this long opens an event. False time in between is taken off again."""
    release_s: float = 0.0
    """False for this long closes it. So does the end of the passage."""
    once: bool = False
    """At most one event for each passage."""
    urgent: bool = False
    """It waits for a guard's answer, sinks repeat it, and no cooldown or camera freeze drops it."""


@dataclass(frozen=True)
class View:
    """What the configuration says about the camera behind a stream."""

    source: str | None = None
    """The source's name. `None` for a loose file."""
    zones: tuple[Zone, ...] = ()
    fov_deg: float = 60.0
    """The field of view across the picture's longer side."""
    camera_pitch_deg: float = 0.0
    """How far the camera looks down on a face at the checkpoint."""
    still: bool = False
    """A single picture, as from `coopd inspect`: there is no history to wait for."""
    fov_stated: bool = False
    """The installer gave `fov_deg`; otherwise it is only a guess."""
    lines: tuple[Line, ...] = ()
    time_zone: str | None = None
    """The site's, if it is not the box's own."""

    @property
    def stated_fov_deg(self) -> float | None:
        return self.fov_deg if self.fov_stated else None

    def zones_of(self, role: ZoneRole) -> tuple[Zone, ...]:
        """Those of one role: `authorised`, `checkpoint`, `ignore`, `privacy` or `display`."""
        return tuple(zone for zone in self.zones if zone.role == role)


@dataclass(frozen=True)
class Shot:
    """A reference to a face in the footage. Its scores are from 0 to 100."""

    time_s: float
    box: Box
    score: float
    """0 to 100: what the shot was chosen by."""
    utility: float | None = None


@dataclass(frozen=True)
class Summary:
    """An analyzer's part of a passage's row. It leaves alone the fields that it does not set."""

    verdict: Verdict | None = None
    score: float | None = None
    reasons: tuple[str, ...] = ()
    gait: GaitClass | None = None
    speed_mps: float | None = None
    best_shot: Shot | None = None
    readings: Mapping[str, JsonValue] = field(default_factory=dict)
    """A few small JSON values, stored under the analyzer's name. Never biometric data."""
    crossings: Sequence[Crossing] | None = None
    """All of the passage's so far, for `coopd counts`."""


class Passage(Protocol):
    """One person's visit to a stream. It is the same object in every frame, and may be kept."""

    @property
    def number(self) -> int:
        """Unique within the stream. It is not the stored id: see `report`."""

    @property
    def start_s(self) -> float:
        """When the person came into view, in the stream's seconds."""

    @property
    def end_s(self) -> float:
        """When they were last in view."""

    @property
    def scenery(self) -> bool:
        """The figure never arrived and has not moved so far: a poster, or a mannequin."""

    def state[T](self, kind: type[T]) -> T:
        """This passage's instance of a class, made by `kind()` and dropped with the passage.

        When two passages prove to be one, the earlier instance is asked to `absorb(later)`.
        Without that method it is lost, with a warning in the log.
        """

    def report(
        self,
        rule: EventRule,
        holds: bool | None,
        *,
        reasons: Iterable[str] = (),
        details: Mapping[str, JsonValue | Passage] | None = None,
        since_s: float | None = None,
    ) -> None:
        """Say whether the rule's condition holds now; `None` is unknown.

        The event keeps the last `reasons` given, and the last value of each of the `details`. A
        detail that is another `Passage` is stored as its id. `since_s` says that the condition has
        been true since an earlier time.
        """

    def withdraw(self, rule: EventRule) -> None:
        """Retract this passage's latest event of the rule, if any, and start the rule afresh."""

    def offer(self, shot: Shot, crop: Image | None = None) -> None:
        """Hand sinks a usable face that is the best so far. The crop is dropped unless opted in."""


class Person(Protocol):
    """One person in one frame. It has their `passage`, the `frame` and their `box`."""

    @property
    def passage(self) -> Passage: ...

    @property
    def frame(self) -> Frame: ...

    @property
    def box(self) -> Box: ...

    @property
    def detected(self) -> bool:
        """The detector gave this box in this frame; otherwise it was followed or interpolated."""

    @property
    def others(self) -> Sequence[Box]:
        """The boxes of everyone else in the frame."""

    def get[T](self, key: Key[T]) -> T | None:
        """A reading, or `None` if unknown. Computed when first asked for, once a frame."""


@dataclass(frozen=True)
class Scene:
    """One analysed frame, with a `Person` for everyone in view."""

    frame: Frame
    people: Sequence[Person]
    camera: Camera
    date: datetime = UNDATED
    """When the frame was taken, in the source's time zone."""
