"""Readings of a person's body."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from coopd.api.frame import Floats
from coopd.api.geometry import Point
from coopd.api.keys import Key

MIN_CONFIDENCE = 0.5


class Joint(IntEnum):
    """The 17 COCO keypoints. Left and right are the person's own."""

    NOSE = 0
    LEFT_EYE = 1
    RIGHT_EYE = 2
    LEFT_EAR = 3
    RIGHT_EAR = 4
    LEFT_SHOULDER = 5
    RIGHT_SHOULDER = 6
    LEFT_ELBOW = 7
    RIGHT_ELBOW = 8
    LEFT_WRIST = 9
    RIGHT_WRIST = 10
    LEFT_HIP = 11
    RIGHT_HIP = 12
    LEFT_KNEE = 13
    RIGHT_KNEE = 14
    LEFT_ANKLE = 15
    RIGHT_ANKLE = 16


@dataclass(frozen=True, eq=False)
class Skeleton:
    """17 joints. `points` are in pixels, in `Joint` order, and `confidence` is from 0 to 1."""

    points: Floats
    """17 x 2, in pixels, in `Joint` order."""
    confidence: Floats
    """17 values from 0 to 1."""

    def joint(self, *joints: Joint) -> Point | None:
        """Where a joint is, or the middle of several; unknown unless all are seen."""
        if self.confidence[list(joints)].min() < MIN_CONFIDENCE:
            return None
        x, y = self.points[list(joints)].mean(axis=0)
        return float(x), float(y)


GaitClass = Literal["still", "walking", "abnormal_walk", "running", "lying"]


@dataclass(frozen=True)
class Gait:
    """`kind` is `still`, `walking`, `abnormal_walk`, `running` or `lying`. Speeds are in m/s."""

    kind: GaitClass
    speed_mps: float | None
    approach_mps: float | None
    """The part of the speed that points at the camera; negative when walking away."""


SKELETON = Key[Skeleton]("skeleton")
"""The person's `Skeleton`."""
FOUND_LYING = Key[bool]("found_lying")
"""True for someone who was on the floor when the stream began, and still is."""
GAIT = Key[Gait]("gait")
"""Their `Gait`."""
