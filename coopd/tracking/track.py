"""One person's state from frame to frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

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
"""How much a step counts toward the velocity while the box overlaps another."""
ASTRAY = 0.15
"""In statures. A detection this far to one side shows that the template had lost its person."""
VOUCH_S = 3.0
"""For how long a clear view from before a crossing is trusted over what came after."""
STRAIGHTEN = 0.5
"""Templates wobble with each step, so the path between two detections is pulled this far toward
a straight line."""
HEIGHT_NOISE = 0.05
TALLEST_FADE_S = 8.0
IN_PLACE_IOU = 0.6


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


class Track:
    def __init__(
        self, first: Place, template: Template, looks: list[Look], trail: dict[int, Place]
    ) -> None:
        self.box, self.time_s = first.box, first.time_s
        self.first = self.last = first
        """The first detection, and the latest."""
        self.vouched = first
        """The latest detection that was clear of others and looked like this person."""
        self.template, self.looks = template, looks
        self.trail = trail
        """By frame index, for the frames that are still held back."""

        self.velocity: Point | None = None
        """In pixels a second."""
        self.growth = 0.0
        """The share by which the person looms larger each second."""
        self.tallest_px = first.box.height
        """The box's greatest recent height, against which a fall shows."""

        self.seen_s = self.sure_s = self.sized_s = self.changed_s = first.time_s
        """When the person was last detected or followed, last surely detected, last detected at
        the box's size, and last looked any different."""
        self.blind_s = 0.0
        """How long the box has moved on a guess since the latest detection."""
        self.misses = 0
        """Detector passes in a row that did not find the person."""
        self.search_due = False
        """Something remains where the person vanished, and has not had a proper look yet."""
        self.sought_s = -math.inf
        """When the picture was last turned to look for the person on the floor."""

        self.belief = 0.0
        self.confirmed = False
        self.distant = True
        """Too small so far to be reported."""
        self.figure: Figure | None = None
        """Set for as long as the track may be scenery."""
        self.twin: Track | None = None
        """The track on whose box this one began, for as long as the two have not parted."""
        self.passage: int | None = None
        self.person: int | None = None

    @property
    def unchanged(self) -> bool:
        """The person looks just as they did when the template was taken."""
        return self.changed_s < self.time_s

    @property
    def in_view(self) -> bool:
        return self.seen_s == self.time_s

    @property
    def mingled(self) -> bool:
        """The person has been missed, or seen only among others, since their last clear view."""
        return self.misses > 0 or self.vouched is not self.last

    @property
    def inert(self) -> bool:
        """Scenery so far, and still just as it was found."""
        return self.figure is not None and self.unchanged

    @property
    def speed(self) -> float:
        """In statures a second; a walk is about 0.8."""
        return math.hypot(*self.velocity) / stature(self.box) if self.velocity else 0.0

    def is_in_place(self, box: Box) -> bool:
        return box.iou(self.last.box) > IN_PLACE_IOU

    def expected(self, time_s: float) -> Box:
        if self.velocity is None or time_s - self.seen_s > MAX_COAST_S:
            return self.box
        limit = MAX_CLIMB * stature(self.box)
        x, y = self.velocity
        y = y if self.in_view else min(limit, max(-limit, y))
        return shifted(self.box, (x, y), time_s - self.time_s)

    def advance(self, frame: Frame, match: Match | None, *, crowded: bool = False) -> None:
        """Move to a new frame: to where the template was found, else straight on."""
        box = match.box if match else self.expected(frame.time_s)
        if not match and min(box.y2, self.box.y2) >= frame.size[1] and box.y2 > self.box.y2:
            # Someone who sinks past the bottom edge has left or is lying just there.
            (x, y), box = self.velocity or (0.0, 0.0), self.box
            self.velocity = (0.0 if y > MAX_CLIMB / 2 * box.height else x), 0.0
            box = self.expected(frame.time_s)
        if match:
            self._steer(self.box, box, frame.time_s - self.time_s, CROWDED_TRUST if crowded else 1)
            self.seen_s = frame.time_s
        else:
            self.blind_s += frame.time_s - self.time_s
        self.box, self.time_s = box, frame.time_s
        if not (match and match.unchanged and self.is_in_place(box)):
            self.changed_s = frame.time_s
        self.trail[frame.index] = Place(frame.time_s, box, seen=match is not None)

    def correct(self, frame: Frame, detection: Detection, box: Box) -> None:
        """Take a detection, and spread the surprise back over the frames since the last one."""
        elapsed_s = frame.time_s - self.last.time_s
        self._amend_trail(box, elapsed_s)
        self.growth = _looming(self.last.box, box) / max(elapsed_s, VELOCITY_S)
        fade = math.exp(-elapsed_s / TALLEST_FADE_S)
        self.tallest_px = max(box.height, self.tallest_px * fade)
        if self.blind_s or abs(box.centre[0] - self.box.centre[0]) > ASTRAY * stature(box):
            start = self.vouched if frame.time_s - self.vouched.time_s < VOUCH_S else self.last
            self._steer(start.box, box, frame.time_s - start.time_s)
        self.last = Place(frame.time_s, box, True, detection.score > 0, detection.skeleton)
        self.trail[frame.index] = self.last
        self.box, self.seen_s, self.blind_s = box, frame.time_s, 0.0
        self.misses = 0

    def miss(self, *, crowded: bool) -> None:
        """The detector did not find the person. Beside another, the template may have strayed."""
        self.misses += 1
        if crowded and not self.unchanged:
            for index, place in self.trail.items():
                if place.time_s > self.last.time_s:
                    self.trail[index] = replace(place, seen=False)

    def _amend_trail(self, box: Box, elapsed_s: float) -> None:
        surprise = [new - old for new, old in zip(box.xyxy, self.box.xyxy, strict=True)]
        for index, place in self.trail.items():
            if place.time_s > self.last.time_s:
                share = (place.time_s - self.last.time_s) / elapsed_s
                moved = Box(*(v + share * s for v, s in zip(place.box.xyxy, surprise, strict=True)))
                straight = self.last.box.towards(box, share)
                moved = moved.towards(straight, 1 if self.misses else STRAIGHTEN)
                self.trail[index] = replace(place, box=moved, seen=place.seen or self.misses < 2)

    def _steer(self, start: Box, end: Box, elapsed_s: float, trust: float = 1) -> None:
        if elapsed_s <= 0:
            return
        x, y = ((b - a) / elapsed_s for a, b in zip(start.centre, end.centre, strict=True))
        old_x, old_y = self.velocity or (x, y)
        share = 1 - math.exp(-trust * elapsed_s / VELOCITY_S)
        self.velocity = old_x + share * (x - old_x), old_y + share * (y - old_y)


def _looming(before: Box, after: Box) -> float:
    """The change of scale, beyond noise. Height that changes over fixed feet is posture."""
    change = math.log(after.height / before.height)
    if abs(after.y2 - before.y2) < 0.3 * abs(after.height - before.height):
        return 0.0
    return math.copysign(max(0.0, abs(change) - HEIGHT_NOISE), change)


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
