"""Reads yaw, pitch and roll from the face mesh, and a profile or back of head from the skeleton."""

from typing import Literal

from pydantic import Field

from coopd.api import (
    FACE,
    HEAD_POSE,
    SKELETON,
    Analyzer,
    HeadPose,
    Means,
    Passage,
    Person,
    Scene,
    Settings,
    Summary,
    hookimpl,
    provides,
)
from coopd_plugins.head_pose import geometry

COOPD_API = 1

METHODS = {"rigid": geometry.rigid_fit, "pnp": geometry.pnp}


class HeadPoseSettings(Settings):
    method: Literal["rigid", "pnp"] = "rigid"
    """A fit of the whole mesh to a mean face, or perspective-n-point on six points."""
    min_mesh_score: float = Field(default=0.6, ge=0, le=1)
    """A mesh less sure of itself than this gives no angles."""


class Angles(Means):
    pass


class HeadPoseAnalyzer(Analyzer[HeadPoseSettings]):
    name = "head_pose"
    settings_model = HeadPoseSettings
    needs = (FACE,)
    uses = (SKELETON,)

    @provides(HEAD_POSE)
    def read(self, person: Person) -> HeadPose | None:
        face = person.get(FACE)
        if face is None or face.score < self.settings.min_mesh_score:
            skeleton = person.get(SKELETON)
            return geometry.from_skeleton(skeleton) if skeleton else None
        landmarks = face.landmarks
        # A photo from no known camera may be a crop, whose centre is not the lens's axis.
        if self.view.source or not self.view.still:
            landmarks = geometry.seen_head_on(landmarks, person.frame.size, self.view.fov_deg)
        return METHODS[self.settings.method](landmarks)

    def analyze(self, scene: Scene) -> None:
        for person in scene.people:
            angles = person.passage.state(Angles)
            if angles.is_due(scene.frame.time_s) and person.get(FACE) is not None:
                pose = person.get(HEAD_POSE)
                if pose and pose.pitch_deg is not None:
                    angles.add(scene.frame.time_s, **vars(pose))

    def summarize(self, passage: Passage) -> Summary:
        return Summary(readings=passage.state(Angles).rounded(digits=1))


@hookimpl
def coopd_analyzers() -> list[type[HeadPoseAnalyzer]]:
    return [HeadPoseAnalyzer]
