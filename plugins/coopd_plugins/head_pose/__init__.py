"""Reads yaw, pitch and roll from the face mesh, and a profile or back of head from the skeleton.

Angles are relative to the line from the face to the camera. Toward a profile, the mesh reads too
little yaw. `python -m training.faces.mean_face` makes `mean_face.csv`.
"""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from coopd.api import (
    Analyzer,
    Passage,
    Person,
    Sampler,
    Scene,
    Settings,
    Summary,
    hookimpl,
    provides,
)
from coopd.api.readings import FACE, FACE_QUALITY, HEAD_POSE, SKELETON, HeadPose
from coopd.api.toolkit import LatestWins, Means
from coopd_plugins.head_pose import geometry

COOPD_API = 1

METHODS = {"rigid": geometry.rigid_fit, "pnp": geometry.pnp}
SKELETON_EVERY_S = 1.0
"""A skeleton costs ten meshes, and a head that turns to the camera shows its face anyway."""


class HeadPoseSettings(Settings):
    method: Literal["rigid", "pnp"] = "rigid"
    """A fit of the whole mesh to a mean face, or perspective-n-point on six points."""
    min_mesh_score: float = Field(default=0.6, ge=0, le=1)
    """A mesh less sure of itself than this gives no angles."""


class Angles(Means):
    # A passage's mean yaw, pitch and roll.
    pass


@dataclass
class LastGuess(LatestWins):
    """The pose last estimated from a passage's skeleton."""

    pose: HeadPose | None = None
    clock: Sampler = field(default_factory=Sampler)


def _from_the_body(person: Person) -> HeadPose | None:
    last = person.passage.state(LastGuess)
    if last.clock.take(person.frame.time_s, SKELETON_EVERY_S):
        skeleton = person.get(SKELETON)
        last.pose = geometry.from_skeleton(skeleton) if skeleton else None
    return last.pose


class HeadPoseAnalyzer(Analyzer[HeadPoseSettings]):
    """Provides the head pose reading."""

    name = "head_pose"
    settings_model = HeadPoseSettings
    needs = (FACE,)
    uses = SKELETON, FACE_QUALITY

    @provides(HEAD_POSE)
    def read(self, person: Person) -> HeadPose | None:
        """The head's angles from a sure mesh, or else a coarse yaw from the skeleton."""
        face = person.get(FACE)
        if face is None or face.score < self.settings.min_mesh_score:
            return _from_the_body(person)
        landmarks = face.landmarks
        # A photo from no known camera may be a crop, whose centre is not the lens's axis.
        if self.view.source or not self.view.still:
            landmarks = geometry.seen_head_on(landmarks, person.frame.size, self.view.fov_deg)
        return METHODS[self.settings.method](landmarks)

    def analyze(self, scene: Scene) -> None:
        for person in scene.people:
            angles = person.passage.state(Angles)
            face = person.get(FACE) if angles.samples_face(person) else None
            sure = face and face.score >= self.settings.min_mesh_score
            if sure and (pose := person.get(HEAD_POSE)):
                angles.add(**vars(pose))

    def summarize(self, passage: Passage) -> Summary:
        return Summary(readings=passage.state(Angles).rounded(digits=1))


@hookimpl
def coopd_analyzers() -> list[type[HeadPoseAnalyzer]]:
    return [HeadPoseAnalyzer]
