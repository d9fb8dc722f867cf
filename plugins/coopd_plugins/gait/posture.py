"""Whether someone is on the floor, judged against the box in which they last stood or sat.

Boxes decide where they can, because pose models are at their worst on people who lie.
"""

import math
from dataclasses import dataclass

from coopd.api import SKELETON, Box, Person, Skeleton
from coopd_plugins.gait.limbs import torso_tilt_deg
from coopd_plugins.gait.motion import Step

STANDING_SLENDERNESS = 2.0
"""Height over width. Someone who bends or sits is squatter."""
MOVED_ON = 0.15
"""Feet that are this share of a height away stand somewhere else, and at another scale."""

LYING_LEVEL = 0.4
"""A crouch, or sitting on the floor, keeps the head at half of a stature. Raised knees and
shoulders of someone lying reach a third."""
RISEN_LEVEL = 0.6
LYING_SPREAD = 0.9
STRETCHED_SPREAD = 1.7
"""Width over height. Sitting on the floor with the legs out makes 1.3."""
WIDENING = 1.3
"""A body that goes down spreads. One that walks out of the picture's lower edge does not."""

LOOK_EVERY_S = 1.0


def level(box: Box, upright: Box) -> float:
    """How high a box reaches above where the feet were, as a share of the upright height."""
    return (upright.y2 - box.y1) / upright.height


@dataclass
class Posture:
    upright: Box | None = None
    walked_out: bool = False
    """The feet left the picture while the person was on them, so sinking may be coming closer."""
    reason: str | None = None
    """Why they count as down, while they do."""
    _pose_lies: bool | None = None
    _is_bust: bool = False
    _looked_s: float = -math.inf

    def update(self, person: Person, step: Step, lying_tilt_deg: float) -> bool:
        box = step.box
        if self.upright is None or _is_better_reference(box, self.upright):
            self.upright = box
        if box.height > STANDING_SLENDERNESS * box.width:
            self.walked_out = not step.grounded
        if self.reason:
            if self._has_risen(box, self.upright):
                self.reason = None
        else:
            self.reason = self._why_down(person, step, self.upright, lying_tilt_deg)
        return self.reason is not None

    def _why_down(self, person: Person, step: Step, upright: Box, tilt_deg: float) -> str | None:
        box = step.box
        spread = box.width / box.height
        if spread < LYING_SPREAD:
            return None
        sank = level(box, upright) < (RISEN_LEVEL if spread > STRETCHED_SPREAD else LYING_LEVEL)
        if sank and (step.grounded or box.width > WIDENING * upright.width):
            return "sank_to_floor"
        if spread > STRETCHED_SPREAD:
            if step.time_s - self._looked_s >= LOOK_EVERY_S:
                self._looked_s = step.time_s
                skeleton = person.get(SKELETON)
                self._pose_lies = skeleton and (torso_tilt_deg(skeleton) or 0) > tilt_deg
            return "torso_horizontal" if self._pose_lies else None
        return None

    def _has_risen(self, box: Box, upright: Box) -> bool:
        spread = box.width / box.height
        return spread < 0.7 or (spread < STRETCHED_SPREAD and level(box, upright) > RISEN_LEVEL)


def _is_better_reference(box: Box, upright: Box) -> bool:
    if box.height >= upright.height and box.height > box.width:
        return True
    moved_on = math.dist(box.foot, upright.foot) > MOVED_ON * upright.height
    return moved_on and box.height > STANDING_SLENDERNESS * box.width
