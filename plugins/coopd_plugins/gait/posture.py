"""Whether someone is on the floor, judged against the box in which they last stood or sat.

Boxes decide where they can, because pose models are at their worst on people who lie.
"""

import math
from typing import Literal

import numpy as np

from coopd.api import SKELETON, Box, Person
from coopd_plugins.gait import limbs
from coopd_plugins.gait.motion import Step
from coopd_plugins.gait.settings import GaitSettings

Reason = Literal["sank_to_floor", "torso_horizontal"]

# A box's spread is its width over its height.
STANDING_SPREAD = 0.5
"""Someone who bends or sits is squatter."""
CROUCHING_SPREAD = 1.1
FLAT_SPREAD = 1.5
"""A box this wide may be tall only because its near end is much nearer than the feet were."""
STRETCHED_SPREAD = 2.0
"""Wider than head and shoulders, or than sitting on the floor with the legs out."""

SEATED_HEIGHT = 0.8
BODY_WIDTH = 0.38
"""As shares of stature."""
LYING_LEVELS = {0.5: 0.15, 0.9: 0.36, 1.3: 0.42, STRETCHED_SPREAD: 0.55}
"""By spread, the level under which a box is a body on the floor. Crouching, or sitting on the
floor, keeps the head at half of a stature. The raised knees of someone lying reach a third."""
UPRIGHT_HEIGHT = 0.7
"""A box that keeps this share of the upright one's height has not gone down."""

MOVED_ON = 0.15
"""Feet that are this share of a height away stand somewhere else, and at another scale."""
SAME_HEIGHT = 0.9
SAME_EDGE = 0.1
"""A lower edge that moves less than this share of a height may be the top of a counter."""
FILLS_PICTURE = 0.85
"""Someone who spans this much of the picture is not being looked down on."""
COLLAPSE_S = 0.7
"""Walking out of the picture from the feet to the chest, and stopping there, takes longer."""

FIRST_LOOK_S = 0.5
LAST_LOOK_S = 8.0
"""The wait between skeletons doubles from one to the other while the answer stays the same."""


def spread(box: Box) -> float:
    return box.width / max(box.height, 1.0)


def level(box: Box, upright: Box) -> float:
    """How high a box reaches above where the feet were, as a share of stature."""
    stature = upright.height / (1.0 if spread(upright) < STANDING_SPREAD else SEATED_HEIGHT)
    return (upright.y2 - box.y1) / stature


def is_short(box: Box, upright: Box) -> bool:
    return box.height < UPRIGHT_HEIGHT * upright.height


def has_sunk(box: Box, upright: Box) -> bool:
    limit = np.interp(spread(box), list(LYING_LEVELS), list(LYING_LEVELS.values()), left=-math.inf)
    flat = is_short(box, upright) or spread(box) > FLAT_SPREAD
    # Nobody gets narrower by lying down: that box holds only a part of them.
    entire = box.width > min(0.9 * upright.width, BODY_WIDTH * upright.height)
    return flat and entire and level(box, upright) < float(limit)


def replaces(box: Box, upright: Box | None) -> bool:
    """Whether a box is the better witness of how tall the person is, where they are now."""
    if spread(box) >= 1:
        return False
    if upright is None or box.height >= upright.height:
        return True
    moved_on = math.dist(box.foot, upright.foot) > MOVED_ON * upright.height
    return moved_on and (spread(box) < STANDING_SPREAD or box.height > SAME_HEIGHT * upright.height)


class Posture:
    def __init__(self) -> None:
        self.upright: Box | None = None
        self.reason: Reason | None = None
        """Why they count as down, while they do."""
        self._down_since_s = 0.0
        self._walked_out_s: float | None = None
        """When the feet left the picture, if the person was still on them."""
        self._collapsed = False
        """They sank right after that."""
        self._was_grounded = True
        self._pose = _Pose()

    def update(self, person: Person, step: Step, settings: GaitSettings) -> None:
        box = step.box
        # A box that is only followed slides down with a falling body, and keeps its shape.
        if (person.detected or not self.upright) and replaces(box, self.upright):
            self.upright, self._collapsed = box, False
        is_up = spread(box) < 1 and not (self.upright and is_short(box, self.upright))
        if step.grounded or self._was_grounded:
            self._walked_out_s = step.time_s if is_up and not step.grounded else None
        self._was_grounded = step.grounded

        if self.reason is None:
            self._down_since_s = step.time_s
        # Once it is settled, neither sitting up nor a poor box ends it. Getting up does.
        settled = self.reason and step.time_s - self._down_since_s >= settings.down_hold_s
        if is_up or not settled:
            self.reason = self._why_down(person, settings)

    def absorb(self, later: "Posture") -> None:
        upright = later.upright or self.upright
        if later.reason or not self.reason:
            vars(self).update(vars(later))
        self.upright = upright

    def inherit(self, lost: "Posture") -> None:
        """Be judged as the person who was lost here."""
        self.upright, self._walked_out_s = lost.upright, lost._walked_out_s
        self._collapsed, self._was_grounded = lost._collapsed, lost._was_grounded

    def _why_down(self, person: Person, settings: GaitSettings) -> Reason | None:
        if self.upright and self._sank(person, self.upright, settings):
            return "sank_to_floor"
        return "torso_horizontal" if self._pose.lies(person, settings) else None

    def _sank(self, person: Person, upright: Box, settings: GaitSettings) -> bool:
        if not has_sunk(person.box, upright):
            return False
        if self._walked_out_s is not None:
            # Walking up to a high camera also takes the head down to the picture's lower edge.
            self._collapsed |= person.frame.time_s - self._walked_out_s < COLLAPSE_S
            was_near = upright.height > FILLS_PICTURE * person.frame.size[1]
            if not (self._collapsed or was_near or spread(person.box) > STRETCHED_SPREAD):
                return False
        elif abs(person.box.y2 - upright.y2) > SAME_EDGE * upright.height:
            return True
        # So does sitting down behind a counter.
        return not self._pose.is_bust(person, settings)


class _Pose:
    """A skeleton's opinion, renewed now and then."""

    def __init__(self) -> None:
        self._seen: Literal["lying", "bust"] | None = None
        self._box: Box | None = None
        self._looked_s = -math.inf
        self._wait_s = FIRST_LOOK_S

    def lies(self, person: Person, settings: GaitSettings) -> bool:
        return spread(person.box) > CROUCHING_SPREAD and self._look(person, settings) == "lying"

    def is_bust(self, person: Person, settings: GaitSettings) -> bool:
        return self._look(person, settings) == "bust"

    def _look(self, person: Person, settings: GaitSettings) -> str | None:
        if self._box is None or self._box.iou(person.box) < UPRIGHT_HEIGHT:
            self._wait_s = FIRST_LOOK_S
        if person.frame.time_s - self._looked_s < self._wait_s:
            return self._seen
        before, self._seen = self._seen, None
        if skeleton := person.get(SKELETON):
            # The line from the knees tells lying from bending over.
            tilts_deg = (limbs.tilt_deg(skeleton, base) for base in (limbs.HIPS, limbs.KNEES))
            if all(tilt_deg and tilt_deg > settings.lying_tilt_deg for tilt_deg in tilts_deg):
                self._seen = "lying"
            elif limbs.is_bust(skeleton, person.box):
                self._seen = "bust"
        self._wait_s = min(2 * self._wait_s, LAST_LOOK_S) if self._seen == before else FIRST_LOOK_S
        self._box, self._looked_s = person.box, person.frame.time_s
        return self._seen
