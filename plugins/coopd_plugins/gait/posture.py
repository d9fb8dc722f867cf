"""Whether someone is on the floor.

Boxes decide where they can, because pose models are at their worst on people who lie.
"""

import math
from typing import Literal

from coopd.api import FOUND_LYING, SKELETON, Box, Person
from coopd_plugins.gait import limbs, shapes
from coopd_plugins.gait.motion import Step
from coopd_plugins.gait.settings import GaitSettings
from coopd_plugins.gait.shapes import spread

Reason = Literal["sank_to_floor", "torso_horizontal", "found_lying"]

SAME_EDGE = 0.1
"""A lower edge that moves less than this share of a height may be the top of a counter."""
FILLS_PICTURE = 0.85
"""Someone who spans this much of the picture is not being looked down on."""
COLLAPSE_S = 0.7
"""Walking out of the picture from the feet to the chest, and stopping there, takes longer."""

FIRST_LOOK_S = 0.5
LAST_LOOK_S = 8.0
"""The wait between skeletons doubles from one to the other while the answer stays the same."""
SAME_POSE_IOU = 0.7


class Posture:
    def __init__(self) -> None:
        self.upright: Box | None = None
        self.reason: Reason | None = None
        """Why they count as down, while they do."""
        self._down_since_s = 0.0
        self._walked_out_s: float | None = None
        """When they last stood tall, if their feet left the picture while they were on them."""
        self._collapsed = False
        """They sank right after that."""
        self._pose = _Pose()

    def update(self, person: Person, step: Step, settings: GaitSettings) -> None:
        box = step.box
        if self._measures_stature(person):
            self.upright = box
        upright = self.upright or box
        is_up = spread(box) < 1 and not shapes.is_short(box, upright)
        if is_up and step.grounded:
            self._walked_out_s = None
        elif is_up and shapes.head_is_high(box, upright):
            self._walked_out_s, self._collapsed = step.time_s, False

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
        self._collapsed = lost._collapsed

    def _measures_stature(self, person: Person) -> bool:
        if self.upright is None:
            return shapes.replaces(person.box, None)
        # A box that is only followed slides down with a falling body, and keeps its shape. And
        # the detector may find just the raised leg of someone who is down.
        fragment = self.reason and person.box.height < self.upright.height / 2
        return person.detected and not fragment and shapes.replaces(person.box, self.upright)

    def _why_down(self, person: Person, settings: GaitSettings) -> Reason | None:
        if self.upright and self._sank(person, self.upright, settings):
            return "sank_to_floor"
        if self._pose.lies(person, settings):
            return "torso_horizontal"
        is_found = person.get(FOUND_LYING) and not self._pose.is_bust(person, settings)
        return "found_lying" if is_found else None

    def _sank(self, person: Person, upright: Box, settings: GaitSettings) -> bool:
        if not shapes.has_sunk(person.box, upright):
            return False
        if self._walked_out_s is not None:
            # Walking up to a high camera also takes the head down to the picture's lower edge.
            self._collapsed |= person.frame.time_s - self._walked_out_s < COLLAPSE_S
            was_near = upright.height > FILLS_PICTURE * person.frame.size[1]
            if not (self._collapsed or was_near or spread(person.box) > shapes.STRETCHED_SPREAD):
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
        return (
            spread(person.box) > shapes.CROUCHING_SPREAD and self._look(person, settings) == "lying"
        )

    def is_bust(self, person: Person, settings: GaitSettings) -> bool:
        return self._look(person, settings) == "bust"

    def _look(self, person: Person, settings: GaitSettings) -> str | None:
        if self._box is None or self._box.iou(person.box) < SAME_POSE_IOU:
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
