"""What can be measured about a person: each key for `Person.get`, and the type of its value."""

from coopd.api.body import FOUND_LYING, GAIT, SKELETON, Gait, GaitClass, Joint, Skeleton
from coopd.api.cooperation import (
    FACE_QUALITY,
    MOMENT,
    UTILITY,
    FaceQuality,
    Moment,
    Utility,
    Verdict,
)
from coopd.api.face import (
    EYES,
    FACE,
    HEAD_POSE,
    OCCLUSION,
    Eye,
    Eyes,
    Face,
    FaceDetail,
    FaceZone,
    HeadPose,
    Occlusion,
)
from coopd.api.scene import CROSSINGS

__all__ = [
    "CROSSINGS",
    "EYES",
    "FACE",
    "FACE_QUALITY",
    "FOUND_LYING",
    "GAIT",
    "HEAD_POSE",
    "MOMENT",
    "OCCLUSION",
    "SKELETON",
    "UTILITY",
    "Eye",
    "Eyes",
    "Face",
    "FaceDetail",
    "FaceQuality",
    "FaceZone",
    "Gait",
    "GaitClass",
    "HeadPose",
    "Joint",
    "Moment",
    "Occlusion",
    "Skeleton",
    "Utility",
    "Verdict",
]
