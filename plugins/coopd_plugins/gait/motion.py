"""Velocity over the floor, from the last second or so of a person's boxes."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, linear_regression, median

from coopd.api import Box, Person, Size, ground_point
from coopd_plugins.gait.camera import Camera
from coopd_plugins.gait.ground import GroundPlane

EDGE_SHARE = 0.01
MIN_SLENDERNESS = 1.15
"""Height over width of a runner in full stride. A squatter box says nothing of stature."""
SQUAT_SHARE = 0.6
"""Seen from behind, a stride leaves a box more than this share of its slenderness."""
WALKER_WIDTH = 0.4
"""As a share of stature."""

GLIMPSE_S = 0.15
MEASURE_S = 0.35
"""The shortest looks that give a rough velocity, and a measured one."""

BOX_NOISE = 0.04
"""How far a box's edge wanders between two detections, as a share of its height."""
MAX_STRETCH_PER_S = 0.15
"""A height that changes this much more than the floor explains is not a walker's."""
MAX_FLOOR_SLOPE = 3.0
"""Stature over camera height, for a camera at knee level."""


@dataclass(frozen=True)
class Step:
    time_s: float
    box: Box
    x: float
    """The middle of the body, which is not that of a box cut by the picture's side."""
    grounded: bool
    """The feet are in view."""
    standing: bool
    """And they are on them."""
    whole: bool
    """And the head is in view too, so the box gives a scale."""


@dataclass(frozen=True)
class Velocity:
    """Across the line of sight, which boxes show well, and along it, which they show poorly."""

    across_mps: float
    approach_mps: float
    since_s: float
    doubt_mps: float = 0.0
    """How wrong the approach may be. It is infinite when no box gave a scale."""

    @property
    def measured(self) -> bool:
        """Otherwise it is good for telling still from moving, and for raising suspicion."""
        return math.isfinite(self.doubt_mps)

    def at_least_mps(self, caution: float) -> float:
        """The speed, with a share of the doubt taken off the approach."""
        approach_mps = max(abs(self.approach_mps) - caution * self.doubt_mps, 0.0)
        return math.hypot(self.across_mps, approach_mps)

    @property
    def speed_mps(self) -> float:
        return math.hypot(self.across_mps, self.approach_mps)


class Trail:
    """A passage's recent steps."""

    def __init__(self) -> None:
        self.steps: deque[Step] = deque()

    def add(self, person: Person, window_s: float) -> None:
        box, size, now_s = person.box, person.frame.size, person.frame.time_s
        grounded = ground_point(person) is not None
        standing = grounded and box.height > MIN_SLENDERNESS * box.width
        whole = standing and box.y1 > EDGE_SHARE * size[1]
        self.steps.append(Step(now_s, box, _middle(box, size), grounded, standing, whole))
        while now_s - self.steps[0].time_s > window_s + 1e-3:
            self.steps.popleft()


def _middle(box: Box, size: Size) -> float:
    half = max(box.width, WALKER_WIDTH * box.height) / 2
    if box.x1 < EDGE_SHARE * size[0]:
        return box.x2 - half
    return box.x1 + half if box.x2 > (1 - EDGE_SHARE) * size[0] else box.centre[0]


def is_stooping(steps: Sequence[Step], velocity: Velocity) -> bool:
    """Bending down shrinks a box as going away does, but someone who goes away stays slender."""
    recedes = -velocity.approach_mps > 2 * abs(velocity.across_mps)
    before, now = (step.box.height / max(step.box.width, 1) for step in (steps[0], steps[-1]))
    return recedes and now <= max(MIN_SLENDERNESS, SQUAT_SHARE * before)


