"""Reports people who spend their time outside the authorised zones."""

import itertools
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from pydantic import Field

from coopd.api import (
    Analyzer,
    Camera,
    EventRule,
    Passage,
    Person,
    Sampler,
    Scene,
    Settings,
    Summary,
    View,
    Zone,
    hookimpl,
)
from coopd.api.toolkit import foot_region

COOPD_API = 1
PROBES = 4
"""Along each side of the region where hidden feet may be."""


class ZoneSettings(Settings):
    outside_share: float = Field(default=0.3, ge=0, lt=1)
    """A passage with more of its time outside than this gives an event."""
    alert_after_s: float = Field(default=4.0, gt=0)
    """After this long outside without a break, the event does not wait for the passage's end."""
    min_outside_s: float = Field(default=0.5, ge=0)
    """Less time outside than this is a stray step, however short the passage."""


@dataclass
class Whereabouts:
    """A passage's time inside the authorised zones, outside them, and unknown."""

    inside_s: float = 0.0
    outside_s: float = 0.0
    unknown_s: float = 0.0
    first_outside_s: float | None = None
    streak_s: float = 0.0
    clock: Sampler = field(default_factory=Sampler)
    alerted: bool = False

    @property
    def outside_share(self) -> float:
        return self.outside_s / (self.inside_s + self.outside_s) if self.outside_s else 0.0

    def add(self, time_s: float, outside: bool | None) -> None:
        """Count the time since the last frame. `outside` is `None` where it is unknown."""
        step_s = self.clock.step(time_s)
        if outside:
            self.outside_s += step_s
            self.streak_s += step_s
            self.first_outside_s = time_s if self.first_outside_s is None else self.first_outside_s
        elif outside is not None:
            self.inside_s += step_s
            self.streak_s = 0.0
        else:
            self.unknown_s += step_s

    def absorb(self, later: Self) -> None:
        self.inside_s += later.inside_s
        self.outside_s += later.outside_s
        self.unknown_s += later.unknown_s
        if self.first_outside_s is None:
            self.first_outside_s = later.first_outside_s
        self.streak_s, self.clock = later.streak_s, later.clock
        self.alerted |= later.alerted


class Zones(Analyzer[ZoneSettings]):
    """Raises `out_of_zone` after a long spell outside, or at the end of a passage often outside."""

    name = "zones"
    settings_model = ZoneSettings
    rule = EventRule("out_of_zone", release_s=3.0, once=True)
    kinds = (rule.kind,)

    def __init__(self, settings: ZoneSettings, view: View) -> None:
        super().__init__(settings, view)
        self.authorised = view.zones_of("authorised")

    def analyze(self, scene: Scene) -> None:
        armed = [zone for zone in self.authorised if zone.armed.contains(scene.date)]
        for person in scene.people if self.authorised else ():
            passage, place = person.passage, person.passage.state(Whereabouts)
            if not armed:
                place.streak_s, place.clock = 0.0, Sampler()
                passage.report(self.rule, False)
                continue
            outside = _is_outside(person, scene.camera, armed)
            place.add(scene.frame.time_s, outside)
            if place.alerted:
                passage.report(self.rule, outside, details=_details(place))
            elif place.streak_s >= self.settings.alert_after_s:
                self._alert(passage, since_s=scene.frame.time_s - place.streak_s)

    def finish(self, passage: Passage) -> None:
        place = passage.state(Whereabouts)
        mostly_outside = place.outside_share > self.settings.outside_share
        if mostly_outside and place.outside_s >= self.settings.min_outside_s and not place.alerted:
            self._alert(passage, since_s=place.first_outside_s)

    def summarize(self, passage: Passage) -> Summary:
        if not self.authorised:
            return Summary()
        place = passage.state(Whereabouts)
        unplaced = {} if place.inside_s or place.outside_s else {"outside_share": None}
        return Summary(
            readings={**_details(place), **unplaced, "unknown_s": round(place.unknown_s, 1)}
        )

    def _alert(self, passage: Passage, since_s: float | None) -> None:
        place = passage.state(Whereabouts)
        place.alerted = True
        reasons = ["outside_authorised_zone"]
        passage.report(self.rule, True, reasons=reasons, details=_details(place), since_s=since_s)


def _is_outside(person: Person, camera: Camera, zones: list[Zone]) -> bool | None:
    """Whether the feet are outside every zone; `None` if hidden feet may be on either side."""
    if person.passage.scenery:
        return None
    feet, size = foot_region(person, camera), person.frame.size
    count = PROBES if feet.area else 1
    sides = (np.linspace(*ends, count).tolist() for ends in (feet.xyxy[::2], feet.xyxy[1::2]))
    inside = {
        any(zone.contains((x, y), size) for zone in zones) for x, y in itertools.product(*sides)
    }
    return not inside.pop() if len(inside) == 1 else None


def _details(place: Whereabouts) -> dict[str, float]:
    return {"outside_s": round(place.outside_s, 1), "outside_share": round(place.outside_share, 2)}


@hookimpl
def coopd_analyzers() -> list[type[Zones]]:
    return [Zones]
