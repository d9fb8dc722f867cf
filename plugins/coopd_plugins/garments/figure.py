"""Where a person's body and hands are, in the reduced picture that garments are sought in."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from coopd.api import Box, Person, Point, Size
from coopd.api.readings import SKELETON, Joint
from coopd.api.toolkit import Floats, LatestWins
from coopd_plugins.garments.colours import Mask

TORSO = [Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER, Joint.RIGHT_HIP, Joint.LEFT_HIP]
TRUNK = [*TORSO, Joint.LEFT_KNEE, Joint.RIGHT_KNEE]
"""With the thighs, as a coat or a skirt covers them."""
TRUNK_WIDTH = 0.3
LIMBS = (
    ((Joint.LEFT_EAR, Joint.RIGHT_EAR), 0.7),
    ((Joint.LEFT_SHOULDER, Joint.LEFT_ELBOW, Joint.LEFT_WRIST), 0.25),
    ((Joint.RIGHT_SHOULDER, Joint.RIGHT_ELBOW, Joint.RIGHT_WRIST), 0.25),
    ((Joint.LEFT_KNEE, Joint.LEFT_ANKLE), 0.35),
    ((Joint.RIGHT_KNEE, Joint.RIGHT_ANKLE), 0.35),
)
"""Lines through joints, and how thick the clothed body is along them, in torso lengths."""
TORSO_SHARE = 0.3
"""Of a person's height. It keeps a scale for someone who bends toward the camera."""
POSE_MEMORY_S = 2.0
"""Cloth in front of the body can defeat the skeleton model; the last pose then stands in."""


@dataclass
class _LastPose(LatestWins):
    joints: Floats | None = None
    """From the centre of the box."""
    time_s: float = 0.0


class BodyOutline:
    """A person's box, wrists and silhouette. The skeleton is read only when first needed."""

    def __init__(self, person: Person, size: Size) -> None:
        self.person = person
        self._size = size
        self._scale = size[0] / person.frame.size[0]
        self.box = Box(*(value * self._scale for value in person.box.xyxy))

    @cached_property
    def _joints(self) -> Floats | None:
        # A garment hides the wrist that holds it, so a joint counts even where it is only inferred.
        last, time_s = self.person.passage.state(_LastPose), self.person.frame.time_s
        centre = np.array(self.box.centre, np.float32)
        if skeleton := self.person.get(SKELETON):
            last.joints, last.time_s = skeleton.points * np.float32(self._scale) - centre, time_s
        if last.joints is None or time_s - last.time_s > POSE_MEMORY_S:
            return None
        return last.joints + centre

    @property
    def is_cut(self) -> bool:
        """Whether the box reaches the picture's edge."""
        return self.box.grown(1.05).clipped(self._size) != self.box.grown(1.05)

    @property
    def wrists(self) -> list[Point]:
        if self._joints is None:
            return []
        return [(x, y) for x, y in self._joints[[Joint.LEFT_WRIST, Joint.RIGHT_WRIST]].tolist()]

    @property
    def torso_px(self) -> float:
        least = TORSO_SHARE * self.box.height
        if self._joints is None:
            return least
        shoulders, hips = self._joints[TORSO].reshape(2, 2, 2).mean(axis=1)
        return max(math.dist(shoulders, hips), least)

    @property
    def chest(self) -> Mask:
        canvas = np.zeros(self._size[::-1], np.uint8)
        if self._joints is not None:
            cv2.fillConvexPoly(canvas, cv2.convexHull(self._joints[TORSO].astype(np.int32)), 1)
        return canvas.view(np.bool_)

    @cached_property
    def body(self) -> Mask:
        """The silhouette that the skeleton implies; without one, the whole box."""
        if self._joints is None:
            return box_mask(self.box, self._size)
        canvas = np.zeros(self._size[::-1], np.uint8)
        joints = self._joints.round().astype(np.int32)
        trunk = cv2.convexHull(joints[TRUNK])
        cv2.fillConvexPoly(canvas, trunk, 1)
        cv2.polylines(canvas, [trunk], True, 1, math.ceil(TRUNK_WIDTH * self.torso_px))
        for limb, width in LIMBS:
            cv2.polylines(canvas, [joints[list(limb)]], False, 1, math.ceil(width * self.torso_px))
        return canvas.view(np.bool_)

    @property
    def reach(self) -> Box:
        """All that could be theirs, or in their hands."""
        margin = 2 * TORSO_SHARE * self.box.height
        return Box.around(self.box.centre, self.box.width + margin, self.box.height + margin / 2)


def box_mask(box: Box, size: Size) -> Mask:
    """A mask of `size` that is true inside a box."""
    mask = np.zeros(size[::-1], np.bool_)
    x1, y1, x2, y2 = map(round, box.clipped(size).xyxy)
    mask[y1:y2, x1:x2] = True
    return mask
