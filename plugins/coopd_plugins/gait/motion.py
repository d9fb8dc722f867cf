"""Velocity over the floor, from the last second or so of a person's boxes."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, linear_regression

from coopd.api import Box, Person, Size, ground_point
from coopd_plugins.gait.camera import Camera
from coopd_plugins.gait.ground import GroundPlane

EDGE_SHARE = 0.01
MIN_SLENDERNESS = 1.15
"""Height over width of a runner in full stride. A squatter box says nothing of stature."""
WALKER_WIDTH = 0.4
"""As a share of stature."""

GLIMPSE_S = 0.15
MEASURE_S = 0.35
"""The shortest looks that give a rough velocity, and a measured one."""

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
    across_mps: float
    approach_mps: float
    since_s: float
    measured: bool = True
    """Otherwise it is good for telling still from moving and for raising suspicion, no more."""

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


def by_size(steps: Sequence[Step], camera: Camera, stature_m: float) -> Velocity | None:
    """Velocity of someone taken to be `stature_m` tall; across and along the camera's axis."""
    whole = [step for step in steps if step.whole]
    if _span_s(whole) < MEASURE_S:
        return _roughly(steps, camera, stature_m) if _span_s(steps) >= GLIMPSE_S else None
    height = fmean(step.box.height for step in whole)
    feet_rate = _rate(whole, [step.box.y2 for step in whole]) / height
    if camera.floor_slope:
        growth = camera.floor_slope * feet_rate
    else:
        # Crouching and rising change the height too, but leave the feet where they are.
        low, high = sorted((0.0, MAX_FLOOR_SLOPE * feet_rate))
        growth = min(max(_rate(whole, [math.log(step.box.height) for step in whole]), low), high)
    xs = [step.x - camera.size[0] / 2 for step in whole]
    metres_per_px = stature_m / height
    across_mps = (_rate(whole, xs) - fmean(xs) * growth) * metres_per_px
    return Velocity(across_mps, camera.focal_px * growth * metres_per_px, whole[0].time_s)


def _roughly(steps: Sequence[Step], camera: Camera, stature_m: float) -> Velocity:
    """Without a scale. The width of a box that is cut off below still follows the approach."""
    stature_px = fmean(max(step.box.height, MIN_SLENDERNESS * step.box.width) for step in steps)
    across_mps = _rate(steps, [step.x for step in steps]) * stature_m / stature_px
    growth = _rate(steps, [math.log(step.box.area) / 2 for step in steps])
    approach_mps = camera.focal_px * growth * stature_m / stature_px
    return Velocity(across_mps, approach_mps, steps[0].time_s, measured=False)


def on_ground(steps: Sequence[Step], plane: GroundPlane, size: Size) -> Velocity | None:
    """Velocity of the feet over a calibrated floor."""
    places = [
        (step, place)
        for step in steps
        if step.standing and (place := plane.locate((step.x / size[0], step.box.y2 / size[1])))
    ]
    seen = [step for step, _ in places]
    if _span_s(seen) < MEASURE_S:
        return None
    east, north = (_rate(seen, [place[axis] for _, place in places]) for axis in (0, 1))
    last, here = places[-1]
    # Straight down the picture is, on the floor, toward the camera.
    nearer = plane.locate((last.x / size[0], (last.box.y2 + 1) / size[1])) or here
    bearing = math.atan2(nearer[1] - here[1], nearer[0] - here[0])
    cos, sin = math.cos(bearing), math.sin(bearing)
    return Velocity(north * cos - east * sin, east * cos + north * sin, seen[0].time_s)


def _span_s(steps: Sequence[Step]) -> float:
    return steps[-1].time_s - steps[0].time_s if steps else 0.0


def _rate(steps: Sequence[Step], values: Sequence[float]) -> float:
    return linear_regression([step.time_s for step in steps], values).slope