def by_size(steps: Sequence[Step], camera: Camera, stature_m: float) -> Velocity | None:
    """Velocity of someone taken to be `stature_m` tall."""
    whole = [step for step in steps if step.whole]
    if not _can_measure(whole, steps):
        return _roughly(steps, camera, stature_m) if _span_s(steps) >= GLIMPSE_S else None

    def range_m(part: Sequence[Step]) -> float:
        return camera.focal_px * stature_m / fmean(step.box.height for step in part)

    growth = _growth(whole, camera)
    xs = [step.x for step in whole]
    slide_mps = _rate(whole, xs) * range_m(whole) / camera.focal_px
    bearing = camera.bearing_rad(fmean(xs))
    approach_mps = growth * range_m(whole) / math.cos(bearing) - slide_mps * math.sin(bearing)
    # Someone approaching grows steadily. A box that is corrected grows in one jump.
    halves = whole[: len(whole) // 2 + 1], whole[(len(whole) - 1) // 2 :]
    early_mps, late_mps = (_growth(half, camera) * range_m(half) for half in halves)
    noise_mps = BOX_NOISE * (camera.floor_slope or 1.0) * range_m(whole) / _span_s(whole)
    doubt_mps = noise_mps + abs(early_mps - late_mps) / 2
    return Velocity(slide_mps * math.cos(bearing), approach_mps, whole[0].time_s, doubt_mps)


def _growth(steps: Sequence[Step], camera: Camera) -> float:
    """The share by which the person's picture grows in a second, from coming closer."""
    heights = [step.box.height for step in steps]
    feet_rate = _rate(steps, [step.box.y2 for step in steps]) / fmean(heights)
    height_rate = _rate(steps, heights) / fmean(heights)
    if slope := camera.floor_slope:
        if abs(height_rate - slope * feet_rate) < MAX_STRETCH_PER_S:
            return slope * feet_rate
        # Legs that pass behind something move the box's lower edge too, but not the head.
        return slope * _within(feet_rate, (feet_rate - height_rate) / (1 - slope))
    # Crouching and rising change the height too, but leave the feet where they are.
    return _within(height_rate, MAX_FLOOR_SLOPE * feet_rate)


def _within(value: float, bound: float) -> float:
    """The nearest value between zero and a bound of either sign."""
    return median((0.0, value, bound))


def _roughly(steps: Sequence[Step], camera: Camera, stature_m: float) -> Velocity:
    """Without a scale. The width of a box that is cut off below still follows the approach."""
    stature_px = fmean(max(step.box.height, MIN_SLENDERNESS * step.box.width, 1) for step in steps)
    across_mps = _rate(steps, [step.x for step in steps]) * stature_m / stature_px
    growth = _rate(steps, [math.log1p(step.box.area) / 2 for step in steps])
    approach_mps = camera.focal_px * growth * stature_m / stature_px
    return Velocity(across_mps, approach_mps, steps[0].time_s, doubt_mps=math.inf)


def on_ground(steps: Sequence[Step], plane: GroundPlane, size: Size) -> Velocity | None:
    """Velocity of the feet over a calibrated floor."""
    places = [
        (step, place)
        for step in steps
        if step.standing and (place := plane.locate((step.x / size[0], step.box.y2 / size[1])))
    ]
    seen = [step for step, _ in places]
    if not _can_measure(seen, steps):
        return None
    east, north = (_rate(seen, [place[axis] for _, place in places]) for axis in (0, 1))
    last, here = places[-1]
    # Straight down the picture is, on the floor, toward the camera.
    nearer = plane.locate((last.x / size[0], (last.box.y2 + 1) / size[1])) or here
    bearing = math.atan2(nearer[1] - here[1], nearer[0] - here[0])
    cos, sin = math.cos(bearing), math.sin(bearing)
    return Velocity(north * cos - east * sin, east * cos + north * sin, seen[0].time_s)


def _can_measure(good: Sequence[Step], steps: Sequence[Step]) -> bool:
    return _span_s(good) >= MEASURE_S and steps[-1].time_s - good[-1].time_s < MEASURE_S


def _span_s(steps: Sequence[Step]) -> float:
    return steps[-1].time_s - steps[0].time_s if steps else 0.0


def _rate(steps: Sequence[Step], values: Sequence[float]) -> float:
    if not _span_s(steps):
        return 0.0
    return linear_regression([step.time_s for step in steps], values).slope
