"""Reads whether the eyes are open, and whether they look at the camera."""

import math

from pydantic import Field

from coopd.api import (
    EYES,
    FACE,
    HEAD_POSE,
    OCCLUSION,
    Analyzer,
    Eyes,
    Means,
    Passage,
    Person,
    Scene,
    Settings,
    Summary,
    hookimpl,
    provides,
)
from coopd_plugins.gaze import geometry

COOPD_API = 1

IRIS_ERROR_PX = 0.5


class GazeSettings(Settings):
    min_eye_distance_px: float = Field(default=16.0, ge=0)
    """The eyes of a smaller face are unknown."""
    closed_ratio: float = Field(default=0.18, gt=0, lt=1)
    max_gaze_deg: float = Field(default=7.0, gt=0, le=90)


class Looks(Means):
    pass


class Gaze(Analyzer[GazeSettings]):
    name = "gaze"
    settings_model = GazeSettings
    needs = (FACE, HEAD_POSE)
    uses = (OCCLUSION,)

    @provides(EYES)
    def read(self, person: Person) -> Eyes | None:
        face = person.get(FACE)
        if not face or not face.detail or face.eye_distance_px < self.settings.min_eye_distance_px:
            return None
        pose, occlusion = person.get(HEAD_POSE), person.get(OCCLUSION)
        if not pose or pose.pitch_deg is None or (occlusion and "eyes" in occlusion.covered):
            return None
        eyes = face.detail.eyes
        if sum(map(geometry.aspect_ratio, eyes)) / 2 < self.settings.closed_ratio:
            return Eyes(open=False, gaze_on_camera=None)
        across, _ = geometry.gaze_deg(eyes, pose, face.eye_distance_px)
        error_deg = math.degrees(IRIS_ERROR_PX / face.eye_distance_px / geometry.EYEBALL_RADIUS)
        return Eyes(True, abs(across) <= math.hypot(self.settings.max_gaze_deg, error_deg))

    def analyze(self, scene: Scene) -> None:
        for person in scene.people:
            looks = person.passage.state(Looks)
            if looks.is_due(scene.frame.time_s) and (eyes := person.get(EYES)):
                on_camera = eyes.gaze_on_camera
                looks.add(scene.frame.time_s, open_share=eyes.open, on_camera_share=on_camera)

    def summarize(self, passage: Passage) -> Summary:
        return Summary(readings=passage.state(Looks).rounded(digits=2))


@hookimpl
def coopd_analyzers() -> list[type[Gaze]]:
    return [Gaze]
