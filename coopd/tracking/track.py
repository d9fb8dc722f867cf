"""One person's state from frame to frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from coopd.api import Box, Detection, Frame, Point, Skeleton
from coopd.tracking.looks import Look
from coopd.tracking.scenery import Figure
from coopd.tracking.template import Match, Template

VELOCITY_S = 0.45
"""Velocity is averaged over about one step, so that it outlasts a crossing."""
MAX_COAST_S = 2.5
"""Someone hidden for longer has probably stopped or turned."""
MAX_CLIMB = 0.6
"""In statures a second. Faster up or down the picture is a stoop or a fall, which soon stops."""
CROWDED_TRUST = 0.4
ASTRAY = 0.15
TALLEST_FADE_S = 8.0


def stature(box: Box) -> float:
    """The unit of all distances: about a body's length, whether it stands or lies."""
    return max(box.width, box.height)


@dataclass(frozen=True)
class Place:
    time_s: float
    box: Box
    seen: bool
    """Otherwise it is a guess, which is published only if a detection bears it out in time."""
    detected: bool = False
    skeleton: Skeleton | None = None


@dataclass(eq=False)
class Track:
    box: Box
    template: Template
    first: Place
    last: Place
    """The latest detection."""
    time_s: float
    seen_s: float
    """When the person was last detected or followed."""
    tallest_px: float
    """The box's greatest recent height, against which a fall shows."""
    velocity: Point | None = None
    """In pixels a second."""
    growth: float = 0.0
    """The share by which the box's height changed in a second, between the last two detections."""
    blind_s: float = 0.0
    """How long the box has moved on a guess since the latest detection."""
    unchanged: bool = False
    belief: float = 0.0
    """The sum of how sure each detection was, from 0 for a weak one to 1."""
    sure_s: float = 0.0
    changed_s: float = 0.0
    misses: int = 0
    """Detector passes in a row that did not find the person."""
    confirmed: bool = False
    search_due: bool = False
    """Something low lies where the person was, and has not had a proper look yet."""
    sized_s: float = 0.0
    """When a detection last bore out the box's size."""
    sought_s: float = -math.inf
    """When the picture was last turned to look for the person on the floor."""
    figure: Figure | None = None
    """Set for as long as the track may be scenery."""
    twin: "Track | None" = None
    """The track on whose box this one began, for as long as the two have not parted."""
    looks: list[Look] = field(default_factory=list)
    trail: dict[int, Place] = field(default_factory=dict)
    """By frame index, for the frames that are still held back."""
    passage: int | None = None
    person: int | None = None

    @property
    def in_view(self) -> bool:
        return self.seen_s == self.time_s

    @property
    def inert(self) -> bool:
        """Scenery so far, and still just as it was found."""
        return self.figure is not None and self.unchanged

    @property
    def speed(self) -> float:
        """In statures a second; a walk is about 0.8."""
        return math.hypot(*self.velocity) / stature(self.box) if self.velocity else 0.0

    def expected(self, time_s: float) -> Box:
        if self.velocity is None or time_s - self.seen_s > MAX_COAST_S:
            return self.box
        limit = MAX_CLIMB * stature(self.box)
        x, y = self.velocity
        y = y if self.in_view else min(limit, max(-limit, y))
        return shifted(self.box, (x, y), time_s - self.time_s)

    def advance(self, frame: Frame, match: Match | None, *, crowded: bool) -> None:
        """Move to a new frame: to where the template was found, else straight on."""
        box = match.box if match else self.expected(frame.time_s)
        if not match and box.y2 > frame.size[1] and self.box.y2 >= frame.size[1]:
            box, self.velocity = self.box, (0.0, 0.0)
        if match:
            self._steer(self.box, box, frame.time_s - self.time_s, CROWDED_TRUST if crowded else 1)
            self.seen_s = frame.time_s
        else:
            self.blind_s += frame.time_s - self.time_s
        self.box, self.time_s = box, frame.time_s
        self.unchanged = bool(match and match.unchanged and box.iou(self.last.box) > 0.6)
        if not self.unchanged:
            self.changed_s = frame.time_s
        self.trail[frame.index] = Place(frame.time_s, box, seen=match is not None)

    def correct(self, frame: Frame, detection: Detection, box: Box) -> None:
        """Take a detection, and spread the surprise back over the frames since the last one."""
        elapsed_s = frame.time_s - self.last.time_s
        surprise = [new - old for new, old in zip(box.xyxy, self.box.xyxy, strict=True)]
        for index, place in self.trail.items():
            share = (place.time_s - self.last.time_s) / elapsed_s if elapsed_s > 0 else 0.0
            if share > 0:
                moved = Box(*(v + share * s for v, s in zip(place.box.xyxy, surprise, strict=True)))
                self.trail[index] = replace(place, box=moved, seen=True)
        self.growth = math.log(box.height / self.last.box.height) / max(elapsed_s, 0.3)
        fade = math.exp(-elapsed_s / TALLEST_FADE_S)
        self.tallest_px = max(box.height, self.tallest_px * fade)
        if self.blind_s or abs(box.centre[0] - self.box.centre[0]) > ASTRAY * stature(box):
            self._steer(self.last.box, box, elapsed_s)
        self.last = Place(frame.time_s, box, True, detection.score > 0, detection.skeleton)
        self.trail[frame.index] = self.last
        self.box, self.seen_s, self.blind_s = box, frame.time_s, 0.0
        self.misses = 0

    def _steer(self, start: Box, end: Box, elapsed_s: float, trust: float = 1) -> None:
        if elapsed_s <= 0:
            return
        x, y = ((b - a) / elapsed_s for a, b in zip(start.centre, end.centre, strict=True))
        old_x, old_y = self.velocity or (x, y)
        share = 1 - math.exp(-trust * elapsed_s / VELOCITY_S)
        self.velocity = old_x + share * (x - old_x), old_y + share * (y - old_y)


def shifted(box: Box, velocity: Point, elapsed_s: float) -> Box:
    x, y = (speed * elapsed_s for speed in velocity)
    return Box(box.x1 + x, box.y1 + y, box.x2 + x, box.y2 + y)


def overlap(one: Box, other: Box) -> float:
    """The share of the smaller box that lies in the larger."""
    return max(one.covered_by(other), other.covered_by(one))


def others_of(track: Track, tracks: Sequence[Track]) -> list[Box]:
    """Everyone else who is known to be in view."""
    return [each.box for each in tracks if each is not track and not (each.misses or each.inert)]


def covers_of(box: Box, others: Sequence[Box]) -> list[Box]:
    """The trunks of those who stand in front: their feet are lower in the picture."""
    return [
        Box.around(other.centre, 0.8 * other.width, other.height)
        for other in others
        if (other.y2, other.area) > (box.y2, box.area) and other.shared_area(box)
    ]
