"""Readings of a person's face. Angles are relative to the line from the face to the camera."""

from dataclasses import dataclass
from typing import Literal

from coopd.api.frame import Floats
from coopd.api.geometry import Box
from coopd.api.keys import Key

FaceZone = Literal["eyes", "nose", "mouth", "cheeks", "forehead"]


@dataclass(frozen=True, eq=False)
class Face:
    box: Box
    score: float
    landmarks: Floats
    """MediaPipe's 478 points, x, y and depth, in pixels of the full-size picture."""
    eye_distance_px: float
    """Pixels between the eyes' centres, were the face turned to the camera."""


@dataclass(frozen=True)
class HeadPose:
    yaw_deg: float
    """Positive turns the nose to the picture's left. 90 is a profile, 180 the back of the head."""
    pitch_deg: float | None
    """Positive is up. Unknown when only the skeleton shows the head."""
    roll_deg: float | None
    """Positive is clockwise."""


@dataclass(frozen=True)
class Eyes:
    open: bool | None
    gaze_on_camera: bool | None


@dataclass(frozen=True)
class Occlusion:
    covered: tuple[FaceZone, ...]
    score: float
    """0 for a clear face, 100 for a hidden one."""


FACE = Key[Face]("face")
HEAD_POSE = Key[HeadPose]("head_pose")
EYES = Key[Eyes]("eyes")
OCCLUSION = Key[Occlusion]("occlusion")
