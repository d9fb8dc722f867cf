"""Readings of a person's face. Angles are relative to the line from the face to the camera."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from coopd.api.frame import Floats
from coopd.api.geometry import Box
from coopd.api.keys import Key

FaceZone = Literal["eyes", "nose", "mouth", "cheeks", "forehead"]

DISTINCT_EYE_DISTANCE_PX = 24.0
DISTINCT_CONTRAST = 1 / 3


@dataclass(frozen=True, eq=False)
class Eye:
    """One eye up close, in pixels of the full-size picture."""

    lower_lid: Floats
    """9 x 2, from the outer corner to the inner one."""
    upper_lid: Floats
    """7 x 2, facing the lower lid's points between the corners."""
    iris: Floats
    """x and y of its centre."""
    features: Floats = field(repr=False)
    """The Iris network's inner features, pooled over the eye. Never store them."""


class FaceDetail(Protocol):
    """What lies beyond the mesh. The eyes and hands are computed when first asked for."""

    @property
    def contrast(self) -> float:
        """The share of the picture's range of brightness that the face uses, 0.125 to 1."""

    @property
    def eyes(self) -> tuple[Eye, Eye]:
        """The eye on the picture's left, then the other."""

    @property
    def hands(self) -> Sequence[Floats]:
        """Each hand at the face, as MediaPipe's 21 points, x and y."""

    def features(self, points: Floats) -> Floats:
        """FaceMesh's inner features at points of the picture, a row for each. Never store them."""


@dataclass(frozen=True, eq=False)
class Face:
    """A face: its box, the mesh's score from 0 to 1, and 468 `landmarks` in pixels."""

    box: Box
    score: float
    """How sure the mesh is of its fit, 0 to 1. A mask or a profile can take it near 0."""
    landmarks: Floats = field(repr=False)
    """FaceMesh's 468 points, x, y and depth, in pixels of the full-size picture."""
    eye_distance_px: float
    """Pixels between the eyes' centres, were the face turned to the camera."""
    detail: FaceDetail | None = None
    """Absent only from faces that a test made up."""

    @property
    def indistinct(self) -> bool:
        """So small or so flat in contrast that fine readings need stronger evidence."""
        flat = self.detail is not None and self.detail.contrast < DISTINCT_CONTRAST
        return flat or self.eye_distance_px < DISTINCT_EYE_DISTANCE_PX


@dataclass(frozen=True)
class HeadPose:
    """Degrees from facing the camera. Positive is to the picture's left, up, and clockwise."""

    yaw_deg: float
    """Positive turns the nose to the picture's left. 90 is a profile, 180 the back of the head."""
    pitch_deg: float | None
    """Positive is up. Unknown when only the skeleton shows the head."""
    roll_deg: float | None
    """Positive is clockwise."""


@dataclass(frozen=True)
class Eyes:
    """Whether the eyes are open, and on the camera. Either may be `None`."""

    open: bool | None
    gaze_on_camera: bool | None
    gaze_is_clear: bool = True
    """False for a gaze that misses the camera only narrowly."""


@dataclass(frozen=True)
class Occlusion:
    """Which of `eyes`, `nose`, `mouth`, `cheeks` and `forehead` are covered, and a score to 100."""

    covered: tuple[FaceZone, ...]
    score: float
    """0 for a clear face, 100 for a hidden one."""
    partly: tuple[FaceZone, ...] = ()
    """Those of the covered zones of which most still shows."""


@dataclass(frozen=True)
class FaceClaims:
    """The faces by which the tracker follows people in a frame. Not part of the plugin API."""

    own: Box | None = None
    others: Sequence[Box] = ()


FACE_CLAIMS = Key[FaceClaims]("face_claims")
FACE = Key[Face]("face")
"""Their `Face`."""
HEAD_POSE = Key[HeadPose]("head_pose")
"""Their `HeadPose`."""
EYES = Key[Eyes]("eyes")
"""Their `Eyes`."""
OCCLUSION = Key[Occlusion]("occlusion")
"""Their face's `Occlusion`."""
