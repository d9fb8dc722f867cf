"""Finds each passage's best usable face, and stores a reference to it."""

import math
from dataclasses import dataclass, field
from typing import Self

from pydantic import Field

from coopd.api import (
    FACE,
    FACE_QUALITY,
    HEAD_POSE,
    MOMENT,
    OCCLUSION,
    Analyzer,
    FaceQuality,
    HeadPose,
    Passage,
    Person,
    Sampler,
    Scene,
    Settings,
    Shot,
    Summary,
    hookimpl,
)

COOPD_API = 1

AMPLE_EYE_DISTANCE_PX = 60.0
WELL_LIT = 120.0
PROFILE_DEG = 60.0
CROP_MARGIN = 1.6
LINGERING_AFTER_S = 30.0
"""Someone who has stayed this long is looked at once a second."""
WORTH_OFFERING = 2.0
"""Points by which a shot must beat the last one handed on."""


class BestShotSettings(Settings):
    looks_per_s: float = Field(default=4.0, gt=0)
    quality_weight: float = Field(default=0.45, ge=0)
    frontality_weight: float = Field(default=0.35, ge=0)
    clearness_weight: float = Field(default=0.2, gt=0)


def picture_merit(quality: FaceQuality) -> float:
    """Size, sharpness and exposure, 0 to 1. Sharpness counts double, as nothing makes up for it."""
    size = min(1.0, math.sqrt(quality.eye_distance_px / AMPLE_EYE_DISTANCE_PX))
    light = min(1.0, (quality.brightness or 0) / WELL_LIT)
    return (size + 2 * (quality.sharpness or 0) + light) / 4


def frontality(pose: HeadPose) -> float:
    """0 to 1. Roll costs little, since a recogniser turns the face upright."""
    off_deg = math.hypot(pose.yaw_deg, pose.pitch_deg or 0, (pose.roll_deg or 0) / 3)
    return max(0.0, 1 - off_deg / PROFILE_DEG)


@dataclass
class Best:
    shot: Shot | None = None
    offered_score: float = -math.inf
    shows_face: bool = False
    """At the last look. Following a face is cheap, and searching for one is not."""
    clock: Sampler = field(default_factory=Sampler)

    def absorb(self, later: Self) -> None:
        self.shot = max(filter(None, [self.shot, later.shot]), key=lambda s: s.score, default=None)
        self.offered_score = max(self.offered_score, later.offered_score)


class BestShot(Analyzer[BestShotSettings]):
    name = "best_shot"
    settings_model = BestShotSettings
    needs = FACE, FACE_QUALITY, HEAD_POSE, MOMENT
    uses = (OCCLUSION,)

    def analyze(self, scene: Scene) -> None:
        time_s = scene.frame.time_s
        for person in scene.people:
            best = person.passage.state(Best)
            every_s = (1 if best.shows_face else 2) / self.settings.looks_per_s
            if best.shot and time_s - person.passage.start_s > LINGERING_AFTER_S:
                every_s = max(every_s, 1.0)
            if best.clock.take(time_s, every_s):
                self._consider(person, best)

    def summarize(self, passage: Passage) -> Summary:
        return Summary(best_shot=passage.state(Best).shot)

    def _consider(self, person: Person, best: Best) -> None:
        quality = person.get(FACE_QUALITY)
        best.shows_face = bool(
            quality and quality.sharpness is not None and "face_too_small" not in quality.faults
        )
        face = person.get(FACE) if quality and not quality.faults else None
        pose = person.get(HEAD_POSE) if face else None
        if not (quality and face and pose):
            return
        to_beat = best.shot.score if best.shot else -math.inf
        if self._score(quality, pose, occlusion_score=0.0) <= to_beat:
            return  # Even with a clear face and open eyes it would lose, so do not read those.
        moment = person.get(MOMENT)
        if moment is None or moment.verdict != "cooperative":
            return
        occlusion = person.get(OCCLUSION)
        score = self._score(quality, pose, occlusion.score if occlusion else 0.0)
        if score > to_beat:
            best.shot = Shot(person.frame.time_s, face.box.clipped(person.frame.size), score)
            if score >= best.offered_score + WORTH_OFFERING:
                best.offered_score = score
                person.passage.offer(best.shot, person.frame.crop(face.box.grown(CROP_MARGIN)))

    def _score(self, quality: FaceQuality, pose: HeadPose, occlusion_score: float) -> float:
        weighted = [
            (self.settings.quality_weight, picture_merit(quality)),
            (self.settings.frontality_weight, frontality(pose)),
            (self.settings.clearness_weight, 1 - occlusion_score / 100),
        ]
        return 100 * sum(w * merit for w, merit in weighted) / sum(w for w, _ in weighted)


@hookimpl
def coopd_analyzers() -> list[type[BestShot]]:
    return [BestShot]
