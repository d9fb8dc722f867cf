"""Counts the people who cross each of a source's lines, in either direction.

People are placed by their feet. At a door, a line may be drawn where only heads pass: until feet
have been seen on both of its sides, those who are near the camera are also placed by their heads.

A crossing goes from clearly one side to clearly the other (hysteresis), between the line's ends.
People must be tracked on both sides, so a dense queue is undercounted.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from coopd.api import (
    Analyzer,
    Crossing,
    Line,
    Passage,
    Person,
    Point,
    Sampler,
    Scene,
    Settings,
    Size,
    Summary,
    View,
    ground_point,
    hookimpl,
    provides,
)
from coopd.api.readings import CROSSINGS

COOPD_API = 1
DEAD_BAND = 0.04
"""Hysteresis, as a share of the box. Someone nearer to a line than this has not changed sides."""
LEAST_HEIGHT = 1.8
"""Of a whole person, in widths of their box. Under a squatter box there may be hidden legs."""
SHRINKING = 0.8
"""The least share of their height that someone who walks away keeps in a second."""
HEAD_DROP = 0.27
"""Measured: from the top of a box to the middle of the face, in widths of the box."""
NEAR_SHARE = 0.5
"""Someone who is taller than this share of the picture is near."""

Anchor = Literal["feet", "head"]


class Fix(NamedTuple):
    """Where someone was, when they were clearly on one side of a line."""

    line: Line
    anchor: Anchor
    point: Point
    is_inside: bool
    time_s: float
    is_armed: bool
    size: Size


@dataclass
class LineProgress:
    """A passage's crossings, and its first and last known side of each line."""

    crossings: list[Crossing] = field(default_factory=list)
    fresh: list[Crossing] = field(default_factory=list)
    """Those of the latest frame."""
    first: dict[tuple[Line, Anchor], Fix] = field(default_factory=dict)
    last: dict[tuple[Line, Anchor], Fix] = field(default_factory=dict)
    counted: dict[Line, Fix] = field(default_factory=dict)
    """Each line's latest crossing, until the other end of the body has followed."""
    height_px: float = 0.0
    clock: Sampler = field(default_factory=Sampler)

    def move(self, fix: Fix) -> None:
        """Count a crossing if the way from the last fix leads between the line's ends."""
        line, key = fix.line, (fix.line, fix.anchor)
        self.first.setdefault(key, fix)
        before, self.last[key] = self.last.get(key, fix), fix
        if before.is_inside == fix.is_inside:
            return
        known = self.counted.pop(line, None)
        if known and known.anchor != fix.anchor and known.is_inside == fix.is_inside:
            return
        if fix.is_armed and line.is_between(before.point, fix.point, fix.size):
            self.counted[line] = fix
            self.fresh.append(Crossing(line.name, "in" if fix.is_inside else "out", fix.time_s))
            self.crossings.append(self.fresh[-1])

    def absorb(self, later: Self) -> None:
        """They may have crossed while they were hidden."""
        for key, fix in later.first.items():
            if fix.time_s > self.last.get(key, fix).time_s:
                self.move(fix)
        self.crossings += later.crossings
        self.first, self.last = later.first | self.first, self.last | later.last
        self.counted |= later.counted


class Counting(Analyzer[Settings]):
    """Finds each passage's line crossings."""

    name = "counting"

    def __init__(self, settings: Settings, view: View) -> None:
        super().__init__(settings, view)
        self._sides_with_feet = {line: set[bool]() for line in view.lines}
        """The sides of each line on which feet have been seen."""

    @provides(CROSSINGS)
    def fresh(self, person: Person) -> tuple[Crossing, ...]:
        """The person's crossings in this frame."""
        return tuple(person.passage.state(LineProgress).fresh)

    def analyze(self, scene: Scene) -> None:
        for person in scene.people if self.view.lines else ():
            progress = person.passage.state(LineProgress)
            progress.fresh = []
            shows_feet = _shows_feet(person, progress)
            for line in self.view.lines:
                for fix in self._fixes(person, line, scene, shows_feet=shows_feet):
                    progress.move(fix)

    def summarize(self, passage: Passage) -> Summary:
        return Summary(crossings=passage.state(LineProgress).crossings if self.view.lines else None)

    def _fixes(
        self, person: Person, line: Line, scene: Scene, *, shows_feet: bool
    ) -> Iterator[Fix]:
        box, size = person.box, scene.frame.size
        x, stature = box.centre[0], max(box.height, LEAST_HEIGHT * box.width)
        # Hidden feet may be anywhere further down.
        lowest = box.y2 if shows_feet else max(size[1], box.y2)
        places: dict[Anchor, list[Point]] = {"feet": [box.foot, (x, lowest)]}
        if len(self._sides_with_feet[line]) < 2 and stature > NEAR_SHARE * size[1]:
            places["head"] = [(x, min(box.y1 + HEAD_DROP * box.width, box.centre[1]))]
        for anchor, points in places.items():
            # Without the feet, the box's height says little of the person's size.
            scale_px = box.height if anchor == "feet" or shows_feet else box.width
            depths = [line.depth_px(point, size) / scale_px for point in points]
            if min(depths) > DEAD_BAND or max(depths) < -DEAD_BAND:
                is_inside, is_armed = depths[0] > 0, line.armed.contains(scene.date)
                if anchor == "feet" and shows_feet and not person.passage.scenery:
                    self._sides_with_feet[line].add(is_inside)
                yield Fix(line, anchor, points[0], is_inside, scene.frame.time_s, is_armed, size)


def _shows_feet(person: Person, progress: LineProgress) -> bool:
    """Whether feet show: not if the box is squat, has just shrunk, or ends on someone nearer."""
    box, step_s = person.box, progress.clock.step(person.frame.time_s)
    progress.height_px = max(progress.height_px * SHRINKING**step_s, box.height)
    is_whole = box.height >= max(LEAST_HEIGHT * box.width, SHRINKING * progress.height_px)
    is_behind = any(other.contains(box.foot) and other.area > box.area for other in person.others)
    return is_whole and not is_behind and ground_point(person) is not None


@hookimpl
def coopd_analyzers() -> list[type[Counting]]:
    return [Counting]
