"""Reads whether the eyes are open, and whether they look at the camera.

The eye aspect ratio calls narrow or smiling eyes closed, so the default method is a classifier. A
poor picture needs more evidence, and a reading that it cannot support is unknown.

`python -m training.faces.classifiers eyes` makes `closed.npz`.
"""

import math
from typing import Literal

from pydantic import Field

from coopd.api import Analyzer, Passage, Person, Scene, Settings, Summary, hookimpl, provides
from coopd.api.readings import (
    EYES,
    FACE,
    FACE_QUALITY,
    HEAD_POSE,
    OCCLUSION,
    UTILITY,
    Eyes,
    Face,
    FaceDetail,
    HeadPose,
)
from coopd.api.toolkit import Means, doubt_about
from coopd_plugins.gaze import geometry, lids

COOPD_API = 1

IRIS_ERROR_PX = 0.5
CLEAR_MISS = 2.0
"""A gaze this many limits from the camera is clearly elsewhere."""
SURE_LOGIT = 2.0
"""Log-odds past which eyes are plainly closed or, negated, plainly open."""
DOUBTFUL_LOGIT = 5.0
"""What it takes to call them closed in a poor picture, where shadows and lashes look alike."""
LEVEL_DEG, LOGITS_PER_DEG = 10.0, 0.3
"""And more for a face seen from above by over this angle, as lowered lids then hide open eyes."""


class GazeSettings(Settings):
    method: Literal["learned", "aspect_ratio"] = "learned"
    """How closed eyes are told from open ones."""
    closed_ratio: float = Field(default=0.2, gt=0, lt=1)
    """Aspect ratio method: eyes under this ratio of height to width are closed."""
    min_eye_distance_px: float = Field(default=16.0, ge=0)
    """The eyes of a smaller face are unknown."""
    max_across_deg: float = Field(default=7.0, gt=0, le=90)
    """A gaze further than this to either side of the camera is averted."""
    max_vertical_deg: float = Field(default=12.0, gt=0, le=90)
    """The same above and below, where the lids hide much of the iris's movement."""
    allow_for_head: bool = True
    """Without it the iris must be centred, so a look at the camera from a turned head fails."""


class EyeMeans(Means):
    # A passage's shares of samples with open eyes, and with the gaze on the camera.
    pass


class Gaze(Analyzer[GazeSettings]):
    """Provides the eyes reading."""

    name = "gaze"
    settings_model = GazeSettings
    needs = (FACE, HEAD_POSE)
    uses = OCCLUSION, FACE_QUALITY, UTILITY

    @provides(EYES)
    def read(self, person: Person) -> Eyes | None:
        """The state of the eyes; `None` if they are too small or hidden, or the pose is unknown."""
        face = person.get(FACE)
        if not face or not face.detail or face.eye_distance_px < self.settings.min_eye_distance_px:
            return None
        pose, occlusion = person.get(HEAD_POSE), person.get(OCCLUSION)
        hidden = occlusion and "eyes" in occlusion.covered and "eyes" not in occlusion.partly
        if hidden or not pose or pose.pitch_deg is None:
            return None
        is_open = self._are_open(person, face, face.detail, pose)
        if not is_open:
            return Eyes(is_open, None)
        miss = self._miss(face, face.detail, pose)
        return Eyes(True, miss <= 1, gaze_is_clear=not 1 < miss < CLEAR_MISS)

    def analyze(self, scene: Scene) -> None:
        for person in scene.people:
            looks = person.passage.state(EyeMeans)
            if looks.samples_face(person) and (eyes := person.get(EYES)):
                on_camera = eyes.gaze_on_camera
                looks.add(open_share=eyes.open, on_camera_share=on_camera)

    def summarize(self, passage: Passage) -> Summary:
        return Summary(readings=passage.state(EyeMeans).rounded(digits=2))

    def _are_open(
        self, person: Person, face: Face, detail: FaceDetail, pose: HeadPose
    ) -> bool | None:
        ratio, usual = lids.aspect_ratio(detail.eyes), person.passage.state(lids.UsualOpening)
        if self.settings.method == "aspect_ratio":
            return ratio >= self.settings.closed_ratio
        logit = lids.closed_logit(face.landmarks, detail)
        if logit < -SURE_LOGIT:
            usual.learn(ratio)
        if logit <= 0 or (logit < SURE_LOGIT and usual.says_open(ratio)):
            return True
        lowered_deg = max(-(pose.pitch_deg or 0) - LEVEL_DEG, 0)
        needed = doubt_about(person, face) * (DOUBTFUL_LOGIT + LOGITS_PER_DEG * lowered_deg)
        return False if logit > needed else None

    def _miss(self, face: Face, detail: FaceDetail, pose: HeadPose) -> float:
        """How far the gaze is from the camera, in limits.

        Those widen on a small face, where half a pixel is several degrees.
        """
        pose = pose if self.settings.allow_for_head else HeadPose(0, 0, 0)
        across, down = geometry.gaze_deg(detail.eyes, pose, face.eye_distance_px)
        error_deg = math.degrees(IRIS_ERROR_PX / face.eye_distance_px / geometry.EYEBALL_RADIUS)
        max_across = math.hypot(self.settings.max_across_deg, error_deg)
        max_down = math.hypot(self.settings.max_vertical_deg, error_deg)
        return max(abs(across) / max_across, abs(down) / max_down)


@hookimpl
def coopd_analyzers() -> list[type[Gaze]]:
    return [Gaze]
